"""How long the steps of a plan take. These are estimates, good to a factor of two or three."""

from collections.abc import Sequence

from tangled.core.errors import duration
from tangled.core.protocols import Env
from tangled.core.seeding import digest
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.simulated import has_classes
from tangled.learn.settings import ANY_BOARD, Model
from tangled.physics.symmetry import MOST_TABLED_EDGES, symmetry_classes
from tangled.trials.steps import Demand, Step

LONG = 60  # seconds, from which a job states its time
_MOVE_SECONDS, _WEIGHT_SECONDS = 2e-7, 1.2e-10  # in a rollout, and in one pass through a network
_PAIR_SECONDS = 2e-8  # for one feature of one pair, in one layer


def rollout_seconds(env: Env, model: Model | None) -> float:
    """With a network, or else with random moves to the end."""
    if model is None:
        return _MOVE_SECONDS * env.horizon
    rows = env.actions / 3 if model.network in (*ANY_BOARD, "convolutional") else 1
    weights = rows * model.width**2 * (model.blocks + 1)
    seconds = _MOVE_SECONDS * env.actions / 3 + _WEIGHT_SECONDS * weights
    if model.has_pairs and (pairs := env.observe_invariants(env.initial(1)).pairs):
        features = pairs.model[0, 0].size * model.pair_width * model.pair_blocks
        seconds += _PAIR_SECONDS * features * min(model.pair_edges / env.horizon or 1, 1)
    return seconds


def seconds_of(steps: Sequence[Step]) -> float:
    """On one core, if none of the work is stored yet in the run's folder."""
    by_reward: dict[str, list[Demand]] = {}
    for demand in (demand for step in steps for demand in step.demands):
        judge = demand.judge
        board = judge.board.identity if isinstance(judge, Adjudicator) else None
        if demand.states < float("inf") and not judge.paid:
            by_reward.setdefault(digest(board, judge.identity), []).append(demand)
    return sum(step.seconds for step in steps) + sum(map(_reward_seconds, by_reward.values()))


def _reward_seconds(demands: list[Demand]) -> float:
    judge = demands[0].judge
    declared = judge.capabilities

    def one_by_one(demand: Demand) -> float:
        if not demand.precise:
            return demand.states * (declared.coarse_seconds or declared.seconds_per_state)
        if demand.listed is not None and len(demand.listed) and isinstance(judge, Adjudicator):
            return demand.states * judge.seconds(demand.listed)
        return demand.states * declared.seconds_per_state

    total = sum(map(one_by_one, demands))
    if not isinstance(judge, Adjudicator) or len(judge.board.edges) > MOST_TABLED_EDGES:
        return total
    inner, states = judge.innermost, sum(demand.states for demand in demands)
    if declared.tabled or (states > 1 and inner.answers and inner.answers.has_table):
        return 0.0
    if total < 1 or states < 2 or inner.capabilities.deterministic is False:
        return total
    board = judge.board
    most = (
        len(symmetry_classes(board.graph).representatives)
        if has_classes(inner)
        else board.terminal_states
    )
    return min(most, states) * declared.seconds_per_state


def time_in_words(seconds: float) -> str:
    return f"This takes about {duration(seconds)} of one core's time, less what is already done."
