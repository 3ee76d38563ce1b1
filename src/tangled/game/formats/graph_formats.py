"""Which format a graph's file has."""

import re
from collections.abc import Callable
from pathlib import PurePath

from tangled.core.errors import TangledError, unknown
from tangled.game.formats import adjacency, edge_lists, graph_markup, graph_objects, xyz
from tangled.game.formats.drafts import MOST_LISTED_EDGES, Draft, require_few_edges
from tangled.io.rows import Row
from tangled.io.sheets import without_comments

MOST_BYTES = 5 * 10**6
_READERS: dict[str, Callable[[str], Draft]] = {
    "json": graph_objects.read_json,
    "graphml": graph_markup.read_graphml,
    "gexf": graph_markup.read_gexf,
    "gml": graph_markup.read_gml,
    "pajek": graph_markup.read_pajek,
    "graph6": graph_markup.read_graph6,
    "dimacs": adjacency.read_dimacs,
    "adjlist": adjacency.read_adjacency_list,
    "xyz": xyz.read_xyz,
}
FORMATS = ("edgelist", "matrix", "metis", *_READERS)
_EXTENSIONS = {"g6": "graph6", "s6": "graph6", "sparse6": "graph6", "col": "dimacs"}
_EXTENSIONS |= {"lst": "adjlist", "adj": "adjlist", "extxyz": "xyz", "net": "pajek"}
# What the start of a file, after its comments, shows for certain.
_SIGNATURES = {
    "gexf": r"(?s)<.*?<?gexf\b",
    "graphml": r"(?i)<\?xml|<graphml|<!",
    "json": r"\{\s*(\"|\}|$)|\[\s*(\[[^\n]*,|\[\s*$|\[\s*\n|\]|\{)",
    "gml": r"(?s)((Creator|Version)\b[^\n]*\s*)*graph\s*\[",
    "pajek": r"(?i)\*(network|vertices)\b",
    "graph6": r">>(graph|sparse)6<<",
    "dimacs": r"(c\b[^\n]*\s*)*p\s+[a-z]+\s+\d+\s+\d+",
}
_OTHERS = {
    r"(?i)(strict\s+)?(di)?graph\b[^\n\[]*\s*\{": "Graphviz's DOT",
    r"PK\x03\x04": "a workbook or an archive",
    r"(?i)dl[\s,]+n\w*\s*=": "UCINET's DL",
    r"(?i)nodedef>": "GUESS's GDF",
    r"LEDA\.GRAPH": "LEDA's format",
    r"(?i)\*(node|tie) data": "NetDraw's VNA",
}
_OTHER_EXTENSIONS = {"sif": "Cytoscape's SIF", "dl": "UCINET's DL", "tgf": "yEd's TGF"}
_SIGNATURE_LENGTH = 20_000


def read_draft(
    contents: str, file_name: str = "", format: str | None = None, header: bool | None = None
) -> Draft:
    """By the `format` given, or else by signature, by extension, or by the shape of its rows."""
    kind = _by_signature(contents) if format is None else _named(format)
    if kind not in ("json", "graphml", "gexf", "gml"):
        require_few_edges(_count_lines(contents) - MOST_LISTED_EDGES // 100)
    kind = kind or _by_extension(contents, PurePath(file_name).suffix[1:].lower())
    if kind in _READERS:
        return _READERS[kind](contents)
    rows, notes = edge_lists.edge_rows(contents)
    require_few_edges(len(rows) - MOST_LISTED_EDGES // 100)
    plain, comments = without_comments(rows)
    draft = None
    if kind in ("matrix", None):
        draft = adjacency.matrix_in(plain, declared=kind == "matrix")
    if draft is None and kind in ("metis", None):
        draft = adjacency.metis_in(plain, declared=kind == "metis")
    if draft:
        draft.notes += comments
        return draft
    could_be_lists = kind is None and header is None and adjacency.could_be_lists(plain)
    could_be_lists = could_be_lists and not edge_lists.has_header(plain)
    if could_be_lists and _are_lists(plain):
        return adjacency.read_adjacency_list(contents)
    draft = edge_lists.read_edges(rows, header)
    draft.notes += notes
    if could_be_lists:
        draft.notes.append("if each line lists a vertex's neighbors, use --format adjlist")
    return draft


def _named(format: str) -> str:
    word = re.sub(r"[\W_]", "", format.lower())
    word = {"adjacencylist": "adjlist", "edges": "edgelist", "nodelink": "json"}.get(word, word)
    if (kind := _EXTENSIONS.get(word, word)) not in FORMATS:
        raise unknown("format", format, FORMATS)
    return kind


def _count_lines(contents: str) -> int:
    return len(re.findall(r"(?m)^[^\w\n]*\w", contents.replace("\r", "\n")))


def _not_read(name: str) -> TangledError:
    return TangledError(f"this is {name}: save the graph as GraphML, or its edges as CSV")


def _by_signature(contents: str) -> str | None:
    start = graph_objects.json_part(contents[:_SIGNATURE_LENGTH]).lstrip()
    for signature, name in _OTHERS.items():
        if re.match(signature, start):
            raise _not_read(name)
    return next((kind for kind, each in _SIGNATURES.items() if re.match(each, start)), None)


def _by_extension(contents: str, extension: str) -> str | None:
    """An edge list may be called anything, so the contents must allow the extension's format."""
    if extension in _OTHER_EXTENSIONS:
        raise _not_read(_OTHER_EXTENSIONS[extension])
    words, lines = contents.split(None, 2), contents[:_SIGNATURE_LENGTH].strip().splitlines()
    named = _EXTENSIONS.get(extension, extension)
    is_code = words and re.fullmatch(r":?[?-~]{2,}", words[0])
    if is_code and (named == "graph6" or len(words) == 1):
        return "graph6"
    if xyz.looks_like_xyz(contents[:_SIGNATURE_LENGTH]):
        return "xyz"
    with_colon = sum(bool(re.match(r"[^:#,;{]+:(\s|$)", line)) for line in lines)
    if named == "adjlist" or with_colon > max(len(lines) / 2, 1):
        return "adjlist"
    if sum(bool(re.match(r"e\s+\d+\s+\d+", line)) for line in lines) > max(len(lines) / 2, 1):
        return "dimacs"
    return named if named in ("edgelist", "metis") else None


def _are_lists(rows: list[Row]) -> bool:
    """For rows that could be lists of neighbors, or edges with further columns."""
    widths = {len(row.cells) for row in rows}
    if adjacency.lists_are_mutual(rows) or (len(widths) > 1 and widths != {2, 3}):
        return True
    if widths == {2, 3} or (len(rows) == 1 and min(widths) > 3):
        raise TangledError(
            "its lines could be edges with weights, or lists of neighbors: say which, with "
            "--format edgelist or --format adjlist"
        )
    return False
