"""Self-play on the Moser spindle against the author's AlphaZero, both with our table."""

import numpy as np
import torch
from author import his_game_and_network
from snowdrop_tangled_alphazero.utilities.parallel import execute_episode
from timing import race, ratio_row

import tangled
from tangled.core.seeding import numbered_keys
from tangled.learn.inference import NetworkEvaluator
from tangled.learn.learner import Learner
from tangled.learn.presets import preset
from tangled.learn.selfplay import self_play

PEERS_ROLLOUTS = 100


def rows():
    torch.set_num_threads(1)
    yield from map(row, ["plain", "default"])


def row(preset_name):
    game, settings = tangled.Game("moser", "se"), preset(preset_name)
    network, keys = Learner([game], settings, seed=0).network, numbered_keys(0, np.arange(512))

    def ours():
        evaluator = NetworkEvaluator(
            game, network.shape, network.weights()
        )  # remembers nothing yet
        moves = np.count_nonzero(self_play(game, evaluator, settings, keys).actions >= 0)
        return moves * settings.self_play.rollouts

    their_game, model = his_game_and_network(game)
    options = {"tempThreshold": game.horizon - 1, "cpuct": 2, "fixed_token_game": True}
    options |= dict.fromkeys(["numMCTSSimsSelf", "numMCTSSimsComp"], PEERS_ROLLOUTS)

    def peer():
        execute_episode(their_game, model, options)
        return game.horizon * PEERS_ROLLOUTS

    ours(), peer()
    name = "snowdrop-tangled-alphazero"
    work = f"self-play, moser, {preset_name} preset"
    return ratio_row(work, "simulations/s", *race(ours, peer), name)
