"""How near `surrogate` comes to exact scores, and how all methods do on long chains.

It takes about an hour on one core, and goes on where it stopped. Name parts to run only those.
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np
from cases import KEPT, cubic, dense_states, heawood, kept_verdicts, rms, show

import tangled
from tangled.core.seeding import digest
from tangled.game.formats.states import terminal_states
from tangled.store.shards import run_shards

DATA = Path(__file__).parents[1] / "tests" / "data"


def timed(board, state, adjudicator):
    """One state's `scores`, `errors`, `correlations` and `seconds` of one core, kept on disk."""
    judge, states = tangled.make_adjudicator(board, adjudicator), terminal_states(state, board)

    def job(_):
        started = time.process_time()
        found = judge.measure(states, judge.own_owners(1))
        return found | {"seconds": np.array([time.process_time() - started])}

    folder = KEPT / digest(board.identity, judge.identity, states.tolist())
    return {key: value[0] for key, value in run_shards(job, [0], folder=folder)[0].items()}


def reference_rows(name):
    with (DATA / name).open(newline="") as file:
        return list(csv.DictReader(file))


def played():
    """On the ends of good games, with the exact simulator as precise as each winner needs."""
    show("board", "games", "approximation", "misjudged", "95% interval", "rms error")
    for name, graph, games in ("cubic, 14 spins", cubic(14), 200), ("c20", "c20", 100):
        board = tangled.load_board(graph, epsilon=0.05)
        for other in ("surrogate", "ground", "sa"):
            found = tangled.compare(
                board, "se", other, games_of="Greedy[4,surrogate]", sample=games
            ).to_json()
            shares = (
                f"{found['share']:.1%}",
                f"{found['share_low']:.1%} to {found['share_high']:.1%}",
            )
            show(name, games, other, *shares, found["score_rms"])


def surrogate():
    show("board", "states", "surrogate", "ground", "sa", "ratio to ground")
    for name, board, count in ("Heawood", heawood(), 200), ("c20", tangled.load_board("c20"), 20):
        states = dense_states(board, count)
        exact = kept_verdicts(board, states, "se").scores
        errors = [
            rms(tangled.adjudicate(board, states, other).scores - exact)
            for other in ("surrogate", "ground", "sa")
        ]
        show(name, count, *errors, errors[0] / errors[1])


def chains():
    show("chain", "ns", "exact", "tensor", "surrogate", "ground", "sa", "tensor's seconds")
    for row in reference_rows("chains.csv"):
        edges = [(spin, spin + 1) for spin in range(int(row["vertices"]) - 1)]
        board = tangled.load_board(edges, **{key: row[key] for key in ("red", "blue", "anneal_ns")})
        found = [timed(board, row["state"], a) for a in ("tensor", "surrogate", "ground", "sa")]
        scores = [float(row["schrodinger"]), *(each["scores"] for each in found)]
        show(row["vertices"], row["anneal_ns"], *scores, found[0]["seconds"])


if __name__ == "__main__":
    for part in sys.argv[1:] or ["surrogate", "played", "chains"]:
        {each.__name__: each for each in (surrogate, played, chains)}[part]()
