import numpy as np
import pytest

from tangled.views.figures import learning_curves


@pytest.mark.parametrize(
    ("key", "drawn"), [("vs_greedy", [0, 0.5, 1, *range(2, 15)]), ("vs_random", range(16))]
)
def test_the_few_games_against_greedy_are_pooled_over_recent_iterations(key, drawn):
    history = [{"iteration": n + 1, "policy_loss": n, "value_loss": n, key: n} for n in range(16)]
    policy, _, results = learning_curves({"SE": [history]}, None).axes
    assert np.allclose(results.lines[0].get_ydata(), drawn)
    assert np.allclose(policy.lines[0].get_ydata(), range(16))
    assert ("last 3 iterations" in results.get_ylabel()) == (key == "vs_greedy")
