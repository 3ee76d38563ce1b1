"""What `learned` is fitted to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError
from tangled.core.workers import slices
from tangled.physics.learned.canonical import matrix_of
from tangled.physics.simulator import Graph, Signs, coupled_parts

MOST_PAIRS = 2 * 10**7  # in all states of one board, whose features then take about 1 GB
_IN_A_SHARD = 256


class Lesson(NamedTuple):
    """One anneal of a connected problem."""

    couplings: Signs  # [n, n]
    anneal_ns: float
    correlations: np.ndarray  # [n, n]


def lessons_of(
    graph: Graph, couplings: Signs, correlations: np.ndarray, anneal_ns: float
) -> list[Arrays]:
    """`packed` shards, with a lesson for each connected part of `couplings` [N, E]."""
    lessons = []
    for coupling, matrix in zip(couplings, correlations, strict=True):
        for part in coupled_parts(graph, coupling):
            own = matrix[np.ix_(part.members, part.members)].astype(np.float32)
            np.fill_diagonal(own, 1)
            lessons.append(Lesson(matrix_of(part), anneal_ns, own))
    if not lessons:
        raise TangledError("these states have only gray edges, and teach nothing: give others")
    return [packed(lessons[piece]) for piece in slices(len(lessons), _IN_A_SHARD)]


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
