"""What the reference set says of the cost of a true verdict. It simulates nothing."""

import numpy as np
from cases import show

import tangled
from tangled.game.reference import CONVERGED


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
    show("board", "ns", "too close to call", "median score error")
    for about in (part.to_json() for part in parts):
        counts = f"{about['too_close']} of {about['states']}", f"{about['median_score_error']:.2g}"
        show(about["board"], f"{about['anneal_ns']:g}", *counts)


if __name__ == "__main__":
    main()
