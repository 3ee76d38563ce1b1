"""What a study would ask of a chip, estimated before anything is sent."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tangled.arena.matches import shard_games
from tangled.core.errors import TangledError
from tangled.core.protocols import Env
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.game.adjudicator import Adjudicator
from tangled.game.simulated import Simulated
from tangled.game.tables import Table
from tangled.learn.budget import Budget
from tangled.learn.presets import Settings
from tangled.physics.hardware.annealers import Annealer
from tangled.physics.hardware.budget import current_budget, qpu_budget
from tangled.physics.symmetry import MOST_EDGES
from tangled.studies.entrants import Entrant

_ENDGAME = 6  # a network's search seldom sees the end from further away than this many moves
_dry = ContextVar("dry_run", default=False)


class Demand(NamedTuple):
    judge: Adjudicator
    states: float
    calls: float  # each call's last request is only partly full
    listed: np.ndarray | None = None  # the states [N, E], where they are known beforehand


@dataclass(frozen=True)
class Cost:
    requests: int
    qpu_seconds: float
    budget: float
    adjudicators: list[Record]

    def to_json(self) -> Record:
        return dict(vars(self))


class _Stop(BaseException):
    """Ends a dry run where the work would begin."""


def dry_run(study: Callable[..., Any], /, *arguments: Any, **options: Any) -> Cost:
    """The cost of `study(*arguments, **options)`. It checks the input, and sends nothing."""
    budget, token = current_budget(), _dry.set(True)
    try:
        with qpu_budget(0):
            study(*arguments, **options)
    except _Stop as stop:
        rows = _priced(stop.args[0])
        totals = (sum(row[key] for row in rows) for key in ("requests", "qpu_seconds"))
        return Cost(next(totals), next(totals), budget, rows)
    finally:
        _dry.reset(token)
    raise TangledError("this study has no dry run, so it ran, with a budget of 0")


def is_dry() -> bool:
    return _dry.get()


def stop_if_dry(*demands: Iterable[Demand]) -> None:
    """Generators among `demands` are read only in a dry run."""
    if is_dry():
        raise _Stop([each for some in demands for each in some])


def of_states(judges: Sequence[Adjudicator], states: np.ndarray | None) -> Iterator[Demand]:
    """Judging `states` [N, E], or else all."""
    for judge in judges:
        if states is None:
            yield Demand(judge, judge.board.terminal_states, 1)
        else:
            yield Demand(judge, len(states), math.ceil(len(states) / judge.shard_size), states)


def of_games(
    env: Env, referee: Adjudicator, entrants: Sequence[Entrant], games: int
) -> Iterator[Demand]:
    """A round robin with `games` games a pair."""
    each = games * (len(entrants) - 1)
    batches = 2 * math.ceil(games / 2 / shard_games(env)) * (len(entrants) - 1)
    yield Demand(referee, each * len(entrants) / 2, batches * len(entrants) / 2)
    for entrant in entrants:
        if entrant.judge is not None:
            own = _searched(env, entrant.rollouts, entrant.kind.startswith("AZ")) / 2
            yield Demand(entrant.judge, each * own, batches * own)


def of_training(
    env: Env, reward: Adjudicator, referee: Adjudicator | None, settings: Settings, budget: Budget
) -> Iterator[Demand]:
    if budget.minutes is not None and (reward.paid or (referee and referee.paid)):
        raise TangledError("a dry run cannot price --minutes: give --iterations or --adjudications")
    states, calls = settings.probe_games + 0.0, 2.0
    for games, rollouts in (
        (settings.games, 0 if settings.frugal else settings.rollouts),
        (settings.gating_games, settings.gating_rollouts),
    ):
        asked = _searched(env, rollouts, guided=True) + 1
        states += games * asked
        calls += math.ceil(games / settings.shard_games(env)) * asked
    iterations = min(budget.iterations or math.inf, (budget.adjudications or math.inf) / states)
    if reward.paid:
        yield Demand(reward, iterations * states, iterations * calls)
    if referee is not None and referee.paid and referee.identity != reward.identity:
        yield Demand(referee, iterations * settings.probe_games, iterations)


def _searched(env: Env, rollouts: int, guided: bool) -> int:
    """The new terminal states in the searches of a game. Games in lockstep share their calls."""
    lefts = range(1, min(env.horizon, _ENDGAME if guided else env.horizon) + 1)
    return sum(min(3**left, rollouts + (not guided)) for left in lefts)


def _priced(demands: list[Demand]) -> list[Record]:
    groups: dict[str, list[Demand]] = {}
    for demand in demands:
        judge = demand.judge
        while hasattr(judge, "inner") and not isinstance(judge, Table):
            judge = judge.inner
        if judge.paid and not isinstance(judge, Table):
            key = digest(judge.board.edges, judge.identity)
            groups.setdefault(key, []).append(demand._replace(judge=judge))
    return [_price(group) for group in groups.values()]


def _price(demands: list[Demand]) -> Record:
    judge: Any = demands[0].judge
    if not (isinstance(judge, Simulated) and isinstance(judge.simulator, Annealer)):
        asked = round(sum(demand.states for demand in demands))  # at a price that only it knows
        return judge.about() | {"problems": asked, "requests": 0, "qpu_seconds": 0.0}
    annealer, graph = judge.simulator, judge.board.graph
    quote, problems, requests = annealer.quote(graph), 0, 0
    few = len(graph.edges) <= MOST_EDGES  # then one answer serves a whole symmetry class
    most = annealer.unanswered(graph, judge.problems(None)) if few else math.inf
    for _, states, calls, listed in demands:
        if listed is not None:
            states = annealer.unanswered(graph, judge.problems(listed))
        if new := math.ceil(min(states, most - problems)):
            batches = math.ceil(min(calls, new))
            problems += new
            requests += batches * math.ceil(new / batches * quote.placements / quote.copies)
    chip = {"solver": quote.solver, "copies": quote.copies, "spent": quote.spent}
    counts = {"problems": problems, "requests": requests, "qpu_seconds": requests * quote.seconds}
    return judge.about() | chip | counts
