"""Spins on one line, and the few channels through which their bonds cross each cut of it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tangled.physics.ising import Ising

_NOTHING = 1e-7  # of the strongest coupling


class Links(NamedTuple):
    """The bonds at one site, for a sweep that arrives by r channels and leaves by s.

    A channel is a sum of the Z of spins on one side of a cut. The bonds across the cut are the sum
    of the products of each channel's two sides.
    """

    # Each is in the layout of `Terms`. Row 1 has the site's own bonds to that side, and the g bonds
    # that pass it by are the products of the later rows.
    behind: np.ndarray  # [2 + g, 2 + r]
    ahead: np.ndarray  # [2 + g, 2 + s]
    driven: float  # 1, or 0 for the spin that stands for the fields

    @property
    def opening(self) -> np.ndarray:
        return self.ahead[1, 2:]

    def mirrored(self) -> "Links":
        return Links(self.ahead, self.behind, self.driven)


def links_of(problem: Ising) -> list[Links]:
    """For its spins in their order. Unless it is even, one more comes last, which never flips.

    That spin carries the fields as bonds, so that every state is even under a global flip.
    """
    count = problem.spins + (not problem.is_even)
    matrix = problem.matrix[:count, :count]
    floor = _NOTHING * abs(matrix).max()
    sides = [_factors(matrix[:cut, cut:], floor) for cut in range(count + 1)]
    found = []
    for site, ((left, right), (after, _)) in enumerate(pairwise(sides)):
        behind, ahead = _factors(np.linalg.lstsq(left.T, after.T[:site])[0], _NOTHING)
        rows = np.vstack([right[:, 0], behind]), np.vstack([after[:, site], ahead])
        behind, ahead = (np.pad(each, [(1, 0), (2, 0)]) for each in rows)
        found.append(Links(behind, ahead, float(site < problem.spins)))
    return found


def _factors(matrix: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """[k, rows] and [k, columns]: the fewest products whose sum is the matrix."""
    rows, columns = map(np.unique, matrix.nonzero())  # they are few, on a long line
    left, values, right = np.linalg.svd(matrix[rows][:, columns], full_matrices=False)
    roots = values[values > floor, None] ** 0.5
    first, second = (np.zeros((len(roots), size)) for size in matrix.shape)
    first[:, rows], second[:, columns] = roots * left.T[: len(roots)], roots * right[: len(roots)]
    return first, second


def line_order(part: Ising) -> np.ndarray:
    """The spins [n] in an order that few and weak bonds cross at any place: the best greedy one."""
    spins = part.spins
    joined = np.zeros((spins, spins))
    strengths = abs(part.couplings) / abs(part.couplings).mean()
    joined[tuple(part.bonds.T)] = joined[tuple(part.bonds.T[::-1])] = strengths
    degrees, starts = joined.sum(axis=1), np.arange(spins)
    orders, cuts, costs = np.empty((spins, spins), dtype=np.int64), np.zeros(spins), np.zeros(spins)
    growth, ages, chosen = np.tile(degrees, (spins, 1)), np.zeros((spins, spins)), starts
    for place in range(spins):  # row k is the order that starts at spin k
        orders[:, place], cuts = chosen, cuts + growth[starts, chosen]
        costs += 2 ** cuts.clip(max=1000)
        growth -= 2 * joined[chosen]
        growth[starts, chosen] = np.inf
        ages += growth < degrees
        # Among equals, the spin that has waited longest keeps the bonds short.
        chosen = (growth + (growth == degrees) * spins - ages / (spins + 1)).argmin(axis=1)
    return orders[costs.argmin()]
