"""Counter-based randomness: a result depends on its key, never on its batch or its worker."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import numpy as np

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def digest(*parts: object) -> str:
    """A stable name for any JSON-like data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def seed_from(*parts: object) -> int:
    """A 64-bit seed for the purpose that `parts` names."""
    return int(digest(*parts)[:16], 16)


def fold(keys: np.ndarray, counters: np.ndarray | int) -> np.ndarray:
    """Independent keys from uint64 `keys` and `counters`, which broadcast (SplitMix64)."""
    mixed = keys + (np.atleast_1d(counters).astype(np.uint64) + np.uint64(1)) * _GOLDEN
    mixed ^= mixed >> np.uint64(30)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(27)
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def numbered_keys(seed: int, numbers: np.ndarray) -> np.ndarray:
    """The keys (uint64 [N]) of the items `numbers` [N] in the stream that `seed` names."""
    return fold(np.array([seed], dtype=np.uint64), numbers)


def uniform(keys: np.ndarray) -> np.ndarray:
    """One number strictly between 0 and 1 for each key."""
    return ((keys >> np.uint64(12)) + 0.5) * 2.0**-52


def choose(weights: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """One column [N] for each row of `weights` [N, A], in proportion to its weight."""
    totals = np.cumsum(weights, axis=1, dtype=np.float64)
    return (totals < (uniform(keys) * totals[:, -1])[:, None]).sum(axis=1)


def hash_rows(rows: np.ndarray) -> np.ndarray:
    """A uint64 [N] for each row of small integers [N, K]."""
    return fold(rows.astype(np.uint64) @ _multipliers(rows.shape[1]), 0)


class FreshKeys:
    """Keys that differ at each call, for noisy rewards, which are given no keys of their own.

    Inside `fresh_noise` they come from its keys. Elsewhere they follow from the earlier calls.
    """

    def __init__(self, seed: int) -> None:
        self._seed, self._taken = seed, 0

    def take(self, count: int) -> np.ndarray:
        source = _fresh_source.get() or self
        source._taken += count
        numbers = np.arange(source._taken - count, source._taken)
        return fold(numbered_keys(source._seed, numbers), self._seed >> 1)


_fresh_source: ContextVar[FreshKeys | None] = ContextVar("fresh_source", default=None)


@contextmanager
def fresh_noise(keys: np.ndarray) -> Iterator[None]:
    """Tie all fresh noise in this block to `keys`, so that it is the same on any worker."""
    token = _fresh_source.set(FreshKeys(int(keys.sum(dtype=np.uint64))))
    try:
        yield
    finally:
        _fresh_source.reset(token)


@cache
def _multipliers(count: int) -> np.ndarray:
    return numbered_keys(0, np.arange(count)) | np.uint64(1)
