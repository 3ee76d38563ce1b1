"""Spin-vector Monte Carlo along the anneal's own schedule, by dwave-samplers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.extras import require_extra
from tangled.core.seeding import seed_from
from tangled.physics.ising import Ising, Observed
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Signs,
    Simulator,
    coupled_parts,
)

_RATIOS = 2.5, 0.02
_REPLICATES, _UPDATE_SECONDS = 16, 3.5e-8
_MOST_UPDATES = 10**9  # of one spin, for one state


@dataclass(frozen=True)
class SpinVector(Simulator):
    """Each spin is a classical rotor (Shin, Smith, Smolin and Vazirani 2014).

    The sweeps are spread evenly over the part of the schedule between two ratios of A to B. They
    stand for the anneal's time, so that is no parameter.
    """

    name: ClassVar[str] = "svmc"
    short_name: ClassVar[str] = "SVMC"
    description: ClassVar[str] = "spin-vector Monte Carlo, a sampled classical approximation"

    sweeps: int = 512
    reads: int = 1024
    beta: float = 15.0  # in 1/GHz
    seed: int = 0
    schedule: Schedule = field(default_factory=default_schedule)

    def __post_init__(self) -> None:
        require_count("sweeps", self.sweeps, least=2, most=10**6)
        require_count("reads", self.reads, least=2, most=10**6)
        require_number("beta", self.beta, positive=True)
        require_count("seed", self.seed, least=0)
        if self.beta > 1000 or self.sweeps * self.reads > _MOST_UPDATES:
            raise TangledError(
                f"{self.name} takes a beta of at most 1,000, and at most {_MOST_UPDATES:,} sweeps "
                "in all its reads: ask for less"
            )

    @property
    def replicates(self) -> int:
        return min(_REPLICATES, self.reads)

    def check(self, graph: Graph) -> None:
        require_extra("dwave", "dwave.samplers")

    def capabilities(self, graph: Graph) -> Capabilities:
        seconds = self.reads * self.sweeps * graph.vertices * _UPDATE_SECONDS
        return replace(
            SIMULATED,
            sampled=True,
            any_problem=True,
            releases_interpreter=False,
            seconds_per_state=seconds,
            shard_size=int(np.clip(1 / seconds, 1, 256)),
        )

    @cached_property
    def _strengths(self) -> dict[str, np.ndarray]:
        """The bonds and the field at each sweep, over the temperature."""
        first, last = map(self.schedule.falls_to, _RATIOS)
        steps = np.linspace(first, last, self.sweeps)
        a, b = (self.beta / 2 * each for each in self.schedule.at(steps))
        return {"Hp_field": b, "Hd_field": a}

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        self.check(graph)
        found = np.tile(np.eye(graph.vertices, dtype="f4"), (len(couplings), self.replicates, 1, 1))
        for matrices, coupling in zip(found, couplings, strict=True):
            for part in coupled_parts(graph, coupling):
                groups = np.array_split(
                    self._final_spins(part.problem, self.reads), self.replicates
                )
                means = [spins.T @ spins / len(spins) for spins in groups]
                matrices[:, part.members[:, None], part.members] = means
        return Correlations(found)

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        require_extra("dwave", "dwave.samplers")
        problem.require_no_start(self.name)
        spins = self._final_spins(problem, replace(self, reads=max(reads, self.reads)).reads)
        return Observed.of_samples(spins, self.replicates, reads)

    def _final_spins(self, part: Ising, reads: int) -> np.ndarray:
        """float32 [reads, n]."""
        import dimod
        from dwave.samplers import RotorModelAnnealingSampler

        size, bonds = part.spins, (*part.bonds.T, part.couplings.astype(float))
        model = dimod.BQM.from_numpy_vectors(part.fields, bonds, 0, "SPIN")
        seed = seed_from(self.name, self.seed, part.bonds.tolist(), part.couplings.tolist()) >> 33
        found = RotorModelAnnealingSampler().sample(
            model,
            randomize_order=True,  # or else the result would depend on the vertices' numbers
            num_reads=reads,
            seed=seed,
            beta_schedule_type="custom",
            **self._strengths,
        )
        columns = [found.variables.index(spin) for spin in range(size)]
        return found.record.sample[:, columns].astype(np.float32)
