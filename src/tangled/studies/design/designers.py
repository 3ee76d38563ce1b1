"""Three ways to spend reward calls on a task. Each gives the keys of the designs that it tried."""

from pathlib import Path

import numpy as np

from tangled.arena.episodes import play
from tangled.core.progress import progress
from tangled.core.records import Record
from tangled.core.seeding import numbered_keys, seed_from
from tangled.core.workers import Compute, spans
from tangled.design.journal import Journal, Journaled
from tangled.design.task import MeasuredTask
from tangled.learn.budget import Budget
from tangled.learn.presets import DESIGN
from tangled.search.agents import RandomAgent

AGENT, RANDOM, ANNEALING = "agent", "random search", "annealing"
_FIRST_DESIGNS = 10  # random ones, which give annealing its start and its scale
_HOTTEST, _COLDEST = 0.5, 0.02  # as shares of their spread


def batch_sizes(designer: str, task: MeasuredTask, calls: int) -> list[int]:
    """How many designs that designer has judged at once, each time."""
    if designer != AGENT:
        return [
            len(span) for span in spans(calls, DESIGN.self_play.games if designer == RANDOM else 1)
        ]
    history: list[Record] = []
    while settings := Budget(adjudications=calls).next_iteration(DESIGN, [task], history):
        games = settings.self_play.games
        history.append({"games": games, "adjudications": games, "seconds": 0})
    return [row["games"] for row in history]


def agent(journal: Journal, calls: int, seed: int, folder: Path, device: str) -> list[int]:
    """The trainer of the game. Its search asks the network, so an episode is one reward call."""
    from tangled.learn.training import TrainingRun, train

    settings = DESIGN.changed(crowding_penalty=journal.task.few_niches)
    run = TrainingRun(journal.task.identity, settings, Budget(adjudications=calls), seed)
    history = train([Journaled(journal)], folder, run, compute=Compute(1, device), label=AGENT)
    return [key for record in history for key in record["endings"]][:calls]


def random_search(journal: Journal, calls: int, seed: int) -> list[int]:
    keys: list[int] = []
    with progress(RANDOM, calls) as advance:
        for span in spans(calls, DESIGN.self_play.games):
            keys += journal.task.key(_random_designs(journal, span, seed)).tolist()
            advance(len(span))
    return keys


def _random_designs(journal: Journal, numbers: range, seed: int) -> np.ndarray:
    env = Journaled(journal)
    keys = numbered_keys(seed_from(RANDOM, seed), np.array(numbers))
    return play(env, [RandomAgent(env)], keys).states[:, -1]


def annealing(journal: Journal, calls: int, seed: int) -> list[int]:
    """Metropolis moves to one of a design's `neighbors`, cooling geometrically over the calls."""
    env = Journaled(journal)
    designs = list(_random_designs(journal, range(min(calls, _FIRST_DESIGNS)), seed))
    values = env.reward(np.array(designs))
    here, value, finite = designs[values.argmax()], values.max(), values[np.isfinite(values)]
    spread = finite.std() if len(finite) else 0.0
    generator = np.random.default_rng(seed_from(ANNEALING, seed))
    with progress(ANNEALING, calls - len(designs)) as advance:
        for temperature in spread * np.geomspace(_HOTTEST, _COLDEST, calls - len(designs)):
            designs.append(generator.choice(journal.task.neighbors(here)))
            (found,) = env.reward(designs[-1][None])
            if found >= value - temperature * generator.exponential():
                here, value = designs[-1], found
            advance(1)
    return env.key(np.array(designs)).tolist()
