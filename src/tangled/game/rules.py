"""The rules of Tangled, stateless and batched.

A state is int16 [E + 3]: each edge's color, red's and blue's vertex (-1 until claimed), and the
number of moves made. Red moves first. Under `fixed` rules, action 3e + c - 1 gives edge e color c.
Under `claim` rules, action v claims vertex v, and the colorings follow from V.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numba import uint64

from tangled.core.errors import TangledError, unknown
from tangled.core.kernels import kernel
from tangled.core.protocols import Observation, Symmetry
from tangled.core.seeding import choose, fold, hash_rows
from tangled.game.board import Board
from tangled.game.notation import GRAY, LETTERS, UNCLAIMED, UNCOLORED
from tangled.physics.symmetry import automorphisms

RULES = ("fixed", "claim")
_MOST_SYMMETRIES = 120
_ONE = np.array(1, dtype=np.int16)  # numpy takes longer to convert a plain number than to use it
_ONE_HOT = np.eye(4, dtype=np.float32)[:, GRAY:]


class Rules:
    """The moves of Tangled on one board. They know no reward, and read no file."""

    players = 2

    def __init__(self, board: Board, rules: str = "fixed") -> None:
        self.board, self.rules = board, rules.strip().lower()
        if self.rules not in RULES:
            raise unknown("rule set", rules, RULES)
        self._edges = len(self.board.edges)
        self.claims = self.board.vertices if self.rules == "claim" else 0  # actions that claim
        self.actions = self.claims + 3 * self._edges
        self.horizon = self._edges + (2 if self.claims else 0)
        self._end = np.array(self.horizon, dtype=np.int16)

    def colors(self, states: np.ndarray) -> np.ndarray:
        """[N, E]: 0 uncolored, 1 gray, 2 green, 3 purple."""
        return states[:, : self._edges]

    def owners(self, states: np.ndarray) -> np.ndarray:
        """[N, 2]: red's and blue's vertex, or -1."""
        return states[:, self._edges : -1]

    def free_edges(self, states: np.ndarray) -> np.ndarray:
        """[N]: how many edges are still uncolored."""
        return np.count_nonzero(self.colors(states) == UNCOLORED, axis=1)

    def move_names(self) -> list[str]:
        """Each action as players write it: `V2`, `E7G`."""
        colorings = [f"E{edge}{mark}" for edge in range(self._edges) for mark in LETTERS[GRAY:]]
        return [f"V{vertex}" for vertex in range(self.claims)] + colorings

    def initial(self, count: int) -> np.ndarray:
        """`count` empty boards."""
        states = np.zeros((count, self._edges + 3), dtype=np.int16)
        self.owners(states)[:] = UNCLAIMED if self.claims else (self.board.red, self.board.blue)
        return states

    def legal(self, states: np.ndarray) -> np.ndarray:
        """bool [N, actions]: the moves that each state allows."""
        legal = np.empty((len(states), self.actions), dtype=bool)
        _mark_legal(states, self.claims, legal)
        return legal

    def player(self, states: np.ndarray) -> np.ndarray:
        """[N]: 0 where red is to move, and 1 where blue is."""
        return states[:, -1] & _ONE

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """New states after the legal `actions` [N]. The given states stay as they are."""
        after = states.copy()
        _step(after, np.asarray(actions, dtype=np.int64), self.claims)
        return after

    def done(self, states: np.ndarray) -> np.ndarray:
        """bool [N]: whether each game is over."""
        return states[:, -1] == self._end

    def key(self, states: np.ndarray) -> np.ndarray:
        """uint64 [N]: a hash of each state."""
        return hash_rows(states)

    def playout(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """In random play the order of moves does not matter: each choice left is uniform."""
        states = states.copy()
        _color_at_random(states, keys, self.horizon)
        for player in range(2 if self.claims else 0):
            owners = self.owners(states)
            picks = choose(
                np.arange(self.claims) != owners[:, 1 - player, None], fold(keys, player)
            )
            owners[:, player] = np.where(owners[:, player] == UNCLAIMED, picks, owners[:, player])
        return states

    def encode(self, states: np.ndarray) -> np.ndarray:
        """The blog's [N, V + 3E] numbers: +1 at red's vertex, -1 at blue's, then one-hot colors."""
        seen = self.observe(states)
        return seen._replace(nodes=seen.nodes[:, :, :1]).flat()

    def observe(self, states: np.ndarray) -> Observation:
        """`encode`'s numbers as a graph. Each vertex also shows who is to move, +1 for red."""
        owners, vertices = self.owners(states), np.arange(self.board.vertices)
        nodes = np.empty((len(states), len(vertices), 2), dtype=np.float32)
        nodes[:, :, 0] = vertices == owners[:, :1]
        nodes[:, :, 0] -= vertices == owners[:, 1:]
        nodes[:, :, 1] = 1 - 2 * self.player(states)[:, None]
        edges = _ONE_HOT.take(self.colors(states), axis=0)
        return Observation(nodes, edges, self.board.graph.endpoints(), int(self.claims > 0), 3)

    def symmetries(self) -> list[Symmetry]:
        """The automorphisms that keep the owners, other than the identity."""
        graph, kept = self.board.graph, () if self.claims else (self.board.red, self.board.blue)
        return [
            _Relabelling(images, graph.edge_images(images), self.claims)
            for images in islice(automorphisms(graph, kept, kept), _MOST_SYMMETRIES)
            if (images != np.arange(len(images))).any()
        ]


@dataclass(frozen=True)
class _Relabelling:
    """One automorphism of the board, as a `Symmetry`."""

    vertices: np.ndarray  # [V]: each vertex's image
    edges: np.ndarray  # [E]: each edge's image
    claims: int

    def __call__(self, states: np.ndarray, policies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        images, owners = states.copy(), slice(len(self.edges), -1)
        images[:, self.edges] = states[:, : len(self.edges)]
        images[:, owners] = np.append(self.vertices, UNCLAIMED)[states[:, owners]]
        colorings = self.claims + 3 * self.edges[:, None] + np.arange(3)
        return images, policies[:, np.argsort(np.append(self.vertices[: self.claims], colorings))]


# The kernels work in place, and index without sign where it spares a check for wraparound.


@kernel()
def _mark_legal(states: np.ndarray, claims: int, legal: np.ndarray) -> None:
    edges = states.shape[1] - 3
    if legal.shape[1] != claims + 3 * edges:
        raise TangledError("these states are from another board: use this game's own")
    for row in range(len(states)):
        free_edges = 0
        for edge in range(edges):
            free = states[row, edge] == 0
            free_edges += free
            for color in range(3):
                legal[row, uint64(claims + 3 * edge + color)] = free
        if claims:
            mover = states[row, edges + 2] & 1
            must_claim = states[row, edges + mover] == UNCLAIMED
            for vertex in range(claims):
                legal[row, vertex] = must_claim and vertex != states[row, edges + 1 - mover]
            if must_claim and free_edges == 1:
                legal[row, claims:] = False


@kernel()
def _step(states: np.ndarray, actions: np.ndarray, claims: int) -> None:
    edges = states.shape[1] - 3
    if len(actions) != len(states):
        raise TangledError("a step takes one action for each state")
    for row in range(len(states)):
        action, moves = actions[row], states[row, uint64(edges + 2)]
        edge = uint64(action - claims) // uint64(3)
        if edge < uint64(edges) and states[row, edge] == 0:
            states[row, edge] = GRAY + action - claims - 3 * np.int64(edge)
        elif 0 <= action < claims and states[row, edges + (moves & 1)] == UNCLAIMED:
            states[row, edges + (moves & 1)] = action
        else:
            raise TangledError("that move is not legal: choose one that `legal` allows")
        states[row, uint64(edges + 2)] = moves + 1


@kernel()
def _color_at_random(states: np.ndarray, keys: np.ndarray, horizon: int) -> None:
    edges = states.shape[1] - 3
    for row in range(len(states)):
        key = keys[row]
        for first in range(0, edges, 16):
            # Colors are the base-3 digits of a random fraction, renewed before it runs dry.
            fraction = key >> uint64(4)
            key = (key ^ key >> uint64(29)) * uint64(0xBF58476D1CE4E5B9) + uint64(1)
            for edge in range(uint64(first), uint64(min(first + 16, edges))):
                fraction = (fraction & uint64(2**60 - 1)) * uint64(3)
                color, held = GRAY + np.int64(fraction >> uint64(60)), states[row, edge]
                states[row, edge] = held | color & -np.int64(held == 0)
        states[row, uint64(edges + 2)] = horizon
