import networkx as nx
import numpy as np
import pytest
from plain import chains, rows

from tangled import TangledError, adjudicate, load_board
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.schedule import Schedule
from tangled.physics.tensor.mps import TensorNetwork, line_order

pytestmark = pytest.mark.slow

ROWS = [row for row in rows("scores.csv") if row["board"] in ("prism", "petersen")]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['state']}-{row['anneal_ns']}")
def test_it_gives_the_reference_scores_on_boards_with_loops(row):
    found = adjudicate(load_board(row["board"], anneal_ns=row["anneal_ns"]), row["state"], "tensor")
    assert found.scores[0] == pytest.approx(float(row["schrodinger"]), abs=0.02)


@pytest.mark.parametrize("chain", chains(), ids=lambda chain: f"{chain[0].vertices} spins")
def test_it_gives_the_reference_score_of_a_long_chain(chain):
    board, state, exact = chain
    # A chain needs less than the default bond.
    assert adjudicate(board, state, "tensor:bond=20").scores[0] == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_at_full_bond_all_correlations_are_exact_on_any_schedule(seed):
    graph = load_board(nx.connected_watts_strogatz_graph(7, 4, 0.5, seed=seed)).graph
    couplings = np.random.default_rng(seed).integers(-1, 2, (1, 14), dtype=np.int8)
    couplings[:, : 4 * seed] = 0  # down to single bonds
    schedule = Schedule(np.array([[0, 3, 1.5], [0.5, 1, 2], [1, 0.2, 4]]))
    exact = Schrodinger(1.5, schedule).simulate(graph, couplings).replicates[:, 0]
    found = TensorNetwork(1.5, schedule).simulate(graph, couplings).replicates.mean(axis=1)
    assert found == pytest.approx(exact, abs=3e-3)


def test_a_small_bond_is_wrong_and_says_so():
    board = load_board("petersen", anneal_ns=5)
    states = np.random.default_rng(0).integers(2, 4, (4, 15))
    exact = adjudicate(board, states).scores
    small, large = (adjudicate(board, states, f"tensor:bond={bond}") for bond in (4, 32))
    miss = np.linalg.norm(small.scores - exact)
    assert np.linalg.norm(small.errors) > miss / 2 > 0.02 > large.errors.max()


def test_the_line_keeps_few_bonds_open():
    for name, most in ("c20", 7), ("c60", 12):
        graph = load_board(name).graph
        problem = graph.problem(np.ones(len(graph.edges)))
        part = problem.reordered(order := line_order(problem))
        assert sorted(map(sorted, order[part.bonds].tolist())) == list(map(list, graph.edges))
        cuts = [((part.bonds <= site).sum(axis=1) == 1).sum() for site in range(graph.vertices)]
        assert max(cuts) <= most


def test_a_bond_beyond_the_memory_is_refused():
    with pytest.raises(TangledError, match="GB of memory"):
        adjudicate("c60", "2" * 90, "tensor:bond=2000")
