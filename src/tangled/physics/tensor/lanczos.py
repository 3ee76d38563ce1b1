"""Functions of a Hermitian operator on one array, by Lanczos's method."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tangled.core.kernels import kernel

Operator = Callable[[Any, Any], None]  # it writes its product with the first array to the second
Solver = Callable[[Operator, Any], Any]
_MOST_VECTORS = 48
_FASTEST_GAIN = 12  # one more vector seldom divides the error by more, so checks can be skipped


@dataclass(frozen=True)
class Krylov:
    """For arrays of the module `xp`, which is NumPy or torch. Its results have a norm of 1."""

    xp: Any
    device: str
    error: float  # about the norm of what it leaves out

    def evolved(self, duration: float, operator: Operator, start: Any) -> Any:
        """exp(-i duration operator) start, but for a phase."""
        wait = 0.0
        for vectors, small, count in self._spaces(operator, start):
            wait -= 1
            if wait < 1 or small[1, count - 1] < self.error:
                weights = _evolved(small, count, duration)
                if abs(weights[-1]) < self.error:
                    return self._sum(weights, vectors)
                wait = math.log(abs(weights[-1]) / self.error, _FASTEST_GAIN)
        return self.evolved(duration / 2, operator, self.evolved(duration / 2, operator, start))

    def lowest(self, operator: Operator, start: Any) -> Any:
        """The eigenvector with the lowest value, or a step toward it."""
        for vectors, small, count in self._spaces(operator, start):  # noqa: B007
            diagonal, links = small[:, : count - 1]
            weights = np.linalg.eigh(np.diag(diagonal) + np.diag(links[1:], -1))[1][:, 0]
            if abs(weights[-1]) * small[1, count - 1] < self.error * abs(small).max():
                break
        return self._sum(weights, vectors)

    def _spaces(self, operator: Operator, start: Any) -> Iterator[tuple[Any, np.ndarray, int]]:
        """Vectors, the operator's diagonal and lower diagonal between them, and their count.

        The last vector's own entry is a guess, which gains an order and costs nothing.
        """
        xp, small = self.xp, np.zeros((2, _MOST_VECTORS + 1))
        vectors = xp.empty((_MOST_VECTORS + 1, *start.shape), dtype=start.dtype, device=self.device)
        flat = vectors.reshape(len(vectors), -1)
        orthonormalize = _on_cpu if xp is np else _on_torch
        vectors[0] = start
        flat[0] *= float(xp.vdot(flat[0], flat[0]).real) ** -0.5
        for step in range(_MOST_VECTORS):
            operator(vectors[step], vectors[step + 1])
            orthonormalize(flat, small, step)
            yield vectors, small, step + 2

    def _sum(self, weights: np.ndarray, vectors: Any) -> Any:
        own = self.xp.asarray(weights, dtype=vectors.dtype, device=self.device)
        return (own @ vectors[: len(own)].reshape(len(own), -1)).reshape(vectors.shape[1:])


def _on_torch(vectors: Any, small: np.ndarray, step: int) -> None:
    """Make the vector after `step` orthogonal to the two before it, and fill in `small`."""
    image = vectors[step + 1]
    image -= small[1, step] * vectors[max(step - 1, 0)]
    mean = vectors[step].vdot(image).real
    image -= mean * vectors[step]
    small[0, step : step + 2], small[1, step + 1] = float(mean), float(image.norm())
    image /= small[1, step + 1] + 1e-30


@kernel(nogil=True, fastmath=True)
def _on_cpu(vectors: np.ndarray, small: np.ndarray, step: int) -> None:
    """The same, on real and imaginary parts alike."""
    parts = vectors.view(np.float32)
    before, last, image = parts[max(step - 1, 0)], parts[step], parts[step + 1]
    link, mean, square = np.float32(small[1, step]), np.float32(0), np.float32(0)
    for place in range(len(image)):
        image[place] -= link * before[place]
        mean += last[place] * image[place]
    for place in range(len(image)):
        image[place] -= mean * last[place]
        square += image[place] * image[place]
    small[0, step] = small[0, step + 1] = mean
    small[1, step + 1] = np.sqrt(square)
    factor = np.float32(1 / (small[1, step + 1] + 1e-30))
    for place in range(len(image)):
        image[place] *= factor


@kernel(nogil=True, fastmath=True)
def _evolved(small: np.ndarray, count: int, duration: float) -> np.ndarray:
    """The first column of the exponential, but for a phase, by Taylor's series in short steps."""
    diagonal, links = np.zeros(count + 2), np.zeros(count + 2)
    diagonal[1:-1], links[1:-1] = small[0, :count] - small[0, :count].mean(), small[1, :count]
    steps = int(abs(duration) * (np.abs(diagonal).max() + 2 * links.max()) / 6) + 1
    total, term = np.zeros(count + 2, np.complex128), np.zeros(count + 2, np.complex128)
    total[1] = 1
    for _ in range(steps):
        term[:] = total
        for order in range(1, 32):
            factor, before = duration / steps / order, 0j
            for row in range(1, count + 1):
                own, after = term[row], term[row + 1]
                real = (
                    links[row] * before.real
                    + diagonal[row] * own.real
                    + links[row + 1] * after.real
                )
                imaginary = (
                    links[row] * before.imag
                    + diagonal[row] * own.imag
                    + links[row + 1] * after.imag
                )
                term[row], before = complex(factor * imaginary, -factor * real), own
                total[row] += term[row]
    return total[1:-1]
