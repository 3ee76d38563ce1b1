"""The anneal of any Ising problem, outside the game."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core.arrays import Arrays, fingerprint
from tangled.core.devices import checked_device
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.records import Fields, Record
from tangled.core.seeding import seed_from
from tangled.core.workers import Workers, require_workers
from tangled.game.adjudicators.specs import make_simulator
from tangled.io.paths import user_path
from tangled.physics.ising import Ising
from tangled.physics.problem_files import Labelled, load_problem
from tangled.physics.schedule import Schedule
from tangled.physics.simulator import Graph, Simulator
from tangled.store.results import Figures, Headline, Result
from tangled.store.runs import run_folder
from tangled.store.shards import run_shards
from tangled.studies.plans import Plan, study
from tangled.trials.steps import Step

_MOST_TIMES, _MOST_SAMPLED_SPINS = 1000, 10**8


@dataclass(frozen=True, eq=False)
class Anneal(Fields):
    """The spins at the end of an anneal of one length."""

    anneal_ns: float
    variables: list
    magnetizations: np.ndarray  # [n]
    correlations: np.ndarray = field(repr=False)  # [n, n]: <Z_i Z_j>
    energy: float
    error: float  # of any magnetization or correlation: a bound, or the largest standard error
    energy_error: float
    samples: np.ndarray | None = field(repr=False)  # int8 [reads, n]
    method: str
    description: str

    def to_json(self) -> Record:
        own = {k: x.tolist() if isinstance(x, np.ndarray) else x for k, x in vars(self).items()}
        names = [each if isinstance(each, int | str) else str(each) for each in self.variables]
        return {key: value for key, value in own.items() if value is not None} | {
            "variables": names
        }


@dataclass(frozen=True)
class Anneals(Result, Sequence):
    """What `anneal` returns: an `Anneal` for each time."""

    kind = "anneal"
    measure = "mean energy"

    _each: list[Anneal]
    _about: Record = field(repr=False)

    def __len__(self) -> int:
        return len(self._each)

    def __getitem__(self, place: Any) -> Any:
        return self._each[place]

    def to_json(self) -> list[Record]:  # type: ignore[override]
        return [each.to_json() for each in self._each]

    def _record(self) -> Record:
        return {"anneals": self.to_json()} | self._about

    def _tables(self, data: Record) -> Mapping[str, Iterable[Record]]:
        return {"anneals": data["anneals"], "samples": _sample_rows(data["anneals"])}

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        return [Headline(f"{row['anneal_ns']:g} ns", row["energy"]) for row in data["anneals"]]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.anneals import anneal_figure

        return {"anneal": anneal_figure(data["anneals"])}


def _sample_rows(anneals: list[Record]) -> Iterator[Record]:
    for row in anneals:
        names = [f"spin {name}" for name in row["variables"]]
        for sample in row.get("samples", []):
            yield {"anneal_ns": row["anneal_ns"]} | dict(zip(names, sample, strict=True))


@study
def anneal(
    h: Any,
    J: Any = None,
    anneal_ns: Any = None,
    method: str = "schrodinger",
    *,
    reads: int = 0,
    schedule: Schedule | None = None,
    start: Any = None,
    out: str | Path | None = None,
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Anneals]:
    """Simulate the quantum anneal of an Ising problem, whose energy is sum h s + sum J s s.

    Args:
        h: The fields, as a mapping of variables or a list. Or else the whole problem: a dimod
            model, or the path of a file.
        J: The couplings, as a mapping of pairs of variables.
        anneal_ns: The anneal's time in nanoseconds, or several.
        method: A simulator, such as `se:tolerance=0.01`, `noisy:field_sd=0.02`, `tensor` or `sa`.
        reads: How many samples to draw.
        schedule: One from `load_schedule`, in place of the method's.
        start: The spins that a reverse anneal starts from: a mapping, a list, or text like `+--+`.
        out: A folder that keeps the results and their plot. The same call again goes on there.
        seed: Decides the samples, and the luck of a method whose spec names no seed.
        workers: How many local cores share the work, or a `Cluster`.
        device: Where exact anneals run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        A list with an entry for each time. That has `anneal_ns`, `variables`, `magnetizations`,
        `correlations`, `energy`, `error`, `energy_error` and `samples`. The list has `figures()`.

    Example:
        >>> quick, slow = tangled.anneal({"a": 0.5}, {("a", "b"): -1}, anneal_ns=[0.2, 20])
        >>> round(slow.energy, 3), slow.magnetizations.round(2).tolist(), quick.energy > -1
        (-1.5, [-1.0, -1.0], True)
    """
    stated = load_problem(h, J)
    stated = stated if start is None else stated.starting_from(start)
    problem, times, device = stated.problem, _times(anneal_ns), checked_device(device)
    require_count("reads", reads, least=0, most=_MOST_SAMPLED_SPINS // problem.spins // len(times))
    require_count("seed", seed, least=0)
    require_workers(workers)
    named = [make_simulator(method, time, seed) for time in times]
    simulators = [_along(each, schedule, problem).on(device) for each, _ in named]
    name, folder = named[0][1], None if out is None else user_path(out)
    text = f"Anneal {problem.spins} spins with {name}, in {', '.join(f'{t:g}' for t in times)} ns"
    step = Step(text, seconds=sum(each.seconds(problem) for each in simulators))
    parameters = {k: x for k, x in simulators[0].parameters.items() if k != "anneal_ns"}
    arrays = {
        name: x
        for name in ("bonds", "couplings", "fields", "start")
        if (x := getattr(problem, name)) is not None
    }
    about = {"parameters": parameters, "reads": reads, "seed": seed}
    identity = {"kind": Anneals.kind, "problem": fingerprint(arrays), "anneal_ns": times} | about
    identity |= {"variables": [*map(str, stated.variables)], "offset": stated.offset}
    threads = simulators[0].capabilities(Graph(2, ((0, 1),))).releases_interpreter

    def run() -> Anneals:
        with run_folder(folder, identity) if folder else nullcontext():
            found = run_shards(
                partial(_observe, problem, reads, seed),
                [*zip(simulators, times, strict=True)],
                workers=workers,
                label="Annealing" if times[1:] else "",
                folder=folder and folder / "times",
                disposable=False,
                threads=threads,
            )
            entries = map(partial(_entry, stated, name, simulators[0]), times, found)
            result = Anneals(
                [*entries], about | {"problem": {k: x.tolist() for k, x in arrays.items()}}
            )
            if folder:
                result.save(folder)
        return result

    return Plan([step], run)


def _times(given: Any) -> list[float]:
    times = [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if given is None or not 0 < len(times) <= _MOST_TIMES:
        raise TangledError(f"give anneal_ns: from 1 to {_MOST_TIMES:,} times, in nanoseconds")
    for time in times:
        require_number("anneal_ns", time, positive=True)
    return [*map(float, times)]


def _along(simulator: Any, schedule: Schedule | None, problem: Ising) -> Simulator:
    if not hasattr(simulator, "schedule"):
        if schedule is not None:
            raise TangledError(f"{simulator.name} follows no schedule: leave it out")
        return simulator
    simulator = simulator if schedule is None else replace(simulator, schedule=schedule)
    if problem.start is None:
        simulator.schedule.forward()
    return simulator


def _observe(problem: Ising, reads: int, seed: int, shard: tuple[Simulator, float]) -> Arrays:
    simulator, time = shard
    moments, tolerance, samples = simulator.anneal(problem, reads, seed_from(seed, time) >> 1)
    energies = (moments * problem.matrix).sum(axis=(1, 2), dtype=float) / 2
    # The tolerance holds for twice a row's sum.
    errors = np.array([1, abs(problem.matrix).max(axis=1).sum() / 4]) * tolerance
    if len(moments) > 1:
        errors += (
            np.array([moments.std(0, ddof=1).max(), energies.std(ddof=1)]) / len(moments) ** 0.5
        )
    mean = moments.mean(axis=0, dtype=float)
    return {
        "moments": mean,
        "energy": energies.mean(keepdims=True),
        "errors": errors,
        "samples": samples,
    }


def _entry(stated: Labelled, name: str, simulator: Simulator, time: float, found: Arrays) -> Anneal:
    moments, (error, energy_error) = found["moments"], found["errors"].tolist()
    return Anneal(
        anneal_ns=time,
        variables=stated.variables,
        magnetizations=moments[-1, :-1],
        correlations=moments[:-1, :-1],
        energy=float(found["energy"][0]) + stated.offset,
        error=error,
        energy_error=energy_error,
        samples=found["samples"] if len(found["samples"]) else None,
        method=name,
        description=simulator.description,
    )
