"""A single-player task that has nothing to do with Tangled."""

import numpy as np

from tangled.core.protocols import Env, Observation
from tangled.core.seeding import hash_rows

CODE = [2, 0, 1, 1, 2]
STOP = 3


class Safe(Env):
    """Dial up to five digits, or stop early. Each digit that matches the code pays 100."""

    players, actions, horizon = 1, 4, len(CODE)
    best_reward = 5000 + 100 * len(CODE)

    def initial(self, count):
        return np.full((count, self.horizon), -1, dtype=np.int8)

    def legal(self, states):
        return np.repeat(~self.done(states)[:, None], self.actions, axis=1)

    def player(self, states):
        return np.zeros(len(states), dtype=int)

    def step(self, states, actions):
        after = states.copy()
        after[np.arange(len(states)), (states >= 0).sum(axis=1)] = actions
        return after

    def done(self, states):
        return (states == STOP).any(axis=1) | (states[:, -1] >= 0)

    def key(self, states):
        return hash_rows(states)

    def observe(self, states):
        seen = (states[:, :, None] == np.arange(self.actions)).reshape(len(states), 1, -1)
        return Observation(seen, np.zeros((len(states), 0, 0)), np.zeros((0, 2), int), 4, 0)

    def symmetries(self):
        return []

    def reward(self, states):
        return 5000.0 + 100 * (states == CODE).sum(axis=1)
