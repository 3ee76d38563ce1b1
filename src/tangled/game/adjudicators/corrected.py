"""`learned`, fitted onward to a few answers of the truth when it is first needed."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_count
from tangled.core.progress import note
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator, Kind
from tangled.game.adjudicators.simulated import Simulated
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS, random_states
from tangled.io import spec
from tangled.io.numerals import parse_count
from tangled.physics.learned.fitting import OWN_STEPS, fitted
from tangled.physics.learned.lessons import MOST_PAIRS, lessons_of
from tangled.physics.learned.model import Learned, Model, shipped_model
from tangled.physics.simulator import Correlations, Graph, Signs, Simulator
from tangled.store.answers import Answers

_USUAL_CALLS = 1000
_fitting = threading.Lock()


@dataclass(frozen=True)
class _Awaited(Simulator):
    """It calls `fit` once, for the first state that it is asked about."""

    name: ClassVar[str] = "corrected"
    short_name: ClassVar[str] = "corrected"
    description: ClassVar[str] = (
        "a classical network fitted to a few true answers, an approximation"
    )

    shipped: Learned
    fit: Callable[[], Learned]
    _done: list[Learned] = field(default_factory=list, compare=False, repr=False)

    def capabilities(self, graph: Graph) -> Capabilities:
        return self.shipped.capabilities(graph)

    def check(self, graph: Graph) -> None:
        self.shipped.check(graph)

    def __getstate__(self) -> dict[str, Any]:
        self._fitted()  # here, so that no worker asks the truth again
        return vars(self) | {"fit": None}

    def _fitted(self) -> Learned:
        with _fitting:
            if not self._done:
                self._done.append(self.fit())
        return self._done[0]

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        return self._fitted().simulate(graph, couplings)


class Corrected(Simulated):
    """Asks `truth` about at most `calls` random states, and learns from their correlations."""

    def __init__(self, truth: Adjudicator, calls: int, seed: int) -> None:
        board = truth.board
        require_count("calls", calls, most=MOST_PAIRS // board.vertices**2)
        if not truth.capabilities.correlations:
            raise TangledError(f"{truth.name} gives no correlations to learn from: use a simulator")
        self._truth, self._calls, self._seed = truth, calls, seed
        self._asked = np.unique(random_states(board, calls, seed), axis=0)
        name = f"{_Awaited.name}:truth=({truth.name}),calls={calls}" + f",seed={seed}" * bool(seed)
        super().__init__(board, _Awaited(Learned(board.anneal_ns), self._fit), name)

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))  # a copy, since pickling its simulator fits it, which adds entries

    def _fit(self) -> Learned:
        """The weights stay in the cache."""
        start, anneal_ns = shipped_model(), self._truth.annealed_board.anneal_ns

        def work(folder: Path | None) -> Arrays:
            true = self._truth.judge(self._asked).correlations
            assert true is not None
            lessons = lessons_of(self.board.graph, COUPLINGS[self._asked], true, anneal_ns)
            return fitted(
                lessons, start, min(self._calls, OWN_STEPS), self._seed, 1, folder
            ).weights

        weights = Answers({"board": self.board.identity, "weights": self.identity}).table(work)
        scope = start.scope._replace(shortest_ns=anneal_ns, longest_ns=anneal_ns)
        return Learned(anneal_ns, Model(start.size, scope, weights, {}))

    @cached_property
    def identity(self) -> Record:
        found = {"name": _Awaited.name, "start": shipped_model().digest}
        return found | {"truth": self._truth.identity, "calls": self._calls, "seed": self._seed}

    @property
    def parameters(self) -> Record:
        return self.identity | {"truth": self._truth.parameters}

    @property
    def asks_first(self) -> list[tuple[Adjudicator, np.ndarray]]:
        return [(self._truth, self._asked)]

    def check(self) -> None:
        super().check()
        self._truth.check()


def corrected_kind(make: Callable[..., Adjudicator], restore: Callable[..., Any]) -> Kind:
    """`make` and `restore` are those for all kinds, and give the truth inside."""

    def from_spec(board: Board, parameters: str) -> Corrected:
        parsers: Record = dict.fromkeys(("of", "truth"), lambda source, _: source)
        parsers |= dict.fromkeys(("calls", "seed"), parse_count)
        usual = {"of": Learned.name, "truth": "schrodinger", "calls": _USUAL_CALLS, "seed": 0}
        given: Record = usual | spec.parse_parameters(parameters, _Awaited.name, parsers)
        if (cheap := make(board, given["of"])).name != Learned.short_name:
            note(f"corrected always starts from learned, so it makes no use of {cheap.name}")
        return Corrected(make(board, given["truth"]), given["calls"], given["seed"])

    def from_identity(board: Board, stored: Record) -> Corrected | None:
        truth = restore(board, stored["truth"])
        return truth and Corrected(truth, stored["calls"], stored["seed"])

    return Kind((_Awaited.name,), from_spec, from_identity)
