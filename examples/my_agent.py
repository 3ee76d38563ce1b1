"""Two agents of your own. From this folder:

tangled tournament prism my_agent:always_green my_agent:LastMove Random
"""

import numpy as np

import tangled


def always_green(game, states, keys):
    """Colors the first free edge green."""
    green = np.array([name.endswith("G") for name in game.move_names()])
    return (game.legal(states) * (1 + green)).argmax(axis=1)


class LastMove:
    """Plays at random, except that it ends a game as well as the ground states say it can."""

    def __init__(self, game):
        self.game = tangled.Game(game.board, "ground", game.rules)

    def act(self, states, keys):
        return np.array([self.choose(s, key) for s, key in zip(states, keys, strict=True)])

    def choose(self, state, key):
        game, alone = self.game, state[None]
        moves = np.flatnonzero(game.legal(alone)[0])
        after = game.step(alone.repeat(len(moves), axis=0), moves)
        if not game.done(after).all():
            return np.random.default_rng(key).choice(moves)
        rewards = game.reward(after)  # from red's side
        return moves[rewards.argmax() if game.player(alone)[0] == 0 else rewards.argmin()]
