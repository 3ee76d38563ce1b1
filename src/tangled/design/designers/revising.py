"""Two designers that change finished designs: Bayesian optimization, and a genetic algorithm."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tangled.core.progress import progress
from tangled.core.records import Record
from tangled.core.seeding import seed_from
from tangled.design.journal import Journal
from tangled.design.tasks.task import RevisedTask, values_of
from tangled.learn.gaussian_process import posterior_draws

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
        """Ranks within the best `population`, evenly on a logarithmic scale."""
        return ((min(len(self.states), population) + 1) ** generator.random(shape)).astype(int) - 1

    def offspring(
        self, ranks: np.ndarray, mates: np.ndarray | None, generator: np.random.Generator
    ) -> np.ndarray:
        measured = [self.measured[rank] for rank in ranks]
        others = None if mates is None else self.states[mates]
        return self.task.offspring(self.states[ranks], measured, others, generator)


Propose = Callable[[History, int, np.random.Generator], np.ndarray]


def batch_sizes(calls: int) -> list[int]:
    """They don't depend on the calls to come, so more calls continue a run."""
    sizes = [min(calls, FIRST_DESIGNS)]
    while left := calls - sum(sizes):
        sizes.append(min(left, _batch(sum(sizes))))
    return sizes


def _batch(spent: int) -> int:
    return _LEAST_BATCH + spent // _CALLS_FOR_ONE_MORE


def _revise(
    propose: Propose, label: str, journal: Journal, first: np.ndarray, calls: int, seed: int
) -> list[int]:
    assert isinstance(journal.task, RevisedTask)
    history = History(journal.task, journal)
    generator = np.random.default_rng(seed_from(label, seed))
    history.ask(first)
    with progress(label, calls - len(first)) as advance:
        for size in batch_sizes(calls)[1:]:
            proposed = propose(history, _batch(len(history.keys)), generator)
            # Where a small task has nothing new to offer, a call repeats the best design.
            history.ask(np.concatenate([proposed, history.states[[0] * size]])[:size])
            advance(size)
    return history.keys


def _most_promising(history: History, count: int, generator: np.random.Generator) -> np.ndarray:
    """Among many offspring, those that are expected to improve most on the tenth best design."""
    task = history.task
    ranks = history.parents(_AGENTS_POPULATION, (3, max(_CANDIDATES, 4 * count) // 2), generator)
    children = [history.offspring(ranks[0], None, generator)]
    children += [history.offspring(ranks[1], ranks[2] if task.has_crossover else None, generator)]
    candidates = history.unseen(np.concatenate(children))
    known = np.flatnonzero(np.isfinite(history.values))
    if not len(candidates) or not len(known):
        return candidates
    if len(known) > _MOST_KNOWN:
        best, rest = np.split(known, [_MOST_KNOWN // 2])
        known = np.append(best, generator.choice(rest, len(best), replace=False))
    outputs = np.array([task.outputs(history.measured[rank]) for rank in known])
    normals = generator.standard_normal((_DRAWS, outputs.shape[1]))
    seen, asked = task.fingerprints(history.states[known]), task.fingerprints(candidates)
    values = task.values_from(posterior_draws(seen, outputs, asked, normals))
    gains = (values - history.values[known[:_AIM][-1]]).clip(min=0).mean(axis=0)
    return candidates[np.lexsort([-values.mean(axis=0), -gains])]


def _next_generation(history: History, count: int, generator: np.random.Generator) -> np.ndarray:
    """A graph algorithm after Jensen (2019), which favors the best as in Tripp's MolGA (2023)."""
    ranks = history.parents(_POPULATION, (2, 20 * count), generator)
    children = history.offspring(ranks[0], None, generator)
    crossed = generator.random(len(children)) < _CROSSOVER_RATE
    children[crossed] = history.offspring(ranks[0, crossed], ranks[1, crossed], generator)
    return history.unseen(children)


bayesian_optimization = partial(_revise, _most_promising, "agent")
genetic_algorithm = partial(_revise, _next_generation, "genetic algorithm")
