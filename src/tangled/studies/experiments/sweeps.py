"""The misjudged share and the loss of strength, over a grid of settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np

from tangled import __version__
from tangled.arena.matches import Match
from tangled.arena.ratings import elo_of_lead
from tangled.core import cache, storage
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.storage import Arrays
from tangled.core.versions import versions
from tangled.core.workers import Compute, Workers, run_shards
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.learn.settings import read_settings
from tangled.studies.agents.agent_specs import parse_agents
from tangled.studies.agents.contract import NamedReward
from tangled.studies.comparisons import compare_in, comparison_step, sample_for
from tangled.studies.context import BoardContext, checked_compute
from tangled.studies.experiments.grids import Axes, Point, grid, read_axes
from tangled.studies.experiments.noise_floor import (
    noise_floor,
    noise_floor_steps,
    under_own_samples,
)
from tangled.studies.experiments.replicates import Replicate
from tangled.studies.plans import Plan, Step, study
from tangled.studies.referees import STORED_AS, choose_referee
from tangled.studies.results import PlainResult
from tangled.studies.round_robins import RoundRobin, check_counts
from tangled.studies.timing import seconds_per_state
from tangled.studies.training import train_in
from tangled.studies.training_plans import TrainingOptions, plan_training

_ROLES = ("truth", "approx")
_SHARES = ("share", "share_low", "share_high", "estimated_loss")


@dataclass(frozen=True)
class Sweep(PlainResult):
    """What `sweep` returns."""

    kind = "sweep"

    axes: dict[str, list]
    points: list[Record] = field(repr=False)


@dataclass(frozen=True)
class _Shared:
    """What all the points of a sweep have in common."""

    folder: Path
    referee: AdjudicatorLike | None
    referee_draws: int | None
    rules: str
    games: int
    sample: int | None
    seed: int
    training: TrainingOptions
    compute: Compute


class _Trial:
    """One point: two twins that differ only in their reward, and Random."""

    def __init__(self, point: Point, shared: _Shared, stored_training: Record | None) -> None:
        self._shared, self.values, folder = shared, point.values, shared.folder
        self.context = BoardContext(point.board, shared.rules, shared.compute, folder=folder)
        self.judges = [self.context.adjudicator(each) for each in (point.truth, point.approx)]
        self.referee = choose_referee(
            self.context, self.judges[0], shared.referee, shared.referee_draws, shared.seed, folder
        )
        self._sample = sample_for(self.judges, shared.sample)
        self._plan = plan_training([self.context], self.judges, shared.training, stored_training)
        # Points that share a reward share its network.
        self._rewards = {
            role: NamedReward(
                judge, folder / "networks" / digest(self.context.identity, judge.identity)
            )
            for role, judge in zip(_ROLES, self.judges, strict=True)
        }
        names = [*map(point.agent.format, _ROLES), "Random"]
        self._specs = parse_agents(self.context, names, self._rewards)
        self.kind, self.cautions = self._specs[0].kind, self.referee.cautions(self._specs)
        self._trains = self._specs[0].trained_here
        self.identity = self.context.identity | {
            "judges": [digest(judge.identity) for judge in self.judges],
            "agent": self.kind,
            "sample": self._sample,
            "training": self._plan.identity if self._trains else None,
        }

    def about(self) -> Record:
        rewards = {role: own.adjudicator.about() for role, own in self._rewards.items()}
        return rewards | {"referee": self.referee.about()}

    def steps(self) -> list[Step]:
        run = Replicate(self._shared.seed, self._rewards, self._specs, self._shared.games)
        comparison = comparison_step(self.judges, self._sample, run.seed)
        playing = run.steps(self.context, self._plan, self.referee)
        return [comparison, *playing, *noise_floor_steps(self.referee, 3 * run.games)]

    def run(self) -> Arrays:
        context, seed = self.context, self._shared.seed
        true, rough = (context.game(judge).adjudicator or judge for judge in self.judges)
        found = compare_in(None, true, rough, self._sample, seed, context.workers).to_json()
        for reward in self._rewards.values() if self._trains else []:
            train_in(reward.folder, [context], [reward.adjudicator], self._plan, seed)
        games = RoundRobin(context, self.referee, self._specs, self._shared.games, seed)
        with cache.unfinished_work(games.identity) as folder:
            played = games.play(None, folder, disposable=True)
        matches = played.matches
        kept = {
            "states": np.array([found["states"], found["misjudged"], found["sampled"]]),
            "shares": np.array([found[key] for key in _SHARES]),
            "matches": np.array([[m.wins, m.losses, m.draws, m.distinct_games] for m in matches]),
            "tallies": np.array([match.tallies for match in matches]),
        }
        if (seconds := seconds_per_state(self.judges[1])) is not None:
            kept["seconds"] = np.array([seconds])
        if own := under_own_samples(context, self.referee, played):
            gained = (own.matches[0].mean_result()[0] - matches[0].mean_result()[0]) / 2
            kept["noise"] = np.array([noise_floor(played, own)["share"], gained])
        return kept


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
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `axes`, and `points` with a record for each.

    Example:
        >>> found = tangled.sweep("k3", {"rate": [0, 1]}, "runs/rates", agent="Perfect", games=20)
        >>> [point["misjudged"] for point in found.points]
        [0, 14]
    """
    folder, board, axes = user_path(out), load_board(board), read_axes(vary)
    check_counts(games, seed)
    points = grid(axes, board, truth, approx, agent)
    training = TrainingOptions(preset, iterations, settings=read_settings(settings))
    compute = checked_compute(workers, device)
    shared = _Shared(folder, referee, referee_draws, rules, games, sample, seed, training, compute)
    stored = [each.get("training") for each in storage.stored_run(folder).get("points", [])]
    makers = [
        partial(_Trial, point, shared, own)
        for point, own in zip(points, chain(stored, repeat(None)), strict=False)
    ]
    trials = [make() for make in makers]
    steps = [step for trial in trials for step in trial.steps()]
    return Plan(steps, partial(_sweep, shared, board, axes, makers, trials))


def _sweep(
    shared: _Shared, board: Board, axes: Axes, makers: list[partial[_Trial]], trials: list[_Trial]
) -> Sweep:
    folder, games, seed = shared.folder, shared.games, shared.seed
    identity = {"kind": "sweep", "axes": list(axes.items()), "games": games, "seed": seed}
    referees = [trial.referee.identity for trial in trials]
    identity[STORED_AS] = digest(referees) if any(referees) else None
    with storage.run_folder(folder, identity | {"points": [trial.identity for trial in trials]}):
        found = run_shards(
            lambda make: make().run(),  # anew, so that its tables can go
            makers,
            label="Sweep",
            folder=folder / "points",
            disposable=False,
        )
        rows = [
            trial.values
            | {"agent": trial.kind, "adjudicator": trial.judges[1].name}
            | _measures(own)
            | {"referee": trial.referee.judge.name, "referee_draws": len(trial.referee.draws)}
            | {"adjudicators": trial.about()}
            for trial, own in zip(trials, found, strict=True)
        ]
        about = {"board": board.to_json(), "rules": trials[0].context.rules, "games": games}
        if "board" in axes:
            about["board"] = trials[0].context.board.to_json()
        about |= {"referee": trials[0].referee.about(), "seed": seed, "release": __version__}
        cautions = dict.fromkeys(caution for trial in trials for caution in trial.cautions)
        about |= {"warnings": [*cautions], "versions": versions()}
        result = Sweep(axes, rows, _about=about)
        _write(folder, result.to_json())
    return result


def _measures(found: Arrays) -> Record:
    states, misjudged, sampled = found["states"].tolist()
    record = {"states": states, "misjudged": misjudged, "sampled": bool(sampled)}
    record |= dict(zip(_SHARES, found["shares"].tolist(), strict=True))
    tallies = found.get("tallies", [None] * 3)  # a point stored without them pools the seats
    twins, true, rough = (
        replace(Match("", "", *counts), tallies=own)
        for counts, own in zip(found["matches"].tolist(), tallies, strict=True)
    )
    noise = found["noise"].tolist() if "noise" in found else [None, None]
    leads = {key: lead / 2 for key, lead in _mean_result("loss", twins).items()}
    return (
        record
        | leads
        | {key.replace("loss", "elo"): elo_of_lead(lead) for key, lead in leads.items()}
        | {key: getattr(twins, key) for key in ("wins", "losses", "draws", "distinct_games")}
        | {"repeats": twins.repeats}
        | {"seconds_per_state": float(found["seconds"][0]) if "seconds" in found else None}
        | _mean_result("vs_random", rough)
        | _mean_result("truth_vs_random", true)
        | dict(zip(("noise_share", "noise_loss"), noise, strict=True))
    )


def _mean_result(name: str, match: Match) -> Record:
    return dict(zip((name, f"{name}_low", f"{name}_high"), match.mean_result(), strict=True))


def _write(folder: Path, data: Record) -> None:
    from tangled.views import figures, sweeps

    columns = [key for key in data["points"][0] if key != "adjudicators"]
    storage.write_csv(folder / "sweep.csv", data["points"], columns)
    storage.write_results(folder, data)
    for name, figure in sweeps.sweep_figures(data).items():
        figures.save(figure, folder / f"{name}.png")
