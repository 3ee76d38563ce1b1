"""Exact simulation at a tolerance of 0.01, against the default, and as boards grow."""

import time

import numpy as np
from cases import cubic
from exact import our_scores
from timing import Row, ratio_row

from tangled.game.notation import COUPLINGS

TOLERANCE, SEED = 0.01, 14


def dense_couplings(board, count):
    """Random states with from none to a tenth of their edges gray."""
    generator, edges = np.random.default_rng(SEED), len(board.edges)
    colors = generator.choice([2, 3], (count, edges))
    for row in colors:
        row[generator.choice(edges, generator.integers(edges // 10 + 1), replace=False)] = 1
    return COUPLINGS[colors]


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def against_the_default(name, board, count):
    """State by state in turn, straight from the simulator, so that nothing is remembered."""
    couplings, found = dense_couplings(board, count), []
    for row in couplings[:, None]:
        found += [
            timed(lambda t=t, row=row: our_scores(board, row, t)[0]) for t in (TOLERANCE, 1e-4)
        ]
    (loose, ours), (exact, usual) = np.array(found[::2]).T, np.array(found[1::2]).T
    row = ratio_row(
        f"{count} states, {name}", "states/s", 1 / ours.mean(), 1 / usual.mean(), "default"
    )
    shown = f"{row.result}; worst error {abs(loose - exact).max():.4f}"
    return row._replace(result=shown)


def rows():
    board = cubic(14)
    for tolerance in (TOLERANCE, 1e-4):  # compiles the kernels
        our_scores(board, dense_couplings(board, 1), tolerance)
    yield against_the_default("a cubic board of 14 spins", board, 40)
    sizes, times = range(12, 23, 2), []
    for each in map(cubic, sizes):
        some = dense_couplings(each, max(1, 2 ** (20 - each.vertices) // 8))
        times.append(timed(lambda e=each, s=some: our_scores(e, s, TOLERANCE))[1] / len(some))
    growth = np.exp(np.polyfit(sizes, np.log(times), 1)[0])
    yield Row(
        "12 to 22 spins, in twos",
        ", ".join(f"{t:.2g}" for t in times) + " s",
        "",
        f"{growth:.2f} times a spin",
    )
