"""Finished states as users give them: text, numbers, the author's dictionaries, or a file."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core import text
from tangled.core.errors import TangledError
from tangled.game.board import Board
from tangled.game.formats import snowdrop
from tangled.game.notation import COLORS, GRAY, PURPLE, SEPARATORS, parse_state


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
            return snowdrop.digits_of(state, board)
        if isinstance(state, str) or not np.iterable(state):
            return str(state)
        for color in state:
            if len(str(color)) != 1:
                raise TangledError(f"unknown color {color}: use 1 (gray), 2 (green) or 3 (purple)")
        return "".join(map(str, state))

    colors = [parse_state(as_text(state), board) for state in states]
    return np.array(colors, dtype=np.int8).reshape(-1, edges)


def read_states(path: str | Path, board: Board) -> np.ndarray:
    """int8 [N, E], from a file with one state a line, perhaps among other columns, or with
    the JSON of the author's game states."""
    contents = text.read_text(path)
    if '"num_nodes"' in contents:
        try:
            return terminal_states(json.loads(contents), board)
        except (json.JSONDecodeError, RecursionError) as error:
            raise TangledError(f"{path} is not valid JSON ({error}): correct it") from None
        except ValueError as error:
            raise TangledError(f"{path}: {error}") from None
    rows, column = text.split_rows(contents), None
    if found := text.find_header(rows, {"state": r"(terminal|final)?states?"}):
        rows, column = text.rows_below(rows, found[0]), found[1]["state"]
    states: list[list[int]] = []
    for row in rows:
        cells = [*map(cell_marks, row.fields)]
        # Words above the first state are a title; a state with a typo is mostly colors.
        marks = "".join(cells).upper()
        if not states and sum(mark in COLORS for mark in marks) <= len(marks) / 2:
            fits = any(_looks_like_state(cell, board) for cell in cells)
            if not fits and (column is None or len(cells) <= column or not cells[column]):
                continue
        try:
            states.append(parse_state(_state_in(cells, column, board), board))
        except TangledError as error:
            raise TangledError(f"{path}, line {row.line}: {error}") from None
    if not states:
        raise TangledError(f"{path} holds no states: write one a line")
    return np.array(states, dtype=np.int8)


def cell_marks(cell: str) -> str:
    """A state's colors, without the separators and the `.0` that a spreadsheet may add."""
    return re.sub(rf"{SEPARATORS}|(?<=[1-3])[.,]0$", "", cell)


def _looks_like_state(cell: str, board: Board) -> bool:
    return len(cell) == len(board.edges) and set(cell.upper()) <= set(COLORS)


def _state_in(cells: list[str], column: int | None, board: Board) -> str:
    if all(len(cell) <= 1 for cell in cells):  # one color a cell
        return "".join(cells[column or 0 :])
    if column is not None and column < len(cells):
        return cells[column]
    return next((cell for cell in cells if _looks_like_state(cell, board)), max(cells, key=len))
