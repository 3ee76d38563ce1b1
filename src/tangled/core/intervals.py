"""95% intervals."""

Z_95 = 1.96


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's interval, which holds also for shares of 0 and 1."""
    middle = (count + Z_95**2 / 2) / (total + Z_95**2)
    reach = Z_95 * (count * (total - count) / total + Z_95**2 / 4) ** 0.5 / (total + Z_95**2)
    return 0.0 if count == 0 else middle - reach, 1.0 if count == total else middle + reach
