"""States on boards too large for a table, and verdicts on them that are slow to get."""

from pathlib import Path

import networkx as nx
import numpy as np

import tangled
from tangled.arena.episodes import play, random_openings
from tangled.core.seeding import numbered_keys
from tangled.game.judging import judge_resumably

KEPT = Path(__file__).parents[1] / "runs" / "benchmarks"  # delete it to compute them again
UNWATCHED = {"probe_games": 0, "baseline_games": 0}  # training with no games for its curves


def heawood():
    return tangled.load_board(nx.heawood_graph())


def cubic(spins):
    return tangled.load_board(nx.random_regular_graph(3, spins, seed=14))


def dense_states(board, count):
    """Random states with about one edge in seven gray. A shorter list starts a longer one."""
    generator = np.random.default_rng(2025)
    return generator.choice([1, 2, 3], (count, len(board.edges)), p=[1 / 7, 3 / 7, 3 / 7])


def kept_verdicts(board, states, adjudicator):
    judge = tangled.make_adjudicator(board, adjudicator)
    return judge_resumably(judge, states.astype(np.int8), correlations=True, home=KEPT)


def from_each_seat(game, agents, keys, starts=None):
    """The first agent's results [2, N], as red and as blue."""
    return np.array([sign * play(game, agents[::sign], keys, starts).rewards for sign in (1, -1)])


def both_seats(game, agents, openings, seed):
    """The same, after two random moves, since two bare networks would repeat one game."""
    keys = numbered_keys(seed, np.arange(openings))
    return from_each_seat(game, agents, keys, random_openings(game, keys, np.full(openings, 2)))


def show(*cells):
    print(
        "|",
        " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def rms(errors):
    return float(np.sqrt(np.mean(np.square(errors))))
