"""The scores of finished games, as a search of the endgame asks for them."""

import numpy as np

from tangled.core.memo import Memo
from tangled.core.seeding import hash_rows
from tangled.game.adjudicators.contract import Adjudicator, draw_limit
from tangled.game.notation import COUPLINGS
from tangled.game.rules import Rules
from tangled.physics.symmetry import gauge_signs


class GameScores:
    """Under `judge`. With `by_gauge`, one answer serves a whole gauge class where it can.

    Flipping spins changes only the signs of correlations. So the terms are the owners' correlations
    in the class's own gauge, and a state's coefficients are the signs that lead back from it.
    """

    def __init__(self, rules: Rules, judge: Adjudicator, by_gauge: bool) -> None:
        self._rules, self._judge, self.boundary = rules, judge, draw_limit(judge.board)
        declared = judge.capabilities
        self._by_gauge = (
            by_gauge and declared.correlations and declared.symmetric and not declared.tabled
        )
        remember = judge.deterministic and not (declared.tabled and declared.correlations)
        width = 2 * rules.board.vertices if self._by_gauge else 1
        self._memo = Memo(self._ask, width) if remember else None

    def __reduce__(self) -> tuple:
        return GameScores, (self._rules, self._judge, self._by_gauge)

    def classes(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._by_gauge:
            return self._rules.key(states), np.ones((len(states), 1))
        board, owners = self._rules.board, self._rules.owners(states)
        couplings, ends = COUPLINGS[self._rules.colors(states)], board.graph.endpoints()
        signs = gauge_signs(board.vertices, ends, couplings)
        fixed = couplings * signs[:, ends[:, 0]] * signs[:, ends[:, 1]]
        coefficients = np.take_along_axis(signs, owners, axis=1)[:, :, None] * signs[:, None]
        return hash_rows(np.hstack([fixed + 1, owners])), coefficients.reshape(len(states), -1)

    def terms(self, states: np.ndarray) -> np.ndarray:
        return self._memo(states, self._rules.key(states)) if self._memo else self._ask(states)

    def _ask(self, states: np.ndarray) -> np.ndarray:
        colors, owners = self._rules.colors(states), self._rules.owners(states)
        if not self._by_gauge:
            return self._judge.scores_of(colors, owners if self._rules.claims else None)[:, None]
        correlations = self._judge.judge(colors, owners).correlations
        assert correlations is not None
        rows = np.take_along_axis(correlations, owners[:, :, None], axis=1) * [[1], [-1]]
        return rows.reshape(len(states), -1) * self.classes(states)[1]
