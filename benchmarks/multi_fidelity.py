"""How much of the gap between sa and the truth a few true calls close, on the Moser spindle.

python benchmarks/multi_fidelity.py DIR [SEED...] writes a table and a plot. A call is one distinct
state, whatever its symmetry class. Strength is the bare network's mean result against Perfect[SE].
"""

import importlib
import sys
from functools import cache
from pathlib import Path

import numpy as np

import tangled
from tangled.core import storage
from tangled.views import figures

BOARD, GAMES = "moser", 8000
STAGES, CALLS = (1, 2, 4, 8, 15, 30), (10, 30, 100, 1000)
OPTIONS = {"settings": {"probe_games": 0}}  # so that no call is spent on a learning curve
asked = np.zeros(3**11, dtype=bool)


@cache
def truth():
    return tangled.table(BOARD)


def counted(board, states):
    asked[(states - 1) @ 3 ** np.arange(11)] = True
    return truth().scores_of(states.astype(np.int8))


counted.deterministic = True


@cache
def perfect():
    return tangled.make_agent(BOARD, "Perfect[SE]")


def strength(folder):
    from tangled.arena.matches import round_robin

    agents = {"ours": tangled.make_agent(BOARD, f"AZ[0,{folder},GS]"), "perfect": perfect()}
    (match,), _ = round_robin(perfect().solution.env, agents, GAMES, seed=2026)
    return (match.wins - match.losses) / match.games


def on_the_truth(folder, seed, start=None):
    """The calls and the strength after each stage."""
    counter = importlib.import_module("multi_fidelity")  # as the reward's name imports it
    counter.asked[:] = False
    for stage in STAGES:
        options = OPTIONS | {"iterations": stage, "seed": seed, "start": start}
        tangled.train(BOARD, folder, "multi_fidelity:counted", **options)
        yield int(counter.asked.sum()), strength(folder)


def one_seed(folder, seed):
    def trained(name, reward):
        tangled.train(BOARD, folder / name, reward, iterations=STAGES[-1], seed=seed, **OPTIONS)
        return strength(folder / name)

    cheap = trained("sa", "sa")
    curves = {
        "corrected": [(n, trained(f"{n}", f"corrected:calls={n},seed={seed}")) for n in CALLS],
        "fine-tuned": [*on_the_truth(folder / "tuned", seed, folder / "sa")],
        "truth alone": [*on_the_truth(folder / "alone", seed)],
    }
    true = curves["truth alone"][-1][1]
    return [
        {"seed": seed, "method": method, "calls": calls, "result": result, "cheap": cheap}
        | {"closed": (result - cheap) / (true - cheap)}
        for method, curve in curves.items()
        for calls, result in curve
    ]


def main(folder, seeds):
    folder.mkdir(parents=True)  # a resumed run would lose its count of calls
    rows = [row for seed in seeds for row in one_seed(folder / f"seed-{seed}", seed)]
    storage.write_csv(folder / "closed.csv", rows, list(rows[0]))
    figure, (panel,) = figures.new_figure(3.6, width=7)
    for (label, own), color in zip(
        figures.grouped(rows, ["method"]).items(), figures.COLORS, strict=False
    ):
        points = np.array([[row["calls"], row["closed"]] for row in own]).reshape(len(seeds), -1, 2)
        panel.plot(*points.mean(axis=0).T, "o-", color=color, label=label.partition("=")[2], ms=4)
        panel.plot(*points.reshape(-1, 2).T, "_", color=color)
    panel.axhline(0.8, color="black", linewidth=0.6, linestyle=":")
    panel.set(xscale="log", ylim=(-0.5, 1.25), xlabel="distinct states asked of the truth")
    panel.set(ylabel="share of the gap closed", title="Lines are means, and dashes single seeds")
    panel.legend(frameon=False)
    figures.save(figure, folder / "closed.png")
    print((folder / "closed.csv").read_text())


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(word) for word in sys.argv[2:]] or [0, 1])
