"""One gap in every study, its interval, and its controls."""

import numpy as np
import pytest
from scipy.special import expit

import tangled
from tangled import compare_runs, experiment, sweep, tournament
from tangled.arena.gaps import head_to_head
from tangled.arena.matches import Match
from tangled.core.elo import ONE_SEED

TWINS, TRAINED = ["MCTS[5,SE]", "MCTS[5,SA]"], ["AZ[2,SE]", "AZ[2,SA]"]


def test_the_same_games_give_the_same_gap_in_every_study(tmp_path, small_presets):
    lineups = {"two": TWINS, "five": ["Random", *reversed(TWINS), *TRAINED]}
    two, five = (
        experiment("barbell", tmp_path / name, agents=agents, games=300, iterations=1).gaps[0]
        for name, agents in lineups.items()
    )
    (point,) = sweep("barbell", "approx=sa", tmp_path / "sweep", agent="MCTS[5]", games=300).points
    (match,) = tournament("barbell", TWINS, games=300).matches
    assert two.head_to_head == five.head_to_head == head_to_head(match)
    assert point["head_to_head"] == two.head_to_head.to_json()
    share = (match.wins + match.draws / 2) / 300
    assert two.head_to_head.elo == pytest.approx(400 * np.log10(share / (1 - share)))
    assert (two.elo, five.elo) == (two.tournament.elo, five.tournament.elo)
    assert two.elo != five.elo
    rows = compare_runs([tmp_path / name for name in (*lineups, "sweep")]).rows
    assert [rows[place]["value"] for place in (0, 1, -1)] == [two.head_to_head.elo] * 3


@pytest.mark.slow
def test_one_seed_gives_a_trained_gap_no_interval_and_says_so(cli, tmp_path, small_presets):
    command = ["experiment", "diamond", "--out", tmp_path, "--games", 20, "--workers", 1]
    assert cli(*command, "--dry-run", "--json").json["plan"]["seeds"] == 3
    command += ["--seeds", 1, "--agents", *TWINS, *TRAINED]
    searched, trained = cli(*command, "--json").json["gaps"]
    assert searched["head_to_head"]["low"] < searched["head_to_head"]["high"]
    for gap in trained, trained["head_to_head"], trained["tournament"]:
        assert (gap["low"], gap["high"]) == (None, None)
    said = cli(*command)
    assert "(no interval)" in said.out and ONE_SEED in " ".join((said.out + said.err).split())
    assert ONE_SEED in (tmp_path / "report.html").read_text(encoding="utf-8").lower()


def test_the_interval_covers_the_luck_of_training():
    generator, covered, by_games_alone = np.random.default_rng(0), 0, 0
    for _ in range(300):
        wins = generator.binomial(1000, expit(generator.normal(0, 0.3, size=3))).tolist()
        whole = Match("a", "b", sum(wins), 3000 - sum(wins), 0)
        gap = head_to_head(whole, [Match("a", "b", won, 1000 - won, 0) for won in wins])
        covered += gap.lead_low < 0 < gap.lead_high
        by_games_alone += head_to_head(whole).low < 0 < head_to_head(whole).high
    assert by_games_alone / 300 < 0.5 and 0.92 < covered / 300 < 0.99


@pytest.mark.parametrize("players", [2, 5])
def test_the_games_needed_give_an_interval_of_half_the_gap(players):
    games = tangled.games_needed(20, players)
    names, share = "abcde"[:players], expit(20 * np.log(10) / 400)
    rows = [
        (a, b, won := round(games * p), games - won, 0)
        for n, a in enumerate(names)
        for b in names[n + 1 :]
        for p in [share if (a, b) == ("a", "b") else {"a": share}.get(a, 0.5)]
    ]
    gap = tangled.elo([Match(*row) for row in rows]).gap("a", "b")
    assert gap.elo - gap.low == pytest.approx(10, abs=0.2)


@pytest.mark.slow
def test_the_controls_tell_a_learned_gap_from_a_searched_one(tmp_path):
    """The approximation names the loser, so both training and search with it must cost."""

    def reversed_truth(board, states):
        return -tangled.table(board, "ground").scores_of(states.astype(np.int8))

    tiny = {"width": 32, "blocks": 1, "games": 256}
    options = {"truth": "ground", "approx": reversed_truth, "games": 120, "settings": tiny}
    options |= {"iterations": 6, "seeds": 2}
    name, leads = tangled.make_adjudicator("diamond", reversed_truth).name, {}
    for rollouts in 1, 1000:
        agents = [f"AZ[{rollouts},GS]", f"AZ[{rollouts},{name}]"]
        found = experiment("diamond", tmp_path / str(rollouts), agents=agents, **options)
        leads[rollouts] = {control.differs: control.head_to_head.lead for control in found.controls}
    # One rollout cannot overrule the network, and a thousand can.
    assert leads[1]["training"] > 0.3 and abs(leads[1]["search"]) < 0.1, leads
    assert leads[1000]["search"] > 0.3 and leads[1000]["training"] < leads[1000]["search"], leads


def test_untrained_twins_differ_only_in_search_and_the_report_opens_with_the_finding(tmp_path):
    found = experiment("barbell", tmp_path, agents=TWINS, games=400)
    (control,) = found.controls
    assert (control.differs, control.head_to_head) == ("search", found.gaps[0].head_to_head)
    assert f"gains {control.head_to_head.elo:+.0f} (" in found.finding
    first = found.report.read_text(encoding="utf-8").split("<p")[1]
    assert found.finding.split(".")[0] in first
