"""The rooms that the server keeps ready, and the limits on what a request may bring."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from tangled.core import text
from tangled.core.errors import TangledError, unknown
from tangled.game.board import Board, boards
from tangled.game.board_files import complete
from tangled.game.board_formats import Draft, draft_from_graph, read_draft
from tangled.studies.rooms import Busy, Room

MOST_VERTICES, MOST_EDGES, MOST_ANNEAL_NS = 130, 200, 1000
_PREPARED = "barbell", "prism", "moser", "diamond", "k3", "p3"
_OTHER_ROOMS = 6


class Lobby:
    def __init__(self) -> None:
        self.named = {board.name: board for board in boards()}
        # Rooms for the named boards stay. A board's name is only a label, so it is not in the key.
        self._named_room = lru_cache(None)(Room)
        self._other_room = lru_cache(_OTHER_ROOMS)(Room)

    def board(self, source: str | dict[str, Any]) -> Board:
        """A text is only ever a named board, never a path."""
        if not isinstance(source, str):
            return _within_limits(draft_from_graph(source), {})
        if source.strip().lower() not in self.named:
            raise unknown("board", source, self.named)
        return self.named[source.strip().lower()]

    def read_board(self, contents: bytes, settings: dict[str, str]) -> Board:
        return _within_limits(read_draft(text.decode(contents, "the upload")), settings)

    def room(self, board: Board, rules: str) -> Room:
        same = [each for each in self.named.values() if each == board]
        return self._named_room(same[0], rules) if same else self._other_room(board, rules)

    def prepare(self) -> None:
        """Compile, load and tabulate ahead, so that a first move on a small board is quick too."""
        for name in _PREPARED:
            room = self.room(self.named[name], "fixed")
            for opponent in room.opponents:
                with suppress(Busy):
                    room.move_of(room.agent(opponent), room.game.initial(1)[0], seed=0)


def _within_limits(draft: Draft, settings: dict[str, str]) -> Board:
    advice = "use the command line for this board"
    if len(draft.edges) > MOST_EDGES:
        raise TangledError(f"the web app takes at most {MOST_EDGES} edges: {advice}")
    board = complete(draft, settings, "my board")
    if board.vertices > MOST_VERTICES or board.anneal_ns > MOST_ANNEAL_NS:
        raise TangledError(
            f"the web app takes at most {MOST_VERTICES} vertices and {MOST_ANNEAL_NS} ns: {advice}"
        )
    return board
