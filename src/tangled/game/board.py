"""A board: a connected graph, the two owned vertices, the draw boundary and the anneal time."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import networkx as nx
import numpy as np

from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.records import Record
from tangled.physics.simulator import Graph
from tangled.views.pictures import board_svg

MOST_SCORE = 1e12  # from outside, so that sums of its squares stay finite
LEAST_BOUNDARY = 1e-4  # the exact simulator's accuracy: rounding must not decide an exact tie
MOST_VERTICES = 2000


@dataclass(frozen=True)
class Board:
    """A connected graph with two owned vertices. It draws itself in a notebook.

    `load_board` makes one from a name or a file. The arguments are also its attributes.

    Args:
        vertices: How many there are. They are numbered from 0.
        edges: Pairs of vertices. They are put in lexical order, which is that of a state.
        red: Red's vertex.
        blue: Blue's vertex.
        epsilon: The draw boundary: a game is drawn when its score is no further from 0.
        anneal_ns: The anneal time in nanoseconds.
        name: Its label in results.
        labels: Each vertex's name in the file that it came from.
        notes: What was assumed or renumbered on reading it.
        ids: Each vertex's other name, where its file has both ids and labels.

    Example:
        >>> tangled.Board(3, ((2, 1), (0, 1)), red=0, blue=2, epsilon=0.5, anneal_ns=40).edges
        ((0, 1), (1, 2))
    """

    vertices: int
    edges: tuple[tuple[int, int], ...]
    red: int
    blue: int
    epsilon: float
    anneal_ns: float
    name: str = field(default="board", compare=False)
    labels: tuple[str, ...] = field(default=(), compare=False, repr=False)  # the file's own names
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)  # what was assumed
    ids: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        require_count("vertices", self.vertices, least=2, most=MOST_VERTICES)
        if np.shape(self.labels) not in ((0,), (self.vertices,)):
            raise TangledError(f"labels must have one name for each vertex, not {self.labels!r}")
        if not np.iterable(self.edges) or any(np.shape(edge) != (2,) for edge in self.edges):
            raise TangledError("edges must be a list of pairs of vertices")
        for vertex in (vertex for edge in self.edges for vertex in edge):
            require_count("an edge's vertex", vertex, least=0, most=self.vertices - 1)
        require_count("red's vertex", self.red, least=0, most=self.vertices - 1)
        require_count("blue's vertex", self.blue, least=0, most=self.vertices - 1)
        require_number("epsilon", self.epsilon)
        require_number("anneal_ns", self.anneal_ns, positive=True)
        settled = {
            "edges": tuple(sorted((int(min(edge)), int(max(edge))) for edge in self.edges)),
            "labels": tuple(map(str, self.labels or range(self.vertices))),
            **{name: int(getattr(self, name)) for name in ("vertices", "red", "blue")},
            **{name: float(getattr(self, name)) for name in ("epsilon", "anneal_ns")},
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        self._check_graph()
        if self.red == self.blue:
            raise TangledError(
                f"red and blue both own vertex {self.labels[self.red]}: give them different ones"
            )

    def _check_graph(self) -> None:
        for place, (first, second) in enumerate(self.edges):
            edge = f"{self.labels[first]}-{self.labels[second]}"
            if first == second:
                raise TangledError(f"the edge {edge} is a self-loop: remove it")
            if place and self.edges[place - 1] == (first, second):
                raise TangledError(f"the edge {edge} is repeated: keep one")
        apart = set(range(self.vertices)) - nx.node_connected_component(self.graph.network(), 0)
        if apart:
            raise TangledError(
                f"the board is disconnected: no path joins vertices {self.labels[0]} and "
                f"{self.labels[min(apart)]}; add an edge, or remove one part"
            )

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.vertices, self.edges)

    @property
    def boundary(self) -> float:
        """A game is drawn when its |score| is at most this."""
        return max(self.epsilon, LEAST_BOUNDARY)

    @property
    def terminal_states(self) -> int:
        return 3 ** len(self.edges)

    @property
    def identity(self) -> Record:
        """All that a game on this board depends on."""
        return {
            "vertices": self.vertices,
            "edges": [list(edge) for edge in self.edges],
            "red": self.red,
            "blue": self.blue,
            "epsilon": self.epsilon,
            "anneal_ns": self.anneal_ns,
        }

    def to_json(self) -> Record:
        named = self.labels != tuple(map(str, range(self.vertices)))
        labels = {"labels": list(self.labels)} if named else {}
        return {"name": self.name, **self.identity, **labels, "notes": list(self.notes)}

    def _repr_svg_(self) -> str:
        return board_svg(self.to_json(), [0] * len(self.edges), [self.red, self.blue])


def boards() -> list[Board]:
    """List the named boards.

    Returns:
        Each one's `Board`.

    Example:
        >>> [board.name for board in tangled.boards()][:3]
        ['p3', 'k3', 'diamond']
    """
    entries = json.loads((Path(__file__).parent / "data" / "boards.json").read_bytes())
    return [Board(name=name, **entry) for name, entry in entries.items()]
