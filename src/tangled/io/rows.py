"""Text as rows of cells, whatever separates them."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from tangled.core.errors import TangledError

FORMULA_STARTS = ("=", "+", "-", "@")  # of a cell that a spreadsheet would run

_DELIMITERS = "\t;|, "  # the rarer first: a decimal comma may stand beside any of the others
_WIDE_DELIMITERS = str.maketrans("\xa0\u2009\u202f\u3000\uff0c\uff1b", "    ,;")
_QUOTED = r'"(?:[^"]|"")*"'
_BRACKETED = r"\([^()]*\)|\[[^\[\]]*\]|\{.*\}"
_ENCLOSED = re.compile(f"{_QUOTED}|{_BRACKETED}")
_HASH = r"#(?!N/A\b|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE)!)"  # a spreadsheet's errors are data
COMMENT_MARK = re.compile(rf"{_HASH}+|%+|//")
# Empty cells, a spreadsheet's hint, or the fence or rule of a printed table.
_NO_CONTENT = re.compile(
    r'[\s;|,"]*|\s*("?(?i:sep)=.?"?|```.*|[|+][-=+|: ]*-[-=+|: ]*|-{2,}([ |+]+-{2,})+)\s*'
)
_OPEN_QUOTE = re.compile(r'(^|[,;\t])"([^"]|"")*$')
_SPECIAL = re.compile(r"[\"'(\[{#]")
_MOST_LINES_A_CELL = 50


class Row(NamedTuple):
    """One line of a table. Empty cells at its end are left out."""

    line: int  # counted from 1
    cells: list[str]
    marked: bool = False  # it starts as a comment does

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""


def split_rows(text: str, delimiter: str | None = None, first_line: int = 1) -> list[Row]:
    """Split lines at the delimiter that most of them share, or else at their own."""
    lines = [
        (number + first_line - 1, line, _outline(line), _is_marked(line))
        for number, line in _lines(text)
    ]
    voters = [outline for _, _, outline, marked in lines if not marked]
    shared = [d for d in _DELIMITERS if sum(d in each for each in voters) > len(voters) / 2]
    order = [*shared, *_DELIMITERS]
    rows = []
    for number, line, outline, marked in lines:
        own = delimiter or next((d for d in order if d in outline), "\t")
        data, comment = (line, "") if marked or "#" not in line else _cut_comment(line, own)
        if cells := _split(data, own):
            rows.append(Row(number, cells, marked))
        if comment:
            rows.append(Row(number, [f"# {comment}"], True))
    if any(row.cell(0) and not row.marked for row in rows):
        return rows
    indent = min((_indent(row) for row in rows if not row.marked), default=0)
    return [row._replace(cells=row.cells[min(indent, _indent(row)) :]) for row in rows]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those with content. A quoted cell may run over several."""
    lines, place = text.translate(_WIDE_DELIMITERS).splitlines(), 0
    while place < len(lines):
        first, line = place + 1, lines[place]
        place += 1
        if line.count('"') % 2 and _OPEN_QUOTE.search(line):
            ahead = enumerate(lines[place : place + _MOST_LINES_A_CELL], place + 1)
            end = next((number for number, later in ahead if later.count('"') % 2), place)
            line, place = " ".join(lines[first - 1 : end]), end
        if not _NO_CONTENT.fullmatch(line):
            yield first, line


def _is_marked(line: str) -> bool:
    return bool(COMMENT_MARK.match(line.lstrip().removeprefix('"')))


def _outline(line: str) -> str:
    """The part of a line that can hold its delimiter."""
    if _SPECIAL.search(line):
        line = _ENCLOSED.sub("x", line)
        line = re.split(r"\s#\s", line)[0] if "#" in line else line
    line = line.strip(" ")
    return line.rstrip(";") if line.count(";") == 1 else line


def _cut_comment(line: str, delimiter: str) -> tuple[str, str]:
    """A name such as `run #2` starts no comment."""
    for found in re.finditer(rf"{_QUOTED}|\s{_HASH}", line):
        rest = line[found.end() :]
        spaced = delimiter == " " or not rest[:1].strip()
        if found[0][0] != '"' and (spaced or not (delimiter in rest or rest[0].isdigit())):
            return line[: found.start()], rest
    return line, ""


def _split(line: str, delimiter: str) -> list[str]:
    if _SPECIAL.search(line):
        cells = _split_with_care(line.strip() if delimiter == " " else line, delimiter)
    else:
        cells = [cell.strip() for cell in line.split(None if delimiter == " " else delimiter)]
    while cells and not cells[-1]:
        cells.pop()
    if cells and delimiter != ";":
        cells[-1] = cells[-1].removesuffix(";") if line.rstrip().endswith(";") else cells[-1]
    return cells


def _split_with_care(line: str, delimiter: str) -> list[str]:
    """Brackets keep a cell whole, as quotes do: MCTS[100,SE], (0, 1) or {'weight': 1}."""
    hidden = _ENCLOSED.sub(lambda at: at[0].replace(delimiter, "\0"), line)
    if delimiter == " ":  # a unit belongs to its heading
        hidden = re.sub(r" +(?=[(\[][A-Za-z][\w/]*[)\]])", "\0", hidden)
    try:
        pieces = next(csv.reader([hidden], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise TangledError(f"cannot split the line {line[:40]!r}: {error}") from None
    cells = [piece.replace("\0", delimiter).strip() for piece in pieces]
    return [*map(_unquote, cells)] if "'" in line else cells


def _unquote(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == "'":
        return cell[1:-1]
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell


def _indent(row: Row) -> int:
    """How many empty cells it starts with."""
    return next(place for place, cell in enumerate([*row.cells, "end"]) if cell)
