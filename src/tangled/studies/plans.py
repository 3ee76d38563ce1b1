"""A study is planned, then run. A plan says what will be done, and making it does no work."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, get_args

import numpy as np

from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError, shown
from tangled.core.invocation import invoked_as
from tangled.core.progress import announce
from tangled.game.adjudicators.contract import Adjudicator
from tangled.trials.durations import LONG, seconds_of, time_in_words
from tangled.trials.steps import Demand, Step

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_planners: dict[Callable[..., Any], Callable[..., "Plan"]] = {}


@dataclass(frozen=True)
class Plan(Generic[Result]):
    """The steps of a study whose input has been checked, and the call that takes them."""

    steps: Sequence[Step]
    run: Callable[[], Result]

    @property
    def notes(self) -> list[str]:
        return [*dict.fromkeys(step.note for step in self.steps if step.note)]


def study(planner: Callable[Arguments, Plan[Result]]) -> Callable[Arguments, Result]:
    """The public function for `planner`: it makes the plan, and then runs it."""

    @names_wrong_types
    @functools.wraps(planner)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        plan = planner(*arguments, **options)
        for note in plan.notes:
            announce(note)
        if (seconds := seconds_of(plan.steps)) > LONG:
            announce(time_in_words(seconds))
        words = [*map(_as_code, arguments), *(f"{k}={_as_code(x)}" for k, x in options.items())]
        with invoked_as(f"tangled.{planner.__name__}({', '.join(words)})"):
            return plan.run()

    signature = inspect.signature(planner)
    (result,) = get_args(signature.return_annotation)
    vars(run)["__signature__"] = signature.replace(return_annotation=result)
    _planners[run] = names_wrong_types(planner)
    return run


def _as_code(argument: Any) -> str:
    return repr(str(argument)) if isinstance(argument, str | Path) else shown(argument)


def plan_of(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Plan:
    """The plan that `function`, a study or a `functools.partial` of one, would run."""
    if not callable(function):
        raise TangledError(f"{function!r} is no study: give one such as tangled.experiment itself")
    call = functools.partial(function, *arguments, **options)  # this flattens a partial
    if call.func not in _planners:
        raise TangledError(f"{function!r} is no study: give one such as tangled.experiment itself")
    return _planners[call.func](*call.args, **call.keywords)


def judging_step(judges: Sequence[Adjudicator], states: np.ndarray | None) -> Step:
    """Judging `states` [N, E], or else all."""
    board = judges[0].board
    count = board.terminal_states if states is None else len(states)
    demands = [
        Demand(judge, count, 1, precise=True)
        if states is None
        else Demand(judge, count, math.ceil(count / judge.capabilities.shard_size), states, True)
        for judge in judges
    ]
    names = " and ".join(judge.name for judge in judges)
    return Step(f"Judge {count:,} terminal states of {board.name} with {names}", demands)
