"""Slow and obviously right versions of the fast kernels, and inputs to try them on."""

import collections
import csv
import functools
import itertools
import math
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from tangled import Board, load_board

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


def hamiltonian(board, state, points, errors=None):
    """H(s) as a dense matrix. `points` [K, 3] is s, A and B. `errors` is [E + V]."""
    spins, energies = spins_and_energies(board, state)
    if errors is not None:
        terms = [spins[:, u] * spins[:, v] for u, v in board.edges] + [*spins.T]
        energies = energies + errors @ terms
    field = (abs(spins[:, None] - spins[None]).sum(axis=2) == 2).astype(float)

    def at(s):
        a, b = (np.interp(s, points[:, 0], points[:, k]) for k in (1, 2))
        return -a / 2 * field + b / 2 * np.diag(energies)

    return at


def quantum_states(board, state, points, times, errors=None):
    """The states [len(times), 2^V] at these values of s, from the Schrodinger equation."""
    matrix = hamiltonian(board, state, points, errors)

    def slope(s, psi):
        now = matrix(s)
        return -2j * np.pi * board.anneal_ns * (now @ psi.real + 1j * (now @ psi.imag))

    start = np.linalg.eigh(matrix(0))[1][:, 0].astype(complex)
    options = {"method": "DOP853", "t_eval": times, "rtol": 1e-8, "atol": 1e-9}
    return solve_ivp(slope, (0, times[-1]), start, **options).y.T


def quantum_correlations(board, state, points):
    (end,) = quantum_states(board, state, points, [1])
    return correlations(spins_and_energies(board, state)[0], abs(end) ** 2)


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


def moves_from(game, state):
    """Each legal action, and the state that it leads to. States are tuples here."""
    states = np.array([state], dtype=np.int16)
    actions = np.flatnonzero(game.legal(states)[0]).tolist()
    return {action: tuple(game.step(states, [action])[0].tolist()) for action in actions}


def minimax(game, root):
    """The value of every position that can follow `root`."""
    values = {}

    def value(state):
        if state not in values:
            states = np.array([state], dtype=np.int16)
            after = [value(child) for child in moves_from(game, state).values()]
            best = min if game.player(states)[0] else max
            values[state] = best(after) if after else int(game.reward(states)[0])
        return values[state]

    value(tuple(root.tolist()))
    return values


def expected_result(game, seat, chances, choice, opponent):
    """For the player in `seat`, whose `chances(state)` maps actions to probabilities."""
    root, sign = game.initial(1)[0], 1 - 2 * seat
    perfect = minimax(game, root)

    @functools.cache
    def result(state):
        moves = moves_from(game, state)
        if not moves:
            return sign * perfect[state]
        if state[-1] % 2 == seat:
            own = {action: p for action, p in chances(state).items() if p}
            if choice == "uniform":
                return sum(p * result(moves[action]) for action, p in own.items())
            return (max if choice == "luckiest" else min)(result(moves[action]) for action in own)
        if opponent == "vs_best_response":
            return min(map(result, moves.values()))
        return np.mean([result(s) for s in moves.values() if perfect[s] == perfect[state]])

    return result(tuple(root.tolist()))


def accuracy(game, chances):
    perfect, kept, critical = minimax(game, game.initial(1)[0]), 0, 0
    reach = {tuple(game.initial(1)[0].tolist()): 1.0}
    for _ in range(game.horizon):
        following = collections.Counter()
        for state, weight in reach.items():
            moves = moves_from(game, state)
            keeps = {action: perfect[s] == perfect[state] for action, s in moves.items()}
            if not all(keeps.values()):
                critical += weight
                kept += weight * sum(p * keeps[action] for action, p in chances(state).items())
            for child in moves.values():
                following[child] += weight / len(moves)
        reach = following
    return kept / critical


def arbitrary_scores(seed):
    """An adjudicator with no structure for a solver to lean on."""

    def scores(board, states):
        seeds = [[seed, board.red, board.blue, *state] for state in states.tolist()]
        return [np.random.default_rng(each).choice([-1.0, 0.0, 1.0]) for each in seeds]

    return scores


def chains():
    """Each one's board, state and exact score."""
    return [
        (
            load_board(
                [(spin, spin + 1) for spin in range(len(row["state"]))],
                **{key: row[key] for key in ("red", "blue", "anneal_ns")},
            ),
            row["state"],
            float(row["schrodinger"]),
        )
        for row in rows("chains.csv")
    ]


def annealed(problem, points, anneal_ns):
    """Any problem's final chances [2^n], and its moments, from dense matrices."""
    count = 2**problem.spins
    spins = 1 - 2 * (np.arange(count)[:, None] >> np.arange(problem.spins + 1) & 1)
    bonds = zip(problem.bonds, problem.couplings, strict=True)
    energies = spins[:, :-1] @ problem.fields + sum(
        j * spins[:, u] * spins[:, v] for (u, v), j in bonds
    )
    field = (abs(spins[:, None] - spins[None]).sum(axis=2) == 2).astype(float)

    def slope(s, psi):
        a, b = (np.interp(s, points[:, 0], points[:, k]) for k in (1, 2))
        return (
            -1j
            * np.pi
            * anneal_ns
            * (b * energies * psi - a * (field @ psi.real + 1j * (field @ psi.imag)))
        )

    if problem.start is None:
        psi = np.linalg.eigh(points[0, 2] * np.diag(energies) - points[0, 1] * field)[1][:, 0]
    else:
        psi = (spins[:, :-1] == problem.start).all(axis=1)
    for span in itertools.pairwise(points[:, 0] if len(points) < 20 else [0, 1]):
        psi = solve_ivp(slope, span, psi.astype(complex), "DOP853", rtol=1e-9, atol=1e-10).y[:, -1]
    return abs(psi) ** 2, correlations(spins, abs(psi) ** 2)
