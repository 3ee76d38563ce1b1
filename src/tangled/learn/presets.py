"""What a training run does, and the files that it writes. This module loads no torch."""

import dataclasses
from dataclasses import dataclass

from tangled.core.errors import TangledError, require_count, require_number, unknown
from tangled.core.storage import Record

CHECKPOINT, NETWORK = "checkpoint.safetensors", "network.safetensors"


@dataclass(frozen=True)
class Settings:
    network: str  # "dense" or "convolutional"
    width: int
    blocks: int
    iterations: int  # unless the caller sets a count or a time
    games: int  # of self-play, in each iteration
    rollouts: int
    noise: float | None  # the share of the root's priors spread evenly; None for no noise at all
    greedy_moves: int  # the last moves take the most visited action; earlier ones follow the visits
    value_from_search: bool  # the value target is the best move's mean, not the game's result
    window: int  # iterations kept for replay
    reuse: float  # training examples drawn for each new position
    batch: int
    learning_rate: float
    decay: float  # of the learning rate, in each iteration, down to a tenth
    probe_games: int  # against Random, for the learning curve
    gating_games: int = 0  # a new network must beat the old one in these, if any
    gating_rollouts: int = 10
    gating_elo: float = 1.0
    draw_reward: float = 0.0  # the value target of a draw, for both players


@dataclass(frozen=True)
class Budget:
    """A run's total length, which includes what it did before it was resumed."""

    iterations: int | None = None
    minutes: float | None = None

    def __post_init__(self) -> None:
        if self.minutes is None:
            require_count("iterations", self.iterations)
        elif self.iterations is None:
            require_number("minutes", self.minutes, positive=True)
        else:
            raise TangledError("both minutes and iterations are set: give one")

    def spent(self, history: list[Record]) -> float:
        """The share of the budget that these iterations used."""
        if self.minutes is None:
            return len(history) / (self.iterations or 1)
        seconds = [record["seconds"] for record in history]
        # Half of another iteration counts, so a run ends as near to its time as it can.
        return (sum(seconds) + sum(seconds[-1:]) / 2) / (60 * self.minutes)


_PRESETS = {
    "default": Settings(
        network="dense",
        width=128,
        blocks=3,
        iterations=25,
        games=1024,
        rollouts=64,
        noise=0.25,
        greedy_moves=0,
        value_from_search=True,
        window=2,
        reuse=4,
        batch=256,
        learning_rate=2e-3,
        decay=0.94,
        probe_games=512,
    ),
    "paper": Settings(
        network="convolutional",
        width=32,
        blocks=3,
        iterations=50,
        games=3200,
        rollouts=100,
        noise=None,
        greedy_moves=2,
        value_from_search=False,
        window=20,
        reuse=4,
        batch=256,
        learning_rate=1e-3,
        decay=0.954,
        probe_games=512,
        gating_games=2368,
    ),
}
# Where every reward is computed afresh. The paper's counts are those of its C60 run.
_WITH_COSTLY_REWARDS: dict[str, dict] = {
    "default": {"iterations": 10, "games": 64, "probe_games": 64},
    "paper": {"iterations": 10, "games": 320, "gating_games": 320, "probe_games": 64},
}


def preset(name: str, costly_rewards: bool = False) -> Settings:
    name = name.strip().lower()
    if name not in _PRESETS:
        raise unknown("preset", name, _PRESETS)
    changes = _WITH_COSTLY_REWARDS[name] if costly_rewards else {}
    return dataclasses.replace(_PRESETS[name], **changes)
