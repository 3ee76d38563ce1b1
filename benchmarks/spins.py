"""Does `design spins` beat random search, and annealing over designs, call for call?

    python benchmarks/spins.py runs/spins [target] [departure]

It goes on where it stopped.
"""

import shelve
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from cases import heawood

import tangled
from tangled.core.intervals import mean_interval
from tangled.game.notation import random_states
from tangled.physics.simulator import Correlations
from tangled.physics.symmetry import _fix_gauge, automorphisms

SEEDS, BUDGETS = range(5), (200, 2000)
MORE_SEEDS = range(20)  # for few calls on Heawood, where five targets leave the order open


class OnceAClass:
    """Simulates each symmetry class once for all runs, which saves hours and changes no count."""

    def __init__(self, simulator, graph, path):
        self.simulate_afresh, self.known = simulator.simulate, shelve.open(path)  # noqa: SIM115
        self.images = [(spins, graph.edge_images(spins)) for spins in automorphisms(graph)]

    def simulate(self, graph, couplings):
        return Correlations(np.array([self.one(graph, each) for each in couplings]))

    def one(self, graph, coupling):
        endpoints, forms = graph.endpoints(), []
        for spins, edges in self.images:
            moved, (labels, signs) = coupling.copy(), np.empty((2, graph.vertices), np.int8)
            moved[edges] = coupling
            forms.append((_fix_gauge(endpoints, moved, labels, signs), moved, spins, signs))
        name, moved, spins, signs = min(forms, key=lambda form: form[0])
        if str(name) not in self.known:
            plain = moved * signs[endpoints].prod(axis=1).astype(np.int8)
            self.known[str(name)] = self.simulate_afresh(graph, plain[None]).replicates[0]
        return (self.known[str(name)] * np.outer(signs, signs))[:, spins][:, :, spins]


def exact(board, out):
    judge = tangled.make_adjudicator(board)
    if board.name == "heawood":
        kept = OnceAClass(judge.simulator, board.graph, out / "classes")
        object.__setattr__(judge.simulator, "simulate", kept.simulate)
    return judge


def study(board, judge, objective, calls, out, seeds=SEEDS):
    """The runs of all seeds, and the optimum where it is known."""
    runs = []
    for seed in seeds:
        state = random_states(board, 1, seed)
        target = judge.judge(state).correlations[0] if objective == "target" else None
        folder = out / f"{board.name}-{objective}-{seed}"
        options = {"target": target, "calls": calls, "seed": seed, "baselines": True}
        found = tangled.design_spins(board, folder, judge, **options)
        runs += found.runs
    return runs, 0.0 if objective == "target" else found.optimum


def summary(runs, optimum):
    """The median best value and, if that is the optimum, the median calls to reach it."""
    value = np.median([run["progress"][-1][1] for run in runs])
    goal = np.inf if optimum is None else optimum - 1e-4  # the simulator's accuracy
    calls = [min((c for c, v in run["progress"] if v >= goal), default=np.inf) for run in runs]
    return f"optimum at {np.median(calls):.0f}" if value >= goal else f"{value:.3f}"


def lead_over_annealing(board, judge, out):
    runs, _ = study(board, judge, "target", BUDGETS[0], out, MORE_SEEDS)
    agent, annealing = (
        np.array([run["progress"][-1][1] for run in runs if run["designer"] == designer])
        for designer in ("agent", "annealing")
    )
    leads = agent - annealing
    print(f"Means {agent.mean():.3f} and {annealing.mean():.3f}; lead {mean_interval(leads)}")
    print(f"The agent leads on {(leads > 1e-3).sum()}, and trails on {(leads < -1e-3).sum()}.")


def main(out, objectives):
    out.mkdir(parents=True, exist_ok=True)
    boards = {
        "petersen": tangled.load_board("petersen"),
        "heawood": replace(heawood(), name="heawood"),
    }
    print("| board | objective | calls | agent | random search | annealing |")
    judges = {name: exact(board, out) for name, board in boards.items()}
    for objective, name in product(objectives, boards):
        for calls in BUDGETS[::-1]:
            runs, optimum = study(boards[name], judges[name], objective, calls, out)
            designers = dict.fromkeys(run["designer"] for run in runs)
            cells = [summary([r for r in runs if r["designer"] == d], optimum) for d in designers]
            print("|", " | ".join([name, objective, f"{calls:,}", *cells]), "|", flush=True)
    if "target" in objectives:
        lead_over_annealing(boards["heawood"], judges["heawood"], out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["target", "departure"])
