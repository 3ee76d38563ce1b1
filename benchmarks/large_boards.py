"""The shipped agents for `challenge` and C60, against the Greedy players and their forerunner.

python benchmarks/large_boards.py WORDS plays only the matches whose names have those words.
"""

import sys
import time

import numpy as np
from cases import both_seats, show
from timing import Row, earlier_source

import tangled
from tangled.arena.episodes import play
from tangled.arena.matches import round_robin
from tangled.core.seeding import numbered_keys
from tangled.core.workers import available_cores

GAMES, SEED = 400, 2028
EARLIER = "src/tangled/studies/agents/data/edition-2/c60-sa"


def share(wins, draws):
    return f"{(wins + draws / 2) / GAMES:.1%} of the points"


def match(board, referee, *specs):
    agents = {spec: tangled.make_agent(board, spec) for spec in specs}
    game = tangled.Game(board, referee)
    (found,), _ = round_robin(game, agents, GAMES, seed=SEED, workers=available_cores())
    low, high = ((1 + x) / 2 for x in found.mean_result()[1:])
    result = f"{share(found.wins, found.draws)} ({low:.1%} to {high:.1%})"
    result += f", {found.distinct_games} distinct games"
    return f"{found.wins} wins", f"{found.losses} wins", result


def from_random_openings(board, referee, *specs):
    agents = [tangled.make_agent(board, spec) for spec in specs]
    results = both_seats(tangled.Game(board, referee), agents, GAMES // 2, SEED)
    wins, losses, draws = (np.sum(results == result) for result in (1, -1, 0))
    return f"{wins} wins", f"{losses} wins", share(wins, draws)


def move_times(games=6):
    """Of each move, in games that are played one at a time. The first game compiles the kernels."""
    game, times = tangled.Game("c60", "learned"), []
    agent, greedy = (tangled.make_agent("c60", each) for each in ("AZ[100,learned]", "Greedy"))

    class Timed:
        def act(self, states, keys):
            started = time.process_time()
            actions = agent.act(states, keys)
            times.append(time.process_time() - started)
            return actions

    for number in range(1 + games):
        play(game, [Timed(), greedy][:: (-1) ** number], numbered_keys(number, np.arange(1)))
    times = np.array(times[game.horizon // 2 :])
    slow = f"{np.mean(times > 0.5):.0%} take over 0.5 s, and the slowest {times.max():.2f} s"
    return f"median {np.median(times):.2f} s", "", f"mean {times.mean():.2f} s; {slow}"


LADDER = "challenge", "SE", "AZ[0,SE]", "Greedy[4,SE]"
MATCHES = {
    "a move of AZ[100,learned], c60": move_times,
    "challenge: AZ[0] against Greedy[4]": lambda: match(*LADDER),
    "challenge: the same, after two random moves": lambda: from_random_openings(*LADDER),
    "challenge: the bare twins, after two random moves": lambda: from_random_openings(
        "challenge", "SE", "AZ[0,SE]", "AZ[0,SA]"
    ),
    "c60: AZ[0] against Greedy[4]": lambda: match(
        "c60", "learned", "AZ[0,learned]", "Greedy[4,learned]"
    ),
    "c60: the bare twins, after two random moves": lambda: from_random_openings(
        "c60", "learned", "AZ[0,learned]", "AZ[0,SA]"
    ),
    "c60: AZ[100,SA] against that of commit 494835e": lambda: match(
        "c60", "SA", "AZ[100,SA]", f"AZ[100,{earlier_source() / EARLIER}]"
    ),
}


def rows(words=""):
    return (Row(name, *measure()) for name, measure in MATCHES.items() if words in name)


if __name__ == "__main__":
    for row in rows(" ".join(sys.argv[1:])):
        show(*row)
