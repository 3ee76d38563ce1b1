"""An agent measured against the solved game."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from tangled.agents.board_context import BoardContext
from tangled.agents.context import checked_compute
from tangled.agents.contract import AgentSpec
from tangled.agents.specs import parse_agent
from tangled.arena import expectations
from tangled.arena.accuracy import Examiner, sampled_marks
from tangled.arena.episodes import play
from tangled.arena.expectations import OPPONENTS, Question
from tangled.arena.exploiter import Exploiter
from tangled.core.arrays import Arrays, joined
from tangled.core.errors import TangledError, require_count
from tangled.core.intervals import mean_result_interval, share_interval
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.core.seeding import digest, numbered_keys, seed_from
from tangled.core.workers import Workers, cores_here, spans
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.formats.board_files import BoardLike
from tangled.game.positions import describe_position
from tangled.search.agents import PerfectAgent
from tangled.search.induction import MOST_BYTES, require_memory
from tangled.search.solver import Solution
from tangled.store import cache
from tangled.store.results import PlainResult
from tangled.store.shards import run_shards
from tangled.studies.exact.solving import solving_step
from tangled.studies.plans import Plan, study
from tangled.trials.referees import Referee
from tangled.trials.steps import Demand, Step

_GAMES = 2000
_POSITIONS_PER_GAME, _TRIALS_PER_GAME = 20, 20
_POSITIONS_AT_ONCE = 4096
_MOST_ASKED = 2 * 10**7  # positions: a network takes a few minutes over them


@dataclass(frozen=True)
class Audit(PlainResult):
    """What `audit` returns."""

    kind = "audit"

    accuracy: float
    red: Record  # the agent's mean results in that seat, each with `_low` and `_high`
    blue: Record
    exact: bool
    blunders: list[Record] = field(repr=False)


@study
def audit(
    board: BoardLike,
    agent: Any,
    *,
    referee: AdjudicatorLike = "schrodinger",
    rules: str = "fixed",
    games: int | None = None,
    exact: bool = False,
    blunders: int = 10,
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Audit]:
    """Measure an agent against the solved game, exactly where that is possible.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        agent: A spec such as `AZ[0,SE]`, or your own.
        referee: The adjudicator that decides every game.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        games: Sample, with this many games for each result.
        exact: Never sample, however long it takes.
        blunders: How many of its worst moves to list.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `accuracy` (the share of its moves that keep the game's value), `red` and `blue` (its mean
        results in that seat), `exact` and `blunders`.

    Example:
        >>> tangled.audit("k3", "Perfect[SE]").accuracy
        1.0
    """
    context = BoardContext(board, rules, checked_compute(workers, device))
    require_count("games", _GAMES if games is None else games, most=10**6)
    require_count("blunders", blunders, least=0, most=1000)
    require_count("seed", seed, least=0)
    if exact and games is not None:
        raise TangledError("an exact audit plays no games: give one of exact and games")
    judge = context.reward(referee)
    context.require_solvable(judge)
    spec = parse_agent(context, agent)
    how = f"in {games:,} games a result" if games else "exactly" + ", or by sampling" * (not exact)
    played = 2 * (games or _GAMES) * (_TRIALS_PER_GAME + 2) * spec.reward_calls
    demands = [Demand(spec.judge, played, played / _POSITIONS_AT_ONCE)] if spec.judge else []
    steps = [solving_step(context, judge), Step(f"Audit {spec.name} {how}", demands)]
    return Plan(steps, partial(_audit, context, judge, spec, games, exact, blunders, seed))


def _audit(
    context: BoardContext,
    judge: Adjudicator,
    spec: AgentSpec,
    games: int | None,
    exact: bool,
    blunders: int,
    seed: int,
) -> Audit:
    player, identity = spec.build()
    reason = "as asked" if games else _reason_to_sample(context, player, spec.instant, exact)
    truth = context.solution(judge)
    work = {"kind": "audit", **context.identity, "referee": judge.identity, "agent": identity}
    if reason is None:
        shards: list[tuple] = [("exact", seat, blunders) for seat in range(2)]
    else:
        games = games or _GAMES
        samples = spans(_POSITIONS_PER_GAME * games, _POSITIONS_AT_ONCE)
        shards = [("games", seat, games) for seat in range(2)]
        shards += [("accuracy", span.start, len(span)) for span in samples]
    stream = seed_from("audit", seed, digest(context.stream(spec.name, identity)))
    # Each worker holds the solution, and an exact audit's layers on top of it.
    fitting = MOST_BYTES // expectations.memory_for_expectations(truth.index)
    with cache.unfinished_work(work | {"shards": shards, "seed": seed}) as folder:
        parts = run_shards(
            partial(_audit_shard, truth, player, stream),
            shards,
            workers=max(1, min(cores_here(context.workers), fitting)),
            label=f"Auditing {spec.name}",
            folder=folder,
        )
    about = {
        "agent": spec.name,
        "value": truth.value,
        "board": context.board.to_json(),
        "rules": context.rules,
        "referee": judge.about(),
        "warnings": Referee(judge).cautions([spec]),
    }
    if reason is None:
        return _summarize(truth, parts, parts, blunders, about | {"method": "exact"})
    sampling = {
        "method": "sampled",
        "why_sampled": reason,
        "games": games,
        "trial_games": _TRIALS_PER_GAME * (games or 0),
        "seed": seed,
    }
    return _summarize(truth, parts[:2], parts[2:], blunders, about | sampling)


def _reason_to_sample(context: BoardContext, agent: Any, instant: bool, insist: bool) -> str | None:
    start = context.unrewarded.initial(1)
    index = context.unrewarded.index(start[0])
    if agent.probabilities(start) is None:
        if insist:
            raise TangledError("this agent gives no move probabilities: sample it, without exact")
        return "the agent gives no move probabilities"
    needed = expectations.memory_for_expectations(index)
    if insist:
        require_memory(
            needed, f"an exact audit on {context.board.name}", "sample it, without exact"
        )
    elif needed > MOST_BYTES:
        return "an exact audit would need too much memory"
    elif sum(index.sizes) > _MOST_ASKED and not instant:
        return "asking the agent about every position would take long; --exact does it"
    return None


def _audit_shard(truth: Solution, agent: Agent, seed: int, shard: tuple) -> Arrays:
    part, number, count = shard

    def keys(purpose: str, count: int) -> np.ndarray:
        return numbered_keys(seed_from(seed, purpose, number), np.arange(count))

    if part == "accuracy":
        return sampled_marks(truth, agent, keys(part, count))
    if part == "exact":
        return _exact_seat(truth, agent, seat=number, blunders=count)
    sign, exploiter = 1 - 2 * number, Exploiter(truth, agent, seat=number)
    exploiter.study(keys("trials", _TRIALS_PER_GAME * count))
    games = play(truth.env, [agent, PerfectAgent(truth)][::sign], keys("perfect", count))
    return {"results": np.stack([sign * games.rewards, exploiter.results(keys("best", count))])}


def _exact_seat(truth: Solution, agent: Agent, seat: int, blunders: int) -> Arrays:
    policy = expectations.policy_of(agent, truth.index)
    examiner, results = Examiner(truth, policy, blunders), list[float]()
    for questions in expectations.batches([Question("uniform", o) for o in OPPONENTS], truth.index):
        results += expectations.expected_results(
            truth, seat, policy if results else examiner, questions
        )
    return examiner.marks() | {"results": np.array(results)[:, None]}


def _summarize(
    truth: Solution, seats: list[Arrays], marked: list[Arrays], blunders: int, about: Record
) -> Audit:
    exact = about["method"] == "exact"
    marks = joined(marked)
    kept, critical = marks["kept"].sum().item(), marks["critical"].sum().item()
    accuracy = min(round(kept / critical, 12), 1.0) if critical else 1.0
    if exact or not critical:
        interval = (accuracy if exact else 0.0), accuracy
    else:
        interval = share_interval(kept, critical)
    about |= dict(zip(("accuracy_low", "accuracy_high"), interval, strict=True))
    about |= {"has_critical_positions": bool(critical)}
    red, blue = (_seat_record(part["results"], exact) for part in seats)
    return Audit(accuracy, red, blue, exact, _blunders(truth, marks, blunders), _about=about)


def _seat_record(results: np.ndarray, exact: bool) -> Record:
    """`results` [2, N] has a row for each opponent: one mean, or each game's result."""
    record: Record = {}
    for name, row in zip(OPPONENTS, results, strict=True):
        low = high = mean = float(row.mean(dtype=np.float64)) + 0
        if not exact:
            low, high = mean_result_interval((int((row > 0).sum()), int((row < 0).sum()), len(row)))
        record |= {name: mean, f"{name}_low": low, f"{name}_high": high}
    # Sampling finds a good exploiter, but cannot show that no better one exists.
    return record if exact else record | {"vs_best_response_low": -1.0}


def _blunders(truth: Solution, marks: Arrays, count: int) -> list[Record]:
    """The greatest losses of value, and among equals the earliest in the game."""
    order = np.lexsort((marks["depths"], -marks["losses"]))
    order = order[np.sort(np.unique(truth.env.key(marks["states"][order]), True)[1])][:count]
    states, names = marks["states"][order], truth.env.move_names()
    values, after = truth.values(states), truth.move_values(states)
    return [
        describe_position(truth.env, states[row])
        | {
            "move": names[marks["actions"][at]],
            "probability": float(marks["probabilities"][at]) if "probabilities" in marks else None,
            "loss": float(marks["losses"][at]),
            "value": int(values[row]),
            "value_after": int(after[row, marks["actions"][at]]),
            "best_moves": np.compress(after[row] == values[row], names).tolist(),
        }
        for row, at in enumerate(order)
    ]
