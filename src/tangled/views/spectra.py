"""One state's anneal, from the data that `spectrum` gives."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tangled.core.records import Record
from tangled.views import boards
from tangled.views.figures import legend_below, new_figure, plain
from tangled.views.palette import NEUTRAL, SERIES, reward_colors

_MOST_SHOWN = 24  # ground states
_TIME = "s = t / anneal time"
_EXACT, _GROUND, _SA = reward_colors(["SE", "GS", "SA"]).values()
_METHODS = {"quantum": (_EXACT, "o"), "classical": (_GROUND, "_"), "annealed": (_SA, "x")}


def spectrum_figure(data: Record) -> Figure:
    figure, panels = new_figure(8.4, columns=4, width=15, rows=2)
    parts: list[Callable[[Axes, Record], None]] = [
        *(draw_state, draw_levels, draw_occupations, _draw_entropy),
        *(_draw_verdicts, draw_adjacency, _draw_weights, draw_ground_weights),
    ]
    for panel, draw in zip(panels, parts, strict=True):
        draw(panel, data)
    board, method = data["board"], data["verdicts"]["quantum"]["description"]
    figure.suptitle(plain(f"{board['name']} {data['state']}: {method}"))
    return figure


def draw_state(panel: Axes, data: Record) -> None:
    boards.draw_board(panel, data["board"], data["state"])
    panel.set_title(f"The state {data['state']}")


def _level_curves(panel: Axes, data: Record, key: str, **labels: str) -> None:
    anneal = data["anneal"]
    panel.set(xlabel=_TIME, xlim=(0, 1), **labels)
    if anneal[key] is None:
        panel.text(0.5, 0.5, "not computed:\ntoo many spins", ha="center", va="center")
        return
    curves = np.transpose(anneal[key])
    for level, curve in enumerate(curves):
        color = SERIES[level] if level < 3 else "#b4bac3"
        label = f"level {level}" if level < 3 else "higher" * (level == 3)
        panel.plot(anneal["s"], curve, color=color, lw=1.2, label=label, zorder=99 - level)
    legend_below(panel, 4)


def draw_levels(panel: Axes, data: Record) -> None:
    title = "Lowest levels (even under a global flip)"
    _level_curves(panel, data, "energies", title=title, ylabel="energy (GHz)")


def draw_occupations(panel: Axes, data: Record) -> None:
    _level_curves(
        panel, data, "occupations", title="Occupation of each level", ylabel="probability"
    )
    panel.set_ylim(-0.03, 1.03)


def draw_ground_weights(panel: Axes, data: Record) -> None:
    anneal, even = data["anneal"], 1 / data["degeneracy"]
    panel.plot(anneal["s"], anneal["ground_weights"], color=_EXACT, linewidth=1.2)[0].set_label(
        "a ground state"
    )
    panel.axhline(even, color=NEUTRAL, linestyle=":", label=f"equal, 1/{data['degeneracy']}")
    panel.set(title="Weight of each ground state", xlabel=_TIME, ylabel="probability", xlim=(0, 1))
    panel.set_ylim(0, 1.15 * max(even, np.max(anneal["ground_weights"])))
    legend_below(panel)


def _draw_entropy(panel: Axes, data: Record) -> None:
    panel.plot(data["anneal"]["s"], data["anneal"]["entropy"], color=_EXACT)
    side = ", ".join(map(str, data["cut"]))
    panel.set_title(f"Entanglement of {side} with the rest", wrap=True)
    panel.set(xlabel=_TIME, ylabel="entropy (bits)", xlim=(0, 1))
    panel.set_ylim(0, 1.1 * max(1, *data["anneal"]["entropy"]))


def _draw_verdicts(panel: Axes, data: Record) -> None:
    rows, limit = list(data["verdicts"].values()), data["board"]["epsilon"]
    labels = [plain(f"{r['name']}\n{round(r['score'], 3) + 0:+.3f}\n{r['winner']}") for r in rows]
    panel.axhspan(-limit, limit, color="#e6e9ee", label="draw")
    panel.axhline(0, color="black", linewidth=0.6)
    panel.bar(labels, [row["score"] for row in rows], color=[c for c, _ in _METHODS.values()])
    panel.use_sticky_edges = False
    panel.set(title="Score and winner", ylabel="score (blue ← → red)")
    legend_below(panel, depth=0.24)


def _shown(panel: Axes, data: Record, title: str) -> tuple[list[int], list[str]]:
    """The places and names of the likeliest ground states, which label the panel's x axis."""
    states = data["ground_states"]
    order = sorted(range(len(states)), key=lambda at: -round(states[at]["quantum"], 3))[
        :_MOST_SHOWN
    ]
    names = [states[at]["spins"].translate(str.maketrans("+-", "↑↓")) for at in order]
    stacked = ["\n".join(name) for name in names]  # a turned label would turn its arrows
    panel.set_xticks(range(len(order)), stacked, fontsize=8, linespacing=0.85)
    part = f"\n({len(order)} of {data['degeneracy']:,})" * (len(order) < data["degeneracy"])
    panel.set_title(title + part)
    return order, names


def draw_adjacency(panel: Axes, data: Record) -> None:
    order, names = _shown(panel, data, "Ground states one flip apart")
    pairs = {frozenset(pair) for pair in data["adjacency"]}
    matrix = [[frozenset((row, column)) in pairs for column in order] for row in order]
    edges = np.arange(len(order) + 1) - 0.5
    panel.pcolormesh(edges, edges, matrix, cmap="Greys", vmin=-0.12, vmax=1.2, edgecolors="white")
    panel.set_yticks(range(len(order)), names, fontsize=8)
    panel.set(ylim=(edges[-1], edges[0]))  # with square cells, the layout cuts off the title
    panel.spines[:].set_visible(False)


def _draw_weights(panel: Axes, data: Record) -> None:
    order, _ = _shown(panel, data, "Final weights, by method")
    for role, (color, marker) in _METHODS.items():
        weights = [data["ground_states"][at][role] for at in order]
        label = plain(data["verdicts"][role]["name"])
        panel.plot(weights, marker, color=color, label=label, markersize=6, markeredgewidth=1.5)
    panel.set(xlim=(-0.7, len(order) - 0.3), ylim=(0, 1.05 * panel.get_ylim()[1]))
    panel.set_ylabel("probability")
    legend_below(panel, 3, depth=0.04 + 0.04 * data["board"]["vertices"])
