"""Stored runs, opened for their tables and figures."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tangled.core import storage
from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.learn.settings import CHECKPOINT
from tangled.studies.results import PlainResult, Result
from tangled.studies.stored_games import GAMES, read_games


@dataclass(frozen=True)
class StoredRun(Result):
    """What `load_run` returns."""

    folder: Path
    kind: str = field()
    settings: Record = field(repr=False)
    data: Record = field(repr=False)

    def to_json(self) -> Record:
        return self.data

    def _games(self) -> list[Record]:
        return read_games(path) if (path := self.folder / GAMES).is_file() else []

    def figures(self) -> dict[str, Any]:
        return super().figures() if self.data else {}


@names_wrong_types
def load_run(folder: str | Path) -> StoredRun:
    """Open the folder of any run, from this release or an earlier one. It runs no code of a user's.

    Args:
        folder: What the run had as `out`.

    Returns:
        A run with `kind`, `settings` (its run.json) and `data` (its results, or nothing if it has
        not finished). Like the result of a study, it has `frames()` for pandas, `figures()` for
        matplotlib, and `save_figures(folder, format)`.

    Example:
        >>> _ = tangled.tournament("k3", ["Random", "Perfect[SE]"], games=10, out="runs/k3")
        >>> run = tangled.load_run("runs/k3")
        >>> run.kind, len(run.frames()["games"]), list(run.figures())
        ('tournament', 10, ['ratings'])
    """
    folder = user_path(folder)
    if not (settings := storage.stored_run(folder)):
        raise TangledError(f"{folder} has no run.json: name the folder that a run had as --out")
    data: Record = {}
    if (folder / "results.json").is_file():
        data = storage.read_json(folder / "results.json", "results")
    elif (folder / CHECKPOINT).is_file():
        history = storage.load_arrays(folder / CHECKPOINT, "checkpoint")[0]["history"]
        reward = settings["task"].get("reward") or {}
        data = {"history": history, "adjudicator": {"name": reward.get("name", "its reward")}}
    return StoredRun(folder, settings["kind"], settings, data)


@dataclass(frozen=True)
class RunComparison(PlainResult):
    """What `compare_runs` returns."""

    kind = "runs"

    measure: str
    rows: list[Record] = field(repr=False)


Entries = Iterable[tuple[str, Any, Any, Any]]  # an item, its value, and the ends of its interval


def _elo(item: str, row: Record, key: str = "elo") -> tuple[str, Any, Any, Any]:
    return (
        item,
        row[key],
        row.get("low", row.get(f"{key}_low")),
        row.get("high", row.get(f"{key}_high")),
    )


def _gaps(data: Record) -> Entries:
    return [_elo(gap["kind"], gap) for gap in data["gaps"]]


def _points(data: Record) -> Entries:
    return [_elo(", ".join(f"{x}={row[x]}" for x in data["axes"]), row) for row in data["points"]]


def _best_rivals(data: Record) -> Entries:
    """After a search, only its confirmation counts: its own maximum is biased upward."""
    return [
        _elo(f"{row['board']}, {row['anneal_ns']:g} ns, best rival", row, "best_elo")
        for row in ([data["hardest"]] if data["hardest"] else data["verdicts"])
        if row["best_rival"]
    ]


def _designers(data: Record) -> Entries:
    best = [(run, run["progress"][-1][1]) for run in data["runs"] if run["progress"]]
    return [(f"{r['designer']}, {r['reward']}, seed {r['seed']}", x, None, None) for r, x in best]


_GAINED = "Elo that the true reward gains"
_MAIN_RESULTS: dict[str, tuple[str, Callable[[Record], Entries]]] = {
    "experiment": (_GAINED, _gaps),
    "game experiment": (_GAINED, _gaps),
    "sweep": (_GAINED, _points),
    "reproduction": (
        _GAINED,
        lambda data: [
            _elo(f"{t['board']}, {gap['kind']}", gap)
            for t in data["tournaments"]
            for gap in t["gaps"]
        ],
    ),
    "rivals": (_GAINED, _best_rivals),
    "tournament": ("Elo", lambda data: [_elo(row["player"], row) for row in data["ratings"]]),
    "training": (
        "mean result against Random, without search",
        lambda data: [
            (f"iteration {row['iteration']}", row.get("vs_random"), None, None)
            for row in data["history"]
        ],
    ),
    "design": ("best value found", _designers),
    "calibration": (
        "fitted flaw",
        lambda data: [(k, x["value"], x["low"], x["high"]) for k, x in data["parameters"].items()],
    ),
}


def main_results(run: StoredRun) -> tuple[str, list[Record]]:
    """What a finished run measures, and each `item` with its `value`, `low` and `high`."""
    measure, entries = _MAIN_RESULTS[run.kind]
    keys = "item", "value", "low", "high"
    return measure, [dict(zip(keys, entry, strict=True)) for entry in entries(run.data)]


@names_wrong_types
def compare_runs(runs: Iterable[str | Path | StoredRun]) -> RunComparison:
    """Set the main results of two or more stored runs side by side.

    Args:
        runs: Their folders, or what `load_run` gave. They must measure the same thing.

    Returns:
        `measure` in words, and `rows`, each with `run`, `item`, `value`, `low` and `high`. Its
        `frames()` has that table, and its `figures()` one plot.

    Example:
        >>> for n in 0, 1:
        ...     _ = tangled.tournament("k3", ["Random", "Greedy"], games=9, seed=n, out=f"k{n}")
        >>> [(row["run"], row["item"]) for row in tangled.compare_runs(["k0", "k1"]).rows][1::2]
        [('k0', 'Greedy'), ('k1', 'Greedy')]
    """
    listed = [runs] if isinstance(runs, str | Path) else runs
    opened = [each if isinstance(each, StoredRun) else load_run(each) for each in listed]
    if len({run.folder for run in opened}) < 2:
        raise TangledError("a comparison needs two different runs: name another folder")
    for run in (run for run in opened if not run.data):
        raise TangledError(f"{run.folder} has not finished: run its command again")
    if len(measures := {_MAIN_RESULTS[run.kind][0] for run in opened}) > 1:
        kinds = " and ".join(dict.fromkeys(run.kind for run in opened))
        raise TangledError(f"these runs are of kinds that measure different things: {kinds}")
    rows = [{"run": str(run.folder)} | row for run in opened for row in main_results(run)[1]]
    if not rows:
        raise TangledError("these runs have no gaps to compare: they need twins among their agents")
    return RunComparison(measures.pop(), rows, _about={})
