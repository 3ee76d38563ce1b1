"""What each training method gains: the default preset, with each one left out in turn.

python benchmarks/methods.py moser 0 1 names a board, and then seeds. Every run on a board has the
same number of self-play games.
"""

import sys
import tempfile

import numpy as np
from cases import UNWATCHED, both_seats, show

import tangled
from tangled.arena.accuracy import sampled_marks
from tangled.core.seeding import numbered_keys


def accuracy(agent):
    truth = tangled.make_agent("moser", "Perfect[SE]").solution
    marks = sampled_marks(truth, agent, numbered_keys(0, np.arange(80_000)))
    return marks["kept"][0] / marks["critical"][0]


def points_against_greedy(agent):
    players = [agent, tangled.make_agent("challenge", "Greedy[4,coarse]")]
    results = both_seats(tangled.Game("challenge", "coarse"), players, 250, seed=0)
    return (1 + results.mean()) / 2


SMALL = {
    "targets from values": {"q_value_scale": 0.0},
    "Gumbel search": {"max_num_considered_actions": 0, "root_noise": 0.25},
    "random moves": {"random_moves": False},
    "gated blocks": {"network": "dense"},
    "Muon": {"muon": False, "learning_rate": 2e-3},
    "averaging": {"weight_averaging": 0},
}
LARGE = {
    "layers on pairs": {"pair_width": 0},
    "correlations as a target": {"correlation_weight": 0.0},
    "the score in the result": {"score_weight": 0.0},
    "full search of the last moves": {"full_width": 0},
}
TRIALS = {
    "moser": ("SE", 40, accuracy, SMALL),
    "challenge": ("coarse", 100, points_against_greedy, LARGE),
}


def main(board="moser", *seeds):
    reward, iterations, measure, methods = TRIALS[board]
    show("without", "seed", measure.__name__.replace("_", " "), "adjudications", "seconds")
    for seed in map(int, seeds or [0]):
        for name, changes in ({"nothing": {}} | methods).items():
            options = {"settings": UNWATCHED | changes, "seed": seed, "workers": 1}
            with tempfile.TemporaryDirectory() as folder:
                run = tangled.train(board, folder, reward, iterations=iterations, **options)
                found = measure(tangled.make_agent(board, f"AZ[0,{folder}]"))
            asked, seconds = (
                sum(row[key] for row in run.history) for key in ("adjudications", "seconds")
            )
            show(name, seed, f"{found:.1%}", f"{asked:,}", f"{seconds:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
