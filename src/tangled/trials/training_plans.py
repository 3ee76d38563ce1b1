"""How a study trains: a preset that suits the board and the reward, with the user's changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tangled.agents.context import Context
from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.learn import presets
from tangled.learn.budget import Budget
from tangled.learn.settings import USERS, Settings, read_settings
from tangled.search.tree import terminal_leaves
from tangled.store.runs import KEPT
from tangled.trials.durations import rollout_seconds
from tangled.trials.steps import Demand, Step

_MOST_GAMES = 10**6
_SLOW_SECONDS = 1.0  # for one state


@dataclass(frozen=True)
class TrainingOptions:
    """What the user said about training."""

    preset: str = "default"
    iterations: int | None = None
    minutes: float | None = None
    adjudications: int | None = None
    games: int | None = None
    draw_reward: float = 0.0
    settings: Any = None  # by name, as `read_settings` takes them
    usual_iterations: int | None = None  # the study's own default, in place of the preset's
    brief: bool = False  # the game is so small that less than the default preset learns it


@dataclass(frozen=True)
class TrainingPlan:
    """How each network of a study is trained."""

    preset: str
    settings: Settings
    budget: Budget
    changes: Record = field(default_factory=dict)  # the settings that the user named
    note: str = ""
    start: Arrays | None = None
    is_usual: bool = True  # its preset and its changes say all

    @property
    def identity(self) -> Record:
        limits = {"iterations": self.budget.iterations, "minutes": self.budget.minutes}
        if self.budget.adjudications:
            limits["adjudications"] = self.budget.adjudications
        return self.settings.recipe() | limits

    def step(
        self,
        contexts: Sequence[Context],
        rewards: Sequence[Reward],
        referee: Reward | None = None,
    ) -> Step:
        """Training one network. Each board has its own reward, and a share of the games."""
        budget, play, checks = self.budget, self.settings.self_play, self.settings.checks
        demands, seconds = [], 0.0
        for context, reward in zip(contexts, rewards, strict=True):
            env, states, calls = (
                context.unrewarded,
                float(checks.probe_games + checks.baseline_games),
                2.0,
            )
            for games, rollouts in (
                (play.games // len(contexts), 0 if play.learned_terminal_values else play.rollouts),
                (checks.gating_games, checks.gating_rollouts),
            ):
                asked = terminal_leaves(env, rollouts, guided=True) + 1
                states += games * asked
                calls += math.ceil(games / self.settings.shard_games(env)) * asked
            rounds = min(budget.iterations or math.inf, (budget.adjudications or math.inf) / states)
            # Learning from an example costs about four passes through the network.
            passes = play.rollouts + 4 * self.settings.optimization.replay_ratio
            moves = rounds * play.games / len(contexts) * env.horizon
            seconds += moves * passes * rollout_seconds(env, self.settings.model)
            demands.append(Demand(reward, rounds * states, rounds * calls))
            if referee is not None and referee.identity != reward.identity:
                demands.append(
                    Demand(
                        referee, rounds * max(checks.probe_games + checks.baseline_games, 1), rounds
                    )
                )
        limits = [f"{n:,g} {name}" for name, n in vars(budget).items() if n]
        boards = ", ".join(context.name for context in contexts)
        text = f"Train on {boards} with {rewards[0].name}, preset {self.preset}: "
        text += f"{' or '.join(limits)}, with {play.games:,} games an iteration"
        counts = {"iterations": budget.iterations, "games": play.games}
        return Step(
            text, demands, counts, self.note, min(seconds, 60 * (budget.minutes or math.inf))
        )


def is_slow(reward: Reward) -> bool:
    return _seconds(reward) >= _SLOW_SECONDS


def _seconds(reward: Reward) -> float:
    """A game needs only the winner, which a coarse answer mostly gives."""
    return reward.capabilities.coarse_seconds or reward.capabilities.seconds_per_state


def plan_training(
    contexts: Sequence[Context],
    rewards: Sequence[Reward],
    options: TrainingOptions,
    recorded: Record | None = None,
) -> TrainingPlan:
    """`recorded` is the recipe in the run's folder. It stays, wherever the user names no other."""
    large = any(context.large for context in contexts)
    usual = presets.preset(options.preset, large)
    usual = usual.changed(iterations=options.usual_iterations or usual.iterations)
    unlimited = (options.iterations, options.minutes, options.adjudications) == (None,) * 3
    if brief := options.brief and unlimited and usual == presets.preset("default"):
        usual = presets.brief(usual)
    if (module := contexts[0].module) is not None:
        from tangled.learn.networks import check_network

        usual = usual.changed(network=USERS, module=module)
        check_network(contexts[0].unrewarded, usual.model)
    plan = replace(_with_options(contexts, usual, options), is_usual=not brief)
    if usual.self_play.learned_terminal_values and (slow := [*filter(is_slow, rewards)]):
        cut = _with_options(contexts, presets.with_slow_reward(usual), options)
        plan = (
            cut if _size(cut) == _size(plan) else replace(cut, note=_cut_note(slow[0], plan, cut))
        )
    return _as_recorded(contexts, plan, options, recorded) if recorded else plan


def _as_recorded(
    contexts: Sequence[Context], usual: TrainingPlan, options: TrainingOptions, recorded: Record
) -> TrainingPlan:
    """A preset with another kind of network is another run, which the folder then refuses."""
    alike = [usual.settings, presets.preset(options.preset)]
    if not (alike := [each for each in alike if each.model.network == recorded["network"]]):
        return usual
    if (options.iterations, options.minutes, options.adjudications) == (None,) * 3:
        # A training folder records no limits, since they can be raised.
        limits: Record = {name: recorded.get(name) for name in vars(usual.budget)}
        options = replace(options, **limits)
    kept = _with_options(contexts, alike[0].following(recorded), options)
    if kept.settings == usual.settings and _size(kept) == _size(usual):
        return replace(usual, budget=kept.budget)
    is_usual = usual.is_usual and kept.settings == usual.settings
    return replace(kept, note=KEPT.format(_size(kept)), is_usual=is_usual)


def _size(plan: TrainingPlan) -> str:
    count = f"{plan.budget.iterations:,} " if plan.budget.iterations else ""
    return f"{count}iterations of {plan.settings.self_play.games:,} games"


def _cut_note(reward: Reward, usual: TrainingPlan, cut: TrainingPlan) -> str:
    return (
        f"{reward.name} declares {_seconds(reward):.3g} s for a state, so "
        f"training is cut from {_size(usual)} to {_size(cut)}. To override that, give "
        "--iterations N and --set games=N."
    )


def _with_options(
    contexts: Sequence[Context], settings: Settings, options: TrainingOptions
) -> TrainingPlan:
    changes = read_settings(options.settings)
    require_number("draw_reward", options.draw_reward)
    for name, value in ("games", options.games), ("draw_reward", options.draw_reward or None):
        if value is not None and name in changes:
            raise TangledError(f"{name} is given twice, as an option and as a setting: keep one")
    games = options.games
    games = max(settings.self_play.games, len(contexts)) if games is None else games
    settings = settings.changed(
        games=games, draw_reward=float(options.draw_reward or settings.targets.draw_reward)
    )
    settings = settings.changed(**changes)
    require_count("games", settings.self_play.games, least=len(contexts), most=_MOST_GAMES)
    if settings.targets.draw_reward >= 1:
        raise TangledError(
            f"draw_reward must be below a win's 1, not {settings.targets.draw_reward}"
        )
    if settings.targets.sampled_actions and not settings.self_play.max_num_considered_actions:
        raise TangledError("sampled_actions needs max_num_considered_actions: set both or neither")
    limits = options.iterations, options.minutes, options.adjudications
    budget = Budget(settings.iterations) if limits == (None,) * 3 else Budget(*limits)
    budget.require_room(settings, [context.unrewarded for context in contexts])
    named = {key: value for key, value in changes.items() if key not in ("games", "draw_reward")}
    return TrainingPlan(options.preset.strip().lower(), settings, budget, named)
