"""The exact anneal with a chip's flaws."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.seeding import seed_from
from tangled.core.workers import slices
from tangled.physics.course import Scale
from tangled.physics.exact.engine import Engine
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.ising import Ising, Observed, spins_of
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import SIMULATED, Correlations, Graph, Signs, Simulator, graph_of

MOST_SPINS = 20
FLAWS = ("coupling_sd", "field_sd", "energy_scale")
_GROUPS = 32  # of draws or reads, whose spread gives the error
_POOL = 8  # draws whose mean is within the tolerance
_SHARD_WORK = 2.5e6  # draws times amplitudes times nanoseconds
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
    device: str = field(default="cpu", compare=False)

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
    def _error(self) -> float:
        """Beside the replicates' spread. One draw cannot show how far it is from the others."""
        return np.nan if self.has_errors and self._draws == 1 else self.tolerance

    @property
    def _scaled_ns(self) -> float:
        """Scaling the whole Hamiltonian is the same as scaling time."""
        return self.anneal_ns * self.energy_scale

    def check(self, graph: Graph) -> None:
        if graph.vertices > MOST_SPINS:
            raise TangledError(
                f"noisy simulates all {graph.vertices} spins together, and its limit is "
                f"{MOST_SPINS}: use a smaller board, or an approximation such as learned"
            )

    def capabilities(self, graph: Graph) -> Capabilities:
        spins, sampled = min(graph.vertices, MOST_SPINS), self.has_errors or self.reads > 0
        work = max(self._draws, _POOL) * 2**spins * self._scaled_ns
        return replace(
            SIMULATED,
            sampled=sampled,
            like_a_chip=sampled,
            any_problem=True,
            seconds_per_state=self._seconds(spins, graph.degree, has_fields=False),
            shard_size=int(np.clip(_SHARD_WORK / work, 1, 64)),
        )

    def seconds(self, problem: Ising) -> float:
        self.check(graph_of(problem))
        return self._seconds(problem.spins, problem.strength, not problem.is_even)

    def _seconds(self, spins: int, strength: float, has_fields: bool) -> float:
        scale = Scale(spins, max(strength, 1.0), has_fields or self.field_sd > 0)
        return self._draws * self._engine.seconds(scale, self.tolerance)

    @property
    def _engine(self) -> Engine:
        return Engine(self.schedule, self._scaled_ns, self.device)

    @property
    def _ideal(self) -> Schrodinger:
        return Schrodinger(self._scaled_ns, self.schedule, device=self.device)

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        self.check(graph)
        if not self.has_errors and not self.reads:
            return self._ideal.simulate(graph, couplings)
        found = [self.anneal(graph.problem(each)).moments[:, :-1, :-1] for each in couplings]
        shape = len(couplings), self.replicates, graph.vertices, graph.vertices
        return Correlations(np.array(found, dtype=np.float32).reshape(shape), self._error)

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        """Its replicates have a mean that pools all draws and all of its own reads."""
        self.check(graph_of(problem))
        if not self.has_errors and not self.reads:
            return self._ideal.anneal(problem, reads, seed)
        name = problem.couplings.tolist() + problem.fields.tolist() * (not problem.is_even)
        flaws, luck, picks = (
            np.random.default_rng(seed_from(purpose, own, name))
            for purpose, own in (("noisy draws", self.seed), ("noisy reads", self.seed), ("", seed))
        )
        batches = max(self._draws, self.replicates)  # a single draw is read in several
        sizes, counts = _shares(self.reads or batches, batches), _shares(reads, self._draws)
        starts = np.arange(self.replicates) * batches // self.replicates
        spins = spins_of(np.arange(2**problem.spins), problem.spins + 1)
        totals, samples = np.zeros((self.replicates, *[problem.spins + 1] * 2)), []
        for draw, chances in enumerate(self.chances(self.drawn(problem, flaws, self._draws))):
            if reads:
                samples.append(spins[picks.choice(len(chances), counts[draw], p=chances), :-1])
            for batch in [draw] if self._draws > 1 else range(batches):
                weights = luck.multinomial(sizes[batch], chances) if self.reads else chances
                totals[starts.searchsorted(batch, "right") - 1] += spins.T * (1.0 * weights) @ spins
        weights = np.add.reduceat(sizes, starts)
        mean = totals.sum(axis=0) / weights.sum()
        moments = mean + (totals - weights[:, None, None] * mean) / weights.mean()
        shuffled = picks.permutation(np.concatenate([spins[:0, :-1], *samples]))
        return Observed(moments, self._error, shuffled)

    def drawn(self, problem: Ising, generator: np.random.Generator, count: int) -> list[Ising]:
        """The problem with the errors of each of `count` draws, on its bonds of 0 too."""
        bonds = len(problem.couplings)
        spreads = np.repeat([self.coupling_sd, self.field_sd], [bonds, problem.spins])
        return [
            replace(
                problem, couplings=problem.couplings + e[:bonds], fields=problem.fields + e[bonds:]
            )
            for e in spreads * generator.standard_normal((count, len(spreads)))
        ]

    def chances(self, draws: list[Ising]) -> Iterator[np.ndarray]:
        """For each, how likely each of the `configurations` is at the end: [2^n]."""
        pools = [draws[some] for some in slices(len(draws), _POOL)]
        for found in self._engine.pooled(pools, self.tolerance, with_chances=True):
            yield from found.whole_chances()


def _shares(total: int, parts: int) -> np.ndarray:
    return np.diff(np.arange(parts + 1) * total // parts)


FLAWLESS = Noisy(anneal_ns=1)
