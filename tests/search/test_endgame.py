from functools import cache

import numpy as np
import pytest

from tangled import Game, TangledError, audit, make_adjudicator, make_agent, sweep, tournament
from tangled.agents.greedy import GreedyAgent, with_endgame
from tangled.arena.episodes import play
from tangled.core.seeding import numbered_keys
from tangled.game.scores import GameScores
from tangled.physics.classical.ground import GroundStates
from tangled.search.agents import RandomAgent

KEYS = numbered_keys(0, np.arange(24))


def endgames(game, edges):
    """Positions of random games, with so many edges left."""
    states = play(game, [RandomAgent(game)] * 2, KEYS).states.reshape(-1, game.initial(1).shape[1])
    return states[(game.free_edges(states) == edges) & (game.owners(states) >= 0).all(axis=1)]


def plain_move_scores(game, state):
    """The minimax score after each legal move, from the mover's side."""

    @cache
    def value(position):
        states = np.array([position], dtype=state.dtype)
        if game.done(states)[0]:
            return game.adjudicator.judge(game.colors(states), game.owners(states)).scores[0]
        return (min if game.player(states)[0] else max)(after(states).values())

    def after(states):
        moves = np.flatnonzero(game.legal(states)[0])
        return {move: value(tuple(game.step(states, [move])[0])) for move in moves}

    return {
        move: (1 - 2 * game.player(state[None])[0]) * x for move, x in after(state[None]).items()
    }


@pytest.mark.parametrize(
    ("board", "rules"), [("c20", "fixed"), ("c20", "claim"), ("prism", "claim")]
)
@pytest.mark.parametrize("edges", [2, 3])
def test_greedy_solves_its_last_edges(edges, board, rules):
    game, agent = Game(board, "ground", rules), make_agent(board, "Greedy[3,GS]", rules=rules)
    states = endgames(game, edges)[:10]
    for state, action in zip(states, agent.act(states, KEYS[: len(states)]), strict=True):
        scores = plain_move_scores(game, state)
        assert scores[action] == pytest.approx(max(scores.values()), abs=1e-6)


def test_with_every_edge_solved_greedy_is_perfect():
    assert audit("diamond", "Greedy[5,SE]", games=20).accuracy == 1


@pytest.mark.parametrize("rules", ["fixed", "claim"])
def test_one_answer_gives_the_score_of_every_state_in_its_gauge_class(rules):
    game = Game("c20", "ground", rules)
    scores, (root, *_) = GameScores(game, game.adjudicator, by_gauge=True), endgames(game, 8)
    finals = game.playout(root[None].repeat(300, axis=0), numbered_keys(1, np.arange(300)))
    classes, coefficients = scores.classes(finals)
    _, firsts, members = np.unique(classes, return_index=True, return_inverse=True)
    assert len(firsts) < len(np.unique(finals, axis=0)) - 50
    found = (coefficients * scores.terms(finals[firsts])[members]).sum(axis=1)
    direct = make_adjudicator("c20", "ground").judge(game.colors(finals), game.owners(finals))
    assert found == pytest.approx(direct.scores, abs=1e-5)


@pytest.mark.parametrize("calls", [1, 5, 30])
def test_a_search_keeps_to_its_calls_and_asks_no_class_twice(calls, monkeypatch):
    game, asked, simulate = Game("c20", "ground"), [], GroundStates._simulate
    states = endgames(game, 5)
    monkeypatch.setattr(
        GroundStates, "_simulate", lambda s, g, j: asked.extend(j) or simulate(s, g, j)
    )
    agent, counts = with_endgame(game, GreedyAgent(game), 5, calls), []
    for state in states:
        asked.clear()
        agent.act(state[None], KEYS[:1])
        finals = game.initial(len(asked))
        game.colors(finals)[:] = np.array([1, 3, 2])[np.array(asked)]
        assert len(set(agent.scores.classes(finals)[0])) == len(asked)
        counts.append(len(asked))
    assert min(calls, 10) <= max(counts) <= calls


def test_a_search_with_few_calls_keeps_most_wins_and_does_not_depend_on_its_batch():
    game = Game("c20", "ground")
    states, agent = endgames(game, 4), with_endgame(game, GreedyAgent(game), 4, calls=30)
    actions, blind, kept = agent.act(states, KEYS), GreedyAgent(game).act(states, KEYS), []
    for state, *moves in zip(states, actions, blind, strict=True):
        results = {move: np.sign(round(x, 3)) for move, x in plain_move_scores(game, state).items()}
        if len(set(results.values())) > 1:
            kept.append([results[move] == max(results.values()) for move in moves])
    assert len(kept) > 10
    searching, greedy = np.mean(kept, axis=0)
    assert searching > max(0.8, greedy + 0.1)
    assert [agent.act(states[n, None], KEYS[n, None])[0] for n in range(5)] == actions[:5].tolist()


def test_greedy_works_wherever_an_agent_does(tmp_path):
    agents = ["greedy [ 2 , gs ]", "Greedy", "Random"]
    solving, _, plain = tournament("c20", agents, games=60, referee="gs", workers=2).matches
    assert solving.wins > solving.losses
    assert (plain.wins > 50, plain.distinct_games) == (True, 60)
    (point,) = sweep("diamond", "sweeps=1", tmp_path, agent="Greedy[2]", games=4).points
    assert point["agent"] == "Greedy[2]"


@pytest.mark.parametrize(
    ("agent", "cause"),
    [("Greedy[9,GS]", "at most 8"), ("Greedy[0,GS]", "1 or more"), ("Greedy[4]", "not complete")],
)
def test_a_bad_greedy_is_refused(agent, cause):
    with pytest.raises(TangledError, match=cause):
        make_agent("c20", agent)
