"""What agents and trials need of a game, be it Tangled on some board or a user's own."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tangled.core.devices import checked_device
from tangled.core.errors import TangledError
from tangled.core.protocols import Agent, Env, Evaluator
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.core.workers import Compute, Workers, require_workers

if TYPE_CHECKING:
    from tangled.agents.board_context import BoardContext
    from tangled.agents.stored_networks import StoredNetwork


def checked_compute(workers: Workers = 1, device: str = "cpu") -> Compute:
    require_workers(workers)
    return Compute(workers, checked_device(device))


class Context(ABC):
    """A game for two, and its rewards. Each is made once, so that all who need one share it."""

    name: str
    unrewarded: Env
    large = False  # it has so many final states that few come up twice
    baseline: Agent | None = None  # a player for learning curves, beside Random

    def __init__(self, compute: Compute, module: Any) -> None:
        """`module` is a user's network."""
        self.free_workers, self.device, self.module = compute.workers, compute.device, module
        # Agents that differ only in their rollouts share a network, and so its memory.
        self.evaluators: dict[tuple[Env, str], Evaluator] = {}

    @property
    @abstractmethod
    def identity(self) -> Record:
        """All that the game's rules rest on."""

    @abstractmethod
    def about(self) -> Record:
        """What results say of the game."""

    @abstractmethod
    def reward(self, source: Any) -> Reward:
        """The one that a user names. It is refused at once if some final state is beyond it."""

    @abstractmethod
    def stored_reward(self, network: "StoredNetwork") -> Reward:
        """The one that a network was trained on. A stored name never imports a module."""

    @abstractmethod
    def require_fit(self, network: "StoredNetwork") -> None:
        """Refuse a network that cannot play this game."""

    @abstractmethod
    def game(self, reward: Any) -> Env:
        """The game under this reward, made ready for play."""

    @abstractmethod
    def stream(self, name: str, agent: Record) -> Any:
        """What of an agent seeds its games. An edit to a user's file must not."""

    @abstractmethod
    def winners(self, reward: Any, finals: np.ndarray, home: Path | None = None) -> np.ndarray:
        """[N], for final states [N, ...]. Slow verdicts are kept in `home` as they come."""

    @abstractmethod
    def game_rows(self, actions: np.ndarray, finals: np.ndarray) -> Iterator[Record]:
        """The `moves` and the final `state` of each game, as people write them."""

    def shipped(self, reward: str) -> "StoredNetwork | None":
        """The network that ships with the package for this game and that reward."""
        return None

    def with_endgame(self, reward: Any, agent: Agent, calls: int) -> Agent | None:
        """The agent with a search of the last moves by their scores, where that helps."""
        return None

    def on_board(self, agent: str) -> "BoardContext":
        """For an agent that plays only Tangled."""
        raise TangledError(f"{agent} plays only Tangled: use Random, MCTS, AZ or your own agent")

    @property
    def workers(self) -> Workers:
        """Those who may play its games."""
        return self.free_workers

    @property
    def command_words(self) -> tuple[str, str] | None:
        """Its name and its rules, if those alone name it on the command line."""
        return None
