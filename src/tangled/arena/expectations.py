"""Exact expected results, by backward induction. Values here are from one seat's side."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tangled.core.kernels import kernel
from tangled.core.progress import progress
from tangled.core.protocols import DenseIndex
from tangled.core.workers import Workers, slices
from tangled.search.agents import PerfectAgent, RandomAgent
from tangled.search.induction import Piece, memory_needed, visit
from tangled.search.solver import Solution, best_of

CHOICES = ("luckiest", "uniform", "unluckiest")
OPPONENTS = ("vs_perfect", "vs_best_response")
_MOST_DOUBLE_POSITIONS = 10**8
_LUCKIEST, _BY_WEIGHT, _UNLUCKIEST = range(3)

Weights = Callable[[Piece], np.ndarray]  # [M, N]: in proportion to each move's probability
Policy = Callable[[int], Weights]  # for the layer at a depth


class Question(NamedTuple):
    """How a player picks among its moves, and whom it meets."""

    choice: str  # how the player picks among the moves that its policy allows
    opponent: str


def policy_of(agent: Any, index: DenseIndex) -> Policy:
    """For an agent that gives probabilities. Random and perfect ones need not see the states."""

    def at_depth(depth: int) -> Weights:
        def evenly(piece: Piece) -> np.ndarray:
            return np.ones((len(piece.actions), len(piece.members)), dtype=bool)

        def asked(piece: Piece) -> np.ndarray:
            states = index.states(depth, piece.block, piece.members)
            return np.ascontiguousarray(agent.probabilities(states).T[piece.actions], np.float64)

        if isinstance(agent, PerfectAgent):
            return _best_moves(agent.solution, depth)
        return evenly if isinstance(agent, RandomAgent) else asked

    return at_depth


def _best_moves(solution: Solution, depth: int) -> Weights:
    later = solution.layer_values(depth + 1)

    def weights(piece: Piece) -> np.ndarray:
        after = piece.after(later)
        return after == best_of(after, piece.layer.player)

    return weights


def _precision(index: DenseIndex) -> np.dtype:
    """Single precision halves the memory, and moves a result by under 1e-6."""
    return np.dtype(np.float64 if sum(index.sizes) <= _MOST_DOUBLE_POSITIONS else np.float32)


def _questions_at_once(index: DenseIndex) -> int:
    return len(CHOICES) * len(OPPONENTS) if _precision(index) == np.float64 else 1


def batches(questions: list[Question], index: DenseIndex) -> list[list[Question]]:
    """Questions that are answered together share their work, but each takes its own memory."""
    return [questions[some] for some in slices(len(questions), _questions_at_once(index))]


def memory_for_expectations(index: DenseIndex) -> int:
    working = _questions_at_once(index) * _precision(index).itemsize + 1
    return memory_needed(index, kept=2, working_bytes=working)


def expected_results(
    truth: Solution,
    seat: int,
    policy: Policy,
    questions: Sequence[Question],
    workers: Workers = 1,
    label: str = "",
) -> list[float]:
    """The result of the player in `seat`, from the root, for each question."""
    layers = truth.index.layers
    final = truth.layer_values(len(layers) - 1) * (1 - 2 * seat)
    values = [final.astype(_precision(truth.index))] * len(questions)
    with progress(label, truth.positions - len(final)) as advance:
        for depth in reversed(range(len(layers) - 1)):
            if layers[depth].player == seat:
                rules = [(CHOICES.index(question.choice), True) for question in questions]
                weights: Weights | None = policy(depth)
            else:
                perfect = [question.opponent == "vs_perfect" for question in questions]
                rules = [(_BY_WEIGHT if each else _UNLUCKIEST, each) for each in perfect]
                weights = _best_moves(truth, depth) if any(perfect) else None
            values = _back_up(truth, depth, values, weights, rules, workers)
            del weights  # it may hold a layer of a solution
            advance(len(values[0]))
    return [float(each[0]) + 0 for each in values]


def _back_up(
    truth: Solution,
    depth: int,
    later: list[np.ndarray],
    weights: Weights | None,
    rules: list[tuple[int, bool]],
    workers: Workers,
) -> list[np.ndarray]:
    """Each rule is a way to pick, and whether `weights` limit the moves."""
    layer = truth.index.layers[depth]
    values = [np.empty(layer.starts[-1], dtype=each.dtype) for each in later]

    def fill(piece: Piece) -> None:
        allowed = weights(piece) if weights else None
        for out, source, (rule, limited) in zip(values, later, rules, strict=True):
            after = piece.after(source)
            out[piece.places] = _pick(after, allowed, rule) if limited else after.min(axis=0)

    visit(layer, fill, workers)
    return values


def weighted_mean(after: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[N], from two arrays [M, N]."""
    return _pick(after, weights, _BY_WEIGHT)


@kernel(nogil=True, error_model="numpy")
def _pick(after: np.ndarray, weights: np.ndarray, rule: int) -> np.ndarray:
    moves, count = after.shape
    if rule == _BY_WEIGHT:
        totals, masses = np.zeros(count), np.zeros(count)
        for move in range(moves):
            for at in range(count):
                totals[at] += np.float64(weights[move, at]) * after[move, at]
                masses[at] += np.float64(weights[move, at])
        return totals / masses
    sign, best = 1.0 if rule == _LUCKIEST else -1.0, np.full(count, -2.0)
    for move in range(moves):
        for at in range(count):
            value = sign * after[move, at] if weights[move, at] else -2.0
            best[at] = value if value > best[at] else best[at]
    return sign * best
