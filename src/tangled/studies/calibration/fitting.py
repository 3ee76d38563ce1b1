"""The flaws that fit measured scores best, and how well the scores fix them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import brentq
from scipy.special import fdtri

from tangled.core.records import Record
from tangled.physics.exact.noisy import FLAWS
from tangled.studies.calibration.predictions import SHAPE, Predictions

_LEAST_ERROR = 0.005  # of a prediction, from its steps and its interpolation
_ROUNDS, _RESAMPLES = 3, 400
_ENTANGLED = 0.7  # the correlation between two flaws at which the data mix them up


@dataclass(frozen=True)
class Fit:
    """For N measured scores."""

    parameters: dict[str, Record]  # each flaw's `value`, `low` and `high`
    fitted: np.ndarray  # [N]
    fitted_errors: np.ndarray  # [N]: from the simulation's own draws
    held_out: np.ndarray  # [N]: by a fit without that state's symmetry class
    confounded: list[tuple[str, str]]
    warnings: list[str]


def fit(
    model: Predictions, scores: np.ndarray, errors: np.ndarray, classes: np.ndarray, seed: int
) -> Fit:
    """Least squares, in which a symmetry class counts once, since its states share their luck.

    `scores`, `errors` and `classes` are [N].
    """
    groups = [np.flatnonzero(classes == each) for each in np.unique(classes)]
    freedom, shares = max(len(groups) - len(FLAWS), 1), 1 / np.bincount(classes)[classes]
    stated = np.nan_to_num(errors) ** 2 + _LEAST_ERROR**2
    variances = stated + np.var(scores - model.means.mean(axis=(1, 2, 3)))
    for _ in range(_ROUNDS):
        losses = np.array([_loss(model, rows, scores, variances) for rows in groups])  # [K, G]
        total = losses.sum(axis=0, dtype=np.float64)
        fitted, unsure = _at(model, groups, [total.argmin()] * len(groups))
        variances = stated + _scatter((scores - fitted) ** 2, stated, unsure, shares, freedom)
    held_out, _ = _at(model, groups, [(total - own).argmin() for own in losses])

    excess, limit = (total - total.min()).reshape(SHAPE), float(fdtri(1, freedom, 0.95))
    spans = _spans(excess <= limit, losses, seed)
    best, axes = np.unravel_index(total.argmin(), SHAPE), model.grid.axes()
    parameters = {
        name: {"value": float(axis[at]), "low": float(axis[low]), "high": float(axis[high])}
        for name, axis, at, (low, high) in zip(FLAWS, axes, best, spans, strict=True)
    }
    confounded = [*_confounded(excess, limit, spans)]
    warnings = [f"the data cannot tell {one} from {other}" for one, other in confounded]
    warnings += _open_ends(axes, spans)
    return Fit(parameters, fitted, unsure**0.5, held_out, confounded, warnings)


def _loss(
    model: Predictions, rows: np.ndarray, scores: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """[G]. Without the predictions' own variances, their luck would count against larger flaws."""
    means, unsure = model.everywhere(rows)
    squares = (scores[rows, None] - means) ** 2 / (variances[rows, None] + unsure)
    return squares.mean(axis=0, dtype=np.float32)


def _at(model: Predictions, groups: list[np.ndarray], points: list) -> np.ndarray:
    """[2, N]: the means and their variances, with each group at its own point."""
    found = np.empty((2, len(model.means)))
    for rows, point in zip(groups, points, strict=True):
        found[:, rows] = [each[:, point] for each in model.everywhere(rows)]
    return found


def _scatter(
    squares: np.ndarray, stated: np.ndarray, unsure: np.ndarray, shares: np.ndarray, freedom: int
) -> np.ndarray:
    """[N]: the variance that must be added to explain the residuals' `squares`.

    Half of it goes to all states alike, and half to those that vary from draw to draw.
    """
    shape = 1 + unsure / (unsure.mean() + 1e-12)

    def surplus(added: float) -> float:
        return float(shares @ (squares / (stated + unsure + added * shape))) - freedom

    most = float(shares @ squares)
    return shape * (brentq(surplus, 0, most) if surplus(0) > 0 else 0)


def _spans(plausible: np.ndarray, losses: np.ndarray, seed: int) -> list[tuple[int, int]]:
    """The places on each axis of a 95% interval, which holds two kinds of interval.

    The profile of the loss trusts the variances, and a bootstrap needs many classes.
    """
    count = len(losses)
    picks = np.random.default_rng(seed).multinomial(count, [1 / count] * count, _RESAMPLES)
    refits = np.unravel_index((picks.astype(np.float32) @ losses).argmin(axis=1), SHAPE)
    spans = []
    for profile, resampled, size in zip(np.nonzero(plausible), refits, SHAPE, strict=True):
        ends = np.append(profile, np.percentile(resampled, [2.5, 97.5]))
        spans.append((max(int(ends.min()) - 1, 0), min(int(ends.max()) + 1, size - 1)))
    return spans


def _confounded(
    excess: np.ndarray, limit: float, spans: list[tuple[int, int]]
) -> list[tuple[str, str]]:
    """The pairs of flaws of which one can stand in for the other."""
    places = np.indices(SHAPE).reshape(len(FLAWS), -1)
    covariance = np.cov(places, aweights=np.exp(-2 * excess.ravel() / limit), ddof=0)
    spreads = (covariance.diagonal() + 1) ** 0.5  # a flaw that is fixed to one step is not mixed up
    free = [span == (0, size - 1) for span, size in zip(spans, SHAPE, strict=True)]
    # Some error is needed, and either kind alone would do.
    either = spans[0][0] == spans[1][0] == 0 and excess[0, 0].min() > limit
    return [
        (FLAWS[one], FLAWS[other])
        for one, other in combinations(range(len(FLAWS)), 2)
        if abs(covariance[one, other]) > _ENTANGLED * spreads[one] * spreads[other]
        or (free[one] and free[other])
        or (either and other == 1)
    ]


def _open_ends(axes: list[np.ndarray], spans: list[tuple[int, int]]) -> list[str]:
    found = []
    for name, axis, (low, high) in zip(FLAWS, axes, spans, strict=True):
        if (low, high) == (0, len(axis) - 1):
            found.append(f"the data do not fix {name} anywhere from {axis[0]:g} to {axis[-1]:.2g}")
        elif high == len(axis) - 1 or (low == 0 and axis[0] > 0):
            end = axis[0] if high < len(axis) - 1 else axis[-1]
            found.append(f"{name} may lie beyond {end:.2g}, where the search ends")
    return found
