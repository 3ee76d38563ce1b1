"""The paper's experiment: how much weaker are agents whose reward is an approximation?"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tangled import __version__
from tangled.arena.ratings import elo_of_lead, games_needed
from tangled.core import storage
from tangled.core.errors import TangledError
from tangled.core.seeding import digest
from tangled.core.storage import Record
from tangled.game.adjudicator import Adjudicator
from tangled.game.adjudicator_specs import AdjudicatorLike, short_name
from tangled.game.board_files import BoardLike
from tangled.game.tables import Table
from tangled.studies.entrants import Entrant, Reward, enter
from tangled.studies.judging import Comparison, compare_in, have_tables, judge_resumably, sample_for
from tangled.studies.tournaments import Lineup, Tournament, check_counts, write_tables
from tangled.studies.training import Training, plan, train_in
from tangled.studies.venue import Venue

_GAMES, _GAMES_WITHOUT_TABLES = 4000, 200


@dataclass(frozen=True)
class Experiment:
    report: Path
    comparison: Comparison
    tournament: Tournament = field(repr=False)
    training: dict[str, Training] = field(repr=False)  # by the reward's short name
    gaps: list[Record]
    reached: Record = field(repr=False)
    _about: Record = field(repr=False)

    def to_json(self) -> Record:
        return {
            **self.comparison.to_json(),
            **self.tournament.to_json(),
            "gaps": self.gaps,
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
    rules: str = "fixed",
    draw_reward: float = 0.0,
    seed: int = 0,
    workers: int = 1,
) -> Experiment:
    """Compare two adjudicators, train on each, play under the truth, and report in `out`."""
    folder, venue = Path(out).expanduser(), Venue(board, rules, workers)
    judges = venue.adjudicator(truth), venue.adjudicator(approx)
    names = _short_names(*judges)
    rewards = {
        name: Reward(judge, folder / role)
        for name, judge, role in zip(names, judges, ("truth", "approx"), strict=True)
    }
    tabled = have_tables(judges)
    entrants = enter(venue, _default_agents(names, tabled) if agents is None else agents, rewards)
    games = (_GAMES if tabled else _GAMES_WITHOUT_TABLES) if games is None else games
    sample = sample_for(judges, sample)
    check_counts(games, seed)
    settings, budget = plan(venue, preset, draw_reward, iterations, minutes)
    identity = {
        "kind": "experiment",
        **venue.identity,
        "truth": judges[0].identity,
        "approx": judges[1].identity,
        "agents": [entrant.name for entrant in entrants],
        "games": games,
        "sample": sample,
        "training": asdict(settings) | asdict(budget),
        "seed": seed,
    }
    with storage.run_folder(folder, identity):
        true, rough = (venue.game(judge).adjudicator or judge for judge in judges)
        comparison = compare_in(folder / "sample", true, rough, sample, seed, workers)
        training = {
            name: train_in(own.folder, venue, own.adjudicator, settings, budget, seed, judges[0])
            for name, own in rewards.items()
            if any(entrant.reward is own and entrant.kind.startswith("AZ") for entrant in entrants)
        }
        lineup = Lineup(venue, judges[0], entrants, games, seed)
        anchor = _anchor(entrants, rewards[names[1]])
        played = lineup.play(anchor, folder / "games" / digest(lineup.identity), disposable=False)
        result = Experiment(
            folder / "report.html",
            comparison,
            played,
            training,
            _gaps(played, entrants, *rewards.values()),
            _reached(played, rough, workers),
            {"short_names": names, "preset": preset.strip().lower(), "release": __version__},
        )
        _write(folder, result)
    return result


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
    played: Tournament, entrants: list[Entrant], truth: Reward, approx: Reward
) -> list[Record]:
    """For each two agents that differ only in their reward, how far the truth's stands ahead."""
    twins = {
        entrant.kind: entrant.name for entrant in reversed(entrants) if entrant.reward is approx
    }
    gaps = []
    for entrant in entrants:
        if entrant.reward is truth and (twin := twins.pop(entrant.kind, None)):
            gap = played.ratings.gap(entrant.name, twin)
            match = next(
                m for m in played.matches if {m.player, m.opponent} == {entrant.name, twin}
            )
            wins, losses = (match.wins, match.losses)[:: 1 if match.opponent == twin else -1]
            needed = games_needed(abs(gap.elo), len(entrants)) if abs(gap.elo) > 0.01 else None
            gaps.append(
                {"kind": entrant.kind, "player": entrant.name, "opponent": twin, **gap._asdict()}
                | {"wins": wins, "losses": losses, "draws": match.draws, "games_needed": needed}
            )
    return gaps


def _reached(played: Tournament, approx: Adjudicator, workers: int) -> Record:
    """How often the approximation misjudges the terminal states that the games ended in."""
    game, seatings = played._game, played._played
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
    if result.gaps:
        storage.write_csv(folder / "gaps.csv", result.gaps, list(result.gaps[0]))
    storage.write_json(folder / "results.json", storage.stamped("results", data))
    storage.write_text(result.report, experiment_report(data))
