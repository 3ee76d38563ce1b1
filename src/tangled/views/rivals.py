"""Figures of the study of rivals."""

from itertools import cycle, product

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tangled.core.records import Record
from tangled.views.costs import draw_costs, method_of, shared_legend, styles
from tangled.views.figures import new_figure, plain


def rival_figures(data: Record) -> dict[str, Figure]:
    times = sorted({row["anneal_ns"] for row in data["sizes"]})
    by_time = {time: [r for r in data["sizes"] if r["anneal_ns"] == time] for time in times}
    rivals = [each["name"] for each in data["rivals"]]
    return {"growth": _growth(by_time, rivals), "cost": _costs(by_time, rivals)}


def _growth(by_time: dict[float, list[Record]], rivals: list[str]) -> Figure:
    count, looks = len(by_time), styles(rivals)
    figure, panels = new_figure(6.8, count, width=3 + 3 * count, rows=2)
    lines = {method: cycle(product(["full", "none"], ["-", "--", "-.", ":"])) for method in looks}
    for rival in rivals:
        fill, line = next(lines[method_of(rival)])
        style: Record = looks[method_of(rival)] | {
            "ls": line,
            "fillstyle": fill,
            "ms": 4,
            "lw": 1.1,
        }
        for column, rows in enumerate(by_time.values()):
            for panel, key in zip(panels[column::count], ("elo", "share"), strict=True):
                own = [
                    (r["spins"], r[key]) for r in rows if r["rival"] == rival and r[key] is not None
                ]
                if own:
                    panel.plot(*zip(*sorted(own), strict=True), label=plain(rival), **style)
    for (time, rows), top, bottom in zip(by_time.items(), panels, panels[count:], strict=False):
        top.set_title(f"{time:g} ns")
        bottom.set_xlabel("spins")
        for panel, first in (top, panels[0]), (bottom, panels[count]):
            panel.set_xticks(sorted({row["spins"] for row in rows}))
            if panel is not first:
                panel.sharey(first)
                panel.autoscale(axis="y")
    panels[0].set_ylabel("Elo lost to the exact reward")
    panels[count].set_ylabel("misjudged ends of Greedy's games")
    panels[count].yaxis.set_major_formatter(PercentFormatter(1))
    shared_legend(figure, panels, columns=count + 1)
    return figure


def _costs(by_time: dict[float, list[Record]], rivals: list[str]) -> Figure:
    """At the largest size where every method can play, and at the largest of all."""
    rows, count = [row for own in by_time.values() for row in own], len(by_time)
    methods = {row["spins"]: set[str]() for row in rows}
    for row in (row for row in rows if row["openings"]):
        methods[row["spins"]].add(method_of(row["rival"]))
    sizes = sorted({max(methods, key=lambda spins: (len(methods[spins]), spins)), max(methods)})
    figure, panels = new_figure(0.8 + 3 * len(sizes), count, width=3 + 3 * count, rows=len(sizes))
    cells = [(spins, time) for spins in sizes for time in by_time]
    for panel, (spins, time) in zip(panels, cells, strict=True):
        own = [row for row in by_time[time] if row["spins"] == spins]
        draw_costs(panel, own, "rival", styles(rivals))
        if own:
            panel.axvline(own[0]["exact_seconds"], color="gray", ls="--", label="exact simulation")
        panel.set_title(f"{spins} spins, {time:g} ns", size=10)
    shared_legend(figure, panels, columns=2 + 2 * count)
    return figure
