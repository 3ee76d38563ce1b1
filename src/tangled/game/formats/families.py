"""Boards that a name and a size define, such as `ring:8` or `cubic:n=14,seed=3`."""

import re
from collections.abc import Callable
from itertools import count
from typing import Any

import networkx as nx

from tangled.core.errors import TangledError, require_count, unknown
from tangled.io import spec
from tangled.io.numerals import parse_count
from tangled.physics.simulator import Graph
from tangled.physics.symmetry import automorphisms

EPSILON, ANNEAL_NS = 0.05, 40.0
_MOST_VERTICES = 200


def _sized(make: Callable[[int], nx.Graph], least: int) -> Callable[[str], nx.Graph]:
    def graph(text: str) -> nx.Graph:
        size = parse_count(re.sub(r"(?i)^n\s*=", "", text), "its size")
        require_count("its size", size, least, _MOST_VERTICES)
        return make(size)

    return graph


def _two_sizes(make: Callable[[int, int], nx.Graph]) -> Callable[[str], nx.Graph]:
    def graph(text: str) -> nx.Graph:
        sizes = [
            parse_count(part, "its size") for part in re.split(r"(?i)[x\u00d7]", text, maxsplit=1)
        ]
        for size in sizes:
            require_count("its size", size, most=_MOST_VERTICES // 2)
        return make(sizes[0], sizes[-1])

    return graph


def _cubic(text: str) -> nx.Graph:
    text = text if re.match(r"\w+\s*=", text) else f"n={text}"
    values = spec.parse_parameters(text, "cubic", dict.fromkeys(("n", "seed"), parse_count))
    require_count("n", values.get("n"), least=4, most=_MOST_VERTICES)
    if values["n"] % 2:
        raise TangledError("a cubic graph has an even number of vertices")
    seeds = count(values.get("seed", 0), 2**32)  # the first whose graph is connected
    return next(
        filter(nx.is_connected, (nx.random_regular_graph(3, values["n"], s) for s in seeds))
    )


FAMILIES = {
    "path": _sized(nx.path_graph, least=2),
    "ring": _sized(nx.cycle_graph, least=3),
    "ladder": _sized(nx.ladder_graph, least=2),
    "prism": _sized(nx.circular_ladder_graph, least=3),
    "grid": _two_sizes(nx.grid_2d_graph),
    "biclique": _two_sizes(nx.complete_bipartite_graph),
    "cubic": _cubic,
}
GRAPHS = {"heawood": nx.heawood_graph, "mobius-kantor": nx.moebius_kantor_graph}


def entry_for_name(name: str) -> dict[str, Any] | None:
    """A board in the shape of a board file, if `name` is of a family or one of `GRAPHS`."""
    name = name.strip().lower()
    family, colon, size = (part.strip() for part in name.partition(":"))
    if (known := re.sub(r"^m(\u00f6|oe)", "mo", re.sub(r"[\s_\u2013]", "-", name))) in GRAPHS:
        return _entry(known, GRAPHS[known]())
    if not colon or not re.fullmatch(r"[a-z]{2,}", family) or re.search(r"[./\\]", size):
        return None  # it may be a path
    if family not in FAMILIES:
        raise unknown("family of boards", family, FAMILIES)
    try:
        return _entry(name.replace(" ", ""), FAMILIES[family](size))
    except TangledError as error:
        raise TangledError(f"{name}: {error}") from None


def _entry(name: str, network: nx.Graph) -> dict[str, Any]:
    require_count("its vertices", len(network), least=2, most=_MOST_VERTICES)
    network = nx.convert_node_labels_to_integers(network, ordering="sorted")
    edges = sorted((min(edge), max(edge)) for edge in network.edges)
    red, blue = _owners(Graph(len(network), tuple(edges)))
    settings = {"red": red, "blue": blue, "epsilon": EPSILON, "anneal_ns": ANNEAL_NS}
    return {"name": name, "edges": edges, **settings}


def _owners(graph: Graph) -> tuple[int, int]:
    """The farthest pair, and of those one that a symmetry swaps, so that neither has the better.

    Two vertices with the same neighbors are passed over, so a biclique's owners are on two sides.
    """
    network = graph.network()
    distances = dict(nx.all_pairs_shortest_path_length(network))
    pairs = [(u, v) for u in network for v in network if u < v]
    unlike = [(u, v) for u, v in pairs if set(network[u]) != set(network[v])] or pairs
    reach = max(distances[u][v] for u, v in unlike)
    farthest = [(u, v) for u, v in unlike if distances[u][v] == reach]
    swapped = (p for p in farthest if next(automorphisms(graph, p, p[::-1]), None) is not None)
    return next(swapped, farthest[0])
