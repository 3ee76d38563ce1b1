"""Path-integral Monte Carlo along the anneal's own schedule, with all reads side by side.

Each spin has a ring of copies, one in each slice of imaginary time, which the transverse field
couples (Martoňák, Santoro and Tosatti, Physical Review B 66, 094203).
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.seeding import seed_from
from tangled.core.workers import slices
from tangled.physics.classical.slices import BLOCK, fallen, neighbor_table, started, sweep
from tangled.physics.ising import Ising, Observed
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import (
    SIMULATED,
    STORED_IF_SET,
    Correlations,
    Graph,
    Signs,
    Simulator,
    coupled_parts,
)

_REPLICATES = 16
_MOST_UPDATES = 10**11  # of one spin, for one state
_UPDATES_PER_SECOND = 1e10


@dataclass(frozen=True)
class PathIntegral(Simulator):
    """The sweeps are spread evenly over the schedule, from one ratio of A to B to another.

    They stand for the anneal's time, so that is no parameter. After them each slice falls into the
    nearest minimum of the energy, as the end of an anneal takes the last of the field away.
    """

    name: ClassVar[str] = "pimc"
    short_name: ClassVar[str] = "PIMC"
    description: ClassVar[str] = "path-integral Monte Carlo, a sampled classical approximation"

    sweeps: int = 2048
    reads: int = 512
    beta: float = 8.0  # in 1/GHz
    seed: int = 0
    schedule: Schedule = field(default_factory=default_schedule)
    slices: int = field(default=32, metadata=STORED_IF_SET)
    first_ratio: float = field(default=2.0, metadata=STORED_IF_SET)
    last_ratio: float = field(default=0.15, metadata=STORED_IF_SET)

    def __post_init__(self) -> None:
        require_count("sweeps", self.sweeps, least=2, most=10**6)
        require_count("reads", self.reads, least=2, most=10**6)
        require_count("slices", self.slices, least=2, most=1024)
        require_count("seed", self.seed, least=0)
        for name in "beta", "first_ratio", "last_ratio":
            require_number(name, getattr(self, name), positive=True)
        if self.last_ratio > self.first_ratio:
            raise TangledError("pimc's last_ratio is above its first_ratio: the field must fall")
        if self.beta > 1000 or self.sweeps * self.reads * self.slices > _MOST_UPDATES:
            raise TangledError(
                f"pimc takes a beta of at most 1,000, and at most {_MOST_UPDATES:,} sweeps in all "
                "the slices of all its reads: ask for less"
            )

    @property
    def replicates(self) -> int:
        return min(_REPLICATES, self.reads)

    def capabilities(self, graph: Graph) -> Capabilities:
        seconds = self.reads * self.sweeps * self.slices * graph.vertices / _UPDATES_PER_SECOND
        return replace(
            SIMULATED,
            sampled=True,
            any_problem=True,
            seconds_per_state=seconds,
            shard_size=int(np.clip(min(1 / seconds, 2**17 / graph.vertices**2), 1, 256)),
        )

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        found = np.tile(np.eye(graph.vertices, dtype="f4"), (len(couplings), self.replicates, 1, 1))
        for matrices, coupling in zip(found, couplings, strict=True):
            for part in coupled_parts(graph, coupling):
                groups = np.array_split(self.final_spins(part.problem), self.replicates, axis=2)
                matrices[:, part.members[:, None], part.members] = [*map(mean_products, groups)]
        return Correlations(found)

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        problem.require_no_start(self.name)
        spins = replace(self, reads=max(reads, self.reads)).final_spins(problem, kept=1)
        return Observed.of_samples(spins[0].T, self.replicates, reads)

    def final_spins(self, problem: Ising, kept: int = 2) -> np.ndarray:
        """int8 [kept, n, reads]: so many slices of each read, as far apart as they can be."""
        return np.concatenate([own[-1] for own in self.paths(problem, 1, kept)], axis=2)

    def paths(self, problem: Ising, stops: int, kept: int) -> Iterator[list[np.ndarray]]:
        """For each block of reads: `kept` slices (int8 [kept, n, R]) at `stops` even stops.

        Those of the last stop come twice: as they are, and fallen into their minima.
        """
        named = self.name, self.seed, problem.matrix.tobytes().hex()
        generator, table = np.random.default_rng(seed_from(*named)), neighbor_table(problem.matrix)
        chosen, (bonds, rings) = np.arange(kept) * self.slices // kept, self._strengths
        for block in slices(self.reads, BLOCK):
            count, found = len(range(self.reads)[block]), []
            spins = started(self.slices, problem.spins, count, generator)
            for stretch in np.array_split(np.arange(self.sweeps), stops):
                sweep(spins, table, bonds[stretch], rings[stretch], generator)
                found.append(spins[chosen])
            found.append(fallen(found[-1], table, generator))
            yield [each[:, :-1, :count] for each in found]

    @cached_property
    def _strengths(self) -> tuple[np.ndarray, np.ndarray]:
        """At each sweep, over the temperature: of a bond in one slice, and between two slices."""
        first, last = map(self.schedule.falls_to, (self.first_ratio, self.last_ratio))
        a, b = self.schedule.at(np.linspace(first, last, self.sweeps))
        step = self.beta / 2 / self.slices
        return step * b, -0.5 * np.log(np.tanh(step * a).clip(1e-30))


def mean_products(spins: np.ndarray) -> np.ndarray:
    """[n, n], from samples [K, n, R]."""
    samples = np.concatenate(spins, axis=1, dtype=np.float32)
    return samples @ samples.T / samples.shape[1]
