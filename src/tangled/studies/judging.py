"""Who won finished games: some of them, or all."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core.devices import checked_device
from tangled.core.workers import Workers, require_workers
from tangled.game.adjudicators.contract import Adjudicator, Verdicts
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.formats.states import read_states, terminal_states
from tangled.game.judging import judge_resumably, true_judge
from tangled.game.tables.dense import Table
from tangled.game.tables.selection import (
    make_table,
    require_table,
)
from tangled.studies.plans import Plan, judging_step, study


@study
def adjudicate(
    board: BoardLike,
    states: Any = (),
    adjudicator: AdjudicatorLike | None = None,
    *,
    file: str | Path | None = None,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Verdicts]:
    """Say who won finished games.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        states: One state or many, each as text such as `3223232` or as numbers.
        adjudicator: A spec such as `sa:sweeps=64`, your own function, or an adjudicator. By
            default it is exact simulation or, where that cannot reach, the tensor network.
        file: A file of further states, one on each line.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where anneals run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `states`, `scores` (from red's side), `errors`, `winners` (1 for red, -1 for blue, 0 for a
        draw), `correlations` and `too_close`, each an array with one row for each state. Where the
        tensor network's verdict is `too_close` to call, its winner is only a guess.

    Example:
        >>> tangled.adjudicate("barbell", ["3223232", "PPGZGGP"], "ground").winners.tolist()
        [-1, -1]
    """
    judge, colors = judge_and_states(board, states, adjudicator, file, device)
    work = partial(judge_resumably, judge, colors, correlations=True, workers=workers)
    return Plan([judging_step([judge], colors)], work)


def judge_and_states(
    source: BoardLike,
    states: Any,
    named: AdjudicatorLike | None,
    file: str | Path | None,
    device: str,
) -> tuple[Adjudicator, np.ndarray]:
    board, device = load_board(source), checked_device(device)
    judge = None if named is None else make_adjudicator(board, named).on(device)
    colors = terminal_states(states, board)
    if file is not None:
        colors = np.concatenate([colors, read_states(file, board)])
    return judge or true_judge(board, colors, device), colors


@study
def table(
    board: BoardLike,
    adjudicator: AdjudicatorLike = "schrodinger",
    *,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Table]:
    """Judge every terminal state of a board with at most 16 edges.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        adjudicator: A spec such as `sa:sweeps=64`, your own function, or an adjudicator.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where anneals run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        A table with `scores()` and `results` (the winners) in the lexical order of the states, and
        `export(path)`. It is also an adjudicator.

    Example:
        >>> found = tangled.table("p3")
        >>> found.results.tolist()
        [0, -1, 1, 1, 0, 1, -1, -1, 0]
    """
    require_workers(workers)
    judge = make_adjudicator(board, adjudicator).on(checked_device(device))
    require_table(judge)
    return Plan([judging_step([judge], None)], partial(make_table, judge, workers))
