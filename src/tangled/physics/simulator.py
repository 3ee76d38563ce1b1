"""What every simulator takes and gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import networkx as nx
import numpy as np
from numba import njit


@dataclass(frozen=True)
class Graph:
    vertices: int
    edges: tuple[tuple[int, int], ...]

    def endpoints(self) -> np.ndarray:
        """int64 [E, 2]."""
        return np.array(self.edges, dtype=np.int64).reshape(-1, 2)

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the second vertex of every pair, joined or not."""
        first, second = np.triu_indices(self.vertices, 1)
        return first, second

    def network(self) -> nx.Graph:
        network = nx.empty_graph(self.vertices)
        network.add_edges_from(self.edges)
        return network

    def edge_images(self, images: np.ndarray) -> np.ndarray:
        """Where an automorphism, given as each vertex's image [V], takes each edge: [E]."""
        number = {frozenset(edge): place for place, edge in enumerate(self.edges)}
        return np.array([number[frozenset(edge)] for edge in images[self.endpoints()].tolist()])


class Correlations(NamedTuple):
    """<Z_i Z_j> after the anneal. A sampler gives R independent replicates; others give one."""

    replicates: np.ndarray  # float [N, R, V, V]
    tolerance: float = 0.0  # bounds the numerical error in a difference of two row sums


def bracketed(fine: np.ndarray, coarse: np.ndarray) -> Correlations:
    """For a method that converges with effort: correlations [N, V, V] at full and at half effort.

    The two replicates have the mean `fine`, and any score's standard error is its change.
    """
    return Correlations(np.stack([coarse, 2 * fine - coarse], axis=1))


class Simulator(Protocol):
    """A frozen dataclass whose fields are all that determines its answers.

    Its physics must respect gauge changes and automorphisms, because tables rely on that. It may
    offer `caveat(graph)`, words to add to its description on that board, and `solver_name()`. It
    may say that it is `paid`, or not `deterministic` or `thread_safe`. A field that is left out of
    comparisons changes no answer.
    """

    name: ClassVar[str]
    short_name: ClassVar[str]
    description: ClassVar[str]  # what really computes the numbers

    @property
    def replicates(self) -> int: ...

    def check(self, graph: Graph) -> None:
        """Refuse a graph that is beyond this simulator when all of its edges are coupled."""

    def shard_size(self, graph: Graph) -> int:
        """How many problems make a piece of work worth sending to a worker."""

    def simulate(self, graph: Graph, couplings: np.ndarray) -> Correlations:
        """Anneal each row of `couplings` (int8 [N, E], each -1, 0 or 1), whatever its batch."""


class Part(NamedTuple):
    """A connected component of the coupled edges."""

    members: np.ndarray  # int64 [n]: its vertices, in order
    bonds: np.ndarray  # int64 [m, 2]: places in `members`
    couplings: np.ndarray  # int8 [m], none of them 0


def coupled_parts(graph: Graph, coupling: np.ndarray) -> Iterator[Part]:
    """The parts of two or more spins that couplings [E] leave. They evolve apart."""
    endpoints = graph.endpoints()
    label = component_labels(graph.vertices, endpoints, coupling[None])[0]
    for root in np.flatnonzero(np.bincount(label) > 1):
        members = np.flatnonzero(label == root)
        inside = (coupling != 0) & (label[endpoints[:, 0]] == root)
        yield Part(members, np.searchsorted(members, endpoints[inside]), coupling[inside])


def configurations(vertices: int) -> np.ndarray:
    """int8 [2^V, V]: all spins of ±1. Spin k is -1 where bit k of the row's number is set."""
    return (1 - 2 * (np.arange(2**vertices)[:, None] >> np.arange(vertices) & 1)).astype(np.int8)


def classical_energies(graph: Graph, coupling: np.ndarray) -> np.ndarray:
    """[2^V]: sum J Z Z in each of the `configurations`, for couplings [E]."""
    spins, (first, second) = configurations(graph.vertices), graph.endpoints().T
    return (spins[:, first] * spins[:, second] * coupling).sum(axis=1)


@njit(cache=True)
def component_labels(vertices: int, endpoints: np.ndarray, couplings: np.ndarray) -> np.ndarray:
    """[N, V]: the lowest vertex that nonzero `couplings` [N, E] connect each vertex to."""
    labels = np.empty((len(couplings), vertices), dtype=np.int64)
    for problem, label in enumerate(labels):
        for vertex in range(vertices):
            label[vertex] = vertex
        for edge in range(len(endpoints)):
            first, second = label[endpoints[edge, 0]], label[endpoints[edge, 1]]
            if couplings[problem, edge] != 0 and first != second:
                for vertex in range(vertices):
                    if label[vertex] == max(first, second):
                        label[vertex] = min(first, second)
    return labels


@njit(cache=True)
def frustrated(vertices: int, endpoints: np.ndarray, couplings: np.ndarray) -> np.ndarray:
    """bool [N]: whether no spins satisfy all the nonzero `couplings` [N, E] at once."""
    found = np.zeros(len(couplings), dtype=np.bool_)
    parents, opposed = np.empty(vertices, dtype=np.int64), np.empty(vertices, dtype=np.bool_)
    for problem in range(len(couplings)):
        parents[:] = -1
        for edge in range(len(endpoints)):
            if couplings[problem, edge] == 0:
                continue
            # Carry the bond's demand to the roots of its ends, in a forest of satisfied bonds.
            first, second = endpoints[edge]
            unequal = couplings[problem, edge] > 0
            while parents[first] >= 0:
                first, unequal = parents[first], unequal != opposed[first]
            while parents[second] >= 0:
                second, unequal = parents[second], unequal != opposed[second]
            if first != second:
                parents[second], opposed[second] = first, unequal
            found[problem] |= first == second and unequal
    return found
