"""What happens inside one anneal: its levels, their occupations, and its entanglement."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from tangled.physics.schedule import Schedule

MOST_SPINS_FOR_LEVELS = 12
_DEGENERATE_GHZ = 1e-9


def even_levels(
    schedule: Schedule, s: float, energies: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of H(s) in GHz and their occupations, both [2^(V - 1)], lowest first.

    `energies` and `state` are [2^V]. Only levels that are even under a global flip are given, since
    the anneal never leaves them. Equal levels have no states of their own, so the first gets all.
    """
    half = len(state) // 2
    a, b = (np.interp(s, schedule.points[:, 0], schedule.points[:, k]) for k in (1, 2))
    hamiltonian, rows = np.diag(b / 2 * energies[:half]), np.arange(half)
    # With the last spin pinned up, flipping it is flipping all the others.
    for flip in [*(1 << spin for spin in range(half.bit_length() - 1)), half - 1]:
        hamiltonian[rows, rows ^ flip] -= a / 2
    levels, vectors = np.linalg.eigh(hamiltonian)
    shares = 2 * ((state[:half].real @ vectors) ** 2 + (state[:half].imag @ vectors) ** 2)
    firsts = np.flatnonzero(np.diff(levels, prepend=-np.inf) > _DEGENERATE_GHZ)
    occupations = np.zeros(half)
    occupations[firsts] = np.add.reduceat(shares, firsts)
    return levels, occupations


def entanglement(state: np.ndarray, side: Sequence[int]) -> float:
    """The von Neumann entropy, in bits, between the spins `side` and the rest of `state` [2^V]."""
    spins = len(state).bit_length() - 1
    axes = [spins - 1 - spin for spin in side]
    matrix = np.moveaxis(state.reshape((2,) * spins), axes, range(len(axes)))
    weights = np.linalg.svd(matrix.reshape(2 ** len(axes), -1), compute_uv=False) ** 2
    return max(float(entr(weights).sum() / np.log(2)), 0.0)
