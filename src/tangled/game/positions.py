"""Unfinished games as text: colors, moves, or colors and then moves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.formats import snowdrop
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.notation import (
    LETTERS,
    UNCLAIMED,
    UNCOLORED,
    WINNERS,
    format_states,
    parse_colors,
    plain_marks,
)
from tangled.game.rules import Rules
from tangled.views.pictures import board_svg


def read_position(game: Rules, position: Any) -> np.ndarray:
    """One state, from text such as `G-P`, `E0G E2P` or `200 V1`, or from a list of its parts."""
    if isinstance(position, Mapping):
        position = snowdrop.digits_of(position, game.board)
    parts = [position] if isinstance(position, str) or not np.iterable(position) else position
    text = "" if position is None else " ".join(map(str, parts))
    colors, *moves = re.split(r"(?=[EV]\s*\d)", text, flags=re.I)
    states = game.initial(1)
    if plain_marks(colors):
        game.colors(states)[:] = parse_colors(colors, game.board)
        states[:, -1] = np.count_nonzero(game.colors(states))
        if game.rules == "claim" and game.colors(states).all():
            raise TangledError(
                "under claim rules no one colors the last edge without a vertex: give the moves "
                "in their order, as in `V0 V2 E0G`"
            )
    names = game.move_names()
    for move in map(plain_marks, moves):
        if move not in names:
            claims = f", or V0 to V{game.board.vertices - 1}" * (game.rules == "claim")
            raise TangledError(
                f"{move!r} is no move on {game.board.name} under {game.rules} rules: write E0 to "
                f"E{len(game.board.edges) - 1} with the color Z, G or P, as in E0G{claims}"
            )
        if not (legal := game.legal(states)[0])[names.index(move)]:
            choices = " ".join(np.compress(legal, names)[:12]) or "none, as the game is over"
            raise TangledError(f"the move {move} is not legal there: legal moves include {choices}")
        states = game.step(states, np.array([names.index(move)]))
    return states[0]


@dataclass(frozen=True, repr=False)
class Picture:
    """A position that shows itself in a notebook."""

    svg: str
    _text: str

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<picture of {self._text}>"


@names_wrong_types
def draw(board: BoardLike, state: Any = None, *, rules: str = "fixed") -> Picture:
    """Draw a position, finished or not.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        state: Colors such as `G-P`, or moves such as `E0G E2P`. By default, the empty board.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.

    Returns:
        A picture that shows in a notebook. Its `svg` is the text of an SVG file.

    Example:
        >>> tangled.draw("k3", "E0G E2P")
        <picture of G-P>
    """
    game = Rules(load_board(board), rules)
    return picture_of(game, read_position(game, state))


def picture_of(game: Rules, state: np.ndarray) -> Picture:
    colors, owners = game.colors(state[None])[0].tolist(), game.owners(state[None])[0].tolist()
    return Picture(board_svg(game.board.to_json(), colors, owners), position_text(game, state))


def position_text(game: Rules, state: np.ndarray) -> str:
    """Such as `G-P V0 V2`: the colors in letters and then, under claim rules, the owners."""
    colors, owners = game.colors(state[None])[0], game.owners(state[None])[0]
    claims = [f"V{'?' if at == UNCLAIMED else at}" for at in owners if game.rules == "claim"]
    return " ".join(["".join(LETTERS[color] for color in colors), *claims])


def describe_position(game: Rules, state: np.ndarray) -> Record:
    """`position` is the text that `read_position` takes."""
    states = state[None]
    (digits,), owners = format_states(game.colors(states)), game.owners(states)[0].tolist()
    red, blue = (None if vertex == UNCLAIMED else vertex for vertex in owners)
    text = digits
    if game.rules == "claim":
        colors = enumerate(game.colors(states)[0])
        moves = [f"E{edge}{LETTERS[color]}" for edge, color in colors if color != UNCOLORED]
        for turn, vertex in enumerate((red, blue)):
            moves[turn:turn] = [] if vertex is None else [f"V{vertex}"]
        text = " ".join(moves) or digits
    mover = None if game.done(states)[0] else WINNERS[1 - 2 * game.player(states)[0]]
    return {
        "state": digits,
        "red_vertex": red,
        "blue_vertex": blue,
        "to_move": mover,
        "position": text,
    }
