"""The exact value of every position of a two-player Env whose rewards are -1, 0 and 1."""

from typing import Any

import numpy as np

from tangled.core.progress import progress
from tangled.core.protocols import DenseIndex, Layer
from tangled.core.workers import Workers
from tangled.search.induction import Piece, children, memory_needed, pieces, visit

ILLEGAL = -2  # in place of a move's value
_REWARDS_AT_ONCE = 2**16


def memory_to_solve(index: DenseIndex) -> int:
    return memory_needed(index, kept=1, working_bytes=1)


class Solution:
    """Values are from the first player's side, for all that can follow the state `root`."""

    def __init__(self, env: Any, root: np.ndarray, workers: Workers = 1, label: str = "") -> None:
        self.env, self.root = env, root
        self.index: DenseIndex = env.index(root)
        layers = self.index.layers
        self.positions = sum(int(layer.starts[-1]) for layer in layers)
        # A reward costs about as much as ten minimax steps, and may cost far more.
        with progress(label, self.positions + 9 * layers[-1].starts[-1]) as advance:
            values = np.empty(layers[-1].starts[-1], dtype=np.int8)
            for piece in pieces(layers[-1], _REWARDS_AT_ONCE):
                states = self.index.states(len(layers) - 1, piece.block, piece.members)
                values[piece.places] = env.reward(states)
                advance(10 * len(states))
            self._packed = [_pack(values)]
            for layer in reversed(layers[:-1]):
                values = _minimax(layer, values, workers)
                self._packed.insert(0, _pack(values))
                advance(len(values))
        self.value = int(values[0])

    def layer_values(self, depth: int) -> np.ndarray:
        """int8, for every place in one layer."""
        planes = self._packed[depth] >> np.arange(0, 8, 2, dtype=np.uint8)[:, None]
        planes &= 3
        planes -= 1
        return planes.view(np.int8).ravel()[: self.index.layers[depth].starts[-1]]

    def values_at(self, depth: int, places: np.ndarray) -> np.ndarray:
        planes, columns = np.divmod(places, len(self._packed[depth]))
        return (self._packed[depth][columns] >> 2 * planes & 3).astype(np.int8) - 1

    def values(self, states: np.ndarray) -> np.ndarray:
        """int8 [N]."""
        depths, places = self.index.locate(states)
        values = np.empty(len(states), dtype=np.int8)
        for depth in np.unique(depths):
            values[depths == depth] = self.values_at(depth, places[depths == depth])
        return values

    def move_values(self, states: np.ndarray) -> np.ndarray:
        """int8 [N, A]: the value after each move, or ILLEGAL."""
        depths, places = self.index.locate(states)
        values = np.full((len(states), self.env.actions), ILLEGAL, dtype=np.int8)
        for depth in np.unique(depths[depths < len(self._packed) - 1]):
            reached = children(self.index.layers[depth], places[depths == depth])
            found = np.full(reached.shape, ILLEGAL, dtype=np.int8)
            found[reached >= 0] = self.values_at(depth + 1, reached[reached >= 0])
            values[depths == depth] = found
        return values

    def best_moves(self, states: np.ndarray) -> np.ndarray:
        """bool [N, A]: the moves that keep the value."""
        return self.move_values(states) == self.values(states)[:, None]


def best_of(after: np.ndarray, player: int) -> np.ndarray:
    """[N]: what `player` takes from the values `after` [M, N] each move."""
    return after.min(axis=0) if player else after.max(axis=0)


def _minimax(layer: Layer, later: np.ndarray, workers: Workers) -> np.ndarray:
    values = np.empty(layer.starts[-1], dtype=np.int8)

    def fill(piece: Piece) -> None:
        values[piece.places] = best_of(piece.after(later), layer.player)

    visit(layer, fill, workers)
    return values


def _pack(values: np.ndarray) -> np.ndarray:
    """Two bits a value. A byte holds one from each quarter, so that no step needs a stride."""
    packed = np.zeros(-(-len(values) // 4), dtype=np.uint8)
    for plane in range(4):
        quarter = values[plane * len(packed) : (plane + 1) * len(packed)].view(np.uint8) + 1
        quarter *= 4**plane
        packed[: len(quarter)] |= quarter
    return packed
