"""What goes on each copy of the board in one request, and how the reads come back."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tangled.core.errors import TangledError
from tangled.physics.simulator import Graph
from tangled.physics.symmetry import automorphisms

_MOST_AUTOMORPHISMS = 240


class Reads(NamedTuple):
    """A sampler's answer, in its own order of columns."""

    spins: np.ndarray  # int8 [rows, Q]
    qubits: list  # [Q]
    counts: np.ndarray  # [rows]: how many reads each row stands for
    problem_id: str | None = None
    seconds: float | None = None

    @classmethod
    def of(cls, sampleset: Any) -> "Reads":
        spins, info = sampleset.change_vartype("SPIN", inplace=False).record, sampleset.info
        microseconds = info.get("timing", {}).get("qpu_access_time")
        seconds = None if microseconds is None else microseconds / 1e6
        qubits = list(sampleset.variables)
        return cls(spins.sample, qubits, spins.num_occurrences, info.get("problem_id"), seconds)


@dataclass(frozen=True)
class Layout:
    """K placements: one problem on one copy, under its own automorphism and gauge."""

    endpoints: np.ndarray  # int [E, 2]
    couplings: np.ndarray  # int8 [K, E], before the gauge
    slots: np.ndarray  # int [K]: which of its problem's placements each is
    qubits: np.ndarray  # int [K, V]
    signs: np.ndarray  # int8 [K, V]

    @classmethod
    def at_random(
        cls, graph: Graph, couplings: np.ndarray, slots: np.ndarray, copies: np.ndarray, seed: int
    ) -> "Layout":
        """Place problems [K, E] on `copies` [at least K, V]."""
        generator, images = np.random.default_rng(seed), _images(graph)
        homes = generator.permutation(copies)[: len(slots)]
        turns = images[generator.integers(len(images), size=len(slots))]
        signs = generator.choice(np.array([-1, 1], dtype=np.int8), homes.shape)
        return cls(graph.endpoints(), couplings, slots, np.take_along_axis(homes, turns, 1), signs)

    def model(self) -> Any:
        """Every qubit is named, or those with only gray edges would not be read."""
        import dimod

        values = self.couplings * self.signs[:, self.endpoints].prod(axis=2)
        pairs = map(tuple, self.qubits[:, self.endpoints][values != 0].tolist())
        bonds = dict(zip(pairs, values[values != 0].tolist(), strict=True))
        return dimod.BQM(dict.fromkeys(self.qubits.ravel().tolist(), 0), bonds, 0, "SPIN")

    def spins(self, reads: Reads) -> np.ndarray:
        """int8 [K, reads, V], in the board's own order and gauge."""
        columns = {qubit: place for place, qubit in enumerate(reads.qubits)}
        if not reads.counts.sum() or not all(qubit in columns for qubit in self.qubits.flat):
            raise TangledError("the sampler's answer lacks some spins, or has no reads: check it")
        rows = np.repeat(reads.spins, reads.counts, axis=0).astype(np.int8)
        return (rows[:, np.vectorize(columns.get)(self.qubits)] * self.signs).transpose(1, 0, 2)


@lru_cache(maxsize=8)
def _images(graph: Graph) -> np.ndarray:
    return np.array(list(islice(automorphisms(graph), _MOST_AUTOMORPHISMS)))


def mean_products(spins: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[V, V] from reads [reads, V]. Between the parts that `labels` [V] name, the mean over gauges
    is exactly 0."""
    numbers = spins.astype(np.float32)
    return numbers.T @ numbers / len(spins) * (labels[:, None] == labels)
