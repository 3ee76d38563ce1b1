"""The paper's experiment: how much weaker are agents whose reward is an approximation?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tangled import __version__
from tangled.arena.ratings import Ratings, elo_of_lead, games_needed, lead_of_elo
from tangled.core import storage
from tangled.core.errors import TangledError, require_count
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicator import Adjudicator
from tangled.game.adjudicator_specs import AdjudicatorLike, short_name
from tangled.game.board_files import BoardLike
from tangled.game.tables import Table
from tangled.studies import costs
from tangled.studies.entrants import Entrant, Reward, enter
from tangled.studies.judging import (
    Comparison,
    compare_in,
    cost_of_comparison,
    have_tables,
    judge_resumably,
    sample_for,
)
from tangled.studies.seeds import Replicate, cost_of_run, pooled, twins
from tangled.studies.tournaments import Lineup, Tournament, check_counts, write_tables
from tangled.studies.training import Plan, Training, plan, train_in
from tangled.studies.venue import Venue

_GAMES, _GAMES_WITHOUT_TABLES = 4000, 1000
_MOST_SEEDS = 20


@dataclass(frozen=True)
class Experiment:
    report: Path
    comparison: Comparison
    tournament: Tournament = field(repr=False)
    training: dict[str, Training] = field(repr=False)  # the first seed's, by short name
    gaps: list[Record]
    twins: list[Record] = field(repr=False)
    reached: Record = field(repr=False)
    _about: Record = field(repr=False)

    def to_json(self) -> Record:
        return {
            **self.comparison.to_json(),
            **self.tournament.to_json(),
            "gaps": self.gaps,
            "twins": self.twins,
            "estimated_gap": elo_of_lead(self.comparison.estimated_loss),
            "reached": self.reached,
            "training": {name: run.to_json() for name, run in self.training.items()},
            **self._about,
        }


def experiment(
    board: BoardLike,
    out: str | Path,
    *,
    truth: AdjudicatorLike = "schrodinger",
    approx: AdjudicatorLike = "sa",
    agents: Iterable[Any] | None = None,
    games: int | None = None,
    sample: int | None = None,
    preset: str = "default",
    iterations: int | None = None,
    minutes: float | None = None,
    adjudications: int | None = None,
    rules: str = "fixed",
    draw_reward: float = 0.0,
    seed: int = 0,
    seeds: int = 1,
    workers: Workers = 1,
    device: str = "cpu",
) -> Experiment:
    """Compare two adjudicators, train on each, play under the truth, and report in `out`."""
    folder, venue = user_path(out), Venue(board, rules, workers, device)
    judges = venue.adjudicator(truth), venue.adjudicator(approx)
    names = _short_names(*judges)
    tabled = have_tables(judges)
    agents = _default_agents(names, tabled) if agents is None else agents
    agents = list(agents) if isinstance(agents, Iterator) else agents  # each seed reads them
    games = (_GAMES if tabled else _GAMES_WITHOUT_TABLES) if games is None else games
    sample = sample_for(judges, sample)
    check_counts(games, seed)
    require_count("seeds", seeds, most=_MOST_SEEDS)
    if seeds > 1 and games < 2 * seeds:
        raise TangledError(f"each seed needs a game in each seat: play at least {2 * seeds} games")
    chosen = plan([venue], judges, preset, draw_reward, iterations, minutes, adjudications)
    runs = []
    for number, share in enumerate(_shares(games, seeds)):
        ending = f"-{seed + number}" if number else ""
        rewards = {
            name: Reward(judge, folder / f"{role}{ending}")
            for name, judge, role in zip(names, judges, ("truth", "approx"), strict=True)
        }
        runs.append(Replicate(seed + number, rewards, enter(venue, agents, rewards), share))
    rewards, entrants = runs[0].rewards, runs[0].entrants
    identity = {
        "kind": "experiment",
        **venue.identity,
        "truth": judges[0].identity,
        "approx": judges[1].identity,
        "agents": [entrant.name for entrant in entrants],
        "games": games,
        "sample": sample,
        "training": chosen.identity,
        "seed": seed,
        "seeds": seeds if seeds > 1 else None,
    }
    costs.stop_if_dry(
        cost_of_comparison(judges, sample, seed),
        *(cost_of_run(venue, run, chosen, judges[0]) for run in runs),
        *(
            costs.of_games(venue.unrewarded, judges[0], [entrant] * seeds, runs[0].games)
            for entrant in entrants
            if entrant.trained_here and seeds > 1  # its twins
        ),
        [costs.Demand(judges[1], games * len(entrants) * (len(entrants) - 1) / 2, 1)],  # `_reached`
    )
    with storage.run_folder(folder, identity):
        true, rough = (venue.game(judge).adjudicator or judge for judge in judges)
        comparison = compare_in(folder / "sample", true, rough, sample, seed, workers)
        trained = [_train(venue, run, chosen, judges[0]) for run in runs]
        anchor = _anchor(entrants, rewards[names[1]])
        each = [
            Lineup(venue, judges[0], run.entrants, run.games, run.seed).play_in(
                folder / "games", anchor
            )
            for run in runs
        ]
        played, ratings = pooled(each), [tournament.ratings for tournament in each]
        about: Record = {"short_names": names, "preset": chosen.preset, "release": __version__}
        about["seeds"] = [run.seed for run in runs]
        about["training_by_seed"] = {
            name: [own[name].to_json() for own in trained] for name in trained[0]
        }
        result = Experiment(
            folder / "report.html",
            comparison,
            played,
            trained[0],
            _gaps(played, ratings, entrants, *rewards.values()),
            twins(venue, judges[0], runs, ratings, folder / "games"),
            _reached(played, rough, workers),
            about,
        )
        _write(folder, result)
    return result


def _shares(games: int, seeds: int) -> list[int]:
    """Each seed's games a pair. They are even where they can be, so that the seats are."""
    shares = [2 * len(part) for part in np.array_split(np.arange(games // 2), seeds)]
    return [*shares[:-1], shares[-1] + games % 2]


def _train(venue: Venue, run: Replicate, chosen: Plan, truth: Adjudicator) -> dict[str, Training]:
    return {
        name: train_in(own.folder, [venue], [own.adjudicator], chosen, run.seed, truth)
        for name, own in run.to_train.items()
    }


def _short_names(truth: Adjudicator, approx: Adjudicator) -> list[str]:
    if truth.identity == approx.identity:
        raise TangledError(f"the truth and the approximation are both {truth.name}: change one")
    for names in ([short_name(truth), short_name(approx)], [truth.name, approx.name]):
        if names[0].casefold() != names[1].casefold():
            return names
    return [f"{truth.name}-truth", f"{approx.name}-approx"]


def _default_agents(names: list[str], tabled: bool) -> list[str]:
    kinds = ["MCTS[10", "MCTS[100", "AZ[10", "AZ[100"] if tabled else ["AZ[100"]
    return ["Random", *(f"{kind},{name}]" for kind in kinds for name in reversed(names))]


def _anchor(entrants: list[Entrant], approx: Reward) -> str:
    """As in the paper: the approximation's MCTS[100], or else Random, or else the first."""
    names = [e.name for e in entrants if e.kind == "MCTS[100]" and e.reward is approx]
    return [*names, *(e.name for e in entrants if e.name == "Random"), entrants[0].name][0]


def _gaps(
    played: Tournament,
    by_seed: list[Ratings],
    entrants: list[Entrant],
    truth: Reward,
    approx: Reward,
) -> list[Record]:
    """For each two agents that differ only in their reward, how far the truth's stands ahead."""
    others = {
        entrant.kind: entrant.name for entrant in reversed(entrants) if entrant.reward is approx
    }
    gaps = []
    for entrant in entrants:
        if entrant.reward is truth and (twin := others.pop(entrant.kind, None)):
            gap = played.ratings.gap(entrant.name, twin)
            match = next(
                m for m in played.matches if {m.player, m.opponent} == {entrant.name, twin}
            )
            wins, losses = (match.wins, match.losses)[:: 1 if match.opponent == twin else -1]
            needed = games_needed(abs(gap.elo), len(entrants)) if abs(gap.elo) > 0.01 else None
            ends = {"corruption": gap.elo, "low": gap.low, "high": gap.high}
            gaps.append(
                {"kind": entrant.kind, "player": entrant.name, "opponent": twin, **gap._asdict()}
                | {"wins": wins, "losses": losses, "draws": match.draws, "games_needed": needed}
                | {f"implied_{key}": lead_of_elo(elo) for key, elo in ends.items()}
                | {"by_seed": [ratings.gap(entrant.name, twin).elo for ratings in by_seed]}
            )
    return gaps


def _reached(played: Tournament, approx: Adjudicator, workers: Workers) -> Record:
    """How often the approximation misjudges the terminal states that the games ended in."""
    game, seatings = played.game, played.seatings
    finals = np.concatenate([games.final_states for games in seatings])
    states, ends = np.unique(finals, axis=0, return_inverse=True)
    colors, owners = game.colors(states), game.owners(states) if game.rules == "claim" else None
    if isinstance(approx, Table):
        said = approx.winners(colors, owners)
    else:
        said = judge_resumably(approx, colors, owners, workers=workers).winners
    wrong = said[ends] != np.concatenate([games.rewards for games in seatings])
    sizes = [len(games.rewards) for games in seatings]
    shares = {
        name: float(wrong[np.repeat([name in (g.first, g.second) for g in seatings], sizes)].mean())
        for name in played.ratings.players
    }
    return {
        "games": len(wrong),
        "misjudged": int(wrong.sum()),
        "share": float(wrong.mean()),
        "distinct_states": len(states),
        "distinct_misjudged": len(np.unique(ends[wrong])),
        "share_by_player": shares,
    }


def _write(folder: Path, result: Experiment) -> None:
    from tangled.views.report import experiment_report

    data = result.to_json()
    write_tables(folder, result.tournament)
    confusion = [{"truth": winner, **row} for winner, row in data["confusion"].items()]
    storage.write_csv(folder / "confusion.csv", confusion, list(confusion[0]))
    for name, rows in ("gaps", result.gaps), ("twins", result.twins):
        if rows:
            storage.write_csv(folder / f"{name}.csv", rows, [k for k in rows[0] if k != "by_seed"])
    storage.write_json(folder / "results.json", storage.stamped("results", data))
    storage.write_text(result.report, experiment_report(data))
