"""95% intervals."""

from collections.abc import Sequence
from statistics import fmean, stdev

Z_95 = 1.96


def student_reach(samples: Sequence[float]) -> float:
    """Half the width of Student's interval for the mean of two or more samples."""
    from scipy.special import stdtrit

    return float(stdtrit(len(samples) - 1, 0.975)) * stdev(samples) / len(samples) ** 0.5


def mean_interval(samples: Sequence[float]) -> tuple[float, float]:
    reach = student_reach(samples)
    return fmean(samples) - reach, fmean(samples) + reach


def share_interval(count: float, total: int) -> tuple[float, float]:
    """Wilson's interval, which holds also for shares of 0 and 1."""
    middle = (count + Z_95**2 / 2) / (total + Z_95**2)
    reach = Z_95 * (count * (total - count) / total + Z_95**2 / 4) ** 0.5 / (total + Z_95**2)
    return 0.0 if count == 0 else middle - reach, 1.0 if count == total else middle + reach


def mean_result_interval(*seats: Sequence[float]) -> tuple[float, float]:
    """For the mean of results of +1, 0 and -1, from the wins, losses and games in each seat.

    Two games are added, half won and half lost, so that equal results still leave a doubt (Bonett
    and Price's interval for a difference of paired shares).
    """
    added, total = 1 / len(seats), sum(games for *_, games in seats) + 2
    mean = sum(wins - losses for wins, losses, _ in seats) / total
    squares = sum(
        wins + losses + 2 * added - (wins - losses) ** 2 / (games + 2 * added)
        for wins, losses, games in seats
    )
    reach = Z_95 * squares**0.5 / total
    return max(mean - reach, -1.0), min(mean + reach, 1.0)
