"""An endgame that one simulation can referee, for boards where a true score takes minutes.

The spins that nobody owns are dealt at random into five groups. In each of the last four moves, a
player takes one of the first four groups, and flips it or leaves it. A flip is a gauge change, so
all 16 endings have known scores. It stands in for the last four edges, and is not the game itself.
"""

from itertools import product

import numpy as np

from tangled.core.seeding import seed_from
from tangled.game.adjudicators.contract import clearance
from tangled.game.reference import Positions, ReferencePart
from tangled.trials.endgames import FREE_EDGES, red_starts

_SIGNS = np.array([(*signs, 1) for signs in product((1, -1), repeat=FREE_EDGES)], dtype=np.int8)
ENDINGS = len(_SIGNS)
_TRIES = 8  # for each endgame


def flip_endgames(part: ReferencePart, rounds: int) -> Positions:
    """The 16 endings of each endgame, in `rounds` that have one for each state.

    Perfect play ends those that are kept as near the draw boundary as the part's own games end.
    """
    generator, board = np.random.default_rng(seed_from("flips")), part.board
    reach, turns, found = part.reach, (-1.0) ** np.arange(FREE_EDGES), []
    for source, matrix in enumerate(part.correlations):
        flips, owners = part.drawn(_TRIES * rounds, generator)
        groups = generator.permuted(
            0 * flips + np.arange(board.vertices) % (FREE_EDGES + 1), axis=1
        )
        np.put_along_axis(groups, owners, FREE_EDGES, axis=1)
        own = np.take_along_axis(flips, owners, axis=1) * [1, -1]
        terms = flips * np.einsum("mo,mov->mv", own, matrix[owners])
        *movable, fixed = ((terms * (groups == x)).sum(axis=1) for x in range(FREE_EDGES + 1))
        # Each player takes the largest group that is left, and turns it to its own side.
        values = fixed + (1 if red_starts(board) else -1) * turns @ -np.sort(
            -np.abs(movable), axis=0
        )
        kept = clearance(values, board).clip(reach).argsort(kind="stable")[:rounds]
        signs = flips[kept, None] * _SIGNS[:, groups[kept]].swapaxes(0, 1)
        found.append(
            (np.full((rounds, ENDINGS), source), signs, owners[kept, None].repeat(ENDINGS, 1))
        )
    by_round = (np.stack(each, axis=1) for each in zip(*found, strict=True))
    return part.changed(*(each.reshape(-1, *each.shape[3:]) for each in by_round))
