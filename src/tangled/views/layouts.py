"""Where a graph's vertices go in a picture."""

import cmath
from functools import lru_cache

import networkx as nx
import numpy as np

from tangled.core.records import Record

Edges = tuple[tuple[int, int], ...]

MOST_LABELLED = 24
_LONGEST_NAME = 12
_LEAST_CAGE, _THIN = 20, 0.25


def _ring(corners: int, radius: float, *places: int) -> list[complex]:
    """Corners of a regular polygon, counted clockwise from the top."""
    return [radius * 1j * cmath.exp(-2j * cmath.pi * place / corners) for place in places]


# The usual drawings of well-known graphs, by their edges.
_KNOWN = {
    "01 12": [-1, 0, 1],
    "01 02 12": _ring(3, 1, 2, 0, 1),
    "01 03 12 13 23": [-1, 0.6j, 1, -0.6j],
    "01 02 12 25 34 35 45": [-1 - 0.4j, -1 + 0.4j, -0.3, 1 - 0.4j, 1 + 0.4j, 0.3],
    "01 02 03 12 14 25 34 35 45": _ring(3, 0.4, 0, 1, 2) + _ring(3, 1, 0, 1, 2),
    "01 04 06 12 15 23 25 34 35 36 46": [
        *(0.6 - 0.9j, -0.6 - 0.9j, -1 + 0.2j, 1j, 1 + 0.2j, -0.25 - 0.1j, 0.25 - 0.1j)
    ],
    "02 03 06 13 14 17 24 28 39 45 56 59 67 78 89": (
        _ring(5, 0.55, 0, 1, 2, 3, 4) + _ring(5, 1, 4, 0, 1, 2, 3)
    ),
}


def layout(board: Record) -> np.ndarray:
    """complex [V]: each vertex's place within the unit circle."""
    edges = tuple(map(tuple, board["edges"]))
    places = np.array(_KNOWN.get(" ".join(f"{u}{v}" for u, v in edges), []), dtype=complex)
    if not len(places):  # then red goes to the left of blue
        places = _springs(edges)
        places = places / (places[board["blue"]] - places[board["red"]] or 1)
    places -= complex(*((part.max() + part.min()) / 2 for part in (places.real, places.imag)))
    return places / abs(places).max()


@lru_cache(maxsize=8)
def _springs(edges: Edges) -> np.ndarray:
    """On a small board: the spring layout whose vertices keep furthest from the other edges."""
    graph, ends = nx.Graph(edges), np.array(edges)

    def as_numbers(found: dict) -> np.ndarray:
        return np.array([complex(*found[vertex]) for vertex in range(len(graph))])

    def clearance(at: np.ndarray) -> float:
        # Seen from an edge that runs from 0 to 1, a vertex is nearest to its clipped real part.
        starts, spans = at[ends[:, :1]], np.diff(at[ends])
        seen = (at - starts) / spans
        apart = abs(seen - seen.real.clip(0, 1)) * abs(spans)
        return apart[(np.arange(len(at)) != ends[:, :, None]).all(axis=1)].min(initial=9)

    if len(graph) > MOST_LABELLED:
        return as_numbers(nx.kamada_kawai_layout(graph))
    tries = (as_numbers(nx.spring_layout(graph, seed=n)) for n in range(30))
    return _widened(max(tries, key=clearance))


def _widened(places: np.ndarray) -> np.ndarray:
    """Springs stretch a long, thin graph, and leave no room for labels on a ladder's rungs."""
    places = places / np.exp(0.5j * np.angle((places**2).sum()))
    is_thin = places.imag.std() < _THIN * places.real.std()
    return places.real + 1j * places.imag * (1.7 if is_thin else 1)


@lru_cache(maxsize=8)
def cage_layout(edges: Edges) -> np.ndarray | None:
    """[V, 3] within the unit ball, for a polyhedron with three edges at each corner, as C60 is."""
    graph = nx.Graph(edges)
    cubic = all(degree == 3 for _, degree in graph.degree)
    if len(graph) < _LEAST_CAGE or not cubic or not nx.is_planar(graph):
        return None
    found = nx.kamada_kawai_layout(graph, pos=nx.spectral_layout(graph, dim=3), dim=3)
    places = np.array([found[vertex] for vertex in range(len(graph))])
    return places / np.linalg.norm(places, axis=1).max()


def label_spots(places: np.ndarray, edges: Edges | list) -> np.ndarray:
    """complex [E]: the middle of each edge, or a spot beside it if another edge crosses there."""
    ends = places[np.array(edges)]
    points = ends[:, :1] + np.diff(ends) * np.linspace(0, 1, 21)

    def clear_spot(edge: int) -> complex:
        spots, others = points[edge, [10, 7, 13]], np.delete(points, edge, axis=0).ravel()
        return spots[abs(spots[:, None] - others).min(axis=1, initial=0.1).argmax()]

    return np.array([clear_spot(edge) for edge in range(len(ends))])


def vertex_names(board: Record) -> list[str]:
    """For a picture, so long ones are cut."""
    names = map(str, board.get("labels") or range(board["vertices"]))
    return [
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in names
    ]
