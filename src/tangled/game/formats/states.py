"""Finished states as users give them: text, numbers, the author's dictionaries, or a file."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core.errors import TangledError, shown
from tangled.game.board import Board
from tangled.game.formats import snowdrop
from tangled.game.notation import COLORS, GRAY, PURPLE, parse_state, plain_marks
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import Sheet, first_where, heading_key, on_line, read_table, reading
from tangled.io.text import read_text

STATE_HEADING = r"(terminal|final|end|game|board|edge)?(states?|colou?r(s|ing))"
_EXACT_DIGITS = 15  # of a number in a spreadsheet


def terminal_states(states: Any, board: Board) -> np.ndarray:
    """int8 [N, E], from one finished state or many, each as text or as numbers."""
    edges = len(board.edges)
    whole = isinstance(states, np.ndarray) and states.dtype.kind in "iu"
    if whole and states.shape[1:] == (edges,) and ((states >= GRAY) & (states <= PURPLE)).all():
        return states.astype(np.int8, copy=False)
    states = (
        [states] if isinstance(states, str | Mapping) or not np.iterable(states) else list(states)
    )
    if states and all(np.isscalar(c) and len(str(c).strip("-") or "-") == 1 for c in states):
        states = [states] if edges > 1 else states

    def as_text(state: Any) -> str:
        if isinstance(state, Mapping):
            return as_text(state["state"]) if "state" in state else snowdrop.digits_of(state, board)
        if isinstance(state, str) or not np.iterable(state):
            return str(state)
        for color in state:
            if len(str(color)) != 1:
                raise TangledError(f"unknown color {color}: use 1 (gray), 2 (green) or 3 (purple)")
        return "".join(map(str, state))

    colors = [parse_state(as_text(state), board) for state in states]
    return np.array(colors, dtype=np.int8).reshape(-1, edges)


def read_states(path: str | Path, board: Board) -> np.ndarray:
    """int8 [N, E], from a table with one state a row, or from JSON."""
    contents = read_text(path)
    with reading(path) as notes:
        if (listed := _json_states(contents)) is not None:
            states = terminal_states(listed, board)
        else:
            states = np.array(_from_rows(split_rows(contents), board, notes), dtype=np.int8)
        if not len(states):
            raise TangledError("it holds no states: write one a line")
        return states


def _json_states(contents: str) -> Any:
    """None unless the file is one list or object, or has an object on each line."""
    if not re.match(r"\s*[\[{]", contents):
        return None
    joined = re.sub(r"(?m)}\s*^{", "},{", contents)
    quoted = joined if '"' in joined else joined.replace("'", '"')  # as Python prints a list
    try:
        found = json.loads(f"[{quoted}]")
    except (ValueError, RecursionError) as error:
        if "{" not in contents:  # perhaps a list on each line
            return None
        raise TangledError(f"it is not valid JSON ({error}): correct it") from None
    found = found[0] if len(found) == 1 else found
    return found.get("states", found) if isinstance(found, dict) else found


def _from_rows(rows: list[Row], board: Board, notes: list[str]) -> list[list[int]]:
    def has_state(row: Row) -> bool:
        """Words above the first state are a title. A state with a typo is mostly colors."""
        marks, fits = plain_marks("".join(row.cells)), any(_fits(c, board) for c in row.cells)
        mostly = sum(mark in COLORS for mark in marks) > len(marks) / 2
        return not _edge_columns(row.cells, board) and (fits or mostly or _is_exponent(row.cell(0)))

    table = read_table(
        rows,
        {"state": STATE_HEADING},
        first_data=first_where(has_state),
        is_header=lambda row, below: (
            len(row.cells) <= max((len(r.cells) for r in below), default=9)
        ),
    )
    places = _places(table, board)
    table.places = {str(edge): place for edge, place in enumerate(places)}
    table.by_heading = True  # their order needs no note
    notes += table.notes()
    states = []
    for row in table.rows:
        with on_line(row):
            cells = [re.sub(r"(?<=^[1-3])[.,]0+$", "", row.cell(place)) for place in places]
            if not any(cells):
                raise TangledError("its state is blank: give one, or remove the row")
            states.append(state_in_cell("".join(cells), board))
    return states


def _places(table: Sheet, board: Board) -> list[int]:
    """The columns that hold a state: one, or one for each edge."""
    if by_edge := _edge_columns(table.headings, board):
        return by_edge
    first = table.places["state"]
    spread = (re.fullmatch(r".?([.,]0+)?", c) for row in table.rows for c in row.cells[first:])
    if all(spread) and table.width > first + 1:
        return [*range(first, table.width)]
    if table.by_heading or table.width <= 1:
        return [first]
    fits = [sum(_fits(row.cell(at), board) for row in table.rows) for at in range(table.width)]
    if not any(fits):
        return [max(range(table.width), key=lambda place: len(table.rows[0].cell(place)))]
    if fits.count(max(fits)) > 1:
        raise TangledError("several columns could hold the states: head one `state`, a state a row")
    return [fits.index(max(fits))]


def _edge_columns(headings: list[str], board: Board) -> list[int]:
    """Each edge's column, where headings name all edges as E0, as 0, or by their ends."""
    names = [[*map(heading_key, (board.labels[u], board.labels[v]))] for u, v in board.edges]
    keys = [re.sub(r"^(e|edge|j)(?=\d)", "", heading_key(each)) for each in headings]
    counts = [[str(first + edge) for edge in range(len(names))] for first in (0, 1)]
    if headings == counts[1] or len(headings) < max(len(names), 2):  # the first is a state too
        return []
    for wanted in (*counts, [u + v for u, v in names], [v + u for u, v in names]):
        if all(keys.count(key) == 1 for key in wanted) and not _fits("".join(headings), board):
            return [keys.index(key) for key in wanted]
    return []


def state_in_cell(cell: str, board: Board) -> list[int]:
    """A spreadsheet takes a state in digits for a number."""
    digits = cell = re.sub(r"(?<=[1-3])[.,]0{1,9}$", "", cell)
    if _is_exponent(cell):
        digits = f"{Decimal(cell.replace(',', '.')):.0f}"
    was_number = digits != cell or (len(digits) > _EXACT_DIGITS and digits.isdigit())
    if was_number and digits.endswith("0"):
        raise TangledError(
            f"a spreadsheet rounded the state {shown(cell)}: save states as text, or in the "
            "letters Z, G and P"
        )
    return parse_state(digits, board)


def _is_exponent(cell: str) -> bool:
    return bool(re.fullmatch(r"[1-3]([.,][0-9]+)?[eE]\+?[0-9]{1,3}", cell))


def _fits(cell: str, board: Board) -> bool:
    marks = plain_marks(re.sub(r"[.,]0+$", "", cell))
    return len(marks) == len(board.edges) and set(marks) <= set(COLORS)
