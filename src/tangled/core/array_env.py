"""An Env with the usual answers, so that a user writes only the rules."""

import numpy as np

from tangled.core.protocols import Env, Observation, Symmetry
from tangled.core.seeding import hash_rows


class ArrayEnv(Env):
    """An episode ends when no action is legal, and a state is known by its numbers."""

    def features(self, states: np.ndarray) -> np.ndarray:
        """What the network sees: [N, F], best of a size near 1. By default, the state itself."""
        return states

    def observe(self, states: np.ndarray) -> Observation:
        nodes = _rows(np.asarray(self.features(states), dtype=np.float32))[:, None]
        edges = np.zeros((len(states), 0, 0), dtype=np.float32)
        return Observation(nodes, edges, np.zeros((0, 2), dtype=np.int64), self.actions, 0)

    def done(self, states: np.ndarray) -> np.ndarray:
        return np.logical_not(self.legal(states).any(axis=1))

    def key(self, states: np.ndarray) -> np.ndarray:
        return hash_rows(np.ascontiguousarray(_rows(states)).view(np.uint8))

    def symmetries(self) -> list[Symmetry]:
        return []


def _rows(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), int(np.prod(array.shape[1:])))
