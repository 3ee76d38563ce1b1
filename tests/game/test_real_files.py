"""One small file for each way in which a reader could go wrong in silence."""

import csv
import shutil
import sys
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import tangled
from tangled import TangledError, load_board
from tangled.arena.match_files import match_rows, read_matches
from tangled.arena.matches import Match
from tangled.design.tasks.spins.targets import read_target
from tangled.io.text import as_text
from tangled.physics.schedule import load_schedule
from tangled.store.files import write_csv

FILES = Path(__file__).parent.parent / "data" / "inputs"
PRISM = nx.circular_ladder_graph(3)
GRAPHS = {
    **dict.fromkeys(["count-line.txt", "printed-edges.txt", "prism.g6", "node-link.json"], PRISM),
    **dict.fromkeys(["matrix.txt", "labelled-matrix.txt"], PRISM),
    **dict.fromkeys(["capital-type.graphml", "padded-boolean.graphml"], nx.path_graph(3)),
    "both-directions.csv": nx.path_graph(3),
    "ring.col": nx.cycle_graph(5),
    "wheel.lst": nx.wheel_graph(6),
    "k4.adjlist": nx.complete_graph(4),
    "grid.edgelist": nx.grid_2d_graph(2, 3),
    "dashes.txt": nx.cycle_graph(4),
    "atom-header.csv": nx.cycle_graph(3),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_is_read_by_its_own_format(name):
    assert nx.is_isomorphic(load_board(FILES / name).graph.network(), GRAPHS[name])


def test_an_ambiguous_first_row_is_an_edge_and_the_output_shows_how_to_say_otherwise(cli):
    path = FILES / "pandas-header.csv"
    _, out, err = cli("boards", path)
    assert "--header" in out + err
    assert (load_board(path).vertices, load_board(path, header=True).vertices) == (7, 6)
    assert len(cli("boards", path, "--header", "--json").json[0]["edges"]) == 9


def test_what_is_merged_or_dropped_gets_a_note(tmp_path):
    assert "listed both ways" in " ".join(load_board(FILES / "both-directions.csv").notes)
    nx.write_gml(nx.DiGraph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})]), tmp_path / "b.gml")
    notes = " ".join(load_board(tmp_path / "b.gml").notes)
    assert "weights are dropped" in notes and "directions are dropped" in notes


def test_rows_that_could_be_weights_or_neighbors_need_a_format(tmp_path):
    (path := tmp_path / "b.txt").write_text("0 1 2\n1 2 3\n2 3\n")
    with pytest.raises(TangledError, match="--format edgelist or --format adjlist"):
        load_board(path)
    assert [len(load_board(path, format=f).edges) for f in ("edgelist", "adjlist")] == [3, 5]


def test_a_workbook_is_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "b.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(TangledError, match="CSV"):
        load_board(tmp_path / "b.xlsx")


def test_an_owner_goes_by_its_label_or_by_its_id():
    by_label, by_id = (load_board(FILES / "labels.graphml", red=name) for name in ("Paris", 0))
    assert by_label == by_id
    assert by_label.labels[by_label.red] == "Paris"


def test_atoms_go_by_their_declared_columns_and_bond_across_the_cell():
    cage = load_board(FILES / "c60-id-first.extxyz").graph.network()
    assert nx.is_isomorphic(cage, load_board("c60").graph.network())
    assert len(load_board(FILES / "periodic.extxyz").edges) == 27


@pytest.mark.parametrize(
    ("name", "states"),
    [
        ("states.json", ["3223232", "1112223", "2222222"]),
        ("ids-and-states.csv", ["3223232", "1112223"]),
    ],
)
def test_every_state_in_a_file_is_judged(name, states, cli):
    found = cli("adjudicate", "barbell", "--with", "ground", "--file", FILES / name, "--json").json
    assert [each["state"] for each in found] == states


@pytest.mark.parametrize(
    ("command", "name", "cause"),
    [
        (["adjudicate", "barbell", "--file"], "blank-state.csv", "line 2"),
        (["adjudicate", "petersen", "--file"], "spreadsheet-numbers.csv", "spreadsheet"),
        (["elo"], "split-thousands.csv", "longer than the header"),
    ],
)
def test_a_row_that_cannot_be_used_is_refused(command, name, cause, cli):
    status, _, err = cli(*command, FILES / name)
    assert status == 2 and cause in err.replace(name, "")


@pytest.mark.parametrize(("name", "gap"), [("win-percent.csv", 107.5), ("no-draws.csv", 147.2)])
def test_headings_of_matches_are_matched_whole(name, gap, cli):
    first, second = cli("elo", FILES / name, "--json").json["ratings"]
    assert first["player"] in "Ax"
    assert first["elo"] - second["elo"] == pytest.approx(gap, abs=0.1)


def test_no_match_is_dropped(tmp_path, cli):
    assert len(read_matches(FILES / "blank-draws.csv")) == 3
    assert read_matches(FILES / "hash-player.csv")[-1].player == "#1 seed"
    own = [Match("run #2", "#1", 3, 2, 1), Match("=a;b", "MCTS[10,SE]", 1, 0, 0)]
    write_csv(tmp_path / "matches.csv", match_rows(own), [*match_rows(own)[0]])
    assert read_matches(tmp_path / "matches.csv") == own
    assert "6.000 is read as 6" in cli("elo", FILES / "three-decimals.csv").err


def test_a_schedule_goes_by_its_headings_and_units(tmp_path):
    def score(path):
        board = load_board("barbell", anneal_ns=5)
        return tangled.adjudicate(board, "3223232", f"se:schedule={path}").scores[0]

    for name in ("schedule-ghz.csv", "schedule-extra-column.csv"):
        assert score(FILES / name) == pytest.approx(0.5457, abs=2e-4)
    in_joules = load_schedule(FILES / "schedule-joules.csv").points
    assert in_joules[0].tolist() == pytest.approx([0, 11.319, 0.558], abs=1e-3)
    points = np.loadtxt(FILES / "schedule-ghz.csv", delimiter=",", skiprows=1)
    for unit, factor in ("MHz", 1000), ("rad/ns", 2 * np.pi), ("J", 6.62607015e-25):
        header = f"s,A ({unit}),B ({unit})"
        np.savetxt(tmp_path / "s.csv", points * [1, factor, factor], delimiter=",", header=header)
        assert score(tmp_path / "s.csv") == pytest.approx(0.5457, abs=2e-4)


def test_a_target_goes_by_its_labels():
    board = load_board([("q0", "q1"), ("q1", "q2"), ("q2", "q3")])
    assert read_target(FILES / "permuted-target.csv", board)[0].tolist() == [
        1,
        -0.0472,
        0.4216,
        0.3535,
    ]


def test_no_name_runs_as_a_formula_or_as_markup(tmp_path):
    tangled.design_spins(FILES / "formula-names.json", tmp_path, "sa", calls=12)
    rows = [
        row for path in tmp_path.glob("*.csv") for row in csv.reader(path.read_text().splitlines())
    ]
    assert ["'=1+1", "<b>x</b>", "'@sum(a1)"] in [sorted(row, key=len) for row in rows]
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "@"))]
    assert "<b>bold" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_agent_that_remembers_follows_its_plan_in_every_game(tmp_path, monkeypatch):
    pytest.importorskip("snowdrop_tangled_game_engine")
    shutil.copy(FILES / "remembering_agent.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    agents = ["remembering_agent:Remembers", "Random"]
    tangled.tournament("barbell", agents, games=20, referee="ground", out="run")
    games = list(csv.DictReader(Path("run/games.csv").read_text().splitlines()))
    assert len(games) == 20
    for game in games:
        own = game["moves"].split()[game["red"] == "Random" :: 2]
        assert "GPZG".startswith("".join(move[-1] for move in own))


@pytest.mark.parametrize("symbol", ["\u2212", "\u2192", "\u00b1", "\u2264", "\u03b5", "\u20ac"])
def test_utf8_with_a_few_symbols_is_never_taken_for_another_encoding(symbol):
    for text in f"state,score\n222,0.013\n233,{symbol}1.52\n312,1.75\n", f"a{symbol}b\nb{symbol}c":
        assert as_text(text.encode(), "a file") == text


def test_a_name_with_a_period_after_it_is_the_same_vertex():
    board = tangled.load_board([("a", "b"), ("b", "c"), ("c", "a.")])
    assert (board.vertices, "a. is a" in " ".join(board.notes)) == (3, True)
