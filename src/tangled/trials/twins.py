"""The twin trial: agents that differ only in their reward play, and a referee decides.

Every study that plays for a gap goes through it, on Tangled or on a user's own game.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tangled.agents.context import Context
from tangled.agents.contract import AgentSpec, NamedReward
from tangled.agents.specs import parse_agents
from tangled.arena.gaps import Gap, gap_of
from tangled.arena.matches import Match
from tangled.arena.ratings import Ratings, rate, with_replicates
from tangled.core.elo import ONE_SEED
from tangled.core.errors import TangledError, require_count
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.store.runs import Recorded
from tangled.trials.referees import STORED_AS, Referee
from tangled.trials.round_robins import RoundRobin, Share, Tournament, check_counts, games_step
from tangled.trials.steps import Step
from tangled.trials.training import Training, train_in
from tangled.trials.training_plans import TrainingPlan

USUAL_SEEDS, _MOST_SEEDS = 3, 20


def seeds_for(given: int | None, games: int, seed: int, trains: bool, recorded: Recorded) -> int:
    """How many networks each reward trains. Each seed needs a game in each seat."""
    check_counts(games, seed)
    seeds = recorded.choose("seeds", given, max(min(USUAL_SEEDS, games // 2), 1) if trains else 1)
    require_count("seeds", seeds, most=_MOST_SEEDS)
    if seeds > 1 and games < 2 * seeds:
        raise TangledError(f"each seed needs a game in each seat: play at least {2 * seeds} games")
    return seeds


def split(games: int, others: int | None, seeds: int) -> list[Share]:
    """Each seed's games a pair. They are even where they can be, so that the seats are."""

    def parts(total: int) -> list[int]:
        even = [2 * len(part) for part in np.array_split(np.arange(total // 2), seeds)]
        return [*even[:-1], even[-1] + total % 2]

    each = [*map(Share, parts(games), parts(others) if others else [None] * seeds)]
    return [share._replace(earlier=tuple(each[:number])) for number, share in enumerate(each)]


@dataclass(frozen=True)
class Replicate:
    """The agents with the networks of one training seed."""

    seed: int
    rewards: Mapping[str, NamedReward]  # by short name, the truth first
    specs: list[AgentSpec]
    share: Share

    @property
    def to_train(self) -> dict[str, NamedReward]:
        used = [spec.reward for spec in self.specs if spec.trained_here]
        return {name: own for name, own in self.rewards.items() if own in used}

    @property
    def twins(self) -> list[tuple[AgentSpec, AgentSpec]]:
        """One pair of each kind, with the truth's agent first."""
        truth = next(iter(self.rewards.values()))
        found: dict[str, tuple[AgentSpec, AgentSpec]] = {}
        for spec in (each for each in self.specs if each.reward is truth):
            if twin := next(filter(spec.is_twin_of, self.specs), None):
                found.setdefault(spec.kind, (spec, twin))
        return [*found.values()]


def replicates(
    context: Context,
    rewards: Mapping[str, NamedReward],
    agents: Any,
    shares: list[Share],
    seed: int,
) -> list[Replicate]:
    """`rewards` have the first seed's folders, and a later seed adds its number to their names."""
    found = []
    for own_seed, share in enumerate(shares, seed):
        ending = f"-{own_seed}" if share.earlier else ""
        own = {
            name: replace(each, folder=each.folder.with_name(each.folder.name + ending))
            for name, each in rewards.items()
        }
        found.append(Replicate(own_seed, own, parse_agents(context, agents, own), share))
    return found


@dataclass(frozen=True)
class Outcome:
    """What a trial found."""

    tournament: Tournament  # of all seeds' games
    by_seed: list[Tournament]
    trained: list[dict[str, Training]]  # for each seed, by the reward's short name
    gaps: list[Gap]


@dataclass(frozen=True)
class TwinTrial:
    """A trial whose input is checked, and whose defaults are filled in."""

    context: Context
    referee: Referee
    training: TrainingPlan
    runs: list[Replicate]
    with_curves: bool = True  # the referee also judges each network as it learns

    @property
    def judges(self) -> list[Reward]:
        """The truth, and the approximation."""
        return [own.judge for own in self.runs[0].rewards.values()]

    @property
    def identity(self) -> Record:
        """All that it rests on, beside the game and the two rewards."""
        shares = [run.share for run in self.runs]
        return {
            STORED_AS: self.referee.identity,
            "agents": [spec.name for spec in self.runs[0].specs],
            "games": sum(share.games for share in shares),
            "other_games": sum(share.others or 0 for share in shares) or None,
            "training": self.training.identity,
            "seed": self.runs[0].seed,
            "seeds": len(self.runs),
        }

    @property
    def games(self) -> int:
        """Of all pairs together."""
        return sum(sum(run.share.by_pair(run.specs).values()) for run in self.runs)

    @property
    def cautions(self) -> list[str]:
        one_seed = len(self.runs) == 1 and any(a.trained_here for a, _ in self.runs[0].twins)
        return [ONE_SEED] * one_seed

    @property
    def _watcher(self) -> Reward | None:
        return self.referee.draws[0] if self.with_curves else None

    def steps(self) -> Iterable[Step]:
        for run in self.runs:
            for own in run.to_train.values():
                step = self.training.step([self.context], [own.judge], self._watcher)
                yield replace(step, training={**(step.training or {}), "seeds": len(self.runs)})
            yield games_step(self.context, self.referee, run.specs, run.share)

    def run(self, folder: Path, anchor: str | None = None) -> Outcome:
        """The games are kept in `folder`, and the networks in their rewards' own."""
        context, first = self.context, self.runs[0]
        trained = [
            {
                name: train_in(
                    own.folder, [context], [own.judge], self.training, run.seed, self._watcher
                )
                for name, own in run.to_train.items()
            }
            for run in self.runs
        ]
        by_seed = [self.play(run.specs, run.share, folder, anchor) for run in self.runs]
        whole = by_seed[0].with_games([each.seatings for each in by_seed])
        matches = [each.matches for each in by_seed]
        ratings = pooled_ratings(whole.ratings, matches, first.specs)
        ratings.warnings.extend(self.cautions)
        gaps = gaps_of(first, whole.matches, ratings, matches)
        return Outcome(replace(whole, ratings=ratings), by_seed, trained, gaps)

    def play(
        self, specs: list[AgentSpec], share: Share, folder: Path, anchor: str | None = None
    ) -> Tournament:
        games = RoundRobin(self.context, self.referee, specs, share, self.runs[0].seed)
        return games.play_in(folder, anchor)


def pooled_ratings(whole: Ratings, by_seed: list[list[Match]], specs: list[AgentSpec]) -> Ratings:
    """`whole`, where the intervals of trained agents also cover the spread between the seeds."""
    trained = [spec.name for spec in specs if spec.trained_here]
    return with_replicates(whole, [rate(own, whole.anchor) for own in by_seed], trained)


def gaps_of(
    run: Replicate, matches: list[Match], ratings: Ratings, by_seed: list[list[Match]]
) -> list[Gap]:
    """For each pair of twins, from the `matches` of all seeds together and of each."""
    return [
        gap_of(a.kind, (a.name, b.name), matches, ratings, by_seed if a.trained_here else None)
        for a, b in run.twins
    ]
