import json

import numpy as np
import plain
import pytest
from hypothesis import given, settings

import tangled
from tangled import TangledError, load_board
from tangled.agents.greedy import with_endgame
from tangled.arena.episodes import play
from tangled.core.seeding import numbered_keys
from tangled.studies.rivals import findings, study
from tangled.studies.rivals.settings import RivalCounts, loss_record
from tangled.trials import endgames


@settings(max_examples=10)
@given(plain.small_boards())
def test_one_simulation_for_each_class_gives_every_states_score(board):
    states = plain.random_states(board, 30).astype(np.int8)
    expected = [plain.score(board, plain.ground_correlations(board, state)) for state in states]
    judge = tangled.make_adjudicator(board, "ground")
    assert endgames.scores_of(judge, states) == pytest.approx(expected)


def rounded(table):
    """So that rounding decides no tie between moves."""
    return lambda board, states: table.scores_of(states.astype(np.int8)).round(6)


@pytest.mark.parametrize("name", ["prism:3", "ladder:4"])  # an odd and an even number of edges
def test_worked_out_matches_are_those_that_greedy_4_plays(name):
    board = load_board(name, anneal_ns=5)
    rewards = [rounded(tangled.table(board, each)) for each in ("se", "ground")]
    openings, _ = endgames.greedy_games(board, 6, seed=0)
    scores = [x(board, endgames.endings(openings)) for x in rewards]
    by_opening = zip(*(each.reshape(len(openings), -1) for each in scores), strict=True)
    expected = np.array([endgames.endgame_match(board, *own).lead for own in by_opening])
    game, agents = (
        tangled.Game(board, "se"),
        [with_endgame(tangled.Game(board, x), None, 4) for x in rewards],
    )
    starts = game.initial(len(openings) * 400)
    game.colors(starts)[:], starts[:, -1] = openings.repeat(400, axis=0), len(board.edges) - 4
    keys = numbered_keys(0, np.arange(len(starts)))
    as_red, as_blue = (play(game, agents[::way], keys, starts).rewards for way in (1, -1))
    played = (as_red - as_blue).reshape(len(openings), -1).mean(axis=1) / 4
    assert expected.max() > 0.05 and expected.min() >= 0
    assert played == pytest.approx(expected, abs=0.05)


def row(rival, loss, cheaper=True, spins=14):
    setting = {"board": f"b{spins}", "spins": spins, "epsilon": 0.05, "anneal_ns": 5}
    costs = {"seconds_per_state": 0.1, "exact_seconds": 1, "states": 1, "misjudged": 0}
    match = None if loss is None else endgames.opening_match(400 * loss, 0, 100)
    played = loss_record(match, 100 * (loss is not None))
    return setting | costs | played | {"rival": rival, "cheaper": cheaper}


@pytest.mark.parametrize(
    ("rows", "answer"),
    [
        ([row("a", 0.2), row("b", 0.1), row("dear", 0, cheaper=False)], "yes"),
        ([row("a", 0.2), row("b", 0.01)], "no"),
        ([row("a", 0.2), row("slow", None)], "open"),
        ([row("dear", 0.2, cheaper=False)], "no"),
        ([row("a", 0.2, spins=12)], ""),
    ],
)
def test_a_setting_is_decisive_only_if_every_cheaper_rival_is_shown_to_lose(rows, answer):
    (verdict,) = findings.verdicts(rows)
    assert (verdict["answer"], verdict["decisive"]) == (answer, answer == "yes")


def test_trends_say_where_a_rival_starts_to_lose_and_how_fast():
    rows = [row("a", 0.03 * (spins - 6), spins=spins) for spins in (6, 8, 10)]
    (trend,) = findings.trends(rows, findings.by_size(rows))
    assert (trend["first_loses_at"], trend["growth"]) == (8, pytest.approx(0.03))


@pytest.mark.slow
def test_the_whole_study_searches_confirms_and_resumes(cli, tmp_path, monkeypatch):
    few = RivalCounts(4, 6)
    monkeypatch.setattr(study, "_QUICK", study._Scale((6,), 2, (3, 5), few, 1, (4,), few, few))
    monkeypatch.setattr(findings, "LEAST_SPINS", 6)
    command = ["rivals", "--quick", "--with", "ground", "--with", "sa:reads=64", "--workers", 1]
    data = cli(*command, "--out", tmp_path, "--json").json
    assert [len(data[key]) for key in ("rows", "verdicts", "search", "confirmation")] == [
        8,
        4,
        1,
        2,
    ]
    top = max(data["verdicts"] + data["search"], key=lambda verdict: verdict["best_loss"])
    assert [data["hardest"][key] for key in ("board", "anneal_ns")] == [
        top["board"],
        top["anneal_ns"],
    ]
    (main,) = tangled.load_run(tmp_path).headlines()
    assert main["value"] == min(row["elo"] for row in data["confirmation"])
    assert "quick version" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "fresh seeds" in cli(*command, "--out", tmp_path).out
    assert json.loads((tmp_path / "results.json").read_bytes())["rows"] == data["rows"]


def test_the_truth_as_a_rival_loses_nothing_and_a_paid_one_is_refused(tmp_path):
    def exact(board, states):
        return tangled.adjudicate(board, states).scores

    options = {"boards": ["ring:5"], "anneal_ns": [3], "openings": 5}
    (found,) = tangled.rivals(tmp_path, adjudicators=[exact], **options).rows
    assert (found["loss"], found["misjudged"], found["states"]) == (0, 0, 200)
    with pytest.raises(TangledError, match="is paid"):
        tangled.rivals(tmp_path, adjudicators=["standin"], **options)
