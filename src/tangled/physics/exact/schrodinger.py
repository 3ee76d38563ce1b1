"""The exact anneal as a simulator: each connected part goes to the engine."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_number
from tangled.core.seeding import seed_from
from tangled.physics.course import Course, Scale
from tangled.physics.exact.engine import MOST_SPINS, Engine
from tangled.physics.exact.runs import Batch
from tangled.physics.exact.splittings import OMELYAN, Level, stages_along
from tangled.physics.exact.starts import start_of
from tangled.physics.ising import Ising, Observed
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Part,
    Recall,
    Refinement,
    Signs,
    Simulator,
    coupled_parts,
)

_MOST_TOLERANCE, _COARSEST = 0.05, 0.5
# Finer than a score needs, since one level has no check of its own.
_SNAPSHOT_LEVEL = Level(OMELYAN, parts=9, slack=1e-12)


@dataclass(frozen=True)
class Schrodinger(Simulator):
    """Integrates from the ground state of H(0), until each score is within the tolerance."""

    name: ClassVar[str] = "schrodinger"
    short_name: ClassVar[str] = "SE"
    description: ClassVar[str] = "exact simulation of the quantum anneal, not hardware"

    anneal_ns: float
    schedule: Schedule = field(default_factory=default_schedule)
    tolerance: float = 1e-4
    device: str = field(default="cpu", compare=False)

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)
        if not 1e-8 <= self.tolerance <= _MOST_TOLERANCE:
            raise TangledError(f"tolerance must be from 1e-8 to 0.05, not {self.tolerance!r}")

    @property
    def _engine(self) -> Engine:
        return Engine(self.schedule, self.anneal_ns, self.device)

    def check(self, graph: Graph) -> None:
        self._engine.check(graph.vertices)

    def capabilities(self, graph: Graph) -> Capabilities:
        scale = Scale(min(graph.vertices, MOST_SPINS), float(graph.degree), False)
        return replace(
            SIMULATED,
            refinable=True,
            any_problem=True,
            seconds_per_state=self._engine.seconds(scale, self.tolerance),
            coarse_seconds=self._engine.seconds(scale, _COARSEST),
            shard_size=int(np.clip(2**19 / self.anneal_ns * 0.5**graph.vertices, 1, 64)),
        )

    def seconds(self, problem: Ising) -> float:
        parts = [own for _, own in problem.parts()]
        for part in parts:
            self._engine.check(part.spins, part.is_even)
        return sum(self._engine.seconds(Scale.of([part]), self.tolerance) for part in parts)

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        matrices = np.tile(np.eye(graph.vertices), (len(couplings), 1, 1))
        parts = [
            (row, part) for row, own in enumerate(couplings) for part in coupled_parts(graph, own)
        ]
        found = self._engine.each([part.problem for _, part in parts], self.tolerance)
        for (row, (members, _, _)), own in zip(parts, found, strict=True):
            matrices[row, members[:, None], members] = own.moments[0, :-1, :-1]
        return Correlations(matrices[:, None], self.tolerance)

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        members, parts = zip(*problem.parts(), strict=True)
        generator = np.random.default_rng(seed_from("reads", seed))
        found = [
            Observed(
                own.moments,
                self.tolerance,
                own.samples(reads, generator) if reads else np.empty((0, part.spins), np.int8),
            )
            for part, own in zip(
                parts, self._engine.each(parts, self.tolerance, reads > 0), strict=True
            )
        ]
        return Observed.of_parts(members, found)

    def refinements(self, part: Part, recall: Recall) -> Iterator[Refinement]:
        for found in self._engine.refinements(part.problem, _COARSEST, recall):
            final = found.is_within(self.tolerance)
            errors = np.full(len(part.members), self.tolerance / 2) if final else found.errors[:-1]
            matrix = found.moments[0, :-1, :-1]
            yield Refinement(matrix, errors, np.zeros_like(matrix))
            if final:
                return

    def snapshots(
        self, graph: Graph, coupling: np.ndarray, count: int
    ) -> Iterator[tuple[float, np.ndarray]]:
        """s and the state at about `count` even times, from the start to the end of one anneal.

        A state is complex [2^V], where bit k of an entry's number is set if spin k points down.
        """
        problem = graph.problem(coupling)
        batch, course = (
            Batch([problem]),
            Course.of(self.schedule, self.anneal_ns, Scale.of([problem])),
        )
        stages, energies = stages_along(course, _SNAPSHOT_LEVEL, course), batch.energies
        states = batch.started(start_of([problem], energies, self.schedule), np.float64)
        stops = np.interp(np.linspace(0, 1, count), stages.grid, np.arange(len(stages.grid)))
        size, closing = len(OMELYAN.field_shares), np.append(0, stages.closing_angles)
        for first, last in pairwise([0, *np.unique(stops.round().astype(int))]):
            batch.evolve(states, stages, slice(first * size, last * size))
            real, imaginary = states.amplitudes(slice(None))
            half = (
                (real + 1j * imaginary) * np.exp(-1j * closing[last] * energies.whole())
            ).ravel()
            state = np.append(half, half[::-1])[: 2**graph.vertices]  # less the filling spins
            yield float(stages.grid[last]), state / np.linalg.norm(state)
