"""A user's own game for two players, and its rewards."""

import sys
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from tangled.core.array_env import ArrayEnv
from tangled.core.capabilities import Capabilities, declarations
from tangled.core.errors import TangledError
from tangled.core.protocols import RewardWrapper
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.core.seeding import numbered_keys
from tangled.game.formats.families import FAMILIES
from tangled.io import spec
from tangled.io.paths import user_path
from tangled.store.answers import PROBE_STATES, Answers


class TwoPlayerGame(ArrayEnv):
    """The rules of a game of your own, for `game_experiment`, `tournament` and `make_agent`.

    Set `actions` (their number) and `horizon` (the most moves in a game), and write `initial`,
    `player`, `legal` and `step`. A game ends when no action is legal. A batch of N states is one
    array of numbers, and no method may change the arrays that it is given. `features` may say what
    the network sees. Rewards are given apart, and a game is drawn where the reward is no further
    from 0 than `epsilon`.

    Example:
        >>> from examples.my_game import Arrows
        >>> issubclass(Arrows, tangled.TwoPlayerGame), Arrows.players
        (True, 2)
    """

    players = 2
    epsilon = 0.0

    @abstractmethod
    def player(self, states: np.ndarray) -> np.ndarray:
        """int [N]: 0 where the first player is to move, and 1 where the second is."""

    def reward(self, states: np.ndarray) -> np.ndarray:
        raise TangledError("these are only the rules: a study gives them their rewards")


def is_own_game(source: Any) -> bool:
    """Whether `source` stands for such a game, and not for a board."""
    if isinstance(source, str):
        named = spec.names_user_object(source) and source.partition(":")[0].lower() not in FAMILIES
        return named and not user_path(source).exists()
    return issubclass(source if isinstance(source, type) else type(source), TwoPlayerGame)


def beside(rules: TwoPlayerGame, name: str) -> Any:
    """The function of this name that the module of the game defines, if any. It imports nothing."""
    home = type(rules).__module__
    found = getattr(sys.modules.get(home), name, None)
    if not callable(found) or getattr(found, "__module__", None) != home:
        return None
    return found if home == "__main__" else f"{home}:{name}"


class OwnReward(Reward):
    """Wraps `function(states)`, which gives each finished game a score from the first side."""

    def __init__(self, rules: TwoPlayerGame, game: Record, source: Any) -> None:
        """`game` is the identity of the rules."""
        self._rules, self._source, self.name = rules, source, spec.user_name(source)
        if not callable(function := spec.user_object(source)):
            raise TangledError(f"{self.name} is no reward: write a function of finished states")
        self.code = spec.code_identity(source)
        declared = declarations(function, self.name, ("description", "deterministic"))
        self.description = declared.get("description", "a user's own reward")
        self._capabilities = Capabilities(deterministic=declared.get("deterministic"))
        # The reward's version stands for all that it reads, the rules included.
        self._answers = Answers({"game": [*game.values()], "model": self.code})

    @property
    def identity(self) -> Record:
        return self.code | {"name": self.name}

    @property
    def capabilities(self) -> Capabilities:
        return self._capabilities

    @property
    def epsilon(self) -> float:
        return self._rules.epsilon

    @cached_property
    def deterministic(self) -> bool:
        """As the function says, or else as two calls on the same states show."""
        if self.capabilities.deterministic is not None:
            return self.capabilities.deterministic
        starts, keys = self._rules.initial(PROBE_STATES), numbered_keys(0, np.arange(PROBE_STATES))
        return self._answers.repeat(self._rules.playout(starts, keys), self._ask)

    def winners(self, states: np.ndarray) -> np.ndarray:
        """float32 [N]: 1 where the first player won, -1 where the second did, and 0 for a draw."""
        remembered = self.deterministic and len(states)
        scores = self._answers.each(states, self._ask)[:, 0] if remembered else self._ask(states)
        return (np.sign(scores) * (abs(scores) > self.epsilon)).astype(np.float32)

    def _ask(self, states: np.ndarray) -> np.ndarray:
        function = spec.user_object(self._source)
        found = np.asarray(spec.call_user_code(self.name, function, states.copy()))
        fits = found.shape == (len(states),) and found.dtype.kind in "iuf"
        if not fits or not np.isfinite(found).all():
            raise TangledError(
                f"{self.name} must return a finite number for each of the {len(states)} states "
                "that it is given: above 0 if the first player won, and below 0 if the second did"
            )
        return found.astype(np.float64)


class Rewarded(RewardWrapper):
    """A user's game under one of its rewards."""

    def __init__(self, rules: TwoPlayerGame, judge: OwnReward) -> None:
        super().__init__(rules)
        self.judge = judge

    def reward(self, states: np.ndarray) -> np.ndarray:
        return self.judge.winners(states)
