"""A fast model of the quantum anneal, fitted to exact simulations.

It has two parts: which low configurations fluctuations prefer, and the defects that the anneal's
speed leaves between them.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.capabilities import Capabilities
from tangled.core.errors import require_count, require_number
from tangled.physics.classical.annealing import SimulatedAnnealing
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Part,
    Signs,
    Simulator,
    bracketed,
    coupled_parts,
)
from tangled.physics.surrogate import cluster_expansion
from tangled.store.files import load_arrays

MODEL = Path(__file__).parent / "surrogate.safetensors"
ANNEAL_NS = 40.0  # of the simulations that it was fitted to
_CHECKED_SPINS, _CHECKED_DEGREE = 20, 3
_SWEEPS, _BETA = 32, 2.0
_GRAIN = 2.0**-30
_SPINS_PER_SECOND = 1.5e7  # of all reads together


@dataclass(frozen=True)
class Surrogate(Simulator):
    """Annealing finds low configurations, a search adds more, and the model weighs them all."""

    name: ClassVar[str] = "surrogate"
    short_name: ClassVar[str] = "surrogate"
    description: ClassVar[str] = "a classical model taught by exact simulations, an approximation"
    replicates: ClassVar[int] = 2

    anneal_ns: float
    reads: int = 1024
    explore: int = 8192  # the most configurations that the search adds, in each connected part
    seed: int = 0
    edition: int = 1  # of the shipped model, so that what is stored names the one that made it

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)
        require_count("reads", self.reads, least=2, most=10**6)
        require_count("explore", self.explore, least=0, most=10**6)
        require_count("seed", self.seed, least=0)
        require_count("edition", self.edition, most=1)

    def caveat(self, graph: Graph) -> str:
        """What sets this problem apart from those on which the model was checked, if anything."""
        degree = np.bincount(graph.endpoints().ravel()).max()
        beyond = {
            f"above {_CHECKED_SPINS} spins": graph.vertices > _CHECKED_SPINS,
            f"above {_CHECKED_DEGREE} edges a vertex": degree > _CHECKED_DEGREE,
            f"at {self.anneal_ns:g} ns": self.anneal_ns != ANNEAL_NS,
        }
        reasons = [reason for reason, applies in beyond.items() if applies]
        return f"not validated {' or '.join(reasons)}" if reasons else ""

    def capabilities(self, graph: Graph) -> Capabilities:
        spins = self.reads * graph.vertices
        return replace(
            SIMULATED,
            sampled=True,
            seconds_per_state=spins / _SPINS_PER_SECOND,
            shard_size=max(1, min(2**23 // spins, 2**20 // graph.vertices**2, 256)),
        )

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        duration = float(_model()["diffusion"][0]) * self.anneal_ns
        found = np.tile(np.eye(graph.vertices), (2, len(couplings), 1, 1))
        for fine, coarse, coupling in zip(*found, couplings, strict=True):
            starts = self._annealer.final_spins(graph, coupling)
            for part in coupled_parts(graph, coupling):
                spins, logs, half = heavy_near(part, starts[:, part.members], self.explore)
                ordered = cluster_expansion.weighted_correlations(spins, logs)
                left = order_left(part, ordered, duration)
                block = part.members[:, None], part.members
                fine[block] = left * ordered
                coarse[block] = left * cluster_expansion.weighted_correlations(
                    spins[:half], logs[:half]
                )
        return bracketed(*found)

    def configurations(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """Where a part can end (int8 [K, n]) and the log weights [K], without any defects."""
        graph = Graph(len(part.members), tuple(map(tuple, part.bonds.tolist())))
        return heavy_near(part, self._annealer.final_spins(graph, part.couplings), self.explore)[:2]

    @property
    def _annealer(self) -> SimulatedAnnealing:
        return SimulatedAnnealing(self.reads, _SWEEPS, _BETA, self.seed)


def heavy_near(part: Part, starts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, int]:
    """`heavy_configurations` by the shipped model, from `starts` (int8 [S, n])."""
    clusters, starts = cluster_expansion.Clusters.of(part), np.ascontiguousarray(starts)
    return cluster_expansion.heavy_configurations(clusters, _model()["terms"], starts, most // 2)


def order_left(part: Part, ordered: np.ndarray, duration: float) -> np.ndarray:
    """[n, n]: the share of the correlations `ordered` [n, n] that defects leave.

    Random noise diffuses along the bonds for a `duration`, and its sign marks the domains, as in
    the theory of Ohta, Jasnow and Kawasaki (1982). So domains grow as the root of the anneal time,
    as Kibble-Zurek scaling says, and a small part has only one.
    """
    first, second = part.bonds.T
    conductances = np.zeros_like(ordered)
    satisfied = (1 - part.couplings * ordered[first, second]) / 2
    conductances[first, second] = conductances[second, first] = satisfied
    rates, modes = np.linalg.eigh(np.diag(conductances.sum(axis=1)) - conductances)
    field = modes * np.exp(-duration / 2 * (rates - rates[0]))
    field /= np.linalg.norm(field, axis=1, keepdims=True)
    left = 2 / np.pi * np.arcsin((field @ field.T).clip(-1, 1))
    np.fill_diagonal(left, 1)
    return left


@cache
def _model() -> Arrays:
    model = load_arrays(MODEL, "surrogate")[1]
    assert len(model["terms"]) == cluster_expansion.PATTERNS + 1, (
        "the patterns changed: fit it again"
    )
    # Sums of these are exact in any order, so the compiler cannot decide a tie in the search.
    return model | {"terms": np.round(model["terms"] / _GRAIN) * _GRAIN}
