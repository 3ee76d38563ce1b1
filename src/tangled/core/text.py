"""Text files as people really save them. Every reader of user files starts here."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tangled.core.errors import TangledError
from tangled.core.paths import user_path
from tangled.core.storage import FORMULA_STARTS

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LOOKALIKES = str.maketrans(
    {"\ufeff": "", "\u200b": "", "\x1a": "", "\u2212": "-", "\u201c": '"', "\u201d": '"'}
)
_DELIMITERS = "\t;|, "  # the rarer first: a decimal comma may stand beside any of the others
_QUOTED = r'"(?:[^"]|"")*"'

_COMMENT = r"#(?!N/A\b|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE)!)"  # a spreadsheet's errors are data
_NO_CONTENT = rf'\s*"?({_COMMENT}|%|//|```|(?i:sep)=.?"?\s*$)'


class Row(NamedTuple):
    """One line of a table."""

    line: int  # counted from 1
    fields: list[str]


def read_text(path: str | Path) -> str:
    file = user_path(path)
    try:
        data = file.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TangledError(f"cannot read {path}: {cause}; check the path") from None
    return decode(data, str(path))


def decode(data: bytes, name: str) -> str:
    encodings = [name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)]
    if b"\0" in data:
        encodings.append("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be")
    for encoding in encodings[:1] or ["utf-8", "cp1252", "latin-1"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text and not data.startswith(b"PK\3\4"):
            return unicodedata.normalize("NFKC", text.translate(_LOOKALIKES))
    raise TangledError(f"{name} is not a text file: save it as CSV or plain text")


def content_lines(text: str) -> list[tuple[int, str]]:
    """Numbered lines without comments, blank rows or a spreadsheet's `sep=` hint."""
    lines = []
    for number, line in enumerate(text.splitlines(), start=1):
        line = re.sub(rf"({_QUOTED})|(?:^|\s){_COMMENT}.*", lambda match: match[1] or "", line)
        if line.strip('\t;|, "') and not re.match(_NO_CONTENT, line):
            lines.append((number, line))
    return lines


def split_rows(text: str) -> list[Row]:
    """Split lines at the delimiter that most of them share, or else at their own."""
    lines = content_lines(text)
    # Quoted fields, networkx's attribute dictionaries and agents' brackets hold no delimiter.
    bare = [re.sub(rf"{_QUOTED}|{{.*}}|(?<=\w)\[.*?\]", "x", line).strip(" ") for _, line in lines]
    bare = [line.rstrip(";") if line.count(";") == 1 else line for line in bare]
    shared = [mark for mark in _DELIMITERS if sum(mark in line for line in bare) > len(bare) / 2]
    rows = []
    for (number, line), outside in zip(lines, bare, strict=True):
        own = [mark for mark in [*shared, *_DELIMITERS] if mark in outside.strip()]
        rows.append(Row(number, _split(line, own[0] if own else "\t")))
    return rows


def _split(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line
    try:
        pieces = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise TangledError(f"cannot split the line {line[:40]!r}: {error}") from None
    fields: list[str] = []
    for piece in pieces:
        if fields and re.search(r"\w\[[^\]]*$", fields[-1]):  # an unquoted MCTS[100,SE]
            fields[-1] += delimiter + piece
        else:
            fields.append(piece)
    fields = [_unquote(field.strip()) for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _unquote(field: str) -> str:
    if len(field) > 1 and field[0] == field[-1] == "'":
        return field[1:-1]
    return field[1:] if field[:1] == "'" and field[1:].startswith(FORMULA_STARTS) else field


def plain_name(field: str) -> str:
    """A heading without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", field.casefold())


def find_header(
    rows: Sequence[Row], columns: Mapping[str, str]
) -> tuple[int, dict[str, int]] | None:
    """The first row with a heading for each of `columns`, and where each stands in it.

    `columns` maps a column to a regular expression for its `plain_name`.
    """
    for index, row in enumerate(rows):
        names = [plain_name(field) for field in row.fields]
        places = {
            column: next((at for at, name in enumerate(names) if re.fullmatch(pattern, name)), -1)
            for column, pattern in columns.items()
        }
        if -1 not in places.values():
            return index, places
    return None


def rows_below(rows: Sequence[Row], header: int) -> list[Row]:
    """The rows under `rows[header]`, without its repeats in files that were joined."""
    return [row for row in rows[header + 1 :] if row.fields != rows[header].fields]


def cell(row: Row, place: int) -> str:
    return row.fields[place] if place < len(row.fields) else ""


def as_number(field: str) -> float | None:
    """The number that `field` spells, with a decimal point or comma, if any."""
    try:
        return None if "_" in field else float(field.replace(",", "."))
    except ValueError:
        return None


def parse_number(field: str, name: str) -> float:
    number = as_number(field)
    if number is None:
        raise TangledError(f"{name} must be a number, not {field!r}")
    return number


def parse_count(field: str, name: str) -> int:
    """A whole number of 0 or more. Groups of three digits are thousands: 9,984 or 9.984."""
    field = field.strip()
    if re.fullmatch(r"[0-9]{1,30}|[1-9][0-9]{0,2}([,.' _][0-9]{3}){1,9}", field):
        return int(re.sub(r"\D", "", field))
    number = as_number(field)
    if number is None or number < 0 or not number.is_integer():
        raise TangledError(f"{name} must be a whole number of 0 or more, not {field!r}")
    return int(number)
