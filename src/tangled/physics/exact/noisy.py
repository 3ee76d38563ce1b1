"""The exact anneal with a chip's flaws."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.seeding import seed_from
from tangled.core.workers import slices
from tangled.physics.exact.real_couplings import correlations, final_chances
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.exact.split_steps import LANES
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import SIMULATED, Correlations, Graph, Signs, Simulator

MOST_SPINS = 20
FLAWS = ("coupling_sd", "field_sd", "energy_scale")
_GROUPS = 32  # of draws or reads, whose spread gives the error
_WORK_PER_SECOND = 10**7  # draws times amplitudes times nanoseconds
_LEAST_TOLERANCE, _MOST_TOLERANCE = 0.002, 0.05


@dataclass(frozen=True)
class Noisy(Simulator):
    """Each draw adds normal errors to all couplings and fields, and anneals all spins together."""

    name: ClassVar[str] = "noisy"
    short_name: ClassVar[str] = "noisy"
    description: ClassVar[str] = "exact simulation of the anneal with a chip's flaws, not hardware"

    anneal_ns: float
    schedule: Schedule = field(default_factory=default_schedule)
    coupling_sd: float = 0.0
    field_sd: float = 0.0
    energy_scale: float = 1.0  # of both A and B
    draws: int = 32
    reads: int = 0  # in all; 0 is for the exact chances
    seed: int = 0
    tolerance: float = 0.01

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)
        require_number("energy_scale", self.energy_scale, positive=True)
        for name in "coupling_sd", "field_sd":
            require_number(name, spread := getattr(self, name))
            if spread > 1:
                raise TangledError(f"{name} is in units of J, and at most 1, not {spread:g}")
        require_count("draws", self.draws, most=10**5)
        require_count("reads", self.reads, least=2 if self.reads else 0, most=10**9)
        require_count("seed", self.seed, least=0)
        if not _LEAST_TOLERANCE <= self.tolerance <= _MOST_TOLERANCE:
            raise TangledError(f"tolerance must be from 0.002 to 0.05, not {self.tolerance!r}")

    @property
    def has_errors(self) -> bool:
        return bool(self.coupling_sd or self.field_sd)

    @property
    def _draws(self) -> int:
        """Those that differ, and are read."""
        return min(self.draws, self.reads or self.draws) if self.has_errors else 1

    @property
    def replicates(self) -> int:
        return min(_GROUPS, self._draws if self._draws > 1 else self.reads or 1)

    @property
    def _scaled_ns(self) -> float:
        """Scaling the whole Hamiltonian is the same as scaling time."""
        return self.anneal_ns * self.energy_scale

    def check(self, graph: Graph) -> None:
        if graph.vertices > MOST_SPINS:
            raise TangledError(
                f"noisy simulates all {graph.vertices} spins together, and its limit is "
                f"{MOST_SPINS}: use a smaller board, or an approximation such as surrogate"
            )

    def capabilities(self, graph: Graph) -> Capabilities:
        amplitudes = 2 ** min(graph.vertices, MOST_SPINS)
        seconds = max(self._draws, LANES) * amplitudes * self._scaled_ns / _WORK_PER_SECOND
        sampled = self.has_errors or self.reads > 0
        return replace(
            SIMULATED,
            sampled=sampled,
            like_a_chip=sampled,
            seconds_per_state=seconds,
            shard_size=int(np.clip(0.25 / seconds, 1, 64)),
        )

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        self.check(graph)
        if not self.has_errors and not self.reads:
            return Schrodinger(self._scaled_ns, self.schedule).simulate(graph, couplings)
        found = np.empty((len(couplings), self.replicates, *[graph.vertices] * 2), np.float32)
        errors = np.empty(len(couplings))
        for row, coupling in enumerate(couplings):
            found[row], errors[row] = self._pooled(graph, coupling)
        return Correlations(found, errors)

    def _pooled(self, graph: Graph, coupling: Signs) -> tuple[np.ndarray, float]:
        """Replicates [R, V, V] whose mean pools all draws and reads, and the numerical error."""
        problem = coupling.tolist()
        flaws, luck = (
            np.random.default_rng(seed_from(purpose, self.seed, problem))
            for purpose in ("noisy draws", "noisy reads")
        )
        biases = self.biases(graph, coupling, flaws, self._draws)
        batches = max(self._draws, self.replicates)  # a single draw is read in several
        sizes = np.diff(np.arange(batches + 1) * (self.reads or batches) // batches)
        sums, errors = [], []
        for piece in slices(len(biases), LANES):
            chances, error = self.chances(graph, biases[piece])
            if self.reads:
                chances = luck.multinomial(sizes[piece] if biases[1:].size else sizes, chances)
            sums.append(correlations(chances))
            errors.append(error)
        starts = np.arange(self.replicates) * batches // self.replicates
        totals, weights = (np.add.reduceat(each, starts) for each in (np.concatenate(sums), sizes))
        mean = totals.sum(axis=0) / weights.sum()
        return mean + (totals - weights[:, None, None] * mean) / weights.mean(), max(errors)

    def biases(
        self, graph: Graph, coupling: np.ndarray, generator: np.random.Generator, count: int
    ) -> np.ndarray:
        """[count, E + V]: `coupling` [E] and then the fields, with the errors of each draw."""
        spreads = np.repeat([self.coupling_sd, self.field_sd], [len(coupling), graph.vertices])
        errors = spreads * generator.standard_normal((count, len(spreads)))
        return np.pad(coupling, (0, graph.vertices)) + errors

    def chances(self, graph: Graph, biases: np.ndarray) -> tuple[np.ndarray, float]:
        """As `final_chances`, for up to eight draws."""
        return final_chances(graph, biases, self.schedule, self._scaled_ns, self.tolerance)


FLAWLESS = Noisy(anneal_ns=1)
