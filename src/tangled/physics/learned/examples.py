"""Lessons with their features, in arrays that a network takes."""

import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.records import Record
from tangled.core.threads import one_thread
from tangled.core.workers import Workers
from tangled.physics.ising import correlation_error
from tangled.physics.learned.features import Features, features
from tangled.physics.learned.lessons import unpacked
from tangled.physics.learned.network import predict
from tangled.store.shards import run_shards

# From so many spins, a lesson is sampled so often, lest the network learn one draw by heart.
_DRAWS = {0: 1, 18: 2, 23: 6}
_ONE_HELD_OUT_IN = 10
_BANDS, _MOST_CHECKED = (16, 22, 38, np.inf), 200


class Examples(NamedTuple):
    """N problems of one size. The first three are their `Features`."""

    odd: np.ndarray
    even: np.ndarray
    own: np.ndarray
    correlations: np.ndarray  # [N, n, n]
    anneal_ns: np.ndarray  # [N]
    held_out: np.ndarray  # bool [N]

    def some(self, chosen: np.ndarray | slice) -> "Examples":
        return Examples(*(each[chosen] for each in self))


def of_lessons(shards: list[Arrays], workers: Workers, folder: Path | None) -> list[Arrays]:
    """For each shard of `packed` lessons, its `Examples` as `spins/field`, and their `seconds`."""
    firsts = accumulate((len(each["spins"]) for each in shards), initial=0)
    numbered = [*zip(shards, firsts, strict=False)]
    return run_shards(_examined, numbered, workers=workers, label="Sampling", folder=folder)


def _examined(shard: tuple[Arrays, int]) -> Arrays:
    rows, started = defaultdict(list), time.process_time()
    with one_thread("learned"):
        for number, (couplings, anneal_ns, true) in enumerate(unpacked(shard[0]), shard[1]):
            # By the golden ratio, so that no rhythm of the lessons can meet this one.
            spins, held_out = len(true), number * 0.618034 % 1 > 1 - 1 / _ONE_HELD_OUT_IN
            draws = max(count for least, count in _DRAWS.items() if spins >= least)
            for seed in range(1 if held_out else draws):
                seen = (x.astype(np.float16) for x in features(couplings, anneal_ns, seed))
                rows[spins].append((*seen, true, anneal_ns, held_out))
    return {"seconds": np.array([time.process_time() - started])} | {
        f"{spins}/{name}": np.array(column)
        for spins, own in rows.items()
        for name, column in zip(Examples._fields, zip(*own, strict=True), strict=True)
    }


def by_size(shards: Iterable[Arrays], held_out: bool) -> dict[int, Examples]:
    """Those of what `of_lessons` gave that are, or are not, held out."""
    found = defaultdict(list)
    for shard in shards:
        for spins in {key.partition("/")[0] for key in shard if "/" in key}:
            own = Examples(*(shard[f"{spins}/{name}"] for name in Examples._fields))
            if (chosen := own.held_out == held_out).any():
                found[int(spins)].append(own.some(chosen))
    return {n: Examples(*map(np.concatenate, zip(*found[n], strict=True))) for n in sorted(found)}


def errors(weights: Arrays, examples: dict[int, Examples]) -> list[Record]:
    """Mean correlation errors in some bands of sizes: the network's, and its sampler's alone."""
    bands = defaultdict(list)
    for spins, own in examples.items():
        for odd, even, each, true in zip(*own.some(slice(_MOST_CHECKED))[:4], strict=True):
            found = predict(weights, Features(*(x.astype(np.float32) for x in (odd, even, each))))
            pair = correlation_error(np.array([found, odd[0]]), true)
            bands[next(most for most in _BANDS if spins <= most)].append((spins, *pair))
    return [
        {"least_spins": int(sizes.min()), "most_spins": int(sizes.max()), "anneals": len(sizes)}
        | {"correlation_error": float(fitted.mean()), "sampler_error": float(sampled.mean())}
        for sizes, fitted, sampled in (np.transpose(rows) for rows in bands.values())
    ]
