"""An experiment's agents under several training seeds: one tournament each, and their twins."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import hypot
from pathlib import Path

from tangled.arena.matches import pool_games
from tangled.arena.ratings import Ratings, rate, with_replicates
from tangled.core.records import Record
from tangled.game.adjudicator import Adjudicator
from tangled.studies import costs
from tangled.studies.entrants import Entrant, Reward
from tangled.studies.tournaments import Lineup, Tournament
from tangled.studies.training import Plan
from tangled.studies.venue import Venue


@dataclass(frozen=True)
class Replicate:
    """The agents with the networks of one seed."""

    seed: int
    rewards: dict[str, Reward]
    entrants: list[Entrant]
    games: int  # its share of the games of each pair

    @property
    def to_train(self) -> dict[str, Reward]:
        used = [entrant.reward for entrant in self.entrants if entrant.trained_here]
        return {name: own for name, own in self.rewards.items() if own in used}


def cost_of_run(
    venue: Venue, run: Replicate, plan: Plan, referee: Adjudicator
) -> Iterator[costs.Demand]:
    env = venue.unrewarded
    for own in run.to_train.values():
        yield from costs.of_training(env, own.adjudicator, referee, plan.settings, plan.budget)
    yield from costs.of_games(env, referee, run.entrants, run.games)


def pooled(tournaments: list[Tournament]) -> Tournament:
    """All their games as one tournament, whose intervals cover the spread between them."""
    first = tournaments[0]
    if len(tournaments) == 1:
        return first
    pairs = [(match.player, match.opponent) for match in first.matches]
    matches, played = pool_games(pairs, [each.seatings for each in tournaments])
    ratings = with_replicates(rate(matches, first.ratings.anchor), [t.ratings for t in tournaments])
    return Tournament(matches, ratings, first.referee, first.seed, first.game, played)


def twins(
    venue: Venue, referee: Adjudicator, runs: list[Replicate], ratings: list[Ratings], folder: Path
) -> list[Record]:
    """For each two seeds of one trained agent: the gap of their ratings, and their own match."""
    records = []
    for place, entrant in enumerate(runs[0].entrants):
        if len(runs) == 1 or not entrant.trained_here:
            continue
        rivals = [run.entrants[place].named(f"seed {run.seed}") for run in runs]
        lineup = Lineup(venue, referee, rivals, runs[0].games, runs[0].seed)
        matches = lineup.play_in(folder).matches
        for (a, b), match in zip(combinations(range(len(runs)), 2), matches, strict=True):
            ours, theirs = ratings[a][entrant.name], ratings[b][entrant.name]
            gap, reach = (
                ours.elo - theirs.elo,
                hypot(ours.high - ours.elo, theirs.high - theirs.elo),
            )
            records.append(
                {"agent": entrant.name, "seed": runs[a].seed, "other_seed": runs[b].seed}
                | {"elo": gap, "low": gap - reach, "high": gap + reach}
                | {"wins": match.wins, "losses": match.losses, "draws": match.draws}
            )
    return records
