"""The inner loops of coarse simulation: steps of a diagonal phase and a turn of every spin.

As in evolution.py, the last spin is pinned up and a row holds eight amplitudes, real parts first.
Rows come in blocks that stay in the cache, and a step makes one pass for a block's own spins and
one for each six of the others. `evolve_side_by_side` uses the same turns for eight small problems
with any real energies, one to a lane.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model

from tangled.core.kernels import aligned_zeros, kernel

LANES, LANE_SPINS = 8, 3
LEAST_SPINS = 6  # three in the lanes, two in the rows, and the pinned one
BLOCK_BITS = 7
# Rows that the blocks' spins are turned on at once. As many follow each block unused, so that the
# same rows of different blocks do not compete for one set of the cache.
COLUMNS = 8
_BITS_AT_ONCE = 6
_INT = ir.IntType(32)
_TERMS = 7  # of each polynomial in _CIRCLE
_ROUNDER = 1.5 * 2**23  # adding it rounds a float32 to a whole number


def _circle() -> np.ndarray:
    """[2, _TERMS]: cos(2 pi x) and sin(2 pi x) / x as polynomials in x^2, for |x| up to 1/2."""
    x = np.cos(np.linspace(0, np.pi / 2, 100, endpoint=False)) / 2
    values = np.stack([np.cos(2 * np.pi * x), np.sin(2 * np.pi * x) / x], axis=1)
    return np.polynomial.polynomial.polyfit(x**2, values, _TERMS - 1).T.copy()


_CIRCLE = _circle()


class Diagonal(NamedTuple):
    """An amplitude's phase is the product of two entries of a step's table."""

    rows: np.ndarray  # uint16 [rows]: the entry for the bonds among a row's own spins
    patterns: np.ndarray  # uint16 [rows]: which of `lanes` holds for that row
    lanes: np.ndarray  # uint16 [patterns, 8]: the entry for the bonds that touch the lanes' spins


class _VectorType(types.Type):
    """Numba's type for eight real numbers, which LLVM lowers to any processor's vectors."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    """Keeps one in a register."""

    def __init__(self, manager: Any, kind: Any) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, array_type: Any, values: Any) -> Any:
    vector = context.get_value_type(_VectorType(array_type.dtype))
    data = context.make_array(array_type)(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [values[1]])


@intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values), align=4)

    return _VectorType(array.dtype)(array, types.int64), generate


@intrinsic
def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values), align=4)

    return types.void(array, types.int64, vector), generate


@intrinsic
def _repeat(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(empty, values[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)([0] * LANES))

    return _VectorType(number)(number), generate


@intrinsic
def _times(_: Any, first: Any, second: Any) -> Any:
    return first(first, first), lambda _, builder, __, values: builder.fmul(*values)


def _fused(operation: str) -> Any:
    def typed(_: Any, total: Any, first: Any, second: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
            product = builder.fmul(*values[1:], flags=("contract",))
            return getattr(builder, operation)(values[0], product, flags=("contract",))

        return total(total, total, total), generate

    return intrinsic(typed)


_add_product, _subtract_product = _fused("fadd"), _fused("fsub")


@intrinsic(prefer_literal=True)
def _flip(_: Any, vector: Any, spins: Any) -> Any:
    """With those lane spins flipped whose bits are set in the constant `spins`."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        order = ir.VectorType(_INT, LANES)([lane ^ spins.literal_value for lane in range(LANES)])
        return builder.shuffle_vector(values[0], values[0], order)

    return vector(vector, spins), generate


@njit(forceinline=True)
def _turn(real: Any, imaginary: Any, tangent: Any) -> Any:
    """1 + i tangent X mixes one row's real parts with the other's imaginary parts alone."""
    return _subtract_product(real, tangent, imaginary), _add_product(imaginary, tangent, real)


@njit(forceinline=True)
def _product(real: Any, imaginary: Any, cosine: Any, sine: Any) -> Any:
    return (
        _subtract_product(_times(real, cosine), imaginary, sine),
        _add_product(_times(real, sine), imaginary, cosine),
    )


@njit(forceinline=True)
def _phased(psi: np.ndarray, at: int, row: int, tables: tuple) -> Any:
    rows, patterns, phases, lane_phases = tables
    entry, pattern = rows[np.uint64(row)], 2 * np.int64(patterns[np.uint64(row)])
    a, b = _product(
        _load(psi, 2 * at),
        _load(psi, 2 * at + 1),
        _load(lane_phases, pattern),
        _load(lane_phases, pattern + 1),
    )
    return _product(a, b, _repeat(phases[entry, 0]), _repeat(phases[entry, 1]))


def _lane_turn(spin: int) -> Any:
    flipped = 1 << spin

    @njit(forceinline=True)
    def turn(row: Any, tangent: Any) -> Any:
        real, imaginary = row
        return (
            _subtract_product(real, tangent, _flip(imaginary, flipped)),
            _add_product(imaginary, tangent, _flip(real, flipped)),
        )

    @njit(forceinline=True)
    def turn_four(rows: Any, tangent: Any) -> Any:
        """Side by side, so that no operation waits for the one before it."""
        p, q, r, s = rows
        return turn(p, tangent), turn(q, tangent), turn(r, tangent), turn(s, tangent)

    return turn_four


_turn_first_lane, _turn_second_lane, _turn_third_lane = map(_lane_turn, range(LANE_SPINS))


@njit(forceinline=True)
def _store_turned(psi: np.ndarray, at: int, a: Any, b: Any, c: Any, d: Any, tangent: Any) -> None:
    """Turn the spin between the rows (a, b) and (c, d), and store them at `at` and after it."""
    a, d = _turn(a, d, tangent)
    c, b = _turn(c, b, tangent)
    _store(psi, 2 * at, a)
    _store(psi, 2 * at + 1, b)
    _store(psi, 2 * at + 2, c)
    _store(psi, 2 * at + 3, d)


@njit(forceinline=True)
def _turn_pinned(a: Any, b: Any, c: Any, d: Any, tangent: Any) -> Any:
    """Between the row (a, b) and its mirror image (c, d)."""
    return (
        _subtract_product(a, tangent, _flip(d, 7)),
        _add_product(b, tangent, _flip(c, 7)),
        _subtract_product(c, tangent, _flip(b, 7)),
        _add_product(d, tangent, _flip(a, 7)),
    )


@njit(forceinline=True)
def _turn_three(psi: np.ndarray, at: int, step: int, other: int, tangent: Any) -> None:
    """Three spins on half of the parts of eight rows, so that all stay in registers. A row with an
    odd number of them flipped gives its `other` part."""
    a, b = _turn(_load(psi, at), _load(psi, at + step + other), tangent)
    d, c = _turn(_load(psi, at + 3 * step), _load(psi, at + 2 * step + other), tangent)
    f, e = _turn(_load(psi, at + 5 * step), _load(psi, at + 4 * step + other), tangent)
    g, h = _turn(_load(psi, at + 6 * step), _load(psi, at + 7 * step + other), tangent)
    (a, c), (d, b) = _turn(a, c, tangent), _turn(d, b, tangent)
    (g, e), (f, h) = _turn(g, e, tangent), _turn(f, h, tangent)
    (a, e), (f, b) = _turn(a, e, tangent), _turn(f, b, tangent)
    (g, c), (d, h) = _turn(g, c, tangent), _turn(d, h, tangent)
    _store(psi, at, a)
    _store(psi, at + step + other, b)
    _store(psi, at + 2 * step + other, c)
    _store(psi, at + 3 * step, d)
    _store(psi, at + 4 * step + other, e)
    _store(psi, at + 5 * step, f)
    _store(psi, at + 6 * step, g)
    _store(psi, at + 7 * step + other, h)


@njit(forceinline=True)
def _turn_fewer(psi: np.ndarray, at: int, step: int, other: int, tangent: Any, two: bool) -> None:
    """The same for one spin, or `two`."""
    a, b = _turn(_load(psi, at), _load(psi, at + step + other), tangent)
    if two:
        d, c = _turn(_load(psi, at + 3 * step), _load(psi, at + 2 * step + other), tangent)
        (a, c), (d, b) = _turn(a, c, tangent), _turn(d, b, tangent)
        _store(psi, at + 2 * step + other, c)
        _store(psi, at + 3 * step, d)
    _store(psi, at, a)
    _store(psi, at + step + other, b)


@njit
def _turn_rows(
    psi: np.ndarray, start: int, run: int, stride: int, bits: int, tangent: float
) -> None:
    """Turn the spins that number 2^bits runs of rows, which begin `stride` rows apart."""
    forward, backward, bit = _repeat(tangent), _repeat(-tangent), 0
    while bit < bits:
        width, step = 2 if bits - bit == 4 else min(3, bits - bit), 2 * stride << bit
        for group in range(1 << (bits - width)):
            first = start + stride * (
                ((group >> bit) << (bit + width)) + (group & ((1 << bit) - 1))
            )
            if width == 3:
                for row in range(first, first + run):
                    _turn_three(psi, 2 * row, step, 1, forward)
                    _turn_three(psi, 2 * row + 1, step, -1, backward)
            else:
                for row in range(first, first + run):
                    _turn_fewer(psi, 2 * row, step, 1, forward, width == 2)
                    _turn_fewer(psi, 2 * row + 1, step, -1, backward, width == 2)
        bit += width


@kernel(nogil=True)
def step_blocks(
    psi: np.ndarray, diagonal: tuple, phases: np.ndarray, tangent: float, part: int, parts: int
) -> None:
    """Apply `phases` [entries, 2], and turn the spins inside the blocks and the pinned one.

    `psi` is [blocks, rows + COLUMNS, 2, 8], with two blocks or more. Threads share the `parts`.
    """
    rows, patterns, lanes = diagonal
    blocks, pitch, size = len(psi), psi.shape[1], psi.shape[1] - COLUMNS
    lane_phases, factor = np.empty((len(lanes), 2, LANES), dtype=psi.dtype), _repeat(tangent)
    for pattern in range(len(lanes)):
        for lane in range(LANES):
            entry = lanes[pattern, lane]
            lane_phases[pattern, 0, lane], lane_phases[pattern, 1, lane] = (
                phases[entry, 0],
                phases[entry, 1],
            )
    tables, bits = (rows, patterns, phases, lane_phases), int(np.log2(size) + 0.5)
    for block in range(blocks // 2 * part // parts, blocks // 2 * (part + 1) // parts):
        start, image = block * pitch, (blocks - 1 - block) * pitch
        for place in range(0, size, 2):
            at, back, row = start + place, image + size - 2 - place, block * size + place
            mirror = len(rows) - 2 - row
            four = (
                _phased(psi, at, row, tables),
                _phased(psi, at + 1, row + 1, tables),
                _phased(psi, back, mirror, tables),
                _phased(psi, back + 1, mirror + 1, tables),
            )
            four = _turn_second_lane(_turn_first_lane(four, factor), factor)
            (a, b), (c, d), (e, f), (g, h) = _turn_third_lane(four, factor)
            a, b, g, h = _turn_pinned(a, b, g, h, factor)
            c, d, e, f = _turn_pinned(c, d, e, f, factor)
            _store_turned(psi, at, a, b, c, d, factor)
            _store_turned(psi, back, e, f, g, h, factor)
        for first in (start, image):
            _turn_rows(psi, first, 2, 2, bits - 1, tangent)


@kernel(nogil=True)
def step_across(psi: np.ndarray, tangent: float, part: int, parts: int) -> None:
    """Turn the spins that number the blocks. Each thread keeps to its own columns."""
    pitch, size, bits = psi.shape[1], psi.shape[1] - COLUMNS, int(np.log2(len(psi)) + 0.5)
    run = min(size, COLUMNS)
    first, last = size // run * part // parts, size // run * (part + 1) // parts
    for bit in range(0, bits, _BITS_AT_ONCE):
        width = min(_BITS_AT_ONCE, bits - bit)
        for group in range(1 << (bits - width)):
            block = ((group >> bit) << (bit + width)) + (group & ((1 << bit) - 1))
            for column in range(first, last):
                _turn_rows(psi, block * pitch + column * run, run, pitch << bit, width, tangent)


@kernel(nogil=True)
def evolve(psi: np.ndarray, diagonal: tuple, phases: np.ndarray, tangents: np.ndarray) -> None:
    """Whole steps on one thread, for `phases` [steps, entries, 2] and `tangents` [steps]."""
    for step in range(len(tangents)):
        step_blocks(psi, diagonal, phases[step], tangents[step], 0, 1)
        step_across(psi, tangents[step], 0, 1)


@kernel(nogil=True)
def evolve_side_by_side(
    psi: np.ndarray, energies: np.ndarray, field_angles: np.ndarray, bond_angles: np.ndarray
) -> None:
    """Steps on `psi` [2^V, 2, 8], with `energies` [2^V, 8], both float32. No spin is pinned."""
    spins, terms = int(np.log2(len(psi)) + 0.5), np.empty((2, _TERMS, LANES), dtype=np.float32)
    rounder, one = _repeat(np.float32(_ROUNDER)), _repeat(np.float32(1))
    for step in range(len(field_angles)):
        size = np.cos(field_angles[step]) ** spins  # the turns leave it out
        for term in range(2 * _TERMS):
            _store(terms, term, _repeat(np.float32(size * _CIRCLE.flat[term])))
        rate = _repeat(np.float32(bond_angles[step] / (2 * np.pi)))
        for row in range(len(psi)):
            energy = _load(energies, row)
            whole = _subtract_product(_add_product(rounder, energy, rate), rounder, one)
            x = _subtract_product(whole, energy, rate)  # the phase, in turns
            square = _times(x, x)
            cosine, sine = _load(terms, _TERMS - 1), _load(terms, 2 * _TERMS - 1)
            for term in range(_TERMS - 2, -1, -1):
                cosine = _add_product(_load(terms, term), cosine, square)
                sine = _add_product(_load(terms, _TERMS + term), sine, square)
            a, b = _product(_load(psi, 2 * row), _load(psi, 2 * row + 1), cosine, _times(sine, x))
            _store(psi, 2 * row, a)
            _store(psi, 2 * row + 1, b)
        _turn_rows(psi, 0, 1, 1, spins, np.float32(np.tan(field_angles[step])))


def empty_state(spins: int, dtype: type) -> np.ndarray:
    """Zeros, in the blocks that `evolve` takes."""
    bits = spins - 1 - LANE_SPINS
    inner = min(bits - 1, BLOCK_BITS if bits <= BLOCK_BITS + 3 else BLOCK_BITS + 3)
    return aligned_zeros((2 ** (bits - inner), 2**inner + COLUMNS, 2, LANES), dtype)
