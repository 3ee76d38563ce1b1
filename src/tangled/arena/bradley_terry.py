"""The Bradley-Terry fit, in logits, with errors that are measured from the results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, log_expit

from tangled.arena.matches import POINTS, surplus_by_draw


class Fit(NamedTuple):
    """K coefficients, and how well they are known."""

    values: np.ndarray  # [K]
    covariance: np.ndarray  # [K, K]: from the luck of the games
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
        return design.T @ sparse.diags_array(weights) @ design

    values = np.zeros(design.shape[1])
    for _ in range(500):  # Newton's method, with steps halved until they gain
        expected = expit(design @ values)
        spread = expected * expit(-design @ values)
        factors = linalg.lu_factor(weighted(games * spread).toarray().T, overwrite_a=True)
        step = linalg.lu_solve(factors, design.T @ (points - games * expected))
        while likelihood(values + step) < likelihood(values):
            step /= 2
        values += step
        if abs(step).max() < 1e-10:
            break
    # Draws and the seats make results vary less than the model assumes, so variances are measured
    # in each seat. One game's worth of the model's own keeps them above 0. Repeats count once.
    measured = np.array([*map(_squares, seats)]) + spread
    variances = np.where(copies > 0, games * copies * spread, measured)
    surplus = np.zeros((max(each.shape[1] for each in strata), len(strata)))
    for column, each in zip(surplus.T, strata, strict=True):
        column[: each.shape[1]] = surplus_by_draw(each)
    inverse = linalg.lu_solve(factors, np.eye(len(values)).T, overwrite_b=True).T
    covariance = inverse @ (weighted(variances) @ inverse)
    return Fit(values, covariance, len(surplus) * surplus @ design @ inverse)


def _squares(seats: np.ndarray) -> float:
    """The squared distances of games' points from their seat's mean, for counts [S, 3]."""
    played = seats[seats.any(axis=1)]
    return float((played @ POINTS**2 - (played @ POINTS) ** 2 / played.sum(axis=1)).sum())
