"""Ways to spend reward calls on a task. Each gives the keys of the designs that it tried."""

from pathlib import Path

import numpy as np

from tangled.arena.episodes import play
from tangled.core.progress import progress
from tangled.core.protocols import Env, Unjudged
from tangled.core.records import Record
from tangled.core.seeding import numbered_keys, seed_from
from tangled.core.workers import Compute, spans
from tangled.design.designers import revising
from tangled.design.journal import Journal, Journaled
from tangled.design.tasks.task import MeasuredTask, RevisedTask
from tangled.learn.budget import Budget
from tangled.learn.presets import DESIGN
from tangled.search.agents import RandomAgent
from tangled.store.files import load_arrays

AGENT, RANDOM, ANNEALING, GENETIC = "agent", "random search", "annealing", "genetic algorithm"
BUILD, REVISE, GUIDE = "build", "revise", "guide"
STRATEGIES = {  # of the agent, and what it then is
    BUILD: "AlphaZero",
    REVISE: "Bayesian optimization",
    GUIDE: "network-guided optimization",
}
_HOTTEST, _COLDEST = 0.5, 0.02  # as shares of their spread


def baselines(task: MeasuredTask) -> list[str]:
    crosses = isinstance(task, RevisedTask) and task.has_crossover
    return [RANDOM] + [ANNEALING] * task.has_neighbors + [GENETIC] * crosses


def search(designer: str, journal: Journal, calls: int, seed: int) -> list[int]:
    """Any designer but the agent that builds or has a guide."""
    if designer in (RANDOM, ANNEALING):
        return (random_search if designer == RANDOM else annealing)(journal, calls, seed)
    first = random_designs(journal.task, range(min(calls, revising.FIRST_DESIGNS)), seed)
    revise = revising.genetic_algorithm if designer == GENETIC else revising.bayesian_optimization
    return revise(journal, first, calls, seed)


def guided(journal: Journal, calls: int, seed: int) -> list[int]:
    from tangled.design.designers.guiding import guided_optimization
    from tangled.learn.guide_network import GuideNetwork

    task = journal.task
    assert isinstance(task, RevisedTask) and task.guide
    start = random_designs(task, range(min(calls, revising.FIRST_DESIGNS)), seed)
    network = GuideNetwork.of(load_arrays(task.guide, "guide")[1])
    return guided_optimization(network, journal, start, calls, seed)


def batch_sizes(designer: str, strategy: str, task: MeasuredTask, calls: int) -> list[int]:
    """How many designs that designer has judged at once, each time."""
    if designer == GENETIC or (designer == AGENT and strategy != BUILD):
        return revising.batch_sizes(calls)
    if designer != AGENT:
        return [
            len(span) for span in spans(calls, DESIGN.self_play.games if designer == RANDOM else 1)
        ]
    history: list[Record] = []
    while settings := Budget(adjudications=calls).next_iteration(DESIGN, [task], history):
        games = settings.self_play.games
        history.append({"games": games, "adjudications": games, "seconds": 0})
    return [row["games"] for row in history]


def build(journal: Journal, calls: int, seed: int, folder: Path, device: str) -> list[int]:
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
            journal.results(designs := random_designs(journal.task, span, seed))
            keys += journal.task.key(designs).tolist()
            advance(len(span))
    return keys


def random_designs(env: Env, numbers: range, seed: int) -> np.ndarray:
    keys = numbered_keys(seed_from(RANDOM, seed), np.array(numbers))
    return play(Unjudged(env), [RandomAgent(env)], keys).states[:, -1]


def annealing(journal: Journal, calls: int, seed: int) -> list[int]:
    """Metropolis moves to one of a design's `neighbors`, cooling geometrically over the calls."""
    env = Journaled(journal)
    designs = list(random_designs(journal.task, range(min(calls, revising.FIRST_DESIGNS)), seed))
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
