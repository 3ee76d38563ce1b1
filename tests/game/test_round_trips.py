"""Random graphs and tables, written in every format and spelling, read back as they were."""

import json
import random

import networkx as nx
import numpy as np
import pytest

from tangled import TangledError, load_board
from tangled.arena.match_files import read_matches
from tangled.arena.matches import Match
from tangled.design.tasks.spins.targets import read_target
from tangled.game.formats.score_files import read_scores
from tangled.game.formats.states import read_states
from tangled.io.numerals import parse_count, parse_number
from tangled.physics.schedule import load_schedule

SEEDS = range(25)
NAMES = ["Zürich", "Oslo", "q2", "q10", "Köln", "Lyon", "x_1", "Bern", "Porto"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]


def random_graph(seed, named):
    chance = random.Random(seed)
    graph = nx.random_labeled_tree(size := chance.randint(5, len(NAMES)), seed=seed)
    graph.add_edges_from(chance.sample(range(size), 2) for _ in range(size))
    return nx.relabel_nodes(graph, dict(enumerate(chance.sample(NAMES, size)))) if named else graph


def edges_by_name(board):
    return {frozenset(board.labels[end] for end in edge) for edge in board.edges}


def save_table(path, seed, rows, header=None):
    """As some program or person might: floats get the decimal mark that suits the delimiter."""
    chance = random.Random(seed)
    delimiter, quote = chance.choice([",", ";", "\t", " | ", ", "]), chance.choice(["", '"'])

    def cell(value):
        comma = isinstance(value, float) and delimiter == ";"
        return quote + str(value).replace(".", "," if comma else ".") + quote

    case = chance.choice([str, str.upper, str.title])
    lines = [delimiter.join(map(cell, row)) for row in rows]
    lines.insert(chance.randrange(len(lines)), chance.choice(["", delimiter, "# checked"]))
    if header:
        lines[:0] = [chance.choice(["", "Results of the third week"]), case(delimiter.join(header))]
    text = chance.choice(["\n", "\r\n", "\r"]).join(lines) + chance.choice(["", "\n\n"])
    path.write_bytes(text.encode(chance.choice(ENCODINGS)))
    return path


def as_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


def as_dimacs(graph, path):
    edges = "".join(f"e {first + 1} {second + 1}\n" for first, second in graph.edges)
    path.write_text(f"c a graph\np edge {len(graph)} {len(graph.edges)}\n{edges}")


def with_count_line(graph, path):
    edges = "".join(f"{first} {second}\n" for first, second in sorted(graph.edges))
    path.write_text(f"{len(graph)} {len(graph.edges)}\n{edges}")


def as_matrix(graph, path):
    np.savetxt(path, nx.to_numpy_array(graph, sorted(graph)))


WITH_NAMES = {
    "b.graphml": nx.write_graphml,
    "b.gml": nx.write_gml,
    "b.gexf": nx.write_gexf,
    "b.net": nx.write_pajek,
    "b.adjlist": nx.write_adjlist,
    "b.edgelist": nx.write_edgelist,
    "links.json": as_json(lambda graph: nx.node_link_data(graph, edges="links")),
    "cytoscape.json": as_json(nx.cytoscape_data),
    "lists.json": as_json(nx.to_dict_of_lists),
    "printed.txt": lambda graph, path: path.write_text(str(graph.edges), encoding="utf-8"),
    "pandas.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path),
    "labelled.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
}
WITH_NUMBERS = {
    "b.g6": nx.write_graph6,
    "b.s6": nx.write_sparse6,
    "b.col": as_dimacs,
    "counted.txt": with_count_line,
    "matrix.txt": as_matrix,
}


@pytest.mark.parametrize("name", WITH_NAMES)
def test_a_graph_keeps_its_edges_and_its_names(name, tmp_path):
    for seed in SEEDS:
        graph = random_graph(seed, named=seed % 2)
        WITH_NAMES[name](graph, tmp_path / name)
        wanted = {frozenset(map(str, edge)) for edge in graph.edges}
        assert edges_by_name(load_board(tmp_path / name)) == wanted, seed


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_a_graph_keeps_its_edges_and_its_order(name, tmp_path):
    for seed in SEEDS:
        graph = random_graph(seed, named=False)
        WITH_NUMBERS[name](graph, tmp_path / name)
        assert load_board(tmp_path / name).edges == load_board(graph).edges, seed


@pytest.mark.parametrize("header", [None, ["source", "target"]])
def test_a_table_of_edges(header, tmp_path):
    for seed in SEEDS:
        graph = random_graph(seed, named=seed % 2)
        path = save_table(tmp_path / "b.csv", seed, graph.edges, header)
        wanted = {frozenset(map(str, edge)) for edge in graph.edges}
        assert edges_by_name(load_board(path)) == wanted, seed


def save_columns(path, seed, columns):
    """In any order, and beside one that nobody asked for."""
    columns = columns | {"remark": ["fine"] * len(next(iter(columns.values())))}
    header = random.Random(seed).sample(list(columns), len(columns))
    return save_table(path, seed, zip(*map(columns.get, header), strict=True), header)


@pytest.mark.parametrize("seed", SEEDS)
def test_tables_of_matches_states_scores_schedules_and_targets(seed, tmp_path):
    generator, path, board = np.random.default_rng(seed), tmp_path / "t.csv", load_board("barbell")
    columns = {"player": NAMES[:4], "opponent": NAMES[1:5]}
    columns |= {n: generator.integers(0, 2000, 4).tolist() for n in ("wins", "losses", "draws")}
    wanted = [Match(*row) for row in zip(*columns.values(), strict=True)]
    assert read_matches(save_columns(path, seed, columns)) == wanted

    states, scores = generator.integers(1, 4, (3, 7)), generator.normal(size=3).round(4)
    written = ["".join(("0123", "-ZGP")[seed % 2][color] for color in state) for state in states]
    save_columns(path, seed, {"state": written, "score": scores.tolist()})
    assert read_states(path, board).tolist() == states.tolist()
    (measured,) = read_scores(path, board)
    by_state = dict(zip(map(bytes, measured.listed), measured.scores, strict=True))
    assert [by_state[bytes(state.astype(np.int8))] for state in states] == scores.tolist()

    points = np.column_stack([np.linspace(0, 1, 5), generator.uniform(0, 9, (5, 2)).round(3)])
    points[[0, -1], 1:] = [9.5, 0.25], [0, 9.5]
    save_columns(path, seed, dict(zip(["s", "A (GHz)", "B (GHz)"], points.T.tolist(), strict=True)))
    assert load_schedule(path).points.tolist() == points.tolist()

    target, order = np.corrcoef(generator.normal(size=(6, 9))).round(4), generator.permutation(6)
    rows = [[row, *target[row, order].tolist()] for row in order]
    save_table(path, seed, rows, ["spin", *map(str, order)])
    assert read_target(path, board) == pytest.approx(target)


@pytest.mark.parametrize(
    ("word", "number"),
    [("1,000", 1000), ("1 000", 1000), ("1'000.5", 1000.5), ("0,5", 0.5), ("1.000,5", 1000.5)],
)
def test_a_number_means_what_its_writer_meant(word, number, cli):
    assert cli("boards", "k3", "--anneal-ns", word, "--json").json[0]["anneal_ns"] == number
    assert load_board("k3", anneal_ns=word).anneal_ns == number


def test_a_number_with_two_meanings_is_refused_and_a_count_has_one():
    with pytest.raises(TangledError, match=r"write 1234 or 1\.234"):
        parse_number("1,234", "epsilon")
    assert {parse_count(word, "games") for word in ("9,984", "9.984", "9 984", "9984.0")} == {9984}
