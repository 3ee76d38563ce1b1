"""Molecules as balls and sticks."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.spatial.transform import Rotation

from tangled.core.records import Record
from tangled.views.figures import new_figure, plain
from tangled.views.palette import INK, NEUTRAL

_FILLS = {"H": "#ffffff", "C": "#b9bec6", "N": "#9dbcf2", "O": "#f2a09a"}
_OTHER_FILL = "#e9d58a"
_VIEWS, _COLUMNS, MOST_SHOWN = 200, 4, 12


def _seen(design: Record) -> np.ndarray:
    """Centered positions [V, 3], turned so that no atom hides another if that can be helped."""
    positions = np.array(design["positions"])
    views = positions @ Rotation.random(_VIEWS, np.random.default_rng(0)).as_matrix()
    first, second = np.triu_indices(len(positions), 1)
    apart = np.linalg.norm(views[:, first, :2] - views[:, second, :2], axis=2)
    best = views[(apart**-4).sum(axis=1).argmin()]
    return best - (best.max(axis=0) + best.min(axis=0)) / 2


def _draw(panel: Axes, design: Record, title: str, atoms: list[int] | None = None) -> None:
    places = _seen(design)
    atoms = atoms or design["order"]
    for bond in design["bonds"]:
        if set(bond) <= set(atoms):
            depth = places[bond, 2].min() + 99.99
            panel.plot(*places[bond, :2].T, color=NEUTRAL, linewidth=3, zorder=depth)
    for atom in atoms:
        symbol, (x, y, depth) = design["symbols"][atom], places[atom] + [0, 0, 100]
        fill, radius = _FILLS.get(symbol, _OTHER_FILL), 0.23 if symbol == "H" else 0.34
        panel.add_patch(Circle((x, y), radius, facecolor=fill, edgecolor=INK, zorder=depth))
        panel.text(x, y, symbol, ha="center", va="center_baseline", fontsize=8, zorder=depth + 1e-6)
    reach = max(abs(places[:, :2]).max() + 0.45, 1.6)
    panel.set(aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach))
    lines = [part for line in title.splitlines() for part in textwrap.wrap(line, 30)]
    panel.set_title(plain("\n".join(lines)), fontsize=8)


def grid(count: int, columns: int, size: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure, panels = new_figure(rows * (size + 0.45), columns, columns * size, rows)
    for panel in panels:
        panel.set_axis_off()
    return figure, panels


def gallery(designs: list[Record]) -> Figure:
    """The designs, as they were valued."""
    shown = designs[:MOST_SHOWN]
    figure, panels = grid(len(shown), _COLUMNS, 2.3)
    for rank, (panel, design) in enumerate(zip(panels, shown, strict=False), 1):
        _draw(
            panel,
            design,
            f"{rank}. {design.get('smiles') or design['name']}\nvalue {design['value']:.3f}",
        )
    return figure


def building_steps(design: Record) -> Figure:
    order = design["order"]
    figure, panels = grid(len(order), 5, 1.9)
    for count, (panel, atom) in enumerate(zip(panels, order, strict=False), 1):
        _draw(panel, design, f"{count}: {design['symbols'][atom]}", order[:count])
    return figure


def picks(data: Record) -> Figure:
    """The favorites of the agents, a row for each reward and a column for each seed."""
    seeds = list(dict.fromkeys(run["seed"] for run in data["runs"]))[:5]
    runs = [run for run in data["runs"] if run["designer"] == "agent" and run["seed"] in seeds]
    figure, panels = grid(len(runs), len(seeds), 1.9)
    for panel, run in zip(panels, runs, strict=True):
        if run["true_value"] is not None:
            title = f"{run['reward']}, seed {run['seed']}\ntrue value {run['true_value']:.2f}"
            _draw(panel, run["best"], title)
    return figure
