"""A run's games.csv, read back."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.workers import slices
from tangled.io.numerals import parse_count
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import Sheet, heading_key, on_line, read_table, reading
from tangled.io.text import read_text

GAMES = "games.csv"
_COLUMNS = ["red", "blue", "game", "moves", "state", "red_vertex", "blue_vertex", "winner"]
_COLUMNS += ["referee_draw", "approx_winner"]
_NEEDED, _WINNERS = ("red", "blue", "game", "moves", "winner"), ("red", "blue", "draw")
_MOST_BYTES, _PIECE = 500 * 10**6, 5000
_NOT_PLAIN = re.compile(r"['%;/]|(?m:^\"?#)")  # quoted formulas, comments, other separators


def read_games(path: Path) -> Iterator[Record]:
    """A piece at a time, so that a million games need little memory."""
    lines, header = read_text(path, _MOST_BYTES).splitlines(), list[Row]()
    keys = {name: heading_key(name) for name in _COLUMNS}
    needed = {name: keys[name] for name in _NEEDED}
    with reading(path):
        for piece in slices(max(len(lines), 1), _PIECE):
            rows = header and _as_written(lines[piece], piece.start + 1, len(header[0].cells))
            rows = header + (rows or split_rows("\n".join(lines[piece]), None, piece.start + 1))
            table = read_table(rows, needed, keys, first_data=len, is_data=_has_moves)
            if not table.by_heading:
                raise TangledError(f"it needs the columns {', '.join(_NEEDED)}: check its header")
            header = [Row(0, table.headings)]
            yield from _games(table)


def _as_written(lines: list[str], first_line: int, width: int) -> list[Row]:
    """Far quicker than `split_rows`, but none unless all are plain rows of our own writing."""
    if _NOT_PLAIN.search("\n".join(lines)):
        return []
    rows = [*map(Row, count(first_line), csv.reader(lines))]
    return rows if all(len(row.cells) == width and row.cells[0] for row in rows) else []


def _has_moves(row: Row) -> bool:
    return len(row.cells) >= len(_NEEDED)


def _games(table: Sheet) -> Iterator[Record]:
    """Equal cells are read once, and share their memory."""
    names, columns = [name for name in _COLUMNS if name in table.places], []
    for name in names:
        cells = [row.cell(table.places[name]) for row in table.rows]
        firsts = dict(zip(cells[::-1], table.rows[::-1], strict=True))
        values = {cell: _value(name, cell.strip(), row) for cell, row in firsts.items()}
        columns.append(map(values.get, cells))
    return map(dict, map(partial(zip, names), zip(*columns, strict=True)))


def _value(name: str, cell: str, row: Row) -> str | int:
    if name.endswith(("game", "_vertex", "_draw")):
        if cell.isdecimal():
            return int(cell)
        with on_line(row):
            return parse_count(cell, name)
    if name.endswith("winner") and (cell := cell.lower()) not in _WINNERS:
        raise TangledError(f"line {row.line}: the {name} is red, blue or draw, not {cell!r}")
    return cell


def is_misjudged(game: Record) -> bool:
    return game.get("approx_winner", game["winner"]) != game["winner"]
