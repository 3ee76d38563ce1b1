"""One game between a person and an opponent, and the file that keeps it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tangled.core.errors import TangledError, require_count, unknown
from tangled.core.records import Record
from tangled.game.adjudicators.specs import FREE_SIMULATORS
from tangled.game.board import Board
from tangled.game.env import Game
from tangled.game.formats.board_files import load_board
from tangled.game.notation import SEATS
from tangled.game.positions import read_position
from tangled.store.files import DamagedFile, read_json, stamped, write_json

FRIEND = "friend"


@dataclass
class SavedGame:
    """All that it takes to go on with a game."""

    board: Board
    rules: str
    opponent: str
    seat: str  # the person's
    seed: int
    moves: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.seat not in SEATS:
            raise unknown("seat", self.seat, SEATS)
        require_count("seed", self.seed, least=0)

    @property
    def has_plain_opponent(self) -> bool:
        """Whether its name involves no code, no path and no money."""
        match = re.fullmatch(r"(?:(?:MCTS|Greedy)\[\d+, ?|Perfect\[)(\w+)\]", self.opponent, re.I)
        return match is not None and match[1].lower() in FREE_SIMULATORS

    def to_json(self) -> Record:
        return vars(self) | {"board": self.board.to_json()}

    def save(self, path: Path) -> None:
        write_json(path, stamped("game", self.to_json()))

    @classmethod
    def load(cls, path: Path) -> "SavedGame":
        record = read_json(path, "game")
        texts = [record.get(key) for key in ("rules", "opponent", "seat")]
        moves = record.get("moves")
        if not isinstance(moves, list) or not all(isinstance(t, str) for t in [*texts, *moves]):
            raise DamagedFile(path, "it lacks the rules, the opponent, the seat or the moves")
        try:
            board = stored_board(record.get("board"))
            game = Game(board, None, record["rules"])
            read_position(game, moves)
            if not set(moves) <= set(game.move_names()):
                raise TangledError("each move must stand alone, as E0G does")
            return cls(
                board, game.rules, record["opponent"], record["seat"], record.get("seed", 0), moves
            )
        except TangledError as error:
            raise DamagedFile(path, str(error)) from None


def stored_board(entry: object) -> Board:
    """Only from its numbers, since a stored name must not open a path."""
    if not isinstance(entry, dict):
        raise TangledError("the board is missing")
    board = load_board(entry)
    if lacking := [key for key in board.identity if entry.get(key) is None]:
        raise TangledError(f"the board lacks its {lacking[0]}")  # a default would change the game
    return board
