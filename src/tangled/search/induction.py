"""Backward induction over a dense index, one layer at a time."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import uint64

from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError, memory_size
from tangled.core.kernels import kernel
from tangled.core.protocols import DenseIndex, Layer
from tangled.core.workers import Workers, cores_here, slices, spans
from tangled.store.shards import run_shards

MOST_BYTES = 4 * 10**9
_PIECE_POSITIONS = 3**9  # the values after all their moves stay in the processor's cache
_PIECES_AT_ONCE = 64
_SHORT_RUN = 16


class Piece(NamedTuple):
    """Some neighboring positions of one block."""

    layer: Layer
    block: int
    members: range

    @property
    def places(self) -> slice:
        start = self.layer.starts[self.block]
        return slice(start + self.members.start, start + self.members.stop)

    @property
    def actions(self) -> np.ndarray:
        """The M legal moves."""
        return np.flatnonzero(self.layer.firsts[self.block] >= 0)

    def after(self, values: np.ndarray) -> np.ndarray:
        """[M, N]: of the next layer's `values`, those that each move leads to."""
        _, _, firsts, strides, bases = self.layer
        members = self.members
        return _gather(
            values, firsts[self.block], strides[self.block], bases, members.start, len(members)
        )


def pieces(layer: Layer, size: int = _PIECE_POSITIONS) -> Iterator[Piece]:
    for block, count in enumerate(np.diff(layer.starts).tolist()):
        for members in spans(count, size):
            yield Piece(layer, block, members)


def visit(layer: Layer, work: Callable[[Piece], None], workers: Workers) -> None:
    """Do `work` on every position of a layer, in threads that share its arrays."""
    parts = list(pieces(layer))

    def job(some: slice) -> Arrays:
        for piece in parts[some]:
            work(piece)
        return {}

    # Small pieces spend their time in the interpreter, where threads only hinder each other.
    large = layer.starts[-1] > len(parts) * _PIECE_POSITIONS / 2
    shards = slices(len(parts), _PIECES_AT_ONCE)
    run_shards(job, shards, workers=cores_here(workers) if large else 1, threads=True)


def children(layer: Layer, places: np.ndarray) -> np.ndarray:
    """[N, A]: where each move leads in the next layer, or -1 where it is not legal."""
    blocks = np.searchsorted(layer.starts, places, side="right") - 1
    members = (places - layer.starts[blocks]).astype(np.int32)[:, None]
    firsts, strides = layer.firsts[blocks], layer.strides[blocks]
    reached = firsts + members + members // strides * strides * (layer.bases - 1)
    return np.where(firsts >= 0, reached, -1)


def memory_needed(index: DenseIndex, kept: int, working_bytes: int) -> int:
    """For `kept` solutions, and two layers at a time with so many bytes a position."""
    widest = max(map(sum, pairwise([*index.sizes, 0])))
    return kept * sum(index.sizes) // 4 + working_bytes * widest


def require_memory(needed: int, work: str, instead: str) -> None:
    if needed > MOST_BYTES:
        raise TangledError(
            f"{work} would need {memory_size(needed)} of memory, and the limit is "
            f"{memory_size(MOST_BYTES)}: {instead}"
        )


@kernel(nogil=True)
def _gather(
    values: np.ndarray,
    firsts: np.ndarray,
    strides: np.ndarray,
    bases: np.ndarray,
    start: int,
    count: int,
) -> np.ndarray:
    out, row = np.empty((np.count_nonzero(firsts >= 0), count), dtype=values.dtype), 0
    for action in range(len(firsts)):
        if firsts[action] < 0:
            continue
        stride, target, row = int(strides[action]), out[row], row + 1
        gap = stride * (bases[action] - 1)
        if stride < _SHORT_RUN:  # one pass for each place in a run costs less than many runs
            for offset in range(min(stride, count)):
                source = firsts[action] + start + offset + (start + offset) // stride * gap
                for member in range(offset, count, stride):
                    target[uint64(member)] = values[uint64(source)]
                    source += stride + gap
            continue
        source, member = firsts[action] + start + start // stride * gap, 0
        run = min(stride - start % stride, count)
        while run:
            for step in range(uint64(run)):
                target[uint64(member) + step] = values[uint64(source) + step]
            source, member = source + run + gap, member + run
            run = min(stride, count - member)
    return out
