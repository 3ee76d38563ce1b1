"""A simulator and the score rule."""

import dataclasses
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.capabilities import Capabilities
from tangled.core.progress import note
from tangled.core.records import Record
from tangled.core.workers import slices
from tangled.game.adjudicators.contract import Adjudicator, Kind
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS
from tangled.io import spec
from tangled.physics.learned.model import Model, load_model, shipped_model
from tangled.physics.schedule import Schedule, load_schedule
from tangled.physics.simulator import Correlations, Signs, Simulator
from tangled.physics.symmetry import MOST_TABLED_EDGES, Places, classify, symmetry_classes
from tangled.store import cache
from tangled.store.answers import Answers
from tangled.store.migrations import corrected

_SECONDS_WORTH_KEEPING = 0.01  # a quicker answer costs less than its place in the cache
_TIMED_STATES = 20


class Simulated(Adjudicator):
    """Scores states by a simulator's correlations."""

    simulator: Simulator

    def __init__(self, board: Board, simulator: Simulator, name: str) -> None:
        self.board, self.simulator, self.name = board, simulator, name
        caveat = simulator.caveat(board.graph)
        self.description = simulator.description + (f"; {caveat}" if caveat else "")

    @cached_property
    def capabilities(self) -> Capabilities:
        return self.simulator.capabilities(self.board.graph)

    @cached_property
    def identity(self) -> Record:
        return self.simulator.identity

    @property
    def parameters(self) -> Record:
        return self.simulator.parameters

    def redrawn(self, seed: int) -> "Simulated":
        return Simulated(self.board, self.simulator.redrawn(seed), self.name)

    def on(self, device: str) -> "Simulated":
        return (
            self if device == "cpu" else Simulated(self.board, self.simulator.on(device), self.name)
        )

    def seconds(self, states: np.ndarray) -> float:
        if not self.capabilities.refinable:
            return super().seconds(states)
        some = COUPLINGS[states[:: len(states) // _TIMED_STATES + 1]]  # gray edges make it quicker
        return fmean(self.simulator.seconds(self.board.graph.problem(each)) for each in some)

    def about(self) -> Record:
        return super().about() | self.simulator.about()

    def check(self) -> None:
        self.simulator.check(self.board.graph)

    @cached_property
    def answers(self) -> Answers:  # type: ignore[override]
        board = self.board
        model = {"vertices": board.vertices, "edges": board.edges, "model": self.identity}
        if (mark := corrected(self.identity)) and cache.has_table(model):
            note(
                f"the cache has a table of {self.name} from before a correction, which is not used"
            )
        return Answers(model | mark)

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        graph, couplings = self.board.graph, COUPLINGS[states]
        if len(graph.edges) > MOST_TABLED_EDGES or not has_classes(self):
            return score(self.simulator.simulate(graph, couplings), owners)
        # Simulate what a table would, so that the two agree to the last digit, samplers included.
        return score(spread(*by_class(self, couplings)), owners)


def has_classes(judge: Adjudicator) -> bool:
    """Whether one simulation can serve a whole symmetry class."""
    return bool(judge.simulator) and judge.deterministic and judge.capabilities.symmetric


def by_class(judge: Adjudicator, couplings: Signs) -> tuple[Correlations, Places]:
    """For one that `has_classes`: those that `couplings` [N, E] meet, each simulated only once."""
    simulator, graph, declared = judge.simulator, judge.board.graph, judge.capabilities
    assert simulator and judge.answers
    wanted, places = classify(graph, couplings)
    if declared.paid:  # its ledger keeps the answers, and knows which solver gave them
        return simulator.simulate(graph, wanted), places

    def work(some: Signs) -> np.ndarray:
        found = simulator.simulate(graph, some)
        errors = np.broadcast_to(found.tolerance, len(some))
        return np.column_stack([errors, found.replicates.reshape(len(some), -1)])

    lasting = declared.seconds_per_state > _SECONDS_WORTH_KEEPING
    pieces = slices(len(wanted), declared.shard_size)
    rows = np.vstack([judge.answers.each(wanted[piece], work, lasting) for piece in pieces])
    shape = len(wanted), -1, graph.vertices, graph.vertices
    return Correlations(rows[:, 1:].reshape(shape), rows[:, 0]), places


def simulator_kind(simulator: type[Simulator]) -> Kind:
    names = simulator.name, simulator.short_name.lower()
    return Kind(names, partial(_from_spec, simulator), partial(_from_identity, simulator))


def _from_spec(kind: Any, board: Board, parameters: str) -> Simulated:
    simulator, name = named_simulator(kind, parameters, board.anneal_ns)
    if isinstance(schedule := vars(simulator).get("schedule"), Schedule):
        schedule.forward()
    return Simulated(board, simulator, name)


def named_simulator(kind: Any, parameters: str, anneal_ns: float) -> tuple[Any, str]:
    """The one that the `parameters` of a spec describe, and its label."""
    files = {Schedule: lambda path, _: load_schedule(path), Model: lambda path, _: load_model(path)}
    parsers = spec.field_parsers(kind, files | {bool: spec.parse_literal})
    parsers.pop("device", None)
    plain = kind(**({"anneal_ns": anneal_ns} if "anneal_ns" in parsers else {}))
    simulator = dataclasses.replace(plain, **spec.parse_parameters(parameters, kind.name, parsers))
    as_written = spec.parse_parameters(parameters, kind.name, dict.fromkeys(parsers, _short_text))
    changed = [
        f"{field.name}={as_written[field.name]}"
        for field in dataclasses.fields(kind)
        if field.compare and getattr(simulator, field.name) != getattr(plain, field.name)
    ]
    return simulator, kind.short_name + ":" * bool(changed) + ",".join(changed)


def _short_text(value: str, key: str) -> str:
    return Path(value).name if key in ("schedule", "model") else value


def _from_identity(kind: Any, board: Board, parameters: Record) -> Simulated | None:
    if "model" in parameters and parameters.pop("model") != shipped_model().digest:
        return None  # a stored name opens no path
    if "schedule" in parameters:
        parameters["schedule"] = Schedule(np.array(parameters["schedule"]))
    return Simulated(board, kind(**parameters), kind.short_name)


def problems(board: Board, states: np.ndarray | None) -> Signs:
    """The distinct couplings [K, E] that judging `states` [N, E] takes, or else all states."""
    if states is None:
        return symmetry_classes(board.graph).representatives
    if len(board.edges) > MOST_TABLED_EDGES:
        return np.unique(COUPLINGS[states], axis=0)
    return classify(board.graph, COUPLINGS[states])[0]


def spread(found: Correlations, places: Places) -> Correlations:
    """The correlations of the problems at `places`, from those of their classes."""
    every_row = np.broadcast_to(np.arange(places.spins.shape[1]), places.spins.shape)
    errors = np.broadcast_to(found.tolerance, len(found.replicates))[places.classes]
    return Correlations(places.rows(found.replicates, every_row), errors)


def score(found: Correlations, owners: np.ndarray) -> Arrays:
    """Red's influence less blue's. An influence is a vertex's correlation with all the others."""
    influences = found.replicates.sum(axis=3, dtype=np.float64)
    problems, replicates = np.arange(len(owners)), influences.shape[1]
    scores = influences[problems, :, owners[:, 0]] - influences[problems, :, owners[:, 1]]
    errors = np.full(len(owners), found.tolerance, dtype=np.float64)
    if replicates > 1:
        errors += scores.std(axis=1, ddof=1) / np.sqrt(replicates)
    return {
        "scores": scores.mean(axis=1),
        "errors": errors,
        "correlations": found.replicates.mean(axis=1, dtype=np.float64),
    }
