from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import plain
import pytest

from tangled import TangledError, adjudicate, anneal, check_simulator, load_board
from tangled.core.progress import reported_to
from tangled.game.adjudicators.specs import make_adjudicator
from tangled.game.tables.refined import Refined
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.ising import Ising, correlation_error
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.tensor import hamiltonians, runs, states
from tangled.physics.tensor.line import line_order
from tangled.physics.tensor.mps import TensorNetwork
from tangled.store.cache import cache_folder

pytestmark = pytest.mark.slow

PETERSEN = [row for row in plain.rows("scores.csv") if row["board"] == "petersen"]
PAUSE = [[0, 8, 0.3], [0.3, 1.5, 2], [0.95, 1.5, 2], [0.951, 0, 9], [1, 0, 9]]
SPIKE = [
    [0, 8, 0.3],
    [0.5, 0.5, 4],
    [0.7, 0, 6],
    [0.899, 0, 8],
    [0.9, 12, 8],
    [0.901, 0, 8],
    [1, 0, 9],
]
SCHEDULES = {
    "usual": default_schedule(),
    "weak start": Schedule(np.array([[0, 3, 1.5], [0.5, 1, 2], [1, 0.2, 4]])),
    "pause": Schedule(np.array(PAUSE)),
    "spike": Schedule(np.array(SPIKE)),
    "reverse": default_schedule().along([0, 1, 2, 3], [1, 0.4, 0.4, 1]),
}


def random_problem(spins, seed, fields=False, start=False):
    generator = np.random.default_rng(seed)
    bonds = np.sort(nx.connected_watts_strogatz_graph(spins, 4, 0.5, seed=seed).edges)
    own = generator.uniform(-0.5, 0.5, spins) * fields
    first = generator.choice(np.array([-1, 1], np.int8), spins) if start else None
    return Ising(bonds, generator.uniform(-1, 1, len(bonds)), own, first)


def moments_of(run):
    return states.measure(run.final_state()[0])


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
@pytest.mark.parametrize("fields", [False, True])
@pytest.mark.parametrize("name", SCHEDULES)
def test_with_room_for_the_whole_state_it_matches_the_plain_integrator(name, fields, device):
    problem = random_problem(6, len(name), fields, name == "reverse")
    true = plain.annealed(problem, SCHEDULES[name].points, 1)[1]
    found = moments_of(runs.Run(problem, SCHEDULES[name], 1, 256, 1, device))
    assert found == pytest.approx(true[: len(found), : len(found)], abs=3e-3)


@pytest.mark.parametrize("name", ["pause", "spike"])
def test_its_error_covers_a_schedule_with_corners(name):
    problem = load_board("ladder:5").graph.problem(np.resize([1, -1, -1], 13))
    true = Schrodinger(10, SCHEDULES[name]).anneal(problem).moments[0]
    moments, more, _ = TensorNetwork(10, SCHEDULES[name], 16).anneal(problem)
    misses, changes = (
        (moments.mean(axis=0) - true).sum(axis=1),
        np.diff(moments.sum(axis=2), axis=0),
    )
    assert np.ptp(misses) <= np.ptp(changes) / 2 + more


@pytest.mark.parametrize("blocks", [1, 2])
@pytest.mark.parametrize(("rows", "width", "passing"), [(1, 2, 0), (5, 19, 3), (50, 64, 2)])
def test_the_kernel_gives_the_plain_product_on_one_thread_or_two(rows, width, passing, blocks):
    import torch

    generator = np.random.default_rng(rows)

    def normal(*shape):
        return (generator.normal(size=(*shape, 2)) @ [1, 1j]).astype(np.complex64)

    def terms(size):
        own = normal(6, size, size)
        side = np.stack([own, own.conj().mT])
        side[:, :2] += side[:, :2].conj().mT
        weights = generator.normal(size=(2 + passing, 6))
        weights[0, 2:] = weights[1:, :2] = 0
        return hamiltonians.Terms(weights, np.ascontiguousarray(side))

    sides, centre, field = (
        (terms(rows), terms(width)),
        normal(2, blocks, rows, width),
        0.7 * (blocks - 1),
    )
    alone, shared, true = (np.empty_like(centre) for _ in range(3))
    on_torch = (each._replace(operators=torch.tensor(each.operators)) for each in sides)
    hamiltonians.on_torch(*on_torch, field)(torch.tensor(centre), torch.from_numpy(true))
    hamiltonians.on_cpu(None, *sides, field)(centre, alone)
    with ThreadPoolExecutor(1) as helper:
        hamiltonians.on_cpu(helper, *sides, field)(centre, shared)
    assert abs(alone - true).max() < 1e-5 * abs(true).max() and (alone == shared).all()


@pytest.mark.parametrize("row", PETERSEN, ids=lambda row: f"{row['state']}-{row['anneal_ns']}")
def test_it_gives_the_reference_scores_on_a_board_with_loops(row):
    board = load_board("petersen", anneal_ns=row["anneal_ns"])
    found = adjudicate(board, row["state"], "tensor:bond=30")  # 32 would go to the exact engine
    assert found.scores[0] == pytest.approx(float(row["schrodinger"]), abs=0.02)


@pytest.mark.parametrize("chain", plain.chains(), ids=lambda chain: f"{chain[0].vertices} spins")
def test_a_long_chain_reaches_its_tolerance(chain):
    board, state, exact = chain
    assert adjudicate(board, state, "tensor:bond=20").scores[0] == pytest.approx(exact, abs=0.02)
    found = adjudicate(board, state, "tensor:tolerance=0.1")
    assert abs(found.scores[0] - exact) <= min(found.errors[0], 0.02) and found.errors[0] <= 0.1


@pytest.mark.parametrize("fields", [False, True])
def test_samples_have_the_moments_in_the_problems_own_order(fields):
    problem = random_problem(11, 3, fields)
    moments, _, samples = TensorNetwork(1, bond=16).anneal(problem, 4000)
    spins = np.pad(samples, [(0, 0), (0, 1)], constant_values=1).astype(float)
    assert abs(spins.T @ spins / 4000 - moments.mean(axis=0)).max() < 0.07
    assert correlation_error(moments.mean(axis=0), Schrodinger(1).anneal(problem).moments[0]) < 0.02


def test_a_small_bond_is_wrong_and_says_so(capsys):
    board = load_board("petersen", anneal_ns=5)
    some = np.random.default_rng(0).integers(2, 4, (4, 15))
    exact, small = adjudicate(board, some).scores, adjudicate(board, some, "tensor:bond=4")
    assert (
        abs(small.scores - exact).max() > 0.02 and (abs(small.scores - exact) < small.errors).all()
    )
    adjudicate(board, some[0], "tensor:bond=8,tolerance=1e-6")
    assert "cannot reach a tolerance of 1e-06 with a bond of 8" in capsys.readouterr().err


@pytest.mark.parametrize("spec", ["tensor:bond=8", "tensor:bond=16,tolerance=0.01"])
def test_it_keeps_what_it_declares_where_it_truncates(spec):
    assert len(check_simulator(spec, load_board("petersen", anneal_ns=2))) >= 5


def test_a_killed_run_goes_on_from_its_checkpoint(monkeypatch):
    run, shares = runs.Run(random_problem(14, 0), default_schedule(), 2, 8), []
    whole = moments_of(run)

    def kill(_, share):
        if share > 0.6:
            raise KeyboardInterrupt

    monkeypatch.setattr(runs, "_SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(KeyboardInterrupt), reported_to(kill):
        run.final_state()
    with reported_to(lambda _, share: shares.append(share)):
        assert (moments_of(run) == whole).all()
    assert shares[0] > 0.5 and not [*cache_folder().rglob("tensor.safetensors")]


def test_as_a_referee_it_refines_only_while_the_winner_is_in_doubt():
    board = load_board("ring:16", anneal_ns=2, red=0, blue=8, epsilon=0)
    judge = Refined(make_adjudicator(board, "tensor:bond=64,tolerance=1e-6"))
    lopsided, even = np.array([2] * 7 + [3, 3] + [2] * 7), np.full(16, 2)
    stages = [len([*judge.stages(each, np.array([0, 8]))]) for each in (lopsided, even)]
    assert stages == [1, 3]
    assert judge.judge([lopsided, even]).too_close.tolist() == [False, True]


def test_beyond_exact_simulation_it_is_the_default_and_leaves_a_tie_open(cli):
    setting = "--anneal-ns", 1, "--epsilon", 0, "--red", 0, "--blue", 29
    (tied,) = cli("adjudicate", "path:30", "2" * 29, *setting, "--json").json
    assert (tied["adjudicator"], tied["winner"]) == ("tensor:tolerance=0.01", "too close to call")
    (apart,) = cli("adjudicate", "path:30", "22221" * 5 + "2223", *setting, "--json").json
    assert (apart["adjudicator"], apart["winner"]) == ("SE", "red")
    assert "limit is 28 spins" in cli("adjudicate", "path:30", "2" * 29, "--with", "se").err


def test_the_line_keeps_few_bonds_open():
    for name, most in ("c20", 7), ("c60", 12):
        graph = load_board(name).graph
        problem = graph.problem(np.ones(len(graph.edges)))
        part = problem.reordered(order := line_order(problem))
        assert sorted(map(sorted, order[part.bonds].tolist())) == list(map(list, graph.edges))
        cuts = [((part.bonds <= site).sum(axis=1) == 1).sum() for site in range(graph.vertices)]
        assert max(cuts) <= most


def test_the_line_keeps_strong_bonds_short():
    rungs = [(n, n + 6) for n in range(6)]
    weak = [(u, v) for u in range(6) for v in range(u + 1, 6)] + [(n, n + 1) for n in range(6, 11)]
    problem = Ising(np.array(rungs + weak), np.array([-2] * 6 + [0.1] * 20), np.zeros(12))
    assert (np.diff(problem.reordered(line_order(problem)).bonds[:6]) == 1).all()


def test_a_bond_beyond_the_memory_is_refused():
    with pytest.raises(TangledError, match="GB of memory"):
        adjudicate("c60", "2" * 90, "tensor:bond=2000")
    with pytest.raises(TangledError, match="GB of memory"):
        anneal({0: 1}, {(n, n + 1): 1 for n in range(99)}, 1, "tensor:bond=2000")
