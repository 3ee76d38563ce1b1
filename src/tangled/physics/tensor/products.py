"""The inner loop on a CPU: a local Hamiltonian times the centre of a matrix product state.

A complex product is three real ones, by Gauss's trick: of the real parts, of the imaginary parts,
and of their sums. Those are the three planes of an array here. The matrices are small and each is
used many times, so they are laid out once, where BLAS would do that on every call.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

from tangled.core.kernels import kernel

# A tile of sums, three vectors wide, must stay in the processor's registers.
_LANES, _ROWS = (16, 8) if "+avx512f" in codegen.get_host_cpu_features() else (8, 4)
_inlined = njit(forceinline=True, nogil=True, _nrt=False, error_model="numpy")
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, _LANES)


def _tile(vectors: int) -> Any:
    """c = a @ b, or c += a @ b if `add`, in `_ROWS` rows from `row` and `vectors` from `column`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        a, b, c = (
            context.make_array(signature.args[n])(context, builder, values[n]) for n in range(3)
        )
        row, column, add = values[3:]

        def place(array: Any, down: Any, along: Any, kind: Any) -> Any:
            offset = builder.mul(down, builder.extract_value(array.strides, 0))
            start = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
            entry = builder.gep(builder.bitcast(start, _FLOAT.as_pointer()), [along])
            return builder.bitcast(entry, kind.as_pointer())

        rows = [builder.add(row, row.type(n)) for n in range(_ROWS)]
        columns = [builder.add(column, column.type(n * _LANES)) for n in range(vectors)]
        homes = [[place(c, i, j, _VECTOR) for j in columns] for i in rows]
        sums = [[cgutils.alloca_once(builder, _VECTOR) for _ in columns] for _ in rows]
        pairs = [*zip(np.ravel(homes), np.ravel(sums), strict=True)]
        for _, total in pairs:
            builder.store(_VECTOR(None), total)
        with cgutils.for_range(builder, builder.extract_value(b.shape, 0)) as loop:
            factors = [builder.load(place(b, loop.index, j, _VECTOR), align=4) for j in columns]
            for i, totals in zip(rows, sums, strict=True):
                one = builder.load(place(a, i, loop.index, _FLOAT))
                one = builder.insert_element(_VECTOR(ir.Undefined), one, _INT(0))
                every = builder.shuffle_vector(one, one, ir.VectorType(_INT, _LANES)(None))
                for factor, total in zip(factors, totals, strict=True):
                    term = builder.fmul(every, factor, flags=("contract",))
                    builder.store(
                        builder.fadd(builder.load(total), term, flags=("contract",)), total
                    )
        with builder.if_then(add):
            for home, total in pairs:
                builder.store(builder.fadd(builder.load(total), builder.load(home, align=4)), total)
        for home, total in pairs:
            builder.store(builder.load(total), home, align=4)

    def typed(_: Any, a: Any, b: Any, c: Any, row: Any, column: Any, add: Any) -> Any:
        return types.void(a, b, c, types.int64, types.int64, types.boolean), generate

    return intrinsic(typed)


_one_vector, _two_vectors, _three_vectors = map(_tile, (1, 2, 3))


@njit(nogil=True, _nrt=False, error_model="numpy")
def _multiply(a: np.ndarray, b: np.ndarray, c: np.ndarray, add: bool) -> None:
    """For real matrices with whole tiles in `c`. Each row is contiguous."""
    column = 0
    while column < c.shape[1]:
        left = (c.shape[1] - column) // _LANES
        vectors = 2 if left == 4 else min(left, 3)
        for row in range(0, len(c), _ROWS):
            if vectors == 3:
                _three_vectors(a, b, c, row, column, add)
            elif vectors == 2:
                _two_vectors(a, b, c, row, column, add)
            else:
                _one_vector(a, b, c, row, column, add)
        column += vectors * _LANES


@_inlined
def _whole(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


@njit(nogil=True)
def _zeros(count: int) -> np.ndarray:
    """They start on a cache line."""
    memory = np.zeros(count + 16, dtype=np.float32)
    start = (16 - np.int64(memory.ctypes.data) // 4 % 16) % 16
    return memory[start : start + count]


@kernel(nogil=True, fastmath=True)
def planes_of(weights: np.ndarray, operators: np.ndarray, sign: float) -> np.ndarray:
    """Sums [parity, plane, k, B, B] of `operators` [parity, r, b, b] with `weights` [k, r].

    They are conjugated if `sign` is -1, and padded to whole tiles.
    """
    size, whole = operators.shape[2], _whole(operators.shape[2], _LANES)
    found = _zeros(6 * len(weights) * whole**2).reshape(2, 3, len(weights), whole, whole)
    parts = operators.reshape(2, operators.shape[1], -1).view(np.float32)
    total = np.empty(2 * size * size, dtype=np.float32)
    for parity in range(2):
        for term in range(len(weights)):
            total[:] = 0
            for source in range(weights.shape[1]):
                weight = np.float32(weights[term, source])
                if weight != 0:
                    part = parts[parity, source]
                    for place in range(len(total)):
                        total[place] += weight * part[place]
            own = found[parity]
            _split(
                total.reshape(size, -1), np.float32(sign), own[0, term], own[1, term], own[2, term]
            )
    return found


@njit(nogil=True, fastmath=True, _nrt=False)
def _split(
    matrix: np.ndarray, sign: float, first: np.ndarray, second: np.ndarray, third: np.ndarray
) -> None:
    """From real and imaginary parts in turn [rows, 2 columns]."""
    for row in range(len(matrix)):
        source, reals, imaginaries, sums = matrix[row], first[row], second[row], third[row]
        for column in range(len(source) // 2):
            real, imaginary = source[2 * column], sign * source[2 * column + 1]
            reals[column], imaginaries[column], sums[column] = real, imaginary, real + imaginary


@kernel(nogil=True)
def room_for(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """What `apply` works in."""
    return _zeros(3 * left.shape[3] * right.shape[3] * (left.shape[2] + 3))


@kernel(nogil=True, fastmath=True, _nrt=False)
def apply(
    left: np.ndarray,
    right: np.ndarray,
    along: float,
    centre: np.ndarray,
    room: np.ndarray,
    out: np.ndarray,
    first: int,
    last: int,
) -> None:
    """The left parities from `first` to `last` of the product. `hamiltonians` names the terms."""
    _, blocks, rows, width = centre.shape
    height, pitch, passing = _whole(rows, _ROWS), right.shape[3], left.shape[2] - 2
    size = 3 * height * pitch
    planes = room[: 2 * blocks * size].reshape(2, blocks, 3, height, pitch)
    sums = room[4 * size : 5 * size].reshape(3, height, pitch)
    carried = room[5 * size : (5 + passing) * size].reshape(3, height * passing * pitch)
    source, target = centre.view(np.float32), out.view(np.float32)
    for p in range(2):
        for block in range(blocks):
            own = planes[p, block]
            _split(source[p, block], np.float32(1), own[0], own[1], own[2])
    for p in range(first, last):
        for block in range(blocks):
            q, own, across = (
                block if blocks == 2 else p,
                planes[p, block],
                planes[1 - p, blocks - 1 - block],
            )
            for plane in range(3):
                into = carried[plane].reshape(height, passing, pitch)
                for term in range(passing):
                    _multiply(
                        left[1 - p, plane, 2 + term], across[plane, :rows], into[:, term], False
                    )
            _combine(carried[0], carried[1], carried[2])
            for plane in range(3):
                total = sums[plane]
                _multiply(left[p, plane, 0], own[plane, :rows], total, False)
                _multiply(own[plane], right[q, plane, 0, :width], total, True)
                if blocks == 2:
                    _multiply(left[1 - p, plane, 1], planes[1 - p, q, plane, :rows], total, True)
                    _multiply(planes[p, 1 - q, plane], right[q, plane, 1, :width], total, True)
                ahead = right[q, plane, 2:].reshape(passing * pitch, pitch)
                _multiply(carried[plane].reshape(height, passing * pitch), ahead, total, True)
            _join(sums, np.float32(along if p == q else -along), source[p, block], target[p, block])


@njit(nogil=True, fastmath=True, _nrt=False)
def _combine(reals: np.ndarray, imaginaries: np.ndarray, sums: np.ndarray) -> None:
    """Turn three products into the planes of the complex one."""
    for place in range(len(sums)):
        real, imaginary = (
            reals[place] - imaginaries[place],
            sums[place] - reals[place] - imaginaries[place],
        )
        reals[place], imaginaries[place], sums[place] = real, imaginary, real + imaginary


@njit(nogil=True, fastmath=True, _nrt=False)
def _join(products: np.ndarray, factor: float, matrix: np.ndarray, out: np.ndarray) -> None:
    """`out` becomes the complex product, and `factor` times `matrix`."""
    for row in range(len(out)):
        first, second, third, own, target = (
            products[0, row],
            products[1, row],
            products[2, row],
            matrix[row],
            out[row],
        )
        for column in range(len(target) // 2):
            real, imaginary = (
                first[column] - second[column],
                third[column] - first[column] - second[column],
            )
            target[2 * column] = real + factor * own[2 * column]
            target[2 * column + 1] = imaginary + factor * own[2 * column + 1]
