"""Exact simulation at a tolerance of 0.01, against the default, QuTiP and the processor's peak."""

import time

import networkx as nx
import numpy as np
from cases import cubic
from exact import our_scores, tuned_qutip_seconds
from numba import njit
from timing import Row, ratio_row

import tangled
from tangled.game.notation import COUPLINGS
from tangled.physics.exact import coarse, split_steps
from tangled.physics.exact.split_steps import _add_product, _load, _repeat, _store
from tangled.physics.schedule import default_schedule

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
    return row._replace(result=shown), couplings, exact, ours


@njit
def multiply_add(numbers, rounds):
    """Twelve independent chains in registers: as fast as this processor's arithmetic goes."""
    x, y = _repeat(numbers[0]), _repeat(numbers[1])
    a, b, c = _load(numbers, 0), _load(numbers, 1), _load(numbers, 2)
    d, e, f = _load(numbers, 3), _load(numbers, 4), _load(numbers, 5)
    g, h, i = _load(numbers, 6), _load(numbers, 7), _load(numbers, 8)
    j, k, m = _load(numbers, 9), _load(numbers, 10), _load(numbers, 11)
    for _ in range(rounds):
        a, b, c = _add_product(a, a, y), _add_product(b, b, y), _add_product(c, c, y)
        d, e, f = _add_product(d, d, y), _add_product(e, e, y), _add_product(f, f, y)
        g, h, i = _add_product(g, g, x), _add_product(h, h, x), _add_product(i, i, x)
        j, k, m = _add_product(j, j, x), _add_product(k, k, x), _add_product(m, m, x)
    # Every chain goes into the result, or the compiler would drop it.
    a, d, g = _add_product(a, b, c), _add_product(d, e, f), _add_product(g, h, i)
    _store(numbers, 0, _add_product(_add_product(a, d, g), j, _add_product(k, k, m)))


def share_of_the_limit(spins):
    """For each row of eight amplitudes, a step takes two operations a spin, and eight more."""
    bonds, numbers = cubic(spins).graph.endpoints(), np.zeros(96, np.float32)
    order = np.argsort([0, *(new for _, new in nx.bfs_edges(cubic(spins).graph.network(), 0))])
    diagonal = tuple(coarse._diagonal(spins, order[bonds], np.ones(len(bonds), np.int8)))
    steps = coarse._steps(default_schedule(), 40.0, spins, 3, len(bonds), 0, np.float32)
    psi, count, limits, rates = (
        split_steps.empty_state(spins, np.float32),
        2 ** (23 - spins),
        [],
        [],
    )
    for _ in range(10):
        psi[:] = 2 ** (-spins / 2)
        first = [part[:count] for part in steps]
        seconds = timed(lambda first=first: split_steps.evolve(psi, diagonal, *first))[1]
        rates.append(len(first[1]) * 2 ** (spins - 4) * (2 * spins + 8) / seconds)
        limits.append(12 * 10**6 / timed(lambda: multiply_add(numbers, 10**6))[1])
    ours, limit = np.median(rates), np.median(limits)
    shown = (f"{rate / 1e9:.2f} billion vector operations/s" for rate in (ours, limit))
    return Row(f"the kernel, {spins} spins", *shown, f"{ours / limit:.0%} of the limit")


def the_promise():
    graphs = ["moser", "petersen", nx.complete_graph(6), nx.grid_2d_graph(3, 4), cubic(12)]
    errors, stated = [], []
    for graph, anneal_ns in ((each, ns) for each in graphs for ns in (5, 12, 40, 120, 350)):
        board = tangled.load_board(
            nx.convert_node_labels_to_integers(graph) if isinstance(graph, nx.Graph) else graph,
            anneal_ns=anneal_ns,
        )
        generator = np.random.default_rng([SEED, anneal_ns])
        states = generator.choice([1, 2, 3], (10, len(board.edges)), p=[0.1, 0.45, 0.45])
        found = tangled.adjudicate(board, states, f"se:tolerance={TOLERANCE}")
        errors += abs(found.scores - tangled.adjudicate(board, states).scores).tolist()
        stated += found.errors.tolist()
    beyond = np.count_nonzero(np.array(errors) > np.array(stated) + 1e-4)
    work = f"{len(errors)} states, 5 boards, 5 to 350 ns"
    return Row(work, f"worst error {max(errors):.4f}", "", f"{beyond} beyond their stated error")


def rows():
    board = cubic(14)
    for tolerance in (TOLERANCE, 1e-4):  # compiles the kernels
        our_scores(board, dense_couplings(board, 1), tolerance)
    row, couplings, exact, seconds = against_the_default("a cubic board of 14 spins", board, 40)
    yield row
    yield against_the_default("c20", tangled.load_board("c20"), 4)[0]
    yield from map(share_of_the_limit, (14, 20))
    sizes, times = range(12, 25, 2), []
    for each in map(cubic, sizes):
        some = dense_couplings(each, max(1, 2 ** (20 - each.vertices) // 8))
        times.append(timed(lambda e=each, s=some: our_scores(e, s, TOLERANCE))[1] / len(some))
    growth = np.exp(np.polyfit(sizes, np.log(times), 1)[0])
    yield Row(
        "12 to 24 spins, in twos",
        ", ".join(f"{t:.2g}" for t in times) + " s",
        "",
        f"{growth:.2f} times a spin",
    )
    yield the_promise()
    peer = tuned_qutip_seconds(board, couplings[:2], exact[:2], TOLERANCE, [1e-2, 3e-3, 1e-3, 1e-4])
    yield ratio_row(
        "2 of those states of 14 spins", "states/s", 2 / seconds[:2].sum(), 2 / peer, "QuTiP"
    )
