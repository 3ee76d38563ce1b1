"""What a gap must be set against: its learned and its searched part, and the luck of training."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from math import ceil, hypot
from pathlib import Path

from tangled.agents.contract import AgentSpec
from tangled.arena.gaps import head_to_head
from tangled.arena.matches import pool_games
from tangled.core.elo import HeadToHead
from tangled.core.records import Fields
from tangled.trials.round_robins import Share, games_step
from tangled.trials.steps import Step
from tangled.trials.twins import Outcome, Replicate, TwinTrial

_SIDES = "true", "approximate"


@dataclass(frozen=True)
class Control(Fields):
    """The gap where two agents' rewards differ in `training`, `search` or `both`."""

    differs: str
    kind: str
    head_to_head: HeadToHead


@dataclass(frozen=True)
class SeedPair(Fields):
    """Two networks of one reward. `elo` is the difference of their ratings in their own seeds."""

    agent: str
    seed: int
    other_seed: int
    elo: float
    low: float
    high: float
    wins: int
    losses: int
    draws: int
    head_to_head: HeadToHead


@dataclass(frozen=True)
class Controls:
    """Crosses the reward that a network learned from with the one that it searches with.

    Where the training differs, both search with the truth in half of the `games`, and with the
    approximation in the rest. Where the search differs, the networks take turns likewise.
    """

    trial: TwinTrial
    games: int

    @property
    def _place(self) -> int | None:
        """Among the twins: the trained ones that search most, or else the last."""
        twins = [true for true, _ in self.trial.runs[0].twins]
        ranks = [(a.trained_here, a.trained_here * a.reward_calls, n) for n, a in enumerate(twins)]
        return max(ranks)[-1] if ranks else None

    @property
    def _share(self) -> Share:
        """Of one seed in one match."""
        return Share(2 * ceil(self.games / 4 / len(self.trial.runs)))

    def _crossed(self, run: Replicate) -> dict[str, list[list[AgentSpec]]]:
        """The two matches of each control, with the true side first."""
        if self._place is None or not self.games:
            return {}
        twins, judges = run.twins[self._place], self.trial.judges
        agents = [[*map(each.searching_with, judges)] for each in twins if each.searching_with]
        matches = {"training": zip(*agents, strict=True), "search": agents} if agents else {}
        return {
            differs: [[*map(AgentSpec.named, pair, _SIDES)] for pair in own]
            for differs, own in matches.items()
        }

    def _seed_rounds(self) -> Iterator[tuple[AgentSpec, list[AgentSpec], Share]]:
        """Each trained agent, with the network of each seed."""
        runs = self.trial.runs
        for place, spec in enumerate(runs[0].specs):
            if spec.trained_here and runs[1:]:
                seeds = [run.specs[place].named(f"seed {run.seed}") for run in runs]
                yield spec, seeds, Share(runs[0].share.fewest)

    def steps(self) -> Iterator[Step]:
        context, referee = self.trial.context, self.trial.referee
        for run in self.trial.runs:
            for differs, matches in self._crossed(run).items():
                for pair in matches:
                    step = games_step(context, referee, pair, self._share)
                    text = f"{self._share.games:,} games of {pair[0].kind} that differ in {differs}"
                    yield replace(step, text=f"As a control, play {text} alone", note="")
        for spec, seeds, share in self._seed_rounds():
            text = f"As a control, play {share.games:,} games between each two seeds of {spec.name}"
            yield replace(games_step(context, referee, seeds, share), text=text, note="")

    def crossed(self, found: Outcome, folder: Path) -> list[Control]:
        if self._place is None:
            return []
        gap, controls = found.gaps[self._place], []
        crossed = [*map(self._crossed, self.trial.runs)]
        for differs in crossed[0]:
            rounds = [
                [self.trial.play(pair, share, folder).seatings for pair in own[differs]]
                for own, share in zip(crossed, self._shares(), strict=True)
            ]
            (whole,), _ = pool_games([_SIDES], [games for own in rounds for games in own])
            by_seed = [pool_games([_SIDES], own)[0][0] for own in rounds]
            controls.append(Control(differs, gap.kind, head_to_head(whole, by_seed)))
        searches = self.trial.runs[0].twins[self._place][0].searching_with
        differs = ("both" if searches else "training") if gap.trained else "search"
        return [*controls, Control(differs, gap.kind, gap.head_to_head)]

    def _shares(self) -> list[Share]:
        share = self._share
        return [share._replace(earlier=(share,) * n) for n in range(len(self.trial.runs))]

    def seed_pairs(self, found: Outcome, folder: Path) -> list[SeedPair]:
        rows, runs = [], self.trial.runs
        for spec, seeds, share in self._seed_rounds():
            matches = self.trial.play(seeds, share, folder).matches
            for (a, b), match in zip(combinations(range(len(runs)), 2), matches, strict=True):
                ours, theirs = (found.by_seed[place].ratings[spec.name] for place in (a, b))
                gap = ours.elo - theirs.elo
                reach = hypot(ours.high - ours.elo, theirs.high - theirs.elo)
                rated, counts = (
                    (gap, gap - reach, gap + reach),
                    (match.wins, match.losses, match.draws),
                )
                names = spec.name, runs[a].seed, runs[b].seed
                rows.append(SeedPair(*names, *rated, *counts, head_to_head(match)))
        return rows
