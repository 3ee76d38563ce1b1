"""Figures, drawn from the plain data that the commands print as JSON."""

import textwrap
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tangled.core.records import Record
from tangled.io.paths import printable
from tangled.views.palette import INK, NEUTRAL, SERIES, reward_colors

_INTERVALS = "bars: 95% intervals; hollow: no interval; arrow: no limit"
_BELOW: Record = {"loc": "outside lower center", "frameon": False}
_BELOW |= {"fontsize": 9, "title_fontsize": 9}


def new_figure(
    height: float, columns: int = 1, width: float = 9.5, rows: int = 1
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width, height), dpi=160, layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def plain(text: str) -> str:
    """A user's text, kept from being read as mathematics or as a hidden legend entry."""
    return printable(text).replace("$", r"\$").replace("_", "\u200b_", text.startswith("_"))


def shared_legend(figure: Figure, panels: list[Axes], columns: int = 5, title: str = "") -> None:
    """Below the panels, where it hides no data. Each label stands once."""
    entries = {
        label: handle
        for panel in panels
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, ncols=columns, title=title or None, **_BELOW)


def legend_below(panel: Axes, columns: int = 2, depth: float = 0.2) -> None:
    """For one panel among several. `depth` is the room for its labels, as a share of its height."""
    place: Record = {"loc": "upper center", "bbox_to_anchor": (0.5, -depth)}
    panel.legend(frameon=False, fontsize=8, ncols=columns, columnspacing=1, **place)


def grouped(rows: list[Record], keys: list[str]) -> dict[str, list[Record]]:
    """By a label that gives their values of `keys`."""
    groups: dict[str, list[Record]] = {}
    for row in rows:
        groups.setdefault(", ".join(f"{key}={row[key]}" for key in keys), []).append(row)
    return groups


def draws_of(referee: Record) -> str:
    """The words that go before the name of a referee with several draws."""
    return f"{referee.get('draws')} independent draws of " * (referee.get("draws", 1) > 1)


def score_histograms(histograms: Record, names: list[str], boundary: float) -> Figure:
    """The axis is linear among the draws, and logarithmic far from them."""
    figure, panels = new_figure(3.2, columns=2)
    highest, edges = max(*histograms["truth"], *histograms["other"]), histograms["edges"]
    colors = reward_colors(names)
    usual = [x for x in (0.01, 0.1, 1, 4, 16, 64) if 3 * boundary <= x <= edges[-1]]
    ticks = [sign * x for x in (boundary, *usual) for sign in (-1, 1)]
    for panel, key, name in zip(panels, ("truth", "other"), names, strict=True):
        panel.axvspan(-boundary, boundary, color="#dfe3e8", label="the scores that are draws")
        panel.stairs(histograms[key], edges, fill=True, color=colors[name])
        panel.set_xscale("asinh", linear_width=boundary)
        panel.set_xticks(ticks, [f"{x:g}".replace("-", "\u2212") for x in ticks], fontsize=8)
        panel.set_xticks([], minor=True)
        panel.set(yscale="log", ylim=(0.7, 2 * highest), title=plain(name))
        panel.set(xlabel="score (blue wins ← → red wins)", xlim=(edges[0], edges[-1]))
    panels[0].set_ylabel("terminal states in a bin")
    shared_legend(figure, panels)
    return figure


def _recent_means(history: list[Record], key: str, span: int) -> list[float]:
    values = np.array([row.get(key) for row in history], dtype=float)
    return [values[max(0, end - span) : end].mean() for end in range(1, len(values) + 1)]


def learning_curves(histories: dict[str, list[list[Record]]], referee: str | None) -> Figure:
    """For each reward's runs: losses, and the bare network against Greedy or else Random."""
    rows = [row for runs in histories.values() for run in runs for row in run]
    opponent = "greedy" if all("vs_greedy" in row for row in rows) else "random"
    own, judged = f"vs_{opponent}", f"vs_{opponent}_refereed"
    figure, panels = new_figure(3.4, columns=3)
    colors = reward_colors(histories)
    # An iteration plays only a few games against Greedy, so one alone says little.
    span = 1 + max(row["iteration"] for row in rows) // 8 if rows and opponent == "greedy" else 1
    for name, history in ((name, run) for name, runs in histories.items() for run in runs):
        color, iterations = colors[name], [row["iteration"] for row in history]
        style: Record = {"color": color, "marker": "o", "markersize": 2.5 * (len(history) < 40)}
        style["linewidth"] = 1.5 if len(history) < 40 else 0.8
        for panel, key in zip(panels, ("policy_loss", "value_loss", own), strict=True):
            values = _recent_means(history, key, span if key == own else 1)
            panel.plot(iterations, values, label=plain(name), **style)
        if referee and referee != name and all(judged in row for row in history):
            refereed = _recent_means(history, judged, span)
            label = plain(f"{name}, judged by {referee}")
            panels[2].plot(iterations, refereed, linestyle="--", label=label, **style)
    titles = "Policy loss", "Value loss", f"Against {opponent.capitalize()}, no search"
    for panel, title in zip(panels, titles, strict=True):
        panel.set(title=title, xlabel="iteration")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    over = f"\nin the last {span} iterations" * (span > 1)
    panels[2].set_ylabel(f"mean result (+1 win, \u22121 loss){over}")
    shared_legend(figure, panels, title="reward, with a line for each seed")
    return figure


def _interval(panel: Axes, row: Record, place: float, color: str) -> None:
    """A dot is hollow where there is no interval. An arrowhead marks an end with no limit."""
    elo, low, high = row["elo"], row["low"], row["high"]
    if elo is None:
        side = "the true" if row["lead"] > 0 else "the other"
        at = panel.get_yaxis_transform()
        panel.text(
            0.5, place, f"{side} twin won every game", transform=at, ha="center", va="center"
        )
    elif low is None and high is None and not row.get("covers"):
        panel.plot(elo, place, "o", color=color, markerfacecolor="white", markersize=5)
    else:
        reach = [[0 if end is None else abs(end - elo)] for end in (low, high)]
        panel.errorbar(elo, place, xerr=reach, fmt="o", color=color, capsize=3, markersize=5)
        for end, arrow in (low, 4), (high, 5):
            panel.plot(*[elo, place] * (end is None), marker=arrow, color=color, markersize=12)


def _intervals(panel: Axes, rows: list[Record], labels: list[str], colors: list[str]) -> None:
    for place, (row, color) in enumerate(zip(rows, colors, strict=True)):
        _interval(panel, row, place, color)
    panel.set_yticks(range(len(rows)), [plain(label) for label in labels])
    panel.set_ylim(len(rows) - 0.4, -0.6)
    panel.grid(axis="y", color="#e6e9ee")


def _refereed(label: str, referee: str) -> str:
    return plain("\n".join([label, *textwrap.wrap(f"referee: {referee}", 90)]))


def rating_chart(ratings: list[Record], colors: dict[str, str], referee: str) -> Figure:
    figure, (panel,) = new_figure(0.9 + 0.28 * len(ratings))
    names = [row["player"] for row in ratings]
    _intervals(panel, ratings, names, [colors.get(name, NEUTRAL) for name in names])
    panel.set_xlabel(
        _refereed("Elo with 95% interval; agents with one reward share a color", referee)
    )
    return figure


def _gains(panel: Axes, rows: list[Record], labels: list[str], title: str) -> None:
    _intervals(panel, rows, labels, [INK] * len(rows))
    panel.axvline(0, color="black", linewidth=0.8)
    panel.set_title(title, fontsize=10)


def _gains_label(rows: list[Record], referee: str) -> str:
    hollow = any(row["head_to_head"]["covers"] is None for row in rows)
    label = "Elo gained by the true reward, with 95% interval"
    return _refereed(label + " (hollow: it has none)" * hollow, referee)


def gap_chart(gaps: list[Record], estimate: float | None, referee: str) -> Figure:
    """The two measures of each gap, side by side."""
    figure, (direct, rated) = new_figure(1.8 + 0.36 * len(gaps), columns=2)
    kinds = [gap["kind"] for gap in gaps]
    _gains(direct, [gap["head_to_head"] for gap in gaps], kinds, "Head to head")
    _gains(
        rated, [gap["tournament"] for gap in gaps], kinds, "In the tournament, as the paper rates"
    )
    rated.sharex(direct)
    for panel, key in (direct, "head_to_head_by_seed"), (rated, "by_seed"):
        seeds = [
            (n, gap[key]) for n, gap in enumerate(gaps) if gap["trained"] and gap.get(key, [])[1:]
        ]
        if dots := [(elo, n + 0.25) for n, own in seeds for elo in own if elo is not None]:
            label = "one seed" if panel is rated else None
            panel.plot(*zip(*dots, strict=True), "^", color=NEUTRAL, markersize=4, label=label)
    if gaps[0].get("noise_elo") is not None:
        shared = [gap["elo"] + gap["noise_elo"] for gap in gaps]
        label = "if the agents' own draw had refereed"
        rated.plot(shared, range(len(gaps)), "x", color="black", markersize=5, label=label)
    if estimate is not None:
        label = "the paper's estimate from the misjudged states"
        rated.axvline(estimate, color=NEUTRAL, linestyle="--", label=label)
    direct.autoscale(axis="x")
    if rated.get_legend_handles_labels()[1]:
        figure.legend(frameon=False, fontsize=9, ncols=3, loc="outside upper right")
    figure.supxlabel(_gains_label(gaps, referee), fontsize=10)
    return figure


def control_chart(controls: list[Record], referee: str) -> Figure:
    figure, (panel,) = new_figure(2.4)
    words = {"training": "training alone", "search": "search alone", "both": "both"}
    title = f"{controls[0]['kind']} head to head, where the two rewards differ in"
    labels = [words[row["differs"]] for row in controls]
    _gains(panel, [row["head_to_head"] for row in controls], labels, title)
    panel.set_xlabel(_gains_label(controls, referee))
    return figure


def gap_curve(stages: list[Record], referee: str) -> Figure:
    figure, (panel,) = new_figure(3.0)
    games, elo, low, high = (
        [row[key] for row in stages] for key in ("games", "elo", "low", "high")
    )
    panel.plot(games, elo, "o-", color=INK, label="all seeds, with the 95% interval")
    if len(stages[0]["by_seed"]) > 1:
        panel.fill_between(games, low, high, color=INK, alpha=0.15, linewidth=0)
        dots = [(row["games"], each) for row in stages for each in row["by_seed"]]
        panel.plot(*zip(*dots, strict=True), "^", color=NEUTRAL, markersize=4, label="one seed")
        figure.legend(frameon=False, fontsize=9, ncols=2, loc="outside upper right")
    panel.axhline(0, color="black", linewidth=0.8)
    panel.set(
        ylabel="Elo gained against Greedy by\nthe true reward, without search", xlim=(0, None)
    )
    panel.set_xlabel(_refereed("self-play games that each network has learned from", referee))
    return figure


def runs_chart(rows: list[Record], measure: str) -> Figure:
    """Each `item`'s `value` in each `run`, with its interval."""
    items, runs = ([*dict.fromkeys(row[key] for row in rows)] for key in ("item", "run"))
    figure, (panel,) = new_figure(min(1.3 + 0.2 * len(items) * len(runs), 40))
    for number, (run, color) in enumerate(zip(runs, cycle(SERIES))):
        own = [row for row in rows if row["run"] == run]
        panel.plot([], [], "o", color=color, markersize=5, label=plain(run))
        for row in (row for row in own if {row["value"], row["low"], row["high"]} != {None}):
            place = items.index(row["item"]) + 0.7 * ((number + 0.5) / len(runs) - 0.5)
            lead = -1 if row["low"] is None else 1
            _interval(panel, row | {"elo": row["value"], "lead": lead}, place, color)
    panel.set_yticks(range(len(items)), [plain(item) for item in items])
    panel.set(ylim=(len(items) - 0.4, -0.6), xlabel=f"{measure}\n{_INTERVALS}")
    panel.grid(axis="y", color="#e6e9ee")
    figure.legend(frameon=False, fontsize=9, ncols=3, loc="outside upper right")
    return figure


def paper_gap_chart(tournaments: list[Record], referee: Record) -> Figure:
    figure, panels = new_figure(2.9, columns=len(tournaments))
    for panel, each in zip(panels, tournaments, strict=True):
        gaps = each["gaps"]
        _gains(panel, [gap["tournament"] for gap in gaps], [g["kind"] for g in gaps], each["board"])
        (theirs,) = panel.plot([gap["paper_elo"] for gap in gaps], range(len(gaps)), "D")
        theirs.set(color=SERIES[1], markerfacecolor="none")
        panel.set_xlabel("Elo gained in the tournament")
    labels = [f"ours ({referee['description']})", "the paper's (D-Wave hardware)"]
    handles: list = [panels[-1].containers[0], theirs]
    title = "bars: 95% intervals; hollow circle: no interval"
    figure.legend(handles, labels, ncols=2, title=title, **_BELOW)
    return figure
