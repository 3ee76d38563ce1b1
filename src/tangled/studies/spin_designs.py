"""Designing a spin system."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core import spec, storage
from tangled.core.errors import TangledError, unknown
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.design.objectives import (
    Departure,
    Match,
    Objective,
    UsersObjective,
    require_correlations,
)
from tangled.design.spins import SpinTask
from tangled.design.targets import read_target
from tangled.game.adjudicator import Adjudicator
from tangled.game.adjudicator_specs import AdjudicatorLike, make_adjudicator
from tangled.game.board import Board
from tangled.game.board_files import BoardLike, load_board
from tangled.game.tabling import for_play
from tangled.learn.budget import Budget
from tangled.learn.presets import DESIGN
from tangled.studies import costs
from tangled.studies.designs import Designs, Effort, Study, plan_effort


def design_spins(
    board: BoardLike,
    out: str | Path,
    adjudicator: AdjudicatorLike = "schrodinger",
    *,
    target: Any = None,
    objective: Any = None,
    classical: AdjudicatorLike | None = None,
    truth: AdjudicatorLike | None = None,
    calls: int = 1000,
    seeds: int | None = None,
    baselines: bool = False,
    keep: int = 8,
    seed: int = 0,
    workers: int = 1,
    device: str = "cpu",
) -> Designs:
    """Choose couplings that match a `target`, that a function `objective` likes or, by default,
    whose correlations depart most from the `classical` ones."""
    from tangled.views.designs import spins_figure

    board, folder = load_board(board), user_path(out)
    effort = plan_effort(truth is not None, calls, seeds, seed, baselines, keep, workers, device)
    judges = [make_adjudicator(board, each) for each in (adjudicator, truth) if each is not None]
    goal = objective_for(board, target, objective, classical)
    for judge in judges:
        require_correlations(judge)
    if any(judge.identity == other.identity for judge in judges for other in goal.judges):
        raise TangledError(
            f"{goal.judges[0].name} cannot depart from itself: name another one with --classical"
        )
    costs.stop_if_dry(_demands(SpinTask(judges[-1], goal), judges, effort))
    goal.judges = [for_play(judge, workers) for judge in goal.judges]

    def finish(data: Record, states: np.ndarray) -> Record:
        rows = (
            dict(zip(board.labels, row, strict=True)) for row in data["designs"][0]["correlations"]
        )
        storage.write_csv(folder / "correlations.csv", rows, board.labels)
        return {"best": spins_figure(data)}

    about: Record = {"subject": f"a spin system on {board.name}", "objective": goal.description}
    about |= {"board": board.to_json(), "target": None if target is None else goal.wanted.tolist()}
    tasks: list = [SpinTask(for_play(judge, workers), goal) for judge in judges]
    return Study(tasks, effort, folder).run(about, finish)


def objective_for(board: Board, target: Any, objective: Any, classical: Any) -> Objective:
    is_departure = isinstance(objective, str) and objective.strip().lower() == Departure.name
    given = [target, None if is_departure else objective, objective if is_departure else classical]
    if sum(each is not None for each in given) > 1:
        raise TangledError(
            "there are two objectives: give a target, your own, or a departure from --classical"
        )
    if target is not None:
        return Match(board, read_target(target, board.vertices))
    if objective is None or is_departure:
        return Departure(make_adjudicator(board, "ground" if classical is None else classical))
    if isinstance(objective, str) and not spec.names_user_object(objective):
        choices = unknown("objective", objective, [Departure.name])
        raise TangledError(f"{choices}, or module:function; a file goes with --target")
    return UsersObjective(board, objective)


def _demands(task: SpinTask, judges: list[Adjudicator], effort: Effort) -> Iterator[costs.Demand]:
    """At most: a design that comes up again is not bought again."""
    history: list[Record] = []
    budget, seeds = Budget(adjudications=effort.calls), len(effort.seeds)
    while step := budget.next_iteration(DESIGN, [task], history):
        history.append({"games": step.games, "adjudications": step.games, "seconds": 0})
    for judge in judges:
        states, calls = effort.calls, len(history)
        if judge is judges[-1] and effort.baselines:  # annealing asks about one design at a time
            states, calls = 3 * states, calls + states + states // DESIGN.games + 1
        picks = int(judge is not judges[0])
        for each in (judge, *task.objective.judges):
            yield costs.Demand(each, seeds * (states + picks), seeds * (calls + picks))
