"""The flaws that fit measured scores best, and how well the scores fix them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import fdtri

from tangled.core.records import Record
from tangled.physics.exact.noisy import FLAWLESS, FLAWS
from tangled.studies.calibration.predictions import Predictions

_LEAST_ERROR = 0.005  # of a prediction, from its steps and its interpolation
_RESAMPLES = 400
_PRICE = 2.0  # of each flaw that is present, in the loss: Akaike's
_CONFOUNDING = 0.7  # the correlation between two flaws at which the data mix them up


@dataclass(frozen=True)
class FittedFlaws:
    """For N measured scores."""

    parameters: dict[str, Record]  # each flaw's `value`, `low` and `high`
    fitted: np.ndarray  # [N]
    fitted_errors: np.ndarray  # [N]: from the simulation's own draws
    held_out: np.ndarray  # [N]: by a fit without that state's symmetry class
    confounded: list[tuple[str, str]]
    warnings: list[str]


def fit(
    model: Predictions, scores: np.ndarray, errors: np.ndarray, classes: np.ndarray, seed: int
) -> FittedFlaws:
    """Least squares, in which a symmetry class counts once, since its states share their luck.

    A flaw is absent from the best fit unless it improves that by more than chance would.
    `scores`, `errors` and `classes` are [N].
    """
    groups = [np.flatnonzero(classes == each) for each in np.unique(classes)]
    shape, shares = model.grid.shape, 1 / np.bincount(classes)[classes]
    axes, freedom = model.grid.axes(shape), max(len(groups) - len(model.grid.flaws), 1)
    values = np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(FLAWS), -1).T
    prices = _PRICE * (values != [getattr(FLAWLESS, name) for name in FLAWS]).sum(axis=1)
    # Weights rest neither on the flaws, which could then win by being unsure, nor on the scores.
    usual = (model.errors**2).mean(axis=(1, 2, 3))
    known = np.nan_to_num(errors) ** 2 + _LEAST_ERROR**2 + usual
    variances = known + shares @ usual / len(groups)
    losses, lucks = np.stack([_loss(model, rows, scores, variances) for rows in groups], axis=1)
    simulated, expected = (shares @ (each / variances) / len(groups) for each in (usual, known))

    def scaled(loss: np.ndarray, surest: float) -> np.ndarray:
        """[G]: in units of the scatter about the best fit, or of the known errors if more."""
        return (loss - surest).clip(min=0) / max(surest / freedom + simulated, expected)

    def cautious(loss: np.ndarray, luck: np.ndarray) -> tuple[np.intp, float]:
        """The best point and the least loss, where none wins by the luck of a few draws."""
        loss = loss + luck.clip(min=0) ** 0.5
        return (scaled(loss, loss.min()) + prices).argmin(), loss.min()

    total, luck = (each.sum(axis=0, dtype=np.float64) for each in (losses, lucks))
    best, surest = cautious(total, luck)
    fitted, unsure = _at(model, groups, [best] * len(groups))
    others = [cautious(total - own, luck - its)[0] for own, its in zip(losses, lucks, strict=True)]
    held_out, _ = _at(model, groups, others)

    excess, limit = scaled(total, surest).reshape(shape), float(fdtri(1, freedom, 0.95))
    spans = _spans(excess <= limit, losses, seed)
    parameters = {
        name: {"value": value, "low": min(value, axis[low]), "high": max(value, axis[high])}
        for name, value, axis, (low, high) in zip(
            FLAWS, values[best].tolist(), [axis.tolist() for axis in axes], spans, strict=True
        )
        if name in model.grid.flaws
    }
    confounded = [*_confounded(excess, limit, spans)]
    warnings = [f"the data cannot tell {one} from {other}" for one, other in confounded]
    warnings += _open_ends(axes, spans)
    return FittedFlaws(parameters, fitted, unsure**0.5, held_out, confounded, warnings)


def _loss(
    model: Predictions, rows: np.ndarray, scores: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """[2, G]: the loss, and its variance from the luck of the simulation's own draws.

    The loss is less the predictions' variances, or that luck would count against larger flaws.
    """
    means, unsure = model.everywhere(rows)
    misses, unsure = ((scores[rows, None] - means) ** 2, unsure) / variances[rows, None]
    parts = misses - unsure, 4 * unsure * (misses - unsure).clip(min=0) + 2 * unsure**2
    return np.array([part.mean(axis=0) for part in parts], dtype=np.float32)


def _at(model: Predictions, groups: list[np.ndarray], points: list) -> np.ndarray:
    """[2, N]: the means and their variances, with each group at its own point."""
    found = np.empty((2, len(model.means)))
    for rows, point in zip(groups, points, strict=True):
        found[:, rows] = [each[:, point] for each in model.everywhere(rows)]
    return found


def _spans(plausible: np.ndarray, losses: np.ndarray, seed: int) -> list[tuple[int, int]]:
    """The places on each axis of a 95% interval, which holds two kinds of interval.

    The profile of the loss trusts the variances, and a bootstrap needs many classes.
    """
    count, shape = len(losses), plausible.shape
    picks = np.random.default_rng(seed).multinomial(count, [1 / count] * count, _RESAMPLES)
    refits = np.unravel_index((picks.astype(np.float32) @ losses).argmin(axis=1), shape)
    spans = []
    for profile, resampled, size in zip(np.nonzero(plausible), refits, shape, strict=True):
        ends = np.append(profile, np.percentile(resampled, [2.5, 97.5]))
        spans.append((max(int(ends.min()) - 1, 0), min(int(ends.max()) + 1, size - 1)))
    return spans


def _confounded(
    excess: np.ndarray, limit: float, spans: list[tuple[int, int]]
) -> list[tuple[str, str]]:
    """The pairs of flaws of which one can stand in for the other."""
    places = np.indices(excess.shape).reshape(len(FLAWS), -1)
    covariance = np.cov(places, aweights=np.exp(-2 * excess.ravel() / limit), ddof=0)
    spreads = (covariance.diagonal() + 1) ** 0.5  # a flaw that is fixed to one step is not mixed up
    free = [span == (0, size - 1) for span, size in zip(spans, excess.shape, strict=True)]
    # Some error is needed, and either kind alone would do.
    either = spans[0][0] == spans[1][0] == 0 and excess[0, 0].min() > limit
    return [
        (FLAWS[one], FLAWS[other])
        for one, other in combinations(np.flatnonzero(np.array(excess.shape) > 1), 2)
        if abs(covariance[one, other]) > _CONFOUNDING * spreads[one] * spreads[other]
        or (free[one] and free[other])
        or (either and other == 1)
    ]


def _open_ends(axes: list[np.ndarray], spans: list[tuple[int, int]]) -> list[str]:
    found = []
    for name, axis, (low, high) in zip(FLAWS, axes, spans, strict=True):
        if len(axis) == 1:
            continue
        if (low, high) == (0, len(axis) - 1):
            found.append(f"the data do not fix {name} anywhere from {axis[0]:g} to {axis[-1]:.2g}")
        elif high == len(axis) - 1 or (low == 0 and axis[0] > 0):
            end = axis[0] if high < len(axis) - 1 else axis[-1]
            found.append(f"{name} may lie beyond {end:.2g}, where the search ends")
    return found
