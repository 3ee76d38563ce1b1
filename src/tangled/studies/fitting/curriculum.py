"""The anneals that the shipped model learns from: states of random boards, at random times."""

import time
from functools import cache
from typing import NamedTuple

import networkx as nx
import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.seeding import seed_from
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS
from tangled.game.reference import load_reference
from tangled.physics.exact.coarse import Coarse
from tangled.physics.learned.canonical import Canonical, matrix_of, part_of
from tangled.physics.learned.features import LONGEST_NS, SHORTEST_NS
from tangled.physics.learned.lessons import Lesson, packed
from tangled.physics.schedule import Schedule
from tangled.physics.simulator import Graph, Signs, coupled_parts, graph_of
from tangled.physics.tensor.mps import TensorNetwork
from tangled.studies.fitting.graphs import FAMILIES
from tangled.trials.endgames import endings, greedy_games

_BEYOND = 0.3  # of the range of times on each side, which is then clipped so that its ends get more
_PLAYED = 0.6  # of the states come from Greedy's games, which end more frustrated than random ones
_GRAY_SHARES = 0.0, 0.1, 0.33


class Topic(NamedTuple):
    """One kind of lesson."""

    families: tuple[str, ...]  # one that is named twice is drawn twice as often
    sizes: tuple[int, ...]
    bond: int  # of the tensor network, or 0 for a state vector
    lessons: int  # in one shard
    shards: int


_ALL, _SPARSE = ("cubic", "cage", "cage", "strip", "mixed"), ("cubic", "cage", "cage", "strip")
TOPICS = [
    Topic(("mixed", "mixed", "strip"), (2, 3, 4, 5, 6, 7, 8, 9), 0, 400, 15),
    Topic(_ALL, (8, 10, 11, 12, 12), 0, 400, 30),
    Topic(_ALL, (13, 14, 14), 0, 300, 60),
    Topic(_ALL, (15, 16, 16), 0, 100, 60),
    Topic(_SPARSE, (18,), 0, 30, 60),
    Topic(_SPARSE, (20,), 0, 10, 60),
    Topic(("cubic", "cage", "cage"), (22,), 0, 3, 60),
    Topic(("cage",), (26, 28, 30, 32, 34, 36), 32, 2, 120),
    Topic(("strip",), (24, 32, 40, 48), 24, 1, 30),
    Topic(("cage",), (40, 44, 48), 48, 1, 60),
    Topic(("cage",), (52, 56, 60), 64, 1, 30),
]


class Shard(NamedTuple):
    topic: Topic
    number: int
    schedule: Schedule
    seed: int


def shards(schedule: Schedule, seed: int) -> list[Shard]:
    """In an order in which any first share of them has about that share of each topic."""
    every = [Shard(topic, n, schedule, seed) for topic in TOPICS for n in range(topic.shards)]
    return sorted(every, key=lambda shard: shard.number / shard.topic.shards)


def taught(shard: Shard) -> Arrays:
    """Its lessons, `packed`, and the `seconds` that they took."""
    (families, sizes, bond, count, _), lessons = shard.topic, list[Lesson]()
    generator = np.random.default_rng(
        seed_from("lessons", shard.topic[:4], shard.number, shard.seed)
    )
    held_out, started = _held_out(), time.process_time()
    while len(lessons) < count:
        family, size = FAMILIES[generator.choice(families)], int(generator.choice(sizes))
        network = nx.convert_node_labels_to_integers(family(size, generator))
        if not nx.is_connected(network):
            continue
        graph = Graph(len(network), tuple(sorted(tuple(sorted(edge)) for edge in network.edges)))
        couplings = _largest_part(graph, _state(graph, generator, dense=size > 16))
        keys = _key(_largest_part(graph, -np.ones(len(graph.edges), np.int8))), _key(couplings)
        if len(couplings) > 1 and held_out.isdisjoint(keys):
            share = np.clip(generator.uniform(-_BEYOND, 1 + _BEYOND), 0, 1)
            anneal_ns = round(SHORTEST_NS * (LONGEST_NS / SHORTEST_NS) ** share, 1)
            lessons.append(
                Lesson(couplings, anneal_ns, _annealed(couplings, anneal_ns, bond, shard))
            )
    return packed(lessons) | {"seconds": np.array([time.process_time() - started])}


def _state(graph: Graph, generator: np.random.Generator, dense: bool) -> Signs:
    """Couplings [E]. Many gray edges would break a large board into parts that small ones teach."""
    if len(graph.edges) > 4 and generator.random() < _PLAYED:
        red, blue = generator.choice(graph.vertices, 2, replace=False).tolist()
        board = Board(graph.vertices, graph.edges, red, blue, epsilon=0.05, anneal_ns=LONGEST_NS)
        return COUPLINGS[greedy_games(board, 1, int(generator.integers(2**32)))[1][0]]
    gray, purple = (
        generator.choice(_GRAY_SHARES) / (1 + dense),
        generator.choice([0.1, 0.5, 0.5, 0.9]),
    )
    shares = [gray, (1 - gray) * purple, (1 - gray) * (1 - purple)]
    return generator.choice(np.array([0, 1, -1], np.int8), len(graph.edges), p=shares)


def _annealed(couplings: Signs, anneal_ns: float, bond: int, shard: Shard) -> np.ndarray:
    problem = part_of(couplings).problem
    if bond:
        return TensorNetwork(anneal_ns, shard.schedule).run(problem, bond).moments[:-1, :-1]
    # A short anneal needs the finer grid. Small problems are learned best, and so need it too.
    steps = round((2 if problem.spins <= 16 else 1) * 10 / anneal_ns**0.5)
    found = Coarse(anneal_ns, shard.schedule, max(steps, 3))
    return found.simulate(graph_of(problem), problem.couplings[None]).replicates[0, 0]


def _largest_part(graph: Graph, coupling: Signs) -> Signs:
    parts = [matrix_of(part) for part in coupled_parts(graph, coupling)]
    return max(parts, key=len, default=np.zeros((1, 1), np.int8))


def _key(couplings: Signs) -> bytes:
    return Canonical.of(couplings).key


@cache
def _held_out() -> set[bytes]:
    """The reference set's boards, and the classes of its states and of its games' other endings."""
    found = set()
    for part in {each.board.name: each for each in load_reference().parts}.values():
        graph, states = part.board.graph, np.unique(endings(part.openings), axis=0)
        every = np.vstack([COUPLINGS[states], -np.ones(len(graph.edges), np.int8)])
        found |= {_key(_largest_part(graph, coupling)) for coupling in every}
    return found
