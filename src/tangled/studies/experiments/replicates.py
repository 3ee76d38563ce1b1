"""An experiment's agents under several training seeds: one tournament each, and their twins."""

from dataclasses import dataclass, replace
from itertools import combinations
from math import hypot
from pathlib import Path

from tangled.arena.ratings import Ratings, with_replicates
from tangled.core.records import Record
from tangled.studies.agents.contract import AgentSpec, NamedReward
from tangled.studies.context import BoardContext
from tangled.studies.plans import Step
from tangled.studies.referees import Referee
from tangled.studies.round_robins import RoundRobin, Tournament, games_step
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

    def steps(self, context: BoardContext, plan: TrainingPlan, referee: Referee) -> list[Step]:
        judge = referee.draws[0]  # of the learning curves
        steps = [plan.step([context], [own.adjudicator], judge) for own in self.to_train.values()]
        return [*steps, games_step(context, referee, self.specs, self.games, self.fewer)]


def pooled(tournaments: list[Tournament], specs: list[AgentSpec]) -> Tournament:
    """All their games as one tournament. Trained agents' intervals cover the spread of seeds."""
    if len(tournaments) == 1:
        return tournaments[0]
    whole = tournaments[0].with_games([each.seatings for each in tournaments])
    trained = [spec.name for spec in specs if spec.trained_here]
    ratings = with_replicates(whole.ratings, [each.ratings for each in tournaments], trained)
    return replace(whole, ratings=ratings)


def twins_of(runs: list[Replicate], place: int) -> list[AgentSpec]:
    """One agent, with the network of each seed."""
    return [run.specs[place].named(f"seed {run.seed}") for run in runs]


def twins(
    context: BoardContext,
    referee: Referee,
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
