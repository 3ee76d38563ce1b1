"""How often an agent's move keeps the game's value, and where it does not.

Positions are drawn uniformly from the plies of random games, and count only if some move loses.
"""

import numpy as np

from tangled.arena.episodes import play
from tangled.arena.expectations import Policy, Weights, weighted_mean
from tangled.core.arrays import Arrays
from tangled.core.protocols import Agent, DenseIndex
from tangled.core.seeding import fold, uniform
from tangled.search.agents import RandomAgent
from tangled.search.induction import Piece
from tangled.search.solver import ILLEGAL, Solution

_ROUNDING = 9  # decimals, so that equal losses tie however they were summed


class Examiner:
    """A Policy that passes on another's, and marks every move that it is asked for."""

    def __init__(self, truth: Solution, policy: Policy, blunders: int) -> None:
        self._truth, self._policy, self._most = truth, policy, blunders
        self._chances = _chances_in_random_play(truth.index)
        self._critical = self._kept = 0.0
        # Each is the loss (negated), depth, place, state, move and that move's probability.
        self._worst: list[tuple] = []

    def __call__(self, depth: int) -> Weights:
        policy, later = self._policy(depth), self._truth.layer_values(depth + 1)

        def weights(piece: Piece) -> np.ndarray:
            found = policy(piece)
            after = piece.after(later) * (1 - 2 * piece.layer.player)
            self._mark(depth, piece, found, after.max(axis=0) - after)
            return found

        return weights

    def _mark(self, depth: int, piece: Piece, weights: np.ndarray, drops: np.ndarray) -> None:
        """`weights` and `drops` are [M, N]: each move's share, and the value that it loses."""
        critical, chance = drops.any(axis=0), self._chances[depth][piece.block]
        self._critical += chance * np.count_nonzero(critical)
        self._kept += chance * weighted_mean((drops == 0).view(np.int8), weights) @ critical
        losses = weighted_mean(drops, weights).round(_ROUNDING)
        least = -self._worst[-1][0] if 0 < self._most == len(self._worst) else 10**-_ROUNDING
        candidates = np.flatnonzero(losses >= least)
        for at in candidates[np.argsort(-losses[candidates], kind="stable")[: self._most]]:
            rank = (-losses[at], depth, piece.places.start + at)
            if len(self._worst) == self._most and rank > self._worst[-1][:3]:
                break
            (state,) = self._truth.index.states(depth, piece.block, piece.members[at : at + 1])
            move = (weights[:, at] * drops[:, at]).argmax()
            blunder = state, piece.actions[move], weights[move, at] / weights[:, at].sum()
            self._worst = sorted([*self._worst, (*rank, *blunder)])[: self._most]

    def marks(self) -> Arrays:
        root, count = self._truth.root, len(self._worst)
        losses, depths, _, states, actions, chances = (
            list(zip(*self._worst, strict=True)) or [()] * 6
        )
        return {
            "critical": np.array([self._critical]),
            "kept": np.array([self._kept]),
            "losses": -np.array(losses, dtype=np.float64),
            "depths": np.array(depths, dtype=np.int64),
            "states": np.array(states, dtype=root.dtype).reshape(count, *root.shape),
            "actions": np.array(actions, dtype=np.int64),
            "probabilities": np.array(chances, dtype=np.float64),
        }


def _chances_in_random_play(index: DenseIndex) -> list[np.ndarray]:
    """For each layer [B]: the chance that a random game meets one given position of a block."""
    chances = [np.ones(1)]
    for layer, following in zip(index.layers, index.layers[1:], strict=False):
        blocks, actions = np.nonzero(layer.firsts >= 0)
        shares = chances[-1] * np.diff(layer.starts) / np.bincount(blocks)
        targets = np.searchsorted(following.starts, layer.firsts[blocks, actions], side="right") - 1
        chances.append(np.bincount(targets, shares[blocks]) / np.diff(following.starts))
    return chances


def sampled_marks(truth: Solution, agent: Agent, keys: np.ndarray) -> Arrays:
    """As `Examiner.marks`, from one move in one random game for each key. It keeps all blunders."""
    env = truth.env
    games = play(env, [RandomAgent(env)] * 2, fold(keys, 0))
    depths = (uniform(fold(keys, 1)) * (games.actions >= 0).sum(axis=1)).astype(np.int64)
    states = games.states[np.arange(len(keys)), depths]
    after = truth.move_values(states)
    drops = np.where(after == ILLEGAL, 0, abs(after - truth.values(states)[:, None]))
    critical = drops.any(axis=1)
    states, depths, drops, keys = (each[critical] for each in (states, depths, drops, keys))
    actions = agent.act(states, fold(keys, 2)) if len(states) else np.zeros(0, dtype=np.int64)
    losses = drops[np.arange(len(states)), actions].astype(np.float64)
    found = {"losses": losses, "depths": depths, "states": states, "actions": actions}
    return {name: values[losses > 0] for name, values in found.items()} | {
        "critical": np.array([len(states)]),
        "kept": np.array([np.count_nonzero(losses == 0)]),
    }
