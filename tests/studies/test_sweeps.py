import csv
import json
from itertools import product

import numpy as np
import pytest

from tangled import TangledError, load_board, sweep
from tangled.studies.experiments.points import PointTrial

pytestmark = pytest.mark.slow


def plain_scores(board):
    """Of every state, with equal weight on each ground state."""
    spins = np.array(list(product([1, -1], repeat=board.vertices)))
    bonds = np.array([spins[:, u] * spins[:, v] for u, v in board.edges])
    energies = np.array(list(product([0, -1, 1], repeat=len(board.edges)))) @ bonds
    lowest = energies == energies.min(axis=1, keepdims=True)
    leads = (spins[:, board.red] - spins[:, board.blue]) * spins.sum(axis=1)
    return lowest @ leads / lowest.sum(axis=1)


def test_loss_grows_with_corruption_and_half_of_the_winners_reversed_is_random_play(cli, tmp_path):
    command = [
        "sweep",
        "prism",
        "--truth",
        "gs",
        "--agent",
        "mcts[20]",
        "--games",
        600,
        "--workers",
        1,
    ]
    data = cli(*command, "--vary", "corruption=0,0.2,0.5", "--out", tmp_path, "--json").json
    none, some, half = data["points"]
    assert none["misjudged"] == 0
    assert none["loss_low"] < 0 < none["loss_high"] < some["loss_low"] < half["loss_low"]
    assert abs(half["vs_random"]) < 0.12 < some["vs_random_low"]
    # Only won games can be reversed. `ground` is counted here by plain enumeration.
    board = load_board("prism")
    won = np.count_nonzero(abs(plain_scores(board)) > board.epsilon + 1e-9)
    assert some["misjudged"] == pytest.approx(0.2 * won, abs=4 * (0.2 * 0.8 * won) ** 0.5)
    with (tmp_path / "sweep.csv").open() as file:
        assert [float(row["loss"]) for row in csv.DictReader(file)] == [
            p["loss"] for p in data["points"]
        ]
    assert json.loads((tmp_path / "results.json").read_text())["points"] == data["points"]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert "different run" in cli(*command, "--vary", "rate=0.3", "--out", tmp_path).err


def test_each_axis_reaches_its_owner(tmp_path):
    def all_drawn(board, states):
        return np.zeros(len(states))

    axes = {"epsilon": [0.1, 1.5], "rollouts": [3]}
    points = sweep("diamond", axes, tmp_path / "a", truth="gs", approx=all_drawn, games=2).points
    won = [np.count_nonzero(abs(plain_scores(load_board("diamond"))) > x) for x in axes["epsilon"]]
    assert [point["misjudged"] for point in points] == won
    assert won[0] > won[1]
    assert {point["agent"] for point in points} == {"MCTS[3]"}

    # One sweep leaves the spins nearly at random, and so does an anneal of a picosecond.
    axes = {"anneal-ns": [40, 0.001], "sweeps": "1,200"}
    points = sweep("p3", axes, tmp_path / "b", approx="sa:beta=5,sweeps=99", games=2).points
    assert [point["adjudicator"] for point in points[:2]] == [
        f"SA:sweeps={sweeps},beta=5" for sweeps in (1, 200)
    ]
    assert [points[1]["misjudged"], points[3]["misjudged"]] == [0, 6]  # 3 wins for each seat


def test_a_killed_sweep_goes_on_with_any_workers(tmp_path, monkeypatch):
    axes, options = ["noise=fixed,fresh", "rate=0.3"], {"agent": "MCTS[4]", "games": 40}
    whole, run, ran = sweep("k3", axes, tmp_path / "whole", **options), PointTrial.run, []
    assert [point["sampled"] for point in whole.points] == [False, True]

    def run_until_killed(trial):
        ran.append(trial.judges[1].name)
        if len(ran) == 2:
            raise KeyboardInterrupt
        return run(trial)

    monkeypatch.setattr(PointTrial, "run", run_until_killed)
    with pytest.raises(KeyboardInterrupt):
        sweep("k3", axes, tmp_path / "cut", **options)
    resumed = sweep("k3", axes, tmp_path / "cut", workers=2, **options)
    for point in resumed.points + whole.points:
        assert point.pop("seconds_per_state") > 0  # the one figure that is measured by a clock
    assert resumed == whole
    assert ran[1:] == [ran[2]] * 2


def test_points_share_the_network_of_a_reward(tmp_path, small_presets):
    found = sweep("k3", "rollouts=0,2", tmp_path, agent="AZ", games=8, iterations=1, seeds=2)
    assert len(list(tmp_path.glob("networks/*/network.safetensors"))) == 2 * 2
    assert found.points[0]["head_to_head"]["covers"] == "games and seeds"


@pytest.mark.parametrize(
    ("vary", "options", "cause"),
    [
        ("sweps=1,2", {}, "did you mean 'sweeps'"),
        ("rate=0.5,2", {}, "from 0 to 1"),
        ("rate", {}, "lacks a value"),
        ("rate=0,0.0", {}, "twice"),
        ("epsilon=0,-1", {}, "epsilon"),
        ("epsilon=nan", {}, "epsilon"),
        ("rollouts=0", {}, "rollouts"),
        ("rollouts=5", {"agent": "Perfect"}, "no rollouts"),
        ("noise=fixed,fresh", {"agent": "Perfect"}, "fresh noise"),
        ("rate=0", {"agent": "MCTS[5,SE]"}, "each reward in turn"),
        ("sweeps=1", {"approx": lambda board, states: states[:, 0]}, "no parameter 'sweeps'"),
        ([], {}, "nothing to vary"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(vary, options, cause, tmp_path):
    with pytest.raises(TangledError, match=cause):
        sweep("k3", vary, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_boards_are_an_axis_and_each_reward_is_timed(cli, tmp_path):
    axes = ["--vary", "approx=gs,sa:reads=64,sweeps=4", "--vary", "board=ring:4,cubic:n=4,seed=1"]
    options = ["--anneal-ns", 5, "--agent", "Perfect", "--games", 20, "--workers", 1, "--json"]
    points = cli("sweep", "k3", *axes, *options, "--out", tmp_path).json["points"]
    assert [point["states"] for point in points] == [3**4, 3**6] * 2
    assert {p["adjudicators"]["truth"]["parameters"]["anneal_ns"] for p in points} == {5}
    assert all(point["seconds_per_state"] > 0 for point in points)
    assert (tmp_path / "cost.png").read_bytes().startswith(b"\x89PNG")
