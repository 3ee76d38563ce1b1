"""What the network sees of a connected problem: the correlations of some cheap models.

An odd feature of a pair changes its sign when one of the two spins is flipped, as a correlation
does. An even one stays as it is.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tangled.physics.classical.path_integral import PathIntegral, mean_products
from tangled.physics.learned.canonical import part_of
from tangled.physics.schedule import default_schedule
from tangled.physics.simulator import Signs
from tangled.physics.surrogate.cluster_expansion import weighted_correlations
from tangled.physics.surrogate.model import heavy_near

SHORTEST_NS, LONGEST_NS = 5.0, 40.0
ODD, EVEN, OWN = 13, 5, 9  # how many features of each kind there are
_SLICES, _STOPS, _KEPT = 16, 3, 2
_UPDATES, _MOST_UPDATES = 2 * 10**6, 66 * 10**6  # for each spin, and for all
_LEAST_READS, _MOST_READS = 128, 2048
_STARTS, _EXPLORED = 256, 512
_MASSES, _REACHES, _DIFFUSIONS = (0.03, 0.3), (1.0, 3.0, 8.0), (1.0, 4.0, 16.0)


class Features(NamedTuple):
    """Of one problem. In a batch, each array has an axis for the problems after its first."""

    odd: np.ndarray  # [ODD, n, n]. The first is the best single guess.
    even: np.ndarray  # [EVEN, n, n]
    own: np.ndarray  # [OWN, n]: of each spin


def features(couplings: Signs, anneal_ns: float, seed: int) -> Features:
    """For a symmetric matrix [n, n]."""
    part, bonds, unit = part_of(couplings), couplings.astype(float), np.eye(len(couplings))
    updates = min(_UPDATES, _MOST_UPDATES // len(couplings))
    sampler = _sampler(float(np.clip(anneal_ns, SHORTEST_NS, LONGEST_NS)), updates, seed)
    blocks = sampler.paths(part.problem, _STOPS, _KEPT)
    stops = [np.concatenate(each, axis=2) for each in zip(*blocks, strict=True)][::-1]
    spins, logs, _ = heavy_near(part, stops[0][0].T[:_STARTS], _EXPLORED)
    weighed = [weighted_correlations(spins, share * logs) for share in (1, 0.5)]
    degrees = abs(bonds).sum(axis=1)
    massive, first = _gaussian(np.diag(degrees) + bonds, lambda x: 1 / np.add.outer(_MASSES, x))
    growing, second = _gaussian(bonds, lambda x: np.exp(-np.outer(_REACHES, x)) + 1e-6)
    near, _ = _gaussian(np.diag(degrees) - abs(bonds), lambda x: np.exp(-np.outer(_DIFFUSIONS, x)))
    time = np.log(np.clip(anneal_ns, SHORTEST_NS / 2, 2 * LONGEST_NS) / 14) + 0 * degrees
    odd = *map(mean_products, stops), *weighed, *massive, *growing, bonds, unit
    own = time, time**2, degrees - 3, degrees == 1, *first, *second
    return Features(*(np.array(x, dtype=np.float32) for x in (odd, (*near, abs(bonds), unit), own)))


@lru_cache(maxsize=64)
def _sampler(anneal_ns: float, updates: int, seed: int) -> PathIntegral:
    """These powers of the time fit its correlations to those of the training anneals."""
    longer = anneal_ns / SHORTEST_NS
    sweeps, beta = round(16 * longer**1.68), 5 * longer**0.18
    reads = int(np.clip(updates // (_SLICES * sweeps) // 32 * 32, _LEAST_READS, _MOST_READS))
    ratios = longer**0.33, 0.5 * longer**-0.24
    return PathIntegral(sweeps, reads, beta, seed, default_schedule(), _SLICES, *ratios)


def _gaussian(
    matrix: np.ndarray, spectra: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian fields on the modes of a `matrix` [n, n], with variances `spectra` [K, n] by each
    mode's height above the lowest. Their correlations [K, n, n], and each spin's share [K, n]."""
    levels, modes = np.linalg.eigh(matrix)
    covariances = (modes * spectra(levels - levels[0])[:, None]) @ modes.T
    variances = np.einsum("kii->ki", covariances)
    shares = np.log(0.05 + variances / variances.mean(axis=1, keepdims=True))
    return covariances / (variances[:, None] * variances[..., None]) ** 0.5, shares
