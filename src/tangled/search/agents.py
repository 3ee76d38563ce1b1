"""Agents that need no training of their own, and the evaluator that makes a search plain MCTS."""

from dataclasses import dataclass

import numpy as np

from tangled.core.errors import require_count
from tangled.core.protocols import Env, Evaluation, Evaluator
from tangled.core.seeding import choose, fold
from tangled.search.tree import games_at_once, search


@dataclass(frozen=True)
class RandomAgent:
    env: Env

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        return choose(self.env.legal(states), keys)


@dataclass(frozen=True)
class RandomRollouts:
    """Values a state by the reward at the end of one uniformly random game."""

    env: Env

    def evaluate(self, states: np.ndarray, keys: np.ndarray) -> Evaluation:
        playout = getattr(self.env, "playout", self._playout)
        return Evaluation(None, self.env.reward(playout(states, keys)))

    def _playout(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        states = states.copy()
        for move in range(self.env.horizon):
            going = np.flatnonzero(~self.env.done(states))
            if not len(going):
                break
            actions = RandomAgent(self.env).act(states[going], fold(keys[going], move))
            states[going] = self.env.step(states[going], actions)
        return states


@dataclass(frozen=True)
class SearchAgent:
    """Takes the most visited move or, with 0 rollouts, the evaluator's most probable legal one."""

    env: Env
    evaluator: Evaluator
    rollouts: int

    def __post_init__(self) -> None:
        require_count("rollouts", self.rollouts, least=0)
        games_at_once(self.env, self.rollouts)

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        if self.rollouts:
            # Scaling its priors at random varies a network's choice among the moves that it likes.
            # Without that, two networks would repeat the same two games.
            return search(self.env, self.evaluator, states, keys, self.rollouts, noise=0).actions
        priors = self.evaluator.evaluate(states, keys).priors
        if priors is None:
            return RandomAgent(self.env).act(states, keys)
        return np.where(self.env.legal(states), np.nan_to_num(priors), -np.inf).argmax(axis=1)
