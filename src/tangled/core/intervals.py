"""95% intervals."""

from collections.abc import Sequence
from statistics import fmean, stdev

Z_95 = 1.96


def mean_interval(samples: Sequence[float]) -> tuple[float, float]:
    """Student's interval, for two or more samples."""
    from scipy.special import stdtrit

    reach = float(stdtrit(len(samples) - 1, 0.975)) * stdev(samples) / len(samples) ** 0.5
    return fmean(samples) - reach, fmean(samples) + reach


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's interval, which holds also for shares of 0 and 1."""
    middle = (count + Z_95**2 / 2) / (total + Z_95**2)
    reach = Z_95 * (count * (total - count) / total + Z_95**2 / 4) ** 0.5 / (total + Z_95**2)
    return 0.0 if count == 0 else middle - reach, 1.0 if count == total else middle + reach


def mean_result_interval(wins: float, losses: float, games: float) -> tuple[float, float]:
    """For the mean of results of +1, 0 and -1.

    Two games are added, half won and half lost, so that equal results still leave a doubt (Bonett
    and Price's interval for a difference of paired shares).
    """
    won, lost = (wins + 1) / (games + 2), (losses + 1) / (games + 2)
    reach = Z_95 * ((won + lost - (won - lost) ** 2) / (games + 2)) ** 0.5
    return max(won - lost - reach, -1.0), min(won - lost + reach, 1.0)
