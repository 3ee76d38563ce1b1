"""What JSON, GraphML, XYZ files and edge lists say about a board, in their own vertex names."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from tangled.core import text
from tangled.core.errors import TangledError, unknown
from tangled.game.formats import snowdrop, xyz

SETTINGS = ("red", "blue", "epsilon", "anneal_ns")
_KEYS = ("vertices", "edges", *SETTINGS, "name", "notes", "description", "snowdrop_id")

_VERTEX = r"(node|vertex|qubit|spin|end|endpoint)"
_HEADINGS = {
    "first": rf"{_VERTEX}?(source|src|from|start|tail|first|u|i){_VERTEX}?(id)?|{_VERTEX}[a1]|v1",
    "second": rf"{_VERTEX}?(target|dst|dest|destination|to|end|head|second|v|j){_VERTEX}?(id)?"
    rf"|{_VERTEX}[b2]|v2",
}


@dataclass
class Draft:
    """What a source says of a board, before its vertices are numbered."""

    edges: list[tuple[Any, Any]]
    vertices: int | list | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    notes: list[str] = field(default_factory=list)


def read_draft(contents: str) -> Draft:
    """The contents decide the format, whatever the file is called."""
    body = "\n".join(line for _, line in text.content_lines(contents)).strip()
    if re.match(r"<\?xml|<graphml|<!--", body, re.I):
        return _from_graphml(contents)
    if re.match(r"\{|\[\s*[\[\]{]", body):
        try:
            return draft_from_graph(json.loads(body, object_pairs_hook=_unique_keys))
        except (json.JSONDecodeError, RecursionError) as error:
            raise TangledError(f"this is not valid JSON ({error}): correct it") from None
    if xyz.looks_like_xyz(contents):
        atoms, bonds, notes = xyz.read_cage(contents)
        return Draft(bonds, list(range(atoms)), notes=notes)
    # An edge may stand in brackets, as Python prints it.
    return _from_rows(text.split_rows(re.sub(r"(?m)^\s*[(\[](.*)[)\]],?\s*$", r"\1", contents)))


def draft_from_graph(source: Any) -> Draft:
    """From a networkx graph, a JSON-like entry, or a list of edges."""
    if isinstance(source, nx.Graph):
        attributes = {_key(name): value for name, value in source.graph.items()}
        settings = {name: attributes[name] for name in SETTINGS if name in attributes}
        return Draft(list(source.edges()), list(source), settings)
    if isinstance(source, list) and source and all(isinstance(e, Mapping) for e in source):
        source = {str(entry.get("name", place)): entry for place, entry in enumerate(source)}
    if not isinstance(source, Mapping):
        return Draft(_pairs(source))
    if snowdrop.is_game_state(source):
        source = snowdrop.entry_for_state(source)
    if source and all(isinstance(entry, Mapping) for entry in source.values()):
        if len(source) > 1:
            raise TangledError(f"there are {len(source)} boards here: keep one in each file")
        ((name, entry),) = source.items()
        source = {"name": name, **entry}
    entry = {_key(name): value for name, value in source.items() if value is not None}
    for name in entry:
        if name not in _KEYS:
            raise unknown("key", name, _KEYS)
    if "edges" not in entry:
        raise TangledError("the key 'edges' is missing: give a list of pairs of vertices")
    vertices = entry.get("vertices")
    if isinstance(vertices, str | float):
        vertices = text.parse_count(str(vertices), "vertices")
    settings = {name: entry[name] for name in SETTINGS if name in entry}
    return Draft(_pairs(entry["edges"]), vertices, settings, str(entry.get("name", "")))


def _key(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(_key(name) for name, _ in pairs).items():
        if count > 1:
            raise TangledError(f"the key {name!r} is given twice: keep one")
    return dict(pairs)


def _pairs(edges: Any) -> list[tuple[Any, Any]]:
    if isinstance(edges, str) or not np.iterable(edges):
        raise TangledError(f"edges must be a list of pairs of vertices, not {edges!r}")
    pairs = []
    for edge in edges:
        ends = list(edge) if isinstance(edge, list | tuple | np.ndarray) else []
        if len(ends) == 3 and isinstance(ends[2], Mapping):  # networkx's attributes
            ends.pop()
        if len(ends) != 2 or any(end is None or isinstance(end, bool | list) for end in ends):
            raise TangledError(f"the edge {edge!r} is not a pair of vertices: write [0, 1]")
        pairs.append((ends[0], ends[1]))
    return pairs


def _from_graphml(contents: str) -> Draft:
    # The text is already decoded, and an editor may have left a wrong encoding in its declaration.
    contents = re.sub(r"^\s*<\?xml.*?\?>", "", contents, flags=re.S)
    contents = re.sub(r"<graphml\s*>", f'<graphml xmlns="{nx.GraphMLReader.NS_GRAPHML}">', contents)
    try:
        return draft_from_graph(nx.parse_graphml(contents, force_multigraph=True))
    except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
        raise TangledError(f"this is not valid GraphML ({error}): save it again") from None


def _from_rows(rows: list[text.Row]) -> Draft:
    while rows and not any(row.fields[0] for row in rows if row.fields):  # an empty first column
        rows = [text.Row(row.line, row.fields[1:]) for row in rows if row.fields[1:]]
    start, columns = _first_edge(rows)
    skipped, rows = rows[:start], text.rows_below(rows, start - 1) if start else rows
    numeric = sum(_is_numeric(row, columns) for row in rows) > len(rows) / 2
    uses = Counter(text.cell(row, column).casefold() for row in rows for column in columns)
    edges = []
    for row in rows:
        first, second = (text.cell(row, column) for column in columns)
        if not first or not second:
            raise TangledError(f"line {row.line} is not an edge: give two vertices, or put # first")
        for name in (first, second) if numeric else ():
            number = text.as_number(name)
            # Among numbers, a word that is used only once is a slip, such as n/a.
            if uses[name.casefold()] == 1 if number is None else not number.is_integer():
                raise TangledError(f"line {row.line} has {name!r} for a vertex: use a whole number")
        edges.append((first, second))
    lines = ", ".join(str(row.line) for row in skipped)
    return Draft(edges, notes=[f"read as a title or header: line {lines}"] if skipped else [])


def _is_numeric(row: text.Row, columns: tuple[int, int] = (0, 1)) -> bool:
    return all(text.as_number(text.cell(row, column)) is not None for column in columns)


def _first_edge(rows: list[text.Row]) -> tuple[int, tuple[int, int]]:
    """How many rows are title or header, and which columns hold the vertices."""
    if found := text.find_header(rows, _HEADINGS):
        header, places = found
        columns = places["first"], places["second"]
        below = {
            text.cell(row, column).casefold()
            for row in text.rows_below(rows, header)
            for column in columns
        }
        # Vertices may be called u and v; a heading is not used again.
        if not any(rows[header].fields[column].casefold() in below for column in columns):
            return header + 1, columns
    for index, row in enumerate(rows[:-1]):
        if len(row.fields) > 2 and not row.fields[0] and rows[index + 1].fields[:1] != [""]:
            return index + 1, (1, 2)  # pandas leaves its index column without a heading
    start = next((index for index, row in enumerate(rows) if _is_numeric(row)), len(rows))
    if start < len(rows) and all(map(_is_numeric, rows[start:])):
        # Words above numbers are edges only where they are used again, and joined to a number.
        pairs = [row.fields[:2] for row in rows[:start]]
        uses = Counter(name.casefold() for pair in pairs for name in pair)
        mixed = [pair for pair in pairs if sum(text.as_number(n) is None for n in pair) == 1]
        words = [n for pair in mixed if len(pair) == 2 for n in pair if text.as_number(n) is None]
        if not any(uses[word.casefold()] > 1 for word in words):
            return start, (0, 1)
    # Above named vertices, a title is a row of another width whose words are not used again.
    for start, row in enumerate(rows[:-1]):
        names = {name.casefold() for later in rows[start + 1 :] for name in later.fields[:2]}
        reused = len(row.fields) > 1 and names.intersection(map(str.casefold, row.fields[:2]))
        if reused or len(row.fields) == len(rows[-1].fields):
            return start, (0, 1)
    return max(len(rows) - 1, 0), (0, 1)
