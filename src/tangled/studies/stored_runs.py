"""Stored runs, opened for their tables and figures."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tangled.arena.match_files import read_matches
from tangled.arena.ratings import rate
from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.io.paths import user_path
from tangled.learn.settings import CHECKPOINT
from tangled.store.files import load_arrays, read_json
from tangled.store.games import GAMES, read_games
from tangled.store.results import RESULTS, Figures, Headline, PlainResult, Result
from tangled.store.runs import OUTDATED, stored_run
from tangled.studies.annealing import Anneals
from tangled.studies.calibration.study import Calibration
from tangled.studies.comparisons import Comparison
from tangled.studies.design.runs import Designs
from tangled.studies.exact.audits import Audit
from tangled.studies.exact.bounds import Bounds
from tangled.studies.exact.spectra import Spectrum
from tangled.studies.experiments.experiment import Experiment
from tangled.studies.experiments.own_game import GameExperiment
from tangled.studies.experiments.reproduction import Reproduction
from tangled.studies.experiments.sweeps import Sweep
from tangled.studies.fitting.study import Fit
from tangled.studies.rivals.study import Rivals
from tangled.trials.round_robins import Tournament
from tangled.trials.training import Training


@dataclass(frozen=True)
class RunComparison(PlainResult):
    """What `compare_runs` returns."""

    kind = "runs"

    measure: str = field()
    rows: list[Record] = field(repr=False)
    warnings: list[str]

    def _tables(self, data: Record) -> dict[str, list[Record]]:
        return {"runs": self.rows}

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.figures import runs_chart

        return {"runs": runs_chart(data["rows"], data["measure"])}


RESULT_TYPES: list[type[Result]] = [
    *(Experiment, GameExperiment, Sweep, Reproduction, Rivals, Tournament, Training),
    *(Comparison, Audit, Bounds, Spectrum, Calibration, Designs, Anneals, Fit, RunComparison),
]


@dataclass(frozen=True)
class StoredRun(Result):
    """What `load_run` returns."""

    folder: Path
    kind: str = field()
    settings: Record = field(repr=False)
    data: Record = field(repr=False)

    @property
    def result_type(self) -> type[Result]:
        """That of the result which it stores."""
        return next((each for each in RESULT_TYPES if each.kind == self.kind), Result)

    def to_json(self) -> Record:
        return self.data

    def _games(self) -> Iterable[Record]:
        return read_games(path) if (path := self.folder / GAMES).is_file() else []

    def figures(self) -> Figures:
        return self.result_type.figures_of(self.data) if self.data else {}

    def headlines(self) -> list[Headline]:
        return self.result_type.headlines_of(self.data) if self.data else []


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
    if not (settings := stored_run(folder)):
        raise TangledError(f"{folder} has no run.json: name the folder that a run had as --out")
    data: Record = {}
    if (folder / RESULTS).is_file():
        data = read_json(folder / RESULTS, "results")
    elif (folder / CHECKPOINT).is_file():
        history = load_arrays(folder / CHECKPOINT, "checkpoint")[0]["history"]
        reward = settings["task"].get("reward") or {}
        data = {"history": history, "adjudicator": {"name": reward.get("name", "its reward")}}
    if data and settings.get("outdated"):
        data["warnings"] = [*data.get("warnings", []), f"{OUTDATED}: run its command again"]
    return StoredRun(folder, settings["kind"], settings, data)


@names_wrong_types
def compare_runs(runs: Iterable[str | Path | StoredRun]) -> RunComparison:
    """Set the main results of two or more stored runs side by side.

    Args:
        runs: Their folders, or what `load_run` gave. They must measure the same thing.

    Returns:
        `measure` in words, and `rows`, each with `run`, `item`, `value`, `low` and `high`. Its
        `frames()` has that table, and its `figures()` one plot. Gaps are head to head, and
        `warnings` has each run's cautions.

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
    if len(measures := {run.result_type.measure for run in opened}) > 1:
        kinds = " and ".join(dict.fromkeys(run.kind for run in opened))
        raise TangledError(f"these runs are of kinds that measure different things: {kinds}")
    opened = _with_one_anchor(opened) if opened[0].result_type is Tournament else opened
    rows = [{"run": str(run.folder)} | row.to_json() for run in opened for row in run.headlines()]
    if not rows:
        raise TangledError("these runs have no gaps to compare: they need twins among their agents")
    cautions = [f"{run.folder.name}: {caution}" for run in opened for caution in run.cautions]
    return RunComparison(measures.pop(), rows, cautions, _about={})


def _with_one_anchor(runs: list[StoredRun]) -> list[StoredRun]:
    """A rating says only how far a player stands from the anchor."""
    players = [[row["player"] for row in run.data["ratings"]] for run in runs]
    wanted = [*(run.data["anchor"] for run in runs), *players[0]]
    if not (shared := [name for name in wanted if all(name in own for own in players)]):
        raise TangledError("these tournaments share no player, so their ratings share no scale")

    def moved(run: StoredRun) -> StoredRun:
        found = rate(read_matches(run.folder / "matches.csv"), shared[0], run.data["method"])
        caution = f"it is rated again with {shared[0]} at 1000, as the others are"
        return replace(
            run, data=run.data | found.to_json() | {"warnings": [*run.cautions, caution]}
        )

    return [run if run.data["anchor"] == shared[0] else moved(run) for run in runs]
