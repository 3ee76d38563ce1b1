"""The Elo that a reward loses, against the processor time of one state."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tangled.core.records import Record
from tangled.views.figures import grouped, new_figure, plain, shared_legend
from tangled.views.palette import reward_look

_MOST_COLUMNS, _MOST_PANELS = 3, 12


def method_of(rival: str) -> str:
    return rival.partition(":")[0]


def styles(rivals: list[str]) -> dict[str, Record]:
    """One color and marker for each method, whatever its effort."""
    methods = dict.fromkeys(map(method_of, rivals))
    return {method: reward_look(method, methods) for method in methods}


def draw_costs(panel: Axes, rows: list[Record], key: str, looks: dict[str, Record]) -> None:
    """A row's `key` names its reward. The steps mark the best that each cost can buy."""
    rows = [row for row in rows if row.get("seconds_per_state") and row["elo"] is not None]
    rows, best = sorted(rows, key=lambda row: row["seconds_per_state"]), list[Record]()
    for row in rows:
        best += [row] * (not best or row["elo"] < best[-1]["elo"])
    for method, style in looks.items():
        own = [row for row in rows if method_of(row[key]) == method]
        ends = [[_reach(row["head_to_head"], end) for row in own] for end in ("low", "high")]
        if own:
            across, up = ([row[axis] for row in own] for axis in ("seconds_per_state", "elo"))
            line: Record = {"linewidth": 0.7, "markersize": 4, "capsize": 2}
            panel.errorbar(across, up, ends, label=plain(method), **style, **line)
    if best:
        seconds, elo = ([row[axis] for row in best] for axis in ("seconds_per_state", "elo"))
        last, label = rows[-1]["seconds_per_state"], "the best at each cost"
        steps: Record = {"where": "post", "color": "black", "lw": 0.8, "ls": ":", "label": label}
        panel.step([*seconds, last], [*elo, elo[-1]], **steps)
    panel.axhline(0, color="black", linewidth=0.6)
    panel.set(
        xscale="log", xlabel="processor seconds for one state", ylabel="Elo lost, head to head"
    )


def _reach(match: Record, end: str) -> float:
    return math.nan if match[end] is None else abs(match[end] - match["elo"])


def cost_figure(data: Record) -> Figure | None:
    """For a sweep that times several approximations: a panel for each setting of its other axes."""
    shared = ("board", "epsilon", "anneal_ns", "red", "blue", "rollouts", "truth")
    groups = grouped(data["points"], [x for x in data["axes"] if x.partition(".")[0] in shared])
    timed = {row["adjudicator"] for row in data["points"] if row.get("seconds_per_state")}
    if len(timed) < 2 or len(groups) > _MOST_PANELS or any("corrupt:" in name for name in timed):
        return None
    columns = min(len(groups), _MOST_COLUMNS)
    rows = math.ceil(len(groups) / columns)
    figure, panels = new_figure(1 + 3.2 * rows, columns, width=4 + 3 * columns, rows=rows)
    looks = styles([row["adjudicator"] for row in data["points"]])
    for panel, (title, points) in zip(panels, groups.items(), strict=False):
        draw_costs(panel, points, "adjudicator", looks)
        panel.set_title(plain(title or f"{points[0]['agent']} on {data['board']['name']}"), size=10)
    for panel in panels[len(groups) :]:
        panel.remove()
    shared_legend(figure, panels[: len(groups)], columns=4, title="bars: 95% intervals")
    return figure
