"""Who decides a study's games.

An agent that thinks with the referee's own samples knows how noise will decide each near-tie. So a
sampled truth referees through independent draws of itself, which no agent uses.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tangled.agents.context import Context
from tangled.agents.contract import AgentSpec
from tangled.arena.matches import Games
from tangled.core.errors import require_count
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.core.seeding import digest, seed_from
from tangled.store.runs import KEPT, Recorded
from tangled.trials.steps import Demand

USUAL_DRAWS, _MOST_DRAWS = 16, 1000
STORED_AS = "refereeing"  # the key in run.json. It is None where the truth itself is the referee.


@dataclass(frozen=True)
class Referee:
    """`judge` itself, or one independent draw of it for each of `seeds`."""

    judge: Reward
    seeds: tuple[int, ...] = ()
    is_truth: bool = True
    note: str = ""

    @property
    def draws(self) -> list[Reward]:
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

    def decide(self, context: Context, played: list[Games], home: Path | None) -> list[Games]:
        """With draws: the same games, each judged by the next draw in turn."""
        turns = [np.arange(len(games.rewards)) % len(self.seeds) for games in played]
        judged = [replace(games, referees=own) for games, own in zip(played, turns, strict=True)]
        return judged_by(context, self.draws, judged, home)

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

    def _shares(self, reward: Reward | None) -> bool:
        if reward is None:
            return False
        return reward.identity == self.judge.identity or self._shares(reward.inner)


def choose_referee(
    context: Context, truth: Reward, other: Any, draws: int | None, seed: int, recorded: Recorded
) -> Referee:
    """`other` and `draws` are the user's choices."""
    judge = truth if other is None else context.reward(other)
    sampled, note = judge.capabilities.sampled, ""
    if draws is None:
        draws = USUAL_DRAWS if other is None else 1
        if sampled and draws > 1 and recorded.settings.get(STORED_AS, True) is None:
            draws, note = 1, KEPT.format(f"the referee is one draw of {judge.name}")
    require_count("referee_draws", draws, most=_MOST_DRAWS)
    count = draws if sampled and draws > 1 else 0
    seeds = tuple(seed_from("referee", seed, number) >> 16 for number in range(count))
    return Referee(judge, seeds, judge.identity == truth.identity, note)


def judged_by(
    context: Context, judges: list[Reward], played: list[Games], home: Path | None = None
) -> list[Games]:
    """The games, with the winners that `judges` name. Several share them by their `referees`."""
    finals = np.concatenate([games.final_states for games in played])
    turns = np.concatenate([games.referees for games in played]) % len(judges)
    winners = np.empty(len(finals), dtype=np.float32)
    for turn, judge in enumerate(judges):
        if (theirs := turns == turn).any():
            winners[theirs] = context.winners(judge, finals[theirs], home)
    parts = np.split(winners, np.cumsum([len(games.rewards) for games in played])[:-1])
    return [replace(games, rewards=own) for games, own in zip(played, parts, strict=True)]
