"""The board ids and game-state dictionaries of snowdrop-tangled-game-engine, the author's own."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

from tangled.core.errors import TangledError, require_count, unknown
from tangled.game.board import Board, boards

_NAMED = {2: "k3", 5: "petersen", 11: "p3", 12: "moser", 18: "prism", 19: "barbell"}
_NAMED |= {20: "diamond", 24: "c60-snowdrop"}
# The engine has these too, but no draw boundary or anneal time for them. Red owns vertex 0.
_UNNAMED = {
    1: ([(0, 1)], 1),
    3: (list(combinations(range(4), 2)), 2),
    4: ([(n, (n + 1) % 6) for n in range(6)], 3),
}


def _entries() -> dict[int, dict[str, Any]]:
    named = {board.name: board for board in boards()}
    found = {n: {"edges": edges, "red": 0, "blue": blue} for n, (edges, blue) in _UNNAMED.items()}
    for number, name in _NAMED.items():
        board = replace(named[name], blue=1) if name == "k3" else named[name]  # the paper's is 2
        found[number] = board.identity | {"name": name}
    return {number: {"name": f"snowdrop:{number}"} | found[number] for number in sorted(found)}


def entry_for_id(number: str) -> dict[str, Any]:
    """The engine's board with this `graph_id`, shaped like a board file."""
    entries = {str(key): entry for key, entry in _entries().items()}
    if number.strip() not in entries:
        raise unknown("snowdrop id", number, entries)
    return entries[number.strip()]


def graph_id(edges: Any) -> int:
    """The engine's id for a graph with these numbered edges, or 0 if it has none."""
    wanted = set(map(frozenset, edges))
    known = (n for n, entry in _entries().items() if set(map(frozenset, entry["edges"])) == wanted)
    return next(known, 0)


def is_game_state(source: Any) -> bool:
    return isinstance(source, Mapping) and "num_nodes" in source


def _edges(state: Mapping[str, Any]) -> list[tuple[int, int, int]]:
    edges = state.get("edges")
    if not isinstance(edges, list | tuple) or not all(
        isinstance(edge, list | tuple) and len(edge) == 3 for edge in edges
    ):
        raise TangledError("a game state's `edges` must list [vertex, vertex, color] for each edge")
    for first, second, color in edges:
        require_count("an edge's vertex", first, least=0)
        require_count("an edge's vertex", second, least=0)
        require_count("an edge's color", color, least=0, most=3)
    return [(int(min(u, v)), int(max(u, v)), int(color)) for u, v, color in edges]


def _owners(state: Mapping[str, Any]) -> tuple[int, int]:
    for key in ("player1_node", "player2_node"):
        require_count(f"a game state's {key}", state.get(key), least=0)
    return state["player1_node"], state["player2_node"]


def entry_for_state(state: Mapping[str, Any]) -> dict[str, Any]:
    """The board of a game state. A graph that the engine knows brings its boundary and time."""
    pairs, (red, blue) = sorted(edge[:2] for edge in _edges(state)), _owners(state)
    known = _entries().get(graph_id(pairs), {})
    return known | {"vertices": state["num_nodes"], "edges": pairs, "red": red, "blue": blue}


def digits_of(state: Mapping[str, Any], board: Board) -> str:
    """A game state's colors in the order of `board`, whatever its own order."""
    edges = sorted(_edges(state))
    if tuple(edge[:2] for edge in edges) != board.edges:
        raise TangledError(f"this game state is not on {board.name}: load it as the board")
    if _owners(state) != (board.red, board.blue):
        raise TangledError(
            f"this game state's players own vertices {_owners(state)}, but those of {board.name} "
            f"own {board.red, board.blue}: load the state as the board, or set red and blue"
        )
    return "".join(str(color) for _, _, color in edges)


def empty_state(board: Board) -> dict[str, Any]:
    """The part of a game state that no move changes."""
    return {
        "num_nodes": board.vertices,
        "graph_id": graph_id(board.edges),
        "player1_id": "red",
        "player2_id": "blue",
        "player1_node": board.red,
        "player2_node": board.blue,
    }


def progress(board: Board, colors: list[int]) -> dict[str, Any]:
    """The rest of a game state."""
    edges = [(u, v, color) for (u, v), color in zip(board.edges, colors, strict=True)]
    turns = sum(map(bool, colors))
    return {"edges": edges, "turn_count": turns, "current_player_index": 1 + turns % 2}
