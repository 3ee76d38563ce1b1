"""A simulator and the score rule."""

import dataclasses
from functools import cached_property

import numpy as np

from tangled.core.records import Record
from tangled.core.storage import Arrays
from tangled.game.adjudicator import Adjudicator
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS
from tangled.physics.schedule import Schedule
from tangled.physics.simulator import Correlations, Simulator
from tangled.physics.symmetry import MOST_EDGES, Places, symmetry_classes


class Simulated(Adjudicator):
    symmetric = True

    def __init__(self, board: Board, simulator: Simulator, name: str) -> None:
        self.board, self.simulator, self.name = board, simulator, name
        caveat = simulator.caveat(board.graph) if hasattr(simulator, "caveat") else ""
        self.description = simulator.description + (f"; {caveat}" if caveat else "")
        self.paid = getattr(simulator, "paid", False)
        self.deterministic = getattr(simulator, "deterministic", True)
        self.releases_interpreter = getattr(simulator, "thread_safe", True)

    @cached_property
    def identity(self) -> Record:
        record: Record = {"name": self.simulator.name}
        for field in dataclasses.fields(self.simulator):  # type: ignore[arg-type]
            if field.compare:
                value = getattr(self.simulator, field.name)
                record[field.name] = value.points.tolist() if isinstance(value, Schedule) else value
        return record

    def about(self) -> Record:
        solver = getattr(self.simulator, "solver_name", None)
        return super().about() | ({"solver": solver()} if solver else {})

    @property
    def shard_size(self) -> int:
        return self.simulator.shard_size(self.board.graph)

    def check(self) -> None:
        self.simulator.check(self.board.graph)

    def problems(self, states: np.ndarray | None) -> np.ndarray:
        """The distinct couplings [K, E] that judging `states` [N, E] takes, or else all states."""
        graph = self.board.graph
        if states is None:
            return symmetry_classes(graph).representatives
        if len(graph.edges) > MOST_EDGES:
            return np.unique(COUPLINGS[states], axis=0)
        classes = symmetry_classes(graph)
        return classes.representatives[np.unique(classes.locate(COUPLINGS[states]).classes)]

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        graph, couplings = self.board.graph, COUPLINGS[states]
        if len(graph.edges) > MOST_EDGES or not self.deterministic:
            return score(self.simulator.simulate(graph, couplings), owners)
        # Simulate what a table would, so that the two agree to the last digit, samplers included.
        classes = symmetry_classes(graph)
        places = classes.locate(couplings)
        needed, renumbered = np.unique(places.classes, return_inverse=True)
        found = self.simulator.simulate(graph, classes.representatives[needed])
        return score(spread(found, places._replace(classes=renumbered)), owners)


def spread(found: Correlations, places: Places) -> Correlations:
    """The correlations of the problems at `places`, from those of their classes."""
    every_row = np.broadcast_to(np.arange(places.spins.shape[1]), places.spins.shape)
    return found._replace(replicates=places.rows(found.replicates, every_row))


def score(found: Correlations, owners: np.ndarray) -> Arrays:
    """Red's influence less blue's. An influence is a vertex's correlation with all the others."""
    influences = found.replicates.sum(axis=3, dtype=np.float64)
    problems, replicates = np.arange(len(owners)), influences.shape[1]
    scores = influences[problems, :, owners[:, 0]] - influences[problems, :, owners[:, 1]]
    errors = np.full(len(owners), found.tolerance)
    if replicates > 1:
        errors += scores.std(axis=1, ddof=1) / np.sqrt(replicates)
    return {
        "scores": scores.mean(axis=1),
        "errors": errors,
        "correlations": found.replicates.mean(axis=1, dtype=np.float64),
    }
