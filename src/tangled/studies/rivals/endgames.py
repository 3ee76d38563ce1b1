"""Matches between two `Greedy[4]` players, worked out exactly from common openings.

Until its last four edges such a player needs no reward. So all rewards share their openings, and
each needs only the scores of the 81 ways in which an opening can end.
"""

from functools import cache
from itertools import product

import numpy as np

from tangled.arena.episodes import play
from tangled.core.seeding import numbered_keys, seed_from
from tangled.core.workers import slices
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS, GRAY, GREEN, PURPLE, UNCOLORED
from tangled.game.tables.selection import without_table
from tangled.physics.symmetry import standard_problems
from tangled.studies.agents.greedy import GreedyAgent
from tangled.studies.round_robins import Unjudged

FREE_EDGES = 4
_COLORS = (GRAY, GREEN, PURPLE)
_ENDINGS = [*product(_COLORS, repeat=FREE_EDGES)]


def greedy_games(board: Board, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Greedy against itself: the colors [N, E] with four edges left, and at the end."""
    game, keys = Unjudged(board), numbered_keys(seed_from("openings", seed), np.arange(count))
    states = play(game, [GreedyAgent(game)] * 2, keys).states
    early, final = (game.colors(states[:, move]).astype(np.int8) for move in (-1 - FREE_EDGES, -1))
    return early, final


def endings(openings: np.ndarray) -> np.ndarray:
    """[N * 81, E]: every way to finish each of `openings` [N, E]."""
    states = openings.repeat(len(_ENDINGS), axis=0)
    states[states == UNCOLORED] = np.tile(np.ravel(_ENDINGS), len(openings))
    return states


def scores_of(judge: Adjudicator, states: np.ndarray) -> np.ndarray:
    """[N]. A simulator is asked once for each symmetry class."""
    if judge.capabilities.refinable or not judge.simulator:
        distinct, places = np.unique(states, axis=0, return_inverse=True)
        return without_table(judge).scores_of(distinct)[places]
    graph = judge.board.graph
    problems, found = standard_problems(graph, COUPLINGS[states])
    means = [
        judge.simulator.simulate(graph, problems[piece]).replicates.mean(1, "f8", keepdims=True)
        for piece in slices(len(problems), judge.capabilities.shard_size)
    ]
    influences = found.rows(np.concatenate(means), judge.own_owners(len(states))).sum(axis=3)
    return influences[:, 0, 0] - influences[:, 0, 1]


def mean_results(
    winners: np.ndarray, red: np.ndarray, blue: np.ndarray, red_starts: bool
) -> np.ndarray:
    """[N]: red's mean result, where each player picks evenly among the moves that it thinks best.

    The true `winners`, and the scores that `red` and `blue` believe, are in the order of `endings`.
    """
    columns = [each.reshape(-1, len(_ENDINGS)).T for each in (winners, red.round(6), blue.round(6))]

    @cache
    def values(position: tuple[int, ...]) -> np.ndarray:
        """[3, N]: the mean result from here, and its minimax score as red and as blue see it."""
        free = [place for place, color in enumerate(position) if color == UNCOLORED]
        if not free:
            return np.array([each[_ENDINGS.index(position)] for each in columns], dtype=float)
        moves = ((*position[:at], color, *position[at + 1 :]) for at in free for color in _COLORS)
        after, red_moves = np.array([*map(values, moves)]), (len(free) % 2 == 0) == red_starts
        believed = after[:, 1:].max(axis=0) if red_moves else after[:, 1:].min(axis=0)
        best = after[:, 1] == believed[0] if red_moves else after[:, 2] == believed[1]
        return np.vstack([(after[:, 0] * best).sum(axis=0) / best.sum(axis=0), believed])

    return values((UNCOLORED,) * FREE_EDGES)[0]


def losses(board: Board, winners: np.ndarray, true: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """[N]: the share of the points, beyond half, that the true player takes from both seats."""
    red_starts = (len(board.edges) - FREE_EDGES) % 2 == 0
    as_red, as_blue = (
        mean_results(winners, *x, red_starts) for x in ((true, rival), (rival, true))
    )
    return (as_red - as_blue) / 4
