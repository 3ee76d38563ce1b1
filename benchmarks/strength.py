"""Our shipped agents against the author's released ones, under our exact referee."""

import numpy as np
import torch
from author import GRAPH_NUMBERS, AuthorsAgent
from cases import from_each_seat
from timing import Row

import tangled
from tangled.arena.accuracy import sampled_marks
from tangled.arena.episodes import random_openings
from tangled.core.seeding import fold, numbered_keys

ROLLOUTS, OPENING_MOVES = 100, 2
OPENINGS, POSITIONS, AUDIT_GAMES = (numbered_keys(0, np.arange(n)) for n in (100, 20_000, 50))


def results(game, agent, opponent, keys, starts=None):
    """The agent's wins, losses and draws, with each start played from both seats."""
    found = from_each_seat(game, [agent, opponent], keys, starts)
    return [int(np.sum(found == result)) for result in (1, -1, 0)]


def rows():
    torch.set_num_threads(1)
    for board in GRAPH_NUMBERS:
        perfect = tangled.make_agent(board, "Perfect[SE]")
        truth, game = perfect.solution, perfect.solution.env
        bare, searching = (
            (tangled.make_agent(board, f"AZ[{n},SE]"), AuthorsAgent(game, n)) for n in (0, ROLLOUTS)
        )
        starts = random_openings(game, fold(OPENINGS, 0), np.full(len(OPENINGS), OPENING_MOVES))
        wins, losses, draws = results(game, *searching, OPENINGS, starts)
        share = (wins + draws / 2) / (2 * len(OPENINGS))
        shown = f"{wins} wins", f"{losses} wins", f"{share:.1%} of the points"
        yield Row(f"{2 * len(OPENINGS)} games, {board}", *shown)
        marks = [sampled_marks(truth, agent, POSITIONS) for agent in bare]
        shown = [f"{each['kept'][0] / each['critical'][0]:.1%}" for each in marks]
        yield Row(f"accuracy without search, {board}", *shown, "")
        lost = [str(results(game, agent, perfect, AUDIT_GAMES)[1]) for agent in searching]
        work = f"losses in {2 * len(AUDIT_GAMES)} games against perfect play, {board}"
        yield Row(work, *lost, "")
