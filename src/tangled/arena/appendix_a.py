"""The paper's ratings: game-by-game Elo updates, averaged over simulated tournaments."""

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.kernels import kernel

_K = 32
_MOST_GAMES = 10**7
# One sequence has a spread of about 40 Elo, so many are needed. Updates forget all but the last few
# thousand games, so long sequences share their beginnings, which leaves the mean as it is.
_SEQUENCES = 20_000
_OWN_GAMES = 4000
_SHARED_UPDATES = 4 * 10**7


def mean_online_ratings(
    players: int, pairs: np.ndarray, counts: np.ndarray, anchor: int, seed: int
) -> np.ndarray:
    """Ratings [P] above the frozen anchor's, from pairs [M, 2] and W-L-D counts [M, 3]."""
    games = counts.sum(axis=1)
    if games.sum() > _MOST_GAMES:
        raise TangledError(f"the paper's method takes at most {_MOST_GAMES:,} games: use mle")
    order = np.repeat(np.arange(len(pairs), dtype=np.int32), games.astype(np.int64))
    chances = np.cumsum(counts[:, :2], axis=1) / games[:, None]
    generator = np.random.default_rng(seed)
    beginnings = min(max(_SHARED_UPDATES // len(order), 10), 100)
    finals = []
    for _ in range(beginnings):
        generator.shuffle(order)
        shared, own = order[:-_OWN_GAMES], order[-_OWN_GAMES:]
        start = np.zeros((1, players))
        _update(start, pairs, chances, shared[None], generator.random((1, len(shared))), anchor)
        ratings = np.repeat(start, _SEQUENCES // beginnings, axis=0)
        orders = generator.permuted(np.tile(own, (len(ratings), 1)), axis=1)
        _update(ratings, pairs, chances, orders, generator.random(orders.shape), anchor)
        finals.append(ratings.mean(axis=0))
    return np.mean(finals, axis=0)


@kernel()
def _update(
    ratings: np.ndarray,
    pairs: np.ndarray,
    chances: np.ndarray,
    orders: np.ndarray,
    draws: np.ndarray,
    anchor: int,
) -> None:
    """Play the matches `orders` [S, G] into `ratings` [S, P], with results from `draws` [S, G]."""
    for sequence, rating in enumerate(ratings):
        for game in range(orders.shape[1]):
            match, draw = orders[sequence, game], draws[sequence, game]
            first, second = pairs[match, 0], pairs[match, 1]
            result = (draw < chances[match, 0]) + 0.5 * (draw >= chances[match, 1])
            expected = 1 / (1 + np.exp((rating[second] - rating[first]) * (np.log(10) / 400)))
            rating[first] += _K * (result - expected)
            rating[second] -= _K * (result - expected)
            rating[anchor] = 0
