"""Which of a single player's episodes its policy should imitate, and which it has enough of."""

import numpy as np

_LEAST_RANKS, _SHARE_OF_RANKS = 7, 0.012  # over so many ranks, the chance falls by a factor e
_NICHE_RANKS = 5
_CROWD = 48  # episodes in one niche


def imitation_shares(results: np.ndarray, niches: np.ndarray) -> np.ndarray:
    """Cumulative chances [K], for examples with these `results` [K] and `niches` [K].

    A chance falls with the result's rank within its niche, and with the rank of that niche's best.
    So the best kind of design does not crowd out others that are not yet refined.
    Results are in units of their usual spread. Those that agree to four decimals share one rank's
    chance, so repeating a good episode, or a symmetric copy, does not entrench it.
    """
    order = np.argsort(-results, stable=True)
    _, firsts, kinds = np.unique(niches[order], return_index=True, return_inverse=True)
    chances = np.zeros(len(results))
    for place, kind in enumerate(np.argsort(firsts)[: 10 * _NICHE_RANKS]):
        own = order[kinds == kind]
        _, ranks, counts = np.unique(
            -results[own].round(4), return_inverse=True, return_counts=True
        )
        within = np.exp(-ranks / (_LEAST_RANKS + _SHARE_OF_RANKS * len(counts))) / counts[ranks]
        chances[own] = np.exp(-place / _NICHE_RANKS) * within / within.sum()
    totals = np.cumsum(chances)
    return totals / totals[-1]


def crowding(niches: np.ndarray, examples_an_episode: float) -> np.ndarray:
    """[K]: how full each example's niche is. It grows as the logarithm of the episodes there."""
    _, kinds, counts = np.unique(niches, return_inverse=True, return_counts=True)
    return np.log1p(counts / examples_an_episode / _CROWD).astype(np.float32)[kinds]
