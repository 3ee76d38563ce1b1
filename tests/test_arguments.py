"""A wrong argument to a public function gets our own error."""

import inspect
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

import tangled
from tangled.studies import plans

WRONG = [None, 7, 2.5, [7], {7: 7}, object(), "seven"]
GOOD = {
    "adjudicate": {"board": "k3", "states": "222"},
    "anneal": {"h": [0.5], "J": {(0, 1): 1}, "anneal_ns": 1},
    "check_simulator": {"simulator": "ground"},
    "audit": {"board": "k3", "agent": "Random"},
    "calibrate": {"board": "k3", "file": "scores.csv"},
    "compare_runs": {"runs": ["a", "b"]},
    "design_chromophore": {"objective": "color"},
    "design_molecule": {"formula": "H2O"},
    "design_task": {"task": "examples.my_task:Wire"},
    "check_task": {"task": "examples.my_task:Wire"},
    "dry_run": {},
    "elo": {"matches": [("a", "b", 1, 1, 0)]},
    "game_experiment": {
        name: f"examples.my_game:{code}"
        for name, code in {"game": "Arrows", "truth": "truth", "approx": "approx"}.items()
    },
    "games_needed": {"gap": 5},
    "levels": {"smiles": "C=C"},
    "load_board": {"source": "k3"},
    "load_run": {"folder": "a"},
    "make_agent": {"board": "k3", "agent": "Random"},
    "qpu_budget": {"seconds": 1},
    "rivals": {"boards": ["ring:4"], "adjudicators": ["gs"]},
    "spectrum": {"board": "k3", "state": "222"},
    "sweep": {"board": "k3", "vary": "sweeps=1"},
    "tournament": {"board": "k3", "agents": ["Random", "Greedy"]},
    "Board": {"vertices": 2, "edges": [(0, 1)], "red": 0, "blue": 1, "epsilon": 0, "anneal_ns": 5},
}
SKIPPED = {"TangledError", "Task", "TwoPlayerGame", "boards", "dry_run"}
SKIPPED |= {"Cluster", "cache_info"}  # which would reach for a server, or empty the cache


@pytest.mark.parametrize("name", sorted(set(tangled.__all__) - SKIPPED))
def test_no_wrong_argument_raises_an_error_from_inside(name, tmp_path, monkeypatch):
    """Studies are only planned, which is where they check their input."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    (tmp_path / "scores.csv").write_text("state,score\n222,0\n333,0")
    function = getattr(tangled, name)
    parameters = inspect.signature(function).parameters
    usual = {"board": "k3", "out": "run"}
    good = {key: value for key, value in usual.items() if key in parameters} | GOOD.get(name, {})
    call = partial(plans.plan_of, function) if function in plans._planners else function
    escaped = []
    for parameter in parameters:
        for value in WRONG:
            try:
                with suppress(tangled.TangledError):
                    call(**good | {parameter: value})
            except Exception as error:
                escaped.append(f"{parameter}={value!r}: {error!r}"[:150])
    assert escaped == []


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (partial(tangled.train, "k3", "run", preset=7), "preset must be a text or None, not 7"),
        (partial(tangled.tournament, "k3", 7), "agents must be a list"),
        (partial(tangled.make_agent, "k3", 7), "no agent"),
        (partial(tangled.dry_run, 7), "no study"),
    ],
)
def test_the_error_names_the_argument(call, words):
    with pytest.raises(tangled.TangledError, match=words):
        call()
