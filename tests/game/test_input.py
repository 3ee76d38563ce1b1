import json

import networkx as nx
import numpy as np
import pytest

import tangled
from tangled import TangledError, adjudicate, load_board
from tangled.game.formats.states import read_states

PAW = ((0, 1), (0, 2), (1, 2), (2, 3))
EDGE_LISTS = {
    "plain": "0 1\n0 2\n1 2\n2 3\n",
    "reversed and shuffled": "3,2\n2,1\n1,0\n2,0",
    "from one": "1;2\r\n1;3\r\n\r\n2;3\r\n3;4\r\n",
    "title and header": "My board\nsource\ttarget\n0\t1\n0\t2\n1\t2\n2\t3\n",
    "unknown header": "Paw graph 4\nleft,right\n0,1\n0,2\n1,2\n2,3\n",
    "comments": "# paw\n0 1 # first\n0 2\n% more\n1 2\n2 3\n",
    "quoted": '"0","1"\n"0","2"\n"1","2"\n"2","3"\n',
    "networkx": "0 1 {}\n0 2 {'weight': 1.5, 'a': 2}\n1 2 {}\n2 3 {}\n",
    "decimal commas": "u;v;weight\n0;1;0,5\n0;2;1,5\n1;2;2,0\n2;3;1\n",
    "pandas": ",source,target\n0,0,1\n1,0,2\n2,1,2\n3,2,3\n",
    "floats": "0.0e+00 1.0e+00\n0.0 2.0\n1.0 2.0\n2.0 3.0\n",
    "names": "Ann,Bob\nann,Cy\nBob,Cy\nCY,Di\n",
    "names with a header": "Friends\nFrom,To\nq2,q9\nq2,q10\nq9,q10\nq10,q11\n",
    "names like a header": "u v\nu w\nv w\nw x\n",
    "wide digits": "1 2\n1 3\n2 3\n3 4\n".replace("3", "\uff13"),
    "tuples": "(0, 1),\n(0, 2),\n(1, 2),\n(2, 3)\n",
    "json": '{"Vertices": 4, "EDGES": [[1, 0], [0, 2], [1, 2], [2, 3]]}',
    "json from one": '{"paw": {"vertices": 4, "edges": [[1, 2], [1, 3], [2, 3], [3, 4]]}}',
    "json pairs": "[[0, 1], [0, 2], [1, 2], [2, 3]]",
    "graphml": "\n".join(nx.generate_graphml(nx.Graph([(f"n{u}", f"n{v}") for u, v in PAW[::-1]]))),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("form", EDGE_LISTS)
def test_a_board_file_loads_however_it_was_saved(form, encoding, tmp_path):
    # Beyond ASCII, only a byte-order mark shows that a file is UTF-16.
    mark = "\ufeff" * (encoding == "utf-16-be" and not EDGE_LISTS[form].isascii())
    (tmp_path / "paw.txt").write_bytes((mark + EDGE_LISTS[form]).encode(encoding))
    assert load_board(tmp_path / "paw.txt") == tangled.Board(4, PAW, 0, 3, 0.05, 40)


def test_defaults_and_renumbering_are_stated(tmp_path):
    (tmp_path / "b.csv").write_text("c,b\na,b\n")
    board = load_board(tmp_path / "b.csv", blue="A")
    assert (board.red, board.blue) == (2, 0)
    assert board.notes == (
        "vertex numbers: a is 0, b is 1, c is 2",
        "states list the edges in this order: a-b, b-c",
        "not given, so by default: red c, epsilon 0.05, anneal_ns 40",
    )


def test_edge_order_in_a_file_changes_no_winner():
    barbell = load_board("BarBell")
    entry = barbell.to_json() | {"edges": [edge[::-1] for edge in barbell.edges[::-1]]}
    assert load_board(entry) == barbell
    assert adjudicate(entry, "3223232").scores == adjudicate(barbell, "3223232").scores


def test_named_boards_survive_a_trip_through_json(tmp_path):
    for board in tangled.boards():
        (tmp_path / "b.json").write_text(json.dumps([board.to_json()], indent=1))
        assert load_board(tmp_path / "b.json") == board
    assert len(tangled.boards()) == 11


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("0 1\n1 1\n", "1-1 is a self-loop"),
        ("0 0\n", "self-loop"),
        ("a b\nb c\nB A\n", "a-b is repeated"),
        ("0 1\n2 3\n", "disconnected"),
        ("a b\nc d\nd e\n", "disconnected"),
        ("0 1\n1\n1 2\n", "line 2 is not an edge"),
        ("0 1\n1 2.5\n", "line 2 has '2.5' for a vertex"),
        ("0,1\n1,2\nn/a,2\n", "line 3 has 'n/a'"),
        ("0,1\n1,2\n#REF!,2\n", "line 3 has '#REF!'"),
        ("source,target\n", "no edges"),
        ("", "no edges"),
        ('{"vertices": 4, "edges": [[0, 1], [1, 2]]}', "disconnected"),
        ('{"edges": [[0, 1]], "epsilom": 1}', "did you mean 'epsilon'"),
        ('{"edges": [[0, 1]], "epsilon": NaN}', "epsilon must be a finite"),
        ('{"edges": [[0, 1]], "anneal_ns": -4}', "anneal_ns must be"),
        ('{"edges": [[0, 1]], "red": 1, "blue": 1}', "both own vertex 1"),
        ('{"edges": [[0, 1]], "red": 7}', "not on the board"),
        ('{"edges": [[0, 1]], "red": 0, "RED": 1}', "given twice"),
        ('{"edges": [[0, 1, 2]]}', "not a pair"),
        ('{"edges": [[0, 1]', "not valid JSON"),
        ("<graphml><graph>", "not valid GraphML"),
    ],
)
def test_a_bad_board_is_refused_with_its_cause(contents, cause, tmp_path):
    (tmp_path / "b.txt").write_text(contents)
    with pytest.raises(TangledError, match=cause):
        load_board(tmp_path / "b.txt")


@pytest.mark.parametrize(
    "state", ["3223232", "[3, 2,2,3,2,3,2]", "PGGPGPG", "pggpgpg", [3, 2, 2, 3, 2, 3, 2], 3223232]
)
def test_a_state_may_be_digits_or_letters(state):
    assert adjudicate("barbell", state, "ground").to_json()[0]["state"] == "3223232"


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ("102", "unfinished"),
        ("-ZG", "unfinished"),
        ("Z.G", "unfinished"),
        ("12", "wrong length"),
        ("124", "unknown color '4'"),
        (np.array([[1, 2, 0]]), "unfinished"),
        ([1, 2, -1], "unknown color"),
    ],
)
def test_a_bad_state_is_refused(state, cause):
    with pytest.raises(TangledError, match=cause):
        adjudicate("k3", state)


@pytest.mark.parametrize(
    "contents",
    [
        "123\n332\n",
        "Last night's games\n\nzgp\r\n# next\r\nPPG",
        "[1,2,3]\n[3, 3, 2]\n",
        "1;2;3\n3;3;2\n",
        "state\n123.0\n332.0\n",
        "e0,e1,e2\n1,2,3\n3,3,2\n",
        'id,State,score\n111,"123",0.5\n222,"[3,3,2]",1\n',
        "0 123 red\n1 332 draw\n",
    ],
)
def test_a_file_of_states_loads_however_it_was_saved(contents, tmp_path):
    (tmp_path / "s.csv").write_bytes(contents.encode("utf-8-sig"))
    assert read_states(tmp_path / "s.csv", load_board("k3")).tolist() == [[1, 2, 3], [3, 3, 2]]


@pytest.mark.parametrize("contents", ["\n12X\n123\n", "123\noops\n", "state\n1230\n", "123\n---\n"])
def test_a_bad_state_in_a_file_is_not_skipped(contents, tmp_path):
    (tmp_path / "s.csv").write_text(contents)
    with pytest.raises(TangledError, match="line 2"):
        read_states(tmp_path / "s.csv", load_board("k3"))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("SCHRODINGER", "SE"),
        ("gs", "GS"),
        ("sa:sweeps=16", "SA"),
        ("(Sa: Sweeps=64, reads=1e3)", "SA:reads=1e3,sweeps=64"),
    ],
)
def test_a_label_shows_the_parameters_that_are_not_the_defaults(text, label):
    assert tangled.make_adjudicator("k3", text).name == label


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("grond", "did you mean 'ground'"),
        ("sa:sweps=3", "did you mean 'sweeps'"),
        ("sa:sweeps", "key=value"),
        ("sa:sweeps=-1", "whole number"),
        ("sa:beta=nan", "finite"),
        ("sa:reads=1", "2 or more"),
        ("ground:seed=1", "none to set"),
        ("QA:gauges=1", "gauges"),
        ("no_such_module:judge", "cannot import"),
    ],
)
def test_a_bad_adjudicator_is_refused(text, cause):
    with pytest.raises(TangledError, match=cause):
        tangled.make_adjudicator("k3", text)
