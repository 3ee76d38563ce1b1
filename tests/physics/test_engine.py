"""The exact engine: its kernels, on the processor and on torch, and its promise."""

from dataclasses import replace

import networkx as nx
import numpy as np
import plain
import pytest
from hard_anneals import hard_anneal

from tangled import TangledError, adjudicate, anneal, load_board
from tangled.physics.exact import cpu_states, torch_states
from tangled.physics.exact.engine import Engine
from tangled.physics.exact.runs import Batch
from tangled.physics.exact.splittings import Stages
from tangled.physics.ising import Ising, configurations
from tangled.physics.schedule import Schedule, default_schedule
from tangled.store.shards import run_shards

DEVICES = ["cpu", "cpu:0"]  # the second runs the GPU's code on torch's CPU tensors
REVERSE = Schedule(np.array([[0, 0, 6], [0.4, 2, 2.5], [0.6, 2, 2.5], [1, 0, 6]]))


def random_problem(spins, seed, fields=False, density=0.3):
    generator = np.random.default_rng(seed)
    graph = nx.compose(nx.gnp_random_graph(spins, density, seed), nx.path_graph(spins))
    bonds = np.array(graph.edges).reshape(-1, 2)
    return Ising(bonds, generator.normal(size=len(bonds)), fields * generator.normal(size=spins))


def miss(found, moments):
    """The most that a score can be off, for any owners and in any gauge."""
    return 2 * abs(found.moments[0] - moments).sum(axis=1).max()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("fields", [False, True])
@pytest.mark.parametrize(
    ("spins", "dtype"),
    [*((n, np.float32) for n in (6, 7, 9, 12, 15, 17)), (8, np.float64), (13, np.float64)],
)
def test_a_stage_is_that_of_plain_code(spins, dtype, fields, device, monkeypatch):
    """The sizes cover each way to cut the spins into passes, but for over 20 spins."""
    monkeypatch.setattr(torch_states, "_PIECE", 2**10)
    check_stages([random_problem(spins, n, fields, density=n / 2) for n in range(3)], dtype, device)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_a_stage_on_21_spins_is_that_of_plain_code(device):
    check_stages([random_problem(21, 0, density=0.02)], np.float32, device)


def check_stages(problems, dtype, device):
    bonds, fields = np.array([0.7, 40.4]), np.array([0.3, -0.2])
    batch, spins = Batch(problems, device), problems[0].spins
    states = batch.started(None, dtype)
    batch.evolve(states, Stages(bonds, fields, None, None, 0, True))
    found = batch.measure(states, with_chances=True)
    for problem, chances, moments in zip(problems, found.chances, found.moments, strict=True):
        state, every = np.full(2**spins, 2 ** (-spins / 2), dtype=complex), configurations(spins)
        for bond, field in zip(bonds, fields, strict=True):
            state *= np.exp(-1j * bond * problem.energies(every))
            for spin in range(spins):
                pairs = state.reshape(-1, 2, 2**spin)
                state = (np.cos(field) * pairs + 1j * np.sin(field) * pairs[:, ::-1]).ravel()
        expected = abs(state[: len(chances)]) ** 2
        assert abs(chances - expected / expected.sum()).sum() < 3e-6
        whole = plain.correlations(
            np.pad(every, [(0, 0), (0, 1)], constant_values=1), abs(state) ** 2
        )
        assert abs(moments - whole).max() < 1000 * np.finfo(dtype).eps


def test_threads_that_share_a_state_change_no_bit(monkeypatch):
    monkeypatch.setattr(cpu_states, "_LEAST_SHARED_SPINS", 6)
    shared, barrier = [], cpu_states.threading.Barrier
    monkeypatch.setattr(cpu_states.threading, "Barrier", lambda n: shared.append(n) or barrier(n))

    def job(_):
        (found,) = Engine(default_schedule(), 0.5).each([random_problem(12, 0)], 0.05)
        return {"found": found.moments}

    one, three = (run_shards(job, [0], workers=n, threads=True)[0]["found"] for n in (1, 3))
    assert (set(shared), (one == three).all()) == ({3}, True)


def test_an_answer_does_not_depend_on_its_batch():
    problems = [
        replace(each := random_problem(8, n), couplings=np.sign(each.couplings)) for n in range(9)
    ]
    engine = Engine(default_schedule(), 3)
    for found, problem in zip(engine.each(problems, 0.01), problems, strict=True):
        assert found.moments == pytest.approx(engine.each([problem], 0.01)[0].moments, abs=1e-12)


@pytest.mark.parametrize("seed", range(24))
def test_hard_anneals_are_those_of_a_dense_integrator(seed):
    problem, schedule, anneal_ns, _ = hard_anneal(seed, most_spins=6)
    anneal_ns = min(anneal_ns, 4)
    chances, moments = plain.annealed(problem, schedule.points, anneal_ns)
    for tolerance in 0.05, 0.01, 1e-4, 2e-5:
        (found,) = Engine(schedule, anneal_ns).each([problem], tolerance, with_chances=True)
        assert miss(found, moments) <= tolerance
        assert abs(found.whole_chances()[0] - chances).max() <= tolerance


@pytest.mark.parametrize("kind", ["even", "fields", "reverse", "strong bonds"])
@pytest.mark.parametrize("device", DEVICES)
def test_every_kind_of_start_on_every_device(kind, device):
    problem, schedule = random_problem(5, 1, fields=kind == "fields"), default_schedule()
    if kind == "reverse":
        problem, schedule = replace(problem, start=np.array([1, -1, -1, 1, 1])), REVERSE
    if kind == "strong bonds":
        schedule = Schedule(np.array([[0, 2, 1.5], [1, 0, 6]]))
    (found,) = Engine(schedule, 0.6, device).each([problem], 1e-4 if kind == "fields" else 0.01)
    assert miss(found, plain.annealed(problem, schedule.points, 0.6)[1]) <= 0.01


@pytest.mark.slow
@pytest.mark.parametrize("first", range(10_000, 14_000, 500))
def test_the_promise_holds_in_four_thousand_hard_anneals(first):
    """The test against a dense integrator vouches for the tight tolerance."""
    for seed in range(first, first + 500):
        problem, schedule, anneal_ns, kind = hard_anneal(seed)
        engine = Engine(schedule, anneal_ns)
        (truth,) = engine.each([problem], 1e-4)
        for tolerance in 0.05, 0.01, 0.002:
            assert miss(*engine.each([problem], tolerance), truth.moments[0]) <= tolerance, (
                seed,
                kind,
            )


@pytest.mark.parametrize(
    ("board", "state", "score"),
    [
        (load_board(nx.star_graph(7), red=0, blue=2, anneal_ns=0.71), "3" * 7, -6.4032),
        (load_board("barbell", red=4, blue=5, anneal_ns=91), "2222322", None),
    ],
)
def test_scores_that_coarse_steps_can_miss(board, state, score):
    exact = adjudicate(board, state, "se:tolerance=1e-6").scores[0]
    assert score is None or exact == pytest.approx(score, abs=1e-4)
    for tolerance in 0.05, 0.01, 0.002, 1e-4:
        found = adjudicate(board, state, f"se:tolerance={tolerance}")
        assert abs(found.scores[0] - exact) <= found.errors[0] <= tolerance


@pytest.mark.parametrize("anneal_ns", [1e-6, 0.01, 350])
def test_very_short_and_long_anneals_converge(anneal_ns):
    board = load_board("diamond", anneal_ns=anneal_ns)
    tight, loose = (adjudicate(board, "23322", f"se:tolerance={t}").scores for t in (1e-7, 0.01))
    assert loose == pytest.approx(tight, abs=0.01)


def test_the_limits_are_named():
    with pytest.raises(TangledError, match=r"to 0\.05"):
        adjudicate("k3", "333", "se:tolerance=0.06")
    with pytest.raises(TangledError, match="limit is 28 spins"):
        adjudicate(nx.path_graph(29), "2" * 28, "schrodinger")
    with pytest.raises(TangledError, match="limit is 27 spins with fields"):
        anneal([0.1], {(n, n + 1): 1 for n in range(27)}, 5)
    with pytest.raises(TangledError, match="steps: shorten it"):
        anneal([], {(0, 1): 1e9}, 5)
