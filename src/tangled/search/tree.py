"""One tree search, on many games in lockstep. `policies.py` has a function for each kind.

A kernel selects leaves and backs values up. Between its calls, one batch is stepped and evaluated.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tangled.core.errors import TangledError, memory_size
from tangled.core.protocols import Env, Evaluator
from tangled.core.seeding import fold, fresh_noise
from tangled.core.workers import slices
from tangled.search.kernels import LINK, MOVE, NODE, Trees, summarize

_LOCKSTEP_GAMES = 512
_LOCKSTEP_BYTES = 128 * 10**6
_MOST_BYTES = 2 * 10**9
_GUIDED_DEPTH = 6  # a network's search seldom sees the end from further away than this many moves


class Rule(NamedTuple):
    """How a policy grows its trees."""

    advance: Callable[[tuple, tuple], tuple[int, int]]  # from the fields of Trees and Leaves
    # The roots' weights [N, A], from their priors, legal moves and keys. None ignores all priors.
    at_root: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None
    quotas: np.ndarray = np.zeros((0, 0), dtype=np.int64)


class SearchResult(NamedTuple):
    """What a search found at each root."""

    visits: np.ndarray  # int32 [N, A]
    actions: np.ndarray  # int64 [N]: most visits, then best mean
    values: np.ndarray  # [N]: the mean of that move, from the first player's side
    means: np.ndarray  # [N, A]: of each move that was tried, from the mover's side


def games_at_once(env: Env, rollouts: int) -> int:
    """How many trees to grow together. Refuses a tree that cannot fit."""
    per_action = MOVE.itemsize + LINK.itemsize + 5  # and a node's mask and prior
    size = (rollouts + 1) * (env.actions * per_action + NODE.itemsize)
    if size > _MOST_BYTES:
        raise TangledError(
            f"a search of {rollouts:,} rollouts could need {memory_size(size)} of memory, and the "
            f"limit is {memory_size(_MOST_BYTES)}: use fewer rollouts"
        )
    return max(1, min(_LOCKSTEP_GAMES, _LOCKSTEP_BYTES // size))


def terminal_leaves(env: Env, rollouts: int, guided: bool) -> int:
    """About how many new terminal states the searches of one game ask the reward about."""
    lefts = range(1, min(env.horizon, _GUIDED_DEPTH if guided else env.horizon) + 1)
    return sum(min(3**left, rollouts + (not guided)) for left in lefts)


def search(
    env: Env, evaluator: Evaluator, states: np.ndarray, keys: np.ndarray, rollouts: int, rule: Rule
) -> SearchResult:
    """From states that are not done, with a fresh tree for each.

    `keys` (uint64 [N]) is the only source of chance.
    """
    if env.done(states).any():
        raise TangledError("a finished game has no move to search for")
    pieces = slices(len(states), games_at_once(env, rollouts))
    with fresh_noise(keys):
        parts = [_search(env, evaluator, states[p], keys[p], rollouts, rule) for p in pieces]
    return SearchResult(*map(np.concatenate, zip(*parts, strict=True)))


def _search(
    env: Env, evaluator: Evaluator, roots: np.ndarray, keys: np.ndarray, rollouts: int, rule: Rule
) -> SearchResult:
    games, trees = len(roots), _empty_trees(env, keys, rollouts, rule)
    states = np.empty((len(trees.nodes), *roots.shape[1:]), roots.dtype)
    priors, values = evaluator.evaluate(roots, fold(keys, 0))
    if rule.at_root:
        assert priors is not None
        trees.priors[:games] = rule.at_root(priors, env.legal(roots), fold(keys, 1))
    values = np.ascontiguousarray(values, np.float64)
    leaves, done, new, used_edges = roots, np.zeros(games, dtype=bool), slice(0, games), 0
    parents, actions, leaf_keys = (np.empty(games, kind) for kind in (int, int, np.uint64))
    plain_trees = tuple(trees)
    while True:
        states[new], trees.legal[new] = leaves, env.legal(leaves)
        fresh = new.start, used_edges, done, env.player(leaves), values
        count, used_edges = rule.advance(plain_trees, (*fresh, parents, actions, leaf_keys))
        if not count:
            return SearchResult(*summarize(*trees[:3], games, env.actions))
        if count < len(parents):
            parents, actions, leaf_keys = parents[:count], actions[:count], leaf_keys[:count]
        leaves = env.step(states.take(parents, axis=0), actions)
        done, new = env.done(leaves), slice(new.stop, new.stop + count)
        values = _evaluate(env, evaluator, leaves, leaf_keys, done, trees.priors[new])


def _empty_trees(env: Env, keys: np.ndarray, rollouts: int, rule: Rule) -> Trees:
    room = len(keys) * (rollouts + 1)
    return Trees(
        nodes=np.empty(room, NODE),
        moves=np.empty(room * env.actions, MOVE),
        links=np.empty(room * env.actions, LINK),
        legal=np.empty((room, env.actions), dtype=bool),
        priors=np.empty((room if rule.at_root else 0, env.actions), dtype=np.float32),
        ranges=np.tile([np.inf, -np.inf], (len(keys), 1)),
        keys=keys,
        quotas=rule.quotas,
        rollouts=rollouts,
        players=env.players,
    )


def _evaluate(
    env: Env,
    evaluator: Evaluator,
    leaves: np.ndarray,
    keys: np.ndarray,
    done: np.ndarray,
    priors: np.ndarray,
) -> np.ndarray:
    """The values [N] of the leaves. Fills `priors` [N, A], unless the evaluator has none."""
    if not np.count_nonzero(done):
        found, values = evaluator.evaluate(leaves, keys)
        if len(priors):
            priors[:] = found
        return np.ascontiguousarray(values, np.float64)
    values, going = np.empty(len(leaves)), np.flatnonzero(~done)
    values[done] = env.reward(leaves.compress(done, axis=0))
    if len(going):
        found, values[going] = evaluator.evaluate(leaves.take(going, axis=0), keys[going])
        if len(priors):
            priors[going] = found
    return values
