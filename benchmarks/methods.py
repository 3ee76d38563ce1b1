"""What each training method gains: the default preset on the Moser spindle, with and without it.

Every run has the same number of self-play games. Pass seeds to choose them: methods.py 0 1.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import tangled
from tangled.arena.accuracy import sampled_marks
from tangled.core.seeding import numbered_keys
from tangled.learn import presets, training
from tangled.learn.budget import Budget

ITERATIONS = 40
WITHOUT = {
    "nothing": {},
    "targets from values": {"q_value_scale": 0.0},
    "Gumbel search": {"max_num_considered_actions": 0, "root_noise": 0.25},
    "random moves": {"random_moves": False},
    "gated blocks": {"network": "dense"},
    "Muon": {"muon": False, "learning_rate": 2e-3},
    "averaging": {"weight_averaging": 0},
}


def main(seeds):
    truth = tangled.make_agent("moser", "Perfect[SE]").solution
    positions = numbered_keys(0, np.arange(80_000))
    print("| without | seed | accuracy | adjudications | seconds |\n|---|---|---|---|---|")
    for seed, (name, changes) in ((seed, each) for seed in seeds for each in WITHOUT.items()):
        settings = presets.preset("default").changed(**changes)
        task = {"board": truth.env.board.identity, "rules": "fixed"}
        with tempfile.TemporaryDirectory() as folder:
            history = training.train(
                [truth.env],
                Path(folder),
                training.TrainingRun(task, settings, Budget(ITERATIONS), seed),
            )
            marks = sampled_marks(
                truth, tangled.make_agent("moser", f"AZ[0,{folder},SE]"), positions
            )
        asked, seconds = (sum(row[key] for row in history) for key in ("adjudications", "seconds"))
        accuracy = marks["kept"][0] / marks["critical"][0]
        print(f"| {name} | {seed} | {accuracy:.1%} | {asked:,} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [0])
