"""Boards from JSON, and from the same data in Python."""

import json
import numbers
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from tangled.core.errors import TangledError, shown, unknown
from tangled.game.formats import adjacency, snowdrop
from tangled.game.formats.drafts import (
    SETTINGS,
    Draft,
    attribute_notes,
    from_networkx,
    require_few_edges,
)
from tangled.io.numerals import parse_count
from tangled.io.rows import COMMENT_MARK

_KEYS = ("vertices", "edges", *SETTINGS, "name", "labels", "notes", "description", "snowdrop_id")
_ENDS = ("source", "target"), ("from", "to"), ("u", "v")


def json_part(contents: str) -> str:
    """With blank lines for the comments and code fences around it."""
    lines = contents.splitlines()
    return "\n".join("" if re.match(rf"\s*({COMMENT_MARK.pattern}|```)", x) else x for x in lines)


def read_json(contents: str) -> Draft:
    require_few_edges(contents.count("[") // 2)
    try:
        data = json.loads(json_part(contents), object_pairs_hook=_unique_keys)
    except TangledError:
        raise
    except (ValueError, RecursionError) as error:
        raise TangledError(f"this is not valid JSON ({error}): correct it") from None
    return from_object(data)


def from_object(source: Any) -> Draft:
    """From a networkx graph, a JSON-like entry, an adjacency matrix, or a list of edges."""
    if isinstance(source, nx.Graph):
        return from_networkx(source)
    if isinstance(source, list) and source and all(_is_entry(each) for each in source):
        source = {str(entry.get("name", place)): entry for place, entry in enumerate(source)}
    if not isinstance(source, Mapping):
        return _from_list(source)
    if snowdrop.is_game_state(source):
        source = snowdrop.entry_for_state(source)
    if source and all(_is_entry(entry) for entry in source.values()):
        if len(source) > 1:
            raise TangledError(f"there are {len(source)} boards here: keep one in each file")
        ((name, entry),) = source.items()
        source = {"name": name, **entry}
    if "nodes" in source or "elements" in source:
        return _from_node_link(source)
    if source and not any(_key(name) in _KEYS for name in source) and _are_neighbors(source):
        return adjacency.from_neighbors({vertex: [*others] for vertex, others in source.items()})
    return _from_entry({_key(name): value for name, value in source.items() if value is not None})


def _is_entry(source: Any) -> bool:
    keys = ("edges", "links", "num_nodes")
    return isinstance(source, Mapping) and any(_key(name) in keys for name in source)


def _are_neighbors(source: Mapping) -> bool:
    listed = all(isinstance(each, list | tuple | set | Mapping) for each in source.values())
    return listed and all(np.isscalar(other) for each in source.values() for other in each)


def _from_entry(entry: dict[str, Any]) -> Draft:
    for name in entry:
        if name not in _KEYS:
            raise unknown("key", name, _KEYS)
    if "edges" not in entry:
        raise TangledError("the key 'edges' is missing: give a list of pairs of vertices")
    draft, vertices = _from_list(entry["edges"]), entry.get("vertices")
    is_spelt = isinstance(vertices, str | float)
    draft.vertices = parse_count(str(vertices), "vertices") if is_spelt else vertices
    draft.settings = {name: entry[name] for name in SETTINGS if name in entry}
    draft.name = str(entry.get("name", ""))
    if labels := entry.get("labels"):
        if not isinstance(labels, list | tuple) or not all(isinstance(x, str) for x in labels):
            raise TangledError(f"labels must be a list of names, not {shown(labels)}")
        draft.labels = dict(enumerate(labels))
    return draft


def _from_node_link(source: Mapping) -> Draft:
    """As networkx, D3 and Cytoscape write it."""
    data = {**source, "multigraph": True}
    try:
        if "elements" in data:
            data = _from_cytoscape(data)
        if "adjacency" in data:
            graph = nx.adjacency_graph({"graph": {}, **source})
        else:
            key = "links" if "links" in data else "edges"
            require_few_edges(len(data[key]))
            data["nodes"] = [n if isinstance(n, Mapping) else {"id": n} for n in data["nodes"]]
            data[key] = [
                dict(zip(_ENDS[0], ends, strict=True)) | rest
                for ends, rest in map(_edge, data[key])
            ]
            graph = nx.node_link_graph(data, edges=key)
        draft = from_networkx(graph)
    except TangledError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise TangledError(
            f"this node-link JSON lacks a part, or has a wrong one ({error}): give `nodes`, each "
            "with an `id`, and `links`, each with a `source` and a `target`"
        ) from None
    if len(graph) > len(data["nodes"]):
        raise TangledError("an edge uses a vertex that is not among the `nodes`: add it")
    draft.settings |= {name: source[name] for name in SETTINGS if name in source}
    return draft


def _from_cytoscape(data: Mapping) -> dict[str, Any]:
    """As node-link data. networkx writes an id as text in a node, and as it is in an edge."""
    nodes, edges = ([each["data"] for each in data["elements"][key]] for key in ("nodes", "edges"))
    nodes = [node | {"id": str(node["id"])} for node in nodes]
    edges = [edge | {end: str(edge[end]) for end in _ENDS[0]} for edge in edges]
    return {"multigraph": True, "directed": data.get("directed"), "nodes": nodes, "edges": edges}


def _key(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = (_key(name) if _key(name) in _KEYS else name for name, _ in pairs)
    for name, count in Counter(keys).items():
        if count > 1:
            raise TangledError(f"the key {name!r} is given twice: keep one")
    return dict(pairs)


def _from_list(edges: Any) -> Draft:
    if isinstance(edges, str) or not np.iterable(edges):
        raise TangledError(f"edges must be a list of pairs of vertices, not {shown(edges)}")
    edges = list(edges)
    if _is_square(edges) and adjacency.is_adjacency(matrix := np.array(edges, dtype=float)):
        return adjacency.from_matrix(matrix)
    found = [*map(_edge, edges)]
    notes = attribute_notes(attributes for _, attributes in found)
    return Draft([ends for ends, _ in found], notes=notes)


def _is_square(rows: list) -> bool:
    shaped = all(isinstance(r, list | tuple | np.ndarray) and len(r) == len(rows) for r in rows)
    return shaped and all(_is_finite(cell) for row in rows for cell in row)


def _is_finite(cell: Any) -> bool:
    return bool(isinstance(cell, numbers.Real)) and abs(cell) < 1e300


def _edge(edge: Any) -> tuple[tuple[Any, Any], dict]:
    """Its ends, and its attributes."""
    ends = list(edge) if isinstance(edge, list | tuple | np.ndarray) else []
    attributes = {}
    if isinstance(edge, Mapping):
        keys = next((pair for pair in _ENDS if all(key in edge for key in pair)), ())
        ends, attributes = [edge[k] for k in keys], {k: edge[k] for k in edge if k not in keys}
    elif len(ends) == 3 and isinstance(ends[2], Mapping):
        attributes = dict(ends.pop())
    elif len(ends) == 3 and isinstance(ends[2], float):  # three whole numbers may be vertices
        attributes = {"weight": ends.pop()}
    if len(ends) != 2 or any(end is None or isinstance(end, bool | Mapping) for end in ends):
        raise TangledError(f"the edge {shown(edge)} is not a pair of vertices: write [0, 1]")
    first, second = (_hashable(end) for end in ends)
    return (first, second), attributes


def _hashable(end: Any) -> Any:
    """JSON writes a lattice's (0, 1) as a list."""
    if isinstance(end, list) and end and all(isinstance(part, int | str) for part in end):
        return tuple(end)
    if isinstance(end, list | set | np.ndarray):
        raise TangledError(f"{shown(end)} is not a pair of vertices' names: write [0, 1]")
    return end
