"""What every simulator takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError
from tangled.core.kernels import kernel
from tangled.core.records import Record

Signs = NDArray[np.int8]  # couplings that are each -1, 0 or 1
Recall = Callable[[str, Callable[[], np.ndarray]], np.ndarray]  # (a step's name, how to take it)
SIMULATED = Capabilities(symmetric=True, correlations=True, releases_interpreter=True)
# The metadata of a field that stored runs may lack. An identity has it only where it is set.
STORED_IF_SET = {"stored_if_set": True}


@dataclass(frozen=True)
class Graph:
    """Spins, and the edges that can couple them."""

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
    tolerance: Any = 0.0  # the numerical error in a difference of two row sums: one, or [N]


def bracketed(fine: np.ndarray, coarse: np.ndarray) -> Correlations:
    """For a method that converges with effort: correlations [N, V, V] at full and at half effort.

    The two replicates have the mean `fine`, and any score's standard error is its change.
    """
    return Correlations(np.stack([coarse, 2 * fine - coarse], axis=1))


class Simulator(ABC):
    """A frozen dataclass whose fields are its parameters, and all that determines its answers.

    Its physics must respect gauge changes and automorphisms, because tables rely on that. A field
    that is left out of comparisons changes no answer.
    """

    name: ClassVar[str]
    short_name: ClassVar[str]
    description: ClassVar[str]  # what really computes the numbers

    @property
    def replicates(self) -> int:
        return 1

    @abstractmethod
    def capabilities(self, graph: Graph) -> Capabilities:
        """What it can do and what it costs on `graph`. Start from `SIMULATED`."""

    @abstractmethod
    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        """A row's answer must not depend on its batch."""

    def simulate(self, graph: Graph, couplings: np.ndarray) -> Correlations:
        """Anneal each row of `couplings` [N, E]."""
        return self._simulate(graph, as_signs(couplings))

    def check(self, graph: Graph) -> None:  # noqa: B027
        """Refuse a graph that is beyond this simulator when all of its edges are coupled."""

    def caveat(self, graph: Graph) -> str:
        """Words to add to its description on this graph."""
        return ""

    def refinements(self, part: "Part", recall: Recall) -> Iterator["Refinement"]:
        """If it is `refinable`: ever better answers.

        The last is as good as `simulate` gives. Each costly step goes through `recall`.
        """
        raise NotImplementedError

    def redrawn(self, seed: int) -> "Simulator":
        """If it is `sampled`: the same one, with samples of its own."""
        return replace(self, seed=seed)  # type: ignore[type-var]

    def about(self) -> Record:
        """What results should say of it, beside its name and description."""
        return {}

    def quote(self, graph: Graph) -> "Quote | None":
        """The price of its answers, if a chip gives them."""
        return None


class Quote(NamedTuple):
    """What a chip would charge for problems on one graph."""

    solver: str | None  # None for a typical chip, where there is no token
    copies: int
    placements: int  # of each problem
    seconds: float  # of each request
    spent: float
    unanswered: Callable[[Signs], int]  # how many of these distinct problems are not bought yet


def as_signs(couplings: np.ndarray) -> Signs:
    """The kernels read only a coupling's sign, so any other strength is refused."""
    couplings = np.asarray(couplings)
    if (couplings != np.sign(couplings)).any():
        raise TangledError("a coupling must be -1, 0 or 1: scale the schedule for other strengths")
    return couplings.astype(np.int8, copy=False)


class Refinement(NamedTuple):
    """One answer on a connected part."""

    correlations: np.ndarray  # [n, n]
    errors: np.ndarray  # [n]: of each spin's influence, in any gauge

    @property
    def score_error(self) -> float:
        """For any two owners."""
        return 2 * float(self.errors.max())


class Part(NamedTuple):
    """A connected component of the coupled edges."""

    members: np.ndarray  # int64 [n]: its vertices, in order
    bonds: np.ndarray  # int64 [m, 2]: places in `members`
    couplings: Signs  # [m], none of them 0

    @property
    def degree(self) -> int:
        """The most bonds that one spin has."""
        return int(np.bincount(self.bonds.ravel()).max())


def coupled_parts(graph: Graph, coupling: Signs) -> Iterator[Part]:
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


def classical_energies(graph: Graph, coupling: Signs) -> np.ndarray:
    """[2^V]: sum J Z Z in each of the `configurations`, for couplings [E]."""
    spins, (first, second) = configurations(graph.vertices), graph.endpoints().T
    return (spins[:, first] * spins[:, second] * coupling).sum(axis=1)


@kernel()
def component_labels(vertices: int, endpoints: np.ndarray, couplings: Signs) -> np.ndarray:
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


@kernel()
def frustrated(vertices: int, endpoints: np.ndarray, couplings: Signs) -> np.ndarray:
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
