"""A square table of numbers, perhaps with labels above it and to its left."""

from typing import NamedTuple

import numpy as np

from tangled.core.errors import TangledError
from tangled.io.numerals import as_number, require_numeral
from tangled.io.rows import Row
from tangled.io.sheets import lines_note, on_line


class WrongShape(TangledError):
    """The rows make no matrix of the size that is wanted."""

    def __init__(self, shape: str) -> None:
        super().__init__(f"the matrix is {shape}: make it square")
        self.shape = shape


class Matrix(NamedTuple):
    """Its rows and its columns are in one order."""

    entries: np.ndarray  # [n, n]
    labels: list[str]  # empty if there are none
    notes: list[str]


def read_matrix(rows: list[Row], size: int, blank: float | None = None) -> Matrix:
    """From the last `size` rows. An empty cell is `blank`, or else an error."""
    above, body = rows[:-size], rows[-size:]
    widths = [len(row.cells) for row in body]
    for row in body if blank is None else ():
        if len(row.cells) != widths[0]:
            raise TangledError(
                f"line {row.line} has {len(row.cells)} entries, and line {body[0].line} has "
                f"{widths[0]}: give each row {size}"
            )
    firsts, width = [row.cell(0) for row in body], max(widths, default=0)
    left = firsts if are_labels(firsts) and (width > size or _are_words(firsts)) else []
    top = above[-1].cells[-size:] if above and len(above[-1].cells) - size in (0, 1) else []
    top = top if are_labels(top) else []
    titles = above[:-1] if top else above
    extra = [row for row in titles if not _are_words(row.cells)]
    shape = len(body) + len(extra), width - bool(left)
    if shape[0] != size or shape[1] > size or (shape[1] < size and blank is None):
        raise WrongShape(f"{shape[0]} by {shape[1]}")
    entries = np.array([_entries(row, bool(left), size, blank) for row in body])
    labels = left or top
    if left and top and sorted(left) == sorted(top):
        entries = entries[:, [top.index(label) for label in left]]
    elif left and top and not _count_up(top):
        if not _count_up(left):
            raise TangledError("the matrix's rows and columns differ in their labels: correct one")
        labels = top
    return Matrix(entries, labels, lines_note("read as a title", titles))


def _entries(row: Row, first: int, size: int, blank: float | None) -> list[float]:
    cells = [row.cell(place) for place in range(first, first + size)]
    with on_line(row):
        numbers = {
            cell: require_numeral(cell, "an entry") if cell or blank is None else blank
            for cell in dict.fromkeys(cells)
        }
    return [numbers[cell] for cell in cells]


def are_labels(cells: list[str]) -> bool:
    """Distinct words or whole numbers, which no row of correlations or of links is."""
    numbers = [number for number in map(as_number, cells) if number is not None]
    return len({*cells} - {""}) == len(cells) > 1 and all(each.is_integer() for each in numbers)


def _are_words(cells: list[str]) -> bool:
    return sum(as_number(cell) is None for cell in cells if cell) >= len(cells) / 2


def _count_up(labels: list[str]) -> bool:
    return any(labels == [str(first + n) for n in range(len(labels))] for first in (0, 1))
