"""Tangled as an Env: the rules, with a reward handed to them."""

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.protocols import Env, Symmetry
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.dense_index import PositionIndex
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.rules import Rules
from tangled.game.tables.selection import for_play


class Game(Rules, Env):
    """Tangled on one board, rewarded by one adjudicator. Without one, it is just the rules."""

    def __init__(
        self,
        board: BoardLike,
        adjudicator: AdjudicatorLike | None = None,
        rules: str = "fixed",
        *,
        workers: Workers = 1,
    ) -> None:
        super().__init__(load_board(board), rules)
        self.adjudicator: Adjudicator | None = None
        if adjudicator is not None:
            self.adjudicator = for_play(make_adjudicator(self.board, adjudicator), workers)

    def reward(self, states: np.ndarray) -> np.ndarray:
        """[N], for finished games: 1 if red won, -1 if blue won, and 0 for a draw."""
        if self.adjudicator is None:
            raise TangledError('this game has no reward: make one with Game(game.board, "sa")')
        if not self._claims:
            return self.adjudicator.winners(self.colors(states))
        if not self.done(states).all():
            raise TangledError("an unfinished game cannot be judged: play it to the end")
        return self.adjudicator.winners(self.colors(states), self.owners(states))

    def symmetries(self) -> list[Symmetry]:
        """Those of the rules, if the reward has them too."""
        kept = self.adjudicator is None or self.adjudicator.capabilities.symmetric
        return super().symmetries() if kept else []

    def index(self, state: np.ndarray) -> PositionIndex:
        """Numbers for all the positions that can follow `state`, for the solver."""
        return PositionIndex(self, state)
