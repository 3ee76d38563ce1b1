"""States as text. A state has one color an edge, in the board's edge order."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core import text
from tangled.core.errors import TangledError
from tangled.core.seeding import seed_from
from tangled.game import snowdrop
from tangled.game.board import Board

UNCOLORED, GRAY, GREEN, PURPLE = range(4)
UNCLAIMED = -1  # in place of a player's vertex
COUPLINGS = np.array([0, 0, -1, 1], dtype=np.int8)  # by color
LETTERS = "-ZGP"
SEATS = ("red", "blue")
WINNERS = {1: "red", -1: "blue", 0: "draw"}

_COLORS = {mark: color for marks in ("0123", LETTERS) for color, mark in enumerate(marks)}
_COLORS["."] = UNCOLORED
_SEPARATORS = r"[\s,;|\[\]()'\"]"


def parse_colors(state: str, board: Board) -> list[int]:
    """The colors of any state, written in digits or letters."""
    marks, shown = plain_marks(state), _quoted(state)
    for mark in marks:
        if mark not in _COLORS:
            raise TangledError(
                f"unknown color {mark!r} in state {shown}: use 1 or Z for gray, 2 or G for green, "
                "3 or P for purple"
            )
    if len(marks) != len(board.edges):
        raise TangledError(
            f"state {shown} has the wrong length: {len(marks)} colors, but {board.name} has "
            f"{len(board.edges)} edges; give one color an edge"
        )
    return [_COLORS[mark] for mark in marks]


def plain_marks(state: str) -> str:
    return re.sub(_SEPARATORS, "", state).upper()


def _quoted(state: str) -> str:
    return repr(state.strip() if len(state) < 120 else state[:117] + "...")


def parse_state(state: str, board: Board) -> list[int]:
    """The colors of a finished state."""
    colors = parse_colors(state, board)
    if UNCOLORED in colors:
        raise TangledError(
            f"state {_quoted(state)} is unfinished: edge {colors.index(UNCOLORED)} is uncolored; "
            "color every edge (gray is 1 or Z)"
        )
    return colors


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
        cells = [re.sub(rf"{_SEPARATORS}|(?<=[1-3])[.,]0$", "", cell) for cell in row.fields]
        # Words above the first state are a title; a state with a typo is mostly colors.
        marks = "".join(cells).upper()
        if not states and sum(mark in _COLORS for mark in marks) <= len(marks) / 2:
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


def _looks_like_state(cell: str, board: Board) -> bool:
    return len(cell) == len(board.edges) and set(cell.upper()) <= set(_COLORS)


def _state_in(cells: list[str], column: int | None, board: Board) -> str:
    if all(len(cell) <= 1 for cell in cells):  # one color a cell
        return "".join(cells[column or 0 :])
    if column is not None and column < len(cells):
        return cells[column]
    return next((cell for cell in cells if _looks_like_state(cell, board)), max(cells, key=len))


def format_states(states: np.ndarray) -> list[str]:
    """Digits for each row of colors [N, E]."""
    digits = np.ascontiguousarray(states + ord("0"), dtype=np.uint8)
    return [row.decode() for row in digits.view(f"S{states.shape[1]}").ravel()]


def random_states(board: Board, count: int, seed: int) -> np.ndarray:
    """Finished states (int8 [N, E]), drawn uniformly."""
    generator = np.random.default_rng(seed_from("sample", seed))
    return generator.integers(GRAY, PURPLE + 1, (count, len(board.edges)), dtype=np.int8)


def numbered_states(numbers: range | np.ndarray, edges: int) -> np.ndarray:
    """The finished states (int8 [N, E]) at these places in lexical order."""
    rest = np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
    states = np.empty((len(rest), edges), dtype=np.int8)
    for edge in reversed(range(edges)):
        rest, digits = rest // 3, rest
        states[:, edge] = digits - 3 * rest + GRAY
    return states
