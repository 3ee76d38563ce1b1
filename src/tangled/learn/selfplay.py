"""Self-play, and the training examples that it gives."""

from typing import Any

import numpy as np

from tangled.arena.episodes import random_openings, run_episodes
from tangled.core.protocols import Env, Episodes, Evaluator
from tangled.core.seeding import choose, fold, uniform
from tangled.core.storage import Arrays
from tangled.learn.inference import mover_signs
from tangled.learn.presets import Settings
from tangled.search.agents import RandomAgent
from tangled.search.exploration import Noise
from tangled.search.tree import SearchResult, search

_STRAY_SHARE, _CAUTIOUS_STRAY_SHARE = 0.25, 0.1
_DOUBT = 0.1  # the share of an imitated move that is spread over all legal ones


def self_play(
    env: Env, evaluator: Evaluator, settings: Settings, keys: np.ndarray, scale: float = 1.0
) -> Episodes:
    """One episode a key, with the targets `policy` [N, T, A] and `search_value` [N, T].

    `scale` is the usual spread of the rewards, which for a single player are unbounded.
    """
    noise = None if settings.noise is None else Noise(settings.noise)
    searched: Any = _Guessed(env, evaluator) if settings.frugal else env

    def decide(states: np.ndarray, keys: np.ndarray, move: int) -> tuple[np.ndarray, Arrays]:
        found = search(
            searched, evaluator, states, fold(keys, 0), settings.rollouts, noise, settings.halving
        )
        weights, actions = found.visits, found.actions
        if settings.sharpness:
            weights = _improved_priors(env, evaluator, states, keys, found, settings, scale)
        if move < env.horizon - settings.greedy_moves:
            actions = choose(weights, fold(keys, 1))
        if settings.wandering:  # harmless, unless the value target is the game's result
            share = _STRAY_SHARE if settings.value_from_search else _CAUTIOUS_STRAY_SHARE
            strays = uniform(fold(keys, 2)) < share
            actions = np.where(strays, choose(env.legal(states), fold(keys, 3)), actions)
        policies = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        return actions, {"policy": policies, "search_value": found.values}

    if not settings.wandering:
        return run_episodes(env, keys, decide)
    # Each move has the key of its number, so these two follow the last move's.
    lengths = (uniform(fold(keys, env.horizon)) * env.horizon).astype(np.int64)
    starts = random_openings(env, fold(keys, env.horizon + 1), lengths)
    return run_episodes(env, keys, decide, starts)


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
    """Weights [N, A]: each prior's square root, times exp(sharpness * the move's value).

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
    trust = 1 if settings.elite else 0.5  # imitated priors do not feed on themselves
    logits, kept = trust * np.log(priors) + settings.sharpness / scale * means, env.legal(states)
    if settings.sampled:  # each is divided by about its chance of being drawn
        logits, kept = logits - np.log(-np.expm1(-settings.halving * priors)), tried
    logits = np.where(kept, logits, -np.inf)
    return np.exp(logits - logits.max(axis=1, keepdims=True))


def examples(env: Any, episodes: Episodes, settings: Settings) -> Arrays:
    """One example a move: `states`, `policies` [K, A], and `values` [K] from the mover's side."""
    played = episodes.actions >= 0
    # A frugal search needs the values of finished states too. They have no moves to learn.
    kept = np.column_stack([played, np.full(len(played), settings.frugal)])
    results = np.broadcast_to(episodes.rewards[:, None], kept.shape)
    values = results.astype(np.float64)
    if settings.value_from_search:
        values[:, :-1] = episodes.targets["search_value"]
    states = episodes.states[kept]
    values = values[kept] * mover_signs(env, states)
    if env.players == 2:
        values = values + settings.draw_reward * (results[kept] == 0)
    policies = episodes.targets["policy"]
    if settings.elite:
        evenly = RandomAgent(env).probabilities(episodes.states[:, :-1][played])
        policies = (1 - _DOUBT) * (episodes.actions[:, :, None] == np.arange(env.actions))
        policies[played] += _DOUBT * evenly
    policies = np.pad(policies.astype(np.float16), [(0, 0), (0, 1), (0, 0)])[kept]
    found = {"states": states, "policies": policies, "values": values.astype(np.float32)}
    if settings.elite:
        found["niches"] = env.niche(episodes.states[:, -1]).repeat(kept.sum(axis=1))
    return found


class _Guessed:
    """An Env whose rewards are an evaluator's guesses."""

    def __init__(self, env: Env, evaluator: Evaluator) -> None:
        self.env, self._evaluator = env, evaluator

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env, name)

    def reward(self, states: np.ndarray) -> np.ndarray:
        return self._evaluator.evaluate(states, self.env.key(states)).values


class Counted:
    """An Env that counts the states whose reward is asked for."""

    def __init__(self, env: Env) -> None:
        self.env, self.adjudications = env, 0

    def __reduce__(self) -> tuple:
        return Counted, (self.env,)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env, name)

    def reward(self, states: np.ndarray) -> np.ndarray:
        self.adjudications += len(states)
        return self.env.reward(states)
