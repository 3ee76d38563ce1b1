"""One board and rule set, under as many rewards as a study needs."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.protocols import Evaluator
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.spec import without_source
from tangled.core.storage import LATEST_EDITION, edition_of
from tangled.core.workers import ONE_CORE, Compute, Workers, require_workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.env import Game
from tangled.game.formats.board_files import BoardLike
from tangled.search.induction import require_memory
from tangled.search.solver import Solution, memory_to_solve


def checked_compute(workers: Workers = 1, device: str = "cpu") -> Compute:
    require_workers(workers)
    name = str(device).strip().lower()
    if not re.fullmatch(r"cpu|cuda(:[0-9]{1,3})?", name):
        raise TangledError(f"unknown device {device!r}: choose cpu, cuda or cuda:N")
    if name != "cpu":
        from tangled.learn.networks import require_device

        require_device(name)
    return Compute(workers, name)


class BoardContext:
    """Makes the games and solutions on one board, each once, so that all who need one share it."""

    def __init__(
        self,
        board: BoardLike,
        rules: str = "fixed",
        compute: Compute = ONE_CORE,
        *,
        folder: Path | None = None,
        module: Any = None,
    ) -> None:
        """The run in `folder` decides the edition of the defaults. `module` is a user's network."""
        self.edition, self.module = edition_of(folder) if folder else LATEST_EDITION, module
        self.unrewarded = Game(board, None, rules)
        self.board, self.rules = self.unrewarded.board, self.unrewarded.rules
        self.free_workers, self.device = compute.workers, compute.device
        self._games: dict[str, Game] = {}
        self._solutions: dict[tuple[Game, bytes], Solution] = {}
        # Agents that differ only in their rollouts share a network, and so its memory.
        self.evaluators: dict[tuple[Game, str], Evaluator] = {}

    @property
    def identity(self) -> Record:
        return {"board": self.board.identity, "rules": self.rules}

    @property
    def workers(self) -> Workers:
        """A paid adjudicator is called from the coordinating process alone."""
        paid = any(game.adjudicator and game.adjudicator.paid for game in self._games.values())
        return 1 if paid else self.free_workers

    def stream(self, agent: Record) -> Record:
        """What of an agent's identity seeds its games. An edit to a user's file must not."""
        return agent if self.edition == 1 else without_source(agent)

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
                adjudicator.board, adjudicator, self.rules, workers=self.free_workers
            )
        return self._games[key]

    def require_solvable(self, judge: Adjudicator, root: np.ndarray | None = None) -> None:
        """Refuse at once what `solution` cannot do."""
        index = self.unrewarded.index(self.unrewarded.initial(1)[0] if root is None else root)
        require_memory(
            memory_to_solve(index),
            f"solving {self.board.name} under {self.rules} rules",
            "solve a position with fewer free edges, or rate agents in a tournament",
        )
        if judge.paid and not judge.capabilities.tabled:
            raise TangledError(
                f"{judge.name} is paid, and solving would ask it about every terminal state: to "
                "pay for that, make its table with tangled.table, and solve with the table"
            )
        if not judge.deterministic:
            raise TangledError(
                f"{judge.name} has fresh noise at each call, so a finished game has no one result "
                "and a position no exact value: solve with a deterministic adjudicator"
            )

    def solution(self, judge: Adjudicator, root: np.ndarray | None = None) -> Solution:
        """The game under this reward, solved from the state `root` or else from the start."""
        root = self.unrewarded.initial(1)[0] if root is None else root
        self.require_solvable(judge, root)
        game = self.game(judge)
        if (key := (game, root.tobytes())) not in self._solutions:
            self._solutions[key] = Solution(game, root, self.workers, f"Solving with {judge.name}")
        return self._solutions[key]
