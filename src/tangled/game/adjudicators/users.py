"""A user's own function as an adjudicator."""

import dataclasses
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from tangled.core import spec
from tangled.core.capabilities import Capabilities, declarations
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.storage import Arrays
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.board import Board
from tangled.game.notation import GRAY, PURPLE

_PROBE_STATES = 32
_DECLARABLE = ("description", "paid", "deterministic", "seconds_per_state")


class UsersAdjudicator(Adjudicator):
    """Wraps `function(board, states)`, which returns scores [N], or a tuple (scores, errors)."""

    def __init__(self, board: Board, source: str | Callable[..., Any]) -> None:
        self.board, self.name, self._source = board, spec.user_name(source), source
        self._identity = {"name": "user", **spec.versioned_identity(source)}
        function = self.function
        if not callable(function):
            raise TangledError(f"{self.name} is no adjudicator: write a function (board, states)")
        declared = declarations(function, self.name, _DECLARABLE)
        self.description = declared.pop("description", "a user's own adjudicator")
        declared.setdefault("deterministic", False if declared.get("paid") else None)
        self._capabilities = Capabilities(**declared, shard_size=4096)

    def __getstate__(self) -> dict[str, Any]:
        # A worker imports the function again, since what it holds may not survive pickling.
        return {name: value for name, value in vars(self).items() if name != "function"}

    @cached_property
    def function(self) -> Any:
        return spec.user_object(self._source)

    @property
    def identity(self) -> Record:
        return self._identity

    @property
    def capabilities(self) -> Capabilities:
        return self._capabilities

    @cached_property
    def deterministic(self) -> bool:
        """As the function says, or else as two calls on the same states show."""
        if self.capabilities.deterministic is not None:
            return self.capabilities.deterministic
        shape = (_PROBE_STATES, len(self.board.edges))
        states = np.random.default_rng(0).integers(GRAY, PURPLE + 1, shape, dtype=np.int8)
        # The second call has another order, to expose noise from a generator seeded on each call.
        first, second = (self._call(self.board, states[::step])[0, ::step] for step in (1, -1))
        return bool(np.allclose(first, second, rtol=1e-9, atol=1e-12))

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        found = np.empty((2, len(states)))
        for red, blue in np.unique(owners, axis=0).tolist():
            board, theirs = self.board, (owners == [red, blue]).all(axis=1)
            if (red, blue) != (board.red, board.blue):
                board = dataclasses.replace(board, red=red, blue=blue)
            found[:, theirs] = self._call(board, states[theirs])
        return {"scores": found[0], "errors": found[1]}

    def _call(self, board: Board, states: np.ndarray) -> np.ndarray:
        """Scores and errors [2, N]. An error that the function does not state is NaN."""
        # A copy in a wide type, which the function can change, and add up without overflow.
        answer = spec.call_user_code(self.name, self.function, board, states.astype(np.int64))
        has_errors = isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) == 1
        try:
            scores, errors = answer if has_errors else (answer, np.nan)
            scores = np.asarray(scores, dtype=np.float64)
            errors = np.broadcast_to(np.asarray(errors, dtype=np.float64), len(states))
        except (TypeError, ValueError):
            scores = np.zeros(())
        if scores.shape != (len(states),):
            raise TangledError(
                f"{self.name} must return one number for each of the {len(states)} states that it "
                "is given, or a tuple of two such arrays: scores and errors"
            )
        if not np.isfinite(scores).all() or np.any(errors < 0) or np.isinf(errors).any():
            raise TangledError(
                f"{self.name} returned a NaN or infinite value, or a negative error: correct it"
            )
        return np.stack([scores, errors])
