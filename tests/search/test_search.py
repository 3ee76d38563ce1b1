import numpy as np
import plain
import pytest
from toy import Safe

from tangled import Game, TangledError, make_agent
from tangled.arena.episodes import play, random_openings
from tangled.core.protocols import Evaluation
from tangled.core.seeding import fold, numbered_keys, uniform
from tangled.search.agents import RandomAgent, RandomRollouts, SearchAgent
from tangled.search.exploration import with_gumbel_noise
from tangled.search.policies import gumbel_policy, puct_policy, uct_policy
from tangled.search.solver import Solution

KEYS = numbered_keys(0, np.arange(600))


class Arbitrary:
    """Priors and values that mean nothing, but are fixed for each state."""

    def __init__(self, env):
        self.env = env

    def evaluate(self, states, keys):
        draws = uniform(fold(self.env.key(states)[:, None], np.arange(self.env.actions + 1)))
        return Evaluation(draws[:, 1:].astype(np.float32) ** 3, 2 * draws[:, 0] - 1)


@pytest.mark.parametrize(("board", "rules"), [("diamond", "fixed"), ("k3", "claim")])
def test_puct_matches_a_plain_search(board, rules):
    game = Game(board, "ground", rules)
    evaluator = Arbitrary(game)
    states = play(game, [RandomAgent(game)] * 2, KEYS[:4]).states[:, :-1].reshape(20, -1)
    found = puct_policy(game, evaluator, states, KEYS[:20], 60).visits

    def evaluate(state):
        return tuple(part[0] for part in evaluator.evaluate(state, None))

    for state, visits in zip(states, found, strict=True):
        expected = plain.search_visits(game, evaluate, state[None], 60)
        assert {action: visits[action] for action in np.flatnonzero(visits)} == expected


def test_uct_follows_its_formula_on_the_last_move():
    game = Game("p3", "ground")
    state = game.step(game.initial(1), [1])
    results = -game.reward(game.step(state.repeat(3, axis=0), [3, 4, 5]))
    assert results.tolist() == [-1, 0, -1]
    visits = np.ones(3)
    for total in range(3, 2000):
        visits[np.argmax(results + 2 * np.sqrt(np.log(total) / visits))] += 1
    found = uct_policy(game, RandomRollouts(game), state, KEYS[:1], 2000).visits[0, 3:]
    assert (found[1], sorted(found)) == (visits[1], sorted(visits))


@pytest.mark.parametrize("rollouts", [3, 10])
@pytest.mark.parametrize("board", ["k3", "p3"])  # red moves last on K3, and blue on P3
def test_with_one_edge_left_search_takes_the_best_color(board, rollouts):
    game = Game(board, "se")
    states = play(game, [RandomAgent(game)] * 2, KEYS).states[:, -2]
    sign, (rows, actions) = 1 - 2 * game.player(states), np.nonzero(game.legal(states))
    best = (game.reward(game.step(states[rows], actions)) * sign[rows]).reshape(-1, 3).max(axis=1)
    chosen = make_agent(board, f"MCTS[{rollouts},SE]").act(states, KEYS)
    assert (game.reward(game.step(states, chosen)) * sign == best).all()
    assert best.max() == 1


def test_few_rollouts_open_on_every_edge():
    actions = make_agent("moser", "MCTS[10,GS]").act(Game("moser").initial(len(KEYS)), KEYS)
    assert np.bincount(actions // 3, minlength=11).min() > 25


@pytest.mark.parametrize("rollouts", [0, 1, 5])
@pytest.mark.parametrize("fill", [0, np.nan, None])
def test_a_policy_with_no_legal_mass_still_gives_a_legal_move(fill, rollouts):
    game = Game("diamond", "ground")

    class Useless:
        def evaluate(self, states, keys):
            priors = None if fill is None else np.where(game.legal(states), fill, 1.0)
            return Evaluation(priors, np.zeros(len(states)))

    policy = uct_policy if fill is None else puct_policy
    played = play(game, [SearchAgent(game, Useless(), rollouts, policy)] * 2, KEYS[:20])
    assert (game.colors(played.states[:, -1]) > 0).all()


def test_a_search_does_not_depend_on_its_batch():
    game = Game("prism", "ground")
    agent = SearchAgent(game, RandomRollouts(game), 40, uct_policy)
    together = play(game, [agent] * 2, KEYS).actions
    assert (play(game, [agent] * 2, KEYS[555:556]).actions == together[555]).all()


def test_a_terminal_node_is_adjudicated_once():
    asked = []

    def judge(board, states):
        asked.append(len(states))
        return np.zeros(len(states))

    judge.deterministic = False
    game = Game("p3", judge)
    found = uct_policy(game, RandomRollouts(game), game.step(game.initial(1), [0]), KEYS[:1], 100)
    assert found.visits.sum() == 100
    assert sum(asked) == 3 + 1  # the three endings, and the root's own rollout


def test_search_solves_a_single_player_task_whatever_its_scale():
    class Tiny(Safe):
        def reward(self, states):
            return super().reward(states) * 2.0**-20 - 3

    plays = [
        play(env, [SearchAgent(env, RandomRollouts(env), 600, uct_policy)], KEYS[:20])
        for env in (Safe(), Tiny())
    ]
    for played in plays:
        assert Safe().reward(played.states[:, -1]).mean() > Safe.best_reward - 20


@pytest.mark.parametrize(
    ("rollouts", "visits"),
    [(16, [4, 4, 2, 2, 1, 1, 1, 1]), (48, [14, 14, 6, 6, 2, 2, 2, 2]), (3, [1] * 3)],
)
def test_halving_shares_rollouts_among_ever_fewer_moves(rollouts, visits):
    game = Game("diamond", "ground")
    found = gumbel_policy(
        game, Arbitrary(game), game.initial(50), KEYS[:50], rollouts, max_num_considered_actions=8
    )
    assert all(sorted(row[row > 0], reverse=True) == visits for row in found.visits)


def test_halving_ends_on_the_best_of_its_moves():
    game = Game("k3", "ground")
    states = random_openings(game, KEYS, np.full(len(KEYS), 2))
    found = gumbel_policy(game, Arbitrary(game), states, KEYS, 16, max_num_considered_actions=8)
    assert (found.visits.sum(axis=1) == 16).all()
    assert (found.values == Solution(game, game.initial(1)[0]).values(states)).all()


def test_gumbel_noise_draws_in_proportion_to_the_priors():
    priors, keys = np.tile([0.6, 0.3, 0.1, 0.0], (20_000, 1)), numbered_keys(1, np.arange(20_000))
    firsts = np.bincount(with_gumbel_noise(priors, keys).argmax(axis=1), minlength=4)
    assert firsts / 20_000 == pytest.approx(priors[0], abs=0.01)


def test_openings_have_their_lengths_and_never_end_an_episode():
    game, lengths = Game("prism"), np.arange(len(KEYS)) % 12
    assert (random_openings(game, KEYS, lengths)[:, -1] == lengths.clip(max=8)).all()
    assert not Safe().done(random_openings(Safe(), KEYS, lengths)).any()


def test_a_search_too_large_for_memory_is_refused():
    with pytest.raises(TangledError, match="of memory"):
        make_agent("prism", "MCTS[1000000000,SE]")
