import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tangled
from tangled import TangledError, adjudicate, load_board
from tangled.game.notation import COUPLINGS
from tangled.physics.exact.noisy import Noisy


@settings(max_examples=8)
@given(plain.small_boards(most_vertices=5), st.integers(0, 99), st.sampled_from([0.02, 0.3]))
def test_draws_with_fields_agree_with_plain_code(board, seed, spread):
    model = Noisy(board.anneal_ns, coupling_sd=spread, field_sd=spread, energy_scale=0.8)
    (state,) = plain.random_states(board, 1, seed)
    draws = model.drawn(board.graph.problem(COUPLINGS[state]), np.random.default_rng(seed), 2)
    found, points = np.array([*model.chances(draws)]), model.schedule.points * [1, 0.8, 0.8]
    errors = [np.append(each.couplings - COUPLINGS[state], each.fields) for each in draws]
    exact = [abs(plain.quantum_states(board, state, points, [1], own)[0]) ** 2 for own in errors]
    assert abs(found - exact).max() < 0.003
    spins, _ = plain.spins_and_energies(board, state)
    scores = [plain.score(board, plain.correlations(spins, np.sum(x, 0))) for x in (found, exact)]
    assert abs(scores[0] - scores[1]) <= 0.01


@pytest.mark.parametrize(
    ("board", "anneal_ns", "state", "flaws", "score"),
    [
        ("barbell", 40, "3223232", "coupling_sd=0.01", 0.04),
        ("diamond", 20, "23222", "coupling_sd=0.02,field_sd=0.02", -1.92),
    ],
)
def test_a_thousand_draws_give_the_scores_of_an_independent_integrator(
    board, anneal_ns, state, flaws, score
):
    found = adjudicate(load_board(board, anneal_ns=anneal_ns), state, f"noisy:{flaws},draws=1000")
    assert found.scores[0] == pytest.approx(score, abs=0.15) and 0.02 < found.errors[0] < 0.07


@pytest.mark.parametrize(("name", "scale"), [("noisy", 1), ("noisy:energy_scale=0.5", 0.5)])
def test_a_flaw_that_is_not_named_is_absent(name, scale):
    board = load_board("diamond", anneal_ns=3)
    states, points = plain.random_states(board, 4), Noisy(3).schedule.points * [1, scale, scale]
    exact = [plain.score(board, plain.quantum_correlations(board, x, points)) for x in states]
    assert adjudicate(board, states, name).scores == pytest.approx(exact, abs=1e-4)


def test_gray_edges_get_errors_and_a_table_agrees_with_a_direct_call():
    board, flawed = load_board("diamond", anneal_ns=5), "noisy:coupling_sd=0.2,draws=3,reads=50"
    direct = tangled.make_adjudicator(board, flawed).judge(plain.all_states(board))
    assert abs(direct.correlations[0, 0, 1]) > 0.01 and direct.correlations[0, 0, 0] == 1
    assert tangled.table(board, flawed).scores() == pytest.approx(direct.scores, abs=1e-6)


@pytest.mark.parametrize("flaws", ["reads=333", "coupling_sd=0.1,draws=40,reads=130"])
def test_errors_cover_the_mean_over_all_draws_and_reads(flaws):
    board = load_board("k3", anneal_ns=3)
    found = [adjudicate(board, "333", f"noisy:{flaws},seed={seed}") for seed in range(150)]
    scores, errors = np.array([[each.scores[0], each.errors[0]] for each in found]).T
    assert 0.91 < np.mean(abs(scores) < 2.04 * errors) < 0.995  # by symmetry, the mean is 0


def test_the_stand_in_has_the_same_flaws():
    board, flaws = load_board("diamond", anneal_ns=20), "field_sd=0.05,energy_scale=0.7"
    names = "se", f"noisy:{flaws},draws=2000", f"standin:{flaws},gauges=256,reads=25600"
    ideal, noisy, chip = (adjudicate(board, "12223", name) for name in names)
    assert chip.scores[0] == pytest.approx(noisy.scores[0], abs=3 * chip.errors[0])
    assert abs(chip.scores[0] - ideal.scores[0]) > 6 * chip.errors[0]
    assert (
        "field_sd" not in tangled.make_adjudicator(board, "standin").identity
    )  # as runs stored it


@pytest.mark.parametrize(
    ("board", "adjudicator", "cause"),
    [
        ("k3", "noisy:coupling_sd=5", "at most 1"),
        ("k3", "noisy:draws=0", "draws must be"),
        ("k3", "standin:energy_scale=0", "above 0"),
        ("c60", "noisy:field_sd=0.1", "limit is 20"),
        ("c20", "standin:field_sd=0.1", "only up to 14"),
    ],
)
def test_what_it_cannot_do_is_refused(board, adjudicator, cause):
    with pytest.raises(TangledError, match=cause):
        adjudicate(board, "2" * len(load_board(board).edges), adjudicator)
