"""The one loop that plays episodes, for matches and for self-play."""

from collections.abc import Callable, Sequence

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.protocols import Agent, Env, Episodes
from tangled.core.seeding import choose, fold, fresh_noise

# (states, keys, the move's number) -> actions [N], and training targets, each [N, ...]
Decide = Callable[[np.ndarray, np.ndarray, int], tuple[np.ndarray, Arrays]]


def random_openings(env: Env, keys: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """States after `lengths` [N] random moves. A move that would end the episode is left out."""
    states = env.initial(len(keys))
    for move in range(lengths.max()):
        going = np.flatnonzero(lengths > move)
        after = env.step(states[going], choose(env.legal(states[going]), fold(keys[going], move)))
        unfinished = ~env.done(after)
        states[going[unfinished]] = after[unfinished]
    return states


def run_episodes(
    env: Env, keys: np.ndarray, decide: Decide, starts: np.ndarray | None = None
) -> Episodes:
    """One episode for each of `keys` (uint64 [N]), all in lockstep, from the states `starts`."""
    with fresh_noise(keys):
        return _run_episodes(
            env, keys, decide, env.initial(len(keys)) if starts is None else starts
        )


def _run_episodes(env: Env, keys: np.ndarray, decide: Decide, states: np.ndarray) -> Episodes:
    history, targets = [states], {}
    actions = np.full((len(keys), env.horizon), -1, dtype=np.int32)
    for move in range(env.horizon):
        going, states = np.flatnonzero(~env.done(states)), states.copy()
        if len(going):
            chosen, found = decide(states[going], fold(keys[going], move), move)
            actions[going, move], states[going] = chosen, env.step(states[going], chosen)
            for name, values in found.items():
                if name not in targets:
                    targets[name] = np.zeros((*actions.shape, *values.shape[1:]), values.dtype)
                targets[name][going, move] = values
        history.append(states)
    rewards = np.asarray(env.reward(states), dtype=np.float32)
    return Episodes(np.stack(history, axis=1), actions, rewards, targets)


def play(
    referee: Env, seats: Sequence[Agent], keys: np.ndarray, starts: np.ndarray | None = None
) -> Episodes:
    """Games between the agents in `seats`, the first player's first."""

    def decide(states: np.ndarray, keys: np.ndarray, move: int) -> tuple[np.ndarray, Arrays]:
        actions, players = np.empty(len(states), dtype=np.int64), referee.player(states)
        for seat, agent in enumerate(seats):
            theirs = players == seat
            if theirs.any():
                actions[theirs] = agent.act(states[theirs], keys[theirs])
        return actions, {}

    return run_episodes(referee, keys, decide, starts)
