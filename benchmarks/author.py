"""The author's released networks and his search, as agents in our games."""

import sys
from contextlib import redirect_stdout
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from snowdrop_tangled_alphazero import AZ_MCTS, TangledGame
from snowdrop_tangled_alphazero.neural_net.AlphaZeroNet import AlphaZeroNet

from tangled.game.notation import WINNERS

GRAPH_NUMBERS = {"barbell": 19, "prism": 18, "moser": 12, "petersen": 5}


class TableForPeer:
    def __init__(self, table):
        self.table = table

    def adjudicate(self, state):
        colors = np.array([[color for _, _, color in state["edges"]]])
        # His search shows every position from the mover's side, so the owners may be swapped.
        side = 1 if state["player1_node"] == self.table.board.red else -1
        return {"winner": WINNERS[side * self.table.winners(colors)[0]]}


def his_game_and_network(game):
    """With our table for rewards, and random weights."""
    number, size = GRAPH_NUMBERS[game.board.name], game.board.vertices + game.actions
    with redirect_stdout(sys.stderr):
        graph = {"graph_number": number, "rollout_adjudicator": TableForPeer(game.adjudicator)}
        return (
            TangledGame(graph, fixed_token_game=True),
            AlphaZeroNet((size, 1), size, graph_number=number).eval(),
        )


class AuthorsAgent:
    """His agent's settings, with a fresh tree for each move as ours has."""

    def __init__(self, game, rollouts):
        self.game, self.rollouts = game, rollouts
        self.his_game, self.network = his_game_and_network(game)
        folder = Path(find_spec("snowdrop_tangled_special_agents").origin).parent / "data"
        stored = torch.load(
            folder / f"alphazero_nn_graph_{GRAPH_NUMBERS[game.board.name]}.pth", "cpu"
        )
        self.network.load_state_dict(stored["model_state_dict"])
        self._remembered = lru_cache(2**17)(
            lambda key: self.network.inference(np.frombuffer(key, np.float32)[:, None].copy())
        )

    def inference(self, board):
        return self._remembered(board.astype(np.float32).tobytes())

    def act(self, states, keys):
        vertices, boards = self.game.board.vertices, self.game.encode(states)
        boards[:, :vertices] *= 1 - 2 * self.game.player(states)[:, None]
        if not self.rollouts:
            with torch.no_grad():
                scores = self.network(torch.tensor(boards[:, :, None]))[0][:, vertices:].numpy()
            return np.where(self.game.legal(states), scores, -np.inf).argmax(axis=1)
        moves = map(self._search, boards.astype(int), keys)
        return np.fromiter(moves, int) - vertices

    def _search(self, board, key):
        np.random.seed(int(key) % 2**32)  # noqa: NPY002 (his search breaks ties with it)
        options = {"numMCTSSimsSelf": self.rollouts, "cpuct": 1.0, "fixed_token_game": True}
        tree = AZ_MCTS(self.his_game, self, options)
        return np.argmax(tree.get_action_prob(board, temp=0, add_dirichlet_noise=False))
