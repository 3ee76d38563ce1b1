import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from tangled.arena.elimination import Elimination
from tangled.arena.matches import Match
from tangled.arena.ratings import limited_ends, rate


@pytest.mark.parametrize(
    "graph", [nx.path_graph(900), nx.star_graph(500), nx.random_regular_graph(4, 600, seed=0)]
)
def test_elimination_equals_a_dense_solution(graph):
    matrix = sparse.csr_array(nx.laplacian_matrix(graph)[1:, 1:], dtype=float)
    right = np.random.default_rng(0).normal(size=(matrix.shape[0], 3))
    wanted = np.linalg.solve(matrix.toarray(), right)
    assert Elimination(matrix).solve(right) == pytest.approx(wanted, rel=1e-6, abs=1e-6)


def test_along_a_chain_of_players_gaps_and_variances_add_up():
    found = rate([Match(f"p{n}", f"p{n + 1}", 4, 6, 2) for n in range(400)])
    first, last = found["p1"], found["p400"]
    assert last.elo - 1000 == pytest.approx(400 * (first.elo - 1000))
    assert last.high - last.elo == pytest.approx(20 * (first.high - first.elo))
    assert found.gap("p400", "p0").high == pytest.approx(last.high - 1000)


def test_a_player_who_won_every_game_has_no_upper_limit():
    matches = [Match("a", "b", 3, 2, 0), Match("c", "b", 5, 0, 0), Match("d", "a", 0, 4, 0)]
    found = limited_ends(matches, "a")
    assert [found[name] for name in "bcd"] == [(True, True), (True, False), (False, True)]
