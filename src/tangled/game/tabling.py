"""When an adjudicator gets a table, and what stands in where it cannot."""

from functools import partial
from typing import TypeGuard

import numpy as np

from tangled.core.errors import TangledError, memory_size
from tangled.core.memo import Memo
from tangled.core.seeding import hash_rows
from tangled.core.workers import Workers
from tangled.game.adjudicator import Adjudicator, Wrapper
from tangled.game.class_table import ClassTable
from tangled.game.corruption import Corrupt
from tangled.game.simulated import Simulated
from tangled.game.tables import PlainTable, Table
from tangled.physics.symmetry import MOST_EDGES, symmetry_classes

_BYTES_PER_STATE = 11
_MOST_CLASS_BYTES = 400 * 10**6


def obstacle_to_table(adjudicator: Adjudicator) -> str | None:
    """Why there can be no table, if so."""
    board = adjudicator.board
    if isinstance(adjudicator, Table):
        return None
    if len(board.edges) > MOST_EDGES:
        return (
            f"a table of the 3^{len(board.edges)} states of {board.name} would need "
            f"{memory_size(board.terminal_states * _BYTES_PER_STATE)} of memory, and the limit is "
            f"{MOST_EDGES} edges"
        )
    if not adjudicator.deterministic:
        return f"{adjudicator.name} has fresh noise at each call, so it has no table"
    if isinstance(adjudicator, Corrupt):
        return obstacle_to_table(adjudicator.inner)
    if isinstance(adjudicator, Simulated):
        classes = len(symmetry_classes(board.graph).representatives)
        size = classes * (adjudicator.simulator.replicates + 2) * board.vertices**2 * 4
        if size > _MOST_CLASS_BYTES:
            return (
                f"a table of {adjudicator.name} on {board.name} would need {memory_size(2 * size)} "
                f"of memory for its {classes:,} symmetry classes"
            )
    return None


def require_table(adjudicator: Adjudicator) -> None:
    if obstacle := obstacle_to_table(adjudicator):
        raise TangledError(f"{obstacle}: use adjudicate on chosen states, or compare with --sample")
    adjudicator.check()


def make_table(adjudicator: Adjudicator, workers: Workers = 1) -> Table:
    require_table(adjudicator)
    if isinstance(adjudicator, Table):
        return adjudicator
    if isinstance(adjudicator, Simulated):
        return ClassTable(adjudicator, workers)
    if isinstance(adjudicator, Corrupt):  # with the inner table made, the rest is little work
        return PlainTable(adjudicator.prepared(partial(make_table, workers=workers)), workers=1)
    return PlainTable(adjudicator, workers)


class Remembered(Wrapper):
    """Recalls recent winners, where there is no table."""

    def __init__(self, inner: Adjudicator) -> None:
        super().__init__(inner)
        self._memo = Memo(partial(_winners_of_rows, inner), width=1)

    def winners(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        rows = np.hstack([states, self.own_owners(len(states)) if owners is None else owners])
        return self._memo(rows, hash_rows(rows))[:, 0].astype(np.int8)


def _winners_of_rows(adjudicator: Adjudicator, rows: np.ndarray) -> np.ndarray:
    return adjudicator.winners(rows[:, :-2], rows[:, -2:])[:, None]


def for_play(adjudicator: Adjudicator, workers: Workers = 1) -> Adjudicator:
    """The same judge, made ready for the millions of calls that games bring."""
    adjudicator.check()
    if isinstance(adjudicator, Corrupt):
        return adjudicator.prepared(partial(for_play, workers=workers))
    if isinstance(adjudicator, Wrapper) or not adjudicator.deterministic:
        return adjudicator
    if _gets_table_unasked(adjudicator):
        return ClassTable(adjudicator, workers)
    return Remembered(adjudicator)


def _gets_table_unasked(adjudicator: Adjudicator) -> TypeGuard[Simulated]:
    free = isinstance(adjudicator, Simulated) and not adjudicator.paid
    return free and not obstacle_to_table(adjudicator)


def for_batch(adjudicator: Adjudicator, states: int, workers: Workers = 1) -> Adjudicator:
    """The same judge, through its table if that takes fewer simulations than these many states."""
    if isinstance(adjudicator, Corrupt):
        return adjudicator.prepared(partial(for_batch, states=states, workers=workers))
    if states > 1 and _gets_table_unasked(adjudicator):
        classes = symmetry_classes(adjudicator.board.graph)
        if states >= len(classes.representatives):
            return ClassTable(adjudicator, workers)
    return adjudicator
