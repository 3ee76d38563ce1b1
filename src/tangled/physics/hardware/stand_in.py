"""A strict imitation of a D-Wave sampler, whose reads come from our own simulators."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, NamedTuple

import dimod
import networkx as nx
import numpy as np
from dwave.cloud.exceptions import SolverFailureError
from dwave.system.testing import MockDWaveSampler

from tangled.core.seeding import seed_from
from tangled.physics.exact.noisy import FLAWLESS, Noisy
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.hardware.chips import MOST_EXACT_SPINS, typical_seconds
from tangled.physics.ising import configurations
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import Graph, Part
from tangled.physics.surrogate.model import Surrogate

_DEAD_QUBITS, _DEAD_COUPLERS = 0.03, 0.005


Outcomes = tuple[np.ndarray, np.ndarray]  # where n spins can end [K, n], and how likely that is [K]


class _Problem(NamedTuple):
    """One connected part of a request, less its place on the chip and its gauge."""

    shape: Graph
    coupling: tuple[int, ...]
    strength: float
    anneal_ns: float

    @property
    def schedule(self) -> Schedule:
        return Schedule(default_schedule().points * [1, 1, self.strength])


class StandInSampler(MockDWaveSampler):
    """A Zephyr graph with dead qubits. Ocean's mock checks only names and structure; this one also
    refuses what the server would, and as late: when the answer is first read."""

    def __init__(self, size: int = 4, seed: int = 0, flaws: Noisy = FLAWLESS) -> None:
        whole = MockDWaveSampler(topology_type="zephyr", topology_shape=[size, 4])
        faults = np.random.default_rng(seed_from("dead qubits", seed))
        dead = {qubit for qubit in whole.nodelist if faults.random() < _DEAD_QUBITS}
        super().__init__(
            topology_type="zephyr",
            topology_shape=[size, 4],
            broken_nodes=dead,
            broken_edges={edge for edge in whole.edgelist if faults.random() < _DEAD_COUPLERS},
            properties={"chip_id": "stand-in", "problem_run_duration_range": [0.0, 1e6]},
        )
        self._seed, self._flaws = seed, flaws
        self._shapes: dict[tuple, list[Graph]] = {}  # by their degrees
        self._anneals: dict[_Problem, Outcomes] = {}

    @dimod.bqm_structured
    def sample(self, bqm: dimod.BQM, **parameters: Any) -> dimod.SampleSet:
        for name in parameters.keys() - self.parameters.keys():
            raise KeyError(f"{name} is not a parameter of this solver")
        answer: Future = Future()
        try:
            answer.set_result(self._run(bqm.spin, parameters))
        except SolverFailureError as error:
            answer.set_exception(error)
        return dimod.SampleSet.from_future(answer)

    def _run(self, model: dimod.BQM, parameters: dict[str, Any]) -> dimod.SampleSet:
        reads, anneal_ns = (
            parameters.get("num_reads", 1),
            1000 * parameters.get("annealing_time", 20),
        )
        values = np.array([*model.quadratic.values()])
        least, most = self.properties["extended_j_range"]
        scale = 1.0
        if parameters.get("auto_scale", True) and values.any():
            scale = 1 / max(values.max() / most, values.min() / least)
        self._check(model, parameters, scale, reads, anneal_ns)
        network = nx.empty_graph(model.variables)
        network.add_weighted_edges_from((u, v, j) for (u, v), j in model.quadratic.items() if j)
        bonds = [(int(u), int(v), float(j)) for u, v, j in network.edges(data="weight")]
        generator = np.random.default_rng(seed_from("reads", self._seed, bonds))
        qubits = generator.permutation(list(model.variables)).tolist()  # no order is promised
        columns = {qubit: place for place, qubit in enumerate(qubits)}
        spins = generator.choice(np.array([-1, 1], dtype=np.int8), (reads, len(qubits)))
        parts = [
            self._standardized(nx.Graph(network.subgraph(members)), scale, anneal_ns)
            for members in nx.connected_components(network)
            if len(members) > 1
        ]
        outcomes = self._outcomes([problem for *_, problem in parts], generator)
        for order, signs, problem in parts:
            (ends, chances), own = next(outcomes[problem]), [columns[qubit] for qubit in order]
            chosen = generator.choice(len(ends), reads, p=chances / chances.sum())
            spins[:, own] = ends[chosen] * signs * spins[:, own[:1]]
        timing = {"qpu_access_time": 1e6 * typical_seconds(reads, anneal_ns)}
        info = {"problem_id": f"stand-in-{uuid.uuid4()}", "timing": timing}
        found = dimod.SampleSet.from_samples_bqm(
            (spins, qubits), model, info=info, sort_labels=False
        )
        return found if parameters.get("answer_mode") == "raw" else found.aggregate()

    def _check(
        self,
        model: dimod.BQM,
        parameters: dict[str, Any],
        scale: float,
        reads: int,
        anneal_ns: float,
    ) -> None:
        fast, values = parameters.get("fast_anneal"), [scale * j for j in model.quadratic.values()]
        totals = [scale * sum(model.adj[qubit].values()) for qubit in model.variables]
        ranged: dict[str, list] = {
            "num_reads_range": [reads],
            "fast_anneal_time_range" if fast else "annealing_time_range": [anneal_ns / 1000],
            "extended_j_range": values,
            "per_qubit_coupling_range": totals,
            "problem_run_duration_range": [1e6 * typical_seconds(reads, anneal_ns)],
        }
        for name, numbers in ranged.items():
            least, most = self.properties[name]
            for number in (number for number in numbers if not least <= number <= most):
                raise SolverFailureError(f"{number:g} is outside {name} [{least:g}, {most:g}]")
        if fast and any(model.linear.values()):
            raise SolverFailureError("the fast anneal takes no nonzero h")
        others = parameters.keys() - {*self.mocked_parameters, "auto_scale", "annealing_time"}
        if not fast or others != {"fast_anneal"} or len({abs(j) for j in values} - {0}) > 1:
            raise SolverFailureError("the stand-in runs only plain fast anneals of equal couplings")

    def _standardized(
        self, network: nx.Graph, scale: float, anneal_ns: float
    ) -> tuple[list, np.ndarray, _Problem]:
        """One connected part's qubits [n], their gauge [n], and the problem that is left.

        A request holds the same few problems in many disguises, and they share their work.
        """
        order, shape = self._recognized(network)
        strengths = np.array([network.edges[order[u], order[v]]["weight"] for u, v in shape.edges])
        signs = np.ones(len(order), dtype=np.int8)
        for known, new in nx.bfs_edges(shape.network(), 0):  # the gauge that makes a tree green
            signs[new] = -signs[known] * np.sign(network.edges[order[known], order[new]]["weight"])
        coupling = (np.sign(strengths) * signs[shape.endpoints()].prod(axis=1)).astype(int).tolist()
        return order, signs, _Problem(shape, tuple(coupling), scale * abs(strengths[0]), anneal_ns)

    def _outcomes(
        self, problems: list[_Problem], generator: np.random.Generator
    ) -> dict[_Problem, Iterator[Outcomes]]:
        """For each copy of each problem. With errors, a copy has a draw of its own."""
        found = defaultdict(list)
        for problem, copies in Counter(problems).items():
            if not self._flaws.has_errors:
                found[problem] = [self._without_errors(problem)] * copies
                continue
            noisy = replace(self._flaws, anneal_ns=problem.anneal_ns, schedule=problem.schedule)
            draws = noisy.drawn(
                problem.shape.problem(np.array(problem.coupling)), generator, copies
            )
            ends = configurations(problem.shape.vertices)
            found[problem] = [(ends, each) for each in noisy.chances(draws)]
        return {problem: iter(each) for problem, each in found.items()}

    def _without_errors(self, problem: _Problem) -> Outcomes:
        shape, coupling = problem.shape, np.array(problem.coupling, dtype=np.int8)
        anneal_ns = problem.anneal_ns * self._flaws.energy_scale
        if shape.vertices > MOST_EXACT_SPINS:
            part = Part(np.arange(shape.vertices), shape.endpoints(), coupling)
            ends, logs = Surrogate(anneal_ns).configurations(part)
            return ends, np.exp(logs - logs.max())
        if problem not in self._anneals:
            *_, (_, state) = Schrodinger(anneal_ns, problem.schedule).snapshots(shape, coupling, 2)
            likely = np.flatnonzero(abs(state) > 1e-5)
            self._anneals[problem] = configurations(shape.vertices)[likely], abs(state[likely]) ** 2
        return self._anneals[problem]

    def _recognized(self, network: nx.Graph) -> tuple[list, Graph]:
        """The qubits, in the order that makes them a graph which was met before, if any was."""
        small = len(network) <= MOST_EXACT_SPINS
        degrees = tuple(sorted(degree for _, degree in network.degree))
        known = self._shapes.setdefault(degrees, []) if small else []
        for shape in known:
            if match := nx.vf2pp_isomorphism(shape.network(), network):
                return [match[spin] for spin in range(shape.vertices)], shape
        order = list(network)
        numbered = nx.convert_node_labels_to_integers(network)
        known.append(Graph(len(order), tuple(numbered.edges)))
        return order, known[-1]
