"""The ADC(2) matrix of a closed shell, with fitted densities and with its doubles folded in.

PySCF's restricted ADC has no triplets, and its unrestricted one keeps every double excitation of
every trial vector. Folding them in at one energy, as in Hättig and Weigend, JCP 113, 5154 (2000),
leaves vectors of single excitations. All energies are in hartree. O orbitals are filled, V are
empty, and Q functions fit their products.
"""

from typing import NamedTuple

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.kernels import kernel
from tangled.design.tasks.chromophores.full_ci import SINGLET

_SETTLED = 2e-5  # the most that a further step may be expected to lower an energy
_CAUTION = 3  # a state is given up once so many such steps would leave it too high
_NEAR = 0.015  # this near to the folding energy, a first-order correction is good to 1e-4
_GUESSES, _GUESSED_AMONG, _MOST_STEPS = 3, 400, 60


class Integrals(NamedTuple):
    """Factors of the repulsion between products of orbitals, in single precision."""

    filled: np.ndarray  # [O]: the orbitals' energies
    empty: np.ndarray  # [V]
    holes: np.ndarray  # [O, O, Q]
    pairs: np.ndarray  # [O, V, Q]
    particles: np.ndarray  # [V, V, Q]


class Adc2:
    """For one `spin`, SINGLET or TRIPLET. A vector is [O V], and holds the spin-up half."""

    def __init__(self, integrals: Integrals, spin: int) -> None:
        self._integrals, self._spin = integrals, spin
        filled, empty, holes, pairs, particles = integrals
        self._gaps = (empty - filled[:, None]).astype(np.float32)
        size, gaps = self._gaps.size, self._gaps.ravel()
        self._pairs = pairs.reshape(size, -1)
        direct = self._pairs @ self._pairs.T
        crossed = direct.reshape(self._gaps.shape * 2).swapaxes(1, 3).reshape(size, size)
        sums = -np.add.outer(gaps, gaps)
        dressed = (((2 * direct - crossed) / sums) @ self._pairs).reshape(pairs.shape)
        self._hole_shifts = -_symmetric(np.tensordot(dressed, pairs, ([1, 2], [1, 2])))
        self._particle_shifts = -_symmetric(np.tensordot(dressed, pairs, ([0, 2], [0, 2])))
        self._repulsion = (1 + spin) * direct - crossed
        self._amplitudes = self._repulsion / sums  # of MP2
        attraction = np.tensordot(holes, particles, (2, 2)).swapaxes(1, 2).reshape(size, size)
        self._singles = (1 + spin) * direct - attraction
        self._singles[range(size), range(size)] += gaps

    def lowest(self, count: int, kinds: np.ndarray, near: float) -> list[tuple[float, np.ndarray]]:
        """The energy and the singles of each state. The first lies about at `near`.

        `kinds` [O V] names the kind of each excitation. Each kind gets its own guesses, since
        the singles alone put n-π* states far too high.
        """
        vectors = np.concatenate([self._guesses(kinds == kind) for kind in np.unique(kinds)])
        states: list[tuple[float, np.ndarray]] = []
        values, vectors = self._davidson(vectors, count, near)
        for root in range(count):
            for _ in range(_MOST_STEPS):
                doubles = self._product(vectors[root], near)[1]
                energy = near + (values[root] - near) / (1 + doubles)
                if abs(energy - near) < _NEAR:
                    break
                near = energy
                values, vectors = self._davidson(vectors, count, near)
            states.append((float(energy), vectors[root] / np.sqrt(1 + doubles)))
        return states

    def transition_moment(self, singles: np.ndarray, operators: np.ndarray) -> np.ndarray:
        """[K] of a singlet, to first order, for `operators` [K, O V]."""
        assert self._spin == SINGLET
        return np.sqrt(2) * operators @ (singles + self._amplitudes @ singles.astype(np.float32))

    def _guesses(self, allowed: np.ndarray) -> np.ndarray:
        places = np.flatnonzero(allowed)
        places = places[np.argsort(self._singles.diagonal()[places])[:_GUESSED_AMONG]]
        states = np.linalg.eigh(self._singles[np.ix_(places, places)])[1][:, :_GUESSES]
        found = np.zeros((states.shape[1], len(allowed)))
        found[:, places] = states.T
        return found

    def _davidson(self, basis: np.ndarray, count: int, near: float) -> tuple[np.ndarray, ...]:
        """The values [K] and vectors [K, O V] of the states that may be among the lowest."""
        kept, products = len(basis), np.array([self._product(each, near)[0] for each in basis])
        for _ in range(_MOST_STEPS):
            values, mixes = np.linalg.eigh(_symmetric(basis @ products.T))
            values, mixes = values[:kept], mixes[:, :kept].T
            residuals = mixes @ products - values[:, None] * (mixes @ basis)
            steps = residuals / np.maximum(self._singles.diagonal() - values[:, None], 0.05)
            falls = (steps * residuals).sum(axis=1)
            hopeful = values - _CAUTION * falls <= values[count - 1]
            if not (unsettled := hopeful & (falls > _SETTLED)).any():
                return values[: count + 1], (mixes @ basis)[: count + 1]
            new = np.linalg.qr(np.concatenate([basis, steps[unsettled]]).T)[0].T[len(basis) :]
            products = np.concatenate([products, [self._product(each, near)[0] for each in new]])
            basis = np.concatenate([basis, new])
        raise TangledError("ADC(2) did not converge")

    def _product(self, vector: np.ndarray, energy: float) -> tuple[np.ndarray, float]:
        """The matrix at `energy` times `vector`, and its doubles' weight beside the singles'."""
        _, _, holes, pairs, particles = self._integrals
        vector = vector.astype(np.float32)
        square = vector.reshape(self._gaps.shape)
        turned = np.tensordot(square, particles, 1) - square.T @ holes
        couplings = turned.reshape(len(vector), -1) @ self._pairs.T
        doubles, weight = _doubles(
            couplings.reshape(square.shape * 2), self._gaps, self._spin, np.float32(energy)
        )
        back = (doubles.reshape(couplings.shape) @ self._pairs).reshape(pairs.shape)
        found = np.tensordot(back, particles, ([1, 2], [1, 2]))
        found -= np.tensordot(holes, back, ([0, 2], [0, 2]))
        found += self._hole_shifts @ square + square @ self._particle_shifts
        second = self._amplitudes @ (self._repulsion @ vector)
        second += self._repulsion @ (self._amplitudes @ vector)
        return found.ravel() + self._singles @ vector + second / 2, weight


def _symmetric(matrix: np.ndarray) -> np.ndarray:
    return (matrix + matrix.T) / 2


@kernel(fastmath=True)
def _doubles(
    couplings: np.ndarray, gaps: np.ndarray, spin: int, energy: float
) -> tuple[np.ndarray, float]:
    """Their amplitudes [O, V, O, V], summed over the second electron's spins, and their weight."""
    found, weight = np.empty_like(couplings), 0.0
    for i, j in np.ndindex(len(gaps), len(gaps)):
        own, other = couplings[i, :, j], couplings[j, :, i]
        alike, turned = own + other.T, other.T.copy()
        for a, b in np.ndindex(own.shape):
            distance = energy - gaps[i, a] - gaps[j, b]
            amplitude = (own[a, b] + spin * turned[a, b] + alike[a, b] - alike[b, a]) / distance
            found[i, a, j, b] = amplitude
            weight += own[a, b] * amplitude / distance
    return found, weight
