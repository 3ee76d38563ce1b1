"""Tune sa, svmc and pimc for each anneal time, on the anneals that `learned` was fitted to.

python benchmarks/tune_rivals.py DIR, where DIR is the folder of `tangled fit` with no board. None
of its states is in the benchmark. Each method gets 40 to 80 ms for 60 spins, and as many trials.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from tangled.game.adjudicators.specs import make_simulator
from tangled.physics.ising import correlation_error
from tangled.physics.learned.canonical import part_of
from tangled.physics.learned.lessons import unpacked
from tangled.physics.simulator import graph_of
from tangled.store.files import load_arrays

TRIALS, STATES = 40, 10  # of the smaller and of the larger problems
TIMES = {5: (5, 5), 15: (12, 19), 40: (40, 40)}


def sa(sweeps, beta):
    sweeps = int(np.clip(round(sweeps), 1, 640))  # fewer than 2,048 reads would be no quicker
    return f"sa:sweeps={sweeps},reads={max(reads(600_000 / sweeps), 2048)},beta={beta:.2g}"


def svmc(sweeps, beta):
    sweeps = int(np.clip(round(sweeps), 2, 1000))
    return f"svmc:sweeps={sweeps},reads={reads(20_000 / sweeps)},beta={beta:.2g}"


def pimc(sweeps, beta, first, last):
    sweeps = int(np.clip(round(sweeps), 2, 15_000))
    ratios = f"slices=16,first_ratio={max(first, last):.2g},last_ratio={last:.2g}"
    return f"pimc:sweeps={sweeps},reads={reads(480_000 / sweeps)},beta={beta:.2g},{ratios}"


def reads(wanted):
    return int(np.clip(round(wanted / 32), 1, 312)) * 32


STARTS = {
    sa: lambda longer: [64 * longer, 3],
    svmc: lambda longer: [40 * longer**0.8, 15],
    pimc: lambda longer: [16 * longer**1.7, 5 * longer**0.2, longer**0.3, 0.5 * longer**-0.25],
}


def chosen(lessons, shortest, longest):
    """Dense states with at most three edges a spin, as the benchmark's are."""
    fitting = [
        lesson
        for lesson in lessons
        if shortest <= lesson.anneal_ns <= longest
        and (degrees := abs(lesson.couplings).sum(axis=1)).max() == 3
        and degrees.mean() > 2.7
    ]
    small = [each for each in fitting if 14 <= len(each.couplings) <= 22]
    large = [each for each in fitting if len(each.couplings) >= 32]
    return small[:: len(small) // STATES][:STATES] + large[:STATES]


def error(method, lessons):
    simulator, errors = make_simulator(method, 40, seed=0)[0], []
    for couplings, _, true in lessons:
        part = part_of(couplings)
        found = simulator.simulate(graph_of(part.problem), part.couplings[None]).replicates
        errors.append(correlation_error(found[0].mean(axis=0), true))
    return np.mean(errors)


def tuned(method, start, lessons):
    first = np.log(start)
    options = {"maxfev": TRIALS, "initial_simplex": [first, *(first + 0.5 * np.eye(len(first)))]}
    best = minimize(
        lambda x: error(method(*np.exp(x)), lessons), first, method="Nelder-Mead", options=options
    )
    return method(*np.exp(best.x)), best.fun


if __name__ == "__main__":
    shards = sorted((Path(sys.argv[1]) / "lessons").glob("shard-*"))
    every = [lesson for path in shards for lesson in unpacked(load_arrays(path, "shard")[1])]
    for method, start in STARTS.items():
        for anneal_ns, span in TIMES.items():
            best, least = tuned(method, start(anneal_ns / 5), chosen(every, *span))
            print(f"{anneal_ns} ns  {best}  {least:.3f}", flush=True)
