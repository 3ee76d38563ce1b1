"""A whole game tree, from left to right, with each position as a small board."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from tangled.core.records import Record
from tangled.views import boards
from tangled.views.figures import new_figure, plain
from tangled.views.layouts import layout
from tangled.views.palette import BLUE, NEUTRAL, RED

_VALUES = {
    1: ("red wins", RED, "#fbe9e9"),
    0: ("draw", NEUTRAL, "#f4f5f7"),
    -1: ("blue wins", BLUE, "#e5effa"),
}
_BOARD_INCHES, _TEXT_INCHES, _GAP_INCHES, _MARGIN_INCHES = 0.3, 0.75, 1.0, 0.07
_BEST: Record = {"color": "#1d2430", "linewidth": 0.6, "linestyle": "solid"}
_WORSE: Record = {"color": "#c3a15a", "linewidth": 0.6, "linestyle": "dotted"}


def tree_figure(tree: Record) -> Figure:
    width, height = tree_inches(tree)
    figure, (panel,) = new_figure(height + 0.9, width=max(width, 5.5) + 0.2)
    draw_tree(panel, tree)
    judge, merged = tree["adjudicator"], any(node["copies"] > 1 for node in tree["nodes"])
    title = (
        f"{tree['board']['name']}, {tree['rules']} rules: {len(tree['nodes'])} positions"
        f"{' up to symmetry' * merged}\nJudged by {judge['name']}: {judge['description']}"
    )
    figure.suptitle(plain(title), fontsize=10, wrap=True)
    return figure


def _box(tree: Record) -> tuple[float, float]:
    """A position's width and height in inches."""
    places = layout(tree["board"]) * _BOARD_INCHES
    text = max(_TEXT_INCHES, 0.07 * len(tree["state"]))
    return 2 * (_BOARD_INCHES + _MARGIN_INCHES) + text, max(
        np.ptp(places.imag), 0.16
    ) + 2 * _MARGIN_INCHES


def tree_inches(tree: Record) -> tuple[float, float]:
    (width, height), counts = _box(tree), Counter(node["depth"] for node in tree["nodes"])
    tall = max(counts.values()) * (height + _MARGIN_INCHES) + 0.6
    return len(counts) * (width + _GAP_INCHES) - _GAP_INCHES + 0.1, tall


def draw_tree(panel: Axes, tree: Record) -> None:
    """The panel's units are inches."""
    nodes, (width, height), (whole_width, whole_height) = (
        tree["nodes"],
        _box(tree),
        tree_inches(tree),
    )
    depths = np.array([node["depth"] for node in nodes])
    ranks = np.arange(len(nodes)) - np.searchsorted(depths, depths)
    downward = (ranks + 0.5) / np.bincount(depths)[depths]
    lefts = depths * (width + _GAP_INCHES) + 1j * (whole_height - 0.6) * (1 - downward)
    for best, style in (True, _BEST), (False, _WORSE):
        ends = [
            (lefts[e["source"]] + width, lefts[e["target"]])
            for e in tree["links"]
            if e["best"] == best
        ]
        panel.add_collection(
            LineCollection([[(z.real, z.imag) for z in end] for end in ends], **style)
        )
    for node, left, rank in zip(nodes, lefts, ranks, strict=True):
        outcome, line, fill = _VALUES[node["value"]]
        corner = (left.real, left.imag - height / 2)
        panel.add_patch(
            Rectangle(corner, width, height, edgecolor=line, facecolor=fill, linewidth=0.7)
        )
        start = left.real + 2 * _BOARD_INCHES + 2.5 * _MARGIN_INCHES
        panel.text(start, left.imag, f"{node['state']}\n{outcome}", va="center", fontsize=7.5)
        if not rank:
            turn = f"{node['to_move']} to move" if node["to_move"] else "finished"
            panel.text(left.real + width / 2, whole_height - 0.5, turn, ha="center", fontsize=9)
    centres = lefts + _BOARD_INCHES + _MARGIN_INCHES
    places = centres[:, None] + layout(tree["board"]) * _BOARD_INCHES
    boards.draw_positions(panel, tree["board"], nodes, places, size=6.5)
    handles, labels = (
        [Line2D([], [], **_BEST), Line2D([], [], **_WORSE)],
        ["best move", "worse move"],
    )
    panel.legend(handles, labels, frameon=False, fontsize=8, ncols=2, loc="lower center")
    panel.set(aspect="equal", xlim=(-0.05, whole_width - 0.05), ylim=(-0.35, whole_height - 0.25))
    panel.set_axis_off()
