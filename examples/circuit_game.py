"""A game whose reward is a quantum circuit: python examples/circuit_game.py

The board is a brick wall of ten two-qubit gates on a line of six qubits. Each brick has three
random gates to choose from, and the players take turns to fill a brick. The first player wants the
first qubit to read 1, and the second wants the last one to. The truth simulates the whole state.
The approximation truncates it after each gate, as a matrix product state of bond 2 would.
"""

import numpy as np
from scipy.stats import unitary_group

import tangled

QUBITS, CHOICES, BOND = 6, 3, 2
BRICKS = [0, 2, 4, 1, 3] * 2  # each gate's first qubit, in the order of time
GATES = unitary_group.rvs(4, len(BRICKS) * CHOICES, random_state=0).reshape(-1, CHOICES, 4, 4)


class Circuit(tangled.TwoPlayerGame):
    """A state has each brick's gate, from 1 to 3, or 0 while it is empty."""

    actions, horizon, epsilon = len(BRICKS) * CHOICES, len(BRICKS), 0.01

    def initial(self, count):
        return np.zeros((count, len(BRICKS)), dtype=np.int8)

    def player(self, states):
        return np.count_nonzero(states, axis=1) % 2

    def legal(self, states):
        return (states == 0).repeat(CHOICES, axis=1)

    def step(self, states, actions):
        after = states.copy()
        after[np.arange(len(states)), actions // CHOICES] = actions % CHOICES + 1
        return after

    def features(self, states):
        return np.eye(CHOICES + 1, dtype=np.float32)[states].reshape(len(states), -1)


def lead(states, bond=None):
    """For `states` [N, bricks]: the first qubit's chance to read 1, less the last one's."""
    count = len(states)
    amplitudes = np.zeros((count, 2**QUBITS), dtype=complex)
    amplitudes[:, 0] = 1
    for brick, qubit in enumerate(BRICKS):
        gates = GATES[brick, states[:, brick] - 1]
        amplitudes = gates[:, None] @ amplitudes.reshape(count, 2**qubit, 4, -1)
        if bond:  # keep the largest Schmidt values of the cut through this gate
            cut = amplitudes.reshape(count, 2 ** (qubit + 1), -1)
            left, values, right = np.linalg.svd(cut, full_matrices=False)
            amplitudes = left[:, :, :bond] * values[:, None, :bond] @ right[:, :bond]
    chances = abs(amplitudes.reshape(count, 2, -1, 2)) ** 2
    return (chances[:, 1].sum((1, 2)) - chances[..., 1].sum((1, 2))) / chances.sum((1, 2, 3))


def truth(states):
    return lead(states)


def approx(states):
    return lead(states, BOND)


# With a version, each state is simulated once for all workers and runs.
truth.version = approx.version = "1"

if __name__ == "__main__":
    found = tangled.game_experiment(Circuit, truth, approx, "runs/circuit", iterations=10)
    print(found.finding)
    print("Report:", found.report)
