"""A user's own adjudicators and agents."""

import os

import numpy as np
import plain
import pytest
from my_adjudicator import neighbors

import tangled
from tangled import Game, TangledError, adjudicate, compare, table, tournament
from tangled.io.spec import import_object


def test_the_examples_work():
    assert adjudicate("p3", "23", "my_adjudicator:neighbors").scores[0] == 2
    assert compare("p3", "se", neighbors).misjudged == 0
    agents = ["my_agent:LastMove", "Random", "my_agent:always_green"]
    for rules in ("fixed", "claim"):
        match = tournament("diamond", agents, games=200, rules=rules, workers=2).matches[0]
        assert match.wins > match.losses


def test_a_users_table_assumes_no_symmetry_and_is_never_stale():
    for edge in (0, 4):
        found = table("diamond", lambda board, states, edge=edge: states[:, edge] - 2)
        assert (found.scores() == plain.all_states(found.board)[:, edge] - 2).all()


def test_errors_are_reported_only_where_the_function_states_them():
    assert adjudicate("p3", "23", neighbors).to_json()[0]["error"] is None
    assert (
        adjudicate("p3", ["23", "22"], lambda b, s: (np.ones(2), 0.5)).errors.tolist() == [0.5] * 2
    )


def test_a_users_function_sees_the_claimed_vertices():
    judge = tangled.make_adjudicator("k3", lambda b, s: np.full(len(s), 10 * b.red + b.blue))
    owners = np.array([[2, 1], [0, 1], [2, 1]])
    assert judge.judge(["111"] * 3, owners).scores.tolist() == [21, 1, 21]


def test_fresh_noise_is_never_cached():
    generator = np.random.default_rng(0)

    def noisy(board, states):
        return generator.normal(size=len(states))

    game = Game("k3", noisy)
    final = game.playout(game.initial(1), np.zeros(1, np.uint64))
    assert len({int(game.reward(final)[0]) for _ in range(30)}) == 3
    with pytest.raises(TangledError, match="fresh noise"):
        table("k3", noisy)


def test_a_paid_adjudicator_is_called_only_here_and_only_when_needed():
    calls, coordinator = [], os.getpid()

    def costly(board, states):
        assert os.getpid() == coordinator
        calls.append(len(states))
        return np.zeros(len(states))

    costly.paid = True
    tournament("moser", ["Random"] * 2, games=10, referee=costly, workers=2)
    assert sum(calls) == 10


def test_code_that_cannot_be_pickled_still_reaches_workers(user_module):
    module = user_module(
        "import threading\n"
        "class Judge:\n"
        "    def __init__(self): self.lock = threading.Lock()\n"
        "    def __call__(self, board, states): return states[:, 0] - 2\n"
        "judge = Judge()"
    )
    (match,) = tournament(
        "k3", ["Random"] * 2, games=30, referee=f"{module}:judge", workers=2
    ).matches
    assert 0 < match.draws < 30


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda board, states: 1.0, "one number for each"),
        (lambda board, states: ["red"] * len(states), "one number for each"),
        (lambda board, states: np.full(len(states), np.nan), "NaN"),
        (lambda states: states, "TypeError"),
        (7, "no adjudicator"),
    ],
)
def test_a_bad_adjudicator_is_refused(function, cause):
    with pytest.raises(TangledError, match=cause):
        adjudicate("k3", ["111", "222"], function)


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        *(({slip: True}, "misspelt paid") for slip in ("payed", "Paid", "is_paid", "piad")),
        ({"determinstic": False}, "misspelt deterministic"),
        ({"second_per_state": 3}, "misspelt seconds_per_state"),
        ({"paid": "no"}, "True or False"),
        ({"seconds_per_state": -1}, "0 or more"),
    ],
)
def test_what_a_users_adjudicator_declares_is_checked(declared, cause):
    def function(board, states):
        return states[:, 0]

    vars(function).update(declared)
    instance = type("Judge", (), {"__call__": staticmethod(function), **declared})()
    for judge in (function, instance):
        with pytest.raises(TangledError, match=cause):
            tangled.make_adjudicator("k3", judge)


def test_other_attributes_are_the_users_own_and_nothing_is_asked_unneeded():
    def judge(board, states):
        judge.asked += len(states)
        return states[:, 0]

    vars(judge).update(asked=0, valid=True, path="data.csv", pair=(0, 1), paired=True)
    adjudicate("k3", "111", judge)
    assert judge.asked == 1


@pytest.mark.parametrize(
    ("versions", "reused"), [((None, None), False), ((1, 2), False), ((1, 1), True)]
)
def test_work_outside_a_run_is_reused_only_under_one_declared_version(
    versions, reused, user_module, empty_cache
):
    name = user_module(
        "from dwave.samplers import SimulatedAnnealingSampler\n"
        "data, stop, asked = 1, True, 0\n"
        "def reward(board, states):\n"
        "    global asked\n"
        "    asked += len(states)\n"
        "    assert not stop or asked <= 4200\n"
        "    return np.full(len(states), data)\n"
        "class Sampler(SimulatedAnnealingSampler):\n"
        "    def sample(self, bqm, **options):\n"
        "        global asked\n"
        "        asked += 1\n"
        "        return super().sample(bqm, **options)\n"
    )
    module, states = (
        import_object(f"{name}:reward").__globals__,
        plain.random_states(tangled.load_board("petersen"), 5000),
    )
    module["reward"].version = module["Sampler"].version = versions[0]
    with pytest.raises(TangledError, match="AssertionError"):
        adjudicate("petersen", states, f"{name}:reward")
    tangled.table("p3", f"{name}:Sampler")
    module |= {"data": 2, "stop": False}
    module["reward"].version = module["Sampler"].version = versions[1]
    assert (adjudicate("petersen", states, f"{name}:reward").scores[0] == 1) == reused
    asked = module["asked"]
    tangled.table("p3", f"{name}:Sampler")
    assert (module["asked"] == asked) == reused


def test_a_new_comment_changes_no_game(user_module):
    source = (
        "def agent(game, states, keys):\n"
        "    luck = keys[:, None] % np.arange(7, 16, dtype=np.uint64)\n"
        "    return (game.legal(states) * (luck + 1)).argmax(axis=1)\n"
        "def reward(board, states):\n"
        "    return states[:, 0] - 2.0\n"
    )
    games = []
    for comment in "", "# A new comment.":
        name = user_module(source + comment)
        played = tournament("k3", [f"{name}:agent", f"MCTS[2,{name}:reward]"], games=20)
        audit = tangled.audit("k3", f"{name}:agent", games=5)
        games.append([*played.records(), audit.red, audit.accuracy])
    assert games[0] == games[1]


WITH_PARAMETERS = """
from dataclasses import dataclass
import numpy as np
from tangled.physics.simulator import SIMULATED, Correlations, Simulator

def bonds(board, states, Strength=1.0, signs=True):
    found, (first, second) = np.zeros((len(states), 3, 3)), np.array(board.edges).T
    found[:, first, second] = found[:, second, first] = Strength * (states == 2) * signs
    return found

def lopsided(board, states):
    return np.triu(bonds(board, states))

@dataclass(frozen=True)
class Flat(Simulator):
    name = short_name = description = "flat"
    level: float = 0.5

    def capabilities(self, graph):
        return SIMULATED

    def _simulate(self, graph, couplings):
        return Correlations(np.tile(np.eye(3), (len(couplings), 1, 1, 1)) * self.level)
"""


def test_a_users_code_takes_parameters_and_may_return_correlations(tmp_path, monkeypatch):
    (tmp_path / "scanned.py").write_text(WITH_PARAMETERS)
    monkeypatch.syspath_prepend(tmp_path)
    judges = [tangled.make_adjudicator("p3", f"scanned:bonds{x}") for x in ("", ":strength=0.25")]
    assert [judge.judge("21").scores[0] for judge in judges] == [1, 0.25]
    assert judges[0].identity != judges[1].identity and judges[1].name.endswith("0.25")
    assert judges[1].judge("21").correlations[0, 0].tolist() == [1, 0.25, 0]
    own = tangled.make_adjudicator("p3", "scanned:Flat:level=1")
    assert own.identity["level"] == 1 and "source" in own.identity
    faults = {
        "bonds:strenght=1": "did you mean",
        "lopsided:a=1": "takes no",
        "lopsided": "symmetric",
    }
    for name, cause in faults.items():
        with pytest.raises(tangled.TangledError, match=cause):
            tangled.adjudicate("p3", "21", f"scanned:{name}")
