"""UCT on the prism against OpenSpiel's C++ MCTS on tic-tac-toe. Both have nine moves."""

import numpy as np
import pyspiel
from timing import race, ratio_row

import tangled
from tangled.arena.episodes import play
from tangled.core.seeding import numbered_keys

ROLLOUTS = 100


def rows():
    game, agent = tangled.Game("prism", "se"), tangled.make_agent("prism", f"MCTS[{ROLLOUTS},SE]")
    keys = numbered_keys(0, np.arange(512))
    noughts = pyspiel.load_game("tic_tac_toe")
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0)
    bot = pyspiel.MCTSBot(noughts, evaluator, 2.0, ROLLOUTS, 1000, False, 0, False)

    def ours():
        return play(game, [agent, agent], keys).actions.size * ROLLOUTS

    def peer():
        rollouts = 0
        for _ in range(120):
            state = noughts.new_initial_state()
            while not state.is_terminal():
                root = bot.mcts_search(state)
                rollouts += root.explore_count
                state.apply_action(root.best_child().action)
        return rollouts

    ours()
    yield ratio_row("UCT, prism", "rollouts/s", *race(ours, peer, rounds=41), "OpenSpiel")
