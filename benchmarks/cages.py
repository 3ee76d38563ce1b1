"""How the cost of a state grows with a fullerene's edges. Alone, it prints a cage's XYZ file."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
from cases import dense_states
from scipy.optimize import least_squares
from timing import Row, race

import tangled
from tangled.learn.inference import NetworkEvaluator
from tangled.learn.networks import Architecture, Network
from tangled.learn.presets import preset

SIZES = 60, 70, 90, 130, 180
_BOND = 1.43  # in angstroms


def cage_xyz(atoms):
    """The buckyball, lengthened by belts of ten atoms, and relaxed with springs."""
    belts = atoms // 10 - 2
    graph = nx.Graph()
    for belt, place in np.ndindex(belts, 10):
        graph.add_edge((belt, place), (belt, (place + (-1) ** (place + belt + 1)) % 10))
        graph.add_edges_from([((belt, place), (belt - 1, place))] * (belt > 0))
    starts = {(belt, place): (3.5, place, 1.2 * belt) for belt, place in graph}
    for belt, way in (0, -1), (belts - 1, 1):
        for place in range(belt % 2, 10, 2):
            spoke, top = (belt + way, place), (belt + 2 * way, place)
            graph.add_edges_from((spoke, (belt, (place + step) % 10)) for step in (0, 1))
            graph.add_edges_from([(spoke, top), (top, (top[0], (place + 2) % 10))])
            starts[spoke] = 2.4, place + 0.5, 1.2 * belt + 0.8 * way
            starts[top] = 1.2, place + 0.5, 1.2 * belt + 1.5 * way
    order = sorted(graph)
    radius, turn, height = np.array([starts[atom] for atom in order]).T
    first = np.column_stack(
        [radius * np.cos(turn * np.pi / 5), radius * np.sin(turn * np.pi / 5), height]
    )
    steps = nx.floyd_warshall_numpy(graph, order)
    pairs = np.nonzero(np.triu((steps == 1) | (steps == 2)))
    lengths = np.where(steps[pairs] == 1, _BOND, 1.7 * _BOND)

    def strains(flat):
        places = flat.reshape(-1, 3)
        spans = np.linalg.norm(places[pairs[0]] - places[pairs[1]], axis=1)
        return (spans - lengths) / steps[pairs] ** 2

    places = least_squares(strains, first.ravel(), max_nfev=15).x.reshape(-1, 3)
    lines = [f"C {x:9.4f} {y:9.4f} {z:9.4f}" for x, y, z in places - places.mean(axis=0)]
    return "\n".join([str(atoms), f"C{atoms}, a spring model's geometry, in angstroms", *lines, ""])


def cage(atoms):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"c{atoms}.xyz")
        path.write_text(cage_xyz(atoms))
        return tangled.load_board(path, epsilon=0)


def judging(adjudicator, board):
    judge, states = tangled.make_adjudicator(board, adjudicator), dense_states(board, 40)
    return lambda: len(judge.scores_of(states))


def at_its_limit(board):
    """All purple: so many ground states that the surrogate's search is cut short."""
    judge = tangled.make_adjudicator(board, "surrogate")
    return lambda: len(judge.scores_of(np.full((4, len(board.edges)), 3)))


def network_calls(name, board):
    game, settings = tangled.Game(board), preset(name, large_board=True)
    shape = Architecture.fitting(game, settings.model)
    network, states = Network(shape), game.initial(256)
    game.colors(states)[:, ::2] = dense_states(board, len(states))[:, ::2]
    evaluator = NetworkEvaluator(game, shape, network.weights())
    return lambda: len(evaluator.infer(states))


def rows():
    boards = [cage(atoms) for atoms in SIZES]
    edges = [len(board.edges) for board in boards]
    works = {name: partial(judging, name) for name in ("surrogate", "sa")}
    works["surrogate, all purple"] = at_its_limit
    works |= {f"{name} network": partial(network_calls, name) for name in ("invariant", "graph")}
    for name, work in works.items():
        jobs = [work(board) for board in boards]
        jobs[0]()
        times = 1000 / np.array(race(*jobs))
        power = np.polyfit(np.log(edges), np.log(times), 1)[0]
        each = f"{', '.join(f'{time:.3g}' for time in times)} ms"
        label = f"{name}: C{', '.join(map(str, SIZES))}"
        yield Row(label, each, "", f"edges to the power {power:.2f}")


if __name__ == "__main__":
    print(cage_xyz(int(sys.argv[1])), end="")
