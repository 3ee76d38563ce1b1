"""The shipped agent for C60 against the Greedy players, refereed by the surrogate."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import Row

import tangled
from tangled.agents.greedy import GreedyAgent, with_endgame
from tangled.agents.stored_networks import SHIPPED
from tangled.arena.episodes import play
from tangled.arena.matches import round_robin
from tangled.core.seeding import numbered_keys
from tangled.core.workers import available_cores

GAMES, SEED = 400, 2026
C70 = Path(__file__).parents[1] / "examples" / "c70.xyz"
OTHER = {"mass": 0.1, "noise": 0.02}  # a player of the same kind, which no training ever met


def match(work, game, agent, opponent, games=GAMES):
    """Greedy's noise varies every opening."""
    agents = {"ours": agent, "theirs": opponent}
    (found,), _ = round_robin(game, agents, games, seed=SEED, workers=available_cores())
    low, high = ((1 + x) / 2 for x in found.mean_result()[1:])
    share = (found.wins + found.draws / 2) / found.games
    shown = f"{share:.1%} of the points ({low:.1%} to {high:.1%})"
    counts = f"{found.wins} wins", f"{found.losses} wins"
    return Row(work, *counts, f"{shown}, {found.distinct_games} distinct games")


def move_times(game, agent, opponent, games=10):
    """Of each move, in games that are played one at a time."""
    times = []

    class Timed:
        def act(self, states, keys):
            started = time.process_time()
            actions = agent.act(states, keys)
            times.append(time.process_time() - started)
            return actions

    for number in range(games):
        play(game, [Timed(), opponent][:: (-1) ** number], numbered_keys(number, np.arange(1)))
    return np.array(times)


def rows():
    game = tangled.Game("c60", "surrogate")
    bare, searching = (tangled.make_agent("c60", f"AZ[{n},surrogate]") for n in (0, 100))
    greedy = GreedyAgent(game)
    move_times(game, searching, greedy, games=1)  # compiles the kernels
    times = move_times(game, searching, greedy)
    shown = f"median {np.median(times):.2f} s", "", f"at worst {times.max():.2f} s"
    yield Row("a move of AZ[100,surrogate], c60", *shown)
    yield Row(
        "a game of Greedy, c60", f"{2 * move_times(game, greedy, greedy).sum() / 10:.3f} s", "", ""
    )

    cage = tangled.Game(tangled.load_board(C70, epsilon=0), "surrogate")
    visitor = tangled.make_agent(cage.board, f"AZ[0,{SHIPPED / 'c60-surrogate'}]")
    for name, constants in ("Greedy", {}), ("another Greedy", OTHER):
        plain = replace(greedy, **constants)
        yield match(f"c60: AZ[0] against {name}", game, bare, plain)
        plain_on_cage = replace(GreedyAgent(cage), **constants)
        yield match(f"C70: AZ[0] against {name}", cage, visitor, plain_on_cage)
        solving = with_endgame(game, plain, edges=4)
        yield match(f"c60: AZ[100] against {name}[4]", game, searching, solving)
    yield match("c60: AZ[100] against Greedy", game, searching, greedy)
    same_ending = with_endgame(game, greedy, edges=6, calls=100)
    yield match(
        "c60: AZ[100] against Greedy with its endgame search",
        game,
        searching,
        same_ending,
        GAMES // 4,
    )
