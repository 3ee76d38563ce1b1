"""How a search varies its choice at the root: noise on the priors, and sequential halving."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from tangled.core.seeding import fold, uniform


class Noise(NamedTuple):
    """Scales each prior by a half-normal number."""

    even_share: float = 0.0  # of the priors, which is first spread evenly
    least_legal: float = 0.0  # the share of the actions that must be legal, for any scaling
    power: float = 1.0  # of that number; a small one only reorders moves that are nearly equal


def with_noise(priors: np.ndarray, legal: np.ndarray, keys: np.ndarray, noise: Noise) -> np.ndarray:
    """Weights [N, A]: `priors` after `noise`."""
    evenly = legal / legal.sum(axis=1, keepdims=True)
    early = legal.mean(axis=1, keepdims=True) >= noise.least_legal
    factors = np.where(early, abs(ndtri(_draws(keys, priors))) ** noise.power, 1)
    return ((1 - noise.even_share) * priors + noise.even_share * evenly) * factors


def with_gumbel_noise(priors: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Weights [N, A] whose order is a draw from `priors` without replacement."""
    return np.maximum(priors, 1e-20) / -np.log(_draws(keys, priors))


def _draws(keys: np.ndarray, priors: np.ndarray) -> np.ndarray:
    return uniform(fold(keys[:, None], np.arange(priors.shape[1])))


@cache
def halving_quotas(most: int, rollouts: int) -> np.ndarray:
    """int [most, rollouts]: with m + 1 candidates, each rollout goes to a move with so many visits.

    Each round shares its rollouts among the candidates, and the better half go on to the next.
    """
    quotas = np.zeros((most, rollouts), dtype=np.int64)
    for candidates, row in enumerate(quotas, 1):
        rounds, left = max(1, math.ceil(math.log2(candidates))), candidates
        passes: list[int] = []  # how many moves each pass visits
        while sum(passes) < rollouts:
            passes += [left] * max(1, rollouts // (rounds * left))
            left = min(candidates, max(2, left // 2))
        row[:] = np.repeat(np.arange(len(passes)), passes)[:rollouts]
    return quotas
