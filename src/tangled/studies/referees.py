"""Who decides a study's games.

An agent that thinks with the referee's own samples knows how noise will decide each near-tie. So a
sampled truth referees through independent draws of itself, which no agent uses.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tangled.arena.matches import Games
from tangled.core.errors import require_count
from tangled.core.records import Record
from tangled.core.seeding import digest, seed_from
from tangled.core.storage import stored_run
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.rules import Rules
from tangled.game.tables.selection import for_batch
from tangled.studies.agents.contract import AgentSpec
from tangled.studies.context import BoardContext
from tangled.studies.judging import judge_resumably
from tangled.studies.plans import Demand

USUAL_DRAWS, _MOST_DRAWS = 16, 1000
_TABLE_WORTH = 5  # a free table may take so many times the work, since later points and runs get it
STORED_AS = "refereeing"  # the key in run.json. A run without it was refereed by its truth itself.
_KEPT = (
    "This folder's run keeps its referee, which is one draw of {name}. A new folder shares the "
    f"games among {USUAL_DRAWS} draws that no agent uses."
)


@dataclass(frozen=True)
class Referee:
    """`judge` itself, or one independent draw of it for each of `seeds`."""

    judge: Adjudicator
    seeds: tuple[int, ...] = ()
    is_truth: bool = True
    note: str = ""

    @property
    def draws(self) -> list[Adjudicator]:
        return [self.judge.redrawn(seed) for seed in self.seeds] or [self.judge]

    @property
    def name(self) -> str:
        return f"{len(self.seeds)} independent draws of " * bool(self.seeds) + self.judge.name

    @property
    def identity(self) -> Record | None:
        """What a run rests on, beside its truth."""
        if self.is_truth and not self.seeds:
            return None
        return {"judge": digest(self.judge.identity), "seeds": self.seeds}

    @property
    def has_noise_floor(self) -> bool:
        """Whether the truth's own samples can be set beside other draws of it."""
        return self.is_truth and bool(self.seeds)

    def about(self) -> Record:
        return self.judge.about() | {"draws": len(self.seeds) or 1, "seeds": [*self.seeds]}

    def demands(self, seatings: Iterable[int], calls: float) -> list[Demand]:
        """For so many games in each seating. A single judge is asked `calls` times, in play."""
        counts, draws = [*seatings], len(self.seeds)
        if not draws:
            return [Demand(self.judge, sum(counts), calls)]
        shares = (sum(math.ceil((n - place) / draws) for n in counts) for place in range(draws))
        return [Demand(judge, share, 1) for judge, share in zip(self.draws, shares, strict=True)]

    def decide(
        self, rules: Rules, played: list[Games], workers: Workers, home: Path | None
    ) -> list[Games]:
        """With draws: the same games, each judged by the next draw in turn."""
        turns = [np.arange(len(games.rewards)) % len(self.seeds) for games in played]
        judged = [replace(games, referees=own) for games, own in zip(played, turns, strict=True)]
        return judged_by(self.draws, rules, judged, workers, home)

    def cautions(self, specs: Iterable[AgentSpec]) -> list[str]:
        declared, name = self.judge.capabilities, self.judge.name
        if self.seeds or not (declared.sampled or declared.recorded) or not declared.deterministic:
            return []
        found = []
        if declared.recorded or declared.like_a_chip:
            cause = "has no second draw" if declared.recorded else "is a single draw"
            found.append(f"the referee, {name}, {cause}, so no interval covers its own noise")
        if sharing := [spec.name for spec in specs if spec.judge and self._shares(spec.judge)]:
            found.append(
                f"the referee's own answers are the reward of {', '.join(sharing)}, so any noise "
                "in them counts as skill"
            )
        return found

    def _shares(self, reward: Adjudicator | None) -> bool:
        if reward is None:
            return False
        return reward.identity == self.judge.identity or self._shares(reward.inner)


def choose_referee(
    context: BoardContext,
    truth: Adjudicator,
    other: AdjudicatorLike | None,
    draws: int | None,
    seed: int,
    folder: Path | None,
) -> Referee:
    """`other` and `draws` are the user's choices. The run in `folder` keeps what it began with."""
    judge = truth if other is None else context.adjudicator(other)
    sampled, note = judge.capabilities.sampled, ""
    if draws is None:
        draws, stored = USUAL_DRAWS if other is None else 1, stored_run(folder) if folder else {}
        if sampled and draws > 1 and stored and STORED_AS not in stored:
            draws, note = 1, _KEPT.format(name=judge.name)
    require_count("referee_draws", draws, most=_MOST_DRAWS)
    count = draws if sampled and draws > 1 else 0
    seeds = tuple(seed_from("referee", seed, number) >> 16 for number in range(count))
    return Referee(judge, seeds, judge.identity == truth.identity, note)


def judged_by(
    judges: list[Adjudicator],
    rules: Rules,
    played: list[Games],
    workers: Workers,
    home: Path | None = None,
) -> list[Games]:
    """The games, with the winners that `judges` name. Several share them by their `referees`."""
    finals = np.concatenate([games.final_states for games in played])
    turns = np.concatenate([games.referees for games in played]) % len(judges)
    winners = np.empty(len(finals), dtype=np.float32)
    for turn, judge in enumerate(judges):
        if (theirs := turns == turn).any():
            winners[theirs] = _winners(judge, rules, finals[theirs], workers, home)
    parts = np.split(winners, np.cumsum([len(games.rewards) for games in played])[:-1])
    return [replace(games, rewards=own) for games, own in zip(played, parts, strict=True)]


def _winners(
    judge: Adjudicator, rules: Rules, finals: np.ndarray, workers: Workers, home: Path | None
) -> np.ndarray:
    states, places = finals, np.arange(len(finals))
    if judge.deterministic:
        states, places = np.unique(finals, axis=0, return_inverse=True)
    colors, owners = rules.colors(states), rules.owners(states) if rules.claims else None
    judge = for_batch(judge, _TABLE_WORTH * len(states), workers)
    if judge.capabilities.tabled:
        return judge.winners(colors, owners)[places]
    return judge_resumably(judge, colors, owners, workers=workers, home=home).winners[places]
