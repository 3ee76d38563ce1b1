"""A game of your own, with a true and an approximate reward: python examples/my_game.py

Two players take turns to pick one of nine arrows, until each has four. The longer sum wins. The
approximation adds only the arrows' lengths, as if they never cancelled.
"""

import numpy as np

import tangled

ARROWS = (1 + np.arange(9) / 8) * np.exp(2.4j * np.arange(9))


class Arrows(tangled.TwoPlayerGame):
    """A state has 1 for the first player's arrows, -1 for the second's, and 0 for the rest."""

    actions, horizon = 9, 8

    def initial(self, count):
        return np.zeros((count, 9), dtype=np.int8)

    def player(self, states):
        return np.count_nonzero(states, axis=1) % 2

    def legal(self, states):
        return (states == 0) & (np.count_nonzero(states, axis=1, keepdims=True) < self.horizon)

    def step(self, states, actions):
        after = states.copy()
        after[np.arange(len(states)), actions] = 1 - 2 * self.player(states)
        return after


def truth(states):
    return abs((states == 1) @ ARROWS) - abs((states == -1) @ ARROWS)


def approx(states):
    return states @ abs(ARROWS).round(3)


if __name__ == "__main__":
    found = tangled.game_experiment(Arrows, truth, approx, "runs/arrows", iterations=10)
    print(found.finding)
    print("Report:", found.report)
