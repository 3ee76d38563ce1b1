"""The exact anneal of an open chain of any length, as free fermions."""

import numpy as np
from scipy.linalg import expm

from tangled.physics.schedule import Schedule

_STEPS_PER_NS, _LEAST_STEPS = 100, 1000


def chain_correlations(spins: int, anneal_ns: float, schedule: Schedule) -> np.ndarray:
    """[V, V] for a chain whose bonds are all green. Any other colors are a gauge change.

    Each spin is two Majorana modes: its X joins them, and a bond joins one to the next spin's. H
    then only rotates the modes, and their covariance says everything.
    """
    s, a, b = schedule.points.T

    def generator(at: float) -> np.ndarray:
        rates = np.tile([np.interp(at, s, a), np.interp(at, s, b)], spins)[:-1]
        return 2 * np.pi * (np.diag(rates, 1) - np.diag(rates, -1))

    energies, modes = np.linalg.eigh(1j * generator(0))
    covariance = ((modes * np.sign(energies)) @ modes.conj().T).imag
    steps = max(int(np.ceil(_STEPS_PER_NS * anneal_ns)), _LEAST_STEPS)
    for step in range(steps):
        rotation = expm(generator((step + 0.5) / steps) * anneal_ns / steps)
        covariance = rotation @ covariance @ rotation.T
    correlations = np.eye(spins)
    for i, j in zip(*np.triu_indices(spins, 1), strict=True):
        inside = covariance[2 * i + 1 : 2 * j + 1, 2 * i + 1 : 2 * j + 1]
        correlations[i, j] = correlations[j, i] = _pfaffian(inside.copy())
    return correlations


def _pfaffian(matrix: np.ndarray) -> float:
    """Of an antisymmetric matrix of even size, by elimination. It overwrites the matrix."""
    product = 1.0
    while len(matrix):
        pivot = 1 + int(abs(matrix[0, 1:]).argmax())
        if pivot != 1:
            matrix[[1, pivot]], product = matrix[[pivot, 1]], -product
            matrix[:, [1, pivot]] = matrix[:, [pivot, 1]]
        product *= matrix[0, 1]
        if product == 0:
            break
        update = np.outer(matrix[1, 2:], matrix[0, 2:]) / matrix[0, 1]
        matrix = matrix[2:, 2:] + update - update.T
    return product
