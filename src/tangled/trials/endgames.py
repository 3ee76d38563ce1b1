"""Matches between two `Greedy[4]` players, worked out exactly from common openings.

Until its last four edges such a player needs no reward. So all rewards share their openings, and
each needs only the scores of the 81 ways in which an opening can end.
"""

from functools import cache
from itertools import product

import numpy as np

from tangled.agents.greedy import GreedyAgent
from tangled.arena.episodes import play
from tangled.core.elo import HeadToHead
from tangled.core.intervals import share_interval
from tangled.core.protocols import Unjudged
from tangled.core.seeding import numbered_keys, seed_from
from tangled.game.adjudicators.contract import Adjudicator, decide
from tangled.game.adjudicators.simulated import by_class, has_classes
from tangled.game.board import Board
from tangled.game.env import Game
from tangled.game.notation import COUPLINGS, GRAY, GREEN, PURPLE, UNCOLORED
from tangled.game.tables.selection import without_table

FREE_EDGES = 4
_COLORS = (GRAY, GREEN, PURPLE)
_ENDINGS = [*product(_COLORS, repeat=FREE_EDGES)]


def greedy_games(board: Board, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Greedy against itself: the colors [N, E] with four edges left, and at the end."""
    game, keys = Game(board), numbered_keys(seed_from("openings", seed), np.arange(count))
    states = play(Unjudged(game), [GreedyAgent(game)] * 2, keys).states
    early, final = (game.colors(states[:, move]).astype(np.int8) for move in (-1 - FREE_EDGES, -1))
    return early, final


def endings(openings: np.ndarray) -> np.ndarray:
    """[N * 81, E]: every way to finish each of `openings` [N, E]."""
    states = openings.repeat(len(_ENDINGS), axis=0)
    states[states == UNCOLORED] = np.tile(np.ravel(_ENDINGS), len(openings))
    return states


def scores_of(judge: Adjudicator, states: np.ndarray) -> np.ndarray:
    """[N]. A simulator is asked once for each symmetry class."""
    if judge.capabilities.refinable or not has_classes(judge):
        distinct, places = np.unique(states, axis=0, return_inverse=True)
        return without_table(judge).scores_of(distinct)[places]
    classes, found = by_class(judge, COUPLINGS[states])
    means = classes.replicates.mean(axis=1, keepdims=True)
    influences = found.rows(means, judge.own_owners(len(states))).sum(axis=3)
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


def endgame_match(board: Board, true: np.ndarray, rival: np.ndarray) -> HeadToHead:
    """The twins' match over all openings and both seats, from their scores of the `endings`."""
    red_starts, winners = (len(board.edges) - FREE_EDGES) % 2 == 0, decide(true, board)

    def expected(sign: int) -> float:
        """The games that end so for the true player, as red and then as blue."""
        seats = (winners == sign, true, rival), (winners == -sign, rival, true)
        return float(sum(mean_results(*seat, red_starts).sum() for seat in seats))

    return opening_match(expected(1), expected(-1), len(true) // len(_ENDINGS))


def opening_match(wins: float, losses: float, openings: int) -> HeadToHead:
    """An opening's lead is from 0 to a half. Wilson's interval allows for the widest spread."""
    games = 2 * openings
    lead = max(wins - losses, 0) / games / 2
    low, high = share_interval(2 * lead * openings, openings)
    counts = wins, losses, max(games - wins - losses, 0)
    return HeadToHead.of(counts, lead, (low / 2, high / 2), "openings")
