"""Designing a spin system."""

from pathlib import Path
from typing import Any

from tangled.agents.context import checked_compute
from tangled.core.errors import TangledError, unknown
from tangled.core.records import Record
from tangled.design.tasks.spins.objectives import (
    Departure,
    Objective,
    TargetMatch,
    UsersObjective,
    require_correlations,
)
from tangled.design.tasks.spins.targets import read_target
from tangled.design.tasks.spins.task import SpinTask
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.tables.selection import for_play
from tangled.io import spec
from tangled.io.paths import user_path
from tangled.store.files import write_csv
from tangled.studies.design.runs import DesignCounts, Designs, DesignStudy, Ranked
from tangled.studies.plans import Plan, study


@study
def design_spins(
    board: BoardLike,
    out: str | Path,
    adjudicator: AdjudicatorLike = "schrodinger",
    *,
    target: Any = None,
    objective: Any = None,
    classical: AdjudicatorLike | None = None,
    truth: AdjudicatorLike | None = None,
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
    """Let an agent choose a coupling for each edge of a board.

    The design matches a `target`, pleases an `objective` or, by default, has correlations that
    depart as far as they can from the `classical` ones.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        out: The run's folder. The same call again goes on there.
        adjudicator: The simulator that the agent thinks with.
        target: A matrix of correlations to match, or its file.
        objective: Your own function (couplings, correlations), which values one design.
        classical: The adjudicator to depart from, which is `ground` by default.
        truth: A second simulator, which judges both, so that regret is reported.
        checks: How many of its best designs the first agent may show to the `truth`.
        strategy: Whether the agent should `build` designs or `revise` them. By default, the better.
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
        >>> target = [[1, 1, 1], [1, 1, 1], [1, 1, 1]]
        >>> tangled.design_spins("p3", "runs/p3", "ground", target=target, calls=40).best["name"]
        'GG'
    """
    board, folder = load_board(board), user_path(out)
    effort = DesignCounts(truth is not None, calls, seeds, seed, baselines, keep, checks, strategy)
    judges = [make_adjudicator(board, each) for each in (adjudicator, truth) if each is not None]
    goal = objective_for(board, target, objective, classical)
    for judge in judges:
        require_correlations(judge)
    if any(judge.identity == other.identity for judge in judges for other in goal.judges):
        raise TangledError(
            f"{goal.judges[0].name} cannot depart from itself: name another one with --classical"
        )

    def finish(data: Record, designs: list[Record], ranked: Ranked) -> None:
        rows = (dict(zip(board.labels, row, strict=True)) for row in designs[0]["correlations"])
        write_csv(folder / "correlations.csv", rows, board.labels)

    about: Record = {"subject": f"a spin system on {board.name}", "objective": goal.description}
    about |= {"board": board.to_json(), "target": None if target is None else goal.wanted.tolist()}
    compute = checked_compute(workers, device)

    def plan_with(judges: list[Adjudicator]) -> Plan[Designs]:
        tasks: list = [SpinTask(judge, goal) for judge in judges]
        return DesignStudy(tasks, effort, folder, compute).plan(about, finish)

    def run() -> Designs:
        goal.judges = [for_play(judge, workers) for judge in goal.judges]
        return plan_with([for_play(judge, workers) for judge in judges]).run()

    return Plan(plan_with(judges).steps, run)


def objective_for(board: Board, target: Any, objective: Any, classical: Any) -> Objective:
    is_departure = isinstance(objective, str) and objective.strip().lower() == Departure.name
    given = [target, None if is_departure else objective, objective if is_departure else classical]
    if sum(each is not None for each in given) > 1:
        raise TangledError(
            "there are two objectives: give a target, your own, or a departure from --classical"
        )
    if target is not None:
        return TargetMatch(board, read_target(target, board))
    if objective is None or is_departure:
        return Departure(make_adjudicator(board, "ground" if classical is None else classical))
    if isinstance(objective, str) and not spec.names_user_object(objective):
        choices = unknown("objective", objective, [Departure.name])
        raise TangledError(f"{choices}, or module:function; a file goes with --target")
    return UsersObjective(board, objective)
