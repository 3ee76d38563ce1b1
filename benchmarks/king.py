"""`tensor` against the spin glasses of King et al. (arXiv:2403.00910): python king.py FOLDER.

FOLDER has schedule.csv, and diamond32.npz, cylinder64.npz and biclique32.npz. Each of those has
`edges` [E, 2], `couplings` [instances, E], and samples [instances, 1000, N] under the names
`mps_7ns`, `mps_20ns`, `qpu_7ns` and `qpu_20ns`. The data states no licence, so it is not shipped.
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from cases import KEPT, show

import tangled
from tangled.core.seeding import digest
from tangled.physics.ising import Ising, correlation_error
from tangled.physics.tensor.mps import TensorNetwork, ladder
from tangled.store.shards import run_shards

INSTANCES, BOND = {"diamond32": 3, "cylinder64": 3, "biclique32": 1}, 64


def simulated(simulator, problem):
    started = time.process_time()
    runs = ladder([simulator.bond // 2, simulator.bond], partial(simulator.run, problem))
    coarse, fine = (each.moments[:-1, :-1] for each, _ in runs)
    return {"coarse": coarse, "fine": fine, "seconds": np.array([time.process_time() - started])}


def beside(problem, ours, samples):
    """Their mean energy with its standard error, and our distance from their correlations."""
    energies, spins = problem.energies(samples), samples.astype(float)
    energy = f"{energies.mean():.2f} ± {energies.std(ddof=1) / len(energies) ** 0.5:.2f}"
    return energy, float(correlation_error(spins.T @ spins / len(spins), ours))


def sampling_floor(samples):
    """The error that so many samples leave, by resampling them: its median and 95th percentile."""
    generator, spins = np.random.default_rng(0), samples.astype(float)
    drawn = (generator.choice(spins, len(spins)) for _ in range(1000))
    errors = [correlation_error(each.T @ each, spins.T @ spins) for each in drawn]
    return "{:.3f}, {:.3f}".format(*np.percentile(errors, [50, 95]))


def main(folder):
    schedule = tangled.load_schedule(folder / "schedule.csv")
    show(
        "glass",
        "ns",
        "instance",
        "our energy",
        "their tensor network",
        "D-Wave",
        "error of their tensor network",
        "of D-Wave",
        "floor",
        "our change",
        "seconds",
    )
    for name, count in INSTANCES.items():
        data = np.load(folder / f"{name}.npz")
        bonds = np.sort(data["edges"].astype(np.int64))
        for anneal_ns in 7, 20:
            simulator = TensorNetwork(anneal_ns, schedule, BOND)
            for number in range(count):
                problem = Ising(bonds, data["couplings"][number], np.zeros(bonds.max() + 1))
                kept = KEPT / digest(simulator.identity, problem.matrix.tolist())
                (found,) = run_shards(partial(simulated, simulator), [problem], folder=kept)
                ours, theirs = (
                    found["fine"],
                    [data[f"{x}_{anneal_ns}ns"][number] for x in ("mps", "qpu")],
                )
                energies, errors = zip(
                    *(beside(problem, ours, each) for each in theirs), strict=True
                )
                floor = sampling_floor(theirs[0])
                energy = f"{ours[tuple(bonds.T)] @ problem.couplings:.2f}"
                change, seconds = (
                    correlation_error(found["coarse"], ours),
                    round(found["seconds"][0]),
                )
                show(
                    name, anneal_ns, number + 1, energy, *energies, *errors, floor, change, seconds
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
