"""Classes of problems that share one simulation.

Flipping a spin (a gauge change) flips the signs of its couplings and correlations, and an
automorphism permutes them. A gauge class is named by which edges are coupled, and by which of the
loops that those edges close are frustrated.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import networkx as nx
import numpy as np

from tangled.core.kernels import kernel
from tangled.core.seeding import hash_rows
from tangled.physics.simulator import Graph

MOST_TABLED_EDGES = 16
_MOST_AUTOMORPHISMS = 240


class Places(NamedTuple):
    """Problems as images of their classes: C[i, j] = signs[i] signs[j] C'[spins[i], spins[j]]."""

    classes: np.ndarray  # int32 [N]
    spins: np.ndarray  # int8 [N, V]
    signs: np.ndarray  # int8 [N, V]

    def rows(self, matrices: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Each problem's rows `chosen` [N, K], from `matrices` [classes, R, V, V]: [N, R, K, V]."""
        problems = np.arange(len(chosen))[:, None]
        found = matrices[
            self.classes[:, None, None], :, self.spins[problems, chosen, None], self.spins[:, None]
        ]
        signs = self.signs[problems, chosen, None] * self.signs[:, None]
        return np.moveaxis(found, 3, 1) * signs[:, None]


class Classes(NamedTuple):
    """All problems on a graph: G gauge classes, which automorphisms merge into K classes."""

    graph: Graph
    representatives: np.ndarray  # int8 [K, E]: the couplings to simulate
    gauge_starts: np.ndarray  # [2^E + 1]: the first gauge class of each set of coupled edges
    gauge_couplings: np.ndarray  # int8 [G, E]: a member of each gauge class
    gauge_places: Places  # of those members

    def locate(self, couplings: np.ndarray) -> Places:
        """The places of `couplings` (int8 [N, E])."""
        graph = self.graph
        gauges, signs = _locate(graph.vertices, graph.endpoints(), self.gauge_starts, couplings)
        classes, spins, member_signs = (part.take(gauges, axis=0) for part in self.gauge_places)
        return Places(classes, spins, signs * member_signs)


@lru_cache(maxsize=2)
def symmetry_classes(graph: Graph) -> Classes:
    """For a graph of at most `MOST_TABLED_EDGES` edges."""
    endpoints, generators = graph.endpoints(), _generators(graph)
    starts, couplings = _list_gauge_classes(graph.vertices, endpoints)
    images = np.array([graph.edge_images(spins) for spins in generators], dtype=np.int64)
    images = images.reshape(len(generators), len(endpoints))
    firsts, *places = _merge(endpoints, starts, couplings, generators, images)
    return Classes(graph, couplings[firsts], starts, couplings, Places(*places))


def automorphisms(
    graph: Graph, sources: Sequence[int] = (), targets: Sequence[int] = ()
) -> Iterator[np.ndarray]:
    """Each automorphism (the image of each vertex) that takes `sources` to `targets`."""
    networks = graph.network(), graph.network()
    for network, pinned in zip(networks, (sources, targets), strict=True):
        # Distances from the pinned vertices leave the matcher little to try.
        distances = [nx.single_source_shortest_path_length(network, spin) for spin in pinned]
        labels = {spin: tuple(each.get(spin, -1) for each in distances) for spin in network}
        nx.set_node_attributes(network, labels, "place")
    for match in nx.vf2pp_all_isomorphisms(*networks, node_label="place"):
        yield np.array([match[spin] for spin in range(graph.vertices)])


@kernel()
def gauge_signs(vertices: int, endpoints: np.ndarray, couplings: np.ndarray) -> np.ndarray:
    """int8 [N, V]: the spin flips that turn all `couplings` [N, E] of one gauge class into the same
    ones, on a graph of any size."""
    signs = np.ones((len(couplings), vertices), dtype=np.int8)
    for coupling, own in zip(couplings, signs):  # noqa: B905 (numba's zip has no strict)
        labels = np.arange(vertices)
        for edge, (first, second) in enumerate(endpoints):
            kept, merged = labels[first], labels[second]
            if coupling[edge] and kept != merged:
                flip = -coupling[edge] * own[first] * own[second]
                for spin in range(vertices):
                    if labels[spin] == merged:
                        labels[spin], own[spin] = kept, flip * own[spin]
    return signs


def classify(graph: Graph, couplings: np.ndarray) -> tuple[np.ndarray, Places]:
    """One problem [K, E] for each class that `couplings` [N, E] meet, and their places among those.

    It works on graphs of up to 127 vertices. Where there can be a table, the problems are its own.
    Elsewhere a class may get several, if there are very many automorphisms.
    """
    if len(graph.edges) <= MOST_TABLED_EDGES:
        every = symmetry_classes(graph)
        places = every.locate(couplings)
        needed, renumbered = np.unique(places.classes, return_inverse=True)
        return every.representatives[needed], places._replace(classes=renumbered)
    ends, problems = graph.endpoints(), couplings.copy()
    least = np.full(len(couplings), np.iinfo(np.uint64).max)
    spins, flips = np.empty((2, len(couplings), graph.vertices), dtype=np.int8)
    for images in islice(automorphisms(graph), _MOST_AUTOMORPHISMS):
        moved = np.ascontiguousarray(couplings[:, np.argsort(graph.edge_images(images))])
        signs = gauge_signs(graph.vertices, ends, moved)
        fixed = moved * signs[:, ends[:, 0]] * signs[:, ends[:, 1]]
        first = (keys := hash_rows(fixed + 1)) <= least
        least[first], problems[first] = keys[first], fixed[first]
        spins[first], flips[first] = images, signs[first][:, images]
    problems, classes = np.unique(problems, axis=0, return_inverse=True)
    return problems, Places(classes, spins, flips)


def _generators(graph: Graph) -> np.ndarray:
    """Automorphisms [count, V] that generate the group, which may be far too large to list."""
    found, orbits = [], nx.utils.UnionFind()
    distances = nx.floyd_warshall_numpy(graph.network())
    for spin in reversed(range(graph.vertices)):
        for target in range(spin + 1, graph.vertices):
            alike = (distances[spin, :spin] == distances[target, :spin]).all()
            if alike and orbits[spin] != orbits[target]:
                image = next(automorphisms(graph, range(spin + 1), [*range(spin), target]), None)
                if image is not None:
                    found.append(image)
                    for pair in enumerate(image.tolist()):
                        orbits.union(*pair)
    return np.array(found, dtype=np.int64).reshape(-1, graph.vertices)


@kernel()
def _fix_gauge(
    endpoints: np.ndarray, coupling: np.ndarray, labels: np.ndarray, signs: np.ndarray
) -> tuple[int, int, int]:
    """Set `signs` [V] so that the first spanning forest of `coupling` [E] is ferromagnetic.

    Returns bit sets of the coupled edges and of those that close a loop, and one bit for each loop:
    whether it is frustrated. `labels` [V] is scratch space.
    """
    for spin in range(len(signs)):
        labels[spin], signs[spin] = spin, 1
    coupled = closing = frustrated = loops = 0
    for edge in range(len(coupling)):
        if coupling[edge]:
            coupled |= 1 << edge
            first, second = endpoints[edge, 0], endpoints[edge, 1]
            product = coupling[edge] * signs[first] * signs[second]
            # A part's lowest spin is never flipped, as in a table. That matters where noise
            # correlates two parts.
            kept, merged = min(labels[first], labels[second]), max(labels[first], labels[second])
            if kept == merged:
                closing |= 1 << edge
                frustrated |= (product > 0) << loops
                loops += 1
            else:
                for spin in range(len(signs)):
                    if labels[spin] == merged:
                        labels[spin], signs[spin] = kept, -product * signs[spin]
    return coupled, closing, frustrated


@kernel(nogil=True)
def _list_gauge_classes(vertices: int, endpoints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges = len(endpoints)
    labels, signs = np.empty(vertices, dtype=np.int8), np.empty(vertices, dtype=np.int8)
    plain = np.empty((1 << edges, edges), dtype=np.int8)
    closing, starts = np.empty(1 << edges, np.int64), np.zeros((1 << edges) + 1, np.int64)
    for coupled in range(1 << edges):
        for edge in range(edges):
            plain[coupled, edge] = -(coupled >> edge & 1)
        closing[coupled] = _fix_gauge(endpoints, plain[coupled], labels, signs)[1]
        count = 1
        for edge in range(edges):
            count <<= closing[coupled] >> edge & 1
        starts[coupled + 1] = starts[coupled] + count
    couplings = np.empty((starts[-1], edges), dtype=np.int8)
    for coupled in range(1 << edges):
        for gauge in range(starts[coupled], starts[coupled + 1]):
            frustrated = gauge - starts[coupled]
            for edge in range(edges):
                couplings[gauge, edge] = plain[coupled, edge]
                if closing[coupled] >> edge & 1:
                    couplings[gauge, edge] = 1 if frustrated & 1 else -1
                    frustrated >>= 1
    return starts, couplings


@kernel(nogil=True)
def _merge(
    endpoints: np.ndarray,
    starts: np.ndarray,
    couplings: np.ndarray,
    generators: np.ndarray,
    edge_images: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Walk each orbit from its first gauge class. Returns a mask of those, and all `Places`."""
    count, vertices = len(couplings), generators.shape[1]
    classes, firsts = np.full(count, -1, dtype=np.int32), np.zeros(count, dtype=np.bool_)
    spins, signs = np.empty((count, vertices), np.int8), np.ones((count, vertices), np.int8)
    labels, gauge = np.empty(vertices, dtype=np.int8), np.empty(vertices, dtype=np.int8)
    moved = np.empty(len(endpoints), dtype=np.int8)
    found = 0
    for first in range(count):
        if classes[first] >= 0:
            continue
        classes[first], firsts[first], waiting = found, True, [first]
        found += 1
        for spin in range(vertices):
            spins[first, spin] = spin
        while waiting:
            member = waiting.pop()
            for generator in range(len(generators)):
                for edge in range(len(moved)):
                    moved[edge_images[generator, edge]] = couplings[member, edge]
                coupled, _, frustrated = _fix_gauge(endpoints, moved, labels, gauge)
                image = starts[coupled] + frustrated
                if classes[image] < 0:
                    classes[image] = classes[first]
                    waiting.append(image)
                    for spin in range(vertices):
                        target = generators[generator, spin]
                        spins[image, target] = spins[member, spin]
                        signs[image, target] = signs[member, spin] * gauge[target]
    return firsts, classes, spins, signs


@kernel()
def _locate(
    vertices: int, endpoints: np.ndarray, starts: np.ndarray, couplings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    gauges, labels = np.empty(len(couplings), np.int64), np.empty(vertices, dtype=np.int8)
    signs = np.empty((len(couplings), vertices), dtype=np.int8)
    for problem, coupling in enumerate(couplings):
        coupled, _, frustrated = _fix_gauge(endpoints, coupling, labels, signs[problem])
        gauges[problem] = starts[coupled] + frustrated
    return gauges, signs
