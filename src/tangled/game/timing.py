"""What one state costs an adjudicator, as it is measured here and now."""

import time

import numpy as np

from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.notation import COUPLINGS, GRAY, GREEN, random_states
from tangled.store.answers import afresh

_SECONDS, _MOST_STATES = 0.1, 256


def seconds_per_state(judge: Adjudicator, states: np.ndarray | None = None) -> float | None:
    """Processor time, with no table or cache, on some of `states` [N, E] or on random ones.

    It is None where that would cost money, or where there is nothing to compute.
    """
    while judge.inner and (judge.capabilities.tabled or judge.capabilities.memoized):
        judge = judge.inner
    if judge.paid or judge.capabilities.recorded or judge.known_states is not None:
        return None
    if states is None:
        states = random_states(judge.board, _MOST_STATES, seed=0)

    def timed(some: np.ndarray) -> float:
        start = time.process_time()
        with afresh():
            if judge.simulator:
                judge.simulator.simulate(judge.board.graph, COUPLINGS[some])
            else:
                judge.scores_of(some)
        return time.process_time() - start

    # The first call loads kernels, so it is not counted. One bond is enough for a slow method.
    one_bond = np.array([[GREEN] + [GRAY] * (states.shape[1] - 1)], dtype=np.int8)
    timed(one_bond if judge.capabilities.seconds_per_state > 10 * _SECONDS else states[:4])
    spent, done = 0.0, 0
    while done < min(len(states), _MOST_STATES) and spent < _SECONDS * (1 if done > 7 else 20):
        some = states[done : 2 * done + 1]
        spent, done = spent + timed(some), done + len(some)
    return spent / done
