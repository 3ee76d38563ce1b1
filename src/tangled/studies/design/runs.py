"""What all design studies share: their runs, the best designs, regret, and the report."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from tangled.core import storage
from tangled.core.errors import TangledError, require_count
from tangled.core.intervals import mean_interval
from tangled.core.paths import user_path
from tangled.core.progress import announce
from tangled.core.records import Record
from tangled.core.versions import versions
from tangled.core.workers import Compute, cores_here
from tangled.design.journal import JOURNAL, Journal
from tangled.design.task import FAILED, MeasuredTask
from tangled.design.users_task import UsersTask
from tangled.studies.context import checked_compute
from tangled.studies.design import designers
from tangled.studies.design.designers import AGENT, ANNEALING, RANDOM
from tangled.studies.plans import Demand, Plan, Step, study
from tangled.studies.results import PlainResult

_MOST_CALLS, _MOST_SEEDS, _MOST_KEPT = 10**6, 100, 100
_SEEDS_FOR_REGRET = 5
_TIE = 1e-9  # symmetric copies of a design differ by rounding

Finish = Callable[[Record, np.ndarray], None]


@dataclass(frozen=True)
class Designs(PlainResult):
    """What each design study returns."""

    kind = "design"

    designs: list[Record] = field(repr=False)  # the best first
    runs: list[Record] = field(repr=False)
    regret: list[Record]
    optimum: float | None
    report: Path

    @property
    def best(self) -> Record:
        return self.designs[0]

    def to_json(self) -> Record:
        return super().to_json() | {"report": str(self.report)}


class Effort:
    """How much a design study does. Rewards that are `compared` need several seeds."""

    def __init__(
        self, compared: bool, calls: int, seeds: int | None, seed: int, baselines: bool, keep: int
    ) -> None:
        seeds = (_SEEDS_FOR_REGRET if compared else 1) if seeds is None else seeds
        require_count("calls", calls, most=_MOST_CALLS)
        require_count("seeds", seeds, least=1 + compared, most=_MOST_SEEDS)
        require_count("seed", seed, least=0)
        require_count("keep", keep, most=_MOST_KEPT)
        self.calls, self.seeds = (
            calls,
            range(seed, seed + seeds),
        )  # calls of the reward, in each run
        self.baselines, self.keep = baselines, keep


@dataclass(frozen=True)
class _Run:
    """What one designer tried with one seed."""

    designer: str
    journal: Journal
    seed: int
    keys: list[int]  # of the design in each reward call


@dataclass(frozen=True)
class DesignStudy:
    """`tasks` holds the one to think with and, if another is the truth, that one after it."""

    tasks: list[MeasuredTask]
    effort: Effort
    folder: Path
    compute: Compute

    def plan(self, about: Record, finish: Finish) -> Plan[Designs]:
        """`finish` gets the results and the listed designs' states. It may add to the results and
        write files."""
        require_count("workers", self.compute.workers, most=1024)
        if len(self.tasks) > 1 and self.tasks[0].identity == self.tasks[1].identity:
            raise TangledError("the truth is the reward that the agent has: name another, or none")
        return Plan([*map(self._step, self.tasks)], partial(self._run, about, finish))

    def _designers(self, task: MeasuredTask) -> list[str]:
        if not self.effort.baselines or task is not self.tasks[-1]:
            return [AGENT]
        return [AGENT, RANDOM, ANNEALING] if task.has_neighbors else [AGENT, RANDOM]

    def _step(self, task: MeasuredTask) -> Step:
        """At most: a design that comes up again is not asked about again."""
        calls, seeds, names = self.effort.calls, len(self.effort.seeds), self._designers(task)
        own, *others = (designers.batch_sizes(name, task, calls) for name in names)
        batches = sum(others, own) + [1] * (task is not self.tasks[0])  # the other agent's pick
        demands = [Demand(each, seeds * sum(batches), seeds * len(batches)) for each in task.judges]
        text = f"Design with {task.reward_name}: {seeds} x {calls:,} calls for {', '.join(names)}"
        return Step(text, demands, {"iterations": len(own), "games": max(own)})

    def _run(self, about: Record, finish: Finish) -> Designs:
        from tangled.views import figures, report
        from tangled.views.catalog import FIGURES

        identity: Record = {"kind": "design", "task": self.tasks[-1].identity}
        identity["approximation"] = self.tasks[0].identity if self.tasks[1:] else None
        with storage.run_folder(self.folder, identity):
            runs = list(self._runs())
            records = [self._summary(run) for run in runs]
            states, designs = self._best_designs(runs)
            optimum = self.tasks[-1].optimum()
            regret = _regret(records, optimum) if self.tasks[1:] else []
            rewards = [
                {"name": t.reward_name, "description": t.reward_description}
                | {"parameters": t.judges[0].parameters if t.judges else t.identity}
                for t in self.tasks
            ]
            failures = sum((Counter(record["failures"]) for record in records), Counter[str]())
            about = about | {"rewards": rewards, "calls": self.effort.calls, "versions": versions()}
            about["failures"] = dict(failures.most_common())
            path = self.folder / "report.html"
            found = Designs(designs, records, regret, optimum, path, _about=about)
            data = found.to_json()
            finish(data, states)
            drawn = FIGURES[found.kind](data)
            for name, figure in drawn.items():
                figures.save(figure, self.folder / f"{name}.png")
            storage.write_results(self.folder, data)
            columns = [k for k, v in designs[0].items() if isinstance(v, str | float)]
            storage.write_csv(self.folder / "designs.csv", designs, columns)
            storage.write_text(path, report.design_report(data, drawn))
        return found

    def journal(self, task: MeasuredTask) -> Journal:
        section = "truth" if task is self.tasks[-1] else "approximation"
        return Journal(
            self.folder / JOURNAL, section, task, task.measure, cores_here(self.compute.workers)
        )

    def _runs(self) -> Iterator[_Run]:
        effort = self.effort
        for task in self.tasks:
            journal = self.journal(task)
            for designer, seed in product(self._designers(task), effort.seeds):
                announce(f"Designing with {task.reward_name}: {designer}, seed {seed}")
                if designer == AGENT:
                    folder = self.folder / "training" / f"{journal.section}-{seed}"
                    keys = designers.agent(journal, effort.calls, seed, folder, self.compute.device)
                else:
                    search = designers.random_search if designer == RANDOM else designers.annealing
                    keys = search(journal, effort.calls, seed)
                yield _Run(designer, journal, seed, keys)

    def _summary(self, run: _Run) -> Record:
        task, truth = run.journal.task, self.tasks[-1]
        failures: Counter[str] = Counter()
        progress: list[list] = []  # each improvement's call and value
        pick = None
        for call, (state, measured) in enumerate(run.journal.recall(run.keys), 1):
            if "failure" in measured:
                failures[measured["failure"]] += 1
            elif not progress or measured["value"] > progress[-1][1] + _TIE:
                progress.append([call, measured["value"]])
                pick = state, measured
        true_value = None if pick is None else pick[1]["value"]
        if pick is not None and task is not truth:
            true_value = self.journal(truth).results(pick[0][None])[0].get("value")
        return {
            "designer": run.designer,
            "reward": task.reward_name,
            "seed": run.seed,
            "calls": len(run.keys),
            "distinct": len(set(run.keys)),
            "failures": dict(failures.most_common()),
            "progress": progress,
            "best": pick and task.describe(*pick),
            "true_value": true_value,
        }

    def _best_designs(self, runs: list[_Run]) -> tuple[np.ndarray, list[Record]]:
        """The best of each family that the agent met, where it thought with the truth."""
        truth = self.tasks[-1]
        own = [run for run in runs if run.designer == AGENT and run.journal.task is truth]
        journal, keys = own[0].journal, list(dict.fromkeys(k for run in own for k in run.keys))
        values = np.array([each.get("value", FAILED) for _, each in journal.recall(keys)])
        families: dict[Hashable, tuple[np.ndarray, Record]] = {}
        for state, measured in journal.recall([keys[n] for n in np.argsort(-values, stable=True)]):
            if "failure" in measured and not families:
                raise TangledError(
                    f"all {len(keys):,} designs failed ({measured['failure']}): correct "
                    f"{truth.reward_name} and use another folder, or allow more calls"
                )
            if "failure" in measured or len(families) == self.effort.keep:
                break
            families.setdefault(truth.family(state, measured), (state, measured))
        states = np.array([state for state, _ in families.values()])
        return states, [truth.describe(*each) for each in families.values()]


def _regret(runs: list[Record], optimum: float | None) -> list[Record]:
    """For each reward: how far the agent's own favorite is below the best known, by the truth."""
    values = [run["true_value"] for run in runs if run["true_value"] is not None]
    best, rows = max(values) if optimum is None else max(optimum, *values), []
    agents = [run for run in runs if run["designer"] == AGENT]
    for own in agents[: len(agents) // 2], agents[len(agents) // 2 :]:
        # A pick that the truth cannot judge counts as the worst that it could.
        found = [best - (min(values) if r["true_value"] is None else r["true_value"]) for r in own]
        low, high = mean_interval(found)
        rows.append(
            {"reward": own[0]["reward"], "regret": fmean(found), "low": max(low, 0), "high": high}
            | {"by_seed": found, "unjudged": sum(run["true_value"] is None for run in own)}
        )
    return rows


@study
def design_task(
    task: Any,
    out: str | Path,
    *,
    truth: Any = None,
    calls: int = 1000,
    seeds: int | None = None,
    baselines: bool = False,
    keep: int = 8,
    seed: int = 0,
    workers: int = 1,
    device: str = "cpu",
) -> Plan[Designs]:
    """Let an agent design for a task of your own.

    Args:
        task: A subclass of `Task`, an instance of one, or `module:object`.
        out: The run's folder. The same call again goes on there.
        truth: A task with the same moves and another reward, which judges both.
        calls: The reward calls in each run, training included.
        seeds: The runs for each reward: by default 1, or 5 with a `truth`.
        baselines: Whether simple designers get as many calls, for comparison.
        keep: How many distinct designs to list.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `designs` (the best first), `best`, `runs`, `regret`, `optimum` and `report`.

    Example:
        >>> found = tangled.design_task("examples.my_task:Wire", "runs/wire", calls=12)
        >>> len(found.best["state"])
        8
    """
    effort = Effort(truth is not None, calls, seeds, seed, baselines, keep)
    tasks: list[MeasuredTask] = [UsersTask(task), *([] if truth is None else [UsersTask(truth)])]
    if len({(t.actions, t.horizon, t.initial(1).shape, t.initial(1).dtype) for t in tasks}) > 1:
        raise TangledError("the truth has other states or moves than the task: change only reward")
    about = {"subject": tasks[-1].reward_name, "objective": "the task's own reward"}
    compute = checked_compute(workers, device)
    return DesignStudy(tasks, effort, user_path(out), compute).plan(
        about, lambda data, states: None
    )
