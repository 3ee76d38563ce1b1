"""A user's own agent, with its moves checked."""

import inspect
from functools import partial
from typing import Any

import numpy as np

from tangled.agents.snowdrop import SnowdropAgent
from tangled.core.errors import TangledError
from tangled.io import spec


class UserAgent:
    """Wraps a function `(game, states, keys)`, an object with `act(states, keys)`, or a class that
    makes such an object from the game. The game has no reward, so the agent cannot ask the referee.
    Each may have `probabilities`, which takes the same arguments but for the keys. An agent for the
    author's engine works too.
    """

    def __init__(self, game: Any, source: Any) -> None:
        self.game, self.source, self.name = game, source, spec.user_name(source)
        found = spec.user_object(source)
        if hasattr(found, "make_move") and not hasattr(found, "act"):
            found = SnowdropAgent(game, found, self.name)
        elif inspect.isclass(found):
            found = spec.call_user_code(self.name, found, game)
        if not hasattr(found, "act") and not callable(found):
            raise TangledError(f"{self.name} is no agent: write a function (game, states, keys)")
        self._act = found.act if hasattr(found, "act") else partial(found, game)
        self._probabilities = getattr(found, "probabilities", None)
        if self._probabilities and not hasattr(found, "act"):
            self._probabilities = partial(self._probabilities, game)

    def __reduce__(self) -> tuple:
        return UserAgent, (self.game, self.source)

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        actions = np.asarray(spec.call_user_code(self.name, self._act, states.copy(), keys.copy()))
        if actions.shape != (len(states),) or actions.dtype.kind not in "iu":
            raise TangledError(
                f"{self.name} must return one whole number, an action, for each of the "
                f"{len(states)} states that it is given"
            )
        allowed = (
            self.game.legal(states) & (np.arange(self.game.actions) == actions[:, None])
        ).any(1)
        if not allowed.all():
            raise TangledError(
                f"{self.name} chose the illegal action {actions[~allowed][0]}: choose among those "
                "that game.legal(states) allows"
            )
        return actions

    def probabilities(self, states: np.ndarray) -> np.ndarray | None:
        if self._probabilities is None:
            return None
        answer = spec.call_user_code(self.name, self._probabilities, states.copy())
        if answer is None:
            return None
        found, legal = np.asarray(answer), self.game.legal(states)
        if not (
            found.shape == legal.shape
            and found.dtype.kind in "biuf"
            and (found >= 0).all()
            and not found[~legal].any()
            and np.allclose(found.sum(axis=1), 1, atol=1e-3)
        ):
            raise TangledError(
                f"the probabilities of {self.name} must be an array [states, {self.game.actions}] "
                "whose rows sum to 1, with 0 for illegal moves and nothing negative"
            )
        return found
