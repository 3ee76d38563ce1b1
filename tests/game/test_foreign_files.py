"""Files as other programs write them, of which a reader could silently lose a part."""

from pathlib import Path

import networkx as nx
import pytest

import tangled
from tangled import TangledError, load_board

FILES = Path(__file__).parent.parent / "data" / "inputs"
PAW = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])


@pytest.mark.parametrize(
    ("name", "graph", "labels"),
    [
        ("pajek-same-label.net", nx.path_graph(5), "1 2 3 4 5"),
        ("pajek-unlabelled.net", nx.cycle_graph(4), "1 2 3 4"),
        ("pajek-empty-arcs.net", nx.path_graph(4), "p q r s"),
        ("nested.graphml", nx.Graph(["ab", "bc", "ad", "be", "de"]), "a b c d e"),
        ("yed-group.graphml", nx.cycle_graph(3), "a d e"),
        ("yed-live.graphml", PAW, "Paris Lyon Nice Le Havre"),
        ("yed-blank-label.graphml", PAW, "Paris Lyon Nice n3"),
        ("id-column.csv", nx.Graph([(1, 2), (2, 3), (3, 4), (4, 0), (0, 2)]), "0 1 2 3 4"),
    ],
)
def test_every_vertex_and_edge_arrives(name, graph, labels):
    board = load_board(FILES / name)
    assert nx.is_isomorphic(board.graph.network(), graph)
    assert " ".join(board.labels) == labels


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pajek-edgeslist.net", "Edgeslist is not read"),
        ("ring.sif", "Cytoscape"),
        ("ucinet-nodelist.dl", "UCINET"),
        ("water.xyz", "carbon"),
    ],
)
def test_what_cannot_be_read_whole_is_refused_by_name(name, cause):
    with pytest.raises(TangledError, match=cause):
        load_board(FILES / name)


@pytest.mark.parametrize("name", ["windows-1251.csv", "mixed-encoding.csv"])
def test_a_file_that_is_not_utf8_says_how_it_was_read(name, cli):
    assert "not UTF-8, so it is read as cp1252" in cli("boards", FILES / name).err


def test_a_match_that_is_listed_from_both_sides_counts_once(cli):
    found = cli("elo", FILES / "matches-both-sides.csv", "--json")
    birch = found.json["ratings"][1]
    assert birch["high"] - birch["elo"] == pytest.approx(40.8, abs=0.1)
    assert "counts once" in found.err


def test_players_differ_by_their_words_and_not_by_their_encoding():
    spaced = tangled.elo(FILES / "matches-spaced-names.csv")
    assert spaced.gap("net 1 10", "NET  11 0").elo == pytest.approx(294, abs=1)
    assert len(tangled.elo(FILES / "matches-nfd.csv").players) == 2


@pytest.mark.parametrize("command", [("adjudicate", "k3", "333"), ("anneal", "problem.csv")])
def test_what_could_be_two_times_is_not_taken_for_one(command, cli):
    status, _, err = cli(*command, "--anneal-ns", "5,15")
    assert (status, "write 5.15" in err) == (2, True)


def test_an_error_that_would_leave_out_the_draw_is_not_stated():
    (one,) = tangled.adjudicate("k3", "233", "noisy:coupling_sd=0.02,draws=1,reads=64").to_json()
    assert one["error"] is None


def test_a_list_of_all_states_is_no_sample():
    with pytest.raises(TangledError, match="lists every state"):
        tangled.adjudicate("k3", "233", "dimod:ExactSolver")


@pytest.mark.parametrize("header", ["id,a,b", "My graph\n\nweight,A,B", "edge,x,y"])
def test_a_column_before_the_vertices_is_none_of_them(header, tmp_path):
    (tmp_path / "b.csv").write_text(f"{header}\n0,1,2\n1,2,3\n2,3,1\n")
    assert load_board(tmp_path / "b.csv").labels == ("1", "2", "3")
