"""A solved game as a graph of positions and moves."""

import json
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.positions import describe_position
from tangled.search.solver import ILLEGAL, Solution
from tangled.store.files import (
    PICTURES,
    path_with_suffix,
    save_figure,
    stamped,
    write_json,
    write_text,
)

_DATA = (".json", ".graphml", ".dot")
_MOST_DRAWN, _MOST_WRITTEN = 400, 40_000


def tree_path(path: str | Path) -> Path:
    return path_with_suffix(path, [*PICTURES, *_DATA])


def require_small_tree(game: Any, root: np.ndarray) -> None:
    if (positions := sum(game.index(root).sizes)) > _MOST_WRITTEN:
        raise TangledError(
            f"this tree is too large to write out, with about {positions:,} positions: choose a "
            "smaller board, or a later position"
        )


def game_tree(solution: Solution, root: np.ndarray, merge: bool) -> Record:
    """Positions that several orders of moves reach appear once, so it is a layered graph."""
    game, names = solution.env, solution.env.move_names()
    require_small_tree(game, root)
    layers = [root[None]]
    while not game.done(layers[-1]).any():
        parents, actions = np.nonzero(game.legal(layers[-1]))
        layers.append(np.unique(game.step(layers[-1][parents], actions), axis=0))
    states = np.concatenate(layers)
    values = solution.values(states)
    number = {state.tobytes(): place for place, state in enumerate(states)}

    def numbers(found: np.ndarray) -> np.ndarray:
        return np.array([number.get(state.tobytes(), -1) for state in found], dtype=int)

    stand_ins = np.arange(len(states))
    for symmetry in game.symmetries() if merge else []:
        images = numbers(symmetry(states, np.zeros((0, game.actions)))[0])
        if images[0] == 0 and (values[images] == values).all():  # a sampler may break a symmetry
            stand_ins = np.minimum(stand_ins, images)
    kept, ids, copies = np.unique(stand_ins, return_inverse=True, return_counts=True)
    depths = np.repeat(np.arange(len(layers)), [len(layer) for layer in layers])
    after = solution.move_values(states[kept])
    parents, actions = np.nonzero(after != ILLEGAL)
    targets = ids[numbers(game.step(states[kept[parents]], actions))]
    best = after[parents, actions] == values[kept[parents]]
    nodes = [
        {
            "id": node,
            "depth": int(depths[at]),
            "value": int(values[at]),
            "copies": int(copies[node]),
        }
        | describe_position(game, states[at])
        for node, at in enumerate(kept)
    ]
    links = [
        {"source": int(source), "target": int(target), "move": names[action], "best": bool(keeps)}
        for source, target, action, keeps in zip(parents, targets, actions, best, strict=True)
    ]
    return {"nodes": nodes, "links": links}


def write_tree(path: Path, tree: Record) -> None:
    suffix = path.suffix.lower()
    if suffix in PICTURES:
        from tangled.views import trees

        if len(tree["nodes"]) > _MOST_DRAWN:
            raise TangledError(
                f"a picture holds at most {_MOST_DRAWN} positions, and this tree has "
                f"{len(tree['nodes']):,}: write it as {', '.join(_DATA)}, or start from a later one"
            )
        save_figure(trees.tree_figure(tree), path)
    elif suffix == ".json":
        write_json(path, stamped("export", tree))
    else:
        write_text(path, (_dot if suffix == ".dot" else _graphml)(tree))


def _graphml(tree: Record) -> str:
    graph = nx.MultiDiGraph(adjudicator=tree["adjudicator"]["name"], rules=tree["rules"])
    for node in tree["nodes"]:
        graph.add_node(node["id"], **{k: v for k, v in node.items() if v is not None and k != "id"})
    for key, link in enumerate(tree["links"]):
        graph.add_edge(link["source"], link["target"], key, move=link["move"], best=link["best"])
    return "\n".join(nx.generate_graphml(graph)) + "\n"


def _dot(tree: Record) -> str:
    title = json.dumps(f"Values for red, judged by {tree['adjudicator']['name']}")
    nodes = [f'{n["id"]} [label="{n["position"]}\\n{n["value"]:+}"]' for n in tree["nodes"]]
    links = [
        f"{link['source']} -> {link['target']} "
        f"[label={link['move']}, style={'solid' if link['best'] else 'dotted'}]"
        for link in tree["links"]
    ]
    return "\n".join(["digraph {", "rankdir=LR", f"label={title}", *nodes, *links, "}\n"])
