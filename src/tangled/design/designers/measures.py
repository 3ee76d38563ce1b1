"""How well a designer did: its best ten over time, and the regret of its pick."""

import heapq
from statistics import fmean

from tangled.core.intervals import mean_interval
from tangled.core.records import Record

_TOP = 10


def top_ten(keys: list[int], values: list[float | None]) -> Record:
    """The mean of the ten best distinct designs at the end, and its mean over all calls.

    The second is the area under the curve of Gao et al. (2022), from the first design that works.
    """
    best: list[float] = []
    seen, curve = set(), []
    for key, value in zip(keys, values, strict=True):
        if value is not None and key not in seen:
            seen.add(key)
            (heapq.heappush if len(best) < _TOP else heapq.heappushpop)(best, value)
        curve += [fmean(best)] if best else []
    return {"top_ten": curve[-1] if curve else None, "top_ten_auc": fmean(curve) if curve else None}


def regret(picks: list[tuple[str, list]], others: list, optimum: float | None) -> list[Record]:
    """How far the true values of each kind of pick lie below the best known. None is no value."""
    values = [value for _, own in [*picks, ("", others)] for value in own if value is not None]
    best, rows = max(values) if optimum is None else max(optimum, *values), []
    for name, own in picks:
        # A pick that the truth cannot judge counts as the worst that it could.
        found = [best - (min(values) if value is None else value) for value in own]
        low, high = mean_interval(found)
        rows.append(
            {"reward": name, "regret": fmean(found), "low": max(low, 0), "high": high}
            | {"by_seed": found, "unjudged": own.count(None)}
        )
    return rows
