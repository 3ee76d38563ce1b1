"""A calibration's plot: measured against predicted scores."""

import numpy as np
from matplotlib.figure import Figure

from tangled.core.records import Record
from tangled.views.figures import new_figure, plain
from tangled.views.palette import reward_colors

_MODELS = {
    "ideal": ("the ideal anneal", "SE", "s"),
    "held_out": ("noisy, fitted without that state", "noisy", "o"),
}


def calibration_figure(data: Record) -> Figure:
    figure, (direct, residuals) = new_figure(4.4, columns=2)
    points = data["points"]
    measured, errors = (np.array([row[key] or 0 for row in points]) for key in ("score", "error"))
    direct.axline((0, 0), slope=1, color="black", linewidth=0.6, label="agreement")
    residuals.axhline(0, color="black", linewidth=0.6)
    for key, (name, reward, marker) in _MODELS.items():
        predicted = np.array([row[key] for row in points])
        style: Record = {
            "color": reward_colors([reward])[reward],
            "fmt": marker,
            "markerfacecolor": "none",
            "elinewidth": 0.5,
        }
        style |= {"markersize": 6 if len(points) < 50 else 3, "alpha": 0.8}
        label = f"{name}: rms error {data['rms'][key]:.3f}"
        direct.errorbar(predicted, measured, errors, label=label, **style)
        residuals.errorbar(measured, measured - predicted, errors, **style)
    direct.set(xlabel="predicted score", ylabel="measured score")
    residuals.set(xlabel="measured score", ylabel="measured less predicted")
    figure.legend(frameon=False, fontsize=9, ncols=3, loc="outside lower center")
    title = f"{len(points):,} measured scores, and the simulation {data['spec']}"
    figure.suptitle(plain(title), fontsize=10)
    return figure
