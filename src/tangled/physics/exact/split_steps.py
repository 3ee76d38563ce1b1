"""The inner loops of exact simulation: stages of a diagonal phase and a turn of every spin.

The last spin is pinned up. In a state that is even under a global flip, flipping it is flipping all
the others, which mirrors the vector. Otherwise it carries the fields, and is never turned.

A row holds eight amplitudes, real parts first. Rows come in blocks that stay in the cache, and a
stage makes one pass for a block's own spins and one for each few of the others. LLVM does not
vectorize such short loops by itself, so a vector is a type of its own.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model

from tangled.core.kernels import aligned_zeros, kernel

LANES, LANE_SPINS = 8, 3
# Rows that the blocks' spins are turned on at once. As many follow each block unused, so that the
# same rows of different blocks do not compete for one set of the cache.
COLUMNS = 8
_BITS_AT_ONCE = 6
# These loops allocate nothing, and counting references would double a small problem's time.
_BARE = {"nogil": True, "_nrt": False, "error_model": "numpy"}
_inlined = njit(forceinline=True, **_BARE)
_INT = ir.IntType(32)
_ROUNDER = 1.5 * 2**52  # adding it rounds a float64 to a whole number


def _circle(terms: int) -> np.ndarray:
    """cos(2 pi x) and sin(2 pi x) / x as polynomials in x^2, for |x| to 1/2, last terms first."""
    x = np.cos(np.linspace(0, np.pi / 2, 100, endpoint=False)) / 2
    values = np.stack([np.cos(2 * np.pi * x), np.sin(2 * np.pi * x) / x], axis=1)
    return np.polynomial.polynomial.polyfit(x**2, values, terms - 1)[::-1].copy()


# Their errors repeat from stage to stage, so they must be far below the state's own rounding.
_SINGLE_CIRCLE, _DOUBLE_CIRCLE = _circle(8), _circle(11)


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
        address, value = _address(context, builder, array, values), values[2]
        if vector.dtype != array.dtype:
            value = builder.fptrunc(value, context.get_value_type(_VectorType(array.dtype)))
        builder.store(value, address, align=4)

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


@_inlined
def _turn(real: Any, imaginary: Any, tangent: Any) -> Any:
    """1 + i tangent X mixes one row's real parts with the other's imaginary parts alone."""
    return _subtract_product(real, tangent, imaginary), _add_product(imaginary, tangent, real)


@_inlined
def _product(real: Any, imaginary: Any, cosine: Any, sine: Any) -> Any:
    return (
        _subtract_product(_times(real, cosine), imaginary, sine),
        _add_product(_times(real, sine), imaginary, cosine),
    )


@_inlined
def _on_circle(x: Any, circle: np.ndarray) -> Any:
    """The cosine and the sine of `x` turns."""
    square, cosine, sine = _times(x, x), _repeat(circle[0, 0]), _repeat(circle[0, 1])
    for term in range(1, len(circle)):
        cosine = _add_product(_repeat(circle[term, 0]), cosine, square)
        sine = _add_product(_repeat(circle[term, 1]), sine, square)
    return cosine, _times(sine, x)


@_inlined
def _fill_phases(
    energies: np.ndarray, first: int, count: int, angle: float, out: np.ndarray, at: int
) -> None:
    """Store exp(-i angle energy) for `count` vectors from `first`, as the rows of `out` from `at`.

    It works in double precision, since a phase can be many turns.
    """
    rate, rounder, one = _repeat(angle * (0.5 / np.pi)), _repeat(_ROUNDER), _repeat(1.0)
    for place in range(count):
        energy = _load(energies, first + place)
        whole = _subtract_product(_add_product(rounder, energy, rate), rounder, one)
        x = _subtract_product(whole, energy, rate)
        if out.dtype.type(1 + 1e-10) == 1:
            cosine, sine = _on_circle(x, _SINGLE_CIRCLE)
        else:
            cosine, sine = _on_circle(x, _DOUBLE_CIRCLE)
        _store(out, 2 * (at + place), cosine)
        _store(out, 2 * (at + place) + 1, sine)


@_inlined
def _fill_block(
    outer: np.ndarray, block: int, stage: tuple, phases: np.ndarray, at: int, count: int
) -> None:
    """From `at`: a block's lanes for each of the `count` patterns, and its own rows of `outer`."""
    _fill_phases(outer, block * outer.shape[1], outer.shape[1], stage[0], phases, at + count)
    size = _repeat(phases.dtype.type(stage[3]))
    a = _times(_load(phases, 2 * (at + count)), size)
    b = _times(_load(phases, 2 * (at + count) + 1), size)
    for pattern in range(count):
        c, d = _product(a, b, _load(phases, 2 * pattern), _load(phases, 2 * pattern + 1))
        _store(phases, 2 * (at + pattern), c)
        _store(phases, 2 * (at + pattern) + 1, d)


@_inlined
def _phased(psi: np.ndarray, start: int, row: int, tables: tuple, at: int) -> Any:
    """A row of the block at `start`, times the phases that `_fill_block` put at `at`."""
    phases, patterns, count = tables
    lanes, here = 2 * (at + np.int64(patterns[np.uint64(row)])), 2 * (start + row)
    a, b = _product(
        _load(psi, here), _load(psi, here + 1), _load(phases, lanes), _load(phases, lanes + 1)
    )
    vector, lane = np.uint64(at + count + 1 + (row >> LANE_SPINS)), np.uint64(row & (LANES - 1))
    return _product(a, b, _repeat(phases[vector, 0, lane]), _repeat(phases[vector, 1, lane]))


def _lane_turn(spin: int) -> Any:
    flipped = 1 << spin

    @_inlined
    def turn(row: Any, tangent: Any) -> Any:
        real, imaginary = row
        return (
            _subtract_product(real, tangent, _flip(imaginary, flipped)),
            _add_product(imaginary, tangent, _flip(real, flipped)),
        )

    @_inlined
    def turn_four(rows: Any, tangent: Any) -> Any:
        """Side by side, so that no operation waits for the one before it."""
        p, q, r, s = rows
        return turn(p, tangent), turn(q, tangent), turn(r, tangent), turn(s, tangent)

    return turn_four


_turn_lane_0, _turn_lane_1, _turn_lane_2 = map(_lane_turn, range(LANE_SPINS))


@_inlined
def _store_turned(psi: np.ndarray, at: int, a: Any, b: Any, c: Any, d: Any, tangent: Any) -> None:
    """Turn the spin between the rows (a, b) and (c, d), and store them at `at` and after it."""
    a, d = _turn(a, d, tangent)
    c, b = _turn(c, b, tangent)
    _store(psi, 2 * at, a)
    _store(psi, 2 * at + 1, b)
    _store(psi, 2 * at + 2, c)
    _store(psi, 2 * at + 3, d)


@_inlined
def _turn_pinned(a: Any, b: Any, c: Any, d: Any, tangent: Any) -> Any:
    """Between the row (a, b) and its mirror image (c, d)."""
    return (
        _subtract_product(a, tangent, _flip(d, 7)),
        _add_product(b, tangent, _flip(c, 7)),
        _subtract_product(c, tangent, _flip(b, 7)),
        _add_product(d, tangent, _flip(a, 7)),
    )


@_inlined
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


@_inlined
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


@_inlined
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


@kernel(forceinline=True, **_BARE)
def step_blocks(
    psi: np.ndarray, energies: tuple, stage: tuple, phases: np.ndarray, part: int, parts: int
) -> None:
    """Apply a stage's phases, and turn the spins inside the blocks and the pinned one.

    `psi` is [blocks, rows + COLUMNS, 2, 8], with two blocks or more. `stage` has the bonds' angle,
    the tangents of the spins' and the pinned spin's turns, and the cosines that those leave out.
    Threads share the `parts`, and each has its own `room_for_phases`.
    """
    inner, outer, patterns = energies
    blocks, pitch, size, count = len(psi), psi.shape[1], len(patterns), len(inner)
    tangent, tables = psi.dtype.type(stage[1]), (phases, patterns, count)
    factor, pinned = _repeat(tangent), _repeat(psi.dtype.type(stage[2]))
    own, mirrored = count, 2 * count + outer.shape[1]
    _fill_phases(inner, 0, count, stage[0], phases, 0)
    for block in range(blocks // 2 * part // parts, blocks // 2 * (part + 1) // parts):
        start, image = block * pitch, (blocks - 1 - block) * pitch
        _fill_block(outer, block, stage, phases, own, count)
        _fill_block(outer, blocks - 1 - block, stage, phases, mirrored, count)
        for row in range(0, size, 2):
            back = size - 2 - row
            four = (
                _phased(psi, start, row, tables, own),
                _phased(psi, start, row + 1, tables, own),
                _phased(psi, image, back, tables, mirrored),
                _phased(psi, image, back + 1, tables, mirrored),
            )
            four = _turn_lane_1(_turn_lane_0(four, factor), factor)
            (a, b), (c, d), (e, f), (g, h) = _turn_lane_2(four, factor)
            a, b, g, h = _turn_pinned(a, b, g, h, pinned)
            c, d, e, f = _turn_pinned(c, d, e, f, pinned)
            _store_turned(psi, start + row, a, b, c, d, factor)
            _store_turned(psi, image + back, e, f, g, h, factor)
        for first in (start, image):
            _turn_rows(psi, first, 2, 2, _bits(size) - 1, tangent)


@_inlined
def _bits(count: int) -> int:
    bits = 0
    while count >> bits > 1:
        bits += 1
    return bits


@kernel(forceinline=True, **_BARE)
def step_across(psi: np.ndarray, tangent: float, part: int, parts: int) -> None:
    """Turn the spins that number the blocks. Each thread keeps to its own columns."""
    pitch, size, bits = psi.shape[1], psi.shape[1] - COLUMNS, _bits(len(psi))
    run = min(size, COLUMNS)
    first, last = size // run * part // parts, size // run * (part + 1) // parts
    for bit in range(0, bits, _BITS_AT_ONCE):
        width = min(_BITS_AT_ONCE, bits - bit)
        for group in range(1 << (bits - width)):
            block = ((group >> bit) << (bit + width)) + (group & ((1 << bit) - 1))
            for column in range(first, last):
                _turn_rows(psi, block * pitch + column * run, run, pitch << bit, width, tangent)


@kernel(**_BARE)
def evolve(psi: np.ndarray, energies: tuple, stages: np.ndarray, phases: np.ndarray) -> None:
    """All `stages` [K, 4] on one thread, for a batch of states with their own energies."""
    for problem in range(len(psi)):
        state, own = psi[problem], (energies[0][problem], energies[1][problem], energies[2])
        for k in range(len(stages)):
            stage = stages[k, 0], stages[k, 1], stages[k, 2], stages[k, 3]
            step_blocks(state, own, stage, phases, 0, 1)
            step_across(state, psi.dtype.type(stage[1]), 0, 1)


def room_for_phases(energies: tuple, dtype: type) -> np.ndarray:
    inner, outer = (each.shape[-2] for each in energies[:2])
    return aligned_zeros((3 * inner + 2 * outer, 2, LANES), dtype)
