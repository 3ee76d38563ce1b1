"""Annealing schedules: H(s) = -A(s)/2 sum X + B(s)/2 sum J ZZ, with A and B in GHz."""

import math
import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.io.numerals import as_number
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import Sheet, first_where, heading_key, on_line, read_table, reading
from tangled.io.text import read_text

_PLANCK = 6.62607015e-34  # joule seconds
_GHZ_IN = {"ghz": 1.0, "hz": 1e-9, "khz": 1e-6, "mhz": 1e-3, "thz": 1e3, "radns": 0.5 / math.pi}
_GHZ_IN |= dict.fromkeys(("j", "joule", "joules"), 1e-9 / _PLANCK)
_AFTER_NAME = rf"(s|ofs)?h?(in)?({'|'.join(_GHZ_IN)})?"
_COLUMNS = {
    "s": r"s(normalized)?|(normalized)?anneal(ing)?fractions?",
    "A": f"a{_AFTER_NAME}",
    "B": f"b{_AFTER_NAME}",
}
_PLAUSIBLE_GHZ = 1e-6, 1e3  # for the largest energy, where the file states no unit


@dataclass(frozen=True, eq=False)
class Schedule:
    """A and B at points s from 0 to 1, joined by straight lines. Compared by content."""

    points: np.ndarray = field(repr=False)  # float64 [K, 3]: s, A, B

    def __post_init__(self) -> None:
        points = np.array(self.points, dtype=np.float64)
        if points.ndim != 2 or points.shape[1] != 3 or len(points) < 2:
            raise TangledError("a schedule needs at least two rows of s, A and B")
        if not np.isfinite(points).all() or (points < 0).any():
            raise TangledError("a schedule's values must be finite and not negative")
        points = np.unique(points, axis=0)
        s = points[:, 0]
        if s[0] != 0 or s[-1] != 1:
            raise TangledError(f"a schedule's s must run from 0 to 1, not {s[0]:g} to {s[-1]:g}")
        if (repeats := np.diff(s) == 0).any():
            raise TangledError(f"a schedule has two rows for s = {s[1:][repeats][0]:g}: keep one")
        object.__setattr__(self, "points", points)

    def at(self, s: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """A and B in GHz at any s from 0 to 1."""
        return self.A(s), self.B(s)

    def A(self, s: ArrayLike) -> np.ndarray:
        return self._column(1, s)

    def B(self, s: ArrayLike) -> np.ndarray:
        return self._column(2, s)

    def _column(self, number: int, s: ArrayLike) -> np.ndarray:
        if not (abs(np.asarray(s, dtype=float) - 0.5) <= 0.5).all():
            raise TangledError("a schedule's s runs from 0 to 1: ask within that")
        return np.interp(np.asarray(s, dtype=float), self.points[:, 0], self.points[:, number])

    def falls_to(self, ratio: float) -> float:
        """The s at which A first falls below `ratio` times B, or else 1."""
        s, excess = self.points[:, 0], self.points[:, 1] - ratio * self.points[:, 2]
        below = np.flatnonzero(excess < 0)
        if not len(below) or not below[0]:
            return 0.0 if len(below) else 1.0
        pair = [below[0], below[0] - 1]
        return float(np.interp(0, excess[pair], s[pair]))

    def along(self, times: ArrayLike, s: ArrayLike) -> "Schedule":
        """The schedule whose s goes through these values [K] at these rising `times` [K] from 0.

        That is how D-Wave states pauses, quenches and reverse anneals.
        """
        times, s = np.asarray(times, dtype=float), np.asarray(s, dtype=float)
        if len(times) < 2 or times[0] != 0 or not (np.diff(times) > 0).all():
            raise TangledError("an anneal's times must start at 0 and rise, in two or more points")
        moments, knots = [times], self.points[:, 0]
        for first, last, start, end in zip(s, s[1:], times, times[1:], strict=False):
            passed = knots[(knots - first) * (knots - last) < 0]
            moments.append(start + (passed - first) / (last - first or 1) * (end - start))
        fine = np.unique(np.concatenate(moments) / times[-1])
        return Schedule(np.column_stack([fine, *self.at(np.interp(fine * times[-1], times, s))]))

    def forward(self) -> "Schedule":
        """Itself, if an anneal along it can start from the ground state of H(0)."""
        if self.points[0, 1] <= self.points[0, 2]:
            raise TangledError(
                "a schedule must start with A above B, unless anneal is given a starting state: "
                "check the column order"
            )
        return self

    @cached_property
    def digest(self) -> str:
        return digest(self.points.tolist())

    def about(self) -> Record:
        """Its name if it is the usual one, and else all its points."""
        if self == default_schedule():
            return {"name": "D-Wave's fast anneal of Advantage2 system 1", "digest": self.digest}
        return {"name": "a user's own", "digest": self.digest, "points": self.points.tolist()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schedule) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


@cache
def default_schedule() -> Schedule:
    """D-Wave's published fast-anneal schedule for Advantage2 system 1."""
    return load_schedule(Path(__file__).parent / "data" / "advantage2-fast.csv")


@names_wrong_types
def load_schedule(path: str | Path | None = None) -> Schedule:
    """Read an annealing schedule, or give the default one: D-Wave's fast anneal.

    Args:
        path: A table with the columns s, A and B, by their headings or else in that order.

    Returns:
        A schedule. `A(s)` and `B(s)` are in GHz, for any s from 0 to 1, and `points` has its rows.
        `along(times, s)` gives one that pauses, quenches or runs in reverse.

    Example:
        >>> schedule = tangled.load_schedule()
        >>> schedule.A([0, 0.5]).round(2).tolist(), round(float(schedule.B(1)), 2)
        ([11.31, 0.39], 14.73)
    """
    if path is None:
        return default_schedule()
    rows = split_rows(read_text(path))
    with reading(path) as notes:
        table = read_table(rows, _COLUMNS, first_data=first_where(_has_numbers))
        if not table.by_heading and len(table.headings) != table.width:
            table.headings = []  # a title
        if not table.by_heading and len(table.headings) > len(_COLUMNS):
            raise TangledError("its headings do not say which columns to use: call them s, A and B")
        table.refuse_long_rows()
        units = {name: _unit(table, name) for name in "AB"}
        notes += table.notes()
        notes += [
            f"{table.heading(n)!r} is converted to GHz" for n in "AB" if units[n] not in ("", "ghz")
        ]
        points = np.array([_point(table, row) for row in table.rows]).reshape(-1, 3)
        schedule = Schedule(points * [1, *(_GHZ_IN[unit or "ghz"] for unit in units.values())])
        largest = schedule.points[:, 1:].max()
        if not all(units.values()) and not _PLAUSIBLE_GHZ[0] < largest < _PLAUSIBLE_GHZ[1]:
            raise TangledError(
                f"{largest:g} is hardly in GHz: state the unit, as in s,A (MHz),B (MHz)"
            )
        return schedule


def _has_numbers(row: Row) -> bool:
    return all(as_number(cell) is not None for cell in row.cells[:2]) and len(row.cells) > 1


def _point(table: Sheet, row: Row) -> list[float]:
    with on_line(row):
        return [table.number(row, name) for name in _COLUMNS]


def _unit(table: Sheet, name: str) -> str:
    """The key in `_GHZ_IN` that a column's heading states, if any."""
    heading = table.heading(name)
    if known := re.fullmatch(_COLUMNS[name], key := heading_key(heading)):
        return known[3] or ""
    words = re.findall(r"[^\W_]+(?:/ns)?", heading.casefold())
    if key[:1] == "ba"["AB".index(name)] and len(words[0]) == 1:
        raise TangledError(f"{heading!r} stands where {name} should: call the columns s, A and B")
    stated = [word for word in map(heading_key, words[1:]) if word not in ("s", "h", "in", "of")]
    if stated and stated[-1] in _GHZ_IN and not re.search(r"π|\bpi\b|2pi|hbar|ħ", heading):
        return stated[-1]
    if stated and (len(words[0]) == 1 or re.search(r"[(\[/]", heading)):
        raise TangledError(f"the unit of {heading!r} is unknown: use GHz, MHz, joules or rad/ns")
    return ""


def integral(s: np.ndarray, values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The integral from s[0] to each of `ends` of the broken line through (s, values)."""
    at_points = np.append(0, np.cumsum(np.diff(s) * (values[1:] + values[:-1]) / 2))
    left = np.clip(np.searchsorted(s, ends) - 1, 0, len(s) - 1)
    return at_points[left] + (ends - s[left]) * (values[left] + np.interp(ends, s, values)) / 2
