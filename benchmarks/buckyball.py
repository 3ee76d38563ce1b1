"""What the reference set says of the cost of a true verdict. It simulates nothing."""

import numpy as np
from cases import show

import tangled
from tangled.game.reference import CONVERGED
from tangled.physics.ising import correlation_error


def main():
    parts = [each for each in tangled.load_reference().parts if each.board.vertices > 20]
    show("board", "ns", "bond", "states", "seconds", "median change", "greatest", "converged")
    for part in parts:
        runs = [run for own in part.runs for run in own[1:]]
        for bond in sorted({run["bond"] for run in runs}):
            seconds, changes = np.array(
                [(x["seconds"], x["change"]) for x in runs if x["bond"] == bond]
            ).T
            shares = (
                f"{np.median(changes):.0%}",
                f"{changes.max():.0%}",
                (changes < CONVERGED).sum(),
            )
            show(
                part.board.name,
                f"{part.board.anneal_ns:g}",
                bond,
                len(changes),
                round(seconds.mean()),
                *shares,
            )
    others = "surrogate", "ground", "sa"
    show("board", "ns", "too close to call", "median score error", "own change", *others)
    for part in parts:
        found = (tangled.adjudicate(part.board, part.states, each).correlations for each in others)
        errors = part.correlation_errors, *(correlation_error(x, part.correlations) for x in found)
        about = part.to_json()
        counts = f"{about['too_close']} of {about['states']}", f"{about['median_score_error']:.2g}"
        show(
            about["board"],
            f"{about['anneal_ns']:g}",
            *counts,
            *(f"{np.median(x):.0%}" for x in errors),
        )


if __name__ == "__main__":
    main()
