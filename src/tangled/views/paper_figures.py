"""Our versions of the paper's Figures 3 to 12."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tangled.core.records import Record
from tangled.views import boards, spectra, trees
from tangled.views.figures import legend_below, new_figure, paper_gap_chart
from tangled.views.palette import reward_colors

Draw = Callable[[Axes, Record], None]  # from one board's example

_CLOSE_UP = 0.45  # of score, beyond those of the example state


def _of_spectrum(draw: Draw) -> Draw:
    return lambda panel, example: draw(panel, example["spectrum"])


def _edge_order(panel: Axes, example: Record) -> None:
    board = example["spectrum"]["board"]
    boards.draw_board(panel, board, numbered=True)
    panel.set_title(f"{board['name']}: the order of edges in a state")


def _scores(panel: Axes, example: Record) -> None:
    """The two histograms face each other, since most of their bars coincide."""
    colors = reward_colors(example["histograms"]).values()
    sides = zip(example["histograms"].items(), (1, -1), colors, strict=True)
    for (name, bins), sign, color in sides:
        panel.vlines(bins["scores"], 0, sign * np.array(bins["counts"]), color, label=name)
    for edge in (-1, 1):
        limit, label = example["spectrum"]["board"]["epsilon"], "draw boundary" * (edge > 0)
        panel.axvline(edge * limit, color="k", lw=0.6, ls=":", label=label)
    panel.axhline(0, color="black", linewidth=0.6)
    panel.yaxis.set_major_formatter(lambda count, _: f"{abs(count):g}")
    panel.set(
        title="Scores of all terminal states", xlabel="score", ylabel="states in a bin of 0.01"
    )
    legend_below(panel, 3)


def _scores_close_up(panel: Axes, example: Record) -> None:
    _scores(panel, example)
    inside, height = example["spectrum"], 24
    ends = [inside["verdicts"][role]["score"] for role in ("quantum", "annealed")]
    for score, sign in zip(ends, (1, -1), strict=True):
        label = f"{inside['state']}: {score:+.2f}"
        place = (score + 0.12, 0.8 * sign * height)
        arrow = {"arrowstyle": "->", "linewidth": 0.7}
        box = {"facecolor": "white", "linewidth": 0, "pad": 1}
        panel.annotate(label, (score, 0), place, arrowprops=arrow, bbox=box, fontsize=8)
    panel.set(xlim=(min(ends) - _CLOSE_UP, max(ends) + _CLOSE_UP), ylim=(-height, height))
    panel.set_title("The same, close up")
    panel.legend().remove()


_STATE, _ADJACENCY = _of_spectrum(spectra.draw_state), _of_spectrum(spectra.draw_adjacency)
_ANNEAL = [_of_spectrum(spectra.draw_levels), _of_spectrum(spectra.draw_ground_weights)]
_BOARD = "The board, and the paper's example state."
_GROUND = "The board, the example state, and which of its ground states are one flip apart."
_INSIDE = "Every terminal state's score, and the example state through the anneal."
_FIGURES: dict[int, tuple[str, str, list[Draw]]] = {
    4: ("p3", _INSIDE, [_scores, *_ANNEAL]),
    5: ("k3", _GROUND, [_edge_order, _STATE, _ADJACENCY]),
    6: ("k3", _INSIDE, [_scores, *_ANNEAL]),
    7: ("diamond", _GROUND, [_edge_order, _STATE, _ADJACENCY]),
    8: ("diamond", _INSIDE, [_scores, _scores_close_up, *_ANNEAL]),
    9: ("barbell", _BOARD, [_edge_order, _STATE]),
    10: ("barbell", _INSIDE, [_scores, _scores_close_up, *_ANNEAL]),
    11: ("prism", _BOARD, [_edge_order, _STATE]),
    12: ("moser", _BOARD, [_edge_order, _STATE]),
}


def captions() -> list[Record]:
    """Each of the paper's figures: its `number`, its `board` and its `caption`."""
    tree = {
        "number": 3,
        "board": "p3",
        "caption": "The whole game tree, with each position's value.",
    }
    return [tree, *({"number": n, "board": x[0], "caption": x[1]} for n, x in _FIGURES.items())]


def paper_figures(data: Record) -> dict[str, Figure]:
    examples = data["examples"]
    drawn = {"figure3": trees.tree_figure(examples["p3"]["tree"])}
    for number, (board, _, parts) in _FIGURES.items():
        rows = 1 + (len(parts) > 3)
        figure, panels = new_figure(3.9 * rows, len(parts) // rows, width=11, rows=rows)
        for panel, draw in zip(panels, parts, strict=True):
            draw(panel, examples[board])
        if _scores in parts:
            inside = examples[board]["spectrum"]
            method = inside["verdicts"]["quantum"]
            source = f"{method['name']}: {method['description']}"
            figure.suptitle(f"{board}, and its state {inside['state']}. {source}", fontsize=10)
        drawn[f"figure{number}"] = figure
    return drawn | {"gaps": paper_gap_chart(data["tournaments"][:3], data["referee"])}
