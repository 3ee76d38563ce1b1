"""The inner loop of path-integral Monte Carlo: Metropolis updates of many reads at once.

Spins are int8 [slices, n + 1, reads], and the last one stays up to carry the fields. Energies over
the temperature are 16-bit whole numbers, so that one instruction serves 32 reads.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import int16, njit, types, uint64
from numba.extending import intrinsic

from tangled.core.kernels import aligned_zeros, kernel

BLOCK = 512  # the most reads that move together, so that their spins stay in the cache
_LANES, _UNIT, _MOST_ENERGY = 32, 256, 120
_THRESHOLD_BITS, _FALLS = 14, 3

Table = tuple[np.ndarray, np.ndarray]  # each spin's neighbors [n, k], and their couplings [n, k]


def neighbor_table(matrix: np.ndarray) -> Table:
    """From an `Ising.matrix`. Couplings of 0 fill the rows, which are at least 3 long."""
    rows = np.pad(matrix[:-1], [(0, 0), (0, 1)])
    order = np.argsort(rows == 0, axis=1, kind="stable")
    order = order[:, : max(np.count_nonzero(rows, axis=1).max(), 3)]
    weights = np.take_along_axis(rows, order, axis=1)
    return np.where(weights == 0, len(rows), order), weights


def started(slices: int, size: int, reads: int, generator: np.random.Generator) -> np.ndarray:
    """Random spins that all slices share, for at least so many reads."""
    spins = aligned_zeros((slices, size + 1, -(-reads // _LANES) * _LANES), np.int8)
    spins[:] = 2 * generator.integers(2, size=spins.shape[1:], dtype=np.int8) - 1
    spins[:, -1] = 1
    return spins


def sweep(
    spins: np.ndarray,
    table: Table,
    bonds: np.ndarray,
    rings: np.ndarray,
    generator: np.random.Generator,
) -> None:
    """In place, once for each strength [K] of the `bonds` in a slice and the `rings` across."""
    _sweep(spins, *table, bonds, rings, _thresholds(), generator.integers(2**63, dtype=np.uint64))


def fallen(spins: np.ndarray, table: Table, generator: np.random.Generator) -> np.ndarray:
    """A copy in which each slice alone has taken the flips that lower its energy."""
    spins, steep, key = spins.copy(), np.full(_FALLS, 1e9), generator.integers(2**63, dtype="u8")
    _sweep(spins, *table, steep, 0 * steep, 0 * _thresholds(), key)
    return spins


@cache
def _thresholds() -> np.ndarray:
    """Halves of exponential random numbers: a flip is taken if half of its cost is below one.

    Each update reads one stretch of this table, which is far quicker than drawing anew.
    """
    count = 2**_THRESHOLD_BITS
    chances = (np.random.default_rng(0).permutation(count) + 0.5) / count
    return np.resize(np.ceil(-np.log(chances) * _UNIT / 2), count + BLOCK).astype(np.int16)


@intrinsic
def _update(_: Any, spins: Any, own: Any, others: Any, weights: Any, pull: Any, limit: Any) -> Any:
    """32 reads of one spin. The arguments are addresses, but for the `weights` of the `others`.

    LLVM does not vectorize this by itself, since all the spins are in one array.
    """
    wide, narrow = (ir.VectorType(ir.IntType(bits), _LANES) for bits in (16, 8))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        base, own, others, weights, pull, limit = values

        def address(place: Any, kind: Any) -> Any:
            return builder.inttoptr(place, kind.as_pointer())

        def load_spins(row: Any) -> Any:
            return builder.load(address(builder.add(base, row), narrow), align=1)

        field = builder.load(address(pull, wide), align=2)
        *rows, last = (load_spins(builder.extract_value(others, n)) for n in range(5))
        rows[-1] = builder.add(rows[-1], last)  # the slices before and after share a weight
        for number, row in enumerate(rows):
            weight = builder.extract_value(weights, number)
            first = builder.insert_element(wide(None), weight, ir.IntType(32)(0))
            weight = builder.shuffle_vector(
                first, first, ir.VectorType(ir.IntType(32), _LANES)(None)
            )
            field = builder.add(field, builder.mul(weight, builder.sext(row, wide)))
        before = load_spins(own)
        cost = builder.mul(field, builder.sext(before, wide))
        taken = builder.icmp_signed("<", cost, builder.load(address(limit, wide), align=2))
        after = builder.select(taken, builder.neg(before), before)
        builder.store(after, address(builder.add(base, own), narrow), align=1)

    return types.void(types.intp, types.intp, others, weights, types.intp, types.intp), generate


@njit(inline="always")
def _next(state: Any) -> Any:
    return state * uint64(6364136223846793005) + uint64(1442695040888963407)


@kernel(nogil=True, error_model="numpy")
def _sweep(
    spins: np.ndarray,
    neighbors: np.ndarray,
    weights: np.ndarray,
    bonds: np.ndarray,
    rings: np.ndarray,
    thresholds: np.ndarray,
    state: Any,
) -> None:
    """Each sweep takes the spins in a new order, so that their numbering does not matter."""
    (count, rows, reads), (size, width) = spins.shape, neighbors.shape
    order, totals = np.arange(size), np.abs(weights).sum(axis=1)
    whole, pull = np.empty(width, np.int16), np.zeros(reads, np.int16)
    base, pulls, limits = spins.ctypes.data, pull.ctypes.data, thresholds.ctypes.data
    for step in range(len(bonds)):
        for place in range(size):
            state = _next(state)
            other = place + np.int64((state >> uint64(32)) * uint64(size - place) >> uint64(32))
            spin, order[other] = order[other], order[place]
            order[place] = spin
            unit = _UNIT / max(1, (totals[spin] * bonds[step] + 2 * rings[step]) / _MOST_ENERGY)
            for bond in range(width):
                whole[bond] = np.rint(-unit * bonds[step] * weights[spin, bond])
            ring, (x, y, z) = int16(np.rint(unit * rings[step])), neighbors[spin, :3]
            strengths = whole[0], whole[1], whole[2], ring
            for at in range(count):
                if width > 3:
                    pull[:] = 0
                    for bond in range(3, width):
                        strength, far = whole[bond], spins[at, neighbors[spin, bond]]
                        for read in range(uint64(reads * (strength != 0))):
                            pull[read] += int16(strength * far[read])
                state, here = _next(state), at * rows
                before, after = (at or count) - 1, at + 1 if at + 1 < count else 0
                near = here + x, here + y, here + z, before * rows + spin, after * rows + spin
                others = (
                    near[0] * reads,
                    near[1] * reads,
                    near[2] * reads,
                    near[3] * reads,
                    near[4] * reads,
                )
                own, first = (here + spin) * reads, np.int64(state >> uint64(64 - _THRESHOLD_BITS))
                for read in range(0, reads, _LANES):
                    _update(
                        base + read,
                        own,
                        others,
                        strengths,
                        pulls + 2 * read,
                        limits + 2 * (first + read),
                    )
