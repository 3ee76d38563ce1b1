"""When an adjudicator gets a table, and what stands in where it cannot."""

import copy
import math
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, memory_size
from tangled.core.memo import Memo
from tangled.core.seeding import hash_rows
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator, Wrapper
from tangled.game.adjudicators.simulated import has_classes
from tangled.game.tables.by_class import ClassTable
from tangled.game.tables.dense import PlainTable, Table
from tangled.game.tables.refined import Refined
from tangled.physics.symmetry import MOST_TABLED_EDGES, symmetry_classes

_BYTES_PER_STATE = 11
_MOST_CLASS_BYTES = 400 * 10**6


def uses_table(
    judge: Adjudicator,
    *,
    states: float = math.inf,
    every_state: bool = False,
    seconds: float = math.inf,
) -> bool:
    """The one rule: whether `judge` gets a table that the user did not ask for.

    It must be free, and a table must be possible. A simulator then gets one if its symmetry classes
    are no more than the `states` to be judged, and take at most `seconds`. Anything else has no
    classes to save work, and gets one only where `every_state` is wanted, or has been before.
    """
    if not has_classes(judge) and judge.answers and judge.answers.has_table:
        return True
    if judge.paid or not (every_state or has_classes(judge)) or _obstacle(judge):
        return False
    if every_state:
        return True
    classes = len(symmetry_classes(judge.board.graph).representatives)
    return classes <= states and classes * judge.capabilities.seconds_per_state <= seconds


def _obstacle(adjudicator: Adjudicator) -> str | None:
    """Why there can be no table, if so."""
    board = adjudicator.board
    if adjudicator.capabilities.tabled:
        return None
    if len(board.edges) > MOST_TABLED_EDGES:
        return (
            f"a table of the 3^{len(board.edges)} states of {board.name} would need "
            f"{memory_size(board.terminal_states * _BYTES_PER_STATE)} of memory, and the limit is "
            f"{MOST_TABLED_EDGES} edges"
        )
    if not adjudicator.deterministic:
        return f"{adjudicator.name} has fresh noise at each call, so it has no table"
    if (known := adjudicator.known_states) is not None:
        return f"{adjudicator.name} has only {len(known):,} of the {board.terminal_states:,} states"
    if adjudicator.inner and adjudicator.inner.known_states is None:
        return _obstacle(adjudicator.inner)
    if has_classes(adjudicator):
        assert adjudicator.simulator is not None
        classes = len(symmetry_classes(board.graph).representatives)
        size = classes * (adjudicator.simulator.replicates + 2) * board.vertices**2 * 4
        if size > _MOST_CLASS_BYTES:
            return (
                f"a table of {adjudicator.name} on {board.name} would need {memory_size(2 * size)} "
                f"of memory for its {classes:,} symmetry classes"
            )
    return None


def require_table(adjudicator: Adjudicator) -> None:
    if obstacle := _obstacle(adjudicator):
        raise TangledError(f"{obstacle}: use adjudicate on chosen states, or compare with --sample")
    adjudicator.check()


def make_table(adjudicator: Adjudicator, workers: Workers = 1) -> Table:
    require_table(adjudicator)
    if adjudicator.capabilities.tabled:
        return cast(Table, adjudicator)
    if adjudicator.simulator and has_classes(adjudicator):
        return ClassTable(adjudicator, adjudicator.simulator, workers)
    if adjudicator.inner and not _obstacle(adjudicator.inner):  # the rest is then little work
        return PlainTable(_around(adjudicator, make_table(adjudicator.inner, workers)), workers=1)
    return PlainTable(adjudicator, workers)


def _around(wrapper: Adjudicator, inner: Adjudicator) -> Adjudicator:
    """The same wrapper, on a faster form of what it wraps."""
    other = copy.copy(wrapper)
    other.inner = inner
    return other


class Memoized(Wrapper):
    """Recalls recent winners, where there is no table."""

    def __init__(self, inner: Adjudicator) -> None:
        super().__init__(inner)
        self._memo = Memo(partial(_winners_of_rows, inner), width=1)

    @property
    def capabilities(self) -> Capabilities:
        return replace(super().capabilities, memoized=True)

    def winners(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        rows = np.hstack([states, self.own_owners(len(states)) if owners is None else owners])
        return self._memo(rows, hash_rows(rows))[:, 0].astype(np.int8)


def _winners_of_rows(adjudicator: Adjudicator, rows: np.ndarray) -> np.ndarray:
    return adjudicator.winners(rows[:, :-2], rows[:, -2:])[:, None]


def for_play(adjudicator: Adjudicator, workers: Workers = 1) -> Adjudicator:
    """The same judge, made ready for the millions of calls that games bring."""
    adjudicator.check()
    if adjudicator.capabilities.tabled or adjudicator.capabilities.memoized:
        return adjudicator
    if adjudicator.inner:
        return _around(adjudicator, for_play(adjudicator.inner, workers))
    if uses_table(adjudicator):
        return make_table(adjudicator, workers)
    return without_table(adjudicator)


def without_table(adjudicator: Adjudicator) -> Adjudicator:
    """The same winners, with no more work than they need, and none twice."""
    if adjudicator.capabilities.refinable and has_classes(adjudicator):
        return Memoized(Refined(adjudicator))
    return Memoized(adjudicator) if adjudicator.deterministic else adjudicator


def for_batch(adjudicator: Adjudicator, states: int, workers: Workers = 1) -> Adjudicator:
    """The same judge, through its table if that takes fewer simulations than these many states."""
    if adjudicator.capabilities.tabled or adjudicator.capabilities.memoized:
        return adjudicator
    if states < 2 and has_classes(adjudicator.innermost):  # listing the classes would take longer
        return adjudicator
    if adjudicator.inner:
        return _around(adjudicator, for_batch(adjudicator.inner, states, workers))
    tabled = uses_table(adjudicator, states=states)
    return make_table(adjudicator, workers) if tabled else adjudicator
