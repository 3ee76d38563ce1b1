"""Self-play, and the training examples that it gives."""

from dataclasses import replace
from functools import partial

import numpy as np

from tangled.arena.episodes import random_openings, run_episodes
from tangled.core.arrays import Arrays
from tangled.core.protocols import Env, Episodes, Evaluator, Judged, RewardWrapper, Unjudged
from tangled.core.seeding import choose, fold, uniform
from tangled.learn.inference import mover_signs
from tangled.learn.settings import SelfPlay, Settings
from tangled.search.agents import RandomAgent
from tangled.search.exploration import Noise
from tangled.search.policies import Policy, gumbel_policy, puct_policy
from tangled.search.tree import SearchResult

_RANDOM_SHARE, _CAUTIOUS_RANDOM_SHARE = 0.25, 0.1
_HALF_WORTH = 2.0  # the score that is worth half as much as the largest
_LABEL_SMOOTHING = 0.1  # the share of an imitated move that is spread over all legal ones


def self_play(
    env: Env, evaluator: Evaluator, settings: Settings, keys: np.ndarray, scale: float = 1.0
) -> Episodes:
    """One episode a key, with the targets `policy` [N, T, A] and `search_value` [N, T].

    Where they are to be learned, it also has the `scores` [N] and `correlations` of its ends.
    `scale` is the usual spread of the rewards, which for a single player are unbounded.
    """
    play = settings.self_play
    searched = _Graded(env, settings) if settings.targets.score_weight else env
    searched = _LearnedRewards(env, evaluator) if play.learned_terminal_values else searched

    def decide(states: np.ndarray, keys: np.ndarray, move: int) -> tuple[np.ndarray, Arrays]:
        own = _widened(settings, env.legal(states)) if play.full_width else settings
        policy = _policy(own.self_play)
        found = policy(searched, evaluator, states, fold(keys, 0), own.self_play.rollouts)
        weights, actions = found.visits, found.actions
        if settings.targets.q_value_scale:
            weights = _improved_priors(env, evaluator, states, keys, found, own, scale)
        if move < env.horizon - play.greedy_moves:
            actions = choose(weights, fold(keys, 1))
        if play.random_moves:  # harmless, unless the value target is the game's result
            share = _RANDOM_SHARE if settings.targets.value_from_search else _CAUTIOUS_RANDOM_SHARE
            at_random = uniform(fold(keys, 2)) < share
            actions = np.where(at_random, choose(env.legal(states), fold(keys, 3)), actions)
        policies = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        return actions, {"policy": policies, "search_value": found.values}

    starts = None
    if play.random_moves:  # each move has the key of its number, so these follow the last move's
        lengths = (uniform(fold(keys, env.horizon)) * env.horizon).astype(np.int64)
        starts = random_openings(env, fold(keys, env.horizon + 1), lengths)
    if not (settings.targets.score_weight or settings.learns_correlations):
        return run_episodes(env, keys, decide, starts)  # a table would have to list its scores
    episodes = run_episodes(Unjudged(env), keys, decide, starts)
    found = env.judged(episodes.states[:, -1], settings.learns_correlations)
    episodes.targets["scores"] = found.scores
    if found.correlations is not None:
        episodes.targets["correlations"] = found.correlations
    return replace(episodes, rewards=np.asarray(found.rewards, dtype=np.float32))


def _widened(settings: Settings, legal: np.ndarray) -> Settings:
    """The last moves decide a game, and there a few more rollouts see them all."""
    if legal.sum(axis=1).max() > (width := settings.self_play.full_width):
        return settings
    return settings.changed(rollouts=width, max_num_considered_actions=width, sampled_actions=False)


def _policy(play: SelfPlay) -> Policy:
    if play.max_num_considered_actions:
        return partial(gumbel_policy, max_num_considered_actions=play.max_num_considered_actions)
    return partial(puct_policy, noise=None if play.root_noise is None else Noise(play.root_noise))


def random_play(env: Env, keys: np.ndarray) -> Episodes:
    """Episodes with the targets of `self_play`, for a network that knows nothing yet."""
    agent = RandomAgent(env)

    def decide(states: np.ndarray, keys: np.ndarray, move: int) -> tuple[np.ndarray, Arrays]:
        return agent.act(states, keys), {"policy": agent.probabilities(states)}

    episodes = run_episodes(env, keys, decide)
    episodes.targets["search_value"] = episodes.rewards[:, None].repeat(env.horizon, axis=1)
    return episodes


def _improved_priors(
    env: Env,
    evaluator: Evaluator,
    states: np.ndarray,
    keys: np.ndarray,
    found: SearchResult,
    settings: Settings,
    scale: float,
) -> np.ndarray:
    """Weights [N, A]: each prior's square root, times exp(q_value_scale * the move's value).

    A few rollouts say much more through values than through visits. This is the target of Gumbel
    AlphaZero, but for the square root, without which early mistakes in the priors linger.
    """
    (priors, values), signs = evaluator.evaluate(states, keys), mover_signs(env, states)
    assert priors is not None
    priors, tried = priors + 1e-12, found.visits > 0
    mean_of_tried = (priors * tried * found.means).sum(axis=1) / (priors * tried).sum(axis=1)
    guess = np.minimum(mean_of_tried, values * signs)[:, None]
    # A move with few visits may not have met its refutation, so none outranks the chosen one.
    means = np.minimum(np.where(tried, found.means, guess), (found.values * signs)[:, None])
    # An imitated policy is not trained on this target, so its mistakes need no damping.
    trust = 1 if settings.targets.self_imitation else 0.5
    logits, kept = (
        trust * np.log(priors) + settings.targets.q_value_scale / scale * means,
        env.legal(states),
    )
    if settings.targets.sampled_actions:  # each is divided by about its chance of being drawn
        logits, kept = (
            logits - np.log(-np.expm1(-settings.self_play.max_num_considered_actions * priors)),
            tried,
        )
    logits = np.where(kept, logits, -np.inf)
    return np.exp(logits - logits.max(axis=1, keepdims=True))


def examples(env: Env, episodes: Episodes, settings: Settings) -> Arrays:
    """One example a move: `states`, `policies` [K, A], and `values` [K] from the mover's side.

    For the pairs, each game also has the number of its `examples`, and what its end was.
    """
    played, targets = episodes.actions >= 0, episodes.targets
    # Final states have no moves to learn, but a search may ask who won, and they teach the physics.
    with_ends = settings.self_play.learned_terminal_values or settings.learns_correlations
    kept = np.column_stack([played, np.full(len(played), with_ends)])
    results = np.broadcast_to(episodes.rewards[:, None], kept.shape)
    values = results.astype(np.float64)
    if settings.targets.score_weight and "scores" in targets:
        values = _graded(values, targets["scores"][:, None], settings)
    if settings.targets.value_from_search:
        searched, decay = episodes.targets["search_value"], settings.targets.td_lambda
        for move in reversed(range(env.horizon)):
            mixed = (
                (1 - decay) * searched[:, move] + decay * values[:, move + 1]
                if decay
                else searched[:, move]
            )
            values[:, move] = np.where(played[:, move], mixed, values[:, move])
    states = episodes.states[kept]
    values = values[kept] * mover_signs(env, states)
    if env.players == 2:
        values = values + settings.targets.draw_reward * (results[kept] == 0)
    policies = episodes.targets["policy"]
    if settings.targets.self_imitation:
        evenly = RandomAgent(env).probabilities(episodes.states[:, :-1][played])
        policies = (1 - _LABEL_SMOOTHING) * (episodes.actions[:, :, None] == np.arange(env.actions))
        policies[played] += _LABEL_SMOOTHING * evenly
    policies = np.pad(policies.astype(np.float16), [(0, 0), (0, 1), (0, 0)])[kept]
    found = {"states": states, "policies": policies, "values": values.astype(np.float32)}
    if settings.targets.self_imitation:
        found["niches"] = env.niche(episodes.states[:, -1]).repeat(kept.sum(axis=1))
    if settings.learns_correlations:
        found |= {"examples": kept.sum(axis=1), "scores": targets["scores"].astype(np.float32)}
        if "correlations" in targets:
            found["correlations"] = targets["correlations"].astype(np.float16)
    return found


def _graded(rewards: np.ndarray, scores: np.ndarray, settings: Settings) -> np.ndarray:
    """A higher score is never a worse result, so the best play for these is the best for those."""
    weight = settings.targets.score_weight
    return (1 - weight) * rewards + weight * scores / (_HALF_WORTH + abs(scores))


class _Graded(RewardWrapper):
    """An Env whose rewards also say by how much a game was won."""

    def __init__(self, inner: Env, settings: Settings) -> None:
        super().__init__(inner)
        self._settings = settings

    def reward(self, states: np.ndarray) -> np.ndarray:
        return _graded(*self.inner.judged(states)[:2], self._settings)


class _LearnedRewards(RewardWrapper):
    """An Env whose rewards are an evaluator's guesses."""

    def __init__(self, inner: Env, evaluator: Evaluator) -> None:
        super().__init__(inner)
        self._evaluator = evaluator

    def reward(self, states: np.ndarray) -> np.ndarray:
        return self._evaluator.evaluate(states, self.key(states)).values


class Counted(RewardWrapper):
    """An Env that counts the states whose reward is asked for."""

    adjudications = 0

    def reward(self, states: np.ndarray) -> np.ndarray:
        self.adjudications += len(states)
        return self.inner.reward(states)

    def judged(self, states: np.ndarray, correlations: bool = False) -> Judged:
        self.adjudications += len(states)
        return self.inner.judged(states, correlations)
