"""The paper's Table 7: the shipped twins on C60, with the tensor network as their referee.

python benchmarks/table7.py BOND [WORKERS] plays the games once, and then referees those that are
still in doubt, up to that bond. Each verdict goes into figures/table7.csv as it comes. With no
bond, it prints what that file says.
"""

import csv
import sys
from collections import Counter
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from cases import show

import tangled
from tangled.arena.gaps import head_to_head
from tangled.arena.matches import Match, round_robin
from tangled.game.formats.states import terminal_states
from tangled.game.notation import format_states
from tangled.game.tables.refined import Refined

GAMES_FILE = Path(__file__).parent / "figures" / "table7.csv"
GAMES, SEED, REWARDS = 100, 2027, ("learned", "SA")
FIRST_BOND = 16  # of a verdict, which compares it with 8
SEATS = {"red": 1, "blue": -1}


def played(workers):
    """A row for each game. Its `seat` is that of the twin on `learned`, and scores are red's."""
    agents = {reward: tangled.make_agent("c60", f"AZ[100,{reward}]") for reward in REWARDS}
    game = tangled.Game("c60", "learned")
    _, seatings = round_robin(game, agents, GAMES, seed=SEED, workers=workers)
    rows = []
    for seat, games in zip(SEATS, seatings, strict=True):
        states = game.colors(games.final_states)
        scores = [tangled.adjudicate("c60", states, each).scores.round(3) for each in REWARDS]
        rows += [
            {"seat": seat, "state": state, **dict(zip(REWARDS, own, strict=True))}
            | {"bond": 0, "tensor": 0, "error": "inf"}
            for state, *own in zip(format_states(states), *scores, strict=True)
        ]
    return rows


def refereed(bond, row):
    judge = Refined(tangled.make_adjudicator("c60", f"tensor:tolerance=0.01,bond={bond}"))
    board = judge.board
    (state,) = terminal_states(row["state"], board)
    *earlier, last = judge.stages(state, np.array([board.red, board.blue]))
    score, error = (round(float(last[key][0]), 3) for key in ("scores", "errors"))
    return row | {"bond": FIRST_BOND << len(earlier), "tensor": score, "error": error}


def stored():
    with GAMES_FILE.open(newline="") as file:
        return list(csv.DictReader(file))


def store(rows):
    with (draft := GAMES_FILE.with_suffix(".part")).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    draft.replace(GAMES_FILE)


def clearance(row):
    return abs(float(row["tensor"])) / float(row["error"])


def referee(bond, workers):
    if not GAMES_FILE.exists():
        store(played(workers))
    rows = stored()
    doubtful = [row for row in rows if int(row["bond"]) < bond and clearance(row) <= 2]
    with get_context("spawn").Pool(workers) as pool:
        for new in pool.imap_unordered(partial(refereed, bond), sorted(doubtful, key=clearance)):
            store(rows := [new if row["state"] == new["state"] else row for row in rows])


def show_result(name, rows, results):
    """`results` are for the twin on `learned`: 1, -1, or 0 for neither."""
    by_seat = [
        Counter(x for x, row in zip(results, rows, strict=True) if row["seat"] == seat)
        for seat in SEATS
    ]
    tallies = np.array([[[own[1], own[-1], own[0]]] for own in by_seat])
    counts = tallies.sum(axis=(0, 1)).tolist()
    gap = head_to_head(Match(*REWARDS, *counts, tallies=tallies))
    show(name, *counts, *("" if x is None else round(x) for x in (gap.elo, gap.low, gap.high)))


def main(bond=0, workers=2):
    if bond:
        referee(int(bond), int(workers))
    rows = stored()
    leads = {
        key: np.array([SEATS[row["seat"]] * float(row[key]) for row in rows])
        for key in ("tensor", *REWARDS)
    }
    close, sides = np.array([clearance(row) <= 1 for row in rows]), np.sign(leads["tensor"])
    show("referee", "wins", "losses", "neither", "Elo", "low", "high")
    show_result("tensor, too close counts half", rows, np.where(close, 0, sides))
    show_result("tensor, too close counts as a loss", rows, np.where(close, -1, sides))
    for key, own in leads.items():
        show_result(f"the side of the score under {key}", rows, np.sign(own))
    show("referee", "mean lead", "decided games with another winner")
    for key, own in leads.items():
        show(key, f"{own.mean():.2f}", (np.sign(own) != sides)[~close].sum())
    print("Bonds:", dict(sorted(Counter(int(row["bond"]) for row in rows).items())))
    print("Median error:", np.median([float(row["error"]) for row in rows]))


if __name__ == "__main__":
    main(*sys.argv[1:])
