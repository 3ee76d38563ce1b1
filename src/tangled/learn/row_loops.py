"""The compiled steps of `pair_kernels`. Each works in place on contiguous float32 rows.

A step whose name starts with `un` takes a gradient back through the step of that name.
"""

import numpy as np
from numba import njit

_ZERO, _HALF, _ONE = map(np.float32, (0, 0.5, 1))
# Lambert's continued fraction for tanh, which vectorizes. Up to its limit it is good to 1e-5.
_ABOVE = tuple(np.float32(each) for each in (1, 990, 135135, 4729725, 34459425))
_BELOW = tuple(np.float32(each) for each in (45, 13860, 945945, 16216200, 34459425))
_TANH_LIMIT = np.float32(6.3)
fast = njit(fastmath=True, error_model="numpy")


@njit(inline="always")
def _sigmoid(value: float) -> np.float32:
    half = min(max(value * _HALF, -_TANH_LIMIT), _TANH_LIMIT)
    above = below = _ZERO
    for coefficient in _ABOVE:
        above = above * half * half + coefficient
    for coefficient in _BELOW:
        below = below * half * half + coefficient
    return _HALF + _HALF * half * above / below


@fast
def silu(values: np.ndarray, out: np.ndarray) -> None:
    values, out = values.ravel(), out.ravel()
    for m in range(len(out)):
        out[m] = values[m] * _sigmoid(values[m])


@fast
def unsilu(values: np.ndarray, gradient: np.ndarray) -> None:
    values, gradient = values.ravel(), gradient.ravel()
    for m in range(len(values)):
        share = _sigmoid(values[m])
        gradient[m] *= share * (_ONE + values[m] * (_ONE - share))


@fast
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """This, `total` and `clear` are loops, since numba's own do not vectorize."""
    for m in range(len(target)):
        target[m] = source[m]


@fast
def mix(weight: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Adds `weight` @ `rows` to `out`, four rows at a time."""
    fours = len(rows) // 4 * 4
    for k in range(len(out)):
        target = out[k]
        for i in range(0, fours, 4):
            a, b, c, d = weight[k, i], weight[k, i + 1], weight[k, i + 2], weight[k, i + 3]
            w, x, y, z = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
            for m in range(len(target)):
                target[m] += a * w[m] + b * x[m] + c * y[m] + d * z[m]
        for i in range(fours, len(rows)):
            a, w = weight[k, i], rows[i]
            for m in range(len(target)):
                target[m] += a * w[m]


@fast
def dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    found = _ZERO
    for m in range(len(first)):
        found += first[m] * second[m]
    return found


@fast
def total(row: np.ndarray) -> np.float32:
    found = _ZERO
    for m in range(len(row)):
        found += row[m]
    return found


@fast
def clear(array: np.ndarray) -> None:
    flat = array.ravel()
    for m in range(len(flat)):
        flat[m] = _ZERO


@fast
def unmix(
    weight: np.ndarray,
    rows: np.ndarray,
    d_out: np.ndarray,
    d_weight: np.ndarray,
    d_rows: np.ndarray,
) -> None:
    """Adds the gradients of `mix`. Everywhere, d_x is the gradient of x."""
    mix(weight.T, d_out, d_rows)
    for k in range(len(d_out)):
        for i in range(len(rows)):
            d_weight[k, i] += dot(d_out[k], rows[i])


@fast
def bound(rows: np.ndarray, scales: np.ndarray) -> None:
    for i in range(len(rows)):
        row = rows[i]
        scales[i] = scale = _ONE / np.sqrt(_ONE + dot(row, row))
        for j in range(len(row)):
            row[j] *= scale


@fast
def unbound(rows: np.ndarray, scales: np.ndarray, d_rows: np.ndarray) -> None:
    for i in range(len(rows)):
        row, d_row, scale = rows[i], d_rows[i], scales[i]
        along = dot(row, d_row)
        for j in range(len(row)):
            d_row[j] = scale * (d_row[j] - along * row[j])
