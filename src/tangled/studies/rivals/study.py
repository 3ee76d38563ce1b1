"""When does a quantum reward matter? Classical rewards against the truth, on up to 60 spins."""

import re
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from tangled.arena.gaps import GAINED
from tangled.core.errors import TangledError, require_count
from tangled.core.records import Record
from tangled.core.rewards import distinct_names
from tangled.core.seeding import digest
from tangled.core.versions import versions
from tangled.core.workers import Workers, require_workers, slices
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.timing import job_seconds
from tangled.io import numerals
from tangled.io.paths import user_path
from tangled.store.results import Figures, Headline, PlainResult
from tangled.store.runs import run_folder
from tangled.store.shards import run_shards
from tangled.studies.plans import Plan, study
from tangled.studies.rivals import findings
from tangled.studies.rivals.entries import MOST_COST, SUFFIX, Entry, Task, entry_of, stored_entries
from tangled.studies.rivals.settings import (
    Setting,
    benchmark,
    benchmark_version,
    name_of,
    simulated_settings,
)
from tangled.studies.rivals.standings import standings, truth_row
from tangled.trials.endgames import FREE_EDGES, TRUTH
from tangled.trials.steps import Step

_OUTSIDE_RIVALS = "learned", "pimc", "surrogate", "ground", "sa"  # where there is no stored entry
_OUTSIDE_GAMES, _QUICK_GAMES, _CLASSES_A_GAME = 64, 4, 20


@dataclass(frozen=True)
class Rivals(PlainResult):
    """What `rivals` returns."""

    kind = "rivals"
    measure = GAINED
    saved_tables = ("rows", "truths", "verdicts", "sizes", "trends")

    report: str
    entries: list[str]
    rows: list[Record] = field(repr=False)
    truths: list[Record] = field(repr=False)
    verdicts: list[Record] = field(repr=False)
    sizes: list[Record] = field(repr=False)
    trends: list[Record] = field(repr=False)
    warnings: list[str] = field(repr=False)

    def _report(self, data: Record, images: dict[str, bytes]) -> str:
        from tangled.views.report import rivals_report

        return rivals_report(data, images)

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        return [
            Headline(
                f"{row['board']}, {row['anneal_ns']:g} ns, {which} rival, by {row['endgame']}",
                *(row[f"{key}_elo{end}"] for end in ("", "_low", "_high")),
            )
            for row in data["verdicts"]
            for key, which in [
                ("record", "best cheap") if row["record_rival"] else ("best", "best")
            ]
            if row[f"{key}_rival"]
        ]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.rivals import rival_figures

        return rival_figures(data)


class _Trial(NamedTuple):
    """A board at one anneal time, and the rivals that are asked there."""

    board: Board
    stored: Setting | None
    judges: list[Adjudicator]


@study
def rivals(
    out: str | Path,
    *,
    boards: Iterable[BoardLike] | None = None,
    anneal_ns: Iterable[float] | None = None,
    adjudicators: Iterable[AdjudicatorLike | Path] | None = None,
    openings: int | None = None,
    quick: bool = False,
    seed: int = 0,
    workers: Workers = 1,
) -> Plan[Rivals]:
    """Score classical rewards on the benchmark, beside its stored entries.

    The benchmark has five boards of 14 to 60 spins, at 5, 15 and 40 ns. On any other board, at any
    other time or with another seed, the truth is simulated exactly, and no entry is stored.

    Args:
        out: The run's folder. The same call again goes on there.
        boards: Only these, in the benchmark or outside it.
        anneal_ns: The anneal times. By default 5, 15 and 40, or each given board's own.
        adjudicators: The rivals to enter. Your own function may be one, or an entry's file.
        openings: How many games a rival is asked about in each setting. By default all of the
            benchmark's, or 64 outside it, and 8 for one that gives no correlations.
        quick: Ask about only four.
        seed: Of the games. One seed gives one result, on any number of workers, but for the costs.
        workers: How many local processes share the work, or a `Cluster`.

    Returns:
        `report` (its path), `entries` (the new files' paths), `rows` (each rival in each setting),
        `truths` (the truth's own error and cost), `verdicts` (each setting's best rivals) and,
        from the matches on the last edges, `sizes` (pooled over the boards) and `trends`.

    Example:
        >>> found = tangled.rivals("runs/ring", boards=["ring:5"], adjudicators=["gs"], openings=4)
        >>> [(row["rival"], row["openings"]) for row in found.rows]
        [('GS', 4)]
    """
    require_count("seed", seed, least=0)
    require_workers(workers)
    games = _QUICK_GAMES if quick and openings is None else openings
    require_count("openings", 1 if games is None else games, most=10_000)
    given = [] if adjudicators is None else _listed("adjudicators", adjudicators)
    sources = [each for each in given if not _is_entry(each)]
    passed = [_loaded(each) for each in given if _is_entry(each)]
    chosen = [(board, _stored(board, games, seed)) for board in _boards(boards, anneal_ns, seed)]
    usual = _OUTSIDE_RIVALS if not given and not all(stored for _, stored in chosen) else ()
    trials = [_Trial(board, stored, _judges(board, sources or usual)) for board, stored in chosen]
    run = partial(_run, user_path(out), trials, passed, games, seed, workers)
    return Plan([step for each in trials for step in _steps(each, games)], run)


def _listed(name: str, values: Any) -> Sequence[Any]:
    found = [*values] if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not found:
        raise TangledError(f"{name} is empty: give at least one")
    return found


def _is_entry(source: Any) -> bool:
    is_name = isinstance(source, str) and source.lower().endswith(SUFFIX)
    return isinstance(source, Path) or (is_name and ("=" not in source or Path(source).is_file()))


def _loaded(path: str | Path) -> Entry:
    if not user_path(path).is_file():
        raise TangledError(f"there is no entry {path}: name a file in the entries folder of a run")
    return Entry.load(user_path(path))


def _boards(given: Any, anneal_ns: Any, seed: int) -> list[Board]:
    """A name of the benchmark's means its board. With none, those that have a truth."""
    named = {x.board.name: x.board for x in benchmark().values() if x.board.anneal_ns == 40}
    times: list[Any] = []
    if anneal_ns is not None:
        listed = _listed("anneal_ns", anneal_ns)
        times = sorted({numerals.parse_number(str(time), "anneal_ns") for time in listed})
    if given is None:
        times = times or sorted({x.board.anneal_ns for x in benchmark().values()})
        every = (
            load_board(board, anneal_ns=time) for board, time in product(named.values(), times)
        )
        return [x for x in every if x.vertices <= findings.LEAST_SPINS or _stored(x, None, seed)]
    found = []
    for source in _listed("boards", given):
        name = source.strip().lower() if isinstance(source, str) else ""
        large = name in named and named[name].vertices > findings.LEAST_SPINS
        found += [
            load_board(named[name] if large else source, anneal_ns=x) for x in times or [None]
        ]
    if len({*map(name_of, found)}) < len(found):
        raise TangledError("two boards have one name: give each its own")
    return found


def _stored(board: Board, games: int | None, seed: int) -> Setting | None:
    """The benchmark's setting, unless other or more games are wanted than it has."""
    setting = benchmark().get(name_of(board))
    if not setting or setting.board != board or seed:
        return None
    return None if 0 < len(setting.truth.ending_scores) < (games or 0) else setting


def _judges(board: Board, sources: Sequence[Any]) -> list[Adjudicator]:
    """Rows are known by their rival's name, so each has its own."""
    judges = [copy(make_adjudicator(board, source)) for source in sources]
    names = distinct_names((judge.name, judge.identity) for judge in judges)
    if twice := [name for name in names if names.count(name) > 1]:
        raise TangledError(f"the rival {twice[0]} is given twice: keep one")
    for judge, name in zip(judges, names, strict=True):
        if judge.paid:
            raise TangledError(f"{name} is paid, and a rival judges thousands of states: use sweep")
        judge.name = name
    return judges


def _steps(trial: _Trial, games: int | None) -> list[Step]:
    board, stored, judges = trial
    count, steps = games or (len(stored.truth.states) if stored else _OUTSIDE_GAMES), []
    if not stored:
        if len(board.edges) < FREE_EDGES:
            raise TangledError(f"{board.name} has under {FREE_EDGES} edges: use a larger board")
        (truth := make_adjudicator(board, TRUTH)).check()
        declared = truth.capabilities
        seconds = count * (declared.seconds_per_state + _CLASSES_A_GAME * declared.coarse_seconds)
        steps.append(Step(f"Simulate {count} endgames of {name_of(board)}", seconds=seconds))
    has_endings = not stored or len(stored.truth.ending_scores) > 0
    rates = [judge.capabilities.seconds_per_state for judge in judges if _reaches(judge)]
    seconds = sum(x * count * (1 + _CLASSES_A_GAME * (has_endings and x < 0.1)) for x in rates)
    return [*steps, Step(f"Score the entries on {name_of(board)}", seconds=seconds)]


def _reaches(judge: Adjudicator) -> bool:
    try:
        judge.check()
    except TangledError:
        return False
    return True


def _run(
    folder: Path,
    trials: list[_Trial],
    passed: list[Entry],
    games: int | None,
    seed: int,
    workers: Workers,
) -> Rivals:
    tried = [[x.board.identity, [digest(judge.identity) for judge in x.judges]] for x in trials]
    identity = {"kind": Rivals.kind, "settings": tried, "openings": games, "seed": seed}
    if has_stored := any(each.stored for each in trials):
        identity["benchmark"] = benchmark_version()
    with run_folder(folder, identity):
        outside = [each.board for each in trials if not each.stored]
        made = iter(
            simulated_settings(outside, games or _OUTSIDE_GAMES, seed, workers, folder / "truths")
        )
        settings = [each.stored or next(made) for each in trials]
        new = _entered(trials, settings, games, workers, folder / "answers")
        paths = [folder / "entries" / _file_name(n, each) for n, each in enumerate(new, 1)]
        for entry, path in zip(new, paths, strict=True):
            entry.save(path)
        own, stored, unit = _renamed([*new, *passed]), stored_entries() * has_stored, job_seconds()
        rows = [
            row
            for trial, setting in zip(trials, settings, strict=True)
            for row in standings(setting, own + stored * bool(trial.stored), unit)
        ]
        about: Record = {
            "benchmark": identity.get("benchmark"),
            "job_seconds": unit,
            "most_cost": MOST_COST,
        }
        about |= {"seed": seed, "versions": versions(), "rivals": [x.about for x in own + stored]}
        about |= {"boards": [*{x.board.name: x.board.to_json() for x in trials}.values()]}
        sizes, truths = findings.by_size(rows), [truth_row(each, unit) for each in settings]
        tables = rows, truths, findings.verdicts(rows), sizes, findings.trends(rows, sizes)
        report, cautions = str(folder / "report.html"), _cautions(own, settings)
        result = Rivals(report, [*map(str, paths)], *tables, cautions, _about=about)
        result.save(folder)
    return result


def _entered(
    trials: list[_Trial], settings: list[Setting], games: int | None, workers: Workers, folder: Path
) -> list[Entry]:
    by_rival = zip(*(each.judges for each in trials), strict=True)
    tasks = [Task(*pair, games) for own in by_rival for pair in zip(own, settings, strict=True)]
    found = run_shards(
        Task.run, tasks, workers=workers, label="Rivals", folder=folder, disposable=False
    )
    return [entry_of(tasks[own], found[own]) for own in slices(len(tasks), len(settings))]


def _file_name(number: int, entry: Entry) -> str:
    return f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', entry.name)[:60].strip('-')}{SUFFIX}"


def _renamed(entries: list[Entry]) -> list[Entry]:
    """Two files may hold entries of one name."""
    names = distinct_names((entry.name, place) for place, entry in enumerate(entries))
    return [
        replace(x, about=x.about | {"name": name}) for x, name in zip(entries, names, strict=True)
    ]


def _cautions(entries: list[Entry], settings: list[Setting]) -> list[str]:
    found = []
    for entry in entries:
        if missing := [each.name for each in settings if each.name not in entry.said]:
            cause = entry.refused.get(missing[0], "it was not asked")
            found.append(
                f"{entry.name} has no answer in {len(missing)} settings. On {missing[0]}: {cause}"
            )
    return found
