"""Annealing schedules: H(s) = -A(s)/2 sum X + B(s)/2 sum J ZZ, with A and B in GHz."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from tangled.core import text
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.seeding import digest

_UNIT = r"(s|ofs)?(in)?([kmgt]?hz|j|joules?)?"
_COLUMNS = {"s": r"s|(normalized)?anneal(ing)?fractions?", "A": f"a{_UNIT}", "B": f"b{_UNIT}"}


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
        s, a, _ = points.T
        if s[0] != 0 or s[-1] != 1:
            raise TangledError(f"a schedule's s must run from 0 to 1, not {s[0]:g} to {s[-1]:g}")
        if (repeats := np.diff(s) == 0).any():
            raise TangledError(f"a schedule has two rows for s = {s[1:][repeats][0]:g}: keep one")
        if a[0] <= points[0, 2]:
            raise TangledError("a schedule must start with A above B: check the column order")
        object.__setattr__(self, "points", points)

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


def load_schedule(path: str | Path) -> Schedule:
    """Read the columns s, A and B (in GHz), by their headings or else in that order."""
    rows = text.split_rows(text.read_text(path))
    if found := text.find_header(rows, _COLUMNS):
        header, places = found
        for name in "AB":
            heading = rows[header].fields[places[name]]
            if not text.plain_name(heading).endswith(("ghz", "s", name.lower())):
                raise TangledError(f"{path}: the column {heading!r} must be in GHz: convert it")
        rows, columns = text.rows_below(rows, header), list(places.values())
    else:
        columns = [0, 1, 2]
        while rows and any(text.as_number(field) is None for field in rows[0].fields[:2]):
            rows = rows[1:]
    points = [
        [
            text.parse_number(text.cell(row, place), f"{path}, line {row.line}: {name}")
            for name, place in zip(_COLUMNS, columns, strict=True)
        ]
        for row in rows
    ]
    try:
        return Schedule(np.array(points))
    except TangledError as error:
        raise TangledError(f"{path}: {error}") from None


def integral(s: np.ndarray, values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The integral from 0 to each of `ends` of the broken line through (s, values)."""
    at_points = np.append(0, np.cumsum(np.diff(s) * (values[1:] + values[:-1]) / 2))
    left = np.clip(np.searchsorted(s, ends) - 1, 0, len(s) - 1)
    return at_points[left] + (ends - s[left]) * (values[left] + np.interp(ends, s, values)) / 2
