"""The classical energies of a batch of problems, in tables far smaller than their states."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tangled.physics.exact.split_steps import LANE_SPINS, LANES
from tangled.physics.ising import Ising, configurations

LEAST_SPINS = LANE_SPINS + 3  # one more for the rows, one for the blocks, and the pinned one
_FIRST_CACHE_SPINS, _SECOND_CACHE_SPINS = 7, 10  # a block of so many fits that cache


class Energies(NamedTuple):
    """A configuration is a block, a row in it and a lane in that. Its energy has three terms."""

    inner: np.ndarray  # [B, patterns, 8]: of the lanes' spins, with each other and the row's
    # [B, blocks, K, 8]: first of the lanes' spins with the block's, and then all else, by row.
    outer: np.ndarray
    patterns: np.ndarray  # uint16 [rows]: rows that the lanes cannot tell apart share one

    @classmethod
    def of(cls, problems: Sequence[Ising]) -> "Energies":
        spins, width = problems[0].spins, state_spins(problems)
        matrices = np.zeros((len(problems), width, width))
        for matrix, problem in zip(matrices, problems, strict=True):
            matrix[:spins, -1] = problem.fields
            matrix[:spins, :spins] = np.triu(problem.matrix[:-1, :-1])
        free = width - 1 - LANE_SPINS
        most = _FIRST_CACHE_SPINS if free <= _SECOND_CACHE_SPINS + 2 else _SECOND_CACHE_SPINS
        low = LANE_SPINS + min(free - 1, most)
        lane, row, block = slice(LANE_SPINS), slice(LANE_SPINS, low), slice(low, width)
        # The pinned spin is the last of a block's.
        lanes, rows = signs(LANE_SPINS), signs(low - LANE_SPINS)
        blocks = signs(width - low)[: 2 ** (width - low - 1)]

        def within(own: slice, values: np.ndarray) -> np.ndarray:
            return (values @ matrices[:, own, own] * values).sum(axis=2)

        seen = np.flatnonzero(matrices[:, lane, row].any(axis=(0, 1)))
        patterns = (rows[:, seen] < 0) @ 2 ** np.arange(len(seen))
        inner = (
            rows[np.unique(patterns, return_index=True)[1]] @ (lanes @ matrices[:, lane, row]).mT
            + within(lane, lanes)[:, None]
        )
        outer = np.zeros((len(problems), len(blocks), LANES + max(len(rows), LANES)))
        outer[:, :, :LANES] = blocks @ (lanes @ matrices[:, lane, block]).mT
        by_row = outer[:, :, LANES : LANES + len(rows)]
        by_row += blocks @ (rows @ matrices[:, row, block]).mT
        by_row += within(row, rows)[:, None] + within(block, blocks)[:, :, None]
        return cls(inner, outer.reshape(*outer.shape[:2], -1, LANES), patterns.astype(np.uint16))

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """Of the states: problems, blocks, rows and lanes."""
        return len(self.inner), self.outer.shape[1], len(self.patterns), LANES

    @property
    def spins(self) -> int:
        """Those of a state, with the pinned one."""
        return int(np.prod(self.shape[1:])).bit_length()

    def whole(self) -> np.ndarray:
        """Every configuration's, in the shape of the states."""
        inner, lanes, rows = self.terms()
        return inner + lanes + rows

    def terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three, each in a shape that broadcasts to the states'."""
        by_row = self.outer.reshape(*self.outer.shape[:2], -1)[:, :, LANES : LANES + self.shape[2]]
        return self.inner[:, None, self.patterns], self.outer[:, :, :1], by_row[..., None]


def state_spins(problems: Sequence[Ising]) -> int:
    """Fields take a spin of their own, and uncoupled spins fill up a small problem."""
    return max(problems[0].spins + (not all(each.is_even for each in problems)), LEAST_SPINS)


@cache
def signs(spins: int) -> np.ndarray:
    return configurations(spins).astype(np.float64)
