"""What all design studies share: their runs, the best designs, regret, and the report."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np

from tangled.core.errors import TangledError, require_count, unknown
from tangled.core.progress import announce, note
from tangled.core.records import Record
from tangled.core.rewards import distinct_names
from tangled.core.versions import versions
from tangled.core.workers import Compute, cores_here
from tangled.design.designers import designers, measures
from tangled.design.designers.designers import AGENT, BUILD, GUIDE, REVISE, STRATEGIES
from tangled.design.journal import JOURNAL, Journal
from tangled.design.tasks.task import MeasuredTask, RevisedTask, values_of
from tangled.store.results import Figures, Headline, PlainResult
from tangled.store.runs import Recorded, run_folder
from tangled.studies.plans import Plan
from tangled.trials.steps import Demand, Step

_MOST_CALLS, _MOST_SEEDS, MOST_KEPT = 10**6, 100, 100
_SEEDS_FOR_REGRET = 5
_TIE = 1e-9  # symmetric copies of a design differ by rounding

Ranked = Callable[[int], np.ndarray]  # the states of the best designs, of up to so many families
Finish = Callable[[Record, list[Record], Ranked], None]
_SECONDS_A_CALL = 0.02  # of the designer's own learning and search


@dataclass(frozen=True)
class Designs(PlainResult):
    """What each design study returns."""

    kind = "design"
    measure = "true value of the best design"

    designs: list[Record] = field(repr=False)  # the best first
    runs: list[Record] = field(repr=False)
    regret: list[Record]
    optimum: float | None
    report: Path

    @property
    def best(self) -> Record:
        return self.designs[0]

    def _tables(self, data: Record) -> dict[str, list[Record]]:
        cells = (cell for design in self.designs for cell in design.items())
        columns = dict.fromkeys(key for key, x in cells if isinstance(x, str | float))
        return {"designs": [{key: each.get(key) for key in columns} for each in self.designs]}

    def _report(self, data: Record, images: dict[str, bytes]) -> str:
        from tangled.views.report import design_report

        return design_report(data, images)

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        """What a designer believes of its pick may lie above the true optimum."""
        return [
            Headline(f"{name}, {run['reward']}, seed {run['seed']}", run["true_value"])
            for run in data["runs"]
            for name in [run.get("method", run["designer"])]
        ]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.designs import design_figures

        return design_figures(data)


class DesignCounts:
    """How much a design study does. Rewards that are `compared` need several seeds."""

    def __init__(
        self,
        compared: bool,
        calls: int,
        seeds: int | None,
        seed: int,
        baselines: bool,
        keep: int,
        checks: int,
        strategy: str | None = BUILD,
    ) -> None:
        seeds = (_SEEDS_FOR_REGRET if compared else 1) if seeds is None else seeds
        require_count("calls", calls, most=_MOST_CALLS)
        require_count("seeds", seeds, least=1 + compared, most=_MOST_SEEDS)
        require_count("seed", seed, least=0)
        require_count("keep", keep, most=MOST_KEPT)
        require_count("checks", checks, least=0, most=calls)
        if checks and not compared:
            raise TangledError("checks are calls of the truth: name one with --truth")
        self.strategy = None if strategy is None else str(strategy).strip().lower()
        if self.strategy not in (None, *STRATEGIES):
            raise unknown("strategy", str(strategy), STRATEGIES)
        self.calls, self.checks = calls, checks  # of its own reward and of the truth, in each run
        self.seeds, self.baselines, self.keep = range(seed, seed + seeds), baselines, keep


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
    effort: DesignCounts
    folder: Path
    compute: Compute

    def plan(self, about: Record, finish: Finish) -> Plan[Designs]:
        """`finish` may add to `about` and to the designs, and write files."""
        require_count("workers", self.compute.workers, most=1024)
        if len(self.tasks) > 1 and self.tasks[0].identity == self.tasks[1].identity:
            raise TangledError("the truth is the reward that the agent has: name another, or none")
        names = distinct_names((task.reward_name, task.identity) for task in self.tasks)
        for task, name in zip(self.tasks, names, strict=True):
            task.reward_name = name
        return Plan([*map(self._step, self.tasks)], partial(self._run, about, finish))

    @cached_property
    def strategy(self) -> str:
        """By default the better one, but a run that has begun keeps its own."""
        possible = _strategies(self.tasks[-1])
        chosen = Recorded(self.folder, Designs.kind).choose(
            "strategy", self.effort.strategy, possible[0]
        )
        if chosen not in possible:
            raise TangledError(f"this task has no strategy {chosen}: use {' or '.join(possible)}")
        return chosen

    def _designers(self, task: MeasuredTask) -> list[str]:
        compared = self.effort.baselines and task is self.tasks[-1]
        return [AGENT, *designers.baselines(task)] if compared else [AGENT]

    def _step(self, task: MeasuredTask) -> Step:
        """At most: a design that comes up again is not asked about again."""
        calls, seeds, names = self.effort.calls, len(self.effort.seeds), self._designers(task)
        own, *others = (designers.batch_sizes(name, self.strategy, task, calls) for name in names)
        batches = sum(others, own) + [max(self.effort.checks, 1)] * (task is not self.tasks[0])
        demands = [Demand(each, seeds * sum(batches), seeds * len(batches)) for each in task.judges]
        text = f"Design with {task.reward_name}: {seeds} x {calls:,} calls for {', '.join(names)}"
        seconds = seeds * calls * (_SECONDS_A_CALL + len(names) * task.seconds)
        return Step(text, demands, {"iterations": len(own), "games": max(own)}, seconds=seconds)

    def _run(self, about: Record, finish: Finish) -> Designs:
        identity: Record = {"kind": "design", "task": self.tasks[-1].identity}
        identity["approximation"] = self.tasks[0].identity if self.tasks[1:] else None
        identity["strategy"] = self.strategy
        with run_folder(self.folder, identity):
            runs = list(self._runs())
            records = [self._summary(run) for run in runs]
            designs = [
                self.tasks[-1].describe(*each) for each in self._best(runs, self.effort.keep)
            ]
            optimum = self.tasks[-1].optimum()
            regret = _regret(records, self.effort.checks, optimum) if self.tasks[1:] else []
            rewards = [
                {"name": t.reward_name, "description": t.reward_description}
                | {"parameters": t.judges[0].parameters if t.judges else t.identity}
                for t in self.tasks
            ]
            failures = sum((Counter(record["failures"]) for record in records), Counter[str]())
            about = about | {"rewards": rewards, "calls": self.effort.calls, "versions": versions()}
            about["strategy"], about["failures"] = self.strategy, dict(failures.most_common())
            path = self.folder / "report.html"
            found = Designs(designs, records, regret, optimum, path, _about=about)
            finish(about, designs, lambda n: np.array([state for state, _ in self._best(runs, n)]))
            found.save(self.folder)
        return found

    def journal(self, task: MeasuredTask, section: str | None = None) -> Journal:
        section = section or ("truth" if task is self.tasks[-1] else "approximation")
        workers = cores_here(self.compute.workers)
        journal = Journal(self.folder / JOURNAL, section, task, task.measure, workers)
        if task.revision and journal.has_results():
            note(f"an earlier version's results of {task.reward_name} may be wrong: none is used")
        return replace(journal, section=f"{section}-{task.revision}") if task.revision else journal

    def _runs(self) -> Iterator[_Run]:
        calls = self.effort.calls
        for task in self.tasks:
            journal = self.journal(task)
            for designer, seed in product(self._designers(task), self.effort.seeds):
                announce(f"Designing with {task.reward_name}: {designer}, seed {seed}")
                if (designer, self.strategy) == (AGENT, BUILD):
                    folder = self.folder / "training" / f"{journal.section}-{seed}"
                    keys = designers.build(journal, calls, seed, folder, self.compute.device)
                elif (designer, self.strategy) == (AGENT, GUIDE):
                    keys = designers.guided(journal, calls, seed)
                else:
                    keys = designers.search(designer, journal, calls, seed)
                yield _Run(designer, journal, seed, keys)

    def _summary(self, run: _Run) -> Record:
        task, truth = run.journal.task, self.tasks[-1]
        failures: Counter[str] = Counter()
        progress: list[list] = []  # each improvement's call and value
        pick, values = None, []
        for call, (state, measured) in enumerate(run.journal.recall(run.keys), 1):
            values.append(measured.get("value"))
            if "failure" in measured:
                failures[measured["failure"]] += 1
            elif not progress or measured["value"] > progress[-1][1] + _TIE:
                progress.append([call, measured["value"]])
                pick = state, measured
        true_value = None if pick is None else pick[1]["value"]
        checked_value = true_value
        if pick is not None and task is not truth:
            best = _best_families(run.journal, run.keys, self.effort.checks)[1:]
            judged = self.journal(truth).results(np.array([state for state, _ in [pick, *best]]))
            true_value = judged[0].get("value")
            checked_value = judged[values_of(judged).argmax()].get("value")
        return {
            "designer": run.designer,
            "method": STRATEGIES[self.strategy] if run.designer == AGENT else run.designer,
            "reward": task.reward_name,
            "seed": run.seed,
            "calls": len(run.keys),
            "distinct": len(set(run.keys)),
            "failures": dict(failures.most_common()),
            "progress": progress,
            "best": pick and task.describe(*pick),
            "true_value": true_value,
            "checked_value": checked_value,
        } | measures.top_ten(run.keys, values)

    def _best(self, runs: list[_Run], count: int) -> list[tuple[np.ndarray, Record]]:
        """Of the designs that the agent met, where it thought with the truth."""
        own = [run for run in runs if run.designer == AGENT and run.journal.task is self.tasks[-1]]
        journal, keys = own[0].journal, [key for run in own for key in run.keys]
        if not (found := _best_families(journal, keys, count)):
            _, first = next(journal.recall(keys))
            raise TangledError(
                f"all {len({*keys}):,} designs failed ({first['failure']}): correct "
                f"{journal.task.reward_name} and use another folder, or allow more calls"
            )
        return found


def _strategies(task: MeasuredTask) -> list[str]:
    """The best first."""
    if not isinstance(task, RevisedTask):
        return [BUILD]
    return [GUIDE] * bool(task.guide) + ([REVISE, BUILD] if task.best_revised else [BUILD, REVISE])


def _best_families(
    journal: Journal, keys: list[int], count: int
) -> list[tuple[np.ndarray, Record]]:
    """The best design of each of the best families, with its result."""
    keys = list(dict.fromkeys(keys))
    values = np.array([values_of([measured])[0] for _, measured in journal.recall(keys)])
    families: dict[Hashable, tuple[np.ndarray, Record]] = {}
    for state, measured in journal.recall([keys[n] for n in np.argsort(-values, stable=True)]):
        if "failure" in measured or len(families) == count:
            break
        families.setdefault(journal.task.family(state, measured), (state, measured))
    return list(families.values())


def _regret(runs: list[Record], checks: int, optimum: float | None) -> list[Record]:
    agents = [run for run in runs if run["designer"] == AGENT]
    cheap, true = agents[: len(agents) // 2], agents[len(agents) // 2 :]
    first, second = cheap[0]["reward"], true[0]["reward"]
    picks = [(own[0]["reward"], [run["true_value"] for run in own]) for own in (cheap, true)]
    if checks:
        picks += [(f"{first}, then {checks:,} of {second}", [r["checked_value"] for r in cheap])]
    return measures.regret(picks, [run["true_value"] for run in runs], optimum)
