"""Slow and obviously right versions of the fast kernels, and inputs to try them on."""

import csv
import itertools
import math
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from tangled import Board

DATA = Path(__file__).parent / "data"
COUPLING = {1: 0, 2: -1, 3: 1}


def rows(name):
    with (DATA / name).open() as file:
        return list(csv.DictReader(file))


def all_states(board):
    return np.array(list(itertools.product([1, 2, 3], repeat=len(board.edges))))


def random_states(board, count, seed=0):
    return np.random.default_rng(seed).integers(1, 4, (count, len(board.edges)))


@st.composite
def small_boards(draw, most_vertices=6, most_edges=8):
    vertices = draw(st.integers(2, most_vertices))
    edges = {(draw(st.integers(0, vertex - 1)), vertex) for vertex in range(1, vertices)}
    pairs = st.sampled_from(list(itertools.combinations(range(vertices), 2)))
    edges |= draw(st.sets(pairs, max_size=most_edges - len(edges)))
    red, blue = draw(st.permutations(range(vertices)))[:2]
    return Board(vertices, tuple(edges), red, blue, epsilon=0.1, anneal_ns=3)


def spins_and_energies(board, state):
    """Every configuration [2^V, V], where bit k of its number is spin k, and its energy."""
    spins = 1 - 2 * (np.arange(2**board.vertices)[:, None] >> np.arange(board.vertices) & 1)
    bonds = zip(state, board.edges, strict=True)
    return spins, sum(COUPLING[int(c)] * spins[:, u] * spins[:, v] for c, (u, v) in bonds)


def correlations(spins, chances):
    return spins.T * (chances / chances.sum()) @ spins


def score(board, matrix):
    others = range(board.vertices)
    red = sum(matrix[board.red, j] for j in others if j != board.red)
    return red - sum(matrix[board.blue, j] for j in others if j != board.blue)


def ground_correlations(board, state):
    spins, energies = spins_and_energies(board, state)
    return correlations(spins, energies == energies.min())


def quantum_correlations(board, state, points):
    """Integrate the Schrodinger equation with dense matrices. `points` [K, 3] is s, A and B."""
    spins, energies = spins_and_energies(board, state)
    field = (abs(spins[:, None] - spins[None]).sum(axis=2) == 2).astype(float)

    def hamiltonian(t):
        a, b = (np.interp(t / board.anneal_ns, points[:, 0], points[:, k]) for k in (1, 2))
        return -a / 2 * field + b / 2 * np.diag(energies)

    start = np.linalg.eigh(hamiltonian(0))[1][:, 0].astype(complex)
    end = solve_ivp(
        lambda t, psi: -2j * np.pi * (hamiltonian(t) @ psi.real + 1j * (hamiltonian(t) @ psi.imag)),
        (0, board.anneal_ns),
        start,
        method="DOP853",
        t_eval=[board.anneal_ns],
        rtol=1e-8,
        atol=1e-9,
    ).y[:, -1]
    return correlations(spins, abs(end) ** 2)


def annealed_correlations(board, state, sweeps=16):
    """What annealing gives with endless reads: its Markov chain, followed exactly."""
    spins, energies = spins_and_energies(board, state)
    chances, numbers = np.ones(len(spins)), np.arange(len(spins))
    first = (sum(COUPLING[int(color)] ** 2 for color in state) + 0.001) ** -0.5
    for beta in np.geomspace(first, 3, sweeps):
        for _ in range(board.vertices):
            before = chances.copy()
            for spin in range(board.vertices):
                flipped = numbers ^ 1 << spin
                accepted = np.minimum(1, np.exp(-beta * (energies[flipped] - energies)))
                chances -= before * accepted / board.vertices
                chances[flipped] += before * accepted / board.vertices
    return correlations(spins, chances)


def search_visits(env, evaluate, root, rollouts):
    """PUCT on one state [1, ...]. `evaluate(state)` gives its priors [A] and its value."""

    def new_node(state):
        done = env.done(state)[0]
        priors, value = (None, float(env.reward(state)[0])) if done else evaluate(state)
        return {"state": state, "priors": priors, "values": [value], "children": {}}

    def rollout(node):
        state, children = node["state"], node["children"]
        if node["priors"] is None:
            value = node["values"][0]
        else:
            sign, legal = 1 - 2 * env.player(state)[0], np.flatnonzero(env.legal(state)[0])

            def merit(action):
                seen = children[action]["values"] if action in children else []
                share = node["priors"][action] / node["priors"][legal].sum()
                bonus = 2 * share * math.sqrt(len(node["values"])) / (1 + len(seen))
                return sign * np.mean(seen or node["values"]) + bonus

            action = max(legal, key=merit)
            if action in children:
                value = rollout(children[action])
            else:
                children[action] = new_node(env.step(state, np.array([action])))
                value = children[action]["values"][0]
        node["values"].append(value)
        return value

    tree = new_node(root)
    for _ in range(rollouts):
        rollout(tree)
    return {action: len(child["values"]) for action, child in tree["children"].items()}
