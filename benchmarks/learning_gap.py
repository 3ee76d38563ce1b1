"""How much twins gain from the exact reward as they train, with search and without.

python benchmarks/learning_gap.py FOLDER [BOARD...] trains in FOLDER, and goes on if it was stopped.
It adds each match to figures/learning_gap.csv. With no folder, it prints the gaps in that file.
"""

import csv
import shutil
import sys
from itertools import product
from pathlib import Path

import numpy as np
from cases import UNWATCHED, both_seats, show

import tangled
from tangled.arena.gaps import head_to_head
from tangled.arena.matches import Match
from tangled.core.seeding import seed_from
from tangled.learn.settings import NETWORK

HERE = Path(__file__).parent
MATCHES = HERE / "figures" / "learning_gap.csv"
BOARDS = {"challenge": "challenge", "cubic14": HERE.parent / "examples" / "cubic14.csv"}
TRUTH, RIVALS, SEEDS, ITERATIONS = "SE", ("learned", "sa"), range(3), (10, 30, 100, 300)
OPENINGS = {0: 100, 10: 32}  # for each count of rollouts. Each is played from both seats.
POINT = "board", "rival", "rollouts", "iterations"
COUNTS = [f"{result}_{seat}" for seat in ("red", "blue") for result in ("wins", "losses", "draws")]
COLUMNS = [*POINT, "seed", "games_learned", "minutes", *COUNTS]


def network(folder, board, reward, seed, iterations):
    """The folder of the network after so many iterations, and their history."""
    run = folder / f"{reward}-{seed}"
    trained = tangled.train(
        board, run, reward, iterations=iterations, settings=UNWATCHED, seed=seed, workers=1
    )
    if not (kept := folder / f"{run.name}-after-{iterations}").exists():
        kept.mkdir()
        shutil.copy(run / NETWORK, kept)
    return kept, trained.history[:iterations]


def counts(referee, twins, openings, seed):
    results = both_seats(referee, twins, openings, seed_from("learning gap", seed))
    return [int((each == result).sum()) for each in results for result in (1, -1, 0)]


def stored():
    with MATCHES.open(newline="") as file:
        return list(csv.DictReader(file))


def measure(folder, name):
    board = tangled.load_board(BOARDS[name])
    referee, done = tangled.Game(board, TRUTH), [[*row.values()][:5] for row in stored()]
    for seed, iterations, rival, rollouts in product(SEEDS, ITERATIONS, RIVALS, OPENINGS):
        if [*map(str, point := (name, rival, rollouts, iterations, seed))] in done:
            continue
        (true, history), (other, _) = (
            network(folder, board, reward, seed, iterations) for reward in (TRUTH, rival)
        )
        twins = [tangled.make_agent(board, f"AZ[{rollouts},{each}]") for each in (true, other)]
        games, seconds = (sum(row[key] for row in history) for key in ("games", "seconds"))
        decisive = not rollouts and iterations >= 300  # the finding rests on these points
        found = counts(referee, twins, OPENINGS[rollouts] * (4 if decisive else 1), seed)
        with MATCHES.open("a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(
                [*point, games, f"{seconds / 60:.1f}", *found]
            )


def gaps():
    """A row for each point of each curve. Its interval covers the games and the seeds."""
    points = {}
    for row in stored():
        points.setdefault(tuple(row[key] for key in POINT), []).append(row)
    for rows in points.values():
        tallies = np.array([[int(row[key]) for key in COUNTS] for row in rows]).reshape(-1, 2, 1, 3)
        whole, *by_seed = (
            Match(TRUTH, "rival", *each.sum(axis=(0, 1)).tolist(), tallies=each)
            for each in (tallies.sum(axis=0), *tallies)
        )
        minutes = np.mean([float(row["minutes"]) for row in rows])
        yield rows[0] | {"minutes": minutes, "gap": head_to_head(whole, by_seed)}


def main(folder=None, *boards):
    if not MATCHES.exists():
        MATCHES.write_text(",".join(COLUMNS) + "\n")
    for name in (boards or BOARDS) if folder else ():
        measure(Path(folder, name), name)
    show(*POINT, "minutes on the exact reward", "Elo", "low", "high")
    for row in sorted(gaps(), key=lambda row: [row[key] for key in POINT[:3]]):
        ends = (row["gap"][key] for key in ("elo", "low", "high"))
        shown = ("" if each is None else round(each) for each in ends)
        show(*(row[key] for key in POINT), f"{row['minutes']:.1f}", *shown)


if __name__ == "__main__":
    main(*sys.argv[1:])
