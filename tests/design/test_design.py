"""What all design tasks share, on spin systems and on a user's own task."""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from my_task import Wire
from toy import Safe

import tangled
from tangled import TangledError, check_task, design_spins, design_task
from tangled.core.intervals import mean_interval
from tangled.core.seeding import numbered_keys
from tangled.design.designers import designers
from tangled.design.tasks.spins.objectives import Departure, TargetMatch
from tangled.design.tasks.spins.targets import read_target
from tangled.design.tasks.spins.task import SpinTask
from tangled.game.notation import numbered_states
from tangled.learn import learner, presets
from tangled.learn.self_imitation import crowding, imitation_shares
from tangled.store import results

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Short training, and figures that are drawn only for the report."""
    monkeypatch.setattr(learner, "_LEAST_GROWING_STEPS", 2)
    monkeypatch.setattr(designers, "DESIGN", presets.DESIGN.changed(replay_ratio=0.5))
    monkeypatch.setattr(results, "save_figure", lambda figure, path: path.touch())


def correlations(board, states, adjudicator="schrodinger"):
    return tangled.adjudicate(board, states, adjudicator).correlations


def rms(first, second):
    spins = first.shape[-1]
    return np.sqrt(((first - second) ** 2).sum(axis=(-1, -2)) / (spins * (spins - 1)))


def test_the_agent_beats_random_search_at_matching_a_target(tmp_path, monkeypatch):
    monkeypatch.undo()
    target = correlations("petersen", "GPZGGPPZGPGZPGP", "ground")[0]
    found = design_spins("petersen", tmp_path, "ground", target=target, calls=300, baselines=True)
    agent, random, annealing = found.runs
    assert [run["calls"] for run in found.runs] == [300] * 3
    assert agent["true_value"] > random["true_value"] + 0.1
    assert annealing["true_value"] > random["true_value"]
    assert found.optimum == pytest.approx(0, abs=1e-6)
    again = correlations("petersen", found.best["state"], "ground")[0]
    assert found.best["value"] == pytest.approx(-rms(again, target))
    assert read_target(
        tmp_path / "correlations.csv", tangled.load_board("petersen")
    ) == pytest.approx(again, abs=1e-6)
    assert {"best.png", "progress.png", "report.html"} <= {path.name for path in tmp_path.iterdir()}


def test_optima_are_those_of_trying_every_design():
    states, board = numbered_states(range(3**5), 5), tangled.load_board("diamond")
    quantum, classical = correlations(board, states), correlations(board, states, "sa")
    target = np.corrcoef(np.random.default_rng(0).normal(size=(4, 3)))
    tables = tangled.table(board), tangled.table(board, "sa")
    for objective, values in (
        (TargetMatch(board, target), -rms(quantum, target)),
        (Departure(tables[1]), rms(quantum, classical)),
    ):
        task = SpinTask(tables[0], objective)
        check_task(task)
        assert task.reward(states) == pytest.approx(values)
        assert task.optimum() == pytest.approx(values.max())


def test_regret_is_measured_by_the_truth(cli, tmp_path):
    options = "--with", "sa:sweeps=1", "--truth", "SE", "--seeds", 2, "--calls", 24, "--workers", 1
    data = cli("design", "spins", "barbell", "--out", tmp_path, *options, "--json").json
    for row, runs in zip(data["regret"], (data["runs"][:2], data["runs"][2:]), strict=True):
        picks = [run["best"]["state"] for run in runs]
        true = rms(correlations("barbell", picks), correlations("barbell", picks, "ground"))
        assert row["by_seed"] == pytest.approx(data["optimum"] - true)
        assert row["low"] <= row["regret"] <= row["high"]
    assert [row["reward"] for row in data["regret"]] == ["SA:sweeps=1", "SE"]
    assert mean_interval([1, 2, 3, 4, 5]) == pytest.approx((1.037, 4.963), abs=1e-3)


def test_a_users_objective_and_its_failures(tmp_path):
    def far_ends(couplings, found):
        return np.nan if couplings[0] == 0 else found[0, 2] - 0.01 * abs(couplings).sum()

    found = design_spins("k3", tmp_path, "ground", objective=far_ends, calls=40)
    assert found.best["couplings"] in ([-1, -1, 0], [1, -1, 0], [-1, 0, -1], [1, 0, 1])
    assert found.optimum is None
    (count,) = found.runs[0]["failures"].values()
    assert f"{count} failed: the objective is not" in found.report.read_text()


def test_hardware_designs_and_is_priced_first(tmp_path):
    options = {"calls": 12, "workers": 2}
    cost = tangled.dry_run(design_spins, "k3", tmp_path / "dry", "dwave", **options)
    assert cost.requests > 0
    assert not (tmp_path / "dry").exists()
    found = design_spins("k3", tmp_path / "run", "standin:reads=100", **options)
    assert "not hardware" in found.to_json()["rewards"][0]["description"]


class Counting(Wire):
    asked, limit = [], None

    def reward(self, states):
        if len(self.asked) == self.limit:
            raise KeyboardInterrupt
        self.asked.extend(state.tobytes() for state in states)
        return super().reward(states)

    def __reduce__(self):
        return Counting, ()


def test_a_killed_run_goes_on_without_repeating_a_calculation(tmp_path, monkeypatch):
    whole = design_task(Wire, tmp_path / "whole", calls=40, baselines=True, workers=2)
    task = Counting()
    for limit in (5, 30, 50):
        monkeypatch.setattr(Counting, "limit", limit)
        with pytest.raises(KeyboardInterrupt):
            design_task(task, tmp_path / "killed", calls=40, baselines=True)
    monkeypatch.setattr(Counting, "limit", None)
    resumed = design_task(task, tmp_path / "killed", calls=40, baselines=True)
    assert len(set(task.asked)) == len(task.asked) == 70  # both start on the same ten
    assert resumed.designs == whole.designs
    longer = design_task(task, tmp_path / "killed", calls=52)
    assert len(set(task.asked)) == len(task.asked) <= 80 + 12
    assert longer.best["value"] >= whole.best["value"]
    with pytest.raises(TangledError, match="different run"):
        design_task(Safe, tmp_path / "killed", calls=40)


def test_a_damaged_journal_is_reported(tmp_path):
    design_task(Safe, tmp_path, calls=5, strategy="build")
    with closing(sqlite3.connect(tmp_path / "calculations.sqlite")) as journal, journal:
        journal.execute("DELETE FROM calculations")
    with pytest.raises(TangledError, match="lacks a calculation"):
        design_task(Safe, tmp_path, calls=5)
    (tmp_path / "calculations.sqlite").write_text("not a database" * 100)
    with pytest.raises(TangledError, match="is damaged"):
        design_task(Safe, tmp_path, calls=5)


def test_a_run_outlives_a_start_of_nothing_but_failures(tmp_path):
    class Rare(Safe):
        def reward(self, states):
            return np.where((states[:, :2] == 2).all(axis=1), super().reward(states), np.nan)

    found = design_task(Rare, tmp_path / "rare", calls=100, seed=1)
    assert found.best["state"][:2] == [2, 2]
    with (tmp_path / "rare" / "designs.csv").open() as file:
        assert float(next(csv.DictReader(file))["value"]) == found.best["value"]
    with pytest.raises(TangledError, match="all 1 designs failed"):
        design_task(Rare, tmp_path / "none", calls=1)


def test_the_example_is_short_and_conforms():
    check_task(Wire)
    check_task("toy:Safe")
    assert len((Path(__file__).parents[2] / "examples/my_task.py").read_text().splitlines()) < 60
    perfect = np.sqrt([n * (9 - n) for n in range(1, 9)])  # Christandl, Datta, Ekert and Landahl
    assert Wire().reward(perfect[None]) == pytest.approx([1])


def _in_place(self, states, actions):
    states[:] = Wire.step(self, states, actions)
    return states


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"step": _in_place}, "leave its arguments"),
        ({"horizon": 3}, "within `horizon`"),
        ({"actions": 0}, "actions must be"),
        ({"payed": True}, "misspelt paid"),
        ({"paid": "no"}, "True or False"),
        ({"players": 2}, "must be 1"),
        ({"initial": lambda self, count: [[0] * 8] * count}, "initial"),
        ({"legal": lambda self, states: Wire.legal(self, states) * 1}, "booleans"),
        ({"step": lambda self, s, a: Wire.step(self, s, a).astype("f4")}, "shape and the type"),
        ({"step": lambda self, s, a: Wire.step(self, s, a[::-1])}, "own row"),
        ({"key": lambda self, states: numbered_keys(0, states[:, 0])}, "key must"),
        ({"features": lambda self, states: states * np.nan}, "finite"),
        ({"reward": lambda self, states: 1.0}, "one real number"),
        ({"reward": lambda self, states: 1 / 0}, "ZeroDivisionError"),
    ],
)
def test_the_conformance_check_names_the_broken_rule(changes, rule):
    with pytest.raises(TangledError, match=rule):
        check_task(type("Broken", (Wire,), changes))


def test_self_imitation_counts_repeats_once_and_keeps_a_second_niche():
    results, niches = np.array([5, 5, 5, 4.9, 1, -np.inf]), np.array([0, 0, 0, 0, 1, 1])
    chances = np.diff(imitation_shares(results, niches), prepend=0)
    assert 1 < chances[:3].sum() / chances[3] < 1.2
    assert chances[4] > chances[0]


def test_a_niche_is_crowded_by_its_own_episodes():
    niches = np.repeat([7, 2, 7], [480, 10, 960])
    found = crowding(niches, examples_an_episode=10)
    assert found[niches == 7] == pytest.approx(np.log(1 + 144 / 48))
    assert found[niches == 2] == pytest.approx(np.log(1 + 1 / 48))


MATRIX = [[1, -0.5, 0], [-0.5, 1, 0.25], [0, 0.25, 1]]


@pytest.mark.parametrize(
    "contents",
    [
        "1,-0.5,0\n-0.5,1,0.25\n0,0.25,1\n",
        "My target\r\n\r\n1;-0,5;0\r\n-0,5;1;0,25\r\n0;0,25;1\r\n",
        ",0,1,2\n0,1,-0.5,0\n1,-0.5,1,0.25\n2,0,0.25,1\n",
        "1,2,3\n0,-0.5,0\n-0.5,0,0.25\n0,0.25,0\n",
        "spin\ta\tb\tc\na\t1\t-0.5\t0\nb\t-0.5\t1\t0.25\nc\t0\t0.25\t1\n",
        str(np.array(MATRIX)),
        json.dumps(MATRIX),
        json.dumps([{"state": "123", "correlations": MATRIX}]),
    ],
)
def test_a_target_reads_the_same_however_it_was_saved(contents, tmp_path):
    (tmp_path / "target").write_text(contents, encoding="utf-16", newline="")
    np.save(tmp_path / "target.npy", MATRIX)
    for name in ("target", "target.npy"):
        assert read_target(tmp_path / name, tangled.load_board("k3")).tolist() == MATRIX


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("1,0\n0,1", [], "2 by 2, but the board has 3"),
        ("1,0,0,0\n0,1,0,0\n0,0,1,0", [], "3 by 4"),
        ("1,0,0\n0,1\n0,0,1", [], "line 2 has 2 entries"),
        ("1,0,0\n0,1,n/a\n0,0,1", [], "line 2: an entry must be a number"),
        ("1,0,nan\n0,1,0\nnan,0,1", [], "from -1 to 1"),
        ("1,0,2\n0,1,0\n2,0,1", [], "from -1 to 1"),
        ("1,0,1\n0,1,0\n0,0,1", [], "mirror image"),
        ("0.5,0,0\n0,1,0\n0,0,1", [], "diagonal"),
        ("", [], "the board has 3"),
        ("1,0,0\n0,1,0\n0,0,1", ["--objective", "departure"], "two objectives"),
        (None, ["--objective", "departur"], "did you mean 'departure'"),
        (None, ["--with", "ground"], "cannot depart from itself"),
        (None, ["--with", "corrupt"], "needs correlations"),
        (None, ["--truth", "SE"], "name another"),
        (None, ["--truth", "sa", "--seeds", 1], "2 or more"),
        (None, ["--calls", 0], "calls must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(target, options, cause, cli, tmp_path):
    if target is not None:
        (tmp_path / "target.csv").write_text(target)
        options = [*options, "--target", tmp_path / "target.csv"]
    status, _, err = cli("design", "spins", "k3", "--out", tmp_path / "run", *options)
    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err
    assert not (tmp_path / "run").exists()
