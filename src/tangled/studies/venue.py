"""One board and rule set, under as many rewards as a study needs."""

from tangled.core.protocols import Evaluator
from tangled.core.seeding import digest
from tangled.core.storage import Record
from tangled.core.workers import require_workers
from tangled.game.adjudicator import Adjudicator
from tangled.game.adjudicator_specs import AdjudicatorLike, make_adjudicator
from tangled.game.board_files import BoardLike
from tangled.game.rules import Game


class Venue:
    def __init__(self, board: BoardLike, rules: str, workers: int) -> None:
        require_workers(workers)
        self.unrewarded = Game(board, None, rules)
        self.board, self.rules = self.unrewarded.board, self.unrewarded.rules
        self._workers = workers
        self._games: dict[str, Game] = {}
        # Agents that differ only in their rollouts share a network, and so its memory.
        self.evaluators: dict[tuple[Game, str], Evaluator] = {}

    @property
    def identity(self) -> Record:
        return {"board": self.board.identity, "rules": self.rules}

    @property
    def workers(self) -> int:
        """A paid adjudicator is called from the coordinating process alone."""
        paid = any(game.adjudicator and game.adjudicator.paid for game in self._games.values())
        return 1 if paid else self._workers

    def adjudicator(self, source: AdjudicatorLike) -> Adjudicator:
        """Refused at once if some state of the board is beyond it."""
        adjudicator = make_adjudicator(self.board, source)
        adjudicator.check()
        return adjudicator

    def game(self, adjudicator: Adjudicator) -> Game:
        """The game under this reward. Those who share a reward share its table."""
        key = digest(adjudicator.board.identity, adjudicator.identity)
        if key not in self._games:
            self._games[key] = Game(
                adjudicator.board, adjudicator, self.rules, workers=self._workers
            )
        return self._games[key]
