"""Boards and their states as pictures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tangled.core.records import Record
from tangled.views.figures import new_figure, plain
from tangled.views.layouts import MOST_LABELLED, label_spots, layout, vertex_names
from tangled.views.palette import BLUE, EDGE_COLORS, NEUTRAL, RED

# By digit: color, width and line. An uncolored edge is thin and dashed, so it is never like gray.
_EDGE_STYLES = {
    str(digit): (color, 1, "solid") if digit else (color, 0.25, (0, (4, 3)))
    for digit, color in enumerate(EDGE_COLORS)
}
_LETTERS = dict(zip("123", "ZGP", strict=True))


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
    places, small = layout(board), board["vertices"] <= MOST_LABELLED
    digits = state or "0" * len(board["edges"])
    owners = {f"{seat}_vertex": board[seat] if owned else None for seat in ("red", "blue")}
    position = {"state": digits, **owners}
    draw_positions(panel, board, [position], places[None], 15 if small else 5)
    centred: Record = {"ha": "center", "va": "center", "fontsize": 8, "zorder": 5}
    fills = {board["red"]: RED, board["blue"]: BLUE} if owned else {}
    for vertex, name in enumerate(vertex_names(board) if small else []):
        at, fill = places[vertex], fills.get(vertex, NEUTRAL)
        wide = {"boxstyle": "round,pad=0.3", "facecolor": fill, "linewidth": 0}
        behind = wide if len(name) > 2 else None
        panel.text(at.real, at.imag, plain(name), color="white", bbox=behind, **centred)
    for edge, at in enumerate(label_spots(places, board["edges"]) if small else []):
        if label := f"E{edge}" * numbered + _LETTERS.get(digits[edge], ""):
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0}
            panel.text(at.real, at.imag, label, bbox=box, **centred)
    reach = abs(places.imag).max() + 0.2
    panel.set(aspect="equal", xlim=(-1.15, 1.15), ylim=(-reach, reach))
    panel.set_axis_off()


def board_figure(board: Record) -> Figure:
    figure, (panel,) = new_figure(2.6, width=2.9)
    draw_board(panel, board)
    return figure
