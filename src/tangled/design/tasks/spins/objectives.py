"""What a spin system is designed for. Higher values are better."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.capabilities import declarations
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS
from tangled.io import spec
from tangled.physics.ising import configurations
from tangled.physics.symmetry import Places, symmetry_classes

_PRODUCTS_AT_ONCE = 2**22


def require_correlations(judge: Adjudicator) -> None:
    if not judge.capabilities.correlations:
        raise TangledError(
            f"{judge.name} gives scores, but a design needs correlations: use a simulator such as "
            "schrodinger or sa, or a dimod sampler"
        )
    judge.check()


def correlations_of(judge: Adjudicator, states: np.ndarray) -> np.ndarray:
    """[N, V, V], for finished states [N, E]."""
    return judge.measure(states, judge.own_owners(len(states)))["correlations"]


def _distances(board: Board, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The root mean square, over all pairs of spins, between matrices [..., V, V]."""
    return np.sqrt(np.mean((first - second)[..., *board.graph.pairs()] ** 2, axis=-1))


class Objective(ABC):
    """Values a design by its correlations."""

    name: str
    description: str
    symmetric = False  # whether gauge changes and automorphisms keep its value
    judges: Sequence[Adjudicator] = ()  # that it asks itself

    def __init__(self, board: Board) -> None:
        self.board = board
        self.wanted = np.zeros((board.vertices,) * 2)  # correlations, where it names any

    @property
    @abstractmethod
    def identity(self) -> Record: ...

    @abstractmethod
    def values(self, states: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, Arrays]:
        """[N] for states [N, E] with the correlations `found`, and other matrices [N, V, V]."""

    def optimum(self, judge: Adjudicator) -> float | None:
        """The best value of all designs, where a table has them."""
        return None


class TargetMatch(Objective):
    """Come near to a given matrix of correlations."""

    name, description = "target", "minus the rms distance of the correlations from the target"

    def __init__(self, board: Board, target: np.ndarray) -> None:
        self.board, self.wanted = board, target

    @property
    def identity(self) -> Record:
        return {"name": self.name, "target": self.wanted.tolist()}

    def values(self, states: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, Arrays]:
        return 0 - _distances(self.board, found, self.wanted), {}

    def optimum(self, judge: Adjudicator) -> float | None:
        if (means := judge.class_correlations()) is None:
            return None
        graph, classes = self.board.graph, symmetry_classes(self.board.graph)
        (first, second), every_row = graph.pairs(), np.arange(graph.vertices)
        gauges = configurations(graph.vertices - 1).astype(np.float64)
        gauges = np.column_stack([gauges, np.ones(len(gauges))])
        # A gauge change flips the signs of correlations, which is as flipping those of the target.
        targets = gauges[:, first] * gauges[:, second] * self.wanted[first, second]
        least, size = np.inf, _PRODUCTS_AT_ONCE // len(gauges)
        for start in range(0, len(classes.gauge_couplings), size):
            places = Places(*(part[start : start + size] for part in classes.gauge_places))
            rows = places.rows(means, np.tile(every_row, (len(places.classes), 1)))
            found = rows[:, 0, first, second]
            least = min(least, ((found**2).sum(axis=1) - 2 * (found @ targets.T).max(axis=1)).min())
        return 0 - float(np.sqrt(max(least + (targets[0] ** 2).sum(), 0) / len(first)))


class Departure(Objective):
    """Differ as much as possible from a classical method's correlations."""

    name, symmetric = "departure", True

    def __init__(self, classical: Adjudicator) -> None:
        super().__init__(classical.board)
        require_correlations(classical)
        self.judges = [classical]
        self.description = (
            f"the rms distance of the correlations from those of {classical.name} "
            f"({classical.description})"
        )

    @property
    def identity(self) -> Record:
        return {"name": self.name, "classical": self.judges[0].identity}

    def values(self, states: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, Arrays]:
        classical = correlations_of(self.judges[0], states)
        return _distances(self.board, found, classical), {"classical_correlations": classical}

    def optimum(self, judge: Adjudicator) -> float | None:
        means, classical = (each.class_correlations() for each in (judge, *self.judges))
        if means is None or classical is None:
            return None
        return float(_distances(self.board, means, classical).max())


class UsersObjective(Objective):
    """Wraps `function(couplings, correlations)`, which returns a number for one design."""

    def __init__(self, board: Board, source: str | Callable[..., Any]) -> None:
        super().__init__(board)
        self.name, self._source = spec.user_name(source), source
        function = spec.user_object(source)
        if not callable(function):
            raise TangledError(
                f"{self.name} is no objective: write a function (couplings, correlations)"
            )
        self.description = declarations(function, self.name, ["description"]).get(
            "description", "a user's own objective"
        )
        self._identity = {"name": "user", **spec.code_identity(source)}
        self._function = function

    @property
    def identity(self) -> Record:
        return self._identity

    def values(self, states: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, Arrays]:
        answers = [
            np.asarray(spec.call_user_code(self.name, self._function, couplings, matrix.copy()))
            for couplings, matrix in zip(COUPLINGS[states].astype(np.int64), found, strict=True)
        ]
        if any(answer.shape or answer.dtype.kind not in "biuf" for answer in answers):
            raise TangledError(f"{self.name} must return one real number for a design")
        return np.array(answers, dtype=np.float64), {}
