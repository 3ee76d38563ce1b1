import csv
import json
import re

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

from tangled import TangledError, adjudicate, elo, experiment, load_board
from tangled.agents.stored_networks import StoredNetwork
from tangled.arena.matches import Match
from tangled.arena.ratings import rate, with_replicates
from tangled.core.elo import in_words
from tangled.studies.experiments import controlled
from tangled.trials.measures import gap_by_training


@pytest.mark.slow
def test_on_the_prism_the_true_reward_wins_in_all_four_pairs(tmp_path):
    options = {"games": 1000, "iterations": 10, "preset": "plain", "seeds": 1}
    result = experiment("prism", tmp_path, workers=2, **options)
    ratings = result.tournament.ratings
    assert [gap["kind"] for gap in result.gaps] == ["MCTS[10]", "MCTS[100]", "AZ[10]", "AZ[100]"]
    assert all(gap["elo"] > 0 for gap in result.gaps)
    assert all(gap["low"] > 0 for gap in result.gaps[:2])
    assert ratings["AZ[100,SE]"].elo > ratings["MCTS[100,SE]"].high
    assert ratings["MCTS[100,SA]"].elo == 1000
    assert len(result.tournament.matches) == 36


@pytest.mark.slow
def test_the_files_agree_and_a_second_run_changes_nothing(cli, tmp_path, small_presets):
    command = [
        "experiment",
        "barbell",
        "--seeds",
        1,
        "--out",
        tmp_path,
        "--approx",
        "gs",
        "--games",
        30,
        "--workers",
        1,
    ]
    printed = cli(*command, "--json").json
    assert (printed["states"], printed["misjudged"], len(printed["ratings"])) == (2187, 36, 9)
    stored = json.loads((tmp_path / "results.json").read_text())
    assert all(stored[key] == value for key, value in printed.items() if key != "report")

    with (tmp_path / "games.csv").open() as file:
        games = list(csv.DictReader(file))
    said = adjudicate("barbell", [game["state"] for game in games], "ground").to_json()
    wrong = sum(game["winner"] != row["winner"] for game, row in zip(games, said, strict=True))
    assert (printed["reached"]["games"], printed["reached"]["misjudged"]) == (36 * 30, wrong)

    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert [link[:22] for link in re.findall(r'(?:src|href)="(.*?)"', report)] == [
        "data:image/png;base64,"
    ] * 6
    assert "not hardware" in report
    assert in_words(printed["gaps"][1]["head_to_head"]) in report

    assert "AZ[100,GS]" in cli(*command).out
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report
    assert "different run" in cli(*command, "--seed", 1).err


@pytest.mark.slow
def test_seeds_widen_the_intervals_and_give_twins(cli, tmp_path, small_presets):
    agents = ["Random", "AZ[2,SA]", "AZ[2,SE]"]
    command = ["experiment", "diamond", "--out", tmp_path, "--seed", 4, "--seeds", 3, "--games", 62]
    data = cli(*command, "--workers", 1, "--json", "--agents", *agents).json
    assert {m["wins"] + m["losses"] + m["draws"] for m in data["matches"]} == {62}
    folders = [
        tmp_path / f"{role}{end}" for role in ("truth", "approx") for end in ("", "-5", "-6")
    ]
    assert [StoredNetwork.load(folder).record["seed"] for folder in folders] == [4, 5, 6] * 2

    (gap,) = data["gaps"]
    student = 4.3026 * np.std(gap["by_seed"], ddof=1) / 3**0.5
    games_alone = elo(tmp_path / "matches.csv").gap(*agents[:0:-1])
    reach = max(student, games_alone.high - games_alone.elo)
    assert (gap["elo"], gap["high"]) == pytest.approx((games_alone.elo, gap["elo"] + reach), 1e-3)

    pairs = [(twin["agent"], twin["seed"], twin["other_seed"]) for twin in data["twins"]]
    assert pairs == [(agent, *pair) for agent in agents[1:] for pair in ((4, 5), (4, 6), (5, 6))]
    approx, truth = data["twins"][0]["elo"], data["twins"][3]["elo"]
    assert truth - approx == pytest.approx(gap["by_seed"][0] - gap["by_seed"][1])
    assert "<h2>The luck of training</h2>" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "different run" in cli(*command, "--seeds", 2, "--agents", *agents).err


@pytest.mark.slow
def test_intervals_over_seeds_cover_the_mean_gap_of_all_seeds():
    generator, covered = np.random.default_rng(0), 0
    for _ in range(300):
        wins = generator.binomial(1000, expit(generator.normal(0, 0.3, size=3))).tolist()
        reruns = [rate([Match("a", "b", won, 1000 - won, 0)]) for won in wins]
        pooled = rate([Match("a", "b", sum(wins), 3000 - sum(wins), 0)])
        gap = with_replicates(pooled, reruns, ["a"]).gap("a", "b")
        covered += gap.low < 0 < gap.high
    assert 0.92 < covered / 300 < 0.99


@pytest.mark.slow
def test_without_a_table_greedy_joins_and_the_comparison_is_sampled(tmp_path, monkeypatch):
    monkeypatch.setattr(controlled, "_LEAST_OTHER_GAMES", 2)
    board, few = load_board(nx.cycle_graph(17)), {"games": 8, "baseline_games": 8}
    options = {"truth": "ground", "approx": "sa:reads=64", "iterations": 2, "settings": few}
    data = experiment(board, tmp_path, games=6, seeds=1, **options).to_json()
    assert [row["player"] for row in data["ratings"]] == [
        *("Random", "AZ[100,SA]", "AZ[100,GS]", "Greedy[4,SA]", "Greedy[4,GS]", "Greedy")
    ]
    assert (data["anchor"], data["sampled"], data["states"]) == ("Greedy", True, 1000)
    counts = {
        (m["player"], m["opponent"]): m["wins"] + m["losses"] + m["draws"] for m in data["matches"]
    }
    twins = [(gap["opponent"], gap["player"]) for gap in data["gaps"]]
    assert [counts.pop(pair) for pair in twins] == [6, 6]
    assert set(counts.values()) == {2}
    with (tmp_path / "games.csv").open() as file:
        games = [g for g in csv.DictReader(file) if {g["red"], g["blue"]} == set(twins[0])]
    said = adjudicate(board, [game["state"] for game in games], "sa:reads=64").to_json()
    wrong = [game["winner"] != row["winner"] for game, row in zip(games, said, strict=True)]
    assert data["gaps"][0]["misjudged_share"] == np.mean(wrong)
    assert [stage["games"] for stage in data["gap_by_training"]] == [8, 16]
    assert "Has the gap settled?" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_gap_in_training_is_that_of_the_results_against_greedy():
    def history(*leads):
        return [{"games": 10, "vs_greedy_refereed": lead} for lead in leads]

    first, second = gap_by_training([[history(0.5, 0), history(0, 0.5)]], games=100)
    assert (first["elo"], second["elo"]) == pytest.approx((190.8, -190.8), abs=0.1)  # 400 log 3
    assert first["low"] is None
    first, _ = gap_by_training([[history(0.5, 0), history(0, 0.5)]] * 2, games=50)
    assert 0 < first["low"] < 120


@pytest.mark.parametrize(
    "agents", [["Random", "MCTS[5,SA]", "MCTS[5,se]"], ["Random MCTS[5,SA],MCTS[5,se]"]]
)
def test_chosen_agents_need_no_training(agents, cli, tmp_path):
    command = ["experiment", "k3", "--out", tmp_path, "--rules", "claim", "--games", 9, "--json"]
    data = cli(*command, "--workers", 1, "--agents", *agents).json
    assert [gap["player"] for gap in data["gaps"]] == ["MCTS[5,se]"]
    assert data["training"] == {}


@pytest.mark.slow
def test_two_adjudicators_of_one_kind_are_kept_apart(tmp_path, small_presets):
    found = experiment("k3", tmp_path, truth="sa", approx="sa:sweeps=1", games=4, iterations=1)
    assert (found.gaps[0]["player"], found.gaps[0]["opponent"]) == (
        "MCTS[10,SA]",
        "MCTS[10,SA:sweeps=1]",
    )


def test_user_text_stays_text_in_the_report(tmp_path):
    name = r"<script>alert(1)</script> $\frac$"
    board = load_board({"name": name, "edges": [[name, "b"], ["b", "c"]]})
    found = experiment(board, tmp_path, agents={name: "Random", "_x": "MCTS[3,SA]"}, games=4)
    report = found.report.read_text(encoding="utf-8")
    assert "<script" not in report
    assert "&lt;script&gt;" in report


@pytest.mark.parametrize(
    ("board", "options", "cause"),
    [
        ("c60", {}, "of memory"),
        ("k3", {"approx": "SE"}, "both SE"),
        ("k3", {"games": 0}, "games"),
        ("k3", {"seeds": 0}, "seeds"),
        ("k3", {"seeds": 3, "games": 5}, "at least 6 games"),
        ("k3", {"preset": "papr"}, "did you mean 'paper'"),
        ("k3", {"agents": ["Random", "AZ[5,GS]"]}, "no trained network"),
    ],
)
def test_a_bad_experiment_is_refused_before_anything_is_written(board, options, cause, tmp_path):
    with pytest.raises(TangledError, match=cause):
        experiment(board, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
