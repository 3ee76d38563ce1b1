"""The boards that the server keeps ready, and the limits on what a request may bring."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from tangled.core.errors import TangledError, unknown
from tangled.game.board import Board, boards
from tangled.game.formats.board_files import complete
from tangled.game.formats.drafts import Draft
from tangled.game.formats.graph_objects import from_object
from tangled.play.refereeing import Refereeing
from tangled.play.service import Busy, PlayService

MOST_VERTICES, MOST_SERVED_EDGES, MOST_ANNEAL_NS = 130, 200, 1000
_PREPARED = "barbell", "prism", "moser", "diamond", "k3", "p3"
_OTHER_BOARDS = 6
_ADVICE = "use the command line for this board"


class BoardRegistry:
    """Gives each board that a request brings its `PlayService`."""

    def __init__(self) -> None:
        self.named = {board.name: board for board in boards()}
        self.refereeing = Refereeing()
        # Those of the named boards stay. A board's name is only a label, so it is not in the key.
        self._named_service = lru_cache(None)(PlayService)
        self._other_service = lru_cache(_OTHER_BOARDS)(PlayService)

    def board(self, source: str | dict[str, Any]) -> Board:
        """A text is only ever a named board, never a path."""
        if not isinstance(source, str):
            return within_limits(from_object(source), {})
        if source.strip().lower() not in self.named:
            raise unknown("board", source, self.named)
        return self.named[source.strip().lower()]

    def service(self, board: Board, rules: str) -> PlayService:
        same = [each for each in self.named.values() if each == board]
        return self._named_service(same[0], rules) if same else self._other_service(board, rules)

    def prepare(self) -> None:
        """Compile, load and tabulate ahead, so that a first move on a small board is quick too."""
        for name in _PREPARED:
            service = self.service(self.named[name], "fixed")
            for opponent in service.opponents:
                with suppress(Busy):
                    service.move_of(service.agent(opponent), service.game.initial(1)[0], seed=0)


def require_few_edges(draft: Draft) -> None:
    if len(draft.edges) > MOST_SERVED_EDGES:
        raise TangledError(f"the web app takes at most {MOST_SERVED_EDGES} edges: {_ADVICE}")


def within_limits(draft: Draft, settings: dict[str, str]) -> Board:
    require_few_edges(draft)
    board = complete(draft, settings, "my board")
    if board.vertices > MOST_VERTICES or board.anneal_ns > MOST_ANNEAL_NS:
        raise TangledError(
            f"the web app takes at most {MOST_VERTICES} vertices and {MOST_ANNEAL_NS} ns: {_ADVICE}"
        )
    return board
