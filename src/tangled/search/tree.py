"""Tree search on many games in lockstep: UCT without priors, PUCT with them.

Kernels select leaves and back values up. Between them, one batched call steps and evaluates.
Each node owns a block of edges, in which the moves that it has tried come first.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64
from scipy.special import ndtri

from tangled.core.errors import TangledError, memory_size
from tangled.core.protocols import Env, Evaluator
from tangled.core.seeding import fold, uniform
from tangled.core.workers import spans

EXPLORATION = 2.0  # the paper's c, in both formulas
_LOCKSTEP_GAMES = 256
_LOCKSTEP_BYTES = 128 * 10**6
_MOST_BYTES = 2 * 10**9

_NODE = np.dtype(
    [
        ("total", "f8"),  # of all values backed up through it, from the first player's side
        ("visits", "i4"),  # its own evaluation counts as one
        ("parent", "i4"),  # -1 at a root
        ("edge", "i4"),  # the parent's edge that leads here
        ("first", "i4"),  # its block of edges
        ("moves", "i4"),  # 0 at a terminal node, which keeps its reward in `value`
        ("tried", "i4"),
        ("sign", "f8"),  # +1 if the first player is to move, else -1
        ("value", "f8"),
    ],
    align=True,
)
_MOVE = np.dtype([("action", "i4"), ("prior", "f4")], align=True)
# Copies of a child's statistics, side by side for the scan. Its score is mean + factor * spread.
_LINK = np.dtype([("mean", "f8"), ("spread", "f4"), ("child", "i4")], align=True)
_NO_PRIORS = np.empty((0, 0), dtype=np.float32)


class SearchResult(NamedTuple):
    visits: np.ndarray  # int32 [N, A]
    actions: np.ndarray  # int64 [N]: most visits, then best mean
    values: np.ndarray  # [N]: the mean of that move, from the first player's side


def games_at_once(env: Env, rollouts: int) -> int:
    """How many trees to grow together. Refuses a tree that cannot fit."""
    size = (rollouts + 1) * (env.actions * (_MOVE.itemsize + _LINK.itemsize) + _NODE.itemsize)
    if size > _MOST_BYTES:
        raise TangledError(
            f"a search of {rollouts:,} rollouts could need {memory_size(size)} of memory, and the "
            f"limit is {memory_size(_MOST_BYTES)}: use fewer rollouts"
        )
    return max(1, min(_LOCKSTEP_GAMES, _LOCKSTEP_BYTES // size))


def search(
    env: Env,
    evaluator: Evaluator,
    states: np.ndarray,
    keys: np.ndarray,
    rollouts: int,
    noise: float = 0.0,
) -> SearchResult:
    """Search from states that are not done, with a fresh tree for each.

    `noise` is the share of the root's priors that is drawn at random, from `keys` (uint64 [N]).
    """
    pieces = [slice(s.start, s.stop) for s in spans(len(states), games_at_once(env, rollouts))]
    parts = [_search(env, evaluator, states[p], keys[p], rollouts, noise) for p in pieces]
    return SearchResult(*map(np.concatenate, zip(*parts, strict=True)))


def _search(
    env: Env, evaluator: Evaluator, roots: np.ndarray, keys: np.ndarray, rollouts: int, noise: float
) -> SearchResult:
    games, capacity = len(roots), len(roots) * (rollouts + 1)
    nodes, states = np.empty(capacity, _NODE), np.empty((capacity, *roots.shape[1:]), roots.dtype)
    moves, links = np.empty(capacity * env.actions, _MOVE), np.empty(capacity * env.actions, _LINK)
    ranges = np.tile([np.inf, -np.inf], (games, 1))  # of the values that each search has seen
    nodes["parent"][:games] = -1

    leaves, leaf_keys, used_nodes, used_edges, guided = roots, fold(keys, 0), 0, 0, False
    while len(leaves):
        done, legal = env.done(leaves), env.legal(leaves)
        priors, values = _evaluate(env, evaluator, leaves, leaf_keys, done)
        if used_nodes == 0:
            if done.any():
                raise TangledError("a finished game has no move to search for")
            guided = priors is not _NO_PRIORS
            if guided and noise:
                priors = _with_noise(priors, legal, fold(keys, 1), noise)
        states[used_nodes : used_nodes + len(leaves)] = leaves
        used_edges = _open(
            nodes, moves, used_nodes, used_edges, done, env.player(leaves), legal, priors, values
        )
        first_new, used_nodes = used_nodes, used_nodes + len(leaves)
        parents, actions, leaf_keys = _back_up_and_select(
            nodes, moves, links, ranges, keys, first_new, used_nodes, rollouts, guided, env.players
        )
        leaves = env.step(states.take(parents, axis=0), actions) if len(parents) else roots[:0]
    return SearchResult(*_summarize(nodes, moves, links, games, env.actions))


def _evaluate(
    env: Env, evaluator: Evaluator, leaves: np.ndarray, keys: np.ndarray, done: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Priors for the leaves that are not done, in order, and values [N] for all."""
    values, priors, ended = np.empty(len(leaves)), None, np.count_nonzero(done)
    if ended:
        values[done] = env.reward(leaves.compress(done, axis=0))
    if ended == 0:
        priors, values[:] = evaluator.evaluate(leaves, keys)
    elif ended < len(leaves):
        going = ~done
        priors, values[going] = evaluator.evaluate(leaves.compress(going, axis=0), keys[going])
    return _NO_PRIORS if priors is None else np.ascontiguousarray(priors, np.float32), values


def _with_noise(priors: np.ndarray, legal: np.ndarray, keys: np.ndarray, share: float) -> np.ndarray:
    # Squared normal numbers, scaled to sum to 1, follow the Dirichlet law with alpha = 1/2.
    draws = legal * ndtri(uniform(fold(keys[:, None], np.arange(legal.shape[1])))) ** 2
    draws /= draws.sum(axis=1, keepdims=True)
    return ((1 - share) * np.nan_to_num(priors) + share * draws).astype(np.float32)


@njit(cache=True)
def _open(
    nodes: np.ndarray,
    moves: np.ndarray,
    first_new: int,
    used_edges: int,
    done: np.ndarray,
    players: np.ndarray,
    legal: np.ndarray,
    priors: np.ndarray,
    values: np.ndarray,
) -> int:
    """Give the new nodes their values and their blocks of legal moves. Returns the edges in use."""
    row = 0  # of `priors`
    for leaf in range(len(done)):
        node = nodes[first_new + leaf]
        node.total, node.visits, node.tried, node.first = 0.0, 0, 0, used_edges
        node.sign, node.value = 1 - 2 * players[leaf], values[leaf]
        if not np.isfinite(node.value):
            raise TangledError("a reward or an evaluator's value is not finite: correct it")
        if not done[leaf]:
            for action in range(legal.shape[1]):
                moves[uint64(used_edges)].action = action  # kept only if legal, without a branch
                used_edges += legal[leaf, action]
            if used_edges == node.first:
                raise TangledError("a state that is not done has no legal move: correct the Env")
            if len(priors):
                mass = 0.0
                for edge in range(node.first, used_edges):
                    prior = priors[row, moves[edge].action]
                    moves[edge].prior = prior if 0 < prior < np.inf else 0.0
                    mass += moves[edge].prior
                for edge in range(node.first, used_edges):
                    share = moves[edge].prior / mass if mass else 1 / (used_edges - node.first)
                    moves[edge].prior = share
                _bring_forward(moves, node.first, _likeliest(moves, node.first, used_edges))
            row += 1
        node.moves = used_edges - node.first
    return used_edges


@njit(inline="always")
def _likeliest(moves: np.ndarray, start: int, stop: int) -> int:
    best = start
    for edge in range(start + 1, stop):
        if moves[edge].prior > moves[best].prior:
            best = edge
    return best


@njit(inline="always")
def _bring_forward(moves: np.ndarray, place: int, edge: int) -> None:
    here, there = moves[place], moves[edge]
    here.action, there.action = there.action, here.action
    here.prior, there.prior = there.prior, here.prior


@njit(inline="always")
def _mix(key: int, counter: int) -> int:
    mixed = key + uint64(counter + 1) * uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> uint64(27))) * uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> uint64(31))


@njit(cache=True, error_model="numpy")
def _back_up_and_select(
    nodes: np.ndarray,
    moves: np.ndarray,
    links: np.ndarray,
    ranges: np.ndarray,
    keys: np.ndarray,
    first_new: int,
    used_nodes: int,
    rollouts: int,
    guided: bool,
    players: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Back up each new node, then find that game's next untried move while it has rollouts left.

    Returns the parents, actions and keys of the next leaves.
    """
    parents, actions = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    leaf_keys, count = np.empty(len(keys), np.uint64), 0
    for at in range(first_new, used_nodes):
        while True:  # a rollout that ends at a known terminal node needs no call, so go again
            value = nodes[at].value
            while True:
                node = nodes[at]
                node.visits += 1
                node.total += value
                if node.parent < 0:
                    break
                at, link = node.parent, links[node.edge]
                link.mean = nodes[at].sign * node.total / node.visits
                if guided:
                    link.spread = moves[node.edge].prior / (1 + node.visits)
                else:
                    link.spread = 1 / np.sqrt(np.float32(node.visits))
            game = at
            if nodes[game].visits > rollouts:
                break
            exploration = EXPLORATION
            if players == 1:  # rewards are unbounded, so treat the range seen as -1 to 1
                low, high = min(ranges[game, 0], value), max(ranges[game, 1], value)
                ranges[game, 0], ranges[game, 1] = low, high
                exploration *= (high - low) / 2 if high > low else 1.0

            while nodes[at].moves:
                node = nodes[at]
                untried = node.first + node.tried
                if guided:
                    factor, top = exploration * np.sqrt(node.visits), -np.inf
                    if node.tried < node.moves:  # an untried move is as good as its parent
                        top = node.sign * node.total / node.visits + factor * moves[untried].prior
                elif node.tried < node.moves:
                    break
                else:
                    tries = node.visits - (node.parent < 0)  # a root's evaluation is no rollout
                    factor, top = exploration * np.sqrt(np.log(tries)), -np.inf
                best = -1
                for edge in range(node.first, untried):
                    score = links[uint64(edge)].mean + factor * links[uint64(edge)].spread
                    best, top = (edge, score) if score > top else (best, top)
                if best < 0:
                    break
                at = links[best].child
            node = nodes[at]
            if node.moves:
                edge, stop = node.first + node.tried, node.first + node.moves
                key = _mix(keys[game], nodes[game].visits + 1)
                if not guided:
                    pick = (key >> uint64(32)) * uint64(stop - edge) >> uint64(32)
                    _bring_forward(moves, edge, edge + np.int64(pick))
                elif edge + 1 < stop:
                    _bring_forward(moves, edge + 1, _likeliest(moves, edge + 1, stop))
                node.tried += 1
                links[edge].child = used_nodes + count
                nodes[used_nodes + count].parent, nodes[used_nodes + count].edge = at, edge
                parents[count], actions[count] = at, moves[edge].action
                leaf_keys[count] = _mix(key, 0)
                count += 1
                break
    return parents[:count], actions[:count], leaf_keys[:count]


@njit(cache=True)
def _summarize(
    nodes: np.ndarray, moves: np.ndarray, links: np.ndarray, games: int, actions: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    visits = np.zeros((games, actions), dtype=np.int32)
    chosen, values = np.empty(games, dtype=np.int64), np.empty(games)
    for game in range(games):
        root, most, top = nodes[game], 0, -np.inf
        for edge in range(root.first, root.first + root.tried):
            count, mean = nodes[links[edge].child].visits, links[edge].mean
            visits[game, moves[edge].action] = count
            if count > most or (count == most and mean > top):
                most, top, chosen[game] = count, mean, moves[edge].action
        values[game] = root.sign * top
    return visits, chosen, values
