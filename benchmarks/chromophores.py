"""Chromophore designers against each other, and thinking with a cheap method against the truth.

python benchmarks/chromophores.py DIR is resumable, and takes eight minutes. DIR holds the
lessons.npz of guide.py. It writes the curves to figures/chromophores.json.
"""

import json
import sys
from pathlib import Path

import numpy as np
from guide import UNMET

from tangled.core.intervals import mean_interval
from tangled.design.designers import designers, measures, revising
from tangled.design.journal import Journal
from tangled.design.tasks.chromophores.methods import method_named
from tangled.design.tasks.chromophores.objectives import make_objective
from tangled.design.tasks.chromophores.task import ChromophoreTask
from tangled.design.tasks.task import values_of
from tangled.store.files import write_json, write_text

ATOMS, FEW, MANY, CHECKS = 10, 100, 300, 20
FROM_LESSONS = 30  # the control's first calls: the best of 10, 30 and 60 at 560 nm
COLORS = [("color", wavelength, seed) for seed, wavelength in enumerate(UNMET, 100)]


def journal_for(out, objective, wavelength, method="fitted"):
    task = ChromophoreTask(method_named(method), make_objective(objective, wavelength), ATOMS, None)
    return Journal(out / f"{objective}-{wavelength}.sqlite", method, task, task.measure)


def from_lessons(journal, calls, seed, first=FROM_LESSONS):
    """Bayesian optimization from the best of all molecules that the guide has learned from."""
    task, stored = journal.task, np.load(journal.path.with_name("lessons.npz"))
    fits = stored["states"][:, ATOMS, ATOMS] == 0
    states = stored["states"][fits][:, [*range(ATOMS), -1], :ATOMS]
    values = task.values_from(task.guessed(states, stored["lessons"][fits]))
    return revising.bayesian_optimization(journal, states[np.argsort(-values)[:first]], calls, seed)


def building(journal, calls, seed):
    return designers.build(journal, calls, seed, journal.path.with_suffix(f".{seed}"), "cpu")


def searching(designer):
    return lambda *arguments: designers.search(designer, *arguments)


DESIGNERS = {
    "network-guided optimization": (designers.guided, FEW),
    "Bayesian optimization, from the guide's lessons": (from_lessons, FEW),
    "Bayesian optimization": (searching(designers.AGENT), MANY),
    "genetic algorithm": (searching(designers.GENETIC), MANY),
    "AlphaZero": (building, MANY),
    "random search": (searching(designers.RANDOM), MANY),
}


def run(journal, name, seed):
    """The key, the state and the result of each call."""
    kept = journal.path.with_name(f"{journal.path.stem}-{journal.section}-{name}-{seed}.json")
    if not kept.exists():
        designer, calls = DESIGNERS[name]
        write_text(kept, json.dumps(designer(journal, calls, seed)))
    keys = json.loads(kept.read_text())
    states, measured = zip(*journal.recall(keys), strict=True)
    return keys, np.array(states), list(measured)


def curve(journal, name, seed):
    """The mean of the top ten after each ten calls."""
    keys, _, measured = run(journal, name, seed)
    values = [each.get("value") for each in measured]
    ends = range(10, len(keys) + 1, 10)
    return [round(measures.top_ten(keys[:n], values[:n])["top_ten"], 4) for n in ends]


def with_interval(numbers):
    return f"{np.mean(numbers):.3f} ± {mean_interval(numbers)[1] - np.mean(numbers):.3f}"


def compare_designers(out, targets, names):
    found = {}
    for name in names:
        found[name] = [curve(journal_for(out, *goal), name, seed) for *goal, seed in targets]
        few, last = np.array(found[name])[:, [FEW // 10 - 1, -1]].T
        print(f"| {name} | {few} | {few.mean():.3f} | {last} | {last.mean():.3f} |", flush=True)
    return found


def compare_rewards(out):
    """The true value of what Bayesian optimization picks, as a share of the best that it meets."""
    rows = {}
    for *goal, seed in COLORS:
        truth, picks = journal_for(out, *goal), {}
        for method in "cis", "cas", "fitted":
            keys, states, measured = run(
                journal_for(out, *goal, method), "Bayesian optimization", seed
            )
            distinct = np.unique(np.array(keys, dtype=np.uint64), return_index=True)[1]
            best = states[distinct[np.argsort(-values_of(measured)[distinct], stable=True)]]
            values = values_of(truth.results(best[:CHECKS])).clip(min=0)
            picks |= {(method, 1): values[0], (method, CHECKS): values.max()}
        for key, value in picks.items():
            rows.setdefault(key, []).append(value / max(picks.values()))
    for (method, checks), shares in rows.items():
        print(f"| {method} | {checks} checked | {with_interval(shares)} |")


def main(out):
    curves = compare_designers(out, COLORS, DESIGNERS)
    write_json(Path(__file__).parent / "figures" / "chromophores.json", curves)
    compare_rewards(out)
    for objective in "fission", "inverted":
        print(objective)
        compare_designers(
            out, [(objective, None, seed) for seed in (100, 101, 102)], [*DESIGNERS][:3]
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
