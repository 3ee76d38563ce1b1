"""Graphs as adjacency matrices, as lists of neighbors, and in the DIMACS and METIS formats."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import networkx as nx
import numpy as np

from tangled.core.errors import TangledError
from tangled.game.formats.drafts import (
    DIRECTIONS_NOTE,
    WEIGHTS_NOTE,
    Draft,
    require_few_edges,
    undirected,
)
from tangled.game.formats.vertex_names import name_key, whole_number
from tangled.io.matrices import read_matrix
from tangled.io.numerals import parse_count
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import lines_note, on_line, without_comments


def is_adjacency(matrix: np.ndarray) -> bool:
    """No such matrix [n, n] is also a valid list of edges."""
    if len(matrix) < 3 or not np.isfinite(matrix).all():
        return False
    one_way = not np.tril(matrix).any() or not np.triu(matrix).any()
    symmetric = (matrix == matrix.T).all() and not matrix.diagonal().any()
    return bool(symmetric or one_way or np.isin(matrix, (0, 1)).all())


def from_matrix(matrix: np.ndarray, labels: list[str] | None = None) -> Draft:
    linked = matrix != 0
    require_few_edges(int(np.triu(linked | linked.T).sum()))
    vertices: list = labels or [*range(len(matrix))]
    edges = [(vertices[u], vertices[v]) for u, v in nx.from_numpy_array(linked | linked.T).edges]
    notes = ["read as an adjacency matrix"]
    if (linked != linked.T).any() and np.tril(linked).any() and np.triu(linked).any():
        notes.append(DIRECTIONS_NOTE)
    return Draft(edges, vertices, notes=notes + [WEIGHTS_NOTE] * bool((matrix[linked] != 1).any()))


def matrix_in(rows: list[Row], declared: bool = False) -> Draft | None:
    """None if the rows are no adjacency matrix, unless it is `declared` that they are."""
    if rows and len({*"".join(rows[-1].cells)} - {"0", "1"}) == 0 and len(rows[-1].cells) == 1:
        rows = [r._replace(cells=[*r.cell(0)]) if r.cell(0).isdigit() else r for r in rows]
    width = max((len(row.cells) for row in rows), default=0)
    for size in (width - 1, width):
        with suppress(*[TangledError] * (size < width or not declared)):
            if 2 <= size <= len(rows) <= size + 20 or (declared and size == width):
                entries, labels, notes = read_matrix(rows, size, blank=0)
                if declared or is_adjacency(entries):
                    draft = from_matrix(entries, labels)
                    draft.notes += notes
                    return draft
    return None


def from_neighbors(neighbors: Mapping[Any, list]) -> Draft:
    require_few_edges(sum(map(len, neighbors.values())) // 2)
    lists = {str(vertex): [*map(str, others)] for vertex, others in neighbors.items()}
    graph = nx.from_dict_of_lists(lists)
    return Draft(list(graph.edges), list(graph), notes=["read as an adjacency list"])


def read_adjacency_list(contents: str) -> Draft:
    """A vertex, perhaps a colon, and its neighbors on each line."""
    rows, notes = without_comments(split_rows(contents))
    titles, lists = [], dict[str, list]()
    if any(":" in " ".join(row.cells[:2]) for row in rows[-1:]):
        titles = rows[: next(at for at, r in enumerate(rows) if ":" in " ".join(r.cells[:2]))]
        rows = [_without_colon(row) for row in rows[len(titles) :]]
    for row in rows:
        lists.setdefault(row.cell(0), []).extend(cell for cell in row.cells[1:] if cell)
    if any("{" in name for others in lists.values() for name in others):
        raise TangledError(
            "these lists carry attributes: save the graph as GraphML or an edge list"
        )
    draft = from_neighbors(lists)
    draft.notes += notes + lines_note("read as a title", titles)
    return draft


def _without_colon(row: Row) -> Row:
    vertex, _, rest = "\n".join(row.cells).partition(":")
    others = [name.strip("[]{} '\"") for name in rest.replace(",", "\n").split("\n")]
    if len(row.cells) == 1:
        others = [name for each in others for name in each.split()]
    return row._replace(cells=[" ".join(vertex.split()), *others])


def could_be_lists(rows: list[Row]) -> bool:
    """Whether each row could be a vertex of its own and its neighbors."""
    keys = [[*map(name_key, row.cells)] for row in rows]
    known, extra = {k for row in keys for k in row[:2]}, [k for row in keys for k in row[2:]]
    if len({row[0] for row in keys}) < len(keys) or any(len({*row}) < len(row) for row in keys):
        return False
    if all(key.isdigit() for key in known):
        return bool(extra) and all(key.isdigit() for key in extra)
    return 2 * sum(key in known for key in extra) > len(extra)


def lists_are_mutual(rows: list[Row]) -> bool:
    pairs = {(name_key(row.cell(0)), name_key(cell)) for row in rows for cell in row.cells[1:]}
    return all(pair[::-1] in pairs for pair in pairs)


def metis_in(rows: list[Row], declared: bool = False) -> Draft | None:
    """A count line, and then the neighbors of vertex 1, of vertex 2, and so on."""
    counts = [*map(whole_number, rows[0].cells)] if rows else []
    listed = [Row(row.line, [str(n), *row.cells]) for n, row in enumerate(rows[1:], 1)]
    found = [len(listed), sum(len(row.cells) - 1 for row in listed) / 2]
    # A ring's lists, with their two columns, are also an edge list.
    if counts[:2] == found and (declared or found[0] != found[1]) and lists_are_mutual(listed):
        return from_neighbors({row.cells[0]: row.cells[1:] for row in listed})
    if declared:
        raise TangledError("METIS needs a count line, then each vertex's neighbors and no weights")
    return None


def read_dimacs(contents: str) -> Draft:
    rows = [row for row in split_rows(contents.replace("\t", " "), " ") if not row.marked]
    edges, counts, notes = [], None, ["read as DIMACS"]
    for row in rows:
        with on_line(row):
            if (kind := row.cell(0).lower()) == "p":
                counts = [parse_count(cell, "a count") for cell in row.cells[-2:]]
            elif kind in ("e", "a"):
                first, second = (parse_count(row.cell(at), "a vertex") for at in (1, 2))
                edges.append((first, second))
                notes += [WEIGHTS_NOTE] * (len(row.cells) > 3) + [DIRECTIONS_NOTE] * (kind == "a")
            elif kind in ("n", "v", "x"):
                notes.append("the vertices' weights and places are dropped")
            elif kind != "c":
                raise TangledError("a line of DIMACS starts with c, p or e: correct it")
    distinct = undirected(edges)
    if counts and counts[1] not in (len(edges), len(distinct), 2 * len(distinct)):
        raise TangledError(f"it declares {counts[1]} edges and lists {len(edges)}: correct one")
    return Draft(distinct, counts[0] if counts else None, notes=[*dict.fromkeys(notes)])
