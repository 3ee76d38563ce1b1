"""What one state costs an adjudicator, as it is measured here and now."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.formats.board_files import load_board
from tangled.game.notation import COUPLINGS, GRAY, GREEN, random_states
from tangled.physics.classical.annealing import SimulatedAnnealing
from tangled.store.answers import afresh

_SECONDS, _MOST_STATES = 0.1, 256
_JOB_REPEATS = 5
Outcome = TypeVar("Outcome")


def timed(work: Callable[[], Outcome]) -> tuple[Outcome, float]:
    """What `work` gives, and its seconds: of all its threads, or on the clock if it waited."""
    processor, clock = time.process_time(), time.perf_counter()
    with afresh():
        found = work()
    return found, max(time.process_time() - processor, time.perf_counter() - clock)


def job_seconds() -> float:
    """The unit of cost, here and now: the paper's annealer on one state of the buckyball."""
    graph, annealer = load_board("c60").graph, SimulatedAnnealing(reads=10_000, sweeps=16, beta=3)
    purple = np.ones((1, len(graph.edges)), np.int8)
    return min(timed(lambda: annealer.simulate(graph, purple))[1] for _ in range(_JOB_REPEATS))


def one_bond(judge: Adjudicator) -> np.ndarray:
    """A state [1, E] that is enough to load a slow method's kernels."""
    return np.array([[GREEN] + [GRAY] * (len(judge.board.edges) - 1)], dtype=np.int8)


def seconds_per_state(judge: Adjudicator, states: np.ndarray | None = None) -> float | None:
    """Its `timed` seconds, with no table or cache, on some of `states` [N, E] or on random ones.

    It is None where that would cost money, or where there is nothing to compute.
    """
    while judge.inner and (judge.capabilities.tabled or judge.capabilities.memoized):
        judge = judge.inner
    if judge.paid or judge.capabilities.recorded or judge.known_states is not None:
        return None
    if states is None:
        states = random_states(judge.board, _MOST_STATES, seed=0)

    def seconds(some: np.ndarray) -> float:
        if simulator := judge.simulator:
            return timed(lambda: simulator.simulate(judge.board.graph, COUPLINGS[some]))[1]
        return timed(lambda: judge.scores_of(some))[1]

    # The first call loads kernels, so it is not counted.
    seconds(one_bond(judge) if judge.capabilities.seconds_per_state > 10 * _SECONDS else states[:4])
    spent, done = 0.0, 0
    while done < min(len(states), _MOST_STATES) and spent < _SECONDS * (1 if done > 7 else 20):
        some = states[done : 2 * done + 1]
        spent, done = spent + seconds(some), done + len(some)
    return spent / done
