"""What an anneal leaves, against its length."""

import numpy as np
from matplotlib.figure import Figure

from tangled.core.records import Record
from tangled.views.palette import INK

_MOST_NAMED = 16


def anneal_figure(anneals: list[Record]) -> Figure:
    """The energy at each time, any magnetizations, and the correlations of the longest anneal."""
    rows = sorted(anneals, key=lambda row: row["anneal_ns"])
    times, last = [row["anneal_ns"] for row in rows], rows[-1]
    names = [str(name).replace("$", r"\$") for name in last["variables"]]
    magnetizations = np.array([row["magnetizations"] for row in rows])
    polarized = abs(magnetizations).max() > 5 * max(row["error"] for row in rows) + 1e-9
    figure = Figure((4.2 * (2 + polarized), 3.8), layout="constrained")
    *against_time, matrix = figure.subplots(1, 2 + polarized)
    energies, errors = ([row[key] for row in rows] for key in ("energy", "energy_error"))
    against_time[0].errorbar(times, energies, errors, marker="o", color=INK, capsize=3)
    against_time[0].set_ylabel("mean energy, with its error")
    if polarized:
        lines = against_time[1].plot(times, magnetizations, marker=".")
        against_time[1].set(ylabel="magnetization of each spin", ylim=(-1.05, 1.05))
        if len(names) <= 10:
            against_time[1].legend(
                lines, names, title="spin", loc="center left", bbox_to_anchor=(1, 0.5)
            )
    for axes in against_time:
        axes.set(xscale="log", xlabel="anneal time (ns)")
        axes.xaxis.set_major_formatter("{x:g}")
    image = matrix.imshow(last["correlations"], cmap="RdBu_r", vmin=-1, vmax=1)
    matrix.set_title(f"Correlations at {last['anneal_ns']:g} ns", fontsize="medium")
    if len(names) <= _MOST_NAMED:
        matrix.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 2))
        matrix.set_yticks(range(len(names)), names)
    figure.colorbar(image, label="⟨Z Z⟩")
    figure.suptitle(
        f"{last['method']}: {last['description']}".replace("$", r"\$"), fontsize="medium"
    )
    return figure
