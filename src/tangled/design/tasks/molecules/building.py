"""The moves that build a molecule from a bag of atoms.

An atom takes two moves. The first is on a pair of atoms: it hangs one from the bag on a placed
one, its anchor, at some length. The second is on the new atom, and picks its direction.
A state is float32 [V, 7]: each atom's position, its turn, and those three choices, or -1.
"""

from collections.abc import Sequence

import numpy as np

from tangled.core.protocols import Observation
from tangled.core.seeding import fold, hash_rows
from tangled.design.tasks.molecules.placement import DIRECTIONS, sites
from tangled.design.tasks.task import Task

# Distances are measured in spans: the sum of the two atoms' covalent radii.
LENGTHS = (0.8, 0.9, 1.0, 1.15)
BONDED = 1.3
_TURN, _ANCHOR, _LENGTH, _DIRECTION = range(3, 7)
_CLOSEST = 0.9  # of the shortest length
_LANDMARKS = np.array([0.7, 0.8, 0.9, 1, 1.2, 1.4, 1.7, 2, 2.4, 3, 4])
_MOST_NEIGHBORS = 6


class Building(Task):
    """`numbers` [V] are atomic numbers, with equal ones together. The first starts the molecule,
    unless a `scaffold` [V, 3] does: the positions of some atoms, and NaN for the others."""

    def __init__(
        self,
        numbers: np.ndarray,
        radii: np.ndarray,
        lengths: Sequence[float],
        scaffold: np.ndarray | None = None,
    ) -> None:
        self.scaffold = scaffold
        self.numbers, self.lengths = numbers, np.array(lengths)
        self.spans = radii[:, None] + radii
        self._pairs = np.column_stack(np.triu_indices(len(numbers), 1))
        self._elements = numbers[:, None] == np.unique(numbers)
        self._aims = len(numbers) * len(DIRECTIONS)
        self.actions = self._aims + len(self._pairs) * len(lengths)
        self.horizon = 2 * (len(numbers) - 1)

    def positions(self, states: np.ndarray) -> np.ndarray:
        """[N, V, 3], in Å."""
        return states[:, :, :3].astype(np.float64)

    def turns(self, states: np.ndarray) -> np.ndarray:
        """int [N, V]: how many atoms were placed before each."""
        return states[:, :, _TURN].astype(np.int64)

    def separations(self, positions: np.ndarray) -> np.ndarray:
        """[..., V, V] in spans, for positions [..., V, 3]. An atom is far from itself."""
        distances = np.linalg.norm(positions[..., None, :] - positions[..., None, :, :], axis=-1)
        return distances / self.spans + 100 * np.eye(len(self.numbers))

    def collided(self, states: np.ndarray) -> np.ndarray:
        """bool [N], for finished molecules."""
        nearest = self.separations(self.positions(states)).min(axis=(1, 2))
        return nearest < _CLOSEST * self.lengths.min()

    def initial(self, count: int) -> np.ndarray:
        states = np.zeros((count, len(self.numbers), 7), dtype=np.float32)
        states[:, 1:, _TURN:] = -1
        if self.scaffold is not None:
            given = np.isfinite(self.scaffold[:, 0])
            states[:, :, _TURN:] = np.where(given, 0, -1)[:, None]
            states[:, given, :3], states[:, given, _TURN] = self.scaffold[given], range(given.sum())
        return states

    def done(self, states: np.ndarray) -> np.ndarray:
        return states[:, :, _DIRECTION].min(axis=1) >= 0

    def key(self, states: np.ndarray) -> np.ndarray:
        return hash_rows(states[:, :, _TURN:].astype(np.int64).reshape(-1, 4 * len(self.numbers)))

    def niche(self, states: np.ndarray) -> np.ndarray:
        """Equal for molecules with the same bonds, in any order of atoms (Weisfeiler-Lehman)."""
        bonds = (self.separations(self.positions(states)) < BONDED).astype(np.uint64)
        labels = np.tile(self.numbers.astype(np.uint64), (len(states), 1))
        for _ in self.numbers:
            labels = fold(labels + (bonds @ fold(labels, 0)[:, :, None])[:, :, 0], 1)
        return labels.sum(axis=1)

    def legal(self, states: np.ndarray) -> np.ndarray:
        placed, (rows, atoms) = _placed(states), _hanging(states)
        # Atoms of one element are alike, so only the first in the bag can be drawn.
        drawn = ~placed & (np.roll(placed, 1, axis=1) | (self.numbers != np.roll(self.numbers, 1)))
        drawn[rows] = False
        pairs = (placed[:, self._pairs] & drawn[:, self._pairs[:, ::-1]]).any(axis=2)
        aims = np.zeros((*placed.shape, len(DIRECTIONS)), dtype=bool)
        places, distinct = self._sites(states[rows], atoms)
        gaps = self._gaps(states[rows], atoms, places).min(axis=2)
        clear = distinct & (gaps >= _CLOSEST * self.lengths.min())
        aims[rows, atoms] = np.where(clear.any(axis=1)[:, None], clear, distinct)
        return np.hstack([aims.reshape(-1, self._aims), pairs.repeat(len(self.lengths), axis=1)])

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        after, placed = states.copy(), _placed(states)
        rows = np.flatnonzero(actions >= self._aims)
        pairs, lengths = np.divmod(actions[rows] - self._aims, len(self.lengths))
        first, second = self._pairs[pairs].T
        anchors = np.where(placed[rows, first], first, second)
        choices = np.column_stack([placed[rows].sum(axis=1), anchors, lengths])
        after[rows, first + second - anchors, _TURN:_DIRECTION] = choices

        rows = np.flatnonzero(actions < self._aims)
        atoms, directions = np.divmod(actions[rows], len(DIRECTIONS))
        places = self._sites(states[rows], atoms)[0]
        after[rows, atoms, :3] = places[np.arange(len(rows)), directions]
        after[rows, atoms, _DIRECTION] = directions
        return after

    def observe(self, states: np.ndarray) -> Observation:
        """Distances and what follows from them, so nothing here knows how the molecule lies."""
        placed, (rows, atoms) = _placed(states), _hanging(states)
        apart = self.separations(self.positions(states))
        apart[~(placed[:, None] & placed[:, :, None])] = np.inf
        anchors, lengths = self._choices(states[rows], atoms)
        apart[rows, atoms, anchors] = apart[rows, anchors, atoms] = lengths
        hanging = np.zeros_like(placed)
        hanging[rows, atoms] = True
        crowding = np.zeros((*placed.shape, len(DIRECTIONS)))
        gaps = self._gaps(states[rows], atoms, self._sites(states[rows], atoms)[0])
        crowding[rows, atoms] = np.exp(2 - 2 * gaps).sum(axis=2).clip(max=2)
        neighbors = (apart < BONDED).sum(axis=2, keepdims=True).clip(max=_MOST_NEIGHBORS)
        nodes = [
            np.broadcast_to(self._elements, (len(states), *self._elements.shape)),
            np.stack([placed, hanging], axis=2),
            neighbors == np.arange(_MOST_NEIGHBORS + 1),
            crowding,
        ]
        apart = apart[:, self._pairs[:, 0], self._pairs[:, 1], None]
        edges = np.exp(-(((apart - _LANDMARKS) / np.gradient(_LANDMARKS)) ** 2).clip(max=30))
        return Observation(
            np.concatenate(nodes, axis=2, dtype=np.float32),
            edges.astype(np.float32),
            self._pairs,
            len(DIRECTIONS),
            len(self.lengths),
        )

    def _choices(self, states: np.ndarray, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The anchors [N] and lengths [N] of `atoms` [N]."""
        chosen = states[np.arange(len(atoms)), atoms].astype(np.int64)
        return chosen[:, _ANCHOR], self.lengths[chosen[:, _LENGTH]]

    def _sites(self, states: np.ndarray, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        anchors, lengths = self._choices(states, atoms)
        distances = lengths * self.spans[atoms, anchors]
        return sites(self.positions(states), _placed(states), anchors, distances)

    def _gaps(self, states: np.ndarray, atoms: np.ndarray, places: np.ndarray) -> np.ndarray:
        """[N, D, V] in spans: from `places` [N, D, 3] to the placed atoms other than the anchor."""
        positions, others = self.positions(states), _placed(states)
        others[np.arange(len(atoms)), self._choices(states, atoms)[0]] = False
        squares = (places**2).sum(axis=2)[:, :, None] + (positions**2).sum(axis=2)[:, None]
        squares -= 2 * places @ positions.transpose(0, 2, 1)
        return np.where(others[:, None], np.sqrt(abs(squares)) / self.spans[atoms, None], np.inf)


def _placed(states: np.ndarray) -> np.ndarray:
    return states[:, :, _DIRECTION] >= 0


def _hanging(states: np.ndarray) -> tuple[np.ndarray, ...]:
    """The states that wait for a direction, and the atom in each."""
    return np.nonzero((states[:, :, _TURN] >= 0) & ~_placed(states))
