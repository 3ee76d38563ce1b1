import csv

import numpy as np
import pytest

from tangled import Game, TangledError, adjudicate, elo, tournament
from tangled.arena import matches

FIRST_MOVE = "def first(game, states, keys):\n    return game.legal(states).argmax(axis=1)"


@pytest.mark.parametrize(
    ("board", "approx", "against_random", "between_rewards"),
    [
        ("barbell", "GS", (16, 9037, 931), (1502, 1363, 7119)),
        ("prism", "SA:reads=100000", (14, 8738, 1232), (990, 441, 8553)),
        ("moser", "SA:reads=100000", (23, 9285, 676), (2411, 894, 6679)),
    ],
)
@pytest.mark.slow
def test_mcts_matches_come_out_as_the_reference(board, approx, against_random, between_rewards):
    pairs = {
        ("Random", "MCTS[100,SE]"): against_random,
        ("MCTS[100,SE]", f"MCTS[100,{approx}]"): between_rewards,
    }
    for agents, expected in pairs.items():
        (match,) = tournament(board, agents, games=9984, workers=2).matches
        for count, reference in zip((match.wins, match.losses, match.draws), expected, strict=True):
            assert abs(count - reference) < 4 * (reference * (1 - reference / 9984)) ** 0.5


def test_a_game_is_the_same_alone_and_inside_a_tournament():
    pair = ["MCTS[10,SE]", "MCTS[20,GS]"]
    alone = list(tournament("diamond", pair, games=6).records())
    inside = list(tournament("diamond", ["Random", *pair[::-1]], games=50).records())
    assert len(alone) == 6
    assert all(game in inside for game in alone)


def test_random_games_are_all_distinct_and_the_same_on_any_number_of_workers():
    runs = [
        tournament("petersen", ["Random", "random"], games=2500, referee="ground", workers=workers)
        for workers in (1, 2)
    ]
    assert list(runs[0].records()) == list(runs[1].records())
    assert len({game["moves"] for game in runs[1].records()}) == 2500
    assert runs[1].ratings.players == ["Random", "Random#2"]


def test_the_seed_changes_the_games():
    first, second = (tournament("diamond", ["Random"] * 2, games=4, seed=n) for n in (0, 1))
    assert list(first.records()) != list(second.records())


def test_a_match_of_repeats_is_flagged_and_earns_no_confidence(user_module):
    module = user_module(FIRST_MOVE)
    result = tournament("diamond", [f"{module}:first"] * 2, games=2000, workers=2)
    assert (result.matches[0].distinct_games, result.matches[0].repeats) == (2, True)
    assert "2 distinct games" in result.ratings.warnings[0]
    assert result.ratings[f"{module}:first#2"].high > 1300


@pytest.mark.parametrize("rules", ["fixed", "claim"])
def test_records_replay_to_the_referees_verdicts(rules, tmp_path):
    agents = ["Random", "MCTS[5,sa:reads=64,sweeps=2]"]
    result = tournament("barbell", agents, games=21, rules=rules, out=tmp_path / "t")
    game = Game("barbell", "se", rules)
    with (tmp_path / "t" / "games.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [sum(row["red"] == agent for row in rows) for agent in agents] == [11, 10]
    for row in rows:
        state = game.initial(1)
        for move in row["moves"].split():
            state = game.step(state, [game.move_names().index(move)])
        assert "".join(map(str, game.colors(state)[0])) == row["state"]
        assert ["draw", "red", "blue"][game.reward(state)[0]] == row["winner"]
    assert sum(row.get(row["winner"]) == "Random" for row in rows) == result.matches[0].wins
    assert elo(tmp_path / "t" / "matches.csv").to_json() == result.ratings.to_json()


def test_an_agent_thinks_with_its_own_reward_and_not_the_referees():
    def upside_down(board, states):
        return -adjudicate(board, states, "ground").scores

    (match,) = tournament("k3", ["MCTS[50,SE]", "Random"], games=200, referee=upside_down).matches
    assert match.losses > 10 * match.wins


@pytest.mark.parametrize("keep", [True, False])
def test_an_interrupted_tournament_goes_on(keep, tmp_path, empty_cache, monkeypatch):
    arguments = {"board": "diamond", "agents": ["Random", "MCTS[5,GS]"], "games": 2048}
    expected, play, calls = tournament(**arguments).matches, matches.play, []

    def failing_once(*given):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return play(*given)

    monkeypatch.setattr(matches, "play", failing_once)
    out = tmp_path / "t" if keep else None
    with pytest.raises(KeyboardInterrupt):
        tournament(**arguments, out=out)
    assert tournament(**arguments, out=out).matches == expected
    assert len(calls) == 4 + 1


def test_a_folder_is_never_given_to_another_run_and_damage_is_reported(tmp_path):
    agents, out = ["Random", "MCTS[5,GS]"], tmp_path / "t"
    tournament("k3", agents, games=4, out=out)
    before = (out / "games.csv").read_bytes()
    with pytest.raises(TangledError, match=r"different run \(it differs in seed"):
        tournament("k3", agents, games=4, out=out, seed=1)
    with pytest.raises(TangledError, match="not a run's"):
        tournament("k3", agents, games=4, out=tmp_path)
    next(out.glob("games/*")).write_bytes(b"rubbish")
    with pytest.raises(TangledError, match="damaged"):
        tournament("k3", agents, games=4, out=out)
    assert (out / "games.csv").read_bytes() == before


def test_names_stay_text_in_csv_files(tmp_path):
    names = {"=cmd()": "Random", 'a,"b"': "MCTS[3,GS]"}
    tournament("k3", names, games=10, out=tmp_path / "t")
    assert "\n'=cmd()" in (tmp_path / "t" / "matches.csv").read_text()
    assert elo(tmp_path / "t" / "matches.csv").players == list(names)


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("Randm", "unknown agent"),
        ("MCTS[100]", "not complete"),
        ("MCTS[0,SE]", "1 or more"),
        ("MCTS[x,SE]", "whole number"),
        ("MCTS[10,XX]", "unknown adjudicator"),
        ("AZ[100,SE]", "tangled train k3 --with SE"),
        ("AZ[100,nowhere]", "no trained network in nowhere"),
        (lambda game, states, keys: np.zeros(len(states), int), "illegal action 0"),
        (lambda game, states, keys: 0, "one whole number"),
        (lambda game, states, keys: 1 / 0, "ZeroDivisionError"),
        (lambda game, states, keys: game.reward(states), "no reward"),
    ],
)
def test_a_bad_agent_is_refused(agent, cause):
    with pytest.raises(TangledError, match=cause):
        tournament("k3", ["Random", agent], games=10)
