"""Named sets of training settings. This module loads no torch."""

import math

from tangled.core.errors import unknown
from tangled.core.records import Record
from tangled.learn.settings import Checks, Model, Optimization, SelfPlay, Settings, Targets

_DEFAULT = Settings(
    iterations=50,
    # Noise in the opening is enough to vary the games. Later it costs a strong network draws.
    model=Model("gated", width=96, blocks=5, play_noise_min_legal=2 / 3),
    self_play=SelfPlay(games=1024, rollouts=16, max_num_considered_actions=8, random_moves=True),
    targets=Targets(value_from_search=True, q_value_scale=10.0),
    optimization=Optimization(
        replay_window=12,
        replay_ratio=4,
        batch_size=512,
        learning_rate=4e-3,
        learning_rate_decay=0.995,
        muon=True,
        weight_averaging=100,
        overlap=True,
    ),
    checks=Checks(probe_games=128),
)
_INVARIANT: Record = {
    "network": "invariant",
    "width": 48,
    "blocks": 2,
    "pair_width": 4,
    "pair_blocks": 4,
    "pair_edges": 24,
    "play_endgame": True,
    "score_weight": 0.5,
    "correlation_weight": 4.0,
    "learning_rate": 1e-2,
    "games": 64,
    "batch_size": 128,
    "replay_window": 24,
    "weight_averaging": 50,
}
_PRESETS = {
    "default": _DEFAULT,
    "graph": _DEFAULT.changed(
        network="graph",
        width=32,
        blocks=4,
        games=512,
        replay_window=16,
        replay_ratio=5,
        batch_size=256,
        learning_rate=8e-3,
        learning_rate_decay=0.99,
        weight_averaging=50,
    ),
    "invariant": _DEFAULT.changed(**_INVARIANT),
    "plain": Settings(
        iterations=25,
        model=Model("dense", width=128, blocks=3),
        self_play=SelfPlay(games=1024, rollouts=64, root_noise=0.25),
        targets=Targets(value_from_search=True),
        optimization=Optimization(2, 4, 256, learning_rate=2e-3, learning_rate_decay=0.94),
        checks=Checks(probe_games=512),
    ),
    "paper": Settings(
        iterations=50,
        model=Model("convolutional", width=32, blocks=3),
        self_play=SelfPlay(games=3200, rollouts=100, greedy_moves=2),
        targets=Targets(value_from_search=False),
        optimization=Optimization(20, 4, 256, learning_rate=1e-3, learning_rate_decay=0.954),
        checks=Checks(probe_games=512, gating_games=2368),
    ),
}
# Among hundreds of moves, a target that keeps the priors of the untried ones barely moves. So the
# few that search tries stand for all.
_ONE_REWARD_A_GAME: Record = {
    "learned_terminal_values": True,
    "sampled_actions": True,
    "rollouts": 4,
    "max_num_considered_actions": 4,
    "q_value_scale": 20.0,
    "value_from_search": False,
    "replay_ratio": 1,
    "probe_games": 64,
}
_INVARIANT_ON_LARGE_BOARDS: Record = _ONE_REWARD_A_GAME | _INVARIANT
_INVARIANT_ON_LARGE_BOARDS |= {
    "play_noise_min_legal": 0.5,
    "play_noise_power": 0.15,  # one poor move in a long game's opening can lose it
    "iterations": 150,
    "games": 32,
    "full_width": 12,
    "random_moves": False,
    "value_from_search": True,
    "td_lambda": 0.9,
    "q_value_scale": 40.0,
    "replay_ratio": 1.5,
    "batch_size": 64,
    "learning_rate_decay": 0.985,
    "probe_games": 4,
    "baseline_games": 8,
}
_ON_LARGE_BOARDS: dict[str, Record] = {
    "default": _INVARIANT_ON_LARGE_BOARDS,
    "invariant": _INVARIANT_ON_LARGE_BOARDS,
    "graph": _ONE_REWARD_A_GAME | {"iterations": 20, "baseline_games": 64},
    "plain": {"iterations": 10, "games": 64, "probe_games": 64, "baseline_games": 64},
    # The counts of the paper's C60 run.
    "paper": {"iterations": 10, "games": 320, "gating_games": 320}
    | {"probe_games": 64, "baseline_games": 64},
}
# For a single player who looks for the best episode, and pays for every reward. So it plays no
# random openings or games against Random, and starts small, to use its first rewards at once.
DESIGN = (
    _PRESETS["graph"]
    .changed(**_ONE_REWARD_A_GAME)
    .changed(
        probe_games=0,
        replay_ratio=2,
        q_value_scale=10.0,
        blocks=2,
        games=256,
        first_games=12,
        replay_window=8,
        batch_size=64,
        learning_rate=3e-3,
        self_imitation=True,
        random_moves=False,
        weight_averaging=0,
        overlap=False,
    )
)


def preset_for_network(kind: str) -> str:
    return next(name for name, each in _PRESETS.items() if each.model.network == kind)


def preset(name: str, large_board: bool = False) -> Settings:
    """A large board has too many states for a table, so each reward is computed afresh."""
    name = name.strip().lower()
    if name not in _PRESETS:
        raise unknown("preset", name, _PRESETS)
    return _PRESETS[name].changed(**_ON_LARGE_BOARDS.get(name, {}) if large_board else {})


def with_slow_reward(settings: Settings) -> Settings:
    """Fewer games, for a reward that takes seconds."""
    checks, games = settings.checks, min(settings.self_play.games, 256)
    return settings.changed(
        iterations=max(10, 1280 // games),
        games=games,
        probe_games=min(checks.probe_games, 16),
        baseline_games=min(checks.baseline_games, 16),
    )


def brief(settings: Settings) -> Settings:
    """A smaller network that learns faster, in 40% of the time. It suits a board of few edges."""
    return settings.changed(
        iterations=math.ceil(0.64 * settings.iterations),
        games=settings.self_play.games // 2,
        width=min(settings.model.width, 64),
        blocks=min(settings.model.blocks, 3),
        replay_ratio=6,
        batch_size=256,
        learning_rate=8e-3,
        learning_rate_decay=0.95,
    )
