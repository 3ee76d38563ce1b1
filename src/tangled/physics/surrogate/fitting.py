"""Fit the surrogate to exact anneals: of small random problems, and of chains.

`python -m tangled.physics.surrogate.fitting DIR` makes the shipped model again.
DIR keeps the anneals.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import optimize, sparse

from tangled.core.arrays import Arrays
from tangled.core.seeding import seed_from
from tangled.core.workers import Workers, available_cores
from tangled.physics.exact.chains import chain_correlations
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.ising import configurations
from tangled.physics.schedule import default_schedule
from tangled.physics.simulator import Graph, Part, classical_energies, coupled_parts, frustrated
from tangled.physics.surrogate.cluster_expansion import PATTERNS, Clusters, pattern_counts
from tangled.physics.surrogate.model import ANNEAL_NS, MODEL, order_left
from tangled.store.files import save_arrays
from tangled.store.shards import run_shards

_FIRST_BOND_TERM = -7.0
_RIDGE = 1e-4  # keeps the terms of rare patterns small
_STEPS = 150
# Spins, neighbors of each, the share of gray edges, and how many problems of that kind. None is on
# a named board, and each has a graph of its own.
TRAINING_SET = [
    (10, 3, 1 / 7, 200),
    (12, 3, 1 / 7, 600),
    (12, 3, 0, 100),
    (14, 3, 1 / 7, 450),
    (14, 3, 1 / 3, 150),
    (16, 3, 1 / 7, 60),
    (8, 4, 1 / 3, 200),
    (10, 4, 1 / 3, 400),
    (12, 4, 1 / 3, 200),
    (10, 4, 1 / 7, 200),
    (8, 5, 1 / 3, 100),
]
CHAINS = [16, 24, 32, 48]


def exact_anneals(
    training_set: list[tuple], folder: Path | None, workers: Workers = 1
) -> list[Arrays]:
    """Each has `endpoints` [E, 2], a `coupling` [E] and its exact `correlations` [V, V]."""
    kinds = [(*kind, number) for *kind, count in training_set for number in range(count)]
    return run_shards(
        _exact_anneal, kinds, workers=workers, label="Exact anneals", folder=folder, threads=True
    )


def _exact_anneal(kind: tuple[int, int, float, int]) -> Arrays:
    spins, degree, gray, _ = kind
    generator = np.random.default_rng(seed_from("lesson", kind))
    while True:  # a problem without frustration has one ground state, and says little
        graph = Graph(spins, tuple(nx.random_regular_graph(degree, spins, generator).edges))
        shares = [gray, (1 - gray) / 2, (1 - gray) / 2]
        couplings = generator.choice([0, -1, 1], (1, len(graph.edges)), p=shares).astype(np.int8)
        if frustrated(spins, graph.endpoints(), couplings)[0]:
            break
    exact = Schrodinger(ANNEAL_NS).simulate(graph, couplings).replicates[0, 0]
    return {"endpoints": graph.endpoints(), "coupling": couplings[0], "correlations": exact}


class _Problem(NamedTuple):
    """One connected part's K configurations that break at most one bond more than they must."""

    counts: sparse.csr_array  # [K, PATTERNS + 1]
    spins: np.ndarray  # [K, n]
    correlations: np.ndarray  # [n, n]


def _problems(example: Arrays) -> list[_Problem]:
    exact, problems = example["correlations"], []
    graph = Graph(len(exact), tuple(map(tuple, example["endpoints"].tolist())))
    for part in coupled_parts(graph, example["coupling"]):
        size = len(part.members)
        energies = classical_energies(Graph(size, tuple(map(tuple, part.bonds))), part.couplings)
        half = slice(2 ** (size - 1))  # the others are their mirror images
        spins = configurations(size)[half][energies[half] <= energies.min() + 2]
        counts = pattern_counts(Clusters.of(part), spins)
        block = exact[part.members[:, None], part.members]
        problems.append(_Problem(sparse.csr_array(counts - counts[0]), spins.astype(float), block))
    return problems


def fit_terms(examples: list[Arrays], ridge: float = _RIDGE) -> np.ndarray:
    """The terms [PATTERNS + 1] that give about the least mean square error of a score."""
    problems = [problem for example in examples for problem in _problems(example)]
    counts = sparse.vstack([problem.counts for problem in problems], format="csr")
    cuts = np.cumsum([len(problem.spins) for problem in problems])[:-1]
    first = np.append(np.zeros(PATTERNS), _FIRST_BOND_TERM)

    def loss_and_gradient(terms: np.ndarray) -> tuple[float, np.ndarray]:
        loss, pulls = 0.0, []
        for (_, spins, exact), logs in zip(problems, np.split(counts @ terms, cuts), strict=True):
            chances = np.exp(logs - logs.max())
            chances /= chances.sum()
            misses = (spins.T * chances) @ spins - exact
            # A score is two rows' sums, and in a random gauge each entry has a random sign.
            weight = 2 / len(exact) / len(examples)
            slopes = 2 * weight * ((spins @ misses) * spins).sum(axis=1)
            loss += weight * (misses**2).sum()
            pulls.append(chances * (slopes - chances @ slopes))
        moved = terms - first
        return loss + ridge * moved @ moved, np.concatenate(pulls) @ counts + 2 * ridge * moved

    options = {"maxiter": _STEPS}
    return optimize.minimize(
        loss_and_gradient, first, jac=True, method="L-BFGS-B", options=options
    ).x


def fit_diffusion(lengths: list[int], anneal_ns: float) -> float:
    """The duration of `order_left` for each nanosecond that fits chains of these lengths best."""
    chains = [chain_correlations(spins, anneal_ns, default_schedule()) for spins in lengths]

    def miss(exact: np.ndarray, diffusion: float) -> float:
        spins = np.arange(len(exact))
        chain = Part(spins, np.column_stack([spins[:-1], spins[1:]]), np.full(len(spins) - 1, -1))
        left = order_left(chain, np.ones_like(exact), diffusion * anneal_ns)
        return ((left - exact) ** 2).sum() / len(exact)

    best = optimize.minimize_scalar(
        lambda x: sum(miss(each, x) for each in chains), bounds=(0.1, 20)
    )
    return float(best.x)


if __name__ == "__main__":
    model = {
        "terms": fit_terms(exact_anneals(TRAINING_SET, Path(sys.argv[1]), available_cores())),
        "diffusion": np.array([fit_diffusion(CHAINS, ANNEAL_NS)]),
    }
    about = {"anneal_ns": ANNEAL_NS, "curriculum": TRAINING_SET, "chains": CHAINS}
    save_arrays(MODEL, "surrogate", about, model)
