"""Tangled as an Env: the rules, with a reward handed to them."""

import numpy as np

from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError
from tangled.core.protocols import Env, Judged, Observation, Symmetry
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator, decide
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.dense_index import PositionIndex
from tangled.game.features import invariant_observation
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.rules import Rules
from tangled.game.tables.selection import for_play


class Game(Rules, Env):
    """Tangled on one board, stateless and batched: an array of states has one game in each row.

    It has `board`, `rules`, `actions` (their number) and `horizon` (the moves in a game). Under
    `fixed` rules, action 3e + c - 1 gives edge e color c. Under `claim` rules, action v claims
    vertex v, and the colorings follow.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        adjudicator: What `reward` asks. Without one, the game is just the rules.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        workers: How many processes make the adjudicator's table, or a `Cluster`.

    Example:
        >>> game = tangled.Game("p3", "ground")
        >>> states = game.step(game.step(game.initial(1), [1]), [5])  # E0G, then E1P
        >>> game.done(states).tolist(), game.reward(states).tolist()
        ([True], [1])
    """

    @names_wrong_types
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
        judge, colors, owners = self._question(states)
        return judge.winners(colors, owners)

    def judged(self, states: np.ndarray, correlations: bool = False) -> Judged:
        """The rewards, with the scores and perhaps the correlations that decide them."""
        judge, colors, owners = self._question(states)
        if correlations:
            verdicts = judge.judge(colors, owners)
            return Judged(verdicts.winners, verdicts.scores, verdicts.correlations)
        scores = judge.scores_of(colors, owners)
        return Judged(decide(scores, judge.board), scores)

    def _question(self, states: np.ndarray) -> tuple[Adjudicator, np.ndarray, np.ndarray | None]:
        if self.adjudicator is None:
            raise TangledError('this game has no reward: make one with Game(game.board, "sa")')
        if self.claims and not self.done(states).all():
            raise TangledError("an unfinished game cannot be judged: play it to the end")
        return self.adjudicator, self.colors(states), self.owners(states) if self.claims else None

    def symmetries(self) -> list[Symmetry]:
        """Those of the rules, if the reward has them too."""
        kept = self.adjudicator is None or self.adjudicator.capabilities.symmetric
        return super().symmetries() if kept else []

    def observe_invariants(self, states: np.ndarray) -> Observation:
        """What the Gaussian model says of each position and each move."""
        return invariant_observation(self, states)

    def index(self, state: np.ndarray) -> PositionIndex:
        """Numbers for all the positions that can follow `state`, for the solver."""
        return PositionIndex(self, state)
