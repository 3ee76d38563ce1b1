"""Chromophore designers against each other, and thinking with a cheap method against the truth.

python benchmarks/chromophores.py DIR [OBJECTIVE...] is resumable. It draws DIR/top-ten.png.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from tangled.core.intervals import mean_interval
from tangled.design.designers import designers, measures
from tangled.design.journal import Journal
from tangled.design.tasks.chromophores.methods import method_named
from tangled.design.tasks.chromophores.objectives import make_objective
from tangled.design.tasks.chromophores.task import ChromophoreTask
from tangled.design.tasks.task import values_of
from tangled.store.files import save_figure, write_text
from tangled.views import figures

SEEDS, CHECKS, TIMED = range(5), 20, 20
ATOMS = {"fission": 10, "color": 10, "inverted": 12}
CALLS = {10: 1000, 12: 300}
DESIGNERS = {
    "agent, revising": designers.AGENT,
    "genetic algorithm": designers.GENETIC,
    "agent, building": designers.BUILD,
    "random search": designers.RANDOM,
}


def journal_for(out, objective, method):
    goal = make_objective(objective, None)
    task = ChromophoreTask(method_named(method), goal, ATOMS[objective], None)
    return Journal(out / f"{objective}.sqlite", method, task, task.measure)


def run(journal, designer, seed):
    """The key, the state and the result of each call."""
    kept = journal.path.with_name(f"{journal.path.stem}-{journal.section}-{designer}-{seed}.json")
    if not kept.exists():
        calls = CALLS[journal.task.atoms]
        if designer == designers.BUILD:
            keys = designers.build(journal, calls, seed, kept.with_suffix(""), "cpu")
        else:
            keys = designers.search(designer, journal, calls, seed)
        write_text(kept, json.dumps(keys))
    keys = json.loads(kept.read_text())
    states, measured = zip(*journal.recall(keys), strict=True)
    return keys, np.array(states), list(measured)


def with_interval(numbers):
    return f"{np.mean(numbers):.3f} ± {mean_interval(numbers)[1] - np.mean(numbers):.3f}"


def compare_designers(truth, panel):
    """Prints the top ten's AUC and final mean. Returns the best value that any run met."""
    met, steps = {}, range(25, CALLS[truth.task.atoms] + 1, 25)
    for (name, designer), color in zip(DESIGNERS.items(), figures.COLORS, strict=False):
        if designer == designers.BUILD and truth.task.atoms > 10:  # calls are dear there
            continue
        found, curves = [], []
        for seed in SEEDS:
            keys, _, measured = run(truth, designer, seed)
            values = [each.get("value") for each in measured]
            found.append(measures.top_ten(keys, values))
            curves.append([measures.top_ten(keys[:n], values[:n])["top_ten"] for n in steps])
            met |= {each["smiles"]: each for each in measured if "value" in each}
        panel.plot(steps, np.mean(curves, axis=0), color=color, label=name)
        panel.fill_between(
            steps, np.min(curves, 0), np.max(curves, 0), color=color, alpha=0.1, lw=0
        )
        cells = [with_interval([each[key] for each in found]) for key in ("top_ten_auc", "top_ten")]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    best = sorted(met.values(), key=lambda each: -each["value"])
    print(f"The best of {len(best):,}:", *best[:10], sep="\n")
    return best[0]["value"]


def seconds_per_call(journals):
    """For each method on the same designs, with the agent's own thinking."""
    truth = journals["fci"]
    calls = CALLS[truth.task.atoms]
    states = run(truth, designers.AGENT, SEEDS[0])[1][:: calls // TIMED]
    start = time.process_time()
    designers.search(designers.AGENT, truth, calls, SEEDS[0])  # the journal has every answer
    thinking, seconds = (time.process_time() - start) / calls, {}
    for method, journal in journals.items():
        journal.calculate(states[:1])
        start = time.process_time()
        journal.calculate(states)
        seconds[method] = thinking + (time.process_time() - start) / len(states)
    return seconds


def true_value(journal, truth, seed, calls, checks):
    keys, states, measured = (each[:calls] for each in run(journal, designers.AGENT, seed))
    distinct = np.unique(np.array(keys, dtype=np.uint64), return_index=True)[1]
    order = distinct[np.argsort(-values_of(measured)[distinct], stable=True)]
    return max(values_of(truth.results(states[order[:checks]])).max(), 0)


def compare_rewards(journals, best):
    seconds, truth = seconds_per_call(journals), journals["fci"]
    most, rows = CALLS[truth.task.atoms], []
    budget = most * seconds["cis"] + CHECKS * seconds["fci"]
    for method, checks in ("cis", 1), ("cas", 1), ("fci", 1), ("cis", CHECKS), ("cas", CHECKS):
        left = budget - (checks > 1) * checks * seconds["fci"]
        for calls in most, min(round(left / seconds[method]), most):
            values = [true_value(journals[method], truth, seed, calls, checks) for seed in SEEDS]
            rows.append((method, checks, calls, np.array(values)))
    best = max(best, *(values.max() for *_, values in rows))
    print(f"Seconds for a call: {seconds}. The best known is {best:.3f}.")
    for method, checks, calls, values in rows:
        print(f"| {method} | {checks} checked | {calls} calls | {with_interval(best - values)} |")


def main(out, objectives):
    out.mkdir(parents=True, exist_ok=True)
    figure, panels = figures.new_figure(3, len(objectives))
    for objective, panel in zip(objectives, panels, strict=True):
        print(f"\n{objective}", flush=True)
        journals = {method: journal_for(out, objective, method) for method in ("cis", "cas", "fci")}
        compare_rewards(journals, compare_designers(journals["fci"], panel))
        panel.set(title=objective, xlabel="calls of FCI", ylim=(0, None))
    panels[0].set_ylabel("mean of the ten best")
    panels[0].legend(frameon=False, fontsize=8, loc="lower right")
    save_figure(figure, out / "top-ten.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(ATOMS))
