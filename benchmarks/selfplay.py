"""Self-play on the Moser spindle against the author's AlphaZero, both with our table."""

import sys
from contextlib import redirect_stdout

import numpy as np
import torch
from snowdrop_tangled_alphazero.game.TangledGame import TangledGame
from snowdrop_tangled_alphazero.neural_net.AlphaZeroNet import AlphaZeroNet
from snowdrop_tangled_alphazero.utilities.parallel import execute_episode
from timing import race, ratio_row

import tangled
from tangled.core.seeding import numbered_keys
from tangled.game.notation import WINNERS
from tangled.learn.learner import Learner
from tangled.learn.networks import NetworkEvaluator
from tangled.learn.presets import preset
from tangled.learn.selfplay import self_play

PEERS_NUMBER_FOR_MOSER = 12
PEERS_ROLLOUTS = 100


class TableForPeer:
    def __init__(self, table):
        self.table = table

    def adjudicate(self, state):
        colors = np.array([[color for _, _, color in state["edges"]]])
        return {"winner": WINNERS[self.table.winners(colors)[0]]}


def rows():
    torch.set_num_threads(1)
    game, settings = tangled.Game("moser", "se"), preset("default")
    network, keys = Learner(game, settings, seed=0).network, numbered_keys(0, np.arange(512))

    def ours():
        evaluator = NetworkEvaluator(
            game, network.shape, network.weights()
        )  # remembers nothing yet
        return self_play(game, evaluator, settings, keys).actions.size * settings.rollouts

    judge, size = TableForPeer(game.adjudicator), game.board.vertices + game.actions
    with redirect_stdout(sys.stderr):
        graph = {"graph_number": PEERS_NUMBER_FOR_MOSER, "rollout_adjudicator": judge}
        their_game = TangledGame(graph, fixed_token_game=True)
        model = AlphaZeroNet((size, 1), size, graph_number=PEERS_NUMBER_FOR_MOSER).eval()
    options = {"tempThreshold": game.horizon - 1, "cpuct": 2, "fixed_token_game": True}
    options |= dict.fromkeys(["numMCTSSimsSelf", "numMCTSSimsComp"], PEERS_ROLLOUTS)

    def peer():
        execute_episode(their_game, model, options)
        return game.horizon * PEERS_ROLLOUTS

    ours(), peer()
    name = "snowdrop-tangled-alphazero"
    yield ratio_row("self-play, moser", "simulations/s", *race(ours, peer), name, 100)
