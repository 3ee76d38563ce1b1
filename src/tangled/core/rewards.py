"""What every study knows of a reward, whatever game it decides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from tangled.core.capabilities import Capabilities
from tangled.core.records import Record
from tangled.core.seeding import digest


class Reward(ABC):
    """An adjudicator of Tangled, or a reward of a user's own game."""

    name: str  # the label in tables and figures
    description: str  # what really computes the numbers
    inner: Any = None  # the one that it wraps

    @property
    @abstractmethod
    def identity(self) -> Record:
        """With the game, all that its answers depend on."""

    @property
    @abstractmethod
    def capabilities(self) -> Capabilities:
        """What it can do, and what a state costs."""

    @property
    @abstractmethod
    def epsilon(self) -> float:
        """A score that is no further from 0 is a draw."""

    @property
    def deterministic(self) -> bool:
        """Whether a state always gets the same answer."""
        return bool(self.capabilities.deterministic)

    @property
    def paid(self) -> bool:
        """Whether its answers cost money."""
        return self.capabilities.paid

    @property
    def parameters(self) -> Record:
        """Its identity as results state it: with every default, and without the usual schedule."""
        return self.identity

    @property
    def asks_first(self) -> list[tuple[Any, Any]]:
        """Other rewards, and the states [N, ...] that it asks them about before it can judge."""
        return self.inner.asks_first if self.inner else []

    def redrawn(self, seed: int) -> Any:
        """If it is `sampled`: an independent draw of it, which shares no sample with this one."""
        raise NotImplementedError

    def about(self) -> Record:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def distinct_names(named: Iterable[tuple[str, Any]]) -> list[str]:
    """For pairs of a name and an identity: the names, with `#2` on another of the same name."""
    seen: dict[str, list[str]] = {}
    found = []
    for name, identity in named:
        if (key := digest(identity)) not in (own := seen.setdefault(name, [])):
            own.append(key)
        found.append(name + f"#{own.index(key) + 1}" * (own[0] != key))
    return found
