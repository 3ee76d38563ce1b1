"""Boards and their states as pictures."""

from functools import lru_cache

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tangled.core.storage import Record
from tangled.views.figures import BLUE, NEUTRAL, RED, new_figure

# By digit: color, width and line. An uncolored edge is thin and dashed, so it is never like gray.
_EDGE_STYLES = {
    "0": ("#1d2430", 0.25, (0, (4, 3))),
    "1": ("#b4bac3", 1, "solid"),
    "2": ("#2eaf4a", 1, "solid"),
    "3": ("#6a1b9a", 1, "solid"),
}
_LETTERS = dict(zip("123", "ZGP", strict=True))
_MOST_LABELLED = 24


def layout(board: Record) -> np.ndarray:
    """complex [V]: each vertex's place within the unit circle, with red to the left of blue."""
    places = _places(tuple(map(tuple, board["edges"])))
    places = places / (places[board["blue"]] - places[board["red"]])
    places -= complex(*((part.max() + part.min()) / 2 for part in (places.real, places.imag)))
    return places / abs(places).max()


@lru_cache(maxsize=8)
def _places(edges: tuple[tuple[int, int], ...]) -> np.ndarray:
    """On a small board: the spring layout whose vertices keep furthest from the other edges."""
    graph = nx.Graph(edges)

    def as_numbers(found: dict) -> np.ndarray:
        return np.array([complex(*found[vertex]) for vertex in range(len(graph))])

    def clearance(at: np.ndarray) -> float:
        # Seen from an edge that runs from 0 to 1, a vertex is nearest to its clipped real part.
        places = [
            ((at[vertex] - at[u]) / (at[v] - at[u]), abs(at[v] - at[u]))
            for u, v in graph.edges
            for vertex in graph
            if vertex not in (u, v)
        ]
        return min((abs(z - min(max(z.real, 0), 1)) * length for z, length in places), default=0)

    if len(graph) > _MOST_LABELLED:
        return as_numbers(nx.kamada_kawai_layout(graph))
    return max((as_numbers(nx.spring_layout(graph, seed=n)) for n in range(30)), key=clearance)


def draw_positions(
    panel: Axes, board: Record, positions: list[Record], places: np.ndarray, size: float
) -> None:
    """Each position's `state` and vertices, at `places` (complex [N, V]). `size` is in points."""
    segments = np.stack([places.real, places.imag], axis=2)[:, board["edges"]]
    digits = np.array([list(each["state"]) for each in positions])
    for digit, (color, width, line) in _EDGE_STYLES.items():
        style: Record = {
            "color": color,
            "linewidth": max(width * size / 3.5, 0.6),
            "linestyle": line,
        }
        panel.add_collection(LineCollection(list(segments[digits == digit]), zorder=3, **style))
    fills = [
        {each["red_vertex"]: RED, each["blue_vertex"]: BLUE}.get(vertex, NEUTRAL)
        for each in positions
        for vertex in range(board["vertices"])
    ]
    panel.scatter(places.real, places.imag, s=size**2, c=fills, linewidths=0, zorder=4)


def draw_board(
    panel: Axes, board: Record, state: str | None = None, numbered: bool = False, owned: bool = True
) -> None:
    """The board, colored by `state` if given. `numbered` shows each edge's place in a state."""
    places, small = layout(board), board["vertices"] <= _MOST_LABELLED
    digits = state or "0" * len(board["edges"])
    owners = {f"{seat}_vertex": board[seat] if owned else None for seat in ("red", "blue")}
    position = {"state": digits, **owners}
    draw_positions(panel, board, [position], places[None], 15 if small else 5)
    centred: Record = {"ha": "center", "va": "center", "fontsize": 8, "zorder": 5}
    for vertex, at in enumerate(places if small else []):
        panel.text(at.real, at.imag, str(vertex), color="white", **centred)
    for edge in range(len(digits) if small else 0):
        if label := f"E{edge}" * numbered + _LETTERS.get(digits[edge], ""):
            at = _clear_spot(places[board["edges"]], edge)
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0}
            panel.text(at.real, at.imag, label, bbox=box, **centred)
    reach = abs(places.imag).max() + 0.2
    panel.set(aspect="equal", xlim=(-1.15, 1.15), ylim=(-reach, reach))
    panel.set_axis_off()


def _clear_spot(ends: np.ndarray, edge: int) -> complex:
    """The middle of an edge, or a spot beside it if another of `ends` [E, 2] crosses there."""
    points = ends[:, :1] + np.diff(ends) * np.linspace(0, 1, 21)
    spots, others = points[edge, [10, 7, 13]], np.delete(points, edge, axis=0).ravel()
    return spots[abs(spots[:, None] - others).min(axis=1, initial=0.14).argmax()]


def board_figure(board: Record) -> Figure:
    figure, (panel,) = new_figure(2.6, width=2.9)
    draw_board(panel, board)
    return figure
