import networkx as nx
import pytest

from tangled import TangledError, load_board


@pytest.mark.parametrize(
    ("name", "graph", "distance"),
    [
        ("path:8", nx.path_graph(8), 7),
        ("Ring: 8", nx.cycle_graph(8), 4),
        ("ladder:4", nx.ladder_graph(4), 4),
        ("prism:5", nx.circular_ladder_graph(5), 3),
        ("grid:3X4", nx.grid_2d_graph(3, 4), 5),
        ("biclique:4", nx.complete_bipartite_graph(4, 4), 1),
        ("cubic:n=14,seed=3", nx.random_regular_graph(3, 14, 3), None),
        ("Heawood", nx.heawood_graph(), 3),
        ("M\u00f6bius Kantor", nx.moebius_kantor_graph(), 4),
    ],
)
def test_a_family_gives_its_graph_with_owners_far_apart(name, graph, distance):
    board = load_board(name)
    network = board.graph.network()
    assert nx.is_isomorphic(network, graph) and (board.epsilon, board.anneal_ns) == (0.05, 40)
    assert nx.shortest_path_length(network, board.red, board.blue) == (
        distance or nx.diameter(graph)
    )
    assert load_board(board.name) == board != load_board(name, epsilon=0.2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ring:2", "3 or more"),
        ("ring:1000000000", "at most 200"),
        ("grid:90x90", "at most 200"),
        ("rign:8", "did you mean 'ring'"),
        ("cubic:n=7", "even"),
        ("cubic:seed=1", "n must be"),
    ],
)
def test_a_wrong_size_or_name_is_refused(name, cause):
    with pytest.raises(TangledError, match=cause):
        load_board(name)


def test_the_challenge_is_a_ladder_with_a_short_anneal():
    assert load_board("challenge") == load_board("ladder:7", anneal_ns=5)
