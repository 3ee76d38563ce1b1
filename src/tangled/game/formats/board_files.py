"""Boards from names, files and graphs."""

import dataclasses
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import networkx as nx

from tangled.core import text
from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError, require_count, unknown
from tangled.game.board import Board, boards
from tangled.game.formats import families, snowdrop
from tangled.game.formats.graph_formats import SETTINGS, Draft, draft_from_graph, read_draft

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
) -> Board:
    """Read a board, and perhaps change its settings.

    Args:
        source: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        red: Red's vertex, by the source's own name for it.
        blue: Blue's vertex.
        epsilon: The draw boundary.
        anneal_ns: The anneal time in nanoseconds.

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
        return (
            dataclasses.replace(source, **_resolve(changes, source.labels)) if changes else source
        )
    if not isinstance(source, str | os.PathLike):
        return complete(draft_from_graph(source), changes, "board")
    path = Path(source)
    if re.fullmatch(r"[\w-]*", str(source)) and not os.path.lexists(path):
        error = unknown(
            "board", str(source), [*(board.name for board in boards()), *families.GRAPHS]
        )
        raise TangledError(f"{error}, a family such as ring:8, or the path of a file")
    contents = text.read_text(path)
    try:
        return complete(read_draft(contents), changes, path.stem)
    except TangledError as error:
        raise TangledError(f"{path}: {error}") from None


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
    pairs = [(_label(first), _label(second)) for first, second in draft.edges]
    if not pairs:
        raise TangledError("there are no edges: list one pair of vertices a line")
    labels = _ordered_labels({label for pair in pairs for label in pair}, draft.vertices)
    number = {label: place for place, label in enumerate(labels)}
    edges = tuple((number[first], number[second]) for first, second in pairs)
    settings = _resolve(draft.settings | changes, labels)
    # The graph is checked before distances are measured on it.
    board = Board(max(len(labels), 2), edges, 0, 1, 0, 1, draft.name or name, labels)
    owners = _farthest_owners(board, settings.get("red"), settings.get("blue"))
    assumed: dict[str, Any] = {
        key: value for key, value in (owners | _DEFAULTS).items() if key not in settings
    }
    notes = list(draft.notes)
    renumbered = labels != tuple(map(str, range(len(labels))))
    if renumbered:
        notes.append("vertex numbers: " + ", ".join(f"{k} is {n}" for k, n in number.items()))
    if renumbered or edges != board.edges:
        order = ", ".join(f"{labels[first]}-{labels[second]}" for first, second in board.edges)
        notes.append(f"states list the edges in this order: {order}")
    if assumed:
        shown = [f"{k} {labels[int(v)] if k in owners else f'{v:g}'}" for k, v in assumed.items()]
        notes.append(f"not given, so by default: {', '.join(shown)}")
    return dataclasses.replace(board, notes=tuple(notes), **settings, **assumed)


def _label(vertex: object) -> str:
    """One spelling for each vertex: `A` is `a`, and `1.0` is `1`."""
    label = " ".join(str(vertex).casefold().split())
    number = text.as_number(label)
    return str(int(number)) if number is not None and number.is_integer() else label


def _ordered_labels(used: set[str], declared: int | list | None) -> tuple[str, ...]:
    if isinstance(declared, list):
        listed = {_label(vertex) for vertex in declared}
        if strangers := used - listed:
            raise TangledError(f"an edge uses vertex {min(strangers)}, which is not listed: add it")
        used = listed
    elif declared is not None:
        require_count("vertices", declared, least=2)
        if declared > len(used):
            raise TangledError(
                f"the board is disconnected: it has {declared} vertices, but its edges touch only "
                f"{len(used)}; add edges, or correct the count"
            )
        if declared < len(used):
            raise TangledError(f"the edges use {len(used)} vertices, not {declared}: correct one")

    def natural(label: str) -> tuple:
        parts = re.split(r"(^-?[0-9]{1,99}|[0-9]{1,99})", label)
        return [int(part) if place % 2 else part for place, part in enumerate(parts)], label

    return tuple(sorted(used, key=natural))


def find_vertex(labels: tuple[str, ...], name: object, whose: str) -> int:
    if _label(name) not in labels:
        raise TangledError(
            f"{whose} vertex {name} is not on the board: choose one from {labels[0]} to "
            f"{labels[-1]}"
        )
    return labels.index(_label(name))


def _resolve(settings: dict[str, Any], labels: tuple[str, ...]) -> dict[str, Any]:
    """Settings as numbers."""
    resolved = {}
    for name, value in settings.items():
        if name in ("red", "blue"):
            value = find_vertex(labels, value, f"{name}'s")
        resolved[name] = text.parse_number(value, name) if isinstance(value, str) else value
    return resolved


def _farthest_owners(board: Board, red: int | None, blue: int | None) -> dict[str, float]:
    """The first pair at the greatest distance, among those that agree with what is given."""
    distances = dict(nx.all_pairs_shortest_path_length(board.graph.network()))
    reds, blues = (range(board.vertices) if given is None else [given] for given in (red, blue))
    pair = max(((r, b) for r in reds for b in blues), key=lambda p: distances[p[0]][p[1]])
    return {"red": pair[0], "blue": pair[1]}
