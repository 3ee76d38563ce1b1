import itertools

import numpy as np
import pytest
from scipy.special import expit

from tangled import TangledError, elo, games_needed
from tangled.arena.match_files import match_rows
from tangled.arena.matches import Match
from tangled.arena.ratings import with_replicates
from tangled.core.elo import ELO_PER_LOGIT
from tangled.store.files import write_csv
from tangled.studies.experiments import paper


@pytest.mark.parametrize(
    ("number", "anchor", "tolerance"),
    [
        (4, "MCTS[100,SA]", 1.5),
        (5, "MCTS[100,SA]", 1.5),
        (6, "MCTS[100,SA]", 1.5),
        (7, "Random", 5),
    ],
)
@pytest.mark.slow
def test_appendix_a_gives_the_printed_ratings(number, anchor, tolerance):
    ratings = elo(paper.DATA / f"table{number}.csv", anchor=anchor, method="paper")
    printed = paper.published_tournament(number)["elo"]
    assert {name: ratings[name].elo for name in ratings.players} == pytest.approx(
        printed, abs=tolerance
    )
    _, low, high = ratings["AZ[100,QA]"]
    assert (high - low) / 2 == pytest.approx(7.6 if number == 7 else 1.2, abs=0.05)


def test_bradley_terry_on_the_papers_tables():
    for number in (4, 5, 6):
        ratings = elo(paper.DATA / f"table{number}.csv", anchor="mcts[100, sa]")
        reaches = [ratings[p].high - ratings[p].elo for p in ratings.players if p != ratings.anchor]
        assert 1.45 < min(reaches) < max(reaches) < 3.85
    ratings = elo(paper.DATA / "table7.csv")
    assert ratings.gap("AZ[100,QA]", "AZ[100,SA]").elo == pytest.approx(728, abs=0.5)
    assert ratings["AZ[100,SA]"].high - ratings["AZ[100,SA]"].elo == pytest.approx(180, abs=15)


def test_two_players_stand_apart_by_the_log_of_their_odds():
    assert elo([("a", "b", 50, 10, 40)])["b"].elo == pytest.approx(1000 - 400 * np.log10(7 / 3))


@pytest.mark.parametrize("drawish", [0, 0.9])
def test_intervals_cover_the_truth_95_percent_of_the_time(drawish):
    truth, generator = {"a": 1000, "b": 1040, "c": 900, "d": 1150}, np.random.default_rng(0)
    covered = []
    for _ in range(500):
        rows = []
        for first, second in itertools.combinations(truth, 2):
            share = 1 / (1 + 10 ** ((truth[second] - truth[first]) / 400))
            half = drawish * min(share, 1 - share)
            chances = [share - half, 1 - share - half, 2 * half]
            rows.append((first, second, *generator.multinomial(300, chances)))
        ratings = elo(rows)
        gap = ratings.gap("d", "b")
        covered.append([ratings["c"].low < 900 < ratings["c"].high, gap.low < 110 < gap.high])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.025)


def match_in_seats(generator, logits, games):
    """a against b. `logits` [2, D] is a's lead in each seat, under each draw of the referee."""
    wins = generator.binomial(games, expit(logits))
    tallies = np.stack([wins, games - wins, 0 * wins], axis=2)
    return Match("a", "b", *tallies.sum(axis=(0, 1)).tolist(), tallies=tallies)


@pytest.mark.parametrize(("draws", "spread"), [(1, 0), (16, 0), (16, 0.5)])
@pytest.mark.slow
def test_intervals_cover_95_percent_where_red_has_an_edge_and_referees_differ(draws, spread):
    generator, seats = np.random.default_rng(0), 0.3 + np.array([[2.2], [-2.2]])
    share = expit(seats + generator.normal(0, spread, 10**6)).mean()
    gap, covered = ELO_PER_LOGIT * np.log(share / (1 - share)), []
    for _ in range(600):
        logits = seats + generator.normal(0, spread, draws)
        match = match_in_seats(generator, logits, 640 // draws)
        ratings, (_, low, high) = elo([match]), match.mean_result()
        found, red = ratings.gap("a", "b"), ratings.red_advantage
        covered.append([found.low < gap < found.high, low < 2 * share - 1 < high])
        covered[-1] += [red.low < 2.2 * ELO_PER_LOGIT < red.high] * (not spread)
    assert np.mean(covered, axis=0) == pytest.approx(0.955, abs=0.025)


def test_a_results_file_keeps_the_seats(tmp_path):
    match = match_in_seats(np.random.default_rng(0), np.array([[2], [-2]]), 200)
    write_csv(tmp_path / "matches.csv", rows := match_rows([match]), [*rows[0]])
    by_seat = elo(tmp_path / "matches.csv")
    pooled = elo([("a", "b", match.wins, match.losses, match.draws)])
    assert by_seat.to_json() == elo([match]).to_json() and pooled.red_advantage is None
    assert by_seat["b"].elo == pooled["b"].elo
    assert by_seat["b"].high - by_seat["b"].low < 0.75 * (pooled["b"].high - pooled["b"].low)


def test_only_trained_agents_get_intervals_over_seeds():
    def ratings(wins):
        return elo([("a", "b", wins, 100 - wins, 0), ("a", "net", wins, 100 - wins, 0)])

    plain = ratings(50)
    seeded = with_replicates(plain, [ratings(30), ratings(70)], ["net"])
    assert seeded["b"] == plain["b"] and seeded.gap("b", "a") == plain.gap("b", "a")
    assert seeded["net"].high > plain["net"].high + 500


@pytest.mark.parametrize("method", ["mle", "paper"])
@pytest.mark.parametrize(
    ("rows", "flag"),
    [
        ([("a", "b", 30, 0, 0), ("b", "c", 5, 5, 5)], "won every game"),
        ([("a", "b", 0, 1, 0)], "won every game"),
        ([("a", "b", 0, 0, 50)], "every game was drawn"),
    ],
)
def test_awkward_results_are_finite_and_flagged(rows, flag, method):
    ratings = elo(rows, method=method)
    assert flag in ratings.warnings[0]
    assert np.isfinite(ratings["b"]).all()
    assert ratings["b"].low < ratings["b"].high


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("a", "b", 1, 1, 0), ("c", "d", 1, 1, 0)], "separate groups"),
        ([("a", "A", 1, 1, 0)], "plays itself"),
        ([("a", "b", 0, 0, 0)], "no games"),
        ([("a", "b", -1, 2, 0)], "whole number"),
    ],
)
def test_results_that_cannot_be_rated_are_refused(rows, cause):
    with pytest.raises(TangledError, match=cause):
        elo(rows)


@pytest.mark.parametrize(
    "contents",
    [
        'player,opponent,wins,losses,draws\nRandom,"MCTS[10,SE]",30,"1,200",7\n',
        "Results\r\n\r\nDraws;Losses;WINS;Opponent;Player;note\r\n7;1200;30,0;MCTS[10,SE];Random;x\r\n",
        "player,opponent,wins,losses,draws\nRandom,MCTS[10,SE],30,1200,7\n",
        "Random\tMCTS[10,SE]\t30\t1200\t7\n",
    ],
)
def test_a_results_file_loads_however_it_was_saved(contents, tmp_path):
    (tmp_path / "r.csv").write_bytes(contents.encode("utf-16"))
    assert (
        elo(tmp_path / "r.csv").to_json() == elo([("Random", "MCTS[10,SE]", 30, 1200, 7)]).to_json()
    )


def test_games_needed_to_resolve_a_gap():
    assert games_needed(2, method="paper") == 115_932  # the paper: more than 115,931
    assert games_needed(2 * 1.2047, players=9, method="paper") == pytest.approx(9984, abs=2)
