"""Figures of a design study: its progress, its regret, and a spin system."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tangled.core.extras import require_extra
from tangled.core.records import Record
from tangled.views import molecules
from tangled.views.boards import draw_board
from tangled.views.figures import new_figure, plain, shared_legend
from tangled.views.layouts import vertex_names
from tangled.views.palette import INK, NEUTRAL, SERIES

_STYLES = {
    "agent": (INK, "-"),
    "random search": (NEUTRAL, ":"),
    "annealing": (SERIES[1], "--"),
    "genetic algorithm": (SERIES[1], "--"),
}


def best_so_far(run: Record, calls: np.ndarray) -> np.ndarray:
    """The best value within each number of `calls` [K], or NaN before the first."""
    found, values = np.array([[0, np.nan], *run["progress"]]).T
    return values[found.searchsorted(calls, side="right") - 1]


def draw_progress(panel: Axes, runs: list[Record], optimum: float | None) -> None:
    """For each designer: the median over its seeds, in a band from the worst to the best."""
    calls = np.arange(1, max(run["calls"] for run in runs) + 1)
    names = {run["designer"]: run.get("method", run["designer"]) for run in runs}
    for designer, (color, line) in _STYLES.items():
        if own := [best_so_far(run, calls) for run in runs if run["designer"] == designer]:
            middle, name = np.median(own, axis=0), names[designer]
            panel.step(calls, middle, line, where="post", color=color, label=name)
            band = np.min(own, axis=0), np.max(own, axis=0)
            panel.fill_between(calls, *band, step="post", color=color, alpha=0.12, linewidth=0)
    if optimum is not None:
        panel.axhline(optimum, color="black", linewidth=0.6, label="optimum", zorder=1)
    panel.set(xscale="log", xlabel="reward calls, repeats included", ylabel="best value so far")
    panel.ticklabel_format(axis="y", useOffset=False)


def progress_figure(data: Record) -> Figure:
    figure, (panel,) = new_figure(3.8, width=7)
    truth = data["rewards"][-1]["name"]
    draw_progress(panel, [run for run in data["runs"] if run["reward"] == truth], data["optimum"])
    panel.set_title(plain(f"Reward: {truth}"))
    seeds = len({run["seed"] for run in data["runs"]})
    title = f"lines: medians of {seeds} seeds; bands: from the worst to the best"
    shared_legend(figure, [panel], 4, title * (seeds > 1))
    return figure


def regret_figure(data: Record) -> Figure:
    figure, (panel,) = new_figure(1 + len(rows := data["regret"]) / 2, width=7)
    for place, row in enumerate(rows):
        reach = [[row["regret"] - row["low"]], [row["high"] - row["regret"]]]
        panel.errorbar(row["regret"], place, xerr=reach, fmt="o", color=INK, capsize=3)
        seeds = row["by_seed"]
        panel.plot(seeds, [place + 0.25] * len(seeds), "^", color=NEUTRAL, markersize=4)
    panel.axvline(0, color="black", linewidth=0.8)
    panel.set_yticks(range(len(rows)), [plain(f"thinks with {row['reward']}") for row in rows])
    label = f"regret under {data['rewards'][-1]['name']}: mean, 95% interval, and each seed (▲)"
    panel.set(ylim=(len(rows) - 0.4, -0.5), xlabel=plain(label))
    return figure


def spins_figure(data: Record) -> Figure:
    """The best design, its correlations, and those that it is measured against."""
    best = data["designs"][0]
    matrices = {f"Correlations under {data['rewards'][-1]['name']}": best["correlations"]}
    for title, matrix in (
        ("Target", data["target"]),
        ("Classical", best.get("classical_correlations")),
    ):
        matrices |= {title: matrix} if matrix else {}
    figure, (drawing, *panels) = new_figure(3.3, 1 + len(matrices), 3.4 * (1 + len(matrices)))
    draw_board(drawing, data["board"], best["state"], owned=False)
    drawing.set_title("G: J = \u22121, P: J = +1, Z: J = 0", fontsize=10)
    for panel, (title, matrix) in zip(panels, matrices.items(), strict=True):
        image = panel.imshow(matrix, cmap="BrBG", vmin=-1, vmax=1)
        panel.set_title(plain(title), fontsize=10)
        panel.set(xlabel="spin", ylabel="spin")
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(10, integer=True))
        if "labels" in data["board"]:
            names = [*map(plain, vertex_names(data["board"]))]
            ticks = range(0, len(names), 1 + len(names) // 20)
            panel.set_xticks(ticks, names[:: ticks.step], rotation=90, fontsize=8)
            panel.set_yticks(ticks, names[:: ticks.step], fontsize=8)
    figure.colorbar(image, ax=panels[-1], shrink=0.8, label="⟨ZZ⟩")
    return figure


def design_figures(data: Record) -> dict[str, Figure]:
    drawn, best = {}, data["designs"][0]
    if "board" in data:
        drawn["best"] = spins_figure(data)
    if "formula" in data:
        drawn["best"] = molecules.gallery(data["designs"])
        drawn["building"] = molecules.building_steps(best)
        drawn |= {"picks": molecules.picks(data)} if data["regret"] else {}
        if data.get("molecules") and not data["after_relaxation"]:
            drawn["relaxed"] = molecules.gallery(data["molecules"])
    if "t1" in best:
        require_extra("chem", "rdkit")
        from tangled.views import chromophores

        drawn["best"] = chromophores.gallery(data["designs"])
    drawn["progress"] = progress_figure(data)
    return drawn | ({"regret": regret_figure(data)} if data["regret"] else {})
