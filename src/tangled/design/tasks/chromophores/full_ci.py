"""Full configuration interaction for an interaction that is diagonal among the atoms.

A state is a matrix C [up strings, down strings], and H C = T C + C T + D * C. Singlets are
symmetric matrices and triplets antisymmetric ones, so one sparse product T C gives both terms.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, islice

import numpy as np
from scipy.linalg import eig_banded

from tangled.core.errors import TangledError
from tangled.core.kernels import aligned_zeros, kernel
from tangled.design.tasks.chromophores.model import PiModel

SINGLET, TRIPLET = 1, -1  # the sign of C under exchange of the spins
_RESIDUAL = 2e-4  # eV: an eigenvalue lies at least this near, and usually far nearer
_LEAST_WEIGHT = 1e-18  # rounding alone gives a state about 1e-30
_MOST_STEPS = 2000
_LIFT = 30.0  # eV: far above any second triplet
_STEPS_PER_DECADE = 6  # a residual seldom falls faster, so an earlier check would be wasted


@cache
def strings(atoms: int, electrons: int) -> tuple[np.ndarray, np.ndarray]:
    """The atoms [S, electrons] that each string of one spin fills, and its occupations [S, V]."""
    filled = np.array([*combinations(range(atoms), electrons)])
    return filled, np.eye(atoms)[filled].sum(axis=1)


class FullCI:
    """The Hamiltonian of a model, among all determinants with no net spin along the axis."""

    def __init__(self, model: PiModel) -> None:
        self._model = model
        self._filled, self._occupied = strings(len(model.places), model.pairs)
        occupied, repulsion = self._occupied, model.repulsion
        self._hops = hops(occupied, model.one_body)
        alone = occupied @ (model.one_body.diagonal() - repulsion.diagonal() / 2)
        alone += (occupied @ repulsion * occupied).sum(axis=1) / 2
        self._diagonal = aligned_zeros((len(occupied),) * 2, float)
        np.matmul(occupied @ repulsion, occupied.T, out=self._diagonal)
        self._diagonal += alone
        self._diagonal += alone[:, None]

    def lowest(
        self, spin: int, count: int, avoided: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Up to `count` distinct energies [K], and their states [steps, K] in the Lanczos basis.

        The first vector has a pure spin. So each state's spin is checked by its weight in that
        vector: a quintet, which only rounding can bring in, has none. The state `avoided` [S, S]
        is lifted out of the way.
        """
        alphas, betas, next_check = [], [], 4 * _STEPS_PER_DECADE
        for _, _, alpha, beta in islice(self._lanczos(spin, avoided), _MOST_STEPS):
            alphas.append(alpha)
            betas.append(beta)
            exhausted = beta < 1e-7
            if exhausted or len(alphas) >= next_check:
                energies, states = _ritz_pairs(alphas, betas, count)
                excess = abs(beta * states[-1]).max() / _RESIDUAL
                if exhausted or (len(energies) == count and excess < 1):
                    return energies, states
                next_check = len(alphas) + _STEPS_PER_DECADE * np.log10(max(excess, 3))
        raise TangledError("full configuration interaction did not converge")

    def vectors(self, spin: int, states: np.ndarray) -> np.ndarray:
        """[K, S, S], for `states` [steps, K]. The basis is made again, since it is not stored."""
        found = np.zeros((states.shape[1], *self._diagonal.shape))
        for weights, (vector, norm, _, _) in zip(states, self._lanczos(spin), strict=False):
            for total, weight in zip(found, weights, strict=True):
                _add(total.reshape(-1), weight / norm, vector.reshape(-1))
        return found / np.linalg.norm(found, axis=(1, 2), keepdims=True)

    def transition_dipole(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """[2] in e Å, between two singlets [S, S]."""
        return 2 * np.einsum("ab,ab->a", first, second) @ self._occupied @ self._model.places

    def _lanczos(
        self, spin: int, avoided: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, float, float, float]]:
        """Each vector [S, S] with its norm, its diagonal element and the one that leads on.

        Dividing a vector by its norm would take one more pass over memory.
        """
        vector, before = (aligned_zeros(self._diagonal.shape, float) for _ in range(2))
        up, down = self._starting_strings(spin, seed=int(avoided is not None))
        np.outer(up, down, out=vector)
        norm, overlap = _add_transpose(vector, spin, before, 0.0), 0.0
        while True:
            alpha = _hop(*self._hops, self._diagonal, vector, norm, before, overlap)
            if avoided is not None:
                share = np.vdot(avoided, vector) / norm
                _add(before.reshape(-1), _LIFT * share / 2, avoided.reshape(-1))
                alpha += _LIFT * share**2
            beta = _add_transpose(before, spin, vector, alpha / norm)
            yield vector, norm, alpha, beta
            vector, before, norm, overlap = before, vector, beta, beta / norm

    def _starting_strings(self, spin: int, seed: int) -> list[np.ndarray]:
        """[S] for each spin: near Hartree-Fock, but with mixed orbitals, which keep no symmetry."""
        model, generator = self._model, np.random.default_rng(seed)
        filled, empty = np.split(model.orbitals, [model.pairs], axis=1)
        gaps = np.subtract.outer(model.energies[model.pairs :], model.energies[: model.pairs])
        nearness = (gaps.min() / gaps) ** 3
        orbitals = filled + empty @ (0.4 * nearness * generator.uniform(0.5, 1.5, gaps.shape))
        if spin == SINGLET:
            return [np.linalg.det(orbitals[self._filled])] * 2
        mixing = nearness[0] * generator.uniform(0.5, 1.5, model.pairs)
        orbitals[:, :-1] -= np.outer(orbitals[:, -1], mixing[:-1] / mixing[-1])
        other = orbitals.copy()  # the two strings of a triplet differ in one orbital
        other[:, -1] = empty @ (nearness[:, -1] * generator.uniform(0.5, 1.5, len(gaps)))
        return [np.linalg.det(each[self._filled]) for each in (orbitals, other)]


def _ritz_pairs(alphas: list, betas: list, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Without states of another spin, or the copies that a long Lanczos run makes."""
    energies, states = eig_banded([alphas, betas], lower=True, check_finite=False)
    kept = np.flatnonzero(states[0] ** 2 > _LEAST_WEIGHT)
    kept = kept[np.diff(energies[kept], prepend=-np.inf) > 1e-6][:count]
    return energies[kept], states[:, kept]


@kernel()
def hops(occupied: np.ndarray, one_body: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The off-diagonal part of `one_body` [V, V] among strings [S, V], as compressed rows."""
    count, atoms = occupied.shape
    masks = (occupied @ 2.0 ** np.arange(atoms)).astype(np.int64)
    places = np.zeros(2**atoms, dtype=np.int64)
    places[masks] = np.arange(count)
    starts, size = np.zeros(count + 1, dtype=np.int64), 0
    columns, values = np.empty(count * atoms**2, dtype=np.int64), np.empty(count * atoms**2)
    for row in range(count):
        for first in range(atoms):
            sign = 1  # of the electrons that a hop passes
            for second in range(first + 1, atoms):
                if one_body[first, second] and occupied[row, first] != occupied[row, second]:
                    columns[size] = places[masks[row] ^ (1 << first) ^ (1 << second)]
                    values[size] = sign * one_body[first, second]
                    size += 1
                sign = -sign if occupied[row, second] else sign
        starts[row + 1] = size
    return starts, columns[:size], values[:size]


@kernel(fastmath=True, nogil=True)
def _hop(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    diagonal: np.ndarray,
    vector: np.ndarray,
    norm: float,
    half: np.ndarray,
    overlap: float,
) -> float:
    """Make `half` T C + (D * C - overlap `half`) / 2, for C = vector / norm. Return C's energy."""
    energy, size, values, scale = 0.0, len(vector), values / norm, 0.5 / norm
    for row in range(size):
        total, own, place, end = half[row], vector[row], starts[row], starts[row + 1]
        for at in range(size):
            total[at] = scale * diagonal[row, at] * own[at] - 0.5 * overlap * total[at]
        while place + 4 <= end:  # four rows a pass keep `total` out of the way
            a, b = vector[columns[place]], vector[columns[place + 1]]
            c, d = vector[columns[place + 2]], vector[columns[place + 3]]
            p, q, r, s = values[place], values[place + 1], values[place + 2], values[place + 3]
            for at in range(size):
                total[at] += p * a[at] + q * b[at] + r * c[at] + s * d[at]
            place += 4
        for rest in range(place, end):
            _add(total, values[rest], vector[columns[rest]])
        for at in range(size):
            energy += total[at] * own[at]
    return 2 * energy / norm


@kernel(fastmath=True, nogil=True)
def _add(total: np.ndarray, weight: float, vector: np.ndarray) -> None:
    for at in range(len(total)):
        total[at] += weight * vector[at]


@kernel(fastmath=True, nogil=True)
def _add_transpose(half: np.ndarray, spin: int, vector: np.ndarray, weight: float) -> float:
    """Add spin `half`.T - weight `vector`, symmetric to the last bit, and return the norm."""
    squares = 0.0
    for row in range(len(vector)):
        across, down, own = half[row], half[:, row], vector[row]
        for at in range(row + 1):
            value = across[at] + spin * down[at] - weight * own[at]
            across[at], down[at] = value, spin * value
            squares += 2 * value**2
        squares -= across[row] ** 2
    return np.sqrt(squares)
