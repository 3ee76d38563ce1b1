"""Self-play, and the training examples that it gives."""

from typing import Any

import numpy as np

from tangled.arena.episodes import run_episodes
from tangled.core.protocols import Env, Episodes, Evaluator
from tangled.core.seeding import choose, fold
from tangled.core.storage import Arrays
from tangled.learn.networks import mover_signs
from tangled.learn.presets import Settings
from tangled.search.tree import search


def self_play(env: Env, evaluator: Evaluator, settings: Settings, keys: np.ndarray) -> Episodes:
    """One episode a key, with the targets `policy` [N, T, A] and `search_value` [N, T]."""

    def decide(states: np.ndarray, keys: np.ndarray, move: int) -> tuple[np.ndarray, Arrays]:
        found = search(env, evaluator, states, fold(keys, 0), settings.rollouts, settings.noise)
        actions = found.actions
        if move < env.horizon - settings.greedy_moves:
            actions = choose(found.visits, fold(keys, 1))
        policies = (found.visits / settings.rollouts).astype(np.float32)
        return actions, {"policy": policies, "search_value": found.values}

    return run_episodes(env, keys, decide)


def examples(env: Env, episodes: Episodes, settings: Settings) -> Arrays:
    """One example a move: `states`, `policies` [K, A], and `values` [K] from the mover's side."""
    played = episodes.actions >= 0
    states = episodes.states[:, :-1][played]
    results = np.broadcast_to(episodes.rewards[:, None], played.shape)[played]
    values = episodes.targets["search_value"][played] if settings.value_from_search else results
    values = values * mover_signs(env, states)
    if env.players == 2:
        values = values + settings.draw_reward * (results == 0)
    policies = episodes.targets["policy"][played].astype(np.float16)
    return {"states": states, "policies": policies, "values": values.astype(np.float32)}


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
