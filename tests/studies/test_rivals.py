import json
from dataclasses import replace

import numpy as np
import pytest

import tangled
from tangled import TangledError, load_board
from tangled.agents.greedy import with_endgame
from tangled.arena.episodes import play
from tangled.core.seeding import numbered_keys
from tangled.game.adjudicators.contract import clearance
from tangled.studies.rivals import findings
from tangled.studies.rivals.entries import MOST_COST, Entry, stored_entries
from tangled.studies.rivals.scoring import Measure, loss_record
from tangled.studies.rivals.settings import benchmark
from tangled.studies.rivals.standings import counts
from tangled.trials import endgames

CHALLENGE = {"boards": ["challenge"], "openings": 6}


def rounded(table):
    """So that rounding decides no tie between moves."""
    return lambda board, states: table.scores_of(states.astype(np.int8)).round(6)


@pytest.mark.parametrize("name", ["prism:3", "ladder:4"])  # an odd and an even number of edges
def test_worked_out_matches_are_those_that_greedy_4_plays(name):
    board = load_board(name, anneal_ns=5)
    rewards = [rounded(tangled.table(board, each)) for each in ("se", "ground")]
    openings, _ = endgames.greedy_games(board, 6, seed=0)
    scores = [x(board, endgames.endings(openings)) for x in rewards]
    wins, losses = endgames.wins_and_losses(board, *(x.reshape(len(openings), -1) for x in scores))
    expected = (wins - losses) / 4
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
    setting = {
        "board": f"b{spins}",
        "spins": spins,
        "epsilon": 0.05,
        "anneal_ns": 5,
        "endgame": "edges",
    }
    costs = {"seconds_per_state": 0.1, "exact_seconds": 1, "states": 1, "misjudged": 0, "share": 0}
    match = None if loss is None else endgames.opening_match(400 * loss, 0, 100)
    played = loss_record(match, 100 * (loss is not None))
    return setting | costs | played | {"rival": rival, "cheaper": cheaper, "counts": False}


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


def test_endgames_of_flips_have_true_scores_and_end_near_the_boundary():
    setting = benchmark()["challenge at 15 ns"]
    some = setting.flips.some(np.s_[:32:3])
    true = tangled.make_adjudicator(setting.board, "se:tolerance=0.01").judge(
        some.states, some.owners
    )
    assert some.scores == pytest.approx(true.scores, abs=0.01)
    scores = setting.flips.scores.reshape(-1, 16)
    values = endgames.mean_results(scores, scores, scores, endgames.red_starts(setting.board))
    assert np.mean(clearance(values, setting.board) <= setting.truth.reach + 1e-5) > 0.95


def test_positions_of_one_state_count_as_one():
    values = np.random.default_rng(0).random(10)
    once = Measure(values, np.arange(10))
    assert Measure(values.repeat(50), np.arange(10).repeat(50)).interval() == pytest.approx(
        once.interval()
    )
    low, high = Measure(np.zeros(50), np.arange(50)).share_interval()
    assert low == 0 < 0.05 < high


def test_the_truth_as_a_rival_loses_nothing_and_a_paid_one_is_refused(tmp_path):
    def exact(board, states):
        return tangled.adjudicate(board, states).scores

    options = {"boards": ["ring:5"], "anneal_ns": [3], "openings": 5}
    (found,) = tangled.rivals(tmp_path, adjudicators=[exact], **options).rows
    assert (found["loss"], found["misjudged"], found["correlation_error"]) == (0, 0, None)
    with pytest.raises(TangledError, match="is paid"):
        tangled.rivals(tmp_path, adjudicators=["standin"], **options)


def test_a_rival_is_scored_as_its_stored_entry_by_correlations_or_by_scores(tmp_path):
    def matrices(board, states):
        return tangled.adjudicate(board, states, "ground").correlations

    def scores(board, states):
        return tangled.adjudicate(board, states, "ground").scores

    rows = tangled.rivals(tmp_path, adjudicators=["ground", matrices, scores], **CHALLENGE).rows
    built_in, own, bare, *stored = rows
    assert [row["stored"] for row in rows] == [False] * 3 + [True] * len(stored)
    assert built_in["loss"] == own["loss"] == pytest.approx(bare["loss"]) and own["loss"] > 0
    assert built_in["correlation_error"] == own["correlation_error"] > 0.2
    assert own["against"]["rival"] == "learned" and own["against"]["correlation_error_low"] > 0
    said = Entry.load(next((tmp_path / "entries").glob("1-*"))).said["challenge at 5 ns"]
    (shipped,) = (x.said["challenge at 5 ns"] for x in stored_entries() if x.name == "ground")
    assert all((each == shipped.arrays[key][:6]).all() for key, each in said.arrays.items())


def test_an_entry_is_passed_on_and_scored_again_only_on_its_own_questions(tmp_path):
    options = {"boards": ["ring:6"], "openings": 4}
    first = tangled.rivals(tmp_path / "a", adjudicators=["sa:reads=64"], **options)
    again = tangled.rivals(tmp_path / "b", adjudicators=first.entries, **options)
    keys = "rival", "cost", "correlation_error", "share", "head_to_head", "flips"
    assert [first.rows[0][key] for key in keys] == [again.rows[0][key] for key in keys]
    with pytest.raises(TangledError, match="other questions"):
        tangled.rivals(tmp_path / "c", adjudicators=first.entries, seed=1, **options)


def test_only_an_entry_that_judges_sixty_spins_cheaply_counts():
    by_name = {entry.name: entry for entry in stored_entries()}
    cheap = by_name["learned"]
    dear = {name: said._replace(cost=1.1 * MOST_COST) for name, said in cheap.said.items()}
    assert counts(cheap) and not counts(replace(cheap, said=dear)) and not counts(by_name["coarse"])


def test_the_stored_entry_of_learned_is_that_of_the_shipped_model():
    (entry,) = (each for each in stored_entries() if each.name == "learned")
    setting = benchmark()["c60 at 15 ns"]
    found = tangled.adjudicate(setting.board, setting.truth.states[0], "learned").correlations[0]
    stored = entry.said[setting.name].arrays["correlations"][0]
    assert found[setting.board.graph.pairs()] == pytest.approx(stored, abs=0.01)


@pytest.mark.slow
def test_the_whole_benchmark_lists_one_that_cannot_reach_it_and_resumes(cli, tmp_path):
    command = ["rivals", "--openings", 1, "--with", "coarse:steps=1", "--out", tmp_path]
    data = cli(*command, "--workers", 1, "--json").json
    own = [row for row in data["rows"] if not row["stored"]]
    assert max(row["spins"] for row in own) == 20 and not any(row["counts"] for row in own)
    assert "no answer in 6 settings" in data["warnings"][0]
    assert [row["exact"] for row in data["truths"]] == [True] * 9 + [False] * 6
    assert "coarse" not in {verdict["record_rival"] for verdict in data["verdicts"]}
    assert len(tangled.load_run(tmp_path).headlines()) == 15
    assert "the truth's own error" in cli(*command, "--workers", 1).out
    again = json.loads((tmp_path / "results.json").read_bytes())["rows"]
    assert [row["cost"] for row in again] == [row["cost"] for row in data["rows"]]
