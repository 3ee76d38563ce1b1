"""Three ways to spend reward calls on a task. Each gives the keys of the designs that it tried."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tangled.arena.episodes import play
from tangled.core.progress import progress
from tangled.core.seeding import numbered_keys, seed_from
from tangled.core.workers import spans
from tangled.design.journal import Journal, Journaled
from tangled.learn.budget import Budget
from tangled.learn.presets import DESIGN
from tangled.search.agents import RandomAgent

AGENT, RANDOM, ANNEALING = "agent", "random search", "annealing"
_FIRST_DESIGNS = 10  # random ones, which give annealing its start and its scale
_HOTTEST, _COLDEST = 0.5, 0.02  # as shares of their spread


def agent(journal: Journal, calls: int, seed: int, folder: Path, device: str) -> list[int]:
    """The trainer of the game. Its search asks the network, so an episode is one reward call."""
    from tangled.learn.training import train

    env: Any = Journaled(journal)
    budget, identity = Budget(adjudications=calls), journal.task.identity
    settings = replace(DESIGN, restless=journal.task.few_niches)
    history = train(
        [env], folder, identity, settings, budget, seed=seed, device=device, label=AGENT
    )
    return [key for record in history for key in record["endings"]][:calls]


def random_search(journal: Journal, calls: int, seed: int) -> list[int]:
    keys: list[int] = []
    with progress(RANDOM, calls) as advance:
        for span in spans(calls, DESIGN.games):
            keys += journal.task.key(_random_designs(journal, span, seed)).tolist()
            advance(len(span))
    return keys


def _random_designs(journal: Journal, numbers: range, seed: int) -> np.ndarray:
    env: Any = Journaled(journal)
    keys = numbered_keys(seed_from(RANDOM, seed), np.array(numbers))
    return play(env, [RandomAgent(env)], keys).states[:, -1]


def annealing(journal: Journal, calls: int, seed: int) -> list[int]:
    """Metropolis moves to one of a design's `neighbors`, cooling geometrically over the calls."""
    env: Any = Journaled(journal)
    designs = list(_random_designs(journal, range(min(calls, _FIRST_DESIGNS)), seed))
    values = env.reward(np.array(designs))
    here, value, finite = designs[values.argmax()], values.max(), values[np.isfinite(values)]
    spread = finite.std() if len(finite) else 0.0
    generator = np.random.default_rng(seed_from(ANNEALING, seed))
    with progress(ANNEALING, calls - len(designs)) as advance:
        for temperature in spread * np.geomspace(_HOTTEST, _COLDEST, calls - len(designs)):
            designs.append(generator.choice(env.neighbors(here)))
            (found,) = env.reward(designs[-1][None])
            if found >= value - temperature * generator.exponential():
                here, value = designs[-1], found
            advance(1)
    return env.key(np.array(designs)).tolist()
