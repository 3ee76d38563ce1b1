"""What `learned` is fitted to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tangled.core.arrays import Arrays
from tangled.physics.simulator import Signs


class Lesson(NamedTuple):
    """One anneal of a connected problem."""

    couplings: Signs  # [n, n]
    anneal_ns: float
    correlations: np.ndarray  # [n, n]


def packed(lessons: Sequence[Lesson]) -> Arrays:
    """As flat arrays, for a file."""
    return {
        "spins": np.array([len(each.couplings) for each in lessons], dtype=np.int64),
        "anneal_ns": np.array([each.anneal_ns for each in lessons], dtype=float),
        "couplings": np.concatenate([[], *(x.couplings.ravel() for x in lessons)]).astype("i1"),
        "correlations": np.concatenate([[], *(x.correlations.ravel() for x in lessons)]).astype(
            "f4"
        ),
    }


def unpacked(arrays: Arrays) -> Iterator[Lesson]:
    ends = np.cumsum(arrays["spins"] ** 2)
    for spins, anneal_ns, end in zip(arrays["spins"], arrays["anneal_ns"], ends, strict=True):
        couplings, correlations = (
            arrays[name][end - spins**2 : end].reshape(spins, spins)
            for name in ("couplings", "correlations")
        )
        yield Lesson(couplings, float(anneal_ns), correlations)
