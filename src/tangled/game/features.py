"""What the Gaussian model says of a position, from the side of the player to move.

No feature depends on how vertices are numbered. Nor does any name a color: flipping a spin swaps
green and purple on its edges, so an edge's two couplings are listed as the better and the worse.
"""

import numpy as np
from numba import njit

from tangled.core.kernels import kernel
from tangled.core.protocols import Observation, Pairs
from tangled.game.notation import COUPLINGS, UNCLAIMED, UNCOLORED
from tangled.game.rules import Rules
from tangled.physics.classical.gaussian import MASS, Outlook, outlook

_POWERS = 2
_EDGE_FEATURES, _POSITION_FEATURES, _VERTEX_FEATURES = 48, 20, 4


def _outlook(rules: Rules, states: np.ndarray, powers: int, mass: float) -> tuple:
    """The model, the free edges [N, E], and the mover's and the opponent's vertices [N, 2]."""
    colors, owners, board = rules.colors(states), rules.owners(states), rules.board
    free, sides = (
        colors == UNCOLORED,
        np.where(rules.player(states)[:, None], owners[:, ::-1], owners),
    )
    endpoints = board.graph.endpoints()
    return (
        outlook(board.vertices, endpoints, COUPLINGS[colors], free, sides, powers, mass),
        free,
        sides,
    )


def gains(rules: Rules, states: np.ndarray, mass: float = MASS) -> np.ndarray:
    """[N, A]: how much each move raises the mover's influence, less the opponent's."""
    model: Outlook = _outlook(rules, states, 1, mass)[0]
    changes = model.after[:, 0] - model.now[:, :1, None]
    colorings = np.pad(changes[..., 0] - changes[..., 1], [(0, 0), (0, 0), (1, 0)])  # gray is first
    claims = model.correlations[:, 0, : rules.claims].sum(axis=2)
    return np.hstack([claims, colorings.reshape(len(states), -1)])


def invariant_observation(rules: Rules, states: np.ndarray) -> Observation:
    """As learn/invariant_network.py reads it. Under fixed rules, one node stands for all."""
    model, free, sides = _outlook(rules, states, _POWERS, MASS)
    endpoints, couplings = rules.board.graph.endpoints(), COUPLINGS[rules.colors(states)]
    width = _POSITION_FEATURES + _VERTEX_FEATURES * bool(rules.claims)
    nodes = np.zeros((len(states), rules.claims or 1, width), dtype=np.float32)
    edges = np.zeros((*free.shape, _EDGE_FEATURES), dtype=np.float32)
    _describe(endpoints, couplings, free, sides, *model, nodes, edges)
    pairs = Pairs(model.correlations, couplings.astype(np.float32), sides.astype(np.int64))
    return Observation(nodes, edges, endpoints, int(rules.claims > 0), 3, pairs)


@njit(inline="always")
def _squash(value: float) -> float:
    """Near to the value itself if that is small, and to its square root if it is large."""
    return value / np.sqrt(np.float32(1) + abs(value))


@njit(inline="always")
def _put_pair(out: np.ndarray, at: int, first: float, second: float) -> None:
    out[at], out[at + 1] = min(first, second), max(first, second)


@kernel(nogil=True, fastmath=True, error_model="numpy")
def _describe(
    endpoints: np.ndarray,
    couplings: np.ndarray,
    free: np.ndarray,
    sides: np.ndarray,
    correlations: np.ndarray,
    variances: np.ndarray,
    now: np.ndarray,
    after: np.ndarray,
    nodes: np.ndarray,
    edges: np.ndarray,
) -> None:
    vertices = variances.shape[2]
    # Of each vertex: its influence, reach, coupled edges, free edges, and ties to the two owners.
    of_vertex = np.empty((vertices, 6), dtype=np.float32)
    for n in range(len(couplings)):
        of_vertex[:], near, far = 0, correlations[n, 0], correlations[n, 1]
        for i in range(vertices):
            influence = reach = np.float32(0)
            for j in range(vertices):
                influence, reach = influence + near[i, j], reach + abs(near[i, j])
            of_vertex[i, 0], of_vertex[i, 1] = influence, reach
            for side in range(2):
                of_vertex[i, 4 + side] = near[sides[n, side], i] * (sides[n, side] != UNCLAIMED)
        for edge in range(len(endpoints)):
            for end in range(2):
                of_vertex[endpoints[edge, end], 2] += couplings[n, edge] != 0
                of_vertex[endpoints[edge, end], 3] += free[n, edge]
        _describe_position(now[n], free[n].sum(), sides[n], of_vertex, nodes[n])
        for edge in range(len(endpoints)):
            if not free[n, edge]:
                continue
            out, i, j = edges[n, edge], endpoints[edge, 0], endpoints[edge, 1]
            ends, moves = (of_vertex[i], of_vertex[j]), after[n, :, edge]
            together = ends[0][0] * ends[1][0]
            # Where the owners gain nothing, the ends' own agreement orders the two couplings.
            lead = moves[0, 0, 0] - moves[0, 0, 1] - moves[0, 1, 0] + moves[0, 1, 1]
            if abs(lead) < 1e-4:
                lead = near[i, j] + np.float32(0.01) * together
            green = np.float32(np.sign(lead) * (abs(lead) > 1e-5))  # 1 if green is the better
            out[0], out[1] = 1, green
            for power in range(2):
                for rank in range(2):
                    move, before = moves[power, rank ^ (green < 0)], now[n, power]
                    gain, at = move[0] - move[1] - before[0] + before[1], 2 * power + rank
                    out[2 + at], out[6 + at] = _squash(gain), _squash(move[0] - move[1])
                    for entry in range(5):
                        out[10 + 5 * at + entry] = _squash(move[entry] - before[entry])
            out[30], out[31], out[32] = (
                green * near[i, j],
                green * far[i, j],
                green * _squash(_squash(together)),
            )
            out[33] = ends[0][4] + ends[1][4] - ends[0][5] - ends[1][5]
            _put_pair(out, 34, _squash(ends[0][0]) / 2, _squash(ends[1][0]) / 2)
            _put_pair(out, 36, _squash(ends[0][1]) / 3, _squash(ends[1][1]) / 3)
            for column in range(2, 6):
                scale = np.float32(0.5 if column < 4 else 1)
                _put_pair(
                    out, 34 + 2 * column, scale * abs(ends[0][column]), scale * abs(ends[1][column])
                )
            _put_pair(
                out,
                46,
                variances[n, 0, i] ** np.float32(-0.5),
                variances[n, 0, j] ** np.float32(-0.5),
            )


@njit(fastmath=True, error_model="numpy")
def _describe_position(
    now: np.ndarray, left: int, sides: np.ndarray, of_vertex: np.ndarray, nodes: np.ndarray
) -> None:
    out, claims = nodes[0], (sides[0] == UNCLAIMED) + (sides[1] == UNCLAIMED)
    for power in range(2):
        out[power] = _squash(now[power, 0] - now[power, 1])
        for entry in range(5):
            out[2 + 5 * power + entry] = _squash(now[power, entry]) / (1 if entry == 4 else 3)
    last = 2 * ((left + claims) % 2) - 1  # 1 if the mover will make the last move
    out[12], out[13], out[14], out[15] = last, last / (1 + left), 2 / (1 + left), np.log1p(left) / 3
    out[16], out[17] = of_vertex[:, 2].mean() / 2, _squash(of_vertex[:, 1].mean()) / 3
    for side in range(2):
        out[18 + side] = -1 if sides[side] == UNCLAIMED else of_vertex[sides[side], 3] / 2
    for vertex in range(len(nodes) * (nodes.shape[1] > _POSITION_FEATURES)):
        own, known = nodes[vertex], of_vertex[vertex]
        own[:_POSITION_FEATURES] = out[:_POSITION_FEATURES]
        own[-4], own[-3], own[-2], own[-1] = (
            _squash(known[0]),
            _squash(known[1]),
            known[3] / 2,
            known[5],
        )
