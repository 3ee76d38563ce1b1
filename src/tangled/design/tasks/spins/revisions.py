"""Changes to a finished spin system, guided by how its correlations miss the wanted ones."""

import numpy as np

_UNGUIDED, _GAUGE_CHANGES = 0.2, 0.15  # shares of all changes
_LAST_EDGE = 0.5  # the chance that no further edge changes


def revised(
    couplings: np.ndarray,
    endpoints: np.ndarray,
    found: np.ndarray,
    wanted: np.ndarray,
    generator: np.random.Generator,
) -> np.ndarray:
    """New `couplings` [E] on `endpoints` [E, 2], which gave the correlations `found` [V, V].

    As in a Boltzmann machine, a coupling falls where its spins agree less than is `wanted`.
    """
    couplings, kind = couplings.copy(), generator.random()
    count = generator.geometric(_LAST_EDGE)
    if kind < _GAUGE_CHANGES and wanted.any():  # flip a spin, and those that follow it
        spin = generator.integers(len(found))
        signs = np.where(abs(found[spin]) > generator.random(), -1, 1)
        if generator.random() < 0.5:
            signs = np.where(np.linalg.eigh(found * wanted)[1][:, -1] < 0, -1, 1)
        return couplings * signs[endpoints].prod(axis=1)
    misses = (found - wanted)[*endpoints.T]
    weights = abs(misses) * (np.sign(misses) != couplings)
    if kind > 1 - _UNGUIDED or not wanted.any() or not weights.any():
        edges = generator.integers(len(couplings), size=count)
        couplings[edges] = (couplings[edges] + 1 + generator.integers(1, 3, count)) % 3 - 1
        return couplings
    for edge in generator.choice(len(couplings), count, p=weights / weights.sum()):
        couplings[edge] = np.clip(
            couplings[edge] + np.sign(misses[edge]) * generator.integers(1, 3), -1, 1
        )
    return couplings
