"""Bayesian optimization with a guide: a network that has learned a cheap method's answers.

The guide lasts from one target to the next. It plans many edits ahead at no cost in calls, and a
Gaussian process learns where the reward differs from it.
"""

from collections.abc import Callable

import numpy as np

from tangled.design.designers.revising import History, by_promise, parents, revise
from tangled.design.journal import Journal
from tangled.design.tasks.task import RevisedTask
from tangled.learn.guide_network import GuideNetwork

_KEPT, _CHILDREN = 600, 400  # imagined designs, and new ones in each generation
_FIRST_GENERATIONS, _GENERATIONS = 30, 2
_OF_A_NICHE = 60  # so that one skeleton does not crowd out all others

Worth = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of designs, given the guide's outputs


class Imagination:
    """The designs that a guide likes best, among those that its edits have reached."""

    def __init__(self, task: RevisedTask, network: GuideNetwork, start: np.ndarray) -> None:
        self.task, self._network = task, network
        self.states, self.guesses = start, self.guess(start)

    def guess(self, states: np.ndarray) -> np.ndarray:
        """[N, K]: the task's `outputs`, as the guide expects them."""
        return self.task.guessed(states, self._network.predict(*self.task.as_graphs(states)))

    def evolve(self, worth: Worth, generations: int, generator: np.random.Generator) -> None:
        """Afterwards the `states` are distinct, and the best come first."""
        task, values = self.task, worth(self.states, self.guesses)
        for _ in range(generations):
            ranks = np.argsort(-values)[parents(len(values), (3, _CHILDREN // 2), generator)]
            first, second, mates = self.states[ranks]
            children = [task.offspring(first, [], None, generator)]
            children += [task.offspring(second, [], mates, generator)]
            states = np.concatenate([self.states, *children])
            distinct = np.sort(np.unique(task.key(states), return_index=True)[1])
            old, new = distinct[distinct < len(values)], states[distinct[distinct >= len(values)]]
            guesses = self.guess(new)
            values = np.append(values[old], worth(new, guesses))
            states, guesses = states[distinct], np.concatenate([self.guesses[old], guesses])
            order = np.argsort(-values, stable=True)
            order = order[_places_in(task.niche(states[order])) < _OF_A_NICHE][:_KEPT]
            self.states, self.guesses, values = states[order], guesses[order], values[order]


def _places_in(groups: np.ndarray) -> np.ndarray:
    """[N]: how many earlier entries are in the same group."""
    order, places = np.argsort(groups, stable=True), np.empty(len(groups), dtype=int)
    places[order] = np.arange(len(groups)) - groups[order].searchsorted(groups[order])
    return places


def imagined(
    task: RevisedTask, network: GuideNetwork, start: np.ndarray, generator: np.random.Generator
) -> Imagination:
    """What the guide would design for `task` with no call at all."""
    found = Imagination(task, network, start)
    found.evolve(lambda _, guesses: task.values_from(guesses), _FIRST_GENERATIONS, generator)
    return found


def guided_optimization(
    network: GuideNetwork, journal: Journal, start: np.ndarray, calls: int, seed: int
) -> list[int]:
    """`start` holds random designs, which only the guide sees."""
    task = journal.task
    assert isinstance(task, RevisedTask)
    dream = imagined(task, network, start, np.random.default_rng(seed))

    def propose(history: History, count: int, generator: np.random.Generator) -> np.ndarray:
        if not np.isfinite(history.values).any():
            return history.unseen(dream.states)
        draws = history.beliefs(generator, dream.guess)
        dream.evolve(lambda *both: draws(*both).mean(axis=0), _GENERATIONS, generator)
        edits = history.children(_CHILDREN // 2, generator)
        candidates = history.unseen(np.concatenate([dream.states, edits]))
        return candidates[by_promise(history, draws(candidates, dream.guess(candidates)))]

    varied = np.argsort(_places_in(task.niche(dream.states)), stable=True)
    return revise(propose, "guide", journal, dream.states[varied[: len(start)]], calls, seed)
