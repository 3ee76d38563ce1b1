"""The formats that networkx reads: GraphML, GEXF, GML, Pajek and graph6."""

import io
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from xml.etree import ElementTree

import networkx as nx

from tangled.core.errors import TangledError
from tangled.game.board import MOST_VERTICES
from tangled.game.formats.drafts import Draft, from_networkx, require_few_edges
from tangled.io.rows import COMMENT_MARK

_GEXF = "http://www.gexf.net/1.2draft"


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    try:
        yield
    except TangledError:
        raise
    except Exception as error:  # the parsers raise many kinds
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise TangledError(f"this is not valid {kind} ({cause}): correct that") from None


def _require_few_vertices(count: int) -> None:
    if count > MOST_VERTICES:
        raise TangledError(f"it is over the limit of {MOST_VERTICES:,} vertices: use fewer")


def _count_first(contents: str, edge: str, vertex: str) -> None:
    """The parsers would take a long time over a graph that is then refused."""
    require_few_edges(len(re.findall(edge, contents)))
    _require_few_vertices(len(re.findall(vertex, contents)))


def _tree(contents: str, namespace: str) -> ElementTree.Element:
    """Put in `namespace`, whichever version the file names."""
    _count_first(contents, r"<edge\s", r"<node\s")
    # The text is already decoded, and an editor may have left a wrong encoding in its declaration.
    root = ElementTree.fromstring(re.sub(r"(?s)^.*?(<\?xml.*?\?>|(?=<))", "", contents, count=1))
    own = root.tag[: root.tag.find("}") + 1]
    for element in root.iter():
        if element.tag[: element.tag.find("}") + 1] == own:
            element.tag = f"{{{namespace}}}{element.tag.removeprefix(own)}"
    if (count := len(root.findall("{*}graph"))) != 1:
        raise TangledError(f"there are {count} graphs here: keep one in each file")
    for edge in root.iterfind(".//{*}edge"):
        if missing := {"source", "target"} - {*edge.attrib}:
            raise TangledError(f"the edge {edge.attrib} lacks its {min(missing)}: add it")
    return root


def _one_direction(root: ElementTree.Element, default: str, own: str, directed: str) -> None:
    """networkx refuses a graph in which only some edges are directed."""
    stated = [edge.attrib.pop(own, "") for edge in root.iterfind(".//{*}edge")]
    for graph in root.iterfind("{*}graph"):
        if directed in stated:
            graph.set(default, "directed")


def read_graphml(contents: str) -> Draft:
    with _parsing("GraphML"):
        root = _tree(contents, nx.GraphMLReader.NS_GRAPHML)
        _one_direction(root, "edgedefault", "directed", "true")
        for key in root.iterfind("{*}key"):  # programs spell types and values in many ways
            key.set("attr.type", "string")
            key.set("attr.name", key.get("attr.name", key.get("id", "")))
        for graph in root.iterfind("{*}graph"):
            for part in graph.iterfind(".//{*}port/.."):
                part[:] = [each for each in part if not each.tag.endswith("}port")]
            _flatten(graph)
        found = nx.parse_graphml(ElementTree.tostring(root), force_multigraph=True)
    for node in root.iterfind(".//{*}node"):  # networkx misses the labels of yEd Live
        if label := node.findtext(".//{*}Label.Text"):
            found.nodes[node.get("id")]["label"] = label
    return from_networkx(found)


def _flatten(graph: ElementTree.Element) -> None:
    """networkx drops most graphs inside nodes. A node that only frames others is no vertex."""
    nodes, edges = graph.findall(".//{*}node"), graph.findall(".//{*}edge")
    others = graph.findall("{*}data") + graph.findall(".//{*}hyperedge")
    ends = {edge.get(end) for edge in edges for end in ("source", "target")}
    kept = [node for node in nodes if node.get("id") in ends or node.find("{*}graph") is None]
    for node in kept:
        node[:] = [each for each in node if not each.tag.endswith("}graph")]
        node.attrib.pop("yfiles.foldertype", None)
    graph[:] = others + kept + edges


def read_gexf(contents: str) -> Draft:
    with _parsing("GEXF"):
        root = _tree(contents, _GEXF)
        _one_direction(root, "defaultedgetype", "type", "directed")
        for key in root.iterfind(".//{*}attribute"):
            key.set("type", "string")
        return from_networkx(nx.read_gexf(io.BytesIO(ElementTree.tostring(root))))


def read_gml(contents: str) -> Draft:
    _count_first(contents, r"\bedge\s*\[", r"\bnode\s*\[")
    with _parsing("GML"):
        escaped = contents.encode("ascii", "xmlcharrefreplace").decode()
        # Otherwise networkx refuses a repeated edge, and names it by its place in the file.
        escaped = re.sub(
            r"\bgraph\s*\[(\s*multigraph 1)?", "graph [ multigraph 1 ", escaped, count=1
        )
        graph = nx.parse_gml(escaped, label="id")
    labels = nx.get_node_attributes(graph, "label")
    if len({*map(str, labels.values())}) == len(graph):  # its ids only number the entries
        graph = nx.relabel_nodes(graph, {node: str(label) for node, label in labels.items()})
    return from_networkx(graph)


def read_pajek(contents: str) -> Draft:
    """networkx knows a vertex by its label, so it gets the numbers alone."""
    with _parsing("Pajek"):
        text = re.sub(r"(?im)^\s*(%|\*network\b).*$", "", contents.replace("\r", "\n"))
        sections = [
            [line.strip() for line in f"*{each}".splitlines() if line.strip()]
            for each in re.split(r"(?m)^\s*\*", text)[1:]
        ]
        (heading, *listed), *others = sections
        if not heading.lower().startswith("*vertices"):
            raise TangledError("it must start with *Vertices: correct that")
        _require_few_vertices(count := int(heading.split()[1]))
        if len(others := [each for each in others if each[1:]]) > 1:
            raise TangledError("it has several sections of edges: save it as GraphML")
        if others and not re.match(r"(?i)\*(edges|arcs|matrix)\b", others[0][0]):
            raise TangledError(f"{others[0][0].split()[0]} is not read: save it as GraphML")
        vertices = [*map(shlex.split, listed)]
        ids = [words[0] for words in vertices]
        ids = ids if len(ids) == count else [*map(str, range(1, count + 1))]
        lines = [f"*Vertices {count}", *(f"{id} {id}" for id in ids), *chain(*others)]
        graph = nx.parse_pajek(lines)
        labels = {words[0]: words[1] for words in vertices if words[1:]}
    if len({*labels.values()}) == len(graph):  # its ids only number the entries
        return from_networkx(nx.relabel_nodes(graph, labels))
    nx.set_node_attributes(graph, labels, "label")
    return from_networkx(graph)


def read_graph6(contents: str) -> Draft:
    lines = [line for line in contents.split() if not COMMENT_MARK.match(line)]
    if len(lines) != 1:
        raise TangledError(f"there are {len(lines):,} graphs here: keep one in each file")
    with _parsing("graph6"):
        code = re.sub(r"^>>\w+<<", "", lines[0]).encode("ascii")
        sparse, body = code.startswith(b":"), [byte - 63 for byte in code.removeprefix(b":")]
        _require_few_vertices(nx.readwrite.graph6.data_to_n(body[:8])[0])
        require_few_edges(len(body) // 4 if sparse else sum(map(int.bit_count, body)))
        return from_networkx((nx.from_sparse6_bytes if sparse else nx.from_graph6_bytes)(code))
