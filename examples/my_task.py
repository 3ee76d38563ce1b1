"""A design task of your own: a quantum wire that carries a particle from end to end.

    tangled design task examples.my_task:Wire --out runs/wire --baselines

The agent picks the strength of each link in a chain of sites. The reward is the chance that a
particle which starts on the first site is found on the last one, a fixed time later.
"""

import numpy as np

import tangled

STRENGTHS = np.linspace(1, 5, 9)
LINKS, TIME = 8, np.pi / 2


class Wire(tangled.Task):
    description = "exact evolution of one particle on a chain"
    actions, horizon = len(STRENGTHS), LINKS

    def initial(self, count):
        """A state holds each link's strength, or 0 while it has none."""
        return np.zeros((count, LINKS))

    def legal(self, states):
        unfinished = states[:, -1:] == 0
        return unfinished.repeat(self.actions, axis=1)

    def step(self, states, actions):
        after = states.copy()
        after[np.arange(len(states)), np.count_nonzero(states, axis=1)] = STRENGTHS[actions]
        return after

    def features(self, states):
        return np.hstack([states / STRENGTHS.mean(), states > 0])

    def reward(self, states):
        energies, modes = np.linalg.eigh([np.diag(links, -1) for links in states])
        amplitudes = (modes[:, 0] * modes[:, -1] * np.exp(-1j * energies * TIME)).sum(axis=1)
        return abs(amplitudes) ** 2


if __name__ == "__main__":
    tangled.check_task(Wire)
    print(tangled.design_task(Wire, "runs/wire").best)
