"""Simulated annealing against dwave-samplers, at equal reads and sweeps."""

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from timing import race, ratio_row

import tangled
from tangled.game.notation import COUPLINGS
from tangled.physics.classical.annealing import SimulatedAnnealing

OURS = SimulatedAnnealing()


def rates(name, count):
    board = tangled.load_board(name)
    couplings = COUPLINGS[np.random.default_rng(0).integers(1, 4, (count, len(board.edges)))]
    fields = dict.fromkeys(range(board.vertices), 0)
    models = [
        dimod.BQM.from_ising(
            fields, {e: int(j) for e, j in zip(board.edges, row, strict=True) if j}
        )
        for row in couplings
    ]

    def ours():
        return len(OURS.simulate(board.graph, couplings).replicates)

    def peer():
        for model, coupling in zip(models, couplings, strict=True):
            SimulatedAnnealingSampler().sample(
                model,
                num_reads=OURS.reads,
                num_sweeps=OURS.sweeps,
                beta_range=tuple(OURS.betas(coupling)[[0, -1]]),
                randomize_order=True,
            )
        return count

    ours()
    return race(ours, peer)


def rows():
    for name, count in (("moser", 20), ("c60", 4)):
        yield ratio_row(f"annealing, {name}", "states/s", *rates(name, count), "dwave-samplers")
