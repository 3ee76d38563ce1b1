"""An experiment's agents under several training seeds: one tournament each, and their twins."""

from dataclasses import dataclass
from itertools import combinations
from math import hypot
from pathlib import Path

from tangled.arena.matches import pool_games
from tangled.arena.ratings import Ratings, rate, with_replicates
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator
from tangled.studies.agents.contract import AgentSpec, NamedReward
from tangled.studies.context import BoardContext
from tangled.studies.plans import Step
from tangled.studies.tournaments import RoundRobin, Tournament, games_step
from tangled.studies.training_plans import TrainingPlan


@dataclass(frozen=True)
class Replicate:
    """The agents with the networks of one seed."""

    seed: int
    rewards: dict[str, NamedReward]
    specs: list[AgentSpec]
    games: int  # its share of the games of each pair
    fewer: int | None = None  # and of those pairs that give no gap, if they play fewer

    @property
    def twin_games(self) -> int:
        """Between two seeds of one agent."""
        return self.fewer or self.games

    @property
    def to_train(self) -> dict[str, NamedReward]:
        used = [spec.reward for spec in self.specs if spec.trained_here]
        return {name: own for name, own in self.rewards.items() if own in used}

    def steps(self, context: BoardContext, plan: TrainingPlan, referee: Adjudicator) -> list[Step]:
        steps = [plan.step([context], [own.adjudicator], referee) for own in self.to_train.values()]
        return [*steps, games_step(context, referee, self.specs, self.games, self.fewer)]


def pooled(tournaments: list[Tournament]) -> Tournament:
    """All their games as one tournament, whose intervals cover the spread between them."""
    first = tournaments[0]
    if len(tournaments) == 1:
        return first
    pairs = [(match.player, match.opponent) for match in first.matches]
    matches, played = pool_games(pairs, [each.seatings for each in tournaments])
    ratings = with_replicates(rate(matches, first.ratings.anchor), [t.ratings for t in tournaments])
    return Tournament(matches, ratings, first.referee, first.seed, first.game, played)


def twins_of(runs: list[Replicate], place: int) -> list[AgentSpec]:
    """One agent, with the network of each seed."""
    return [run.specs[place].named(f"seed {run.seed}") for run in runs]


def twins(
    context: BoardContext,
    referee: Adjudicator,
    runs: list[Replicate],
    ratings: list[Ratings],
    folder: Path,
) -> list[Record]:
    """For each two seeds of one trained agent: the gap of their ratings, and their own match."""
    records = []
    for place, spec in enumerate(runs[0].specs):
        if len(runs) == 1 or not spec.trained_here:
            continue
        games = RoundRobin(
            context, referee, twins_of(runs, place), runs[0].twin_games, runs[0].seed
        )
        matches = games.play_in(folder).matches
        for (a, b), match in zip(combinations(range(len(runs)), 2), matches, strict=True):
            ours, theirs = ratings[a][spec.name], ratings[b][spec.name]
            gap, reach = (
                ours.elo - theirs.elo,
                hypot(ours.high - ours.elo, theirs.high - theirs.elo),
            )
            records.append(
                {"agent": spec.name, "seed": runs[a].seed, "other_seed": runs[b].seed}
                | {"elo": gap, "low": gap - reach, "high": gap + reach}
                | {"wins": match.wins, "losses": match.losses, "draws": match.draws}
            )
    return records
