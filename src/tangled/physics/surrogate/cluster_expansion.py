"""The surrogate's kernels: the weight of a configuration, and a search for the heavy ones.

Quantum fluctuations lower a configuration's energy most where few spins can flip at little cost.
So the logarithm of its final probability is modelled as a sum of terms, one for each connected
cluster of up to three spins. A term is looked up by its cluster's pattern: which of its bonds are
broken, and each spin's field, which is its satisfied bonds less its broken ones.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64

from tangled.core.kernels import kernel
from tangled.core.seeding import numbered_keys
from tangled.physics.simulator import Part

_LEAST_FIELD, _FIELDS = -1, 5  # fields beyond -1 and 3 count as those
_ARMS = 2 * _FIELDS  # a spin at the end of a bond, which is broken or not
_FIRST_PAIR = _FIELDS
_FIRST_TRIPLE = _FIRST_PAIR + 2 * _FIELDS**2
_SHAPES = 3 * _FIELDS * _ARMS**2
PATTERNS = _FIRST_TRIPLE + 3 * _SHAPES  # for a middle spin of 2, 3 and more bonds
_NEGLIGIBLE = 9.0  # a configuration this far below the best, in logarithms, is not explored


class Clusters(NamedTuple):
    """One part's spins, pairs and triples. Unsigned indices need no check for wraparound."""

    keys: np.ndarray  # uint64 [n]: a configuration's hash is the XOR of its up spins' keys
    bonds: np.ndarray  # uint32 [m, 2]
    couplings: np.ndarray  # int8 [m]
    # uint32 [t, 7]: the middle spin, both ends, their bonds, a third bond or m, the first pattern
    triples: np.ndarray

    @classmethod
    def of(cls, part: Part) -> "Clusters":
        spins, bonds = len(part.members), part.bonds.astype(np.uint32)
        return cls(
            numbered_keys(0, np.arange(spins)), bonds, part.couplings, _triples(spins, bonds)
        )


@kernel()
def _triples(spins: int, bonds: np.ndarray) -> np.ndarray:
    degrees = np.bincount(bonds.ravel(), minlength=spins)
    around, filled = np.empty((spins, degrees.max(), 2), np.int64), np.zeros(spins, np.int64)
    for bond in range(len(bonds)):
        for end in range(2):
            spin = bonds[bond, end]
            around[spin, filled[spin], 0], around[spin, filled[spin], 1] = (
                bonds[bond, 1 - end],
                bond,
            )
            filled[spin] += 1
    triples, count = np.empty(((degrees * (degrees - 1)).sum() // 2, 7), np.uint32), 0
    for middle in range(spins):
        patterns = _FIRST_TRIPLE + _SHAPES * min(degrees[middle] - 2, 2)
        for later in range(degrees[middle]):
            for earlier in range(later):
                (left, first), (right, second) = around[middle, earlier], around[middle, later]
                third = len(bonds)
                for other, bond in around[left, : degrees[left]]:
                    third = bond if other == right else third
                triples[count] = middle, left, right, first, second, third, patterns
                count += 1
    return triples


@njit(inline="always")
def _look(clusters: Clusters, spins: np.ndarray, kept: np.ndarray, fields: np.ndarray) -> None:
    """Fill `kept` [m + 1] with 1 for a satisfied bond and -1 for a broken one, and `fields` [n]."""
    fields[:] = 0
    for bond in range(len(clusters.bonds)):
        first, second = clusters.bonds[bond, 0], clusters.bonds[bond, 1]
        kept[bond] = sign = -clusters.couplings[bond] * spins[first] * spins[second]
        fields[first] += sign
        fields[second] += sign


@njit(inline="always")
def _name_patterns(
    clusters: Clusters, kept: np.ndarray, fields: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` [n + m + t] with each cluster's pattern, the same from either end."""
    bonds, triples, spins = clusters.bonds, clusters.triples, len(fields)
    for spin in range(spins):
        out[spin] = min(max(fields[spin] - _LEAST_FIELD, 0), _FIELDS - 1)
    for bond in range(len(bonds)):
        first, second = np.int64(out[bonds[bond, 0]]), np.int64(out[bonds[bond, 1]])
        ends = min(first, second) * _FIELDS + max(first, second)
        out[uint64(spins + bond)] = _FIRST_PAIR + 2 * ends + (kept[bond] < 0)
    for at in range(len(triples)):
        left = 2 * np.int64(out[triples[at, 1]]) + (kept[triples[at, 3]] < 0)
        right = 2 * np.int64(out[triples[at, 2]]) + (kept[triples[at, 4]] < 0)
        arms = min(left, right) * _ARMS + max(left, right)
        shape = (arms * _FIELDS + np.int64(out[triples[at, 0]])) * 3 + kept[triples[at, 5]] + 1
        out[uint64(spins + len(bonds) + at)] = triples[at, 6] + shape


@njit(inline="always")
def _scratch(clusters: Clusters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    spins, bonds = len(clusters.keys), len(clusters.bonds)
    patterns = np.empty(spins + bonds + len(clusters.triples), np.uint32)
    return np.zeros(bonds + 1, np.int32), np.empty(spins, np.int32), patterns


@kernel()
def pattern_counts(clusters: Clusters, configurations: np.ndarray) -> np.ndarray:
    """[K, PATTERNS + 1]: how often each pattern occurs in int8 [K, n], then the broken bonds."""
    kept, fields, patterns = _scratch(clusters)
    counts = np.zeros((len(configurations), PATTERNS + 1))
    for row, spins in enumerate(configurations):
        _look(clusters, spins, kept, fields)
        _name_patterns(clusters, kept, fields, patterns)
        for pattern in patterns:
            counts[row, pattern] += 1
        counts[row, PATTERNS] = np.count_nonzero(kept < 0)
    return counts


@njit(inline="always")
def _is_new(seen: np.ndarray, key: Any, flipped: Any) -> bool:
    """Enter a configuration in the hash set `seen`. Its mirror image counts as the same."""
    key, mask = min(key, key ^ flipped) | uint64(1), uint64(len(seen) - 1)
    slot = key >> uint64(8) & mask
    while seen[slot] and seen[slot] != key:
        slot = slot + uint64(1) & mask
    new, seen[slot] = seen[slot] == 0, key
    return new


@njit
def _free_flips(clusters: Clusters, spins: np.ndarray, scratch: tuple, out: np.ndarray) -> int:
    """List the clusters whose flip breaks no more bonds than it mends, as rows of up to 3 spins."""
    bonds, triples, count, (kept, fields, _) = clusters.bonds, clusters.triples, 0, scratch
    _look(clusters, spins, kept, fields)
    for spin in range(len(fields)):
        if fields[spin] <= 0:
            out[count], count = (spin, -1, -1), count + 1
    for bond in range(len(bonds)):
        first, second = np.int64(bonds[bond, 0]), np.int64(bonds[bond, 1])
        if fields[uint64(first)] + fields[uint64(second)] <= 2 * kept[bond]:
            out[count], count = (first, second, -1), count + 1
    for at in range(len(triples)):
        inside = kept[triples[at, 3]] + kept[triples[at, 4]] + kept[triples[at, 5]]
        if fields[triples[at, 0]] + fields[triples[at, 1]] + fields[triples[at, 2]] <= 2 * inside:
            out[count], count = triples[at, :3], count + 1
    return count


@njit(fastmath=True)
def _log_weight(clusters: Clusters, terms: np.ndarray, spins: np.ndarray, scratch: tuple) -> float:
    kept, fields, patterns = scratch
    _look(clusters, spins, kept, fields)
    _name_patterns(clusters, kept, fields, patterns)
    log = terms[PATTERNS] * (len(kept) - 1 - kept.sum()) / 2
    for at in range(len(patterns)):
        log += terms[patterns[at]]
    return log


@kernel(nogil=True)
def heavy_configurations(
    clusters: Clusters, terms: np.ndarray, starts: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Distinct configurations [K, n], their log weights [K], and how many the first half found.

    Each half of `starts` (int8 [S, n]) is weighed. Then the heaviest configuration so far has its
    free flips tried, again and again, until that half has added `most` or none is left.
    """
    keys, capacity, scratch = clusters.keys, len(starts) + 2 * most, _scratch(clusters)
    found, logs = np.empty((capacity, len(keys)), np.int8), np.empty(capacity)
    seen, flipped = (
        np.zeros(4 << int(np.log2(capacity)), np.uint64),
        _hash(keys, np.ones(len(keys))),
    )
    flips, waiting = np.empty((len(scratch[2]), 3), np.int64), [(np.inf, 0)]
    count, weighed, halfway, best = 0, 0, 0, -np.inf
    for half in (starts[: len(starts) // 2], starts[len(starts) // 2 :]):
        halfway = count
        for spins in half:
            if _is_new(seen, _hash(keys, spins), flipped):
                found[count], count = spins, count + 1
        limit = count + most
        while True:
            for row in range(weighed, count):
                logs[row] = _log_weight(clusters, terms, found[row], scratch)
                best = max(best, logs[row])
                if logs[row] > best - _NEGLIGIBLE:
                    heapq.heappush(waiting, (-logs[row], row))
            weighed = count
            if count == limit or -waiting[0][0] <= best - _NEGLIGIBLE:
                break
            parent = found[heapq.heappop(waiting)[1]]
            own_key = _hash(keys, parent)
            for flip in range(_free_flips(clusters, parent, scratch, flips)):
                key = own_key
                for at in range(3):
                    key ^= keys[flips[flip, at]] if flips[flip, at] >= 0 else uint64(0)
                if count < limit and _is_new(seen, key, flipped):
                    for spin in range(len(keys)):
                        found[count, spin] = parent[spin]
                    for at in range(3):
                        found[count, flips[flip, at]] *= -1 if flips[flip, at] >= 0 else 1
                    count += 1
    return found[:count], logs[:count], halfway


@njit(inline="always")
def _hash(keys: np.ndarray, spins: np.ndarray) -> Any:
    key = uint64(0)
    for spin in range(len(keys)):
        key ^= keys[spin] if spins[spin] > 0 else uint64(0)
    return key


def weighted_correlations(configurations: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """[n, n], from int8 [K, n] and their log weights [K]."""
    heavy = logs > logs.max() - 2 * _NEGLIGIBLE
    roots = np.exp((logs[heavy] - logs.max()) / 2).astype(np.float32)
    scaled = configurations[heavy] * roots[:, None]
    products = (scaled.T @ scaled).astype(np.float64)
    return products / products[0, 0]
