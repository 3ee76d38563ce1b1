"""The misjudged share and the loss of strength, over a grid of settings."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from tangled import __version__
from tangled.agents.context import checked_compute
from tangled.arena.gaps import GAINED
from tangled.core.arrays import Arrays
from tangled.core.records import Record
from tangled.core.rewards import distinct_names
from tangled.core.seeding import digest
from tangled.core.versions import versions
from tangled.core.workers import Workers
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.io.paths import user_path
from tangled.learn.settings import read_settings
from tangled.store.results import Figures, Headline, PlainResult
from tangled.store.runs import Recorded, run_folder
from tangled.store.shards import run_shards
from tangled.studies.experiments.controlled import gap_headline
from tangled.studies.experiments.grids import Axes, grid, read_axes
from tangled.studies.experiments.points import PointTrial, Shared
from tangled.studies.plans import Plan, study
from tangled.trials.referees import STORED_AS
from tangled.trials.training_plans import TrainingOptions
from tangled.trials.twins import seeds_for, split


@dataclass(frozen=True)
class Sweep(PlainResult):
    """What `sweep` returns."""

    kind = "sweep"
    measure = GAINED

    axes: dict[str, list]
    points: list[Record] = field(repr=False)

    def _tables(self, data: Record) -> dict[str, list[Record]]:
        return {"sweep": data["points"]}

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        names = (", ".join(f"{x}={row[x]}" for x in data["axes"]) for row in data["points"])
        return [*map(gap_headline, names, data["points"])]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.sweeps import sweep_figures

        return sweep_figures(data)


@study
def sweep(
    board: BoardLike,
    vary: str | Iterable[str] | Mapping[str, Any],
    out: str | Path,
    *,
    truth: AdjudicatorLike = "schrodinger",
    approx: AdjudicatorLike | None = None,
    referee: AdjudicatorLike | None = None,
    referee_draws: int | None = None,
    agent: str = "MCTS[100]",
    games: int = 4000,
    sample: int | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | Iterable[str] | None = None,
    iterations: int | None = None,
    rules: str = "fixed",
    seed: int = 0,
    seeds: int | None = None,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Sweep]:
    """Measure the misjudged share, and the loss of strength, at each point of a grid.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        vary: The axes, as texts such as `sweeps=4,16` and `truth.reads=100,1000`, or as a mapping
            of names to values.
        out: The run's folder. The same call again goes on there.
        truth: The adjudicator that is taken to be right.
        approx: By default `sa`, or the corrupted truth if a parameter of `corrupt` varies.
        referee: The adjudicator that decides the games, in place of the truth.
        referee_draws: How many independent draws of a sampled referee share the games. By default
            16 of the truth, or 1 for a `referee`, which is then used just as it is named.
        agent: `MCTS[M]`, `AZ[M]` or `Perfect`. It is built once with each reward.
        games: How many games each pair plays, half in each seat.
        sample: Compare on this many random states. By default all, or 1,000 if there is no table.
        preset: How to train: `default`, `invariant`, `graph`, `plain` or `paper`.
        settings: Changes to the preset by name, such as `{"width": 64}`.
        iterations: Train until a run has this many in all. By default, the preset decides.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        seed: One seed gives one result, on any number of workers.
        seeds: How many networks each reward trains for `AZ`. By default 3. With 1, its gap has no
            interval.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `axes`, and `points` with a record for each. Its `elo` is that of its `head_to_head`.

    Example:
        >>> found = tangled.sweep("k3", {"rate": [0, 1]}, "runs/rates", agent="Perfect", games=20)
        >>> [point["misjudged"] for point in found.points]
        [0, 14]
    """
    folder, board, axes = user_path(out), load_board(board), read_axes(vary)
    points, recorded = grid(axes, board, truth, approx, agent), Recorded(folder, Sweep.kind)
    seeds = seeds_for(seeds, games, seed, points[0].agent.startswith("AZ"), recorded)
    training = TrainingOptions(preset, iterations, settings=read_settings(settings))
    compute, shares = checked_compute(workers, device), split(games, None, seeds)
    shared = Shared(
        folder, recorded, referee, referee_draws, rules, shares, sample, seed, training, compute
    )
    stored = [each.get("training") for each in recorded.settings.get("points", [])]
    makers = [
        partial(PointTrial, point, shared, own)
        for point, own in zip(points, chain(stored, repeat(None)), strict=False)
    ]
    trials = [make() for make in makers]
    referees = [trial.referee.identity for trial in trials]
    identity = {"kind": Sweep.kind, "axes": [*axes.items()], "games": games, "seed": seed}
    identity |= {"seeds": seeds, "points": [trial.identity for trial in trials]}
    identity[STORED_AS] = digest(referees) if any(referees) else None

    def run() -> Sweep:
        with run_folder(folder, identity):
            found = run_shards(
                lambda make: make().run(),  # anew, so that its tables can go
                makers,
                label="Sweep",
                folder=folder / "points",
                disposable=False,
            )
            shutil.rmtree(shared.unfinished, ignore_errors=True)
            first = trials[0].context.board if "board" in axes else board
            about = {"board": first.to_json(), "games": games, "seed": seed, "seeds": seeds}
            result = _result(axes, trials, found, about)
            result.save(folder)
        return result

    steps = [step for trial in trials for step in trial.steps()]
    return Plan([replace(steps[0], note=recorded.note), *steps[1:]], run)


def _result(axes: Axes, trials: list[PointTrial], found: list[Arrays], about: Record) -> Sweep:
    names = distinct_names((trial.judges[1].name, trial.approximation) for trial in trials)
    rows = [trial.row(own, name) for trial, own, name in zip(trials, found, names, strict=True)]
    cautions = dict.fromkeys(caution for trial in trials for caution in trial.cautions)
    about |= {"rules": trials[0].context.rules, "referee": trials[0].referee.about()}
    about |= {"warnings": [*cautions], "release": __version__, "versions": versions()}
    return Sweep(axes, rows, _about=about)
