"""How a study trains: a preset that suits the board and the reward, with the user's changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.records import Record
from tangled.core.storage import Arrays
from tangled.game.adjudicators.contract import Adjudicator
from tangled.learn import presets
from tangled.learn.budget import Budget
from tangled.learn.settings import USERS, Settings, read_settings
from tangled.physics.symmetry import MOST_EDGES
from tangled.search.tree import terminal_leaves
from tangled.studies.context import BoardContext
from tangled.studies.plans import Demand, Step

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


@dataclass(frozen=True)
class TrainingPlan:
    """How each network of a study is trained."""

    preset: str
    settings: Settings
    budget: Budget
    changes: Record = field(default_factory=dict)  # the settings that the user named
    note: str = ""
    start: Arrays | None = None

    @property
    def identity(self) -> Record:
        limits = {"iterations": self.budget.iterations, "minutes": self.budget.minutes}
        if self.budget.adjudications:
            limits["adjudications"] = self.budget.adjudications
        return self.settings.recipe() | limits

    def step(
        self,
        contexts: Sequence[BoardContext],
        rewards: Sequence[Adjudicator],
        referee: Adjudicator | None = None,
    ) -> Step:
        """Training one network. Each board has its own reward, and a share of the games."""
        budget, play, checks = self.budget, self.settings.self_play, self.settings.checks
        demands = []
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
            demands.append(Demand(reward, rounds * states, rounds * calls))
            if referee is not None and referee.identity != reward.identity:
                demands.append(
                    Demand(
                        referee, rounds * max(checks.probe_games + checks.baseline_games, 1), rounds
                    )
                )
        limits = [f"{n:,g} {name}" for name, n in vars(budget).items() if n]
        boards = ", ".join(context.board.name for context in contexts)
        text = f"Train on {boards} with {rewards[0].name}, preset {self.preset}: "
        text += f"{' or '.join(limits)}, with {play.games:,} games an iteration"
        counts = {"iterations": budget.iterations, "games": play.games}
        return Step(text, demands, counts, self.note)


def is_large(contexts: Sequence[BoardContext]) -> bool:
    return any(len(context.board.edges) > MOST_EDGES for context in contexts)


def is_slow(reward: Adjudicator) -> bool:
    return _seconds(reward) >= _SLOW_SECONDS


def _seconds(reward: Adjudicator) -> float:
    """A game needs only the winner, which a coarse answer mostly gives."""
    return reward.capabilities.coarse_seconds or reward.capabilities.seconds_per_state


def plan_training(
    contexts: Sequence[BoardContext],
    rewards: Sequence[Adjudicator],
    options: TrainingOptions,
    stored: Record | None = None,
) -> TrainingPlan:
    """`stored` is the recipe in the run's folder. Where the same options once gave it, it stays."""
    large = is_large(contexts)
    usual = presets.preset(options.preset, large, contexts[0].edition)
    outdated = usual != presets.preset(options.preset, large)
    if (module := contexts[0].module) is not None:
        from tangled.learn.networks import check_network

        usual = usual.changed(network=USERS, module=module)
        check_network(contexts[0].unrewarded, usual.model)
    plans = [_with_options(contexts, usual, options)]
    if usual.self_play.learned_terminal_values:
        cut = _with_options(contexts, presets.with_slow_reward(usual), options)
        slow = [*filter(is_slow, rewards)]
        plans.insert(0 if slow else 1, cut)
        if slow and _size(cut) != _size(plans[1]):
            plans[0] = replace(cut, note=_cut_note(slow[0], plans[1], cut))
    kept = next((plan for plan in plans if _gave(plan, stored or {})), plans[0])
    if stored and (outdated or kept.identity != plans[0].identity):
        return replace(kept, note=f"This folder's run keeps its own settings: {_size(kept)}.")
    return kept


def _gave(plan: TrainingPlan, stored: Record) -> bool:
    """A training folder stores the recipe alone, since its limits can be raised."""
    return stored in (plan.identity, plan.settings.recipe())


def _size(plan: TrainingPlan) -> str:
    count = f"{plan.budget.iterations:,} " if plan.budget.iterations else ""
    return f"{count}iterations of {plan.settings.self_play.games:,} games"


def _cut_note(reward: Adjudicator, usual: TrainingPlan, cut: TrainingPlan) -> str:
    return (
        f"{reward.name} declares {_seconds(reward):.3g} s for a state, so "
        f"training is cut from {_size(usual)} to {_size(cut)}. To override that, give "
        "--iterations N and --set games=N."
    )


def _with_options(
    contexts: Sequence[BoardContext], settings: Settings, options: TrainingOptions
) -> TrainingPlan:
    changes = read_settings(options.settings)
    require_number("draw_reward", options.draw_reward)
    for name, value in ("games", options.games), ("draw_reward", options.draw_reward or None):
        if value is not None and name in changes:
            raise TangledError(f"{name} is given twice, as an option and as a setting: keep one")
    games = options.games
    games = max(settings.self_play.games, len(contexts)) if games is None else games
    settings = settings.changed(games=games, draw_reward=float(options.draw_reward))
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
