import itertools

import numpy as np
import plain
import pytest

from tangled import Game, TangledError, audit, bounds, make_agent, solve, train
from tangled.arena import expectations
from tangled.core.intervals import mean_result_interval
from tangled.core.seeding import choose
from tangled.studies.exact import audits

SEATS, OPPONENTS = ("red", "blue"), ("vs_perfect", "vs_best_response")
# Perfect[GS] under SE, from an independent solver: each opponent in turn, as red and as blue.
PRICES = {
    "barbell": [-0.0209, -0.1362, -0.2720, -0.9000],
    "prism": [-0.0491, -0.0925, -0.6920, -0.7408],
    "moser": [-0.1330, -0.2268, -0.8970, -0.9835],
}
# From a minimax over a plain array of all 4^E positions, which shares no code with the solver.
RANDOM_ACCURACY = {"barbell": 0.485028, "prism": 0.482134, "moser": 0.432683}


def results(found):
    return [getattr(found, seat)[opponent] for opponent in OPPONENTS for seat in SEATS]


class Lopsided:
    """Likes some moves far more than others, and never makes every third."""

    def __init__(self, game):
        self.game = game

    def probabilities(self, states):
        likes = (np.arange(self.game.actions) + states.sum(axis=1, keepdims=True)) % 3
        weights = self.game.legal(states) * (likes**2 + 1e-9 * (self.game.rules == "claim"))
        return weights / weights.sum(axis=1, keepdims=True)

    def act(self, states, keys):
        return choose(self.probabilities(states), keys)


def chances_of(agent):
    def chances(state):
        row = agent.probabilities(np.array([state], dtype=np.int16))[0]
        return {action: row[action] for action in np.flatnonzero(row)}

    return chances


@pytest.mark.parametrize(("board", "random_accuracy"), RANDOM_ACCURACY.items())
def test_reference_values(board, random_accuracy):
    found = bounds(board, approx="ground", workers=2)
    uniform = [getattr(found, seat)["uniform"][o] for o in OPPONENTS for seat in SEATS]
    assert uniform == pytest.approx(PRICES[board], abs=5e-5)
    assert (found.value, audit(board, "Random").accuracy) == pytest.approx(
        (0, random_accuracy), abs=1e-6
    )


def test_annealing_makes_the_moser_spindle_a_win_for_red():
    assert solve("moser", None, "sa", workers=2).value == 1


@pytest.mark.parametrize(("board", "rules"), [("k3", "fixed"), ("p3", "claim")])
def test_exact_results_equal_a_plain_recursion(board, rules):
    truth, approx = plain.arbitrary_scores(2), plain.arbitrary_scores(3)
    game = Game(board, truth, rules)
    audited, chances = (
        audit(board, Lopsided, referee=truth, rules=rules),
        chances_of(Lopsided(game)),
    )
    assert audited.accuracy == pytest.approx(plain.accuracy(game, chances))
    priced, believed = bounds(board, truth, approx, rules=rules), Game(board, approx, rules)
    values = plain.minimax(believed, believed.initial(1)[0])

    def optimal(state):
        best = [a for a, s in plain.moves_from(game, state).items() if values[s] == values[state]]
        return dict.fromkeys(best, 1 / len(best))

    for (seat, name), opponent in itertools.product(enumerate(SEATS), OPPONENTS):
        expected = plain.expected_result(game, seat, chances, "uniform", opponent)
        assert getattr(audited, name)[opponent] == pytest.approx(expected)
        for choice, found in getattr(priced, name).items():
            expected = plain.expected_result(game, seat, optimal, choice, opponent)
            assert found[opponent] == pytest.approx(expected)


def test_the_way_that_large_boards_save_memory_gives_the_same_audit(monkeypatch):
    usual = audit("barbell", "Perfect[GS]")
    monkeypatch.setattr(expectations, "_MOST_DOUBLE_POSITIONS", 0)
    single = audit("barbell", "Perfect[GS]")
    assert results(usual) == pytest.approx(PRICES["barbell"], abs=5e-5)
    assert results(single) == pytest.approx(results(usual), abs=1e-6)
    assert (single.accuracy, single.blunders) == (usual.accuracy, usual.blunders)


def test_perfect_play_has_no_blunder(cli):
    found = cli(
        "audit", "diamond", "perfect[se]", "--rules", "claim", "--workers", 1, "--json"
    ).json
    assert (found["accuracy"], found["blunders"], found["exact"]) == (1, [], True)
    assert {found[seat][opponent] for seat in SEATS for opponent in OPPONENTS} == {0}


def test_a_sampled_audit_agrees_with_the_exact_one():
    known = make_agent("barbell", "Perfect[GS]")
    exact = audit("barbell", known)
    sampled = audit("barbell", lambda game, states, keys: known.act(states, keys))
    data = sampled.to_json()
    assert (exact.exact, sampled.exact, data["method"]) == (True, False, "sampled")
    assert (
        abs(sampled.accuracy - exact.accuracy) < data["accuracy_high"] - data["accuracy_low"] < 0.01
    )
    assert results(sampled) == pytest.approx(results(exact), abs=0.05)
    for seat, opponent in itertools.product(SEATS, OPPONENTS):
        low, high = (data[seat][f"{opponent}_{end}"] for end in ("low", "high"))
        assert low - 0.01 <= getattr(exact, seat)[opponent] <= high + 0.01


def test_intervals_of_a_mean_result_cover_it_95_times_in_100():
    generator = np.random.default_rng(0)
    for chances in ([0.3, 0.3, 0.4], [0.01, 0.03, 0.96], [0.0, 0.9, 0.1]):
        found = [
            mean_result_interval((w, lost, 300))
            for w, lost, _ in generator.multinomial(300, chances, 2000)
        ]
        assert (
            0.935 < np.mean([low <= chances[0] - chances[1] <= high for low, high in found]) < 0.98
        )


@pytest.mark.parametrize("games", [None, 50])
def test_blunders_are_positions_that_solve_confirms(games):
    solved = solve("k3", rules="claim")
    blunders = audit("k3", "Random", rules="claim", games=games, blunders=7).blunders
    assert len({row["position"] for row in blunders}) == 7
    assert [row["loss"] for row in blunders] == sorted((r["loss"] for r in blunders), reverse=True)
    for row in blunders:
        position = solved.at(row["position"])
        assert position.moves[row["move"]] == row["value_after"] != row["value"] == position.value
        assert row["best_moves"] == position.best_moves


def test_the_listed_blunders_are_the_worst_of_all():
    game = Game("diamond", "se")
    values = plain.minimax(game, game.initial(1)[0])
    losses = [
        np.mean([abs(values[child] - value) for child in plain.moves_from(game, state).values()])
        for state, value in values.items()
        if state[-1] < game.horizon
    ]
    found = [row["loss"] for row in audit("diamond", "Random", blunders=40).blunders]
    assert found == pytest.approx(sorted(losses, reverse=True)[:40])


def test_one_seed_gives_one_audit_and_the_output_says_that_it_is_sampled(cli):
    command = ["audit", "k3", "MCTS[3,SE]", "--games", 100]
    alone, shared = (cli(*command, "--workers", workers).out for workers in (1, 2))
    assert alone == shared != cli(*command, "--workers", 1, "--seed", 1).out
    assert "is sampled" in alone
    assert "A better one may exist" in alone


def test_a_bare_network_is_audited_exactly_unless_that_takes_long(
    tmp_path, small_presets, monkeypatch
):
    train("k3", tmp_path, iterations=1)
    agent = f"AZ[0,{tmp_path}]"
    found = audit("k3", agent)
    assert found.accuracy == pytest.approx(
        plain.accuracy(Game("k3", "se"), chances_of(make_agent("k3", agent)))
    )
    monkeypatch.setattr(audits, "_MOST_ASKED", 10)
    monkeypatch.setattr(audits, "_GAMES", 10)
    assert not audit("k3", agent).exact
    assert audit("k3", agent, exact=True) == found


@pytest.mark.parametrize("wrong", [np.nan, 1.0, 1 / 9, "a"])
def test_probabilities_that_are_none_are_refused(wrong):
    def agent(game, states, keys):
        return game.legal(states).argmax(axis=1)

    agent.probabilities = lambda game, states: np.full((len(states), game.actions), wrong)
    with pytest.raises(TangledError, match="probabilities"):
        audit("k3", agent)


def test_the_bounds_say_whom_they_cover(cli):
    shown = " ".join(cli("bounds", "barbell", "--approx", "gs", "--workers", 1).out.split())
    assert "blue uniform -0.1362 -0.9000" in shown
    assert "keeps the position's value (win, draw or loss) under GS" in shown
