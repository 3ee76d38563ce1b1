"""Random connected graphs of several families. Each takes about how many vertices it has."""

from collections.abc import Callable

import networkx as nx
import numpy as np
from scipy.spatial import ConvexHull

Family = Callable[[int, np.random.Generator], nx.Graph]


def cubic(size: int, generator: np.random.Generator) -> nx.Graph:
    """Every vertex has three edges."""
    return nx.random_regular_graph(3, size // 2 * 2, generator)


def cage(size: int, generator: np.random.Generator) -> nx.Graph:
    """A cubic graph on a sphere. The longer its faces repel each other, the nearer a fullerene."""
    faces = generator.normal(size=(size // 2 + 2, 3))
    for _ in range(generator.choice([1, 4, 60, 60])):
        faces /= np.linalg.norm(faces, axis=1, keepdims=True)
        apart = faces[:, None] - faces
        push = (apart / ((apart**2).sum(axis=2, keepdims=True) + 0.01) ** 2).sum(axis=1)
        faces += 0.15 * push / np.linalg.norm(push, axis=1).max()
    hull = ConvexHull(faces / np.linalg.norm(faces, axis=1, keepdims=True))
    return nx.from_dict_of_lists(dict(enumerate(hull.neighbors.tolist())))


def strip(size: int, generator: np.random.Generator) -> nx.Graph:
    """A square lattice one to four wide, which may be closed into a ring."""
    width = min(int(generator.choice([1, 2, 2, 2, 3, 4])), int(size**0.5))
    return nx.grid_2d_graph(width, size // width, periodic=(False, generator.random() < 0.3))


def mixed(size: int, generator: np.random.Generator) -> nx.Graph:
    """A random tree with more edges, up to a mean of five at a vertex."""
    graph = nx.from_prufer_sequence(generator.integers(size, size=size - 2).tolist())
    more = generator.permutation([*nx.non_edges(graph)])[: generator.integers(3 * size // 2)]
    graph.add_edges_from(more.tolist())
    return graph


FAMILIES: dict[str, Family] = {each.__name__: each for each in (cubic, cage, strip, mixed)}
