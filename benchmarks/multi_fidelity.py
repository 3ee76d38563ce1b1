"""How much of the gap between sa and the truth a few true calls close, on the Moser spindle.

python benchmarks/multi_fidelity.py DIR [SEED...] writes a table and a plot, and goes on where it
stopped. A call is one distinct state, whatever its symmetry class. Strength is the mean result of
AZ[100] against Perfect[SE]. Training adds much noise to that, so a second panel has the exact
result of perfect play under each corrected reward.
"""

import importlib
import json
import shutil
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np

import tangled
from tangled.arena.matches import round_robin
from tangled.store.files import save_figure, write_csv, write_text
from tangled.views import figures

BOARD, GAMES, AIM = "moser", 2000, 0.8
STAGES, CALLS = (1, 2, 4, 8, 16, 30, 50), (10, 30, 100, 1000, 10_000)
SOLVED_SEEDS = range(5)
OPTIONS = {"settings": {"probe_games": 0}}  # so that no call is spent on a learning curve
asked = np.zeros(3**11, dtype=bool)


@cache
def table(reward):
    return tangled.table(BOARD, reward)


def places(states):
    return (states - 1) @ 3 ** np.arange(11)


def counted(board, states):
    asked[places(states)] = True
    return table("se").scores_of(states.astype(np.int8))


def true_or_draw(board, states):
    return table("se").scores_of(states.astype(np.int8)) * asked[places(states)]


def true_or_cheap(board, states):
    true, cheap = (table(reward).scores_of(states.astype(np.int8)) for reward in ("se", "sa"))
    return np.where(asked[places(states)], true, cheap)


counted.deterministic = True
true_or_draw.deterministic = true_or_cheap.deterministic = False  # they change between stages


@cache
def perfect():
    return tangled.make_agent(BOARD, "Perfect[SE]")


def strength(folder, reward):
    agents = {"ours": tangled.make_agent(BOARD, f"AZ[100,{folder},{reward}]"), "best": perfect()}
    (match,), _ = round_robin(perfect().solution.env, agents, GAMES, seed=2026)
    return (match.wins - match.losses) / match.games


def on_a_reward(folder, seed, reward, calls):
    tangled.train(BOARD, folder, reward, iterations=STAGES[-1], seed=seed, **OPTIONS)
    return [{"calls": calls, "result": strength(folder, reward), "with_free_search": None}]


def on_the_truth(folder, seed, bought, start=None):
    """After each stage: the result with the answers bought, and with the truth free in play."""
    counter = importlib.import_module("multi_fidelity")  # as the rewards' names import it
    counter.asked[:] = False
    shutil.rmtree(folder, ignore_errors=True)  # a resumed run would lose its count of calls
    for stage in STAGES:
        options = OPTIONS | {"iterations": stage, "seed": seed, "start": start}
        tangled.train(BOARD, folder, "multi_fidelity:counted", **options)
        yield {
            "calls": int(counter.asked.sum()),
            "result": strength(folder, f"multi_fidelity:{bought}"),
            "with_free_search": strength(folder, "SE"),
        }


def one_seed(folder, seed):
    jobs = {("sa", 0): partial(on_a_reward, reward="sa", calls=0)}
    for calls in CALLS:
        reward = f"corrected:calls={calls},seed={seed}"
        jobs["corrected", calls] = partial(on_a_reward, reward=reward, calls=calls)
    jobs["truth alone", 0] = partial(on_the_truth, bought="true_or_draw")
    jobs["fine-tuned", 0] = partial(on_the_truth, bought="true_or_cheap", start=folder / "sa-0")
    for (method, calls), job in jobs.items():
        kept = folder / f"{method}-{calls}.json".replace(" ", "-")
        if not kept.exists():
            write_text(kept, json.dumps([*job(kept.with_suffix(""), seed)]))
        yield from ({"seed": seed, "method": method} | row for row in json.loads(kept.read_text()))


def solved_result(reward):
    found = tangled.bounds(BOARD, approx=reward).to_json()
    return np.mean([found[seat]["uniform"]["vs_perfect"] for seat in ("red", "blue")])


def draw_solved(panel):
    rewards = [[f"corrected:calls={n},seed={seed}" for seed in SOLVED_SEEDS] for n in CALLS]
    cheap = solved_result("sa")
    closed = 1 - np.array([[*map(solved_result, row)] for row in rewards]) / cheap
    print(f"With perfect play the gap is {cheap:.4f}, and of it is closed:", closed.round(2))
    panel.plot(CALLS, closed.mean(axis=1), "o-", color=figures.COLORS[0], ms=4)
    panel.plot(CALLS, closed, "_", color=figures.COLORS[0])
    panel.set(title="Perfect play under corrected")


def draw(curves, path):
    cheap, true = curves.pop("sa")[:, 0, 1].mean(), curves["truth alone"][:, -1, 2].mean()
    print(f"The gap runs from {cheap:.4f} to {true:.4f}.")
    figure, (panel, solved) = figures.new_figure(3.8, 2)
    for (method, points), color in zip(curves.items(), figures.COLORS, strict=False):
        calls, closed = points[..., 0], (points[..., 1:] - cheap) / (true - cheap)
        means = np.column_stack([calls.mean(axis=0), closed.mean(axis=0)])
        print(method, means.round(2).tolist())
        panel.plot(means[:, 0], means[:, 1], "o-", color=color, label=method, ms=4)
        panel.plot(calls.ravel(), closed[..., 0].ravel(), "_", color=color)
        if np.isfinite(closed).all():
            label = f"{method}, if the truth is free in play"
            panel.plot(means[:, 0], means[:, 2], "--", color=color, label=label, linewidth=1)
    draw_solved(solved)
    for each in panel, solved:
        each.axhline(AIM, color="black", linewidth=0.6, linestyle=":")
        each.set(xscale="log", ylim=(-2.6, 1.4), xlabel="distinct states asked of the truth")
    panel.set(ylabel="share of the gap closed", title="Trained networks")
    solved.legend(*panel.get_legend_handles_labels(), frameon=False, loc="lower right", fontsize=7)
    save_figure(figure, path)


def main(folder, seeds):
    rows = [row for seed in seeds for row in one_seed(folder / f"seed-{seed}", seed)]
    write_csv(folder / "closed.csv", rows, list(rows[0]))
    curves = {}
    for row in rows:
        curves.setdefault(row["method"], []).append(list(row.values())[2:])
    shaped = {name: np.array(own, float).reshape(len(seeds), -1, 3) for name, own in curves.items()}
    draw(shaped, folder / "closed.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(word) for word in sys.argv[2:]] or [0, 1])
