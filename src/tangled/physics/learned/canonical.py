"""One numbering and one gauge for each connected problem, so that sampling respects both exactly.

This is color refinement with individualization (McKay and Piperno, arXiv:1301.1493) on the graph
that has two nodes for each spin, one for up and one for down. It does not backtrack. So on the rare
graphs where refinement cannot tell unlike spins apart, two numberings may give two forms.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64

from tangled.core.kernels import kernel
from tangled.physics.simulator import Part, Signs


class Canonical(NamedTuple):
    """A problem of n spins in its own form, and the way back."""

    couplings: Signs  # [n, n]
    order: np.ndarray  # [n]: the given spin in each place
    flips: Signs  # [n], by place
    kinds: np.ndarray  # [n, n], by place: pairs of one kind are alike, but for their `signs`
    signs: Signs  # [n, n]: 0 where a symmetry forbids any correlation

    @classmethod
    def of(cls, couplings: Signs) -> "Canonical":
        """From a symmetric matrix [n, n]."""
        order, flips, colors = _labelled(couplings)
        both, turned = np.ix_(order, order), np.outer(flips, flips)
        up, down = colors[:, 0][both], colors[:, 1][both]
        views = (up + down).sum(axis=1, keepdims=True)  # a far spin's color may not show the root
        kinds = np.unique(up + down + views, return_inverse=True)[1].reshape(up.shape)
        signs = ((up > down).view(np.int8) - (up < down).view(np.int8)) * turned
        return cls((couplings[both] * turned).astype(np.int8), order, flips, kinds, signs)

    @property
    def key(self) -> bytes:
        return self.couplings.tobytes()

    def restored(self, matrix: np.ndarray) -> np.ndarray:
        """This form's `matrix` [n, n] as the given problem's, with all the problem's symmetries."""
        kinds = self.kinds.ravel()
        means = np.bincount(kinds, (matrix * self.signs).ravel()) / np.bincount(kinds)
        even, places = means[self.kinds] * self.signs, np.argsort(self.order)
        return ((even + even.T) / 2 * np.outer(self.flips, self.flips))[np.ix_(places, places)]


def matrix_of(part: Part) -> Signs:
    """Its couplings as a symmetric matrix [n, n]."""
    return part.problem.matrix[:-1, :-1].astype(np.int8)


def part_of(couplings: Signs) -> Part:
    """From a symmetric matrix [n, n]."""
    bonds = np.argwhere(np.triu(couplings))
    return Part(np.arange(len(couplings)), bonds, couplings[tuple(bonds.T)])


def _labelled(couplings: Signs) -> tuple[np.ndarray, Signs, np.ndarray]:
    """The order [n], the flips [n], and the colors [n, 2, n] with each spin in turn as the root."""
    size, (first, second) = len(couplings), np.nonzero(couplings)
    opposed = size * (couplings[first, second] > 0)
    links = np.append(first, first + size), np.append(second + opposed, second + size - opposed)
    rooted = np.hstack([np.eye(size, dtype=np.uint64), 2 * np.eye(size, dtype=np.uint64)])
    _refine(*links, rooted)
    # What each spin sees as a root tells more of them apart than one root's view does.
    totals = rooted.sum(axis=1)
    colors = rooted[totals.argmin()] + np.tile(totals, 2)
    while _refine(*links, colors[None]) < 2 * size:
        _, firsts, counts = np.unique(colors, return_index=True, return_counts=True)
        node = firsts[(counts > 1).argmax()]
        colors[[node, node - size]] += np.array([1, 2], dtype=np.uint64)
    up, down = colors.reshape(2, size)
    order = np.minimum(up, down).argsort()
    return order, np.where(up < down, 1, -1).astype(np.int8)[order], rooted.reshape(size, 2, size)


@njit(inline="always")
def _mixed(word: Any) -> Any:
    word = (word ^ (word >> uint64(31))) * uint64(0xBF58476D1CE4E5B9) + uint64(1)
    return (word ^ (word >> uint64(29))) * uint64(0x94D049BB133111EB)


@kernel(nogil=True)
def _refine(nodes: np.ndarray, neighbors: np.ndarray, colorings: np.ndarray) -> int:
    """Split each of the `colorings` [K, 2 n] by its colors' neighbors, until that adds no color.

    The `nodes` [m] and their `neighbors` [m] are the links. Returns how many colors the last has.
    """
    count, size, slots = 0, colorings.shape[1], 8
    while slots < 4 * size:
        slots *= 2
    before, seen = np.empty(size, np.uint64), np.empty(slots, np.uint64)
    for colors in colorings:
        last, count = -1, 0
        while count > last:
            for node in range(size):
                before[node] = _mixed(colors[node])
                colors[node] = _mixed(before[node])
            for link in range(len(nodes)):
                colors[nodes[link]] += before[neighbors[link]]
            last, count, seen[:] = count, 0, 0
            for color in colors:
                slot = np.int64(color >> uint64(40)) & (slots - 1)
                while seen[slot] and seen[slot] != color:
                    slot = (slot + 1) & (slots - 1)
                count, seen[slot] = count + (seen[slot] == 0), color
        for node in range(size):  # or else the sums of unlike colors could be equal
            colors[node] = _mixed(colors[node])
    return count
