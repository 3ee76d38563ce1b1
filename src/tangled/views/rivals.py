"""Figures of the benchmark of rivals."""

from collections.abc import Callable
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from tangled.core.records import Record
from tangled.views.costs import draw_costs, styles
from tangled.views.figures import grouped, new_figure, plain, shared_legend
from tangled.views.palette import NEUTRAL, reward_look

Point = tuple[float | None, float | None, float | None]  # a value, and its interval
_MOST_STORED, _SPREAD = 4, 0.012  # series; the share by which each is moved aside


def rival_figures(data: Record) -> dict[str, Figure]:
    times = sorted({row["anneal_ns"] for row in data["rows"]})
    return {"growth": _growth(data, times), "cost": _costs(data["rows"], times)}


def _series(rows: list[Record]) -> dict[str, list[Record]]:
    """The user's entries, and the few stored ones that count and are nearest to the truth."""
    own = grouped([row for row in rows if not row["stored"]], ["rival"]).values()
    stored = grouped([row for row in rows if row["stored"] and row["counts"]], ["rival"]).values()
    best = sorted(stored, key=lambda rows: fmean(row["share"] for row in rows))[:_MOST_STORED]
    found = {each[0]["rival"]: each for each in best}
    return found | {each[0]["rival"] + " (yours)" * bool(best): each for each in own}


def _keyed(key: str) -> Callable[[Record], Point]:
    return lambda row: (row[key], row.get(f"{key}_low"), row.get(f"{key}_high"))


def _by_flips(row: Record) -> Point:
    return row["flips"]["elo"], row["flips"]["low"], row["flips"]["high"]


def _growth(data: Record, times: list[float]) -> Figure:
    """One kind of match throughout, which is that of flips if any board has no other."""
    rows, count = data["rows"], len(times)
    by_flips = any(row["endgame"] == "flips" for row in rows)
    error = (
        "correlation_error"
        if all(row["correlation_error"] is not None for row in rows)
        else "share"
    )
    points = _keyed(error), _by_flips if by_flips else _keyed("elo")
    figure, panels = new_figure(5.6, count, width=2 + 2.5 * max(count, 2), rows=2)
    series, sizes = _series(rows), sorted({row["spins"] for row in rows})
    names = [own[0]["rival"] for own in series.values()]
    unsettled = [row for row in data["truths"] if not row["exact"]]
    for place, panel in enumerate(panels):
        time, point = times[place % count], points[place // count]
        for number, (name, own) in enumerate(series.items()):
            look: Record = reward_look(own[0]["rival"], names) | {"label": plain(name)}
            shift = 1 + _SPREAD * (number - len(series) / 2)
            _draw(panel, [row for row in own if row["anneal_ns"] == time], point, shift, look)
        look = {"color": NEUTRAL, "marker": "x", "ls": ":", "label": "the truth's own error"}
        _draw(panel, [row for row in unsettled if row["anneal_ns"] == time], point, 1.03, look)
        panel.set_xscale("log")
        panel.set_xticks(sizes, [*map(str, sizes)])
        panel.xaxis.set_minor_locator(NullLocator())
        panel.set(**{"title": f"{time:g} ns"} if place < count else {"xlabel": "spins"})
    for group in panels[:count], panels[count:]:
        for panel in group:
            panel.set_ylim(0, max(each.get_ylim()[1] for each in group))
            panel.tick_params(labelleft=panel is group[0])
    panels[0].set_ylabel("misjudged positions" if error == "share" else "correlation error")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[count].set_ylabel(f"Elo lost in the last four {'flips' if by_flips else 'edges'}")
    shared_legend(
        figure, panels, count + 2, "marks: boards; lines: their means; bars: 95% intervals"
    )
    return figure


def _draw(
    panel: Axes, rows: list[Record], point: Callable[[Record], Point], shift: float, look: Record
) -> None:
    """A mark with its interval for each board, and a line through the mean at each size."""
    found = [(row["spins"] * shift, *point(row)) for row in rows]
    known = [(x, y, low, high) for x, y, low, high in found if y is not None]
    for x, y, low, high in known:
        panel.plot(x, y, ms=4, **look)[0].set_label("")
        if low is not None and high is not None:
            panel.vlines(x, low, high, color=look["color"], lw=0.9)
    if across := sorted({x for x, *_ in known}):
        means = [fmean(y for x, y, *_ in known if x == size) for size in across]
        panel.plot(across, means, color=look["color"], ls=look.get("ls", "-"), lw=1.2)
        panel.plot([], [], lw=1.2, ms=4, **look)


def _costs(rows: list[Record], times: list[float]) -> Figure:
    """On the largest board."""
    largest = max(rows, key=lambda row: (bool(row["openings"]), row["spins"]))
    figure, panels = new_figure(4.2, len(times), width=2 + 2.5 * max(len(times), 2))
    looks = styles([row["rival"] for row in rows if row["board"] == largest["board"]])
    for panel, time in zip(panels, times, strict=True):
        own = [x for x in rows if (x["board"], x["anneal_ns"]) == (largest["board"], time)]
        draw_costs(panel, own, "rival", looks)
        if own:
            panel.axvline(own[0]["exact_seconds"], color=NEUTRAL, ls="--", label="the truth's cost")
        panel.set_title(plain(f"{largest['board']}, {time:g} ns"), size=10)
        panel.set_ylabel(f"Elo lost in the last four {largest['endgame']}" * (panel is panels[0]))
    shared_legend(figure, panels, len(times) + 2, "bars: 95% intervals")
    return figure
