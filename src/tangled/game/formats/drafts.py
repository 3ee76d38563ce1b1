"""What a source says of a board, before its vertices are numbered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import networkx as nx

from tangled.core.errors import TangledError
from tangled.io.sheets import heading_key, listing

SETTINGS = ("red", "blue", "epsilon", "anneal_ns")
MOST_LISTED_EDGES = 20_000  # that a file may list
WEIGHTS_NOTE = "the weights are dropped, since the players choose the couplings"
DIRECTIONS_NOTE = "the edges' directions are dropped"
_NAME_KEYS = ("label", "name")


@dataclass
class Draft:
    """Vertices go by the source's own ids."""

    edges: list[tuple[Any, Any]]
    vertices: int | list | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    notes: list[str] = field(default_factory=list)
    labels: dict[Any, str] = field(default_factory=dict)  # by id, if the source has both
    hint: str = ""  # what else to try, if this is no valid board


def require_few_edges(count: int) -> None:
    if count > MOST_LISTED_EDGES:
        raise TangledError(
            f"it is over the limit of {MOST_LISTED_EDGES:,} edges: use a smaller graph"
        )


def undirected(edges: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """An edge and its reverse are one edge."""
    return [*{frozenset(edge): edge for edge in edges}.values()]


def from_networkx(graph: nx.Graph) -> Draft:
    stated = {heading_key(str(name)): value for name, value in graph.graph.items()}
    settings = {name: stated[heading_key(name)] for name in SETTINGS if heading_key(name) in stated}
    edges = list(graph.edges())
    draft = Draft(undirected(edges) if graph.is_directed() else edges, list(graph), settings)
    draft.notes += [DIRECTIONS_NOTE] * graph.is_directed()
    draft.notes += attribute_notes(data for _, _, data in graph.edges(data=True))
    for key in _NAME_KEYS:
        stated = {node: data.get(key) for node, data in graph.nodes(data=True)}
        stated = {node: str(x).strip() for node, x in stated.items() if x is not None}
        if not any(stated.values()):
            continue
        labels = {node: stated.get(node) or str(node) for node in graph}
        if len({*labels.values()}) == len(graph):
            draft.labels = labels
            break
        draft.notes.append(f"some vertices share a {key}, so those are not used")
    return draft


def attribute_notes(attributes: Iterable[Mapping]) -> list[str]:
    """On what the edges carry, beyond their ids, their drawing and a weight of 1."""
    pairs = (pair for each in attributes for pair in each.items())
    names = {str(name) for name, value in pairs if str(value) not in ("1", "1.0", "", "None")}
    names -= {"id", "key", "graphics", "LabelGraphics"}
    if any("weight" in name.casefold() for name in names):
        return [WEIGHTS_NOTE]
    return [f"the edges' attributes are dropped: {listing(sorted(names))}"] if names else []
