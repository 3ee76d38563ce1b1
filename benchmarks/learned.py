"""How the error of `learned` falls with its training data, its size and its steps.

python benchmarks/learned.py DIR, where DIR is the folder of `tangled fit` with no board. It goes on
where it stopped. The errors are on the reference set, which nothing was fitted to or chosen by.
"""

import sys
from pathlib import Path

import numpy as np
from cases import show

import tangled
from tangled.game.notation import COUPLINGS
from tangled.physics.ising import correlation_error
from tangled.physics.learned.model import Learned, Model, Size, shipped_model
from tangled.store.files import load_arrays
from tangled.studies.fitting import examples
from tangled.studies.fitting.descent import Descent, descended
from tangled.studies.fitting.study import RATE, USUAL_SIZE

STEPS = 2000
PARTS = ("challenge", 5), ("c60", 5), ("c60", 40)


def errors(model):
    for board, anneal_ns in PARTS:
        part = tangled.load_reference().part(board, anneal_ns)
        found = Learned(anneal_ns, model).simulate(part.board.graph, COUPLINGS[part.states])
        yield f"{correlation_error(found.replicates[:, 0], part.correlations).mean():.1%}"


def row(name, model, steps):
    show(name, f"{sum(x.size for x in model.weights.values()):,}", f"{steps:,}", *errors(model))


def main(folder):
    shards = sorted((folder / "examples").glob("shard-*"))
    every = examples.by_size((load_arrays(path, "shard")[1] for path in shards), held_out=False)

    def share(one_in):
        """The draws of one anneal stand together, so the first rows are whole anneals."""
        return {
            n: x.some(np.s_[: len(x.odd) // one_in])
            for n, x in every.items()
            if len(x.odd) >= one_in
        }

    trials = {
        "a hundredth": (share(100), USUAL_SIZE),
        "a tenth": (share(10), USUAL_SIZE),
        "up to 22 spins": ({n: x for n, x in every.items() if n <= 22}, USUAL_SIZE),
        "all, narrow": (every, Size(6, 6)),
        "all": (every, USUAL_SIZE),
        "all, wide": (every, Size(32, 6)),
    }
    show("anneals", "weights", "steps", *(f"{board}, {ns} ns" for board, ns in PARTS))
    shipped = shipped_model()
    silent = shipped.weights | {"out.weight": 0 * shipped.weights["out.weight"]}
    show("none", 0, 0, *errors(Model(shipped.size, shipped.scope, silent, {})))
    for name, (taught, size) in trials.items():
        weights, _ = descended(
            Descent(size, STEPS, 2 * RATE, 0), taught, None, folder / "curve" / name
        )
        row(name, Model(size, shipped.scope, weights, {}), STEPS)
    row("all: the shipped model", shipped, shipped.made["steps"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
