"""Checks of `noisy` and `calibrate`.

python benchmarks/flaws.py coverage      how often calibrate's intervals hold known flaws
python benchmarks/flaws.py rings FILE    against a chip's chances of ending in the ground state

FILE has the columns topology (chain or ring, of 6 qubits), J, anneal_ns and p_ground_chip.
"""

import csv
import sys
from pathlib import Path

import networkx as nx
import numpy as np

import tangled
from tangled.game.notation import random_states
from tangled.physics.exact.noisy import FLAWS, Noisy
from tangled.physics.simulator import Graph
from tangled.studies.calibration.fitting import fit
from tangled.studies.calibration.predictions import Grid, predict
from tangled.studies.calibration.study import _classes

TRIALS, STATES, DRAWS = 60, 60, (8, 16, 128)
SHORT_NS = 25


def coverage():
    """Half of the simulated labs state their errors. A fifth of the spreads are 0."""
    board, generator = tangled.load_board("prism", anneal_ns=10), np.random.default_rng(2026)
    states, labs = random_states(board, STATES, seed=2026), []
    for trial in range(TRIALS):
        spreads = np.exp(generator.uniform(*np.log([0.005, 0.08]), 2)) * (generator.random(2) < 0.8)
        flaws = dict(zip(FLAWS, [*spreads, generator.uniform(0.65, 1.25)], strict=True))
        others = {"draws": generator.choice([16, 128]), "reads": 10_000, "seed": trial}
        spec = "noisy:" + ",".join(f"{key}={value}" for key, value in (flaws | others).items())
        lab = tangled.make_adjudicator(board, spec).judge(states)
        errors = lab.errors if trial % 2 else np.full(STATES, np.nan)
        labs.append((flaws, lab.scores, errors))
    for draws in DRAWS:
        model, covered = predict(Grid(board.anneal_ns), {board: states}, draws, draws, 1, None), []
        for flaws, *measured in labs:
            found = fit(model, *measured, _classes(board, states), 0).parameters
            covered.append([found[k]["low"] <= x <= found[k]["high"] for k, x in flaws.items()])
        print(f"With {draws} draws, of {TRIALS} intervals for {FLAWS}: {np.sum(covered, axis=0)}")


def ground_chance(row, flaws):
    network = (nx.cycle_graph if row["topology"] == "ring" else nx.path_graph)(6)
    graph, model = Graph(6, tuple(network.edges)), Noisy(float(row["anneal_ns"]), **flaws)
    couplings, generator = np.full(len(graph.edges), float(row["J"])), np.random.default_rng(0)
    (chances,) = model.chances(model.drawn(graph.problem(couplings), generator, 1))
    return chances[0] + chances[-1]


def rings(path):
    with Path(path).open(newline="") as file:
        rows = list(csv.DictReader(file))
    chip, times = (
        np.array([float(row[k]) for row in rows]) for k in ("p_ground_chip", "anneal_ns")
    )
    for name, flaws in ("ideal", {}), ("energy_scale=0.82", {"energy_scale": 0.82}):
        errors = np.array([ground_chance(row, flaws) for row in rows]) - chip
        for part, own in ("under", errors[times < SHORT_NS]), ("over", errors[times > SHORT_NS]):
            shown = f"mean {own.mean():+.3f}, rms {np.mean(own**2) ** 0.5:.3f}"
            print(f"{name}, {len(own)} points {part} {SHORT_NS} ns: {shown}")


if __name__ == "__main__":
    {"coverage": coverage, "rings": rings}[sys.argv[1]](*sys.argv[2:])
