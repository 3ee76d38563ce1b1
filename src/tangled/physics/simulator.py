"""What every simulator takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import Field, dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError
from tangled.core.kernels import kernel
from tangled.core.records import Record
from tangled.physics.ising import Ising, Observed, component_labels, configurations
from tangled.physics.schedule import Schedule

Signs = NDArray[np.int8]  # couplings that are each -1, 0 or 1
Recall = Callable[[str, Callable[[], np.ndarray]], np.ndarray]  # (a step's name, its work) -> flat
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

    @property
    def degree(self) -> int:
        """The most edges that one spin has."""
        return int(np.bincount(self.endpoints().ravel(), minlength=1).max())

    def problem(self, coupling: np.ndarray) -> Ising:
        """With these couplings [E], and no fields."""
        return Ising(self.endpoints(), coupling, np.zeros(self.vertices))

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

    `simulate` is the game's fast path, and `anneal` takes any Ising problem. A field that is left
    out of comparisons changes no answer. `check_simulator` holds it to its `capabilities`.
    """

    name: ClassVar[str]
    short_name: ClassVar[str]
    description: ClassVar[str]  # what really computes the numbers

    @property
    def replicates(self) -> int:
        return 1

    @property
    def identity(self) -> Record:
        return {"name": self.name} | {
            field.name: value.points.tolist() if isinstance(value, Schedule) else value
            for field, value in self._compared()
            if field.metadata != STORED_IF_SET or value != field.default
        }

    @property
    def parameters(self) -> Record:
        """Its identity as results state it: with every default, and without the usual schedule."""
        return {"name": self.name} | {
            field.name: value.about() if isinstance(value, Schedule) else value
            for field, value in self._compared()
        }

    def _compared(self) -> list[tuple[Field, Any]]:
        own = fields(self)  # type: ignore[arg-type]
        return [(field, getattr(self, field.name)) for field in own if field.compare]

    @abstractmethod
    def capabilities(self, graph: Graph) -> Capabilities:
        """What it can do and what it costs on `graph`. Start from `SIMULATED`."""

    @abstractmethod
    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        """A row's answer must not depend on its batch."""

    def simulate(self, graph: Graph, couplings: np.ndarray) -> Correlations:
        """Anneal each row of `couplings` [N, E]."""
        return self._simulate(graph, as_signs(couplings))

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        """With `reads` samples, which an exact method draws by `seed`. If it takes `any_problem`,
        it overrides this."""
        if reads or not problem.has_only_signs:
            raise TangledError(
                f"{self.name} takes only couplings of -1, 0 and 1, with no fields, and gives no "
                "samples: use another method, such as schrodinger, tensor or sa"
            )
        found, tolerance = self.simulate(graph_of(problem), problem.couplings[None])
        moments = np.pad(found[0], [(0, 0), (0, 1), (0, 1)])
        moments[:, -1, -1] = 1
        return Observed(moments, float(np.max(tolerance)), np.empty((0, problem.spins), np.int8))

    def seconds(self, problem: Ising) -> float:
        """About how long one core takes for it. A problem that is beyond it is refused."""
        self.check(graph_of(problem))
        return self.capabilities(graph_of(problem)).seconds_per_state

    def on(self, device: str) -> "Simulator":
        """The same one, on that device if it can use one."""
        return replace(self, device=device) if hasattr(self, "device") else self  # type: ignore[type-var]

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


def graph_of(problem: Ising) -> Graph:
    return Graph(problem.spins, tuple(map(tuple, problem.bonds.tolist())))


def as_signs(couplings: np.ndarray) -> Signs:
    """The fast paths read only a coupling's sign, so any other strength is refused."""
    couplings = np.asarray(couplings)
    if (couplings != np.sign(couplings)).any():
        raise TangledError("a state's couplings must be -1, 0 or 1: use anneal for other strengths")
    return couplings.astype(np.int8, copy=False)


class Refinement(NamedTuple):
    """One answer on a connected part."""

    correlations: np.ndarray  # [n, n]
    errors: np.ndarray  # [n]: of each spin's influence, in any gauge
    # [n, n]: if it is `converging`, its last change. What that does to a score adds to the errors.
    changes: np.ndarray


class Part(NamedTuple):
    """A connected component of the coupled edges."""

    members: np.ndarray  # int64 [n]: its vertices, in order
    bonds: np.ndarray  # int64 [m, 2]: places in `members`
    couplings: Signs  # [m], none of them 0

    @property
    def problem(self) -> Ising:
        return Ising(self.bonds, self.couplings, np.zeros(len(self.members)))


def coupled_parts(graph: Graph, coupling: Signs) -> Iterator[Part]:
    """The parts of two or more spins that couplings [E] leave. They evolve apart."""
    endpoints = graph.endpoints()
    label = component_labels(graph.vertices, endpoints, coupling[None])[0]
    for root in np.flatnonzero(np.bincount(label) > 1):
        members = np.flatnonzero(label == root)
        inside = (coupling != 0) & (label[endpoints[:, 0]] == root)
        yield Part(members, np.searchsorted(members, endpoints[inside]), coupling[inside])


def classical_energies(graph: Graph, coupling: Signs) -> np.ndarray:
    """[2^V]: sum J Z Z in each of the `configurations`, for couplings [E]."""
    spins, (first, second) = configurations(graph.vertices), graph.endpoints().T
    return (spins[:, first] * spins[:, second] * coupling).sum(axis=1)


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
