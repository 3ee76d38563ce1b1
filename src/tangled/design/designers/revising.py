"""Two designers that change finished designs: Bayesian optimization, and a genetic algorithm."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tangled.core.progress import progress
from tangled.core.records import Record
from tangled.core.seeding import seed_from
from tangled.design.journal import Journal
from tangled.design.tasks.task import RevisedTask, values_of
from tangled.learn.gaussian_process import Posterior

FIRST_DESIGNS = 10  # random ones
_LEAST_BATCH, _CALLS_FOR_ONE_MORE = 4, 50
_CANDIDATES, _DRAWS, _MOST_KNOWN, _AIM = 300, 32, 500, 10
_AGENTS_POPULATION = 100
_POPULATION, _CROSSOVER_RATE = 20, 0.1


class History:
    """The distinct designs that a run has tried, the best first."""

    def __init__(self, task: RevisedTask, journal: Journal) -> None:
        self.task, self._journal = task, journal
        self.keys: list[int] = []  # of each call, in order
        self.states, self.values = task.initial(1)[:0], np.zeros(0)
        self.measured: list[Record] = []

    def ask(self, states: np.ndarray) -> None:
        new = self.unseen(states)
        self.keys += self.task.key(states).tolist()
        if len(new):
            measured = self.measured + self._journal.results(new)
            order = np.argsort(-values_of(measured), stable=True)
            self.states = np.concatenate([self.states, new])[order]
            self.measured = [measured[place] for place in order]
            self.values = values_of(self.measured)

    def unseen(self, states: np.ndarray) -> np.ndarray:
        keys = self.task.key(states)
        first = np.sort(np.unique(keys, return_index=True)[1])
        return states[first[~np.isin(keys[first], np.array(self.keys, dtype=np.uint64))]]

    def parents(self, population: int, shape: tuple, generator: np.random.Generator) -> np.ndarray:
        return parents(min(len(self.states), population), shape, generator)

    def offspring(
        self, ranks: np.ndarray, mates: np.ndarray | None, generator: np.random.Generator
    ) -> np.ndarray:
        measured = [self.measured[rank] for rank in ranks]
        others = None if mates is None else self.states[mates]
        return self.task.offspring(self.states[ranks], measured, others, generator)

    def children(self, count: int, generator: np.random.Generator) -> np.ndarray:
        """Half are edits of the better designs, and half are crosses where the task has them."""
        ranks = self.parents(_AGENTS_POPULATION, (3, count // 2), generator)
        mates = ranks[2] if self.task.has_crossover else None
        edited = self.offspring(ranks[0], None, generator)
        return np.concatenate([edited, self.offspring(ranks[1], mates, generator)])

    def beliefs(
        self, generator: np.random.Generator, guess: Callable[[np.ndarray], Any] = lambda _: 0
    ) -> Callable[[np.ndarray, Any], np.ndarray]:
        """Draws [S, M] of the values of M designs, given the `guess` at their outputs."""
        task, known = self.task, np.flatnonzero(np.isfinite(self.values))
        if len(known) > _MOST_KNOWN:
            best, rest = np.split(known, [_MOST_KNOWN // 2])
            known = np.append(best, generator.choice(rest, len(best), replace=False))
        outputs = np.array([task.outputs(self.measured[rank]) for rank in known])
        normals, seen = generator.standard_normal((_DRAWS, outputs.shape[1])), self.states[known]
        misses = Posterior(task.fingerprints(seen), outputs - guess(seen), normals)
        return lambda asked, guesses: task.values_from(
            guesses + misses.draws(task.fingerprints(asked))
        )


def parents(population: int, shape: tuple, generator: np.random.Generator) -> np.ndarray:
    """Ranks within the best `population`, evenly on a logarithmic scale."""
    return ((population + 1) ** generator.random(shape)).astype(int) - 1


Propose = Callable[[History, int, np.random.Generator], np.ndarray]


def batch_sizes(calls: int, first: int = FIRST_DESIGNS) -> list[int]:
    """They don't depend on the calls to come, so more calls continue a run."""
    sizes = [min(calls, first)]
    while left := calls - sum(sizes):
        sizes.append(min(left, _batch(sum(sizes))))
    return sizes


def _batch(spent: int) -> int:
    return _LEAST_BATCH + spent // _CALLS_FOR_ONE_MORE


def revise(
    propose: Propose, label: str, journal: Journal, first: np.ndarray, calls: int, seed: int
) -> list[int]:
    assert isinstance(journal.task, RevisedTask)
    history = History(journal.task, journal)
    generator = np.random.default_rng(seed_from(label, seed))
    history.ask(first)
    with progress(label, calls - len(first)) as advance:
        for size in batch_sizes(calls, len(first))[1:]:
            proposed = propose(history, _batch(len(history.keys)), generator)
            # Where a small task has nothing new to offer, a call repeats the best design.
            history.ask(np.concatenate([proposed, history.states[[0] * size]])[:size])
            advance(size)
    return history.keys


def by_promise(history: History, values: np.ndarray) -> np.ndarray:
    """An order of M designs, by how much their draws [S, M] improve on the tenth best so far."""
    aim = history.values[np.isfinite(history.values)][:_AIM][-1]
    return np.lexsort([-values.mean(axis=0), -(values - aim).clip(min=0).mean(axis=0)])


def _most_promising(history: History, count: int, generator: np.random.Generator) -> np.ndarray:
    candidates = history.unseen(history.children(max(_CANDIDATES, 4 * count), generator))
    if not len(candidates) or not np.isfinite(history.values).any():
        return candidates
    return candidates[by_promise(history, history.beliefs(generator)(candidates, 0))]


def _next_generation(history: History, count: int, generator: np.random.Generator) -> np.ndarray:
    """A graph algorithm after Jensen (2019), which favors the best as in Tripp's MolGA (2023)."""
    ranks = history.parents(_POPULATION, (2, 20 * count), generator)
    children = history.offspring(ranks[0], None, generator)
    crossed = generator.random(len(children)) < _CROSSOVER_RATE
    children[crossed] = history.offspring(ranks[0, crossed], ranks[1, crossed], generator)
    return history.unseen(children)


bayesian_optimization = partial(revise, _most_promising, "agent")
genetic_algorithm = partial(revise, _next_generation, "genetic algorithm")
