"""A stack of `pair_layers.layer`, and its gradient, compiled for a processor.

Narrow layers spend their time on moving arrays, so these take one problem at a time, which stays
in the cache. So no problem's rounding depends on the others. Pairs' arrays are [features, problems,
n * n], and spins' are [features, problems, n]. The gradient of x is d_x.
"""

import numpy as np

from tangled.core.kernels import kernel
from tangled.learn.row_loops import (
    bound,
    clear,
    copy,
    dot,
    fast,
    mix,
    silu,
    total,
    unbound,
    unmix,
    unsilu,
)

# A layer's weights are a stack of square ones in this order, and three matrices for the spins.
SQUARES: tuple[str, ...] = ("left", "right", "probe", "direct", "from_products", "from_even")
SQUARES += ("gate", "to_odd", "to_even")
_LEFT, _RIGHT, _PROBE, _DIRECT, _FROM_PRODUCTS, _FROM_EVEN, _GATE, _TO_ODD, _TO_EVEN = range(9)
# The pairs on a tape. The first four are what the first four weights add to.
_JOINED, _BEFORE, _GATES, _ODD, _EVEN, _PRODUCTS, _HIDDEN, _GATED = range(3, 11)
_ZERO, _ONE, _LEAST_GATE = map(np.float32, (0, 1, -3))


@kernel(nogil=True, fastmath=True, error_model="numpy")
def forward(layers: tuple, ends: tuple, inputs: tuple, outputs: tuple) -> None:
    """The `layers` are four arrays with a row for each, and the `ends` mix the odd and the even
    `inputs`, and the odd result. The `outputs` are that mixture, and the last even features."""
    tapes = _tapes(1, len(ends[0]), inputs[2])
    given, last = _rows(inputs), tapes[0][0]
    mixture = np.empty_like(outputs[0][:, 0])
    for n in range(inputs[0].shape[1]):
        _run(layers, ends, inputs, n, given, tapes)
        clear(mixture)
        mix(ends[2], last[_ODD], mixture)
        for k in range(len(mixture)):
            copy(mixture[k], outputs[0][k, n])
        for k in range(len(outputs[1])):
            copy(last[_EVEN, k], outputs[1][k, n])


@kernel(nogil=True, fastmath=True, error_model="numpy")
def backward(
    layers: tuple, ends: tuple, inputs: tuple, d_outputs: tuple, d_layers: tuple, d_ends: tuple
) -> None:
    """Adds to `d_layers` and `d_ends`. It runs each problem again, which costs less than to keep
    them all."""
    depth, width = len(layers[0]), len(ends[0])
    tapes, d_tape = _tapes(depth + 1, width, inputs[2]), _tape(_tapes(1, width, inputs[2]), 0)
    given, unused, d = _rows(inputs), _rows(inputs), d_tape[0]
    d_mixture = np.empty_like(d_outputs[0][:, 0])
    for n in range(inputs[0].shape[1]):
        _run(layers, ends, inputs, n, given, tapes)
        _take(d_outputs[0], n, d_mixture)
        _take(d_outputs[1], n, d[_EVEN])
        clear(d[_ODD])
        unmix(ends[2], tapes[0][depth, _ODD], d_mixture, d_ends[2], d[_ODD])
        for number in range(depth - 1, -1, -1):
            weights, d_weights = _layer(layers, number), _layer(d_layers, number)
            tape = _tape(tapes, number)
            clear(d[_PRODUCTS:])
            _rewind_gate(weights[0], tape[0], d_weights[0], d)
            _rewind_spins(weights, tape, d_weights, d_tape)
            _rewind_joining(weights[0], tape, d_weights[0], d)
        for kind in range(2):
            unmix(ends[kind], given[kind], d[_ODD + kind], d_ends[kind], unused[kind])


@fast
def _tapes(count: int, width: int, own: np.ndarray) -> tuple:
    """Room for all that so many layers compute on one problem."""
    size = own.shape[2]
    pairs = np.zeros((count, _GATED + 1, width, size * size), np.float32)
    read = np.zeros((count, 2 * width + len(own), size), np.float32)
    spins = np.zeros((count, 2, 2 * width, size), np.float32)
    ends = np.zeros((count, 4 * width, size), np.float32)
    return pairs, read, spins, ends, np.zeros((count, 2, width, size), np.float32)


@fast
def _tape(tapes: tuple, at: int) -> tuple:
    return tapes[0][at], tapes[1][at], tapes[2][at], tapes[3][at], tapes[4][at]


@fast
def _layer(layers: tuple, at: int) -> tuple:
    return layers[0][at], layers[1][at], layers[2][at], layers[3][at]


@fast
def _rows(inputs: tuple) -> tuple:
    """Room for one problem's odd and even inputs."""
    return np.zeros_like(inputs[0][:, 0]), np.zeros_like(inputs[1][:, 0])


@fast
def _take(batch: np.ndarray, n: int, out: np.ndarray) -> None:
    for k in range(len(out)):
        copy(batch[k, n], out[k])


@fast
def _run(layers: tuple, ends: tuple, inputs: tuple, n: int, given: tuple, tapes: tuple) -> None:
    """Problem `n` through all layers. Where there is only one tape, each writes over the last."""
    pairs, last = tapes[0], len(tapes[0]) - 1
    for kind in range(2):
        _take(inputs[kind], n, given[kind])
        clear(pairs[0, _ODD + kind])
        mix(ends[kind], given[kind], pairs[0, _ODD + kind])
    for number in range(len(layers[0])):
        weights, tape = _layer(layers, number), _tape(tapes, min(number, last))
        _take(inputs[2], n, tape[1][2 * len(ends[0]) :])
        _record(weights, tape)
        after = pairs[min(number + 1, last)]
        if last:
            copy(tape[0][_ODD:_PRODUCTS].ravel(), after[_ODD:_PRODUCTS].ravel())
        mix(weights[0][_TO_ODD], tape[0][_GATED], after[_ODD])
        mix(weights[0][_TO_EVEN], tape[0][_HIDDEN], after[_EVEN])


@fast
def _record(weights: tuple, tape: tuple) -> None:
    """Takes one layer from its inputs on the tape to its hidden and its gated features."""
    (squares, to_spins, from_spins, bias), (pairs, read, spins, ends, scales) = weights, tape
    left, right, probe, joined = pairs[_LEFT], pairs[_RIGHT], pairs[_PROBE], pairs[_JOINED]
    odd, even, products, before = pairs[_ODD], pairs[_EVEN], pairs[_PRODUCTS], pairs[_BEFORE]
    hidden, gate, gated = pairs[_HIDDEN], pairs[_GATES], pairs[_GATED]
    width, size = scales.shape[1:]
    clear(pairs[:_JOINED])
    clear(gate)
    clear(ends)
    for which in (_LEFT, _RIGHT, _PROBE):
        mix(squares[which], odd, pairs[which])
    for k in range(width):
        lefts, rights = left[k].reshape(size, size), right[k].reshape(size, size)
        bound(lefts, scales[_LEFT, k])
        bound(rights, scales[_RIGHT, k])
        np.dot(lefts, rights.T, joined[k].reshape(size, size))
    mix(squares[_DIRECT], odd, joined)
    for k in range(width):
        probes, joins, out = probe[k], joined[k], products[k]
        for m in range(len(out)):
            out[m] = probes[m] * joins[m]
        for i in range(size):
            read[k, i] = np.arcsinh(total(out[i * size : (i + 1) * size]))
            read[width + k, i] = np.arcsinh(even[k, i * (size + 1)])
    for k in range(2 * width):
        for i in range(size):
            spins[0, k, i] = bias[k, 0]
    mix(to_spins, read, spins[0])
    silu(spins[0], spins[1])
    mix(from_spins, spins[1], ends)
    for k in range(width):
        second, fourth, rows = ends[width + k], ends[3 * width + k], before[k].reshape(size, size)
        for i in range(size):
            first, third, row = ends[k, i], ends[2 * width + k, i], rows[i]
            for j in range(size):
                row[j] = first + second[j] + third * fourth[j]
    mix(squares[_FROM_EVEN], even, before)
    mix(squares[_FROM_PRODUCTS], products, before)
    silu(before, hidden)
    mix(squares[_GATE], hidden, gate)
    gates, joins, out = gate.ravel(), joined.ravel(), gated.ravel()
    for m in range(len(out)):
        out[m] = joins[m] * (min(max(gates[m], _LEAST_GATE), _ONE) + _ONE)


@fast
def _rewind_gate(squares: np.ndarray, x: np.ndarray, d_squares: np.ndarray, d: np.ndarray) -> None:
    """From the outputs to the products. `x` is the tape's pairs, and `d` their gradients."""
    unmix(squares[_TO_ODD], x[_GATED], d[_ODD], d_squares[_TO_ODD], d[_GATED])
    unmix(squares[_TO_EVEN], x[_HIDDEN], d[_EVEN], d_squares[_TO_EVEN], d[_HIDDEN])
    gate, joined, d_gated = x[_GATES].ravel(), x[_JOINED].ravel(), d[_GATED].ravel()
    d_gate, d_joined = d[_GATES].ravel(), d[_JOINED].ravel()
    for m in range(len(gate)):
        clipped = min(max(gate[m], _LEAST_GATE), _ONE)
        d_joined[m] = d_gated[m] * (clipped + _ONE)
        d_gate[m] = d_gated[m] * joined[m] * (_ONE if clipped == gate[m] else _ZERO)
    unmix(squares[_GATE], x[_HIDDEN], d[_GATES], d_squares[_GATE], d[_HIDDEN])
    unsilu(x[_BEFORE], d[_HIDDEN])
    unmix(squares[_FROM_EVEN], x[_EVEN], d[_HIDDEN], d_squares[_FROM_EVEN], d[_EVEN])
    unmix(
        squares[_FROM_PRODUCTS], x[_PRODUCTS], d[_HIDDEN], d_squares[_FROM_PRODUCTS], d[_PRODUCTS]
    )


@fast
def _rewind_spins(weights: tuple, tape: tuple, d_weights: tuple, d_tape: tuple) -> None:
    (_, read, spins, ends, scales), (d, d_read, d_spins, d_ends, _) = tape, d_tape
    width, size = scales.shape[1:]
    clear(d_read)
    clear(d_spins)
    clear(d_ends)
    for k in range(width):
        d_rows, fourth = d[_HIDDEN, k].reshape(size, size), ends[3 * width + k]
        d_second, d_fourth = d_ends[width + k], d_ends[3 * width + k]
        for i in range(size):
            d_row, third = d_rows[i], ends[2 * width + k, i]
            d_ends[k, i], d_ends[2 * width + k, i] = total(d_row), dot(d_row, fourth)
            for j in range(size):
                d_second[j] += d_row[j]
                d_fourth[j] += d_row[j] * third
    unmix(weights[2], spins[1], d_ends, d_weights[2], d_spins[0])
    unsilu(spins[0], d_spins[0])
    unmix(weights[1], read, d_spins[0], d_weights[1], d_read)
    for k in range(2 * width):
        d_weights[3][k, 0] += total(d_spins[0, k])
    for k in range(width):
        d_rows = d[_PRODUCTS, k].reshape(size, size)
        for i in range(size):
            d[_EVEN, k, i * (size + 1)] += d_read[width + k, i] / np.cosh(read[width + k, i])
            d_row, d_sum = d_rows[i], d_read[k, i] / np.cosh(read[k, i])
            for j in range(size):
                d_row[j] += d_sum


@fast
def _rewind_joining(squares: np.ndarray, tape: tuple, d_squares: np.ndarray, d: np.ndarray) -> None:
    x, scales = tape[0], tape[4]
    width, size = scales.shape[1:]
    probe, joined, d_products = x[_PROBE].ravel(), x[_JOINED].ravel(), d[_PRODUCTS].ravel()
    d_probe, d_joined = d[_PROBE].ravel(), d[_JOINED].ravel()
    for m in range(len(probe)):
        d_probe[m] = d_products[m] * joined[m]
        d_joined[m] += d_products[m] * probe[m]
    for k in range(width):
        left, right = x[_LEFT, k].reshape(size, size), x[_RIGHT, k].reshape(size, size)
        d_left, d_right = d[_LEFT, k].reshape(size, size), d[_RIGHT, k].reshape(size, size)
        d_joins = d[_JOINED, k].reshape(size, size)
        np.dot(d_joins, right, d_left)
        np.dot(d_joins.T, left, d_right)
        unbound(left, scales[_LEFT, k], d_left)
        unbound(right, scales[_RIGHT, k], d_right)
    for which in (_LEFT, _RIGHT, _PROBE, _DIRECT):
        unmix(squares[which], x[_ODD], d[which], d_squares[which], d[_ODD])
