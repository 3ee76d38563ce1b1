"""Boards from names, files and graphs."""

import dataclasses
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import networkx as nx

from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError, require_count, unknown
from tangled.game.board import MOST_VERTICES, Board, boards
from tangled.game.formats import families, snowdrop, xyz
from tangled.game.formats.drafts import SETTINGS, Draft
from tangled.game.formats.graph_formats import MOST_BYTES, read_draft
from tangled.game.formats.graph_objects import from_object
from tangled.game.formats.vertex_names import find_vertex, in_natural_order, name_key, written
from tangled.io.numerals import parse_number, parse_time
from tangled.io.paths import printable, user_path
from tangled.io.sheets import listing, reading
from tangled.io.text import read_text

BoardLike = Board | str | os.PathLike | Mapping[str, Any] | Iterable[Any]

_DEFAULTS = {"epsilon": families.EPSILON, "anneal_ns": families.ANNEAL_NS}


@names_wrong_types
def load_board(
    source: BoardLike,
    *,
    red: int | str | None = None,
    blue: int | str | None = None,
    epsilon: float | str | None = None,
    anneal_ns: float | str | None = None,
    format: str | None = None,
    header: bool | None = None,
) -> Board:
    """Read a board, and perhaps change its settings.

    Args:
        source: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        red: Red's vertex, by the source's own name for it.
        blue: Blue's vertex.
        epsilon: The draw boundary.
        anneal_ns: The anneal time in nanoseconds.
        format: A file's format, such as `edgelist`, `adjlist` or `matrix`, where that is ambiguous.
        header: Whether an edge list's first row is a header or a count line, and so is no edge.

    Returns:
        A `Board`. Its `notes` say what was assumed or renumbered.

    Example:
        >>> board = tangled.load_board([("a", "b"), ("b", "c")], red="b", epsilon=0.1)
        >>> board.edges, board.red
        (((0, 1), (1, 2)), 1)
    """
    given = dict(zip(SETTINGS, (red, blue, epsilon, anneal_ns), strict=True))
    changes = {name: value for name, value in given.items() if value is not None}
    if isinstance(source, str):
        source = _named(source) or source
    if isinstance(source, Board):
        settings = _resolve(changes, source.labels, source.ids)
        return dataclasses.replace(source, **settings) if changes else source
    if not isinstance(source, str | os.PathLike):
        return complete(from_object(source), changes, "board")
    path = Path(source)
    if re.fullmatch(r"[\w-]*", str(source)) and not os.path.lexists(path):
        error = unknown(
            "board", str(source), [*(board.name for board in boards()), *families.GRAPHS]
        )
        raise TangledError(f"{error}, a family such as ring:8, or the path of a file")
    for_ase = format is None and path.suffix.lower() in xyz.ASE_EXTENSIONS
    contents = "" if for_ase else read_text(path, MOST_BYTES)
    with reading(path):
        if for_ase:
            return complete(xyz.read_with_ase(user_path(path)), changes, printable(path.stem))
        return complete(
            read_draft(contents, path.name, format, header), changes, printable(path.stem)
        )


def _named(name: str) -> Board | Mapping[str, Any] | None:
    if match := re.fullmatch(r"\s*snowdrop:(.*)", name, re.I):
        return snowdrop.entry_for_id(match[1])
    named = {board.name: board for board in boards()}.get(name.strip().lower())
    return named or families.entry_for_name(name)


def named_board(name: str) -> Board | None:
    """For a name that a file holds, which must never open a path."""
    found = _named(name)
    return load_board(found) if found else None


def complete(draft: Draft, changes: dict[str, Any], name: str) -> Board:
    """Number the vertices, fill in what is missing, and note both."""
    if not draft.edges:
        raise TangledError("there are no edges: list one pair of vertices a line")
    notes = list(draft.notes)
    ids, edges = _numbered(draft, notes)
    labels = _labels(draft, ids, notes)
    settings = _resolve(draft.settings, ids, labels) | _resolve(changes, labels, ids)
    try:  # the graph is checked before distances are measured on it
        board = Board(len(ids), edges, 0, 1, 0, 1, draft.name or name, labels)
    except TangledError as error:
        raise TangledError(f"{error}{draft.hint and f' ({draft.hint})'}") from None
    owners = _farthest_owners(board, settings.get("red"), settings.get("blue"))
    assumed: dict[str, Any] = {
        key: value for key, value in (owners | _DEFAULTS).items() if key not in settings
    }
    renumbered = ids != tuple(map(str, range(len(ids))))
    if renumbered:
        numbers = (f"{label} is {number}" for number, label in enumerate(labels))
        notes.append(f"vertex numbers: {', '.join(numbers)}")
    if renumbered or edges != board.edges:
        order = ", ".join(f"{labels[first]}-{labels[second]}" for first, second in board.edges)
        notes.append(f"states list the edges in this order: {order}")
    if assumed:
        shown = [f"{k} {labels[int(v)] if k in owners else f'{v:g}'}" for k, v in assumed.items()]
        notes.append(f"not given, so by default: {', '.join(shown)}")
    other = () if ids == labels else ids
    return dataclasses.replace(board, notes=tuple(notes), ids=other, **settings, **assumed)


def graph_of(draft: Draft) -> tuple[tuple[str, ...], tuple, dict[str, Any]]:
    """The vertices' names, the edges, and the settings that it states, be it a board or not."""
    ids, edges = _numbered(draft, [])
    labels = _labels(draft, ids, [])
    return labels, edges, _resolve(draft.settings, ids, labels)


def _numbered(draft: Draft, notes: list[str]) -> tuple[tuple[str, ...], tuple]:
    """The vertices' ids in their order, and the edges by those numbers."""
    pairs = [(written(first), written(second)) for first, second in draft.edges]
    used = [*dict.fromkeys(name for pair in pairs for name in pair)]
    if len(used) > 2 * MOST_VERTICES:
        raise TangledError(f"it is over the limit of {MOST_VERTICES:,} vertices: use fewer")
    listed = [*map(written, draft.vertices)] if isinstance(draft.vertices, list) else None
    meant = _one_spelling(pairs, used, listed or [])
    if merged := [f"{name} is {own}" for name, own in meant.items() if name != own]:
        notes.append(f"other spellings of one vertex: {listing(merged)}")
    names = {*meant.values()}
    if listed is None and draft.vertices is not None:
        _check_count(draft.vertices, len(names))
    if listed is not None and (strangers := {meant[name] for name in used} - {*listed}):
        raise TangledError(f"an edge uses vertex {min(strangers)}, which is not listed: add it")
    if len(names) == 1:
        raise TangledError(f"the edge {used[0]}-{used[0]} is a self-loop: remove it")
    number = {name: place for place, name in enumerate(in_natural_order(names))}
    return tuple(number), tuple((number[meant[u]], number[meant[v]]) for u, v in pairs)


def _one_spelling(
    pairs: list[tuple[str, str]], used: list[str], listed: list[str]
) -> dict[str, str]:
    """`A` is `a`, unless both are listed as vertices, or an edge joins them."""
    first: dict[str, str] = {}
    meant = {name: first.setdefault(name_key(name), name) for name in [*listed, *used]}
    if any(u != v and meant[u] == meant[v] for u, v in pairs):
        return {name: name for name in meant}
    return meant | {name: name for name in listed}


def _check_count(declared: Any, used: int) -> None:
    require_count("vertices", declared, least=2)
    if declared > used:
        raise TangledError(
            f"the board is disconnected: it has {declared} vertices, but its edges touch only "
            f"{used}; add edges, or correct the count"
        )
    if declared < used:
        raise TangledError(f"the edges use {used} vertices, not {declared}: correct one")


def _labels(draft: Draft, ids: tuple[str, ...], notes: list[str]) -> tuple[str, ...]:
    by_id = {written(vertex): written(label) for vertex, label in draft.labels.items()}
    if not by_id:
        return ids
    if {*by_id} != {*ids} or len({*by_id.values()}) < len(ids):
        raise TangledError("labels must give one name of its own to each vertex, from 0 upward")
    # An option such as --red takes a file's ids too, so no label may be another vertex's id.
    if isinstance(draft.vertices, list) and any(
        by_id[id] in by_id and by_id[id] != id for id in ids
    ):
        notes.append("some labels are other vertices' ids, so all go by their ids")
        return ids
    return tuple(by_id[id] for id in ids)


def _resolve(settings: dict[str, Any], *namings: tuple[str, ...]) -> dict[str, Any]:
    """Settings as numbers."""
    resolved = {}
    for name, value in settings.items():
        if name in ("red", "blue"):
            value = find_vertex(value, f"{name}'s", *namings)
        parse = parse_time if name == "anneal_ns" else parse_number
        resolved[name] = parse(value, name) if isinstance(value, str) else value
    return resolved


def _farthest_owners(board: Board, red: int | None, blue: int | None) -> dict[str, float]:
    """The first pair at the greatest distance, among those that agree with what is given."""
    distances = dict(nx.all_pairs_shortest_path_length(board.graph.network()))
    reds, blues = (range(board.vertices) if given is None else [given] for given in (red, blue))
    pair = max(((r, b) for r in reds for b in blues), key=lambda p: distances[p[0]][p[1]])
    return {"red": pair[0], "blue": pair[1]}
