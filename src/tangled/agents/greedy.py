"""A player that looks one move ahead on the Gaussian model, and the search of the last edges."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tangled.core.protocols import Agent
from tangled.core.seeding import fold, uniform
from tangled.core.workers import slices
from tangled.game.env import Game
from tangled.game.features import gains
from tangled.game.notation import UNCLAIMED
from tangled.game.rules import Rules
from tangled.game.scores import GameScores
from tangled.physics.classical.gaussian import MASS
from tangled.search.endgame import EndgameAgent

MOST_ENDGAME_EDGES = 8
_ENTRIES_AT_ONCE = 2**22  # of the model's matrices


@dataclass(frozen=True)
class GreedyAgent:
    """Plays the move that most raises its lead in the model. The `noise` varies its games."""

    rules: Rules
    mass: float = MASS
    noise: float = 0.05  # in radians, as the arcsines of the model's correlations are

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        rules = self.rules
        pieces = slices(len(states), max(1, _ENTRIES_AT_ONCE // rules.board.vertices**2))
        worths = np.pi / 2 * np.concatenate([gains(rules, states[p], self.mass) for p in pieces])
        worths = worths + self.noise * uniform(fold(keys[:, None], np.arange(rules.actions)))
        return np.where(rules.legal(states), worths, -np.inf).argmax(axis=1)

    def probabilities(self, states: np.ndarray) -> None:
        """They are not known."""


def with_endgame(game: Game, earlier: Agent, edges: int, calls: int | None = None) -> Agent:
    """`earlier`, but for the last `edges` edges. Those are solved, or searched with `calls`."""
    assert game.adjudicator is not None
    scores = GameScores(game, game.adjudicator, by_gauge=calls is not None)
    return EndgameAgent(game, earlier, scores, partial(_in_endgame, game, edges), calls)


def _in_endgame(rules: Rules, edges: int, states: np.ndarray) -> np.ndarray:
    """The mover must have its vertex, since each open claim multiplies the final states."""
    own = rules.owners(states)[np.arange(len(states)), rules.player(states)]
    return (rules.free_edges(states) <= edges) & (own != UNCLAIMED)


def endgame_edges(calls: int) -> int:
    """The most free edges for which these calls reach a ninth of the final states."""
    return max(edges for edges in range(MOST_ENDGAME_EDGES) if 3**edges <= 9 * calls)
