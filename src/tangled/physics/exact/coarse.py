"""The exact engine on one coarse time grid, with no check of its error."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import require_count, require_number
from tangled.physics.course import Scale
from tangled.physics.exact.engine import MOST_SPINS, Engine
from tangled.physics.exact.splittings import second_order_level
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Signs,
    Simulator,
    coupled_parts,
)

_CHECKED_STEPS = 30  # a tolerance of 0.01 takes about as long as a grid with so many


@dataclass(frozen=True)
class Coarse(Simulator):
    """It has a whole state vector, so its cost doubles with each spin."""

    name: ClassVar[str] = "coarse"
    short_name: ClassVar[str] = "coarse"
    description: ClassVar[str] = "a simulation of the anneal on one time grid, an approximation"

    anneal_ns: float
    schedule: Schedule = field(default_factory=default_schedule)
    steps: int = 3  # where the coarsest grid of `schrodinger` has 3
    device: str = field(default="cpu", compare=False)

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)
        require_count("steps", self.steps, most=1000)

    @property
    def _engine(self) -> Engine:
        return Engine(self.schedule, self.anneal_ns, self.device)

    def check(self, graph: Graph) -> None:
        self._engine.check(graph.vertices)

    def capabilities(self, graph: Graph) -> Capabilities:
        scale = Scale(min(graph.vertices, MOST_SPINS), float(graph.degree), False)
        seconds = self._engine.seconds(scale, 0.01) * self.steps / _CHECKED_STEPS
        return replace(
            SIMULATED, seconds_per_state=seconds, shard_size=int(min(1 + 1 / seconds, 64))
        )

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        matrices = np.tile(np.eye(graph.vertices), (len(couplings), 1, 1))
        for matrix, coupling in zip(matrices, couplings, strict=True):
            for part in coupled_parts(graph, coupling):
                moments = self._engine.once(part.problem, second_order_level(self.steps))
                matrix[part.members[:, None], part.members] = moments[:-1, :-1]
        return Correlations(matrices[:, None], np.nan)
