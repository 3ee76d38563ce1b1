"""The inner loops of exact simulation, on vectors of eight amplitudes.

The state is even under a global spin flip, so the last spin is pinned up and a vector has
2^(spins - 1) amplitudes. Flipping the last spin then means flipping all the others, which mirrors
the vector. `psi` is float32 or float64 [rows, 2, 8]: real parts, then imaginary parts. Three spins
index the lanes of a row, and the others index the rows.

LLVM does not vectorize these short loops by itself, so a row is a type of its own. LLVM lowers it
to whatever vector instructions the processor has.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model

from tangled.core.kernels import kernel

LANES = 8
LEAST_SPINS = 5  # three in the lanes, one in the rows, and the pinned one
_BLOCK_BITS = 9  # 2^9 rows and their mirror images stay in the second-level cache

_INT = ir.IntType(32)
_FUSED = ("contract",)


class _RowType(types.Type):
    """Numba's type for eight complex amplitudes."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"AmplitudeRow({dtype})")


@register_model(_RowType)
class _RowModel(models.PrimitiveModel):
    """Lays such a row out as two vectors."""

    def __init__(self, manager: Any, row_type: Any) -> None:
        vector = ir.VectorType(manager.lookup(row_type.dtype).get_value_type(), LANES)
        super().__init__(manager, row_type, ir.ArrayType(vector, 2))


def _parts(builder: Any, row: Any) -> list[Any]:
    return [builder.extract_value(row, part) for part in range(2)]


def _joined(builder: Any, real: Any, imaginary: Any) -> Any:
    row = ir.ArrayType(real.type, 2)(ir.Undefined)
    return builder.insert_value(builder.insert_value(row, real, 0), imaginary, 1)


def _shuffled(builder: Any, first: Any, second: Any, order: Any) -> Any:
    order = list(order)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(order))(order))


def _add_product(builder: Any, total: Any, first: Any, second: Any) -> Any:
    return builder.fadd(total, builder.fmul(first, second, flags=_FUSED), flags=_FUSED)


def _data(context: Any, builder: Any, array_type: Any, array: Any, element: Any) -> Any:
    pointer = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(pointer, element.as_pointer())


@intrinsic
def _load(_: Any, psi: Any, index: Any) -> Any:
    row = _RowType(psi.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rows = _data(context, builder, psi, values[0], context.get_value_type(row))
        return builder.load(builder.gep(rows, [values[1]]), align=4)

    return row(psi, types.int64), generate


@intrinsic
def _store(_: Any, psi: Any, index: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        rows = _data(context, builder, psi, values[0], values[2].type)
        builder.store(values[2], builder.gep(rows, [values[1]]), align=4)

    return types.void(psi, types.int64, row), generate


@intrinsic
def _mix(_: Any, row: Any, other: Any, tangent: Any) -> Any:
    """row + i * tangent * other: exp(i * angle * X) without its cosine."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        real, imaginary = _parts(builder, values[0])
        other_real, other_imaginary = _parts(builder, values[1])
        factor = builder.insert_element(real.type(ir.Undefined), values[2], _INT(0))
        factor = _shuffled(builder, factor, factor, [0] * LANES)
        real = _add_product(builder, real, builder.fneg(factor), other_imaginary)
        return _joined(builder, real, _add_product(builder, imaginary, factor, other_real))

    return row(row, row, row.dtype), generate


@intrinsic(prefer_literal=True)
def _flip(_: Any, row: Any, spins: Any) -> Any:
    """The row with those lane spins flipped whose bits are set in the constant `spins`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        order = [lane ^ spins.literal_value for lane in range(LANES)]
        parts = [_shuffled(builder, part, part, order) for part in _parts(builder, values[0])]
        return _joined(builder, *parts)

    return row(row, spins), generate


@intrinsic
def _phased(_: Any, row: Any, index: Any, phases: Any, levels: Any) -> Any:
    """Row number `index`, with each lane times the (cosine, sine) in `phases` for its level."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        phase = ir.VectorType(context.get_value_type(row.dtype), 2)
        table = _data(context, builder, phases, values[2], phase)
        rows = _data(context, builder, levels, values[3], ir.ArrayType(ir.IntType(16), LANES))
        # Plain loads, joined in pairs, beat the processor's gather instruction.
        pieces = []
        for lane in [*range(0, LANES, 2), *range(1, LANES, 2)]:
            level = builder.load(builder.gep(rows, [values[1], _INT(lane)]))
            pieces.append(builder.load(builder.gep(table, [builder.zext(level, _INT)]), align=4))
        while len(pieces) > 2:
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [_shuffled(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
        order = [lane // 2 * 2 + lane % 2 * LANES for lane in range(LANES)]
        cosine = _shuffled(builder, pieces[0], pieces[1], order)
        sine = _shuffled(builder, pieces[0], pieces[1], [place + 1 for place in order])
        real, imaginary = _parts(builder, values[0])
        return _joined(
            builder,
            _add_product(builder, builder.fmul(real, cosine), builder.fneg(imaginary), sine),
            _add_product(builder, builder.fmul(real, sine), imaginary, cosine),
        )

    return row(row, types.int64, phases, levels), generate


@njit(forceinline=True)
def _turn_lanes(row: Any, tangent: float) -> Any:
    row = _mix(row, _flip(row, 1), tangent)
    row = _mix(row, _flip(row, 2), tangent)
    return _mix(row, _flip(row, 4), tangent)


@njit(forceinline=True)
def _turn_two(a: Any, b: Any, tangent: float) -> Any:
    return _mix(a, b, tangent), _mix(b, a, tangent)


@njit(forceinline=True)
def _load_and_turn_four(psi: np.ndarray, row: int, stride: int, tangent: float) -> Any:
    a, b = _turn_two(_load(psi, row), _load(psi, row + stride), tangent)
    c, d = _turn_two(_load(psi, row + 2 * stride), _load(psi, row + 3 * stride), tangent)
    a, c = _turn_two(a, c, tangent)
    b, d = _turn_two(b, d, tangent)
    return a, b, c, d


@njit(forceinline=True)
def _turn_and_store(psi: np.ndarray, row: int, stride: int, a: Any, b: Any, tangent: float) -> None:
    _store(psi, row, _mix(a, b, tangent))
    _store(psi, row + stride, _mix(b, a, tangent))


@njit(forceinline=True)
def _turn_rows(psi: np.ndarray, start: int, bit: int, bits: int, tangent: float) -> None:
    """Turn row spins `bit` to `bits` - 1 in the 2^bits rows from `start`, up to three a pass."""
    while bit < bits:
        width, stride = min(3, bits - bit), 1 << bit
        for group in range(1 << (bits - width)):
            row = start + ((group >> bit) << (bit + width)) + (group & (stride - 1))
            if width == 3:
                a, b, c, d = _load_and_turn_four(psi, row, stride, tangent)
                e, f, g, h = _load_and_turn_four(psi, row + 4 * stride, stride, tangent)
                _turn_and_store(psi, row, 4 * stride, a, e, tangent)
                _turn_and_store(psi, row + stride, 4 * stride, b, f, tangent)
                _turn_and_store(psi, row + 2 * stride, 4 * stride, c, g, tangent)
                _turn_and_store(psi, row + 3 * stride, 4 * stride, d, h, tangent)
            elif width == 2:
                a, b, c, d = _load_and_turn_four(psi, row, stride, tangent)
                _store(psi, row, a)
                _store(psi, row + stride, b)
                _store(psi, row + 2 * stride, c)
                _store(psi, row + 3 * stride, d)
            else:
                a, b = _load(psi, row), _load(psi, row + stride)
                _turn_and_store(psi, row, stride, a, b, tangent)
        bit += width


@kernel(nogil=True)
def evolve(
    psi: np.ndarray,
    spins: int,
    levels: np.ndarray,
    tangents: np.ndarray,
    scales: np.ndarray,
    phase_steps: np.ndarray,
) -> None:
    """For each stage k, apply scales[k] * phase_steps[k]^levels, then 1 + i tangents[k] X to
    every spin. `levels` is uint16 [2^(spins - 1)]; the other arrays are [stages]."""
    bits, last = spins - 4, len(psi) - 1
    blocked_bits = _BLOCK_BITS if bits > _BLOCK_BITS + 1 else 0
    block = 1 << (blocked_bits if blocked_bits else bits - 1)
    phases = np.empty((levels.max() + 2, 2), dtype=psi.dtype)
    for stage in range(len(tangents)):
        tangent, step = tangents[stage], phase_steps[stage]
        even, odd, double_step = scales[stage] + 0j, scales[stage] * step, step * step
        for level in range(0, len(phases) - 1, 2):  # two chains hide the multiplier's latency
            phases[level, 0], phases[level, 1] = even.real, even.imag
            phases[level + 1, 0], phases[level + 1, 1] = odd.real, odd.imag
            even, odd = even * double_step, odd * double_step
        for start in range(0, len(psi) // 2, block):
            for row in range(start, start + block):
                mirror = last - row
                a = _turn_lanes(_phased(_load(psi, row), row, phases, levels), tangent)
                b = _turn_lanes(_phased(_load(psi, mirror), mirror, phases, levels), tangent)
                _store(psi, row, _mix(a, _flip(b, 7), tangent))
                _store(psi, mirror, _mix(b, _flip(a, 7), tangent))
            if blocked_bits:
                _turn_rows(psi, start, 0, blocked_bits, tangent)
                _turn_rows(psi, last + 1 - start - block, 0, blocked_bits, tangent)
        _turn_rows(psi, 0, blocked_bits, bits, tangent)


@kernel(nogil=True)
def broken_bonds(spins: int, endpoints: np.ndarray, couplings: np.ndarray) -> np.ndarray:
    """uint16 [2^(spins - 1)]: how many of the nonzero `couplings` [E] each basis state breaks."""
    levels = np.zeros(1 << (spins - 1), dtype=np.uint16)
    for edge in range(len(couplings)):
        first, second, wants_unequal = endpoints[edge, 0], endpoints[edge, 1], couplings[edge] > 0
        for state in range(len(levels)):
            levels[state] += (((state >> first) ^ (state >> second)) & 1) ^ wants_unequal
    return levels


@kernel(nogil=True, fastmath=True)
def power_step(spins: int, diagonal: np.ndarray, vector: np.ndarray, out: np.ndarray) -> float:
    """Set `out` to (diagonal + sum X) `vector`, normalized, and return how far it moved."""
    size = np.uint64(len(vector))  # unsigned, so that indexing needs no check for wraparound
    norm = moved = 0.0
    for state in range(size):
        total = diagonal[state] * vector[state] + vector[size - np.uint64(1) - state]
        for spin in range(spins - 1):
            total += vector[state ^ np.uint64(1 << spin)]
        out[state] = total
        norm += total * total
    for state in range(size):
        out[state] *= norm**-0.5
        moved += (out[state] - vector[state]) ** 2
    return moved**0.5


@kernel(nogil=True)
def measure(psi: np.ndarray, spins: int) -> np.ndarray:
    """<Z_i Z_j> as [spins, spins], read off the Walsh-Hadamard transform of the probabilities."""
    moments = np.empty(len(psi) * LANES)
    for state in range(len(moments)):
        row, lane = state // LANES, state % LANES
        moments[state] = np.float64(psi[row, 0, lane]) ** 2 + np.float64(psi[row, 1, lane]) ** 2
    for spin in range(spins - 1):
        for state in range(len(moments)):
            if not state >> spin & 1:
                up, down = moments[state], moments[state | 1 << spin]
                moments[state], moments[state | 1 << spin] = up + down, up - down
    correlations = np.empty((spins, spins))
    for i in range(spins):
        for j in range(spins):
            correlations[i, j] = moments[(1 << i ^ 1 << j) & (len(moments) - 1)] / moments[0]
    return correlations
