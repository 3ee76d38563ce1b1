"""A lot of a cheap reward with a little of the truth."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from tangled.core.errors import TangledError, require_count
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator, Kind
from tangled.game.adjudicators.simulated import Simulated
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS, random_states
from tangled.io import spec
from tangled.io.numerals import parse_count
from tangled.physics.correction import Correction
from tangled.physics.simulator import Signs

_USUAL_CALLS, _MOST_PAIRS = 1000, 5 * 10**6


class Corrected(Simulated):
    """Asks `truth` about at most `calls` random states, and learns from their correlations."""

    def __init__(self, cheap: Adjudicator, truth: Adjudicator, calls: int, seed: int) -> None:
        board = cheap.board
        require_count("calls", calls, most=_MOST_PAIRS // board.vertices**2)
        if not cheap.simulator or cheap.paid or not cheap.deterministic:
            raise TangledError(
                f"{cheap.name} cannot be corrected: use a free simulator, such as sa"
            )
        if not truth.capabilities.correlations:
            raise TangledError(f"{truth.name} gives no correlations to learn from: use a simulator")
        self._judges, self._counts = {"of": cheap, "truth": truth}, {"calls": calls, "seed": seed}
        self._asked = np.unique(random_states(board, calls, seed), axis=0)
        named = [f"{role}=({judge.name})" for role, judge in self._judges.items()]
        name = f"{Correction.name}:{','.join(named)},calls={calls}" + f",seed={seed}" * bool(seed)
        super().__init__(board, Correction(cheap.simulator, board.graph, self._examples), name)

    def _examples(self) -> tuple[Signs, np.ndarray]:
        true = self._judges["truth"].judge(self._asked).correlations
        assert true is not None
        return COUPLINGS[self._asked], true

    @cached_property
    def identity(self) -> Record:
        inner = {role: judge.identity for role, judge in self._judges.items()}
        return {"name": Correction.name, **inner, **self._counts}

    @property
    def parameters(self) -> Record:
        return self.identity | {role: judge.parameters for role, judge in self._judges.items()}

    @property
    def asks_first(self) -> list[tuple[Adjudicator, np.ndarray]]:
        return [(self._judges["truth"], self._asked)]

    def check(self) -> None:
        for judge in self._judges.values():
            judge.check()


def corrected_kind(make: Callable[..., Adjudicator], restore: Callable[..., Any]) -> Kind:
    """`make` and `restore` are those for all kinds, and give the adjudicators inside."""

    def from_spec(board: Board, parameters: str) -> Corrected:
        parsers: Record = dict.fromkeys(("of", "truth"), lambda source, _: source)
        parsers |= dict.fromkeys(("calls", "seed"), parse_count)
        usual = {"of": "sa", "truth": "schrodinger", "calls": _USUAL_CALLS, "seed": 0}
        given: Record = usual | spec.parse_parameters(parameters, Correction.name, parsers)
        cheap, truth = (make(board, given[role]) for role in ("of", "truth"))
        return Corrected(cheap, truth, given["calls"], given["seed"])

    def from_identity(board: Board, stored: Record) -> Corrected | None:
        cheap, truth = (restore(board, stored[role]) for role in ("of", "truth"))
        return cheap and truth and Corrected(cheap, truth, stored["calls"], stored["seed"])

    return Kind((Correction.name,), from_spec, from_identity)
