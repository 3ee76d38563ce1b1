"""All that decides what a training run does. This module loads no torch.

Each setting has a name of its own, whatever its group. docs/training.md explains the methods.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from tangled.arena.matches import shard_games
from tangled.core.errors import TangledError, require_count, require_number, unknown
from tangled.core.protocols import Env
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.io import numerals, spec

CHECKPOINT, NETWORK = "checkpoint.safetensors", "network.safetensors"
NETWORKS = ("gated", "graph", "dense", "convolutional", "invariant")
USERS = "user"
ANY_BOARD = ("graph", "invariant")  # one set of their weights takes a graph of any size
_FULL_BATCH_OF_GAMES = 512


@dataclass(frozen=True)
class Model:
    """The network, and how it plays once it is trained."""

    network: str  # one of NETWORKS, or USERS
    width: int
    blocks: int
    pair_width: int = 0  # of an invariant network's layers on pairs; with 0, it has none
    pair_blocks: int = 0
    pair_edges: int = 0  # unless 0, those layers run only once no more edges are free
    play_noise_min_legal: float = 0.0  # root noise in play, while this share of actions is legal
    play_noise_power: float = 1.0  # how strong that noise is
    play_endgame: bool = False  # in play, the last moves are searched by their scores
    module: Any = None  # a user's own network, or its `module:object` name

    @property
    def has_pairs(self) -> bool:
        return self.network == "invariant" and self.pair_width > 0

    @property
    def pair_size(self) -> tuple[int, int, int]:
        """The width, the blocks and the edges that it really has."""
        size = self.pair_width, self.pair_blocks, self.pair_edges
        return size if self.has_pairs else (0, 0, 0)


@dataclass(frozen=True)
class SelfPlay:
    """The games of one iteration."""

    games: int
    rollouts: int
    root_noise: float | None = None  # the share of the root's priors spread evenly, if any noise
    greedy_moves: int = 0  # the last moves take the most visited action, not one drawn at random
    # Unless 0, search is Gumbel's, among so many moves (Danihelka et al., ICLR 2022).
    max_num_considered_actions: int = 0
    full_width: int = 0  # where no more moves are legal, search tries all, with so many rollouts
    random_moves: bool = False  # random openings, and some random moves after them
    learned_terminal_values: bool = False  # search asks the network who won, not the reward
    first_games: int = 0  # unless 0, iterations start this small, and grow with the games so far


@dataclass(frozen=True)
class Targets:
    """What the network learns from those games."""

    value_from_search: bool  # the value target is the best move's mean, not the game's result
    td_lambda: float = 0.0  # then later moves' means, and the result, count with this decay
    q_value_scale: float = 0.0  # unless 0, the policy target follows values, not visits
    sampled_actions: bool = False  # the moves that search tried stand for all (Hubert et al. 2021)
    score_weight: float = 0.0  # the share of a result that follows the score, and not the winner
    correlation_weight: float = 0.0  # of the error of the pairs' prediction, in the loss
    draw_reward: float = 0.0  # the value target of a draw, for both players
    self_imitation: bool = False  # the policy learns the moves of a single player's best episodes
    crowding_penalty: bool = False  # a niche is worth less to imitate, the more episodes it has had


@dataclass(frozen=True)
class Optimization:
    """The gradient steps of one iteration."""

    replay_window: int  # iterations
    replay_ratio: float  # examples drawn for each new position
    batch_size: int
    learning_rate: float
    learning_rate_decay: float  # in each iteration, down to a tenth
    muon: bool = False
    weight_averaging: int = 0  # the network that plays is a mean over about this many steps
    overlap: bool = False  # learn from earlier games while new ones are played


@dataclass(frozen=True)
class Checks:
    """The games that measure each new network."""

    probe_games: int  # against Random, for the learning curve
    baseline_games: int = 0  # against the Env's own baseline player, for another
    gating_games: int = 0  # a new network must beat the old one in these, if any
    gating_rollouts: int = 10
    gating_elo: float = 1.0


@dataclass(frozen=True)
class Settings:
    """A preset, with any changes."""

    iterations: int  # unless the caller sets a count or a time
    model: Model
    self_play: SelfPlay
    targets: Targets
    optimization: Optimization
    checks: Checks

    def changed(self, **values: Any) -> "Settings":
        """With new values for settings of any group."""
        groups = {
            name: replace(group, **{key: values.pop(key) for key in vars(group) if key in values})
            for name, group in self._groups().items()
        }
        return replace(self, **groups, **values)

    def _groups(self) -> dict[str, Any]:
        return {name: group for name, group in vars(self).items() if name != "iterations"}

    def by_name(self) -> Record:
        """Every setting that can be changed by name."""
        found = {k: value for group in self._groups().values() for k, value in vars(group).items()}
        return {name: found[name] for name in _TYPES}

    @property
    def learns_correlations(self) -> bool:
        return self.model.has_pairs and self.targets.correlation_weight > 0

    def shard_games(self, env: Env) -> int:
        """Games that seldom ask the reward cost only network calls, which want full batches. The
        invariant network has a row for each edge, so a few games fill its batch."""
        small_rows = self.self_play.learned_terminal_values and self.model.network != "invariant"
        return max(shard_games(env), _FULL_BATCH_OF_GAMES if small_rows else 1)

    def following(self, recipe: Record) -> "Settings":
        """With all that a stored `recipe` says, which is nothing of how the network plays."""
        names = [name for name in _TYPES if not name.startswith("play_")]
        off = {name: _TYPES[name]() for name in METHODS}  # type: ignore[operator]
        stored = {name: STORED_NAMES.get(name, name) for name in names}
        return self.changed(**off | {n: recipe[key] for n, key in stored.items() if key in recipe})

    def recipe(self) -> Record:
        """All that decides what each iteration does, under the names that stored runs have."""
        return _module_identity(self.model.module) | {
            STORED_NAMES.get(name, name): value
            for name, value in self.by_name().items()
            if not name.startswith("play_") and (value or name not in METHODS)
        }


def _module_identity(source: Any) -> Record:
    """An instance counts by its class and layers, since its first weights are often random."""
    if source is None:
        return {}
    if isinstance(source, str) or hasattr(source, "__qualname__"):
        return {"module": spec.code_identity(source)}
    return {"module": spec.code_identity(type(source)) | {"layers": digest(repr(source))}}


STORED_NAMES = {
    "root_noise": "noise",
    "max_num_considered_actions": "halving",
    "random_moves": "wandering",
    "learned_terminal_values": "frugal",
    "q_value_scale": "sharpness",
    "sampled_actions": "sampled",
    "self_imitation": "elite",
    "crowding_penalty": "restless",
    "replay_window": "window",
    "replay_ratio": "reuse",
    "batch_size": "batch",
    "learning_rate_decay": "decay",
    "weight_averaging": "averaging",
}
# Without these, training is plain AlphaZero. A recipe names them only where they are on.
METHODS = (
    *("q_value_scale", "max_num_considered_actions", "random_moves", "learned_terminal_values"),
    *("sampled_actions", "self_imitation", "crowding_penalty", "first_games"),
    *("muon", "weight_averaging", "overlap", "td_lambda", "baseline_games"),
    *("full_width", "pair_width", "pair_blocks", "pair_edges"),
    *("score_weight", "correlation_weight"),
)
_TYPES = {
    field.name: field.type
    for group in (Model, SelfPlay, Targets, Optimization, Checks)
    for field in fields(group)
    if field.type is not Any
}
_POSITIVE = ("width", "games", "rollouts", "replay_window", "replay_ratio", "batch_size")
_SHARES = ("play_noise_min_legal", "root_noise", "learning_rate_decay", "td_lambda", "score_weight")
_MOST = {"width": 4096, "blocks": 256, "pair_width": 256, "pair_blocks": 64}
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}


def read_settings(given: Any) -> Record:
    """Checked values, from a mapping of names to values, or from texts such as `width=64`."""
    if not isinstance(given, Mapping):
        texts = [given] if isinstance(given, str) else given or []
        if not isinstance(texts, Iterable):
            raise TangledError(f"settings must map names to values, not {given!r}")
        parsers = dict.fromkeys(_TYPES, lambda word, _: word)
        given = spec.parse_parameters(",".join(map(str, texts)), "training", parsers)
    names = [spec.parameter_key(str(name)) for name in given]
    return {name: _checked(name, value) for name, value in zip(names, given.values(), strict=True)}


def _checked(name: str, value: Any) -> Any:
    if name not in _TYPES:
        raise unknown("training setting", name, _TYPES)
    word, kind = str(value).strip().lower(), _TYPES[name]
    if kind is str:
        if word not in NETWORKS:
            raise unknown("network", word, NETWORKS)
        return word
    if kind is bool:
        if word not in _SWITCHES:
            raise TangledError(f"{name} must be true or false, not {value!r}")
        return _SWITCHES[word]
    if kind is int:
        value = numerals.parse_count(word, name)
        require_count(name, value, least=int(name in _POSITIVE), most=_MOST.get(name, 10**6))
        return value
    if name == "root_noise" and word == "none":
        return None
    value = numerals.parse_number(word, name)
    require_number(name, value, positive=name in (*_POSITIVE, "learning_rate"))
    if name in _SHARES and value > 1:
        raise TangledError(f"{name} is a share from 0 to 1, not {value:g}")
    return value
