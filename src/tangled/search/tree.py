"""Tree search on many games in lockstep: UCT without priors, PUCT with them.

Kernels select leaves and back values up. Between them, one batched call steps and evaluates.
Each node owns a block of edges, in which the moves that it has tried come first.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from tangled.core.errors import TangledError, memory_size
from tangled.core.kernels import kernel
from tangled.core.protocols import Env, Evaluator
from tangled.core.seeding import fold, fresh_noise
from tangled.core.workers import slices
from tangled.search.exploration import Noise, halving_quotas, with_gumbel_noise, with_noise

EXPLORATION = 2.0  # the paper's c, in both formulas
_VALUE_WEIGHT = 25.0  # in halving: of a move's mean, against the logarithm of its noisy prior
_LOCKSTEP_GAMES = 512
_LOCKSTEP_BYTES = 128 * 10**6
_MOST_BYTES = 2 * 10**9
_GUIDED_DEPTH = 6  # a network's search seldom sees the end from further away than this many moves

# Indices are unsigned, which spares each access a check for wraparound. Node k is game k's root.
_NODE = np.dtype(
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
_MOVE = np.dtype([("action", "i4"), ("prior", "f4")], align=True)
# Copies of a child's statistics, side by side for the scan. Its score is mean + factor * spread.
_LINK = np.dtype([("mean", "f8"), ("spread", "f4"), ("child", "u4")], align=True)
_ROOT_LOGS = np.sqrt(np.log(np.arange(1024).clip(1)))
_UNOPENED = 2**32 - 1


class SearchResult(NamedTuple):
    """What a search found at each root."""

    visits: np.ndarray  # int32 [N, A]
    actions: np.ndarray  # int64 [N]: most visits, then best mean
    values: np.ndarray  # [N]: the mean of that move, from the first player's side
    means: np.ndarray  # [N, A]: of each move that was tried, from the mover's side


def games_at_once(env: Env, rollouts: int) -> int:
    """How many trees to grow together. Refuses a tree that cannot fit."""
    per_action = _MOVE.itemsize + _LINK.itemsize + 5  # and a node's mask and prior
    size = (rollouts + 1) * (env.actions * per_action + _NODE.itemsize)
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
    env: Env,
    evaluator: Evaluator,
    states: np.ndarray,
    keys: np.ndarray,
    rollouts: int,
    noise: Noise | None = None,
    max_num_considered_actions: int = 0,
) -> SearchResult:
    """Search from states that are not done, with a fresh tree for each.

    The root's priors get the `noise`, if any. With `max_num_considered_actions`, the root instead
    draws that many moves from its priors, and halves them in rounds (Gumbel search).
    `keys` (uint64 [N]) is the only source of chance.
    """
    pieces = slices(len(states), games_at_once(env, rollouts))
    with fresh_noise(keys):
        parts = [
            _search(env, evaluator, states[p], keys[p], rollouts, noise, max_num_considered_actions)
            for p in pieces
        ]
    return SearchResult(*map(np.concatenate, zip(*parts, strict=True)))


def _search(
    env: Env,
    evaluator: Evaluator,
    roots: np.ndarray,
    keys: np.ndarray,
    rollouts: int,
    noise: Noise | None,
    max_num_considered_actions: int,
) -> SearchResult:
    if env.done(roots).any():
        raise TangledError("a finished game has no move to search for")
    games, capacity = len(roots), len(roots) * (rollouts + 1)
    nodes, states = np.empty(capacity, _NODE), np.empty((capacity, *roots.shape[1:]), roots.dtype)
    moves, links = np.empty(capacity * env.actions, _MOVE), np.empty(capacity * env.actions, _LINK)
    legal = np.empty((capacity, env.actions), dtype=bool)
    ranges = np.tile([np.inf, -np.inf], (games, 1))  # of the values that each search has seen

    root_priors, values = evaluator.evaluate(roots, fold(keys, 0))
    values = np.ascontiguousarray(values, np.float64)
    priors = np.empty((0 if root_priors is None else capacity, env.actions), dtype=np.float32)
    if root_priors is not None:
        priors[:games] = root_priors
        if max_num_considered_actions:
            priors[:games] = with_gumbel_noise(root_priors, fold(keys, 1))
        elif noise is not None:
            priors[:games] = with_noise(root_priors, env.legal(roots), fold(keys, 1), noise)
    # With None, the kernel is compiled without halving, which would slow plain rollouts by a fifth.
    halving = max_num_considered_actions and len(priors)
    quotas = halving_quotas(max_num_considered_actions, rollouts) if halving else None
    leaves, done, new, used_edges = roots, np.zeros(games, dtype=bool), slice(0, games), 0
    parents, actions, leaf_keys = (np.empty(games, kind) for kind in (int, int, np.uint64))
    trees = nodes, moves, links, legal, priors, ranges, keys
    while True:
        states[new], legal[new] = leaves, env.legal(leaves)
        evaluated, chosen = (done, env.player(leaves), values), (parents, actions, leaf_keys)
        count, used_edges = _back_up_and_select(
            trees, evaluated, chosen, rollouts, quotas, env.players, used_edges, new.start
        )
        if not count:
            return SearchResult(*_summarize(nodes, moves, links, games, env.actions))
        if count < len(parents):
            parents, actions, leaf_keys = parents[:count], actions[:count], leaf_keys[:count]
        leaves = env.step(states.take(parents, axis=0), actions)
        done, new = env.done(leaves), slice(new.stop, new.stop + count)
        values = _evaluate(env, evaluator, leaves, leaf_keys, done, priors[new])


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
def _next_in_round(
    nodes: np.ndarray,
    moves: np.ndarray,
    links: np.ndarray,
    at: int,
    quotas: np.ndarray,
    exploration: float,
) -> int:
    """Root `at`'s best edge among those whose turn it is in halving, or else an untried one."""
    root, weight = nodes[at], _VALUE_WEIGHT * EXPLORATION / exploration  # in the rewards' scale
    quota = quotas[min(len(quotas), int(root.moves)) - 1, root.visits - 1]
    best, top = uint64(root.first + root.tried), -np.inf
    for edge in range(uint64(root.first), best):
        score = np.log(moves[edge].prior + 1e-38) + weight * links[edge].mean
        if nodes[links[edge].child].visits == quota and score > top:
            best, top = edge, score
    return best


@kernel(error_model="numpy")
def _back_up_and_select(
    trees: tuple,
    evaluated: tuple,
    chosen: tuple,
    rollouts: int,
    quotas: np.ndarray | None,
    players: int,
    used_edges: int,
    first_new: int,
) -> tuple[int, int]:
    """Back up each new leaf, then find that game's next untried move while it has rollouts left.

    `evaluated` describes the new leaves, which are the nodes from `first_new`, and `chosen`
    receives the next ones. Returns their number, and the edges now in use. The tuples are
    plain ones, which numba takes faster than named ones.
    """
    nodes, moves, links, legal, priors, ranges, keys = trees
    (done, movers, values), (parents, actions, leaf_keys) = evaluated, chosen
    count, games, guided, used_nodes = 0, uint64(len(keys)), len(priors) > 0, first_new + len(done)
    for leaf in range(len(done)):
        at = uint64(first_new + leaf)
        node = nodes[at]
        node.total, node.visits, node.tried, node.moves = 0.0, 0, 0, 0 if done[leaf] else _UNOPENED
        node.sign, node.value = 1 - 2 * movers[leaf], values[leaf]
        if not np.isfinite(node.value):
            raise TangledError("a reward or an evaluator's value is not finite: correct it")
        while True:  # a rollout that ends at a known terminal node needs no call, so go again
            node = nodes[at]
            value = node.value
            node.visits, node.total = node.visits + 1, node.total + value
            while at >= games:
                at, link, share = uint64(node.parent), links[node.edge], 1 / node.visits
                link.mean = nodes[at].sign * node.total * share
                if guided:
                    link.spread = moves[node.edge].prior / (1 + node.visits)
                else:
                    link.spread = np.sqrt(np.float32(share))
                node = nodes[at]
                node.visits, node.total = node.visits + 1, node.total + value
            game = at
            if node.visits > rollouts:
                break
            exploration = EXPLORATION
            if players == 1:  # rewards are unbounded, so treat the range seen as -1 to 1
                low, high = min(ranges[game, 0], value), max(ranges[game, 1], value)
                ranges[game, 0], ranges[game, 1] = low, high
                exploration *= (high - low) / 2 if high > low else 1.0

            while node.tried and (guided or node.tried == node.moves):
                untried, top = uint64(node.first + node.tried), -np.inf
                if guided:
                    factor = exploration * np.sqrt(node.visits)
                    if node.tried < node.moves:  # an untried move is as good as its parent
                        top = node.sign * node.total / node.visits + factor * moves[untried].prior
                else:
                    tries = np.int64(node.visits) - (at < games)  # a root's own value is no rollout
                    known = tries < len(_ROOT_LOGS)
                    factor = exploration * (_ROOT_LOGS[tries] if known else np.sqrt(np.log(tries)))
                best = untried
                for edge in range(uint64(node.first), untried):
                    score = links[edge].mean + factor * links[edge].spread
                    best = edge if score > top else best
                    top = score if score > top else top
                if quotas is not None and at < games:
                    best = _next_in_round(nodes, moves, links, at, quotas, exploration)
                if best == untried:
                    break
                at = uint64(links[best].child)
                node = nodes[at]
            if node.moves == _UNOPENED:
                node.first, node.moves = used_edges, _open(moves, used_edges, legal, priors, at)
                used_edges += node.moves
            if node.moves:
                edge, stop = uint64(node.first + node.tried), uint64(node.first + node.moves)
                key = _mix(keys[game], nodes[game].visits + 1)
                if not guided:
                    pick = (key >> uint64(32)) * (stop - edge) >> uint64(32)
                    _bring_forward(moves, edge, edge + pick)
                elif edge + uint64(1) < stop:
                    after = np.int64(edge) + 1
                    _bring_forward(moves, after, _likeliest(moves, after, np.int64(stop)))
                node.tried += 1
                child = uint64(used_nodes + count)
                links[edge].child, nodes[child].parent, nodes[child].edge = child, at, edge
                parents[count], actions[count] = at, moves[edge].action
                leaf_keys[count] = _mix(key, 0)
                count += 1
                break
    return count, used_edges


@kernel()
def _summarize(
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
