"""Designing for a user's own task."""

from pathlib import Path
from typing import Any

from tangled.agents.context import checked_compute
from tangled.core.errors import TangledError
from tangled.design.designers.designers import BUILD, REVISE
from tangled.design.tasks.replayed_task import ReplayedTask, can_be_revised
from tangled.design.tasks.task import MeasuredTask
from tangled.design.tasks.users_task import UsersTask
from tangled.io.paths import user_path
from tangled.store.runs import Recorded
from tangled.studies.design.runs import DesignCounts, Designs, DesignStudy
from tangled.studies.plans import Plan, study


@study
def design_task(
    task: Any,
    out: str | Path,
    *,
    truth: Any = None,
    checks: int = 0,
    strategy: str | None = None,
    calls: int = 1000,
    seeds: int | None = None,
    baselines: bool = False,
    keep: int = 8,
    seed: int = 0,
    workers: int = 1,
    device: str = "cpu",
) -> Plan[Designs]:
    """Let an agent design for a task of your own.

    Args:
        task: A subclass of `Task`, an instance of one, or `module:object`.
        out: The run's folder. The same call again goes on there.
        truth: A task with the same moves and another reward, which judges both.
        checks: How many of its best designs the first agent may show to the `truth`.
        strategy: Whether the agent should `build` designs or `revise` them. By default it revises,
            where the task has up to 64 moves and one starting state.
        calls: The reward calls in each run, training included.
        seeds: The runs for each reward: by default 1, or 5 with a `truth`.
        baselines: Whether simple designers get as many calls, for comparison.
        keep: How many distinct designs to list.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `designs` (the best first), `best`, `runs`, `regret`, `optimum` and `report`.

    Example:
        >>> found = tangled.design_task("examples.my_task:Wire", "runs/wire", calls=12)
        >>> len(found.best["state"])
        8
    """
    effort = DesignCounts(truth is not None, calls, seeds, seed, baselines, keep, checks, strategy)
    own = [UsersTask(task), *([] if truth is None else [UsersTask(truth)])]
    folder = user_path(out)
    if len({(t.actions, t.horizon, t.initial(1).shape, t.initial(1).dtype) for t in own}) > 1:
        raise TangledError("the truth has other states or moves than the task: change only reward")
    # A run that builds keeps the user's own states, and one that revises keeps their moves.
    chosen = Recorded(folder, Designs.kind).choose("strategy", effort.strategy, REVISE)
    revised = chosen != BUILD and can_be_revised(own[-1])
    tasks: list[MeasuredTask] = [ReplayedTask(each) if revised else each for each in own]
    about = {"subject": tasks[-1].reward_name, "objective": "the task's own reward"}
    compute = checked_compute(workers, device)
    return DesignStudy(tasks, effort, folder, compute).plan(about, lambda *_: None)
