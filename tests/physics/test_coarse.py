"""Exact simulation at a loose tolerance."""

from itertools import product

import networkx as nx
import numpy as np
import pytest

from tangled import TangledError, adjudicate, load_board
from tangled.physics.exact import coarse, schrodinger, split_steps
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import Graph, Part
from tangled.store.shards import run_shards


def random_part(spins, seed, degree=3):
    generator = np.random.default_rng(seed)
    graph = nx.random_regular_graph(degree + (spins * degree) % 2, spins, generator)
    bonds = np.array(nx.compose(graph, nx.path_graph(spins)).edges)
    return Part(np.arange(spins), bonds, generator.choice([-1, 1], len(bonds)).astype(np.int8))


@pytest.mark.parametrize(
    ("spins", "dtype"),
    [
        *product([6, 7, 9, 12, 15], [np.float32]),
        (8, np.float64),
        (18, np.float32),
        (21, np.float32),
    ],
)
def test_the_kernel_takes_the_steps_of_plain_code(spins, dtype):
    """The sizes cover each way to cut the spins into passes."""
    _, bonds, couplings = random_part(spins, seed=spins)
    numbers = np.arange(2**spins)
    broken = sum(
        (numbers >> u ^ numbers >> v) & 1 ^ (j > 0)
        for (u, v), j in zip(bonds, couplings, strict=True)
    )
    angles = [(0.3, 0.7), (-0.2, 0.4), (0.5, 1.1)][: 2 if spins > 15 else 3]
    state = np.full(2**spins, 2 ** ((1 - spins) / 2), dtype=complex)
    for field, bond in angles:
        state *= np.exp(-2j * bond * broken)
        for spin in range(spins):
            pairs = state.reshape(-1, 2, 2**spin)
            state = (np.cos(field) * pairs + 1j * np.sin(field) * pairs[:, ::-1]).ravel()

    fields, bond_angles = np.array(angles).T
    phases = np.cos(fields)[:, None] ** (spins / 2) * np.exp(
        -2j * np.outer(bond_angles, range(len(bonds) + 1))
    )
    psi = split_steps.empty_state(spins, dtype)
    rows = psi[:, : -split_steps.COLUMNS]
    rows[:, :, 0] = 2 ** ((1 - spins) / 2)
    table = np.stack([phases.real, phases.imag], axis=2).astype(dtype)
    split_steps.evolve(
        psi, tuple(coarse._diagonal(spins, bonds, couplings)), table, np.tan(fields).astype(dtype)
    )
    found = (rows[:, :, 0] + 1j * rows[:, :, 1]).ravel()
    assert np.linalg.norm(found - state[: len(found)]) < 100 * np.finfo(dtype).eps


def test_threads_that_share_a_state_change_no_bit(monkeypatch):
    monkeypatch.setattr(coarse, "_LEAST_SHARED_SPINS", 6)
    shared, together = [], coarse._evolve_together
    monkeypatch.setattr(
        coarse, "_evolve_together", lambda n, *rest: shared.append(n) or together(n, *rest)
    )

    def job(_):
        grids = coarse.Grids(random_part(12, 0), default_schedule(), 2, np.float32)
        return {"found": grids.at_level(0)}

    one, three = (run_shards(job, [0], workers=n, threads=True)[0]["found"] for n in (1, 3))
    assert (set(shared), (one == three).all()) == ({3}, True)


@pytest.mark.parametrize("anneal_ns", [0.01, 5, 40, 350])
@pytest.mark.parametrize("board", ["p3", "moser", nx.complete_graph(5), nx.star_graph(8)], ids=str)
def test_every_score_is_within_its_stated_error_and_the_tolerance(board, anneal_ns):
    board = load_board(board, anneal_ns=anneal_ns)
    states = np.random.default_rng(1).choice([1, 2, 3], (6, len(board.edges)), p=[0.1, 0.45, 0.45])
    exact = adjudicate(board, states).scores
    for tolerance in (0.05, 0.01, 0.002, 0.0005):
        found = adjudicate(board, states, f"se:tolerance={tolerance}")
        assert (abs(found.scores - exact) <= found.errors + 1e-4).all()
        assert found.errors.max() <= tolerance


@pytest.mark.parametrize(
    "points",
    [
        [[0, 5, 0], [1, 0, 6]],
        [[0, 8, 0.2], [0.3, 0, 4], [0.5, 0, 4], [0.7, 3, 2], [1, 0, 6]],  # a pause, then a return
        [[0, 8, 0.2], [0.1, 8, 0.2], [0.101, 8, 1.5], [1, 2, 3]],  # a jump, and a field at the end
        [[0, 2, 1.5], [1, 0, 6]],  # the bonds outweigh the field from the start
    ],
)
def test_the_tolerance_holds_on_other_schedules(points):
    _, bonds, couplings = random_part(8, seed=0)
    graph, schedule = Graph(8, tuple(map(tuple, bonds.tolist()))), Schedule(np.array(points))
    exact, loose = (
        schrodinger.Schrodinger(8, schedule, tolerance).simulate(graph, couplings[None]).replicates
        for tolerance in (1e-4, 0.01)
    )
    assert abs(exact - loose).sum(axis=3).max() <= 0.005


def test_a_large_part_reaches_the_default_tolerance_and_says_how_long_it_takes(monkeypatch, capsys):
    board, state = load_board("moser", anneal_ns=10), "33221223322"
    exact = adjudicate(board, state, "se:tolerance=1e-6").scores
    monkeypatch.setattr(schrodinger, "_MOST_FOURTH_ORDER_SPINS", 4)
    monkeypatch.setattr(schrodinger, "_ANNOUNCED_SECONDS", 0)
    monkeypatch.delattr(schrodinger.Schrodinger, "_converge")
    monkeypatch.delenv("TANGLED_QUIET", raising=False)
    assert adjudicate(board, state).scores == pytest.approx(exact, abs=1e-4)
    assert capsys.readouterr().err.count("7 spins, to within 0.0001, take about") == 1


def test_the_limits_are_named():
    with pytest.raises(TangledError, match=r"to 0\.05"):
        adjudicate("k3", "333", "se:tolerance=0.06")
    with pytest.raises(TangledError, match="limit is 28 spins"):
        adjudicate(nx.path_graph(29), "2" * 28)
