"""The Bradley-Terry fit, in logits, with errors that are measured from the results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from tangled.arena.elimination import Elimination
from tangled.arena.matches import POINTS, surplus_by_draw
from tangled.core.workers import slices

_LITTLE = 0.1  # in logits: so near, the curvature of an earlier step still serves
_BLOCK = 256  # columns of the covariance that are held at once


class Covariance(NamedTuple):
    """Of K coefficients, from the luck of the games. As a matrix it could take gigabytes."""

    information: Elimination
    scatter: sparse.csr_array  # [K, K]: the covariance of the likelihood's gradient

    def variances(self, sums: sparse.csr_array) -> np.ndarray:
        """[R]: of the weighted `sums` [R, K] of the coefficients."""
        blocks = (sums[piece].T.toarray("C") for piece in slices(sums.shape[0], _BLOCK))
        solved = map(self.information.solve, blocks)
        return np.concatenate([np.einsum("kr,kr->r", x, self.scatter @ x) for x in solved])


class Fit(NamedTuple):
    """K coefficients, and how well they are known."""

    values: np.ndarray  # [K]
    covariance: Covariance
    by_draw: np.ndarray  # [D, K]: about what each draw of the referee alone would add to them


def fit(design: sparse.csr_array, strata: Sequence[np.ndarray], copies: np.ndarray) -> Fit:
    """A match's logit is its row of `design` [M, K] times the coefficients.

    Its `strata` [S, D, 3] are as a Match's. `copies` [M] is 0 unless a match repeats its games.
    """
    seats = [each.sum(axis=1) for each in strata]
    counts = np.array([each.sum(axis=0) for each in seats])
    games, points = counts.sum(axis=1), counts @ POINTS

    def likelihood(trial: np.ndarray) -> float:
        return points @ log_expit(design @ trial) + (games - points) @ log_expit(-design @ trial)

    def weighted(weights: np.ndarray) -> sparse.csr_array:
        return (design.T @ sparse.diags_array(weights) @ design).tocsr()

    values, moved = np.zeros(design.shape[1]), np.inf
    for _ in range(500):  # Newton's method, with steps halved until they gain
        expected = expit(design @ values)
        spread = expected * expit(-design @ values)
        if moved > _LITTLE:
            information, moved = Elimination(weighted(games * spread)), 0.0
        step = information.solve(design.T @ (points - games * expected)[:, None])[:, 0]
        while abs(step).max() > _LITTLE and likelihood(values + step) < likelihood(values):
            step /= 2
        values, moved = values + step, moved + abs(step).max()
        if abs(step).max() < 1e-10:
            break
    information = Elimination(weighted(games * spread))
    # Draws and the seats make results vary less than the model assumes, so variances are measured
    # in each seat. One game's worth of the model's own keeps them above 0. Repeats count once.
    measured = np.array([*map(_squares, seats)]) + spread
    variances = np.where(copies > 0, games * copies * spread, measured)
    surplus = np.zeros((max(each.shape[1] for each in strata), len(strata)))
    for column, each in zip(surplus.T, strata, strict=True):
        column[: each.shape[1]] = surplus_by_draw(each) if each.shape[1] > 1 else 0
    by_draw = len(surplus) * information.solve(design.T @ surplus.T).T
    return Fit(values, Covariance(information, weighted(variances)), by_draw)


def _squares(seats: np.ndarray) -> float:
    """The squared distances of games' points from their seat's mean, for counts [S, 3]."""
    played = seats[seats.any(axis=1)]
    return float((played @ POINTS**2 - (played @ POINTS) ** 2 / played.sum(axis=1)).sum())
