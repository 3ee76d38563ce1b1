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
from tangled.game.adjudicators.contract import decide
from tangled.game.adjudicators.specs import make_adjudicator
from tangled.game.board import Board
from tangled.game.env import Game
from tangled.game.notation import GRAY, GREEN, PURPLE, UNCOLORED
from tangled.game.tables.selection import without_table

FREE_EDGES = 4
TRUTH = "schrodinger:tolerance=0.005"  # a tenth of the draw boundary, and ten times as fast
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


def true_ending_scores(board: Board, openings: np.ndarray) -> np.ndarray:
    """float32 [N, 81], for the `endings`. Each is only as precise as its winner needs."""
    distinct, places = np.unique(endings(openings), axis=0, return_inverse=True)
    scores = without_table(make_adjudicator(board, TRUTH)).scores_of(distinct)[places]
    return scores.reshape(len(openings), -1).astype(np.float32)


def mean_results(
    winners: np.ndarray, red: np.ndarray, blue: np.ndarray, red_starts: bool
) -> np.ndarray:
    """[N]: red's mean result, where each player picks evenly among the moves that it thinks best.

    The true `winners`, and the scores that `red` and `blue` believe, are [N, c^4]. There are four
    places with c choices each, in lexical order.
    """
    choices = round(winners.shape[1] ** (1 / FREE_EDGES))
    shape = 3, *[choices] * FREE_EDGES, -1
    finals = np.array([winners.T, red.T.round(6), blue.T.round(6)], dtype=float).reshape(shape)

    @cache
    def values(position: tuple[int | None, ...]) -> np.ndarray:
        """[3, N]: the mean result from here, and its minimax score as red and as blue see it."""
        if not (free := [place for place, choice in enumerate(position) if choice is None]):
            return finals[(slice(None), *position)]
        moves = ((*position[:at], x, *position[at + 1 :]) for at in free for x in range(choices))
        after, red_moves = np.array([*map(values, moves)]), (len(free) % 2 == 0) == red_starts
        believed = after[:, 1:].max(axis=0) if red_moves else after[:, 1:].min(axis=0)
        best = after[:, 1] == believed[0] if red_moves else after[:, 2] == believed[1]
        return np.vstack([(after[:, 0] * best).sum(axis=0) / best.sum(axis=0), believed])

    return values((None,) * FREE_EDGES)[0]


def red_starts(board: Board) -> bool:
    """Whether red makes the first of the last four moves."""
    return (len(board.edges) - FREE_EDGES) % 2 == 0


def wins_and_losses(board: Board, true: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """[2, N]: what the true player expects from both seats of N endgames, whose endings have the
    `true` scores [N, c^4], against a twin that believes the `rival` ones."""
    winners = decide(true, board)
    as_red, as_blue = (
        np.array([mean_results(winners == x, *seats, red_starts(board)) for x in (1, -1)])
        for seats in ((true, rival), (rival, true))
    )
    return as_red + as_blue[::-1]


def opening_match(wins: float, losses: float, openings: int) -> HeadToHead:
    """An opening's lead is from 0 to a half. Wilson's interval allows for the widest spread."""
    games = 2 * openings
    lead = max(wins - losses, 0) / games / 2
    low, high = share_interval(2 * lead * openings, openings)
    counts = wins, losses, max(games - wins - losses, 0)
    return HeadToHead.of(counts, lead, (low / 2, high / 2), "openings")
