import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from tangled import TangledError, adjudicate, load_board

C70 = Path(__file__).parents[2] / "examples" / "c70.xyz"


def buckyball():
    """The corners of a truncated icosahedron, with edges of length 2."""
    golden = (1 + 5**0.5) / 2
    seeds = [(0, 1, 3 * golden), (1, 2 + golden, 2 * golden), (golden, 2, golden**3)]
    signed = {
        tuple(np.multiply(s, m) + 0) for s in seeds for m in itertools.product((1, -1), repeat=3)
    }
    return sorted(place[turn:] + place[:turn] for place in signed for turn in range(3))


@pytest.mark.parametrize("unit", [0.71, 1.34, 71])
def test_the_buckyball_loads_from_its_atoms_in_any_unit(tmp_path, unit):
    lines = [f"C {x * unit:.5f} {y * unit:.5f} {z * unit:.5f}" for x, y, z in buckyball()]
    (tmp_path / "ball.xyz").write_text("\n".join(["60", "", *lines]))
    board = load_board(tmp_path / "ball.xyz")
    assert nx.is_isomorphic(board.graph.network(), load_board("c60").graph.network())
    assert nx.shortest_path_length(board.graph.network(), board.red, board.blue) == 9


@pytest.mark.slow
def test_c70_is_a_fullerene_and_can_be_judged():
    board = load_board(C70)
    rings = [len(ring) for ring in nx.simple_cycles(board.graph.network(), length_bound=6)]
    assert (len(board.edges), rings.count(5), rings.count(6)) == (105, 12, 25)
    assert adjudicate(board, "2" * 105, "surrogate").correlations.min() > 0.99


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n").lower(),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("\nC ", "\n6\t"),
        lambda text: text.replace("\nC ", "\nC12 "),
        lambda text: "\n".join(text.splitlines()[2:]),
        lambda text: "\n".join(["70", "C 1.5 2.5 3.5", *text.splitlines()[2:]]),
        lambda text: "\n".join(["70", *text.splitlines()[2:]]),
        lambda text: "\n".join(["70", "70", *text.splitlines()[2:]]),
        lambda text: "\n".join(
            ["70", 'Lattice="9 0 0"', *(f"{x} 0.1" for x in text.splitlines()[2:])]
        ),
        lambda text: "\n".join(
            ["element,x,y,z", *(",".join(x.split()) for x in text.splitlines()[2:])]
        ),
        lambda text: text + text,
    ],
)
def test_a_file_as_programs_save_it_gives_the_same_board(tmp_path, change):
    (tmp_path / "cage.txt").write_text(change(C70.read_text()), encoding="utf-16")
    assert load_board(tmp_path / "cage.txt") == load_board(C70)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("", "declares 3 atoms and lists 2"),
        ("H 2.8 0 0", "line 5 has 'H'"),
        ("C 2.8 0", "line 5 is not an atom"),
        ("C 2.8 nan 0", "line 5 is not an atom"),
        ("C 9 0 0", "disconnected"),
        ("C 1.4 0 0", "line 4 and line 5 nearly coincide"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, last, words):
    (tmp_path / "bad.xyz").write_text(f"3\n\nC 0 0 0\nC 1.4 0 0\n{last}\n")
    with pytest.raises(TangledError, match=words):
        load_board(tmp_path / "bad.xyz")


@pytest.mark.parametrize("text", ["1 2 0.5 3\n2 3 1.5 4\n", "a 1 0.5 3\nb 1 1.5 4\n"])
def test_an_edge_list_with_columns_of_numbers_is_no_molecule(tmp_path, text):
    (tmp_path / "edges.xyz").write_text(text)
    assert load_board(tmp_path / "edges.xyz").vertices == 3
