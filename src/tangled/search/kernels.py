"""The compiled part of a search: how each policy chooses an edge, and the tree that they share.

Each node owns a block of edges, in which the moves that it has tried come first. A cached kernel
must be in one module with its helpers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from tangled.core.errors import TangledError
from tangled.core.kernels import kernel

EXPLORATION = 2.0  # the paper's c, in both formulas
_VALUE_WEIGHT = 25.0  # in halving: of a move's mean, against the logarithm of its noisy prior

# Indices are unsigned, which spares each access a check for wraparound. Node k is game k's root.
NODE = np.dtype(
    [
        ("total", "f8"),  # of all values backed up through it, from the first player's side
        ("value", "f8"),  # its own evaluation, or a terminal node's reward
        ("visits", "u4"),  # that evaluation counts as one
        ("parent", "u4"),
        ("edge", "u4"),  # the parent's edge that leads here
        ("first", "u4"),  # its block of edges
        ("moves", "u4"),  # 0 at a terminal node, and _UNOPENED until a rollout passes through
        ("tried", "u4"),
        ("sign", "f8"),  # +1 if the first player is to move, else -1
    ],
    align=True,
)
MOVE = np.dtype([("action", "i4"), ("prior", "f4")], align=True)
# Copies of a child's statistics, side by side for the scan. Its score is mean + factor * spread.
LINK = np.dtype([("mean", "f8"), ("spread", "f4"), ("child", "u4")], align=True)
_ROOT_LOGS = np.sqrt(np.log(np.arange(1024).clip(1)))
_UNOPENED = 2**32 - 1


class Trees(NamedTuple):
    """Those of N games, with room for K nodes in all."""

    nodes: np.ndarray  # NODE [K]
    moves: np.ndarray  # MOVE [K A]: by edge
    links: np.ndarray  # LINK [K A]: by edge
    legal: np.ndarray  # bool [K, A]
    priors: np.ndarray  # float32 [K, A], or [0, A] if there are none
    ranges: np.ndarray  # [N, 2]: the least and the greatest value that each search has seen
    keys: np.ndarray  # uint64 [N]
    quotas: np.ndarray  # for sequential halving, as `halving_quotas` gives them
    rollouts: int
    players: int


class Leaves(NamedTuple):
    """M new nodes, and room for the moves that lead to the next ones."""

    first: int  # the first one's number
    used_edges: int
    done: np.ndarray  # bool [M]
    movers: np.ndarray  # [M]
    values: np.ndarray  # float64 [M]
    parents: np.ndarray  # int64 [N]
    actions: np.ndarray  # int64 [N]
    keys: np.ndarray  # uint64 [N]


# A policy has three parts: a child's spread, the edge to follow, and the next move to try.


@njit(inline="always")
def _uct_spread(prior: float, visits: int) -> float:
    return np.sqrt(np.float32(1 / visits))


@njit(inline="always")
def _uct_edge(trees: Trees, at: int, exploration: float) -> int:
    """Every move is tried once. Then the best by Q + c sqrt(ln N / n)."""
    node = trees.nodes[at]
    if node.tried < node.moves:
        return uint64(node.first + node.tried)
    tries = np.int64(node.visits) - (at < len(trees.keys))  # a root's own value is no rollout
    log = _ROOT_LOGS[tries] if tries < len(_ROOT_LOGS) else np.sqrt(np.log(tries))
    return _best_edge(trees.links, node, exploration * log, -np.inf)


@njit(inline="always")
def _try_at_random(moves: np.ndarray, edge: int, stop: int, key: int) -> None:
    _bring_forward(moves, edge, edge + ((key >> uint64(32)) * (stop - edge) >> uint64(32)))


@njit(inline="always")
def _puct_spread(prior: float, visits: int) -> float:
    return prior / (1 + visits)


@njit(inline="always")
def _puct_edge(trees: Trees, at: int, exploration: float) -> int:
    """The best by Q + c P sqrt(N) / (1 + n). An untried move is as good as its parent."""
    node, untried = trees.nodes[at], -np.inf
    factor = exploration * np.sqrt(node.visits)
    if node.tried < node.moves:
        prior = trees.moves[uint64(node.first + node.tried)].prior
        untried = node.sign * node.total / node.visits + factor * prior
    return _best_edge(trees.links, node, factor, untried)


@njit(inline="always")
def _try_the_likeliest(moves: np.ndarray, edge: int, stop: int, key: int) -> None:
    """It is at `edge` already, so this puts the one after it in its place."""
    if edge + uint64(1) < stop:
        after = np.int64(edge) + 1
        _bring_forward(moves, after, _likeliest(moves, after, np.int64(stop)))


@njit(inline="always")
def _halving_edge(trees: Trees, at: int, exploration: float) -> int:
    """At a root, the best edge among those whose turn it is, or else an untried one."""
    if at >= uint64(len(trees.keys)):
        return _puct_edge(trees, at, exploration)
    root, weight = trees.nodes[at], _VALUE_WEIGHT * EXPLORATION / exploration  # in rewards' scale
    quota = trees.quotas[min(len(trees.quotas), int(root.moves)) - 1, root.visits - 1]
    best, top = uint64(root.first + root.tried), -np.inf
    for edge in range(uint64(root.first), best):
        score = np.log(trees.moves[edge].prior + 1e-38) + weight * trees.links[edge].mean
        if trees.nodes[trees.links[edge].child].visits == quota and score > top:
            best, top = edge, score
    return best


# These allocate nothing, and counting references to their arrays would cost a third of the time.
# They take plain tuples, which numba passes faster than named ones.
_uncounted = kernel(error_model="numpy", _nrt=False)


@_uncounted
def advance_by_uct(trees: tuple, leaves: tuple) -> tuple[int, int]:
    return _advance(Trees(*trees), Leaves(*leaves), _uct_spread, _uct_edge, _try_at_random)


@_uncounted
def advance_by_puct(trees: tuple, leaves: tuple) -> tuple[int, int]:
    return _advance(Trees(*trees), Leaves(*leaves), _puct_spread, _puct_edge, _try_the_likeliest)


@_uncounted
def advance_by_halving(trees: tuple, leaves: tuple) -> tuple[int, int]:
    return _advance(Trees(*trees), Leaves(*leaves), _puct_spread, _halving_edge, _try_the_likeliest)


@njit(inline="always")
def _advance(
    trees: Trees, leaves: Leaves, spread: Callable, edge_from: Callable, try_next: Callable
) -> tuple[int, int]:
    """Back up each leaf, then find that game's next untried move while it has rollouts left.

    Returns the number of those moves, and the edges now in use.
    """
    nodes, moves, links, games = trees.nodes, trees.moves, trees.links, uint64(len(trees.keys))
    count, used_edges, used_nodes = 0, leaves.used_edges, leaves.first + len(leaves.done)
    for leaf in range(len(leaves.done)):
        at = uint64(leaves.first + leaf)
        _start(nodes[at], leaves.done[leaf], leaves.movers[leaf], leaves.values[leaf])
        while True:  # a rollout that ends at a known terminal node needs no call, so go again
            node = nodes[at]
            value = node.value
            node.visits, node.total = node.visits + 1, node.total + value
            while at >= games:
                at, link = uint64(node.parent), links[node.edge]
                link.mean = nodes[at].sign * node.total * (1 / node.visits)
                link.spread = spread(moves[node.edge].prior, node.visits)
                node = nodes[at]
                node.visits, node.total = node.visits + 1, node.total + value
            game = at
            if node.visits > trees.rollouts:
                break
            exploration = EXPLORATION
            if trees.players == 1:
                exploration *= _half_range(trees.ranges, game, value)
            while node.tried:
                edge = edge_from(trees, at, exploration)
                if edge == uint64(node.first + node.tried):
                    break
                at = uint64(links[edge].child)
                node = nodes[at]
            if node.moves == _UNOPENED:
                node.first = used_edges
                node.moves = _open(moves, used_edges, trees.legal, trees.priors, at)
                used_edges += node.moves
            if node.moves:
                edge, key = uint64(node.first + node.tried), trees.keys[game]
                key, child = _mix(key, nodes[game].visits + 1), uint64(used_nodes + count)
                try_next(moves, edge, uint64(node.first + node.moves), key)
                node.tried += 1
                links[edge].child, nodes[child].parent, nodes[child].edge = child, at, edge
                leaves.parents[count], leaves.actions[count] = at, moves[edge].action
                leaves.keys[count] = _mix(key, 0)
                count += 1
                break
    return count, used_edges


@njit(inline="always")
def _start(node: np.record, done: bool, mover: int, value: float) -> None:
    if not np.isfinite(value):
        raise TangledError("a reward or an evaluator's value is not finite: correct it")
    node.total, node.visits, node.tried, node.moves = 0.0, 0, 0, 0 if done else _UNOPENED
    node.sign, node.value = 1 - 2 * mover, value


@njit(inline="always")
def _half_range(ranges: np.ndarray, game: int, value: float) -> float:
    """A single player's rewards are unbounded, so the range seen counts as -1 to 1."""
    low, high = min(ranges[game, 0], value), max(ranges[game, 1], value)
    ranges[game, 0], ranges[game, 1] = low, high
    return (high - low) / 2 if high > low else 1.0


@njit(inline="always")
def _best_edge(links: np.ndarray, node: np.record, factor: float, top: float) -> int:
    """The tried edge with the highest score, or the first untried one if none is above `top`."""
    best = uint64(node.first + node.tried)
    for edge in range(uint64(node.first), best):
        score = links[edge].mean + factor * links[edge].spread
        best = edge if score > top else best
        top = score if score > top else top
    return best


@kernel()
def _open(moves: np.ndarray, first: int, legal: np.ndarray, priors: np.ndarray, at: int) -> int:
    """List node `at`'s legal moves from edge `first`, and count them. Most nodes never need it."""
    stop = first
    for action in range(legal.shape[1]):
        moves[uint64(stop)].action = action  # kept only if legal, without a branch
        stop += legal[at, action]
    if stop == first:
        raise TangledError("a state that is not done has no legal move: correct the Env")
    if len(priors):
        mass = 0.0
        for edge in range(first, stop):
            prior = priors[at, moves[edge].action]
            moves[edge].prior = prior if 0 < prior < np.inf else 0.0
            mass += moves[edge].prior
        for edge in range(first, stop):
            moves[edge].prior = moves[edge].prior / mass if mass else 1 / (stop - first)
        _bring_forward(moves, first, _likeliest(moves, first, stop))
    return stop - first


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


@kernel()
def summarize(
    nodes: np.ndarray, moves: np.ndarray, links: np.ndarray, games: int, actions: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    visits, means = np.zeros((games, actions), dtype=np.int32), np.zeros((games, actions))
    chosen, values = np.empty(games, dtype=np.int64), np.empty(games)
    for game in range(games):
        root, most, top = nodes[game], 0, -np.inf
        for edge in range(np.int64(root.first), np.int64(root.first + root.tried)):
            count, mean = int(nodes[links[edge].child].visits), links[edge].mean
            visits[game, moves[edge].action], means[game, moves[edge].action] = count, mean
            if count > most or (count == most and mean > top):
                most, top, chosen[game] = count, mean, moves[edge].action
        values[game] = root.sign * top
    return visits, chosen, values, means
