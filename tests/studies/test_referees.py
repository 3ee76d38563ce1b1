"""A sampled truth referees through draws that no agent uses."""

import csv
import json

import numpy as np
import pytest
from dwave.samplers import SimulatedAnnealingSampler

import tangled
from tangled import load_board, sweep, tournament

pytestmark = pytest.mark.slow

BOARD = load_board("barbell", epsilon=0, anneal_ns=5)


@pytest.mark.parametrize("chip", ["noisy:reads=100", "sa:reads=100"])
def test_of_two_equal_chips_the_truth_has_no_advantage(chip, tmp_path):
    """Each takes both roles, since either draw may be the luckier one."""
    fair, biased = [], []
    for seed in 0, 1:
        truth, vary = f"{chip},seed={seed}", {"approx": [f"{chip},seed={1 - seed}"]}
        options = {"truth": truth, "agent": "Perfect", "games": 3200}
        drawn = sweep(BOARD, vary, tmp_path / f"drawn{seed}", **options).to_json()
        own = sweep(BOARD, vary, tmp_path / f"own{seed}", referee=truth, **options).to_json()
        (point,), (shared,) = drawn["points"], own["points"]
        assert point["loss"] + point["noise_loss"] == pytest.approx(shared["loss"])
        assert point["noise_share"] > 0.05 and shared["noise_share"] is None
        assert len({0, 1, *drawn["referee"]["seeds"]}) == 18
        assert not drawn["warnings"] and "counts as skill" in own["warnings"][-1]
        fair.append(point["loss"])
        biased.append(shared["loss"])
    assert abs(np.mean(fair)) < 0.015 and np.mean(biased) > 0.05


@pytest.mark.parametrize(
    ("referee", "draws"),
    [
        ("standin:size=2", 16),
        ("noisy:field_sd=0.1", 16),
        ("corrupt:of=(noisy:reads=9)", 16),
        (SimulatedAnnealingSampler, 16),
        ("noisy:reads=9,seed=3", 1),
        ("noisy:energy_scale=2", 1),
        ("sa", 1),
    ],
)
def test_each_game_has_the_winner_that_its_own_draw_names(referee, draws):
    board = load_board("k3", epsilon=0, anneal_ns=5)
    played = tournament(board, ["Random"] * 2, games=64, referee=referee)
    about, records = played.to_json()["referee"], [*played.records()]
    judges = [played.referee.redrawn(seed) for seed in about["seeds"]] or [played.referee]
    assert len(judges) == len({row.get("referee_draw") for row in records}) == draws
    for row in records:
        (said,) = judges[row.get("referee_draw", 0)].judge(row["state"]).to_json()
        assert said["winner"] == row["winner"]
    assert len({judge.judge("333").scores[0] for judge in judges}) > draws // 4


def test_the_report_has_the_noise_floor_and_every_parameter(cli, tmp_path):
    command = ["experiment", "barbell", "--epsilon", 0, "--anneal-ns", 5, "--out", tmp_path]
    command += ["--truth", "noisy:reads=100", "--games", 640, "--seeds", 2, "--workers", 1]
    command += ["--json", "--agents", "Perfect[noisy]", "Perfect[SA]", "MCTS[3,sa:sweeps=7]"]
    data, report = cli(*command).json, (tmp_path / "report.html").read_text(encoding="utf-8")
    with (tmp_path / "games.csv").open() as file:
        games = [*csv.DictReader(file)]
    own = tangled.adjudicate(BOARD, [row["state"] for row in games], "noisy:reads=100").to_json()
    disputed = sum(said["winner"] != row["winner"] for said, row in zip(own, games, strict=True))
    assert data["noise_floor"]["disputed"] == disputed > 0
    (gap,) = data["gaps"]
    assert gap["noise_elo"] > 0
    stored = json.loads((tmp_path / "results.json").read_bytes())
    assert stored["versions"]["numpy"] == np.__version__
    defaults = {"name": "sa", "reads": 10000, "sweeps": 16, "beta": 3, "seed": 0}
    assert stored["other"]["parameters"] == defaults
    for words in "Noise floor", "16 independent draws", "sweeps = 7", "energy_scale = 1.0", "numba":
        assert words in report
    assert "corruption" not in report.partition("</style>")[2].replace("base64", "")
    assert "different run" in cli(*command[:-4], "--referee", "se", *command[-4:]).err


@pytest.mark.parametrize(
    "command",
    [
        "tournament k3 Random Perfect[noisy:reads=9] --referee noisy:reads=9",
        "experiment k3 --truth noisy:reads=9 --agents Perfect[noisy] Perfect[SA]",
        "sweep k3 --truth noisy:reads=9 --vary sweeps=4 --agent Perfect",
    ],
)
def test_a_run_from_before_the_draws_keeps_its_referee(command, cli, tmp_path):
    words = [*command.split(), "--games", 20, "--workers", 1, "--json", "--out", tmp_path]
    before = cli(*words, "--referee-draws", 1).json
    manifest = json.loads((tmp_path / "run.json").read_bytes())
    del manifest["refereeing"]
    manifest["version"] = 1
    (tmp_path / "run.json").write_text(json.dumps(manifest))
    after = cli(*words)
    assert after.json == before and "the referee is one draw" in after.err
    assert "counts as skill" in before["warnings"][-1]


def test_the_truths_parameters_are_axes_and_a_bare_name_is_the_approximations(tmp_path):
    vary, options = ["truth.reads=0,50", "reads=64"], {"agent": "Perfect", "games": 4}
    points = sweep("k3", vary, tmp_path, truth="noisy", referee_draws=2, **options).points
    reads = [
        [row["adjudicators"][x]["parameters"]["reads"] for x in ("truth", "approx")]
        for row in points
    ]
    assert reads == [[0, 64], [50, 64]]
    assert [row["referee_draws"] for row in points] == [1, 2]
