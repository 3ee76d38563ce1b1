"""Graphs as lists of edges: in a table, with dashes, or as Python prints them."""

import ast
import re
from collections import Counter
from functools import partial
from itertools import repeat

import networkx as nx

from tangled.core.errors import TangledError
from tangled.game.formats.drafts import DIRECTIONS_NOTE, WEIGHTS_NOTE, Draft
from tangled.game.formats.vertex_names import name_key, whole_number
from tangled.io.numerals import as_number
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import Sheet, heading_key, read_table

_VERTEX = r"(node|vertex|qubit|spin|atom|site|end|endpoint)"
_HEADINGS = {
    "first": rf"{_VERTEX}?(source|src|from|start|tail|first|u|i){_VERTEX}?(id)?|{_VERTEX}[a1]|v1|a",
    "second": rf"{_VERTEX}?(target|dst|dest|destination|to|end|head|second|v|j){_VERTEX}?(id)?"
    rf"|{_VERTEX}[b2]|v2|b",
}
# Of a column before the vertices. pandas leaves its index without a heading.
_NO_VERTEX = r"(edge|bond|link|row)?(id|index|idx|no|nr|num|number|name|label|key|weight|coupling)?"
_ARROW = r"<->|<-->|-->|->|---?|[\u2013\u2014\u2192\u2194]|(?<=\s)-(?=\s)"
_MOST_TITLES = 10
_IS_HEADER = "if it is a header, say so with --header"


def edge_rows(contents: str) -> tuple[list[Row], list[str]]:
    """A row for each edge, however they are written, and notes."""
    if printed := _printed(contents):
        return printed, []
    rows = split_rows(re.sub(r"(?m)^\s*[(\[]([^()\[\]]*)[)\]],?\s*$", r"\1", contents))
    lines = contents.splitlines()
    if not (arrow := _arrow_in([row for row in rows if not row.marked])):
        return rows, []
    found = [each for row in rows for each in _linked(row, lines[row.line - 1], arrow)]
    return found, [DIRECTIONS_NOTE] * bool(re.search(r"(?<![<-])-+>|\u2192", contents))


def _arrow_in(rows: list[Row]) -> str | None:
    """The pattern of what stands between two vertices, if the last row is written `a -- b`."""
    last = rows[-1].cells if rows else []
    # Two cells are two names, such as a-1 and b-1.
    are_pairs = len(rows) > 1 and all(len(row.cells) == 2 for row in rows[-9:])
    if are_pairs and all(re.search(r"[\w{]", cell) for cell in last):
        return None
    hyphens_join = not are_pairs and all("-" in cell[1:] for cell in last)
    arrow = _ARROW + r"|(?<=\w)-(?=\w)" * hyphens_join
    only_later = any(re.search(arrow, cell) for cell in last[2:])  # as in a remark
    return arrow if re.search(arrow, " ".join(last[:2] if only_later else last)) else None


def _linked(row: Row, line: str, arrow: str) -> list[Row]:
    """The edges in a line such as `a -- b -- c; c -- d`."""
    if row.marked or not re.search(arrow, line):
        return [row]
    joined = re.sub(rf"\s*(?:{arrow})\s*", "\0", re.split(r"\s#", line)[0].strip())
    by_space = all("\0" in word for word in joined.split())
    chains = [
        each.split("\0")
        for each in re.split(r"[,;\s]+" if by_space else "[,;]", joined)
        if each.strip()
    ]
    names = [[name.strip(' \t"') for name in chain] for chain in chains]
    return [
        Row(row.line, chain[at : at + 2]) for chain in names for at in range(max(len(chain) - 1, 1))
    ]


def _printed(contents: str) -> list[Row]:
    """From `[(0, 1), (1, 2)]`, perhaps after `edges =` or inside `EdgeView()`."""
    literal = re.fullmatch(r"\s*(?:\w+\s*=\s*)?(?:\w+(?=\())?([(\[{].*[)\]}],?)\s*", contents, re.S)
    try:
        edges = ast.literal_eval(literal[1]) if literal else None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return []
    if not isinstance(edges, list | tuple | set) or not all(
        isinstance(e, tuple | list) for e in edges
    ):
        return []
    return [Row(1, [*map(str, edge)]) for edge in edges]


def read_edges(rows: list[Row], header: bool | None) -> Draft:
    """`header` says whether the first row is one. By default, the rows must show it."""
    known = {name_key(cell) for row in rows if not row.marked for cell in row.cells[:2]}
    table = read_table(
        rows,
        _HEADINGS,
        first_data=_first_edge if header is None else partial(_declared_start, header),
        is_data=lambda row: _joins_the_rest(row, known),
        is_header=lambda row, below: header is not False and _is_header(row, below),
    )
    if not table.by_heading and len(table.headings) > 2:
        first, second = (re.fullmatch(_NO_VERTEX, heading_key(x)) for x in table.headings[:2])
        if first and not second:
            table.places = {"first": 1, "second": 2}
    notes: list[str] = []
    hint = ""
    if header is None and not table.by_heading and len(table.rows) > 1:
        notes, hint = _settle_first_row(table)
    edges = _edges(table)
    notes += table.notes()
    after = max(table.places.values()) + 1
    extra = (cell for row in table.rows for cell in row.cells[after:])
    if any(as_number(cell) is not None or "weight" in cell for cell in extra):
        notes.append(WEIGHTS_NOTE)
    keys = [(name_key(first), name_key(second)) for first, second in edges]
    if len(keys) > 1 and len({*keys}) == len(keys) and {*keys} == {key[::-1] for key in keys}:
        edges = [*dict(zip(map(frozenset, keys), edges, strict=True)).values()]
        notes.append("every edge is listed both ways, and counts once")
    return Draft(edges, notes=notes, hint=hint)


def _joins_the_rest(row: Row, known: set[str]) -> bool:
    """For a row that starts with #: only named vertices may."""
    named = not all(whole_number(name) is not None for name in known)
    reused = name_key(row.cell(0)) in known
    return (
        named
        and len(row.cells) > 1
        and (reused or (len(row.cells) == 2 and name_key(row.cell(1)) in known))
    )


def has_header(rows: list[Row]) -> bool:
    """Whether one of the first rows names both ends of an edge."""
    return any(
        all(any(re.fullmatch(end, heading_key(x)) for x in row.cells) for end in _HEADINGS.values())
        and _is_header(row, rows[place:])
        for place, row in enumerate(rows[:_MOST_TITLES], 1)
    )


def _is_header(row: Row, below: list[Row]) -> bool:
    """Vertices may be called u and v, but a heading is not used again."""
    below = [each for each in below if each.cells != row.cells]
    if {"a", "b"} & {*map(heading_key, row.cells)}:  # these are common names of vertices too
        used = {cell.casefold() for each in below for cell in each.cells}
        if len(row.cells) < 3 or not below or any(map(_could_be_data, row.cells, repeat(used))):
            return False
    places = [
        at
        for at, cell in enumerate(row.cells)
        if re.fullmatch("|".join(_HEADINGS.values()), heading_key(cell))
    ]
    names = {each.cell(at).casefold() for each in below for at in places}
    fits = max(places) <= max((len(each.cells) for each in below), default=len(row.cells))
    return fits and not any(row.cell(at).casefold() in names for at in places)


def _could_be_data(cell: str, used: set[str]) -> bool:
    return cell.casefold() in used or as_number(cell) is not None


def _declared_start(header: bool, rows: list[Row]) -> int:
    first = next((at for at, row in enumerate(rows) if len(row.cells) > 1), len(rows))
    return first + header


def _is_numeric(row: Row, places: tuple[int, ...] = (0, 1)) -> bool:
    return all(as_number(row.cell(place)) is not None for place in places)


def _first_edge(rows: list[Row]) -> int:
    """How many rows are titles, or a header in other words than the usual ones."""
    for index, row in enumerate(rows[:-1]):
        if len(row.cells) > 2 and not row.cells[0] and rows[index + 1].cells[0]:
            return index + 1
    start = next((index for index, row in enumerate(rows) if _is_numeric(row)), len(rows))
    if start < len(rows) and all(map(_is_numeric, rows[start:])):
        # Words above numbers are edges only where they are used again, and joined to a number.
        pairs = [row.cells[:2] for row in rows[:start]]
        uses = Counter(name.casefold() for pair in pairs for name in pair)
        mixed = [pair for pair in pairs if sum(as_number(n) is None for n in pair) == 1]
        words = [n for pair in mixed if len(pair) == 2 for n in pair if as_number(n) is None]
        if not any(uses[word.casefold()] > 1 for word in words):
            return start
    # Above named vertices, a title has another width, and its words are not used again.
    last = {name.casefold(): at for at, row in enumerate(rows) for name in row.cells[:2]}
    for start, row in enumerate(rows[:-1]):
        reused = len(row.cells) > 1 and any(last[n.casefold()] > start for n in row.cells[:2])
        if reused or (len(row.cells) == len(rows[-1].cells) and not _is_numbered_pair(row)):
            return start
    return max(len(rows) - 1, 0)


def _is_numbered_pair(row: Row) -> bool:
    """Such as `City 1,City 2`."""
    pair = f"{heading_key(row.cell(0))} {heading_key(row.cell(1))}"
    return bool(re.fullmatch(r"(\D{3,})(1 \1[2]|a \1b)", pair))


def _settle_first_row(table: Sheet) -> tuple[list[str], str]:
    """Drop a first row that counts vertices and edges. Give notes, and a hint for an error."""
    first, *rest = table.rows
    graph = nx.Graph([(name_key(row.cell(0)), name_key(row.cell(1))) for row in rest])
    ends, line = [name_key(first.cell(place)) for place in (0, 1)], f"line {first.line}"
    counts = [*map(whole_number, first.cells)]
    counts = counts[1:] if len(counts) == 3 and counts[0] == counts[1] else counts  # Matrix Market
    narrower = all(len(row.cells) > len(first.cells) for row in rest)
    if counts in ([len(graph), len(rest)], [len(graph), len(graph.edges)]):
        if not narrower and _is_likely_an_edge(table.rows):
            return [
                f"{line} is read as an edge; if it counts the vertices and edges, use --header"
            ], ""
        table.rows = rest
        return [f"{line} counts the vertices and edges; if it is an edge, use --no-header"], ""
    if narrower and len(rest) > 2 and (counts[0] == len(graph) or counts[-1] == len(rest)):
        raise TangledError(
            f"{line} declares {counts[0]} vertices and {counts[-1]} edges, but {len(graph)} and "
            f"{len(rest)} follow: correct it, or if it is an edge, use --no-header"
        )
    if first.cells == [*map(str, range(len(first.cells)))]:  # pandas numbers its columns
        if graph.has_edge(*ends) and first.cells in (row.cells for row in rest):
            table.rows = rest
            return [f"{line} is read as a header"], ""
        if "0" not in graph:
            return [f"{line} is read as an edge; {_IS_HEADER}"], ""
    return [], "" if {*ends} & {*graph} else f"{line} is read as an edge; {_IS_HEADER}"


def _is_likely_an_edge(rows: list[Row]) -> bool:
    """The first row then leaves a simple, connected graph with no gap in its numbers."""
    pairs = [[whole_number(row.cell(place)) or 0 for place in (0, 1)] for row in rows]
    graph = nx.Graph(pairs)
    simple = len(graph.edges) == len(pairs) and not nx.number_of_selfloops(graph)
    out_of_order = len(pairs) > 3 and pairs[1:] == sorted(pairs[1:]) and pairs[0] > pairs[1]
    whole = max(graph) - min(graph) + 1 == len(graph) and nx.is_connected(graph)
    return simple and whole and not out_of_order and len(rows[0].cells) == len(rows[1].cells)


def _edges(table: Sheet) -> list[tuple[str, str]]:
    edges = [(table.cell(row, "first"), table.cell(row, "second")) for row in table.rows]
    uses = Counter(name.casefold() for edge in edges for name in edge)
    numbers = {name: as_number(name) for name in uses}
    numeric = sum(all(numbers[n.casefold()] is not None for n in e) for e in edges) > len(edges) / 2
    for row, edge in zip(table.rows, edges, strict=True):
        if not all(edge) or any(name.startswith("{") for name in edge):
            raise TangledError(
                f"line {row.line} is not an edge: give two vertices, put # first, or name the "
                "file's --format"
            )
        for name in edge if numeric else ():
            number = numbers[name.casefold()]
            # Among numbers, a word that is used only once is a slip, such as n/a.
            if uses[name.casefold()] == 1 if number is None else not number.is_integer():
                raise TangledError(f"line {row.line} has {name!r} for a vertex: use a whole number")
    return edges
