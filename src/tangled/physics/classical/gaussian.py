"""The Gaussian model of a partly colored board, and what each move would change in it.

Each spin becomes a real number x, with the energy sum (x_i + J x_j)^2 + mass * sum x_i^2 over the
coupled edges. The covariance is the inverse of that matrix, and the signs of two such numbers have
the correlation 2/pi * arcsin(rho). A new coupling changes the covariance by a matrix of rank one.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64

from tangled.core.kernels import kernel
from tangled.physics.simulator import Signs, as_signs

MASS = 0.03
# What the model says of two chosen vertices.
FIRST_INFLUENCE, SECOND_INFLUENCE, FIRST_REACH, SECOND_REACH, BETWEEN = range(5)
_LANES = 8
_ONE, _ZERO = np.float32(1), np.float32(0)
# Abramowitz and Stegun's 4.4.46, divided by pi/2: good to single precision, and it vectorizes.
_ARCCOS = tuple(
    np.float32(each / 1.5707963050)
    for each in (
        *(-0.0012624911, 0.0066700901, -0.0170881256, 0.0308918810),
        *(-0.0501743046, 0.0889789874, -0.2145988016, 1.5707963050),
    )
)


class Outlook(NamedTuple):
    """N positions under P powers of the covariance. The square has a longer range.

    A vertex's influence is the sum of its correlations, and its reach that of their sizes.
    """

    correlations: np.ndarray  # float32 [N, P, V, V]
    variances: np.ndarray  # float32 [N, P, V]
    now: np.ndarray  # float32 [N, P, 5]: by the five names above
    after: np.ndarray  # float32 [N, P, E, 2, 5]: the same, once an edge has J = -1 or J = +1


def outlook(
    vertices: int,
    endpoints: np.ndarray,
    couplings: Signs,
    free: np.ndarray,
    chosen: np.ndarray,
    powers: int = 1,
    mass: float = MASS,
) -> Outlook:
    """For `couplings` [N, E], the edges that are still `free` [N, E], and two vertices `chosen`
    [N, 2]. A chosen vertex of -1 has no correlations, and an edge that is not free changes nothing.
    """
    count, padded = len(couplings), -(-vertices // _LANES) * _LANES
    shapes = (padded, padded), (padded,), (5,), (len(endpoints), 2, 5)
    found = [np.empty((count, powers, *shape), dtype=np.float32) for shape in shapes]
    _fill(endpoints, as_signs(couplings), free, chosen.astype(np.int64), mass, *found)
    return Outlook(found[0][..., :vertices, :vertices], found[1][..., :vertices], *found[2:])


@njit(inline="always")
def _size_of_correlation(rho: Any) -> Any:
    size, series = min(abs(rho), _ONE), _ZERO
    for coefficient in _ARCCOS:
        series = series * size + coefficient
    return _ONE - np.sqrt(_ONE - size) * series


@njit(inline="always")
def _correlation(rho: Any) -> Any:
    return np.copysign(_size_of_correlation(rho), rho)


@njit(fastmath=True, error_model="numpy")
def _invert(matrix: np.ndarray, pivots: np.ndarray) -> None:
    """In place, by Gauss-Jordan elimination. The matrix is positive, so it needs no pivoting."""
    size = uint64(len(matrix))
    for k in range(size):
        scale, matrix[k, k] = _ONE / matrix[k, k], _ONE
        for j in range(size):
            pivots[j] = matrix[k, j] * scale
        for i in range(size):
            factor = matrix[i, k]
            if factor != 0:
                matrix[i, k] = _ZERO
                for j in range(size):
                    matrix[i, j] -= factor * pivots[j]
        for j in range(size):
            matrix[k, j] = pivots[j]


@njit(fastmath=True, error_model="numpy")
def _summarize(
    matrix: np.ndarray,
    variances: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    chosen: np.ndarray,
    scales: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` [5] for the covariance `matrix` - left right^T - right left^T."""
    size = uint64(len(scales))
    for j in range(size):
        scales[j] = _ONE / np.sqrt(variances[j] - (left[j] + left[j]) * right[j])
    for place in range(2):
        influence = reach = _ZERO
        if chosen[place] >= 0:
            i = uint64(chosen[place])
            own_left, own_right, own_scale = left[i], right[i], scales[i]
            for j in range(size):
                rho = (matrix[i, j] - own_left * right[j] - own_right * left[j]) * scales[j]
                strength = _size_of_correlation(rho * own_scale) if j != i else _ONE
                influence, reach = influence + np.copysign(strength, rho), reach + strength
        out[FIRST_INFLUENCE + place], out[FIRST_REACH + place] = influence, reach
    i, j = chosen[0], chosen[1]
    rho = (matrix[i, j] - left[i] * right[j] - right[i] * left[j]) * scales[i] * scales[j]
    out[BETWEEN] = _correlation(rho) if min(i, j) >= 0 else _ZERO


@kernel(nogil=True, fastmath=True, error_model="numpy")
def _fill(
    endpoints: np.ndarray,
    couplings: Signs,
    free: np.ndarray,
    chosen: np.ndarray,
    mass: float,
    correlations: np.ndarray,
    variances: np.ndarray,
    now: np.ndarray,
    after: np.ndarray,
) -> None:
    powers, size = variances.shape[1], uint64(variances.shape[2])
    matrices = np.empty((2, int(size), int(size)), dtype=np.float32)
    covariance, square = matrices[0], matrices[1]
    vectors = np.zeros((4, int(size)), dtype=np.float32)
    left, right, scales, nothing = vectors[0], vectors[1], vectors[2], vectors[3]
    for n in range(len(couplings)):
        matrices[:], owners = 0, chosen[n]
        for i in range(size):
            covariance[i, i] = mass
        for edge in range(len(endpoints)):
            coupling = couplings[n, edge]
            if coupling != 0:
                i, j = endpoints[edge, 0], endpoints[edge, 1]
                covariance[i, i], covariance[j, j] = covariance[i, i] + 1, covariance[j, j] + 1
                covariance[i, j] = covariance[j, i] = coupling
        _invert(covariance, scales)
        for i in range(size * uint64(powers > 1)):
            for k in range(size):
                factor = covariance[i, k]
                if factor != 0:
                    for j in range(size):
                        square[i, j] += factor * covariance[k, j]
        for power in range(powers):
            matrix, diagonal, out = matrices[power], variances[n, power], correlations[n, power]
            for i in range(size):
                diagonal[i] = matrix[i, i]
            _summarize(matrix, diagonal, nothing, nothing, owners, scales, now[n, power])
            for i in range(size):
                own_scale = scales[i]
                for j in range(size):
                    out[i, j] = _correlation(matrix[i, j] * own_scale * scales[j])
                out[i, i] = 1
            for edge in range(len(endpoints)):
                a, b = uint64(endpoints[edge, 0]), uint64(endpoints[edge, 1])
                for side in range(2):
                    if not free[n, edge]:
                        for entry in range(5):
                            after[n, power, edge, side, entry] = now[n, power, entry]
                        continue
                    # Sherman and Morrison's update is -w w^T / (1 + u.w), with w = covariance u.
                    sign, length = np.float32(2 * side - 1), _ZERO
                    for j in range(size):
                        left[j] = covariance[a, j] + sign * covariance[b, j]
                        length += left[j] * left[j]
                    weight = _ONE / (_ONE + left[a] + sign * left[b])
                    own = np.float32(0.5) * (-weight * length if power else _ONE)
                    other = np.float32(power)
                    for j in range(size):
                        right[j] = weight * (
                            own * left[j] + other * (square[a, j] + sign * square[b, j])
                        )
                    found = after[n, power, edge, side]
                    _summarize(matrix, diagonal, left, right, owners, scales, found)
