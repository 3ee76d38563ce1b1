"""Game-state dictionaries of snowdrop-tangled-game-engine, both ways. It need not be installed."""

from collections.abc import Mapping
from typing import Any

from tangled.core.errors import TangledError
from tangled.game.board import Board
from tangled.game.env import Game
from tangled.game.formats import snowdrop
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.positions import read_position

__all__ = ["read_state", "write_state"]


def read_state(game_state: Mapping[str, Any]) -> tuple[Board, str]:
    """Read a game state of the author's engine.

    Args:
        game_state: What the engine's `get_game_state()` returns.

    Returns:
        Its `Board`, and its colors as digits in that board's edge order.

    Example:
        >>> from tangled.interop import snowdrop
        >>> snowdrop.read_state(snowdrop.write_state("p3", "GP"))[1]
        '23'
    """
    if not snowdrop.is_game_state(game_state):
        raise TangledError("this is no game state: give what the engine's get_game_state() returns")
    board = load_board(game_state)
    return board, snowdrop.digits_of(game_state, board)


def write_state(board: BoardLike, state: Any = None) -> dict[str, Any]:
    """Write a position as the author's engine does.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        state: Colors or moves. By default, the empty board.

    Returns:
        The dictionary that the engine's `set_game_state` and its adjudicators take.

    Example:
        >>> from tangled.interop import snowdrop
        >>> snowdrop.write_state("p3", "GP")["edges"]
        [(0, 1, 2), (1, 2, 3)]
    """
    game = Game(board)
    colors = game.colors(read_position(game, state)[None])[0].tolist()
    return snowdrop.empty_state(game.board) | snowdrop.progress(game.board, colors)
