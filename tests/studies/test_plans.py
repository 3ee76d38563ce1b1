from functools import partial

import pytest

import tangled
from tangled.physics.simulator import Simulator
from tangled.search.solver import Solution

STUDIES = [
    "adjudicate prism 331332223",
    "table prism",
    "compare prism se sa",
    "tournament prism Perfect[SE] MCTS[10,SA] AZ[10,SE] --out run",
    "train prism --out run",
    "experiment prism --seeds 2 --out run",
    "solve prism --tree tree.json 331332---",
    "audit prism Perfect[SA]",
    "bounds prism",
    "sweep prism --vary sweeps=4,8 --agent AZ --out run",
    "spectrum prism 331332223 --out it.png",
    "fit --board prism --out run",
    "rivals --with ground --out run",
    "reproduce --c60 surrogate",
    "design spins prism --baselines --out run",
    "design molecule H2O --out run",
    "design task toy:Safe --out run",
]
PLANNED = {name: {"iterations", "games"} for name in ("train", "design")}
PLANNED |= {name: {"iterations", "games", "seeds"} for name in ("experiment", "sweep", "reproduce")}


@pytest.mark.parametrize("command", STUDIES)
def test_a_dry_run_prints_the_plan_and_does_no_work(command, cli, empty_cache, monkeypatch):
    monkeypatch.chdir(empty_cache.parent)
    monkeypatch.setattr(Simulator, "simulate", None)
    monkeypatch.setattr(Solution, "__init__", None)
    words = [*command.split(), "--dry-run"]
    data = cli(*words, "--json").json
    assert (data["requests"], data["qpu_seconds"], data["adjudicators"]) == (0, 0, [])
    assert set(data.get("plan", ())) == PLANNED.get(words[0], set())
    assert f"1. {data['steps'][0]}" in cli(*words).out
    assert not list(empty_cache.parent.iterdir())


def test_the_plan_is_what_is_then_trained(tmp_path, small_presets):
    study = partial(tangled.train, "k3", tmp_path, "gs", games=7)
    plan, done = tangled.dry_run(study, iterations=3).plan, study(iterations=3).to_json()
    assert plan == {"iterations": 3, "games": 7}
    assert (done["iterations"], done["games"]) == (3, 21)


def test_a_dry_run_never_calls_what_is_no_study():
    with pytest.raises(tangled.TangledError, match="is no study"):
        tangled.dry_run(pytest.fail)


def test_a_time_limit_has_a_plan_but_no_price(tmp_path):
    assert tangled.dry_run(tangled.train, "k3", tmp_path, minutes=1).plan["iterations"] is None
    with pytest.raises(tangled.TangledError, match="cannot price --minutes"):
        tangled.dry_run(tangled.train, "k3", tmp_path, "dwave", minutes=1)
