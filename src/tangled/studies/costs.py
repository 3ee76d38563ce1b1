"""A dry run: a study's plan, and what it would ask of a chip."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.simulated import problems
from tangled.physics.hardware.budget import current_budget
from tangled.physics.symmetry import MOST_TABLED_EDGES
from tangled.studies.plans import plan_of
from tangled.trials.durations import seconds_of
from tangled.trials.steps import Demand

_SUMS = ("problems", "requests", "qpu_seconds")


@dataclass(frozen=True)
class Cost:
    """What `dry_run` returns."""

    requests: int
    qpu_seconds: float
    budget: float
    adjudicators: list[Record]
    steps: list[str]
    notes: list[str]
    plan: Record | None
    seconds: float

    def to_json(self) -> Record:
        return {name: value for name, value in vars(self).items() if value is not None}


def dry_run(study: Callable[..., Any], /, *arguments: Any, **options: Any) -> Cost:
    """Check a study's input and give its plan, without running it or sending anything.

    Args:
        study: A function such as `experiment`, or a `functools.partial` of one.
        arguments: Its arguments.
        options: Its keyword arguments.

    Returns:
        `steps` and `notes` in words. If the study trains, `plan` has the first network's
        `iterations` (None under another limit), the self-play `games` in each, and any twins'
        `seeds`. `seconds` estimates its time on one core. `requests` and `qpu_seconds` estimate
        what it would ask of a chip, beside the `budget`, and `adjudicators` has those figures for
        each paid one.

    Example:
        >>> tangled.dry_run(tangled.train, "prism", "runs/prism").plan
        {'iterations': 50, 'games': 1024}
    """
    budget, plan = current_budget(), plan_of(study, *arguments, **options)
    groups: dict[str, list[Demand]] = {}
    asked = (demand for step in plan.steps for demand in step.demands)
    demands: list[Any] = [each for each in asked if each.judge.paid or each.judge.asks_first]
    judges = {digest(d.judge.board.identity, d.judge.identity): d.judge for d in demands}.values()
    demands += [Demand(true, len(own), 1, own) for each in judges for true, own in each.asks_first]
    for demand in demands:
        judge = demand.judge.innermost
        if judge.paid and not judge.capabilities.tabled:
            key = digest(judge.board.edges, judge.identity)
            groups.setdefault(key, []).append(demand._replace(judge=judge))
    rows = _merged([_price(group) for group in groups.values()])
    requests, seconds = (sum(row[key] for row in rows) for key in ("requests", "qpu_seconds"))
    training = next((step.training for step in plan.steps if step.training), None)
    steps = [step.text for step in plan.steps]
    return Cost(
        requests, seconds, budget, rows, steps, plan.notes, training, seconds_of(plan.steps)
    )


def _merged(rows: list[Record]) -> list[Record]:
    """One row for an adjudicator and all the referee's draws of it."""
    found: dict[str, Record] = {}
    for row in rows:
        alike = digest(row["name"], row["parameters"] | {"seed": None}, row.get("copies"))
        first = found.setdefault(alike, row | dict.fromkeys(_SUMS, 0))
        first |= {key: first[key] + row[key] for key in _SUMS}
    return [*found.values()]


def _price(demands: list[Demand]) -> Record:
    judge = cast(Adjudicator, demands[0].judge)
    board, asked = judge.board, sum(demand.states for demand in demands)
    if asked == math.inf:
        raise TangledError("a dry run cannot price --minutes: give --iterations or --adjudications")
    quote = judge.simulator and judge.simulator.quote(board.graph)
    if not quote:  # only the adjudicator knows its price
        return judge.about() | {"problems": round(asked), "requests": 0, "qpu_seconds": 0.0}
    few = len(board.edges) <= MOST_TABLED_EDGES  # then one answer serves a whole symmetry class
    most, bought, requests = quote.unanswered(problems(board, None)) if few else math.inf, 0, 0
    for _, states, calls, listed, _ in demands:
        if listed is not None:
            states = quote.unanswered(problems(board, listed))
        if new := math.ceil(min(states, most - bought)):
            batches = math.ceil(min(calls, new))
            bought += new
            requests += batches * math.ceil(new / batches * quote.placements / quote.copies)
    chip = {"solver": quote.solver, "copies": quote.copies, "spent": quote.spent}
    counts = {"problems": bought, "requests": requests, "qpu_seconds": requests * quote.seconds}
    return judge.about() | chip | counts
