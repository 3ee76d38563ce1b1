"""A user's own game for two players."""

from abc import abstractmethod
from typing import Any

import numpy as np

from tangled.core import spec
from tangled.core.errors import TangledError
from tangled.core.protocols import RewardWrapper
from tangled.design.task import Task


class TwoPlayerGame(Task):
    """The rules of a game of your own, for `game_experiment`. Its rewards are given apart.

    Set `actions` (their number) and `horizon` (the most moves in a game), and write `initial`,
    `player`, `legal` and `step`. A game ends when no action is legal. A batch of N states is one
    array of numbers, and no method may change the arrays that it is given. `features` may say what
    the network sees.

    Example:
        >>> from examples.my_game import Arrows
        >>> issubclass(Arrows, tangled.TwoPlayerGame), Arrows.players
        (True, 2)
    """

    players = 2

    @abstractmethod
    def player(self, states: np.ndarray) -> np.ndarray:
        """int [N]: 0 where the first player is to move, and 1 where the second is."""

    def reward(self, states: np.ndarray) -> np.ndarray:
        raise TangledError("these are only the rules: give the rewards to game_experiment")


class Rewarded(RewardWrapper):
    """A game under a user's function of finished states, whose answers are checked."""

    def __init__(self, rules: TwoPlayerGame, source: Any) -> None:
        super().__init__(rules)
        self.source, self.name = source, spec.user_name(source)
        if not callable(spec.user_object(source)):
            raise TangledError(f"{self.name} is no reward: write a function of finished states")

    def reward(self, states: np.ndarray) -> np.ndarray:
        function = spec.user_object(self.source)
        found = np.asarray(spec.call_user_code(self.name, function, states.copy()))
        fits = found.shape == (len(states),) and found.dtype.kind in "iuf"
        if not fits or not np.isin(found, (-1, 0, 1)).all():
            raise TangledError(
                f"{self.name} must return 1, 0 or -1 for each of the {len(states)} states that it "
                "is given: a win for the first player, a draw, or a win for the second"
            )
        return found.astype(np.float32)
