"""A user's own function or simulator as an adjudicator."""

import dataclasses
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.capabilities import Capabilities, declarations
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.simulated import Simulated, named_simulator
from tangled.game.board import MOST_SCORE, Board
from tangled.game.notation import random_states
from tangled.io import spec
from tangled.store.answers import PROBE_STATES, Answers

_DECLARABLE = ("description", "paid", "deterministic", "seconds_per_state")
_ROUNDING = 1e-4


class UsersSimulator(Simulated):
    """Its identity has its code too, so that an edit leaves no stale answers."""

    def __init__(self, board: Board, source: Any, parameters: str) -> None:
        simulator, _ = named_simulator(spec.user_object(source), parameters, board.anneal_ns)
        name = spec.user_name(source) + f":{parameters}" * bool(parameters)
        super().__init__(board, simulator, name)
        self._code = {"name": "user", **spec.code_identity(source)}

    @cached_property
    def identity(self) -> Record:
        return self.simulator.identity | self._code

    @property
    def parameters(self) -> Record:
        return self.simulator.parameters | self._code


class UsersAdjudicator(Adjudicator):
    """Wraps `function(board, states)`.

    That returns scores [N], a tuple of scores and errors, or correlations [N, V, V].
    """

    def __init__(
        self, board: Board, source: str | Callable[..., Any], parameters: str = ""
    ) -> None:
        self.board, self.name, self._source = board, spec.user_name(source), source
        self._identity: Record = {"name": "user", **spec.code_identity(source)}
        function = self.function
        if not callable(function):
            raise TangledError(f"{self.name} is no adjudicator: write a function (board, states)")
        if parameters:
            self._identity["options"] = spec.keyword_arguments(parameters, function, self.name, 2)
            self.name += f":{parameters}"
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
    def answers(self) -> Answers:  # type: ignore[override]
        return Answers({"board": self.board.identity, "model": self.identity})

    @cached_property
    def deterministic(self) -> bool:
        """As the function says, or else as two calls on the same states show."""
        if self.capabilities.deterministic is not None:
            return self.capabilities.deterministic
        states = random_states(self.board, PROBE_STATES, seed=0)
        return self.answers.repeat(self._questions(states, self.own_owners(len(states))), self._ask)

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        questions = self._questions(states, owners)
        # Finding out costs calls, which a single question would not win back.
        known = "deterministic" in vars(self) or self.capabilities.deterministic is not None
        kept = (known or not spec.has_unversioned_code(self.identity)) and self.deterministic
        found = self.answers.each(questions, self._ask) if kept else self._ask(questions)
        verdicts = {"scores": found[:, 0].copy(), "errors": found[:, 1].copy()}
        if found.shape[1] > 2:
            verdicts["correlations"] = found[:, 2:].reshape(len(found), self.board.vertices, -1)
        return verdicts

    def _questions(self, states: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """int8 [N, E + 4]: the colors, and each owner in two bytes."""
        return np.hstack([states.astype(np.int8), owners.astype("<i2", order="C").view(np.int8)])

    def _ask(self, questions: np.ndarray) -> np.ndarray:
        """Rows [N, K], as `_call` gives them."""
        states, owners = questions[:, :-4], questions[:, -4:].copy().view("<i2")
        places, rows = [], []
        for red, blue in np.unique(owners, axis=0).tolist():
            board, theirs = self.board, (owners == [red, blue]).all(axis=1)
            if (red, blue) != (board.red, board.blue):
                board = dataclasses.replace(board, red=red, blue=blue)
            places.append(np.flatnonzero(theirs))
            rows.append(self._call(board, states[theirs]))
        return np.vstack(rows)[np.concatenate(places).argsort()]

    def _call(self, board: Board, states: np.ndarray) -> np.ndarray:
        """Each row has a score, its error or NaN, and any correlations: [N, 2] or [N, 2 + V V]."""
        function = partial(self.function, **self._identity.get("options", {}))
        # A copy in a wide type, which the function can change, and add up without overflow.
        answer = spec.call_user_code(self.name, function, board, states.astype(np.int64))
        has_errors = isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) == 1
        try:
            scores, errors = answer if has_errors else (answer, np.nan)
            scores = np.asarray(scores, dtype=np.float64)
            errors = np.broadcast_to(np.asarray(errors, dtype=np.float64), len(states))
        except (TypeError, ValueError):
            scores = np.zeros(())
        if scores.shape == (len(states), board.vertices, board.vertices):
            return self._from_correlations(board, scores)
        if scores.shape != (len(states),):
            raise TangledError(
                f"{self.name} must return one number for each of the {len(states)} states that it "
                "is given, a tuple of two such arrays (scores and errors), or correlations of the "
                f"shape {len(states), board.vertices, board.vertices}"
            )
        if not (abs(scores) <= MOST_SCORE).all() or np.any((errors < 0) | (errors > MOST_SCORE)):
            raise TangledError(
                f"{self.name} returned a NaN or infinite value, one beyond {MOST_SCORE:g}, or a "
                "negative error: correct it"
            )
        return np.column_stack([scores, errors])

    def _from_correlations(self, board: Board, matrices: np.ndarray) -> np.ndarray:
        if not (
            (abs(matrices) <= MOST_SCORE).all() and abs(matrices - matrices.mT).max() <= _ROUNDING
        ):
            raise TangledError(
                f"{self.name} must return finite, symmetric correlations: correct it"
            )
        matrices = np.where(np.eye(board.vertices), 1, matrices)  # some leave the diagonal at 0
        scores = (matrices[:, board.red] - matrices[:, board.blue]).sum(axis=1)
        return np.column_stack([scores, scores * np.nan, matrices.reshape(len(scores), -1)])
