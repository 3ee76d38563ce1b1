"""What a study knows of an agent before it is built, and what each kind of agent provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tangled.agents.context import Context
from tangled.arena.ratings import name_key
from tangled.core.errors import require_count
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.io import numerals
from tangled.search.tree import games_at_once


@dataclass(frozen=True)
class NamedReward:
    """A reward that an experiment knows by a short name, and where its network goes."""

    judge: Reward
    folder: Path


@dataclass(frozen=True)
class AgentSpec:
    """An agent that has been checked but not built, since building may need tables or training."""

    name: str
    build: Callable[[], tuple[Agent, Record]] = field(repr=False)  # and all that its play rests on
    kind: str = ""  # such as MCTS[10]: all but the reward
    reward: NamedReward | None = None  # the experiment's own, if it thinks with one
    judge: Reward | None = None  # that it thinks with
    reward_calls: float = 0  # about how many new states it asks `judge` about in one game
    rollouts: int = 0  # of its search, for each move
    has_network: bool = False
    trained_here: bool = False  # the experiment must train its network
    instant: bool = False  # its move probabilities cost no more than a look-up
    # If it has both a network and a search: the same network, searching with another reward.
    searching_with: Callable[[Reward], "AgentSpec"] | None = field(default=None, repr=False)

    def is_twin_of(self, other: "AgentSpec") -> bool:
        """Whether the two differ only in which of an experiment's rewards they think with."""
        both = self.reward is not None and other.reward is not None
        return both and self.kind == other.kind and self.reward is not other.reward

    def named(self, name: str) -> "AgentSpec":
        return replace(self, name=name)


@dataclass(frozen=True)
class AgentRequest:
    """An agent's name as it was written, and where it is to play."""

    name: str
    context: Context
    rewards: Mapping[str, NamedReward]  # an experiment's own, by the keys of their names

    def own_reward(self, source: str) -> NamedReward | None:
        return self.rewards.get(name_key(source.strip()))

    def reward_like(self, source: str, judge: Reward) -> NamedReward | None:
        """The experiment's own, however its name was spelt."""
        rewards = filter(None, [self.own_reward(source), *self.rewards.values()])
        return next((each for each in rewards if each.judge.identity == judge.identity), None)

    def judge(self, source: str) -> Reward:
        own = self.own_reward(source)
        return own.judge if own else self.context.reward(source.strip())

    def rollouts(self, source: str, least: int) -> int:
        count = numerals.parse_count(source, f"the rollouts of {self.name}")
        require_count(f"the rollouts of {self.name}", count, least=least)
        games_at_once(self.context.unrewarded, count)
        return count


class AgentKind(NamedTuple):
    """One way to write an agent, such as `MCTS[100,SE]`."""

    word: str  # before the brackets
    pattern: str  # a regular expression for what follows it, with a group for each argument
    examples: str
    parse: Callable[..., AgentSpec]  # takes an AgentRequest, and the text of each argument


COUNT_AND_REWARD = r"\[([^,]*),(.*\S.*)\]"
