"""What a training run does, and the files that it writes. This module loads no torch."""

import dataclasses
from dataclasses import dataclass

from tangled.arena.matches import shard_games
from tangled.core.errors import unknown
from tangled.core.protocols import Env
from tangled.core.records import Record

CHECKPOINT, NETWORK = "checkpoint.safetensors", "network.safetensors"
_FRUGAL_SHARD = 512


@dataclass(frozen=True)
class Settings:
    network: str  # an Architecture's kind
    width: int
    blocks: int
    iterations: int  # unless the caller sets a count or a time
    games: int  # of self-play, in each iteration
    rollouts: int
    noise: float | None  # the share of the root's priors spread evenly; None for no such noise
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
    # The methods of docs/training.md. Without them, this is plain AlphaZero.
    sharpness: float = 0.0  # unless 0, the policy target follows values, not visits
    halving: int = 0  # unless 0, self-play's search is Gumbel's, among this many moves
    wandering: bool = False  # random openings, and some random moves after them
    muon: bool = False
    averaging: int = 0  # the network that plays is a mean over about this many steps
    overlap: bool = False  # learn from earlier games while new ones are played
    frugal: bool = False  # search asks the network who won, so a game costs one adjudication
    sampled: bool = False  # the moves that search tried stand for all, in the policy target
    elite: bool = False  # the policy learns the moves of a single player's best episodes
    restless: bool = False  # an elite's niche is worth less, the more episodes it has had
    first_games: int = 0  # unless 0, iterations start this small, and grow with the games so far

    def shard_games(self, env: Env) -> int:
        """Frugal games cost little but the network's calls, and those want full batches."""
        return max(shard_games(env), _FRUGAL_SHARD if self.frugal else 1)

    def recipe(self) -> Record:
        """All that decides what each iteration does. Methods are named only where they are on."""
        return {
            name: value
            for name, value in dataclasses.asdict(self).items()
            if name != "iterations" and (value or name not in _METHODS)
        }


_METHODS = (
    "sharpness",
    "halving",
    "wandering",
    "muon",
    "averaging",
    "overlap",
    "frugal",
    "sampled",
    "first_games",
    "elite",
    "restless",
)


_DEFAULT = Settings(
    network="gated",
    width=96,
    blocks=5,
    iterations=50,
    games=1024,
    rollouts=16,
    noise=None,
    greedy_moves=0,
    value_from_search=True,
    window=12,
    reuse=4,
    batch=512,
    learning_rate=4e-3,
    decay=0.995,
    probe_games=128,
    sharpness=10.0,
    halving=8,
    wandering=True,
    muon=True,
    averaging=100,
    overlap=True,
)
_PRESETS = {
    "default": _DEFAULT,
    "graph": dataclasses.replace(
        _DEFAULT,
        network="graph",
        width=32,
        blocks=4,
        games=512,
        window=16,
        reuse=5,
        batch=256,
        learning_rate=8e-3,
        decay=0.99,
        averaging=50,
    ),
    "plain": Settings(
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
_FRUGAL: Record = {"frugal": True, "sampled": True, "rollouts": 4, "halving": 4, "sharpness": 20.0}
_FRUGAL |= {"value_from_search": False, "reuse": 1, "probe_games": 64}
_WITH_COSTLY_REWARDS: dict[str, dict] = {
    "default": _FRUGAL
    | {"width": 64, "blocks": 2, "iterations": 100, "games": 2048, "window": 4, "decay": 0.98},
    "graph": _FRUGAL | {"iterations": 20},
    "plain": {"iterations": 10, "games": 64, "probe_games": 64},
    "paper": {"iterations": 10, "games": 320, "gating_games": 320, "probe_games": 64},
}
_WITH_SLOW_REWARDS = {"iterations": 10, "games": 256, "probe_games": 16}
# For a single player who looks for the best episode, and pays for every reward.
DESIGN = dataclasses.replace(
    dataclasses.replace(_PRESETS["graph"], **_FRUGAL),
    probe_games=0,
    reuse=2,
    sharpness=10.0,
    blocks=2,
    games=256,
    first_games=12,
    window=8,
    batch=64,
    learning_rate=3e-3,
    elite=True,
    wandering=False,
    averaging=0,
    overlap=False,
)


def preset_for_network(kind: str) -> str:
    return next(name for name, settings in _PRESETS.items() if settings.network == kind)


def preset(name: str, costly_rewards: bool = False, slow_rewards: bool = False) -> Settings:
    """Costly rewards have no table. Slow ones take seconds for each state, besides."""
    name = name.strip().lower()
    if name not in _PRESETS:
        raise unknown("preset", name, _PRESETS)
    changes = _WITH_COSTLY_REWARDS[name] if costly_rewards else {}
    if slow_rewards and changes.get("frugal"):
        changes = changes | _WITH_SLOW_REWARDS
    return dataclasses.replace(_PRESETS[name], **changes)
