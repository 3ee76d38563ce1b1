"""Seeded anneals of the kinds on which an integrator's error estimate is most easily fooled."""

import networkx as nx
import numpy as np

from tangled.physics.ising import Ising
from tangled.physics.schedule import Schedule, default_schedule

GRAPHS = "star", "wheel", "complete", "biclique", "cubic", "tree", "random", "barbell"
SCHEDULES = "usual", "usual", "usual", "line", "pause", "quench", "ends in a field", "spike", "any"


def graph(kind, spins, generator):
    seed = int(generator.integers(2**31))
    return {
        "star": lambda: nx.star_graph(spins - 1),
        "wheel": lambda: nx.wheel_graph(spins),
        "complete": lambda: nx.complete_graph(min(spins, 8)),
        "biclique": lambda: nx.complete_bipartite_graph(2, spins - 2),
        "cubic": lambda: nx.random_regular_graph(3, spins + spins % 2, seed),
        "tree": lambda: nx.random_labeled_tree(spins, seed=seed),
        "random": lambda: nx.connected_watts_strogatz_graph(
            spins, 2 + 2 * (spins > 4), 0.5, seed=seed
        ),
        "barbell": lambda: nx.barbell_graph(3, 0),
    }[kind]()


def schedule(kind, generator):
    def between(low, high):
        return generator.uniform(low, high)

    if kind == "usual":
        return default_schedule()
    start, end = [0, between(6, 12), between(0, 0.6)], [1, 0, between(5, 12)]
    early, late, held = between(0.1, 0.4), between(0.5, 0.95), [between(0.5, 3), between(1, 4)]
    sudden = 10 ** between(-4, -2)
    inner = {
        "line": [],
        "pause": [[early, *held], [late, *held]],
        "quench": [[early, *held], [late, *held], [late + sudden, *end[1:]]],
        "ends in a field": [[early, *held]][: generator.integers(2)],
        "spike": [
            [early, *held],
            [0.45, 0, 6],
            [late - sudden, 0, 8],
            [late, 12, 8],
            [late + sudden, 0, 8],
        ],
        "any": [
            [s, between(0, 6), between(0, 6)] for s in generator.random(generator.integers(1, 5))
        ],
    }[kind]
    if kind == "ends in a field":
        end[1] = 10 ** between(-1.5, 0.7)
    return Schedule(np.array([start, *inner, end]))


def hard_anneal(seed, most_spins=10):
    """A problem, its schedule and its time in ns, and words that say what kind it is."""
    generator = np.random.default_rng(seed)
    shape, course = generator.choice(GRAPHS), generator.choice(SCHEDULES)
    network = graph(shape, int(generator.integers(4, most_spins + 1)), generator)
    bonds, fields = np.array(network.edges), np.zeros(len(network))
    strengths = generator.choice(["signs", "signs", "one sign", "real", "fields"])
    couplings = generator.choice([-1.0, 1.0], 1 if strengths == "one sign" else len(bonds))
    if strengths in ("real", "fields"):
        couplings = generator.normal(0, 0.8, len(bonds))
    if strengths == "fields":
        fields = generator.normal(0, generator.choice([0.02, 0.5]), len(network))
    longest = 120 if course == "usual" else 20
    anneal_ns = float(np.exp(generator.uniform(np.log(0.2), np.log(longest))))
    problem = Ising(bonds, couplings * np.ones(len(bonds)), fields)
    return problem, schedule(course, generator), anneal_ns, f"{shape}, {strengths}, {course}"
