"""Exact bounds: how players who are optimal under an approximation fare under the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np

from tangled.agents.board_context import BoardContext
from tangled.agents.context import checked_compute
from tangled.arena import expectations
from tangled.arena.expectations import CHOICES, OPPONENTS, Question
from tangled.core.arrays import Arrays
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.formats.board_files import BoardLike
from tangled.game.notation import SEATS
from tangled.search.agents import PerfectAgent
from tangled.search.induction import require_memory
from tangled.store import cache
from tangled.store.results import PlainResult
from tangled.store.shards import run_shards
from tangled.studies.exact.solving import solving_step
from tangled.studies.plans import Plan, study
from tangled.trials.referees import Referee
from tangled.trials.steps import Step

_COVERS = (
    "Against each opponent, the luckiest and the unluckiest result bound the expected result of "
    "every player who, at each of its turns, makes a move that keeps the position's value (win, "
    "draw or loss) under {approx}. It may choose among those moves in any way: at random, by the "
    "game's history, or knowing {truth}. They do not cover a player who ever makes another move, "
    "as a limited search or a trained network may; such a player can do better or worse."
)


@dataclass(frozen=True)
class Bounds(PlainResult):
    """What `bounds` returns."""

    kind = "bounds"

    value: int  # of the game, for red, under the truth
    approx_value: int
    red: Record  # [choice][opponent]: the player's expected result in that seat
    blue: Record
    covers: str = field(repr=False)


@study
def bounds(
    board: BoardLike,
    truth: AdjudicatorLike = "schrodinger",
    approx: AdjudicatorLike = "sa",
    *,
    rules: str = "fixed",
    workers: Workers = 1,
) -> Plan[Bounds]:
    """Bound exactly how players who are optimal under an approximation fare under the truth.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        truth: The adjudicator that is taken to be right.
        approx: The adjudicator that approximates it.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        workers: How many local processes share the work, or a `Cluster`.

    Returns:
        `value` and `approx_value` of the game for red. `red[choice][opponent]` and `blue` hold the
        expected results in each seat, and `covers` says which players they bound.

    Example:
        >>> found = tangled.bounds("barbell", approx="ground")
        >>> round(found.blue["uniform"]["vs_best_response"], 3)
        -0.9
    """
    context = BoardContext(board, rules, checked_compute(workers))
    judges = context.reward(truth), context.reward(approx)
    index = context.unrewarded.index(context.unrewarded.initial(1)[0])
    needed = expectations.memory_for_expectations(index)
    require_memory(needed, f"exact bounds on {context.board.name}", "use sweep, which samples")
    for judge in judges:
        context.require_solvable(judge)
    steps = [solving_step(context, judge) for judge in judges]
    steps.append(Step(f"Bound the results of the players who are optimal under {judges[1].name}"))
    return Plan(steps, partial(_bounds, context, judges, workers))


def _bounds(context: BoardContext, judges: Sequence[Adjudicator], workers: Workers) -> Bounds:
    true, rough = map(context.solution, judges)
    policy = expectations.policy_of(PerfectAgent(rough), true.index)
    questions = [Question(*each) for each in product(CHOICES, OPPONENTS)]

    def answer(shard: tuple) -> Arrays:
        found = expectations.expected_results(true, shard[0], policy, shard[1], workers)
        return {"results": np.array(found)}

    shards = list(product(range(2), expectations.batches(questions, true.index)))
    work = {"kind": "bounds", **context.identity, "judges": [judge.identity for judge in judges]}
    with cache.unfinished_work(work | {"shards": shards}) as folder:
        parts = run_shards(answer, shards, label="Bounds", folder=folder)
    results = iter(np.concatenate([part["results"] for part in parts]).tolist())
    red, blue = ({c: {o: next(results) for o in OPPONENTS} for c in CHOICES} for _ in SEATS)
    about = {"board": context.board.to_json(), "rules": context.rules}
    about |= {"warnings": Referee(judges[0]).cautions([])}
    about |= {"truth": judges[0].about(), "approx": judges[1].about()}
    covers = _COVERS.format(truth=judges[0].name, approx=judges[1].name)
    return Bounds(true.value, rough.value, red, blue, covers, _about=about)
