"""A user's task whose designs can be revised: each is kept as the moves that make it."""

from functools import cached_property

import numpy as np

from tangled.core.protocols import Observation
from tangled.core.records import Record
from tangled.core.seeding import numbered_keys
from tangled.design.tasks.task import RevisedTask
from tangled.design.tasks.users_task import UsersTask

MOST_MOVES, MOST_FEATURES = 64, 1024  # beyond these, a round of revising takes too long
_SAMPLE, _STEPS = 64, 8  # random designs, and the quantiles that they give for each feature
_UNPLAYED = -1


class ReplayedTask(RevisedTask):
    """A state is int32 [horizon]: its moves so far. A change to one may make later ones illegal,
    and those are then drawn anew."""

    def __init__(self, task: UsersTask) -> None:
        self._task = task
        self.actions, self.horizon, self.capabilities = (
            task.actions,
            task.horizon,
            task.capabilities,
        )
        self.reward_name, self.reward_description = task.reward_name, task.reward_description

    @property
    def identity(self) -> Record:
        return self._task.identity

    def _played(self, moves: np.ndarray) -> np.ndarray:
        """The user's own states."""
        states = self._task.initial(len(moves)).copy()
        for actions in moves.T.astype(np.int64):
            if (going := actions != _UNPLAYED).any():
                states[going] = self._task.step(states[going], actions[going])
        return states

    def initial(self, count: int) -> np.ndarray:
        return np.full((count, self.horizon), _UNPLAYED, dtype=np.int32)

    def legal(self, states: np.ndarray) -> np.ndarray:
        return self._task.legal(self._played(states))

    def done(self, states: np.ndarray) -> np.ndarray:
        return self._task.done(self._played(states))

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        after = states.copy()
        after[np.arange(len(states)), (states != _UNPLAYED).sum(axis=1)] = actions
        return after

    def key(self, states: np.ndarray) -> np.ndarray:
        return self._task.key(self._played(states))

    def observe(self, states: np.ndarray) -> Observation:
        return self._task.observe(self._played(states))

    def measure(self, states: np.ndarray) -> list[Record]:
        return self._task.measure(self._played(states))

    def describe(self, state: np.ndarray, measured: Record) -> Record:
        return self._task.describe(self._played(state[None])[0], measured)

    def family(self, state: np.ndarray, measured: Record) -> bytes:
        return self._played(state[None]).tobytes()

    def offspring(
        self,
        parents: np.ndarray,
        measured: list[Record],
        mates: np.ndarray | None,
        generator: np.random.Generator,
    ) -> np.ndarray:
        """About two moves are drawn anew."""
        lengths = (parents != _UNPLAYED).sum(axis=1)
        wanted = np.where(
            generator.random(parents.shape) * lengths[:, None] < 1, _UNPLAYED, parents
        )
        wanted[np.arange(len(parents)), generator.integers(lengths)] = _UNPLAYED
        children, states = self.initial(len(parents)), self._task.initial(len(parents)).copy()
        for move in range(self.horizon):
            if len(going := np.flatnonzero(~self._task.done(states))):
                legal, kept = self._task.legal(states[going]), wanted[going, move]
                chances = 1 + generator.random(legal.shape) + (kept[:, None] == range(self.actions))
                children[going, move] = actions = (chances * legal).argmax(axis=1)
                states[going] = self._task.step(states[going], actions)
        return children

    def fingerprints(self, states: np.ndarray) -> np.ndarray:
        """Which side of each threshold a feature lies on, so that near numbers are alike."""
        above = (self._features(states)[:, None] > self._thresholds).reshape(len(states), -1)
        return np.hstack([above, ~above], dtype=np.float32)

    def _features(self, states: np.ndarray) -> np.ndarray:
        return self.observe(states).nodes.reshape(len(states), -1)

    @cached_property
    def _thresholds(self) -> np.ndarray:
        designs = self.playout(self.initial(_SAMPLE), numbered_keys(0, np.arange(_SAMPLE)))
        shares = np.arange(_STEPS) / _STEPS
        return np.quantile(self._features(designs), shares, axis=0, method="lower")


def can_be_revised(task: UsersTask) -> bool:
    """Its episodes are short, and all start from one state."""
    starts = task.initial(_SAMPLE)
    small = task.horizon <= MOST_MOVES and task.observe(starts).nodes[0].size <= MOST_FEATURES
    return small and len({*task.key(starts).tolist()}) == 1
