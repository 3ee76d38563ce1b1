"""Agents that need no training of their own, and the evaluator that makes a search plain MCTS."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tangled.core.errors import require_count
from tangled.core.protocols import Env, Evaluation, Evaluator
from tangled.core.seeding import choose
from tangled.search.exploration import Noise
from tangled.search.policies import Policy, puct_policy
from tangled.search.solver import Solution
from tangled.search.tree import games_at_once


def varied_puct(noise: Noise) -> Policy:
    """Scaling its priors at random varies a network's choice among the moves that it likes.

    Without that, two networks would repeat the same two games.
    """
    return partial(puct_policy, noise=noise)


_FULLY_VARIED = varied_puct(Noise())


@dataclass(frozen=True)
class RandomAgent:
    """Picks uniformly among the legal moves."""

    env: Env

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        return choose(self.env.legal(states), keys)

    def probabilities(self, states: np.ndarray) -> np.ndarray:
        return _evenly(self.env.legal(states))


@dataclass(frozen=True)
class PerfectAgent:
    """Picks uniformly among the moves that keep the game's value."""

    solution: Solution

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        return choose(self.solution.best_moves(states), keys)

    def probabilities(self, states: np.ndarray) -> np.ndarray:
        return _evenly(self.solution.best_moves(states))


def _evenly(moves: np.ndarray) -> np.ndarray:
    return moves / moves.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class RandomRollouts:
    """Values a state by the reward at the end of one uniformly random game."""

    env: Env

    def evaluate(self, states: np.ndarray, keys: np.ndarray) -> Evaluation:
        return Evaluation(None, self.env.reward(self.env.playout(states, keys)))


@dataclass(frozen=True)
class SearchAgent:
    """Takes the most visited move or, with 0 rollouts, the evaluator's most probable legal one."""

    env: Env
    evaluator: Evaluator
    rollouts: int
    policy: Policy = _FULLY_VARIED

    def __post_init__(self) -> None:
        require_count("rollouts", self.rollouts, least=0)
        games_at_once(self.env, self.rollouts)

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        if self.rollouts:
            return self.policy(self.env, self.evaluator, states, keys, self.rollouts).actions
        priors = self.evaluator.evaluate(states, keys).priors
        if priors is None:
            return RandomAgent(self.env).act(states, keys)
        return np.where(self.env.legal(states), np.nan_to_num(priors), -np.inf).argmax(axis=1)

    def probabilities(self, states: np.ndarray) -> np.ndarray | None:
        """Known only for a bare network, whose move rests on no chance."""
        keys = np.zeros(len(states), dtype=np.uint64)
        if self.rollouts or self.evaluator.evaluate(states[:1], keys[:1]).priors is None:
            return None
        return np.eye(self.env.actions)[self.act(states, keys)]
