"""The judge that knows the truth, and judging many states in a way that survives a kill."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np

from tangled.core.arrays import fingerprint
from tangled.core.errors import TangledError
from tangled.core.seeding import digest
from tangled.core.workers import Workers, cores_here
from tangled.game.adjudicators.contract import Adjudicator, Verdicts
from tangled.game.adjudicators.specs import make_adjudicator
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS
from tangled.game.tables.selection import for_batch, without_table
from tangled.physics.ising import component_labels
from tangled.physics.simulator import Graph
from tangled.store import cache
from tangled.store.migrations import corrected

BEYOND_EXACT = "tensor:tolerance=0.01"


def true_judge(board: Board, states: np.ndarray, device: str = "cpu") -> Adjudicator:
    """Exact simulation if it reaches all `states` [N, E], and else the tensor network."""
    exact = make_adjudicator(board).on(device)
    labels = component_labels(board.vertices, board.graph.endpoints(), COUPLINGS[states])
    largest = max((int(np.bincount(own).max()) for own in labels), default=1)
    assert exact.simulator
    try:
        exact.simulator.check(Graph(largest, ()))
    except TangledError:
        return without_table(make_adjudicator(board, BEYOND_EXACT).on(device))
    return exact


def judge_resumably(
    judge: Adjudicator,
    states: np.ndarray,
    owners: np.ndarray | None = None,
    *,
    correlations: bool = False,
    workers: Workers = 1,
    home: Path | None = None,
) -> Verdicts:
    """Judge states [N, E]. Finished shards stay in `home`, or in the cache until all are done."""
    judge = for_batch(judge, len(states), workers)
    declared, has_ledger = judge.capabilities, judge.simulator and judge.paid
    if len(states) <= declared.shard_size or declared.tabled or has_ledger:
        # Its threads can share one state, where they cannot share the states.
        cores = cores_here(workers) if declared.releases_interpreter and not declared.tabled else 1
        return judge.judge(states, owners, correlations=correlations, workers=cores)
    work = {
        "board": judge.board.identity,
        "model": judge.identity,
        "states": fingerprint({"states": states} | ({} if owners is None else {"owners": owners})),
        "shards": [declared.shard_size, correlations],
    } | corrected(judge.identity)
    with nullcontext(home / digest(work)) if home else cache.unfinished_work(work) as folder:
        return judge.judge(
            states, owners, correlations=correlations, workers=workers, folder=folder
        )
