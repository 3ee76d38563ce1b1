"""A sweep's plot: the first axis runs across, and the others give lines, or rows of panels."""

import math
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tangled.core.records import Record
from tangled.views.costs import cost_figure
from tangled.views.figures import draws_of, grouped, new_figure, plain
from tangled.views.palette import SERIES, reward_colors

_LOGARITHMIC_SPAN, _MOST_ROWS = 20, 12


def sweep_figures(data: Record) -> dict[str, Figure]:
    costs = cost_figure(data)
    return {"sweep": sweep_figure(data)} | ({"cost": costs} if costs else {})


def sweep_figure(data: Record) -> Figure:
    (across, values), *others = data["axes"].items()
    names = [name for name, _ in others]
    lines, facets = (math.prod(len(each) for _, each in axes) for axes in (others, others[1:]))
    split = 1 if lines > len(SERIES) and facets <= _MOST_ROWS else len(names)
    rows = grouped(data["points"], names[split:])
    height = 1.2 + 2.7 * len(rows) + 0.2 * math.ceil(lines / len(rows) / 4) * bool(others)
    figure, panels = new_figure(height, columns=3, width=12, rows=len(rows))
    numeric = not any(isinstance(value, str) for value in values)
    for place, (facet, points) in enumerate(rows.items()):
        own = panels[3 * place : 3 * place + 3]
        _lines(own, grouped(points, names[:split]), across, numeric)
        _label(own, across, values, numeric)
        own[0].set_ylabel(plain(facet.replace(", ", "\n")))
        for panel, above in zip(own, panels[:3], strict=True) if place else ():
            panel.set_title("")
            panel.sharey(above)
            panel.autoscale(axis="y")
    if others:
        entries = panels[0].get_legend_handles_labels()
        figure.legend(*entries, frameon=False, fontsize=9, ncols=4, loc="outside lower center")
    first, referee = data["points"][0], data["referee"]
    agent = first["agent"].partition("[")[0] if "rollouts" in data["axes"] else first["agent"]
    rewards = {row["adjudicator"].partition(":")[0] for row in data["points"]}
    varies = len({row.get("referee") for row in data["points"]}) > 1
    name = draws_of(referee) + ("each point's truth" if varies else referee["name"])
    board = (
        f"{len(data['axes']['board'])} boards" if "board" in data["axes"] else data["board"]["name"]
    )
    title = (
        f"{agent} on {board}, thinking with {', '.join(sorted(rewards))}: "
        f"{data['games']:,} games a pair, 95% intervals\n"
        f"Referee: {name}, {referee['description']}"
    )
    figure.suptitle(plain(title), fontsize=10)
    return figure


def _lines(panels: list[Axes], series: dict[str, list[Record]], across: str, numeric: bool) -> None:
    rewards = [rows[0]["adjudicator"] for rows in series.values()]
    by_method = len({name.partition(":")[0] for name in rewards}) == len(series)
    is_one_each = by_method and across != "approx"
    colors = cycle(reward_colors(rewards).values() if is_one_each else SERIES)
    for (label, rows), color, marker in zip(series.items(), colors, cycle("os^Dv")):
        rows = sorted(rows, key=lambda row: row[across]) if numeric else rows
        places = [row[across] for row in rows] if numeric else list(range(len(rows)))
        style = {"color": color, "marker": marker, "markersize": 4, "label": plain(label)}
        for panel, key in zip(panels, ("share", "loss", "vs_random"), strict=True):
            _intervals(panel, places, rows, key, style | {"linestyle": "-" if numeric else "none"})
        for panel, key in zip(panels[1:], ("estimated_loss", "truth_vs_random"), strict=True):
            beside: Record = {"linestyle": "--"} if numeric and rows[1:] else {"linestyle": "none"}
            panel.plot(
                places, [row[key] for row in rows], color=color, marker="_", lw=0.9, **beside
            )


def _intervals(panel: Axes, places: list, rows: list[Record], key: str, style: Record) -> None:
    if key == "loss":
        rows, key = [row["head_to_head"] for row in rows], "lead"
    middle, low, high = (
        np.array([row[key + end] for row in rows], float) for end in ("", "_low", "_high")
    )
    panel.errorbar(
        places, middle, np.clip([middle - low, high - middle], 0, None), capsize=2, **style
    )


def _label(panels: list[Axes], across: str, values: list, numeric: bool) -> None:
    titles = (
        "Misjudged terminal states",
        "Win rate lost, head to head\n(dashes: the paper's estimate)",
        "Against Random\n(dashes: its true twin)",
    )
    for panel, title in zip(panels, titles, strict=True):
        panel.set(title=title, xlabel=plain(across))
        panel.axhline(0, color="black", linewidth=0.6)
        if not numeric:
            panel.set_xticks(
                range(len(values)), [plain(str(v)) for v in values], rotation=20, ha="right"
            )
            panel.set_xlim(-0.5, len(values) - 0.5)
        elif (positive := [v for v in values if v]) and max(values) >= _LOGARITHMIC_SPAN * min(
            positive
        ):
            scale: Record = {"linthresh": min(positive), "linscale": 0.4} if 0 in values else {}
            panel.set_xscale("symlog" if scale else "log", **scale)
            panel.set_xticks(values, [f"{value:g}" for value in values])
            panel.minorticks_off()
    for panel in panels[:2]:
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    panels[2].set_ylabel("mean result (+1 win, \u22121 loss)")
