"""The one reader of tables. Each row and column is used, reported as skipped, or refused."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tangled.core.errors import TangledError
from tangled.core.progress import note
from tangled.io.numerals import ONE_COMMA_GROUP, as_number, require_numeral
from tangled.io.rows import COMMENT_MARK, Row

_MOST_LISTED = 6
_MOST_ROWS_ABOVE_HEADER = 200


@dataclass
class Sheet:
    """Rows of data, and where each wanted column stands in them."""

    rows: list[Row]
    places: dict[str, int]
    headings: list[str]  # empty if there are none
    by_heading: bool  # or else the columns stand in the usual order
    skipped: list[str]  # notes on the rows that are no data

    def cell(self, row: Row, column: str) -> str:
        return row.cell(self.places[column]) if column in self.places else ""

    def heading(self, column: str) -> str:
        return Row(0, self.headings).cell(self.places[column])

    def number(self, row: Row, column: str) -> float:
        """A comma marks decimals, unless other numbers in the table have a point."""
        cell = self.cell(row, column)
        thousands = ONE_COMMA_GROUP.fullmatch(cell) and self._has_points
        return require_numeral(cell.replace(",", "") if thousands else cell, column)

    @cached_property
    def _has_points(self) -> bool:
        cells = (row.cell(place) for row in self.rows for place in self.places.values())
        return any("." in cell and as_number(cell) is not None for cell in cells)

    @property
    def width(self) -> int:
        return max((len(row.cells) for row in self.rows), default=0)

    def refuse_long_rows(self) -> None:
        """Their cells may have moved into the wrong columns."""
        width = len(self.headings) or min((len(row.cells) for row in self.rows), default=0)
        for row in self.rows:
            extra = row.cells[max(width, len(self.places)) :]
            if any(as_number(cell) is not None for cell in extra):
                others = "the header" if self.headings else "another row"
                raise TangledError(
                    f"line {row.line}: the row is longer than {others}; quote a number that has "
                    "a decimal comma or thousands, and give each column a heading"
                )

    def notes(self) -> list[str]:
        """All that was skipped or assumed."""
        header, found = Row(0, self.headings), list(self.skipped)
        unused = [place for place in range(self.width) if place not in self.places.values()]
        if unused:
            names = (repr(header.cell(at)) if header.cell(at) else str(at + 1) for at in unused)
            found.append(f"columns that are not used: {listing(names)}")
        if not self.by_heading and len(self.places) > 2:
            found.append(f"the columns are read in the order {', '.join(self.places)}")
        return found


def read_table(
    rows: Sequence[Row],
    required: Mapping[str, str],
    optional: Mapping[str, str] = {},
    *,
    first_data: Callable[[list[Row]], int],
    is_data: Callable[[Row], bool] | None = None,
    is_header: Callable[[Row, list[Row]], bool] = lambda row, below: True,
) -> Sheet:
    """Columns are patterns for a whole `heading_key`. Without a header, they stand in this order.

    Where no row has the `required` headings, `first_data` says how many rows are titles.
    `is_data` may claim a row that starts as a comment does, and `is_header` may reject a header.
    """
    body, skipped = without_comments(rows, is_data)
    patterns = {**required, **optional}
    for start, header in _possible_headers(rows, body):
        places = _places(header, required, patterns)
        if places and is_header(header, body[start:]):
            break
    else:
        start, places = first_data(body), {}
        header = body[start - 1] if 0 < start < len(body) else Row(0, [])
        header = header if len(header.cells) >= len(required) else Row(0, [])
    repeats = [row for row in body[start:] if row.cells == header.cells]  # in joined files
    data = [row for row in body[start:] if row.cells != header.cells]
    above = [row for row in body[:start] if not (places and row.line == header.line)]
    skipped += lines_note("read as a title or header", above + repeats)
    headings = header.cells
    if _has_row_numbers(headings, data):
        headings, places = ["", *headings], {name: place + 1 for name, place in places.items()}
    in_order = {name: place for place, name in enumerate(patterns)}
    return Sheet(data, places or in_order, headings, bool(places), skipped)


def without_comments(
    rows: Sequence[Row], is_data: Callable[[Row], bool] | None = None
) -> tuple[list[Row], list[str]]:
    """The other rows, and a note. A mark before a name that the table has makes a comment."""
    marked = [row for row in rows if row.marked]
    if is_data and marked:
        known = {cell.casefold() for row in rows if not row.marked for cell in row.cells}
        bare = {row.line: COMMENT_MARK.sub("", row.cell(0), count=1) for row in marked}
        marked = [
            row
            for row in marked
            if not bare[row.line][:1].strip()
            or bare[row.line].casefold() in known
            or not is_data(row)
        ]
    comments = {row.line for row in marked}
    kept = [row for row in rows if not (row.marked and row.line in comments)]
    return kept, lines_note("comments are skipped", marked)


def _possible_headers(rows: Sequence[Row], body: list[Row]) -> Iterator[tuple[int, Row]]:
    """Each with the place in `body` of the row after it. numpy writes a header as a comment."""
    width = max((len(row.cells) for row in body[-_MOST_ROWS_ABOVE_HEADER:]), default=0)
    yield from enumerate(body[:_MOST_ROWS_ABOVE_HEADER], 1)
    for row in reversed([row for row in rows if body and row.line < body[0].line]):
        cells = [COMMENT_MARK.sub("", row.cell(0), count=1).strip(), *row.cells[1:]]
        cells = cells[1:] if not cells[0] and len(cells) > width else cells
        if len(cells) == width:
            yield 0, Row(row.line, cells)


def _places(header: Row, required: Iterable[str], patterns: Mapping[str, str]) -> dict[str, int]:
    keys = [*map(heading_key, header.cells)]
    found = {
        name: [place for place, key in enumerate(keys) if re.fullmatch(pattern, key)]
        for name, pattern in patterns.items()
    }
    if not all(found[name] for name in required):
        return {}
    for name, places in found.items():
        exact = [place for place in places if keys[place] == heading_key(name)]
        found[name] = exact or places
        if len(found[name]) > 1:
            both = " and ".join(repr(header.cells[place]) for place in found[name][:2])
            raise TangledError(f"line {header.line} has two columns for {name}, {both}: keep one")
    return {name: places[0] for name, places in found.items() if places}


def _has_row_numbers(headings: list[str], rows: list[Row]) -> bool:
    """R gives that column no heading."""
    longer = headings and len(rows) > 1 and all(len(r.cells) == len(headings) + 1 for r in rows)
    return bool(longer) and all(row.cell(0) == str(n) for n, row in enumerate(rows, 1))


def heading_key(heading: str) -> str:
    """Without case, spacing or punctuation. A percentage is not the count of the same name."""
    return re.sub(r"[^\w%]+|_", "", unicodedata.normalize("NFKC", heading).casefold())


def first_where(test: Callable[[Row], bool]) -> Callable[[list[Row]], int]:
    """A `first_data` for `read_table`."""
    return lambda rows: next((place for place, row in enumerate(rows) if test(row)), len(rows))


def listing(words: Iterable[object]) -> str:
    found = [*map(str, words)]
    rest = len(found) - _MOST_LISTED
    return ", ".join(found[:_MOST_LISTED]) + f" and {rest:,} more" * (rest > 0)


def lines_note(what: str, rows: Sequence[Row]) -> list[str]:
    lines = listing(row.line for row in rows)
    return [f"{what}: line{'s' * (len(rows) > 1)} {lines}"] if rows else []


@contextmanager
def reading(path: str | Path) -> Iterator[list[str]]:
    """Errors in the block name the file. The notes that it adds are printed at its end."""
    notes: list[str] = []
    try:
        yield notes
    except TangledError as error:
        raise TangledError(f"{path}{', ' if str(error)[:5] == 'line ' else ': '}{error}") from None
    for each in notes:
        note(f"{path}: {each}")


@contextmanager
def on_line(row: Row) -> Iterator[None]:
    """Errors in the block name the row."""
    try:
        yield
    except TangledError as error:
        raise TangledError(f"line {row.line}: {error}") from None
