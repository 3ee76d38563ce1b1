"""States as text. A state has one color an edge, in the board's edge order."""

import re
import unicodedata

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.seeding import seed_from
from tangled.game.board import Board

UNCOLORED, GRAY, GREEN, PURPLE = range(4)
UNCLAIMED = -1  # in place of a player's vertex
COUPLINGS = np.array([0, 0, -1, 1], dtype=np.int8)  # by color
LETTERS = "-ZGP"
SEATS = ("red", "blue")
WINNERS = {1: "red", -1: "blue", 0: "draw"}

COLORS = {mark: color for marks in ("0123", LETTERS) for color, mark in enumerate(marks)}
COLORS["."] = UNCOLORED
_SEPARATORS = r"[\s,;|\[\]()'\"]"


def parse_colors(state: str, board: Board) -> list[int]:
    """The colors of any state, written in digits or letters."""
    marks, shown = plain_marks(state), _quoted(state)
    for mark in marks:
        if mark not in COLORS:
            raise TangledError(
                f"unknown color {mark!r} in state {shown}: use 1 or Z for gray, 2 or G for green, "
                "3 or P for purple"
            )
    if len(marks) != len(board.edges):
        raise TangledError(
            f"state {shown} has the wrong length: {len(marks)} colors, but {board.name} has "
            f"{len(board.edges)} edges; give one color an edge"
        )
    return [COLORS[mark] for mark in marks]


def plain_marks(state: str) -> str:
    return re.sub(_SEPARATORS, "", unicodedata.normalize("NFKC", state)).upper()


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
