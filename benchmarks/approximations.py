"""How near `surrogate` and `tensor` come to exact scores, and what `tensor` costs.

It takes about an hour on one core, and goes on where it stopped. Name parts to run only those.
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np
from cases import KEPT, cubic, dense_states, heawood, kept_verdicts, rms

import tangled
from tangled.core.seeding import digest
from tangled.game.formats.states import terminal_states
from tangled.game.notation import random_states
from tangled.store.shards import run_shards

DATA = Path(__file__).parents[1] / "tests" / "data"
BONDS = 8, 16, 32


def timed(board, state, adjudicator):
    """One state's `scores`, `errors`, `correlations` and `seconds` of one core, kept on disk."""
    judge, states = tangled.make_adjudicator(board, adjudicator), terminal_states(state, board)

    def job(_):
        started = time.process_time()
        found = judge.measure(states, judge.own_owners(1))
        return found | {"seconds": np.array([time.process_time() - started])}

    folder = KEPT / digest(board.identity, judge.identity, states.tolist())
    return {key: value[0] for key, value in run_shards(job, [0], folder=folder)[0].items()}


def over_all_owners(correlations, others):
    """The rms difference in score between two stacks of matrices, over every pair of owners."""
    influences = np.subtract(correlations, others).sum(axis=-1)
    return float(np.sqrt(2 * influences.var(axis=-1, ddof=1).mean()))


def show(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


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


def references():
    show("board", "rows", "tensor's worst error", "seconds a state")
    for name in "prism", "petersen":
        rows = [row for row in reference_rows("scores.csv") if row["board"] == name]
        boards = [tangled.load_board(name, anneal_ns=row["anneal_ns"]) for row in rows]
        found = [timed(b, row["state"], "tensor") for b, row in zip(boards, rows, strict=True)]
        misses = np.subtract([f["scores"] for f in found], [float(r["schrodinger"]) for r in rows])
        show(name, len(rows), abs(misses).max(), np.median([f["seconds"] for f in found]))
    show("chain", "ns", "exact", "tensor", "surrogate", "ground", "sa", "tensor's seconds")
    for row in reference_rows("chains.csv"):
        edges = [(spin, spin + 1) for spin in range(int(row["vertices"]) - 1)]
        board = tangled.load_board(edges, **{key: row[key] for key in ("red", "blue", "anneal_ns")})
        found = [timed(board, row["state"], a) for a in ("tensor", "surrogate", "ground", "sa")]
        scores = [float(row["schrodinger"]), *(each["scores"] for each in found)]
        show(row["vertices"], row["anneal_ns"], *scores, found[0]["seconds"])


def c20():
    board = tangled.load_board("c20")
    states = dense_states(board, 20)
    exact = kept_verdicts(board, states, "se")
    show("bond", "rms error", "rms stated error", "rms error, all owners", "seconds a state")
    for bond in (4, *BONDS):
        found = [timed(board, state, f"tensor:bond={bond}") for state in states[:5]]
        own = {key: np.array([each[key] for each in found]) for key in found[0]}
        everywhere = over_all_owners(own["correlations"], exact.correlations[:5])
        misses = own["scores"] - exact.scores[:5]
        show(bond, rms(misses), rms(own["errors"]), everywhere, own["seconds"].mean())


def c60():
    others = "surrogate", "ground", "sa"
    names = [*(f"bond {bond}" for bond in BONDS[:-1]), *others]
    show("ns", "gray edges", f"bond {BONDS[-1]}", "seconds", *(f"{n} (all owners)" for n in names))
    for anneal_ns in 5, 40:
        board = tangled.load_board("c60", anneal_ns=anneal_ns)
        for state in (*random_states(board, 2, seed=0), *dense_states(board, 1)):
            *rest, best = (timed(board, state, f"tensor:bond={bond}") for bond in BONDS)
            rest += [timed(board, state, other) for other in others]
            apart = [over_all_owners(each["correlations"], best["correlations"]) for each in rest]
            cells = [f"{f['scores']:.2f} ({gap:.2f})" for f, gap in zip(rest, apart, strict=True)]
            show(anneal_ns, np.count_nonzero(state == 1), best["scores"], best["seconds"], *cells)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["surrogate", "played", "references", "c20", "c60"]:
        {each.__name__: each for each in (surrogate, played, references, c20, c60)}[part]()
