"""A deterministic reward is asked about each state once."""

import numpy as np
import pytest

import tangled
from tangled.store.answers import Answers, afresh

COUNTING = """
asked = []

def reward(board, states):
    asked.extend(map(tuple, states.tolist()))
    return (states - 2) @ np.sin(np.arange(states.shape[1]))

reward.deterministic, reward.version = True, "1"
"""


class Squares:
    def __init__(self):
        self.asked = []

    def __call__(self, questions):
        self.asked += questions[:, 0].tolist()
        return questions**2.0


def ask(model, numbers, work):
    return Answers(model).each(np.array(numbers)[:, None], work)[:, 0].tolist()


@pytest.mark.parametrize(("board", "states"), [("ring:5", 3**5), ("ring:17", None)])
@pytest.mark.slow
def test_an_experiment_asks_for_each_state_once_and_its_repeat_for_none(
    board, states, user_module, empty_cache, small_presets
):
    name = user_module(COUNTING)
    approx, asked = f"{name}:reward", tangled.make_adjudicator(board, f"{name}:reward").function
    asked, agents = (
        asked.__globals__["asked"],
        ["MCTS[3,GS]", f"MCTS[3,{approx}]", f"AZ[2,{approx}]"],
    )
    options = {"truth": "gs", "approx": approx, "agents": agents, "games": 4, "iterations": 1}
    options["settings"] = {"games": 8, "baseline_games": 2}
    tangled.experiment(board, "run", **options)
    assert 0 < len(asked) == len(set(asked)) == (states or len(asked))
    asked.clear()
    tangled.experiment(board, "run", **options)
    assert asked == []


def test_answers_last_for_their_own_model_alone(empty_cache):
    work = Squares()
    assert ask({"name": "a"}, [2, 3, 2], work) == [4, 9, 4]
    assert ask({"name": "a"}, [4, 3], work) == [16, 9]
    assert ask({"name": "b"}, [3], work) == [9]
    with afresh():
        ask({"name": "a"}, [2], work)
    assert work.asked == [2, 3, 4, 3, 2]


def test_code_without_a_version_leaves_nothing_in_the_cache(empty_cache):
    tangled.adjudicate("ring:17", "2" * 17, lambda board, states: states.sum(axis=1))
    assert not [*empty_cache.rglob("*.sqlite")]


@pytest.mark.parametrize("damage", ["all", "one answer"])
def test_a_damaged_answer_is_computed_again(damage, empty_cache):
    ask({"name": "a"}, [2, 3], Squares())
    (path,) = empty_cache.glob("answers/*.sqlite")
    nine, ten = np.float64(9).tobytes(), np.float64(10).tobytes()
    path.write_bytes(
        b"no database" * 99 if damage == "all" else path.read_bytes().replace(nine, ten)
    )
    work = Squares()
    assert ask({"name": "a"}, [2, 3], work) == [4, 9]
    assert work.asked == ([2, 3] if damage == "all" else [3])
