"""The misjudged share and the loss of strength, over a grid of settings."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tangled import __version__
from tangled.arena.matches import Match
from tangled.arena.ratings import elo_of_lead
from tangled.core import cache, storage
from tangled.core.intervals import mean_result_interval
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.storage import Arrays
from tangled.core.workers import Workers, run_shards
from tangled.game.adjudicator_specs import AdjudicatorLike
from tangled.game.board_files import BoardLike, load_board
from tangled.studies import costs
from tangled.studies.entrants import Reward, enter
from tangled.studies.grids import Point, grid, read_axes
from tangled.studies.judging import compare_in, cost_of_comparison, sample_for
from tangled.studies.results import PlainResult
from tangled.studies.seeds import Replicate, cost_of_run
from tangled.studies.tournaments import Lineup, check_counts
from tangled.studies.training import plan, train_in
from tangled.studies.venue import Venue

_ROLES = ("truth", "approx")
_SHARES = ("share", "share_low", "share_high", "estimated_loss")


@dataclass(frozen=True)
class Sweep(PlainResult):
    axes: dict[str, list]
    points: list[Record] = field(repr=False)


class _Trial:
    """One point: two twins that differ only in their reward, and Random."""

    def __init__(self, point: Point, folder: Path, options: Record) -> None:
        self._options = options
        self.venue = Venue(point.board, options["rules"], options["workers"], options["device"])
        self.judges = [self.venue.adjudicator(each) for each in (options["truth"], point.approx)]
        self._sample = sample_for(self.judges, options["sample"])
        self._plan = plan(
            [self.venue], self.judges, options["preset"], iterations=options["iterations"]
        )
        # Points that share a reward share its network.
        self._rewards = {
            role: Reward(judge, folder / "networks" / digest(self.venue.identity, judge.identity))
            for role, judge in zip(_ROLES, self.judges, strict=True)
        }
        names = [*map(point.agent.format, _ROLES), "Random"]
        self._entrants = enter(self.venue, names, self._rewards)
        self.kind = self._entrants[0].kind
        self._trains = self._entrants[0].trained_here
        self.identity = self.venue.identity | {
            "judges": [digest(judge.identity) for judge in self.judges],
            "agent": self.kind,
            "sample": self._sample,
            "training": self._plan.identity if self._trains else None,
        }

    def cost(self) -> Iterator[costs.Demand]:
        run = Replicate(
            self._options["seed"], self._rewards, self._entrants, self._options["games"]
        )
        yield from cost_of_comparison(self.judges, self._sample, run.seed)
        yield from cost_of_run(self.venue, run, self._plan, self.judges[0])

    def run(self) -> Arrays:
        venue, seed = self.venue, self._options["seed"]
        true, rough = (venue.game(judge).adjudicator or judge for judge in self.judges)
        found = compare_in(None, true, rough, self._sample, seed, venue.workers).to_json()
        for reward in self._rewards.values() if self._trains else []:
            train_in(reward.folder, [venue], [reward.adjudicator], self._plan, seed)
        lineup = Lineup(venue, self.judges[0], self._entrants, self._options["games"], seed)
        with cache.unfinished_work(lineup.identity) as folder:
            matches = lineup.play(None, folder, disposable=True).matches
        return {
            "states": np.array([found["states"], found["misjudged"], found["sampled"]]),
            "shares": np.array([found[key] for key in _SHARES]),
            "matches": np.array([[m.wins, m.losses, m.draws, m.distinct_games] for m in matches]),
        }


def sweep(
    board: BoardLike,
    vary: str | Iterable[str] | Mapping[str, Any],
    out: str | Path,
    *,
    truth: AdjudicatorLike = "schrodinger",
    approx: AdjudicatorLike | None = None,
    agent: str = "MCTS[100]",
    games: int = 4000,
    sample: int | None = None,
    preset: str = "default",
    iterations: int | None = None,
    rules: str = "fixed",
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
) -> Sweep:
    """At each point of the grid `vary`, compare the rewards and play the agent under both."""
    folder, board, axes = user_path(out), load_board(board), read_axes(vary)
    check_counts(games, seed)
    points = grid(axes, board, truth, approx, agent)
    options: Record = {"truth": truth, "games": games, "sample": sample, "preset": preset}
    options |= {"iterations": iterations, "rules": rules, "seed": seed}
    options |= {"workers": workers, "device": device}
    trials = [_Trial(point, folder, options) for point in points]
    costs.stop_if_dry(*(trial.cost() for trial in trials))
    identity = {"kind": "sweep", "axes": list(axes.items()), "games": games, "seed": seed}
    with storage.run_folder(folder, identity | {"points": [trial.identity for trial in trials]}):
        found = run_shards(
            lambda point: _Trial(point, folder, options).run(),  # anew, so that its tables can go
            points,
            label="Sweep",
            folder=folder / "points",
            disposable=False,
        )
        rows = [
            point.values
            | {"agent": trial.kind, "adjudicator": trial.judges[1].name}
            | _measures(own)
            for point, trial, own in zip(points, trials, found, strict=True)
        ]
        about = {"board": board.to_json(), "rules": trials[0].venue.rules, "games": games}
        about |= {"referee": trials[0].judges[0].about(), "seed": seed, "release": __version__}
        result = Sweep(axes, rows, _about=about)
        _write(folder, result.to_json())
    return result


def _measures(found: Arrays) -> Record:
    states, misjudged, sampled = found["states"].tolist()
    record = {"states": states, "misjudged": misjudged, "sampled": bool(sampled)}
    record |= dict(zip(_SHARES, found["shares"].tolist(), strict=True))
    twins, true, rough = (Match("", "", *counts) for counts in found["matches"].tolist())
    leads = {key: lead / 2 for key, lead in _mean_result("loss", twins).items()}
    return (
        record
        | leads
        | {key.replace("loss", "elo"): elo_of_lead(lead) for key, lead in leads.items()}
        | {key: getattr(twins, key) for key in ("wins", "losses", "draws", "distinct_games")}
        | {"repeats": twins.repeats}
        | _mean_result("vs_random", rough)
        | _mean_result("truth_vs_random", true)
    )


def _mean_result(name: str, match: Match) -> Record:
    copies = match.games / (match.distinct_games or 1) if match.repeats else 1  # they count once
    low, high = mean_result_interval(*(n / copies for n in (match.wins, match.losses, match.games)))
    mean = (match.wins - match.losses) / match.games
    return {name: mean, f"{name}_low": low, f"{name}_high": high}


def _write(folder: Path, data: Record) -> None:
    from tangled.views import figures, sweeps

    rows = [row | {"referee": data["referee"]["name"]} for row in data["points"]]
    storage.write_csv(folder / "sweep.csv", rows, list(rows[0]))
    storage.write_json(folder / "results.json", storage.stamped("results", data))
    figures.save(sweeps.sweep_figure(data), folder / "sweep.png")
