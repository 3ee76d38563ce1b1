"""Fit `learned` again: from the start, or onward from the shipped model to a board of one's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tangled.core.arrays import Arrays, fingerprint
from tangled.core.errors import TangledError, require_count
from tangled.core.records import Record
from tangled.core.versions import versions
from tangled.core.workers import Workers, require_workers
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.judging import judge_resumably, true_judge
from tangled.game.notation import COUPLINGS
from tangled.io.paths import user_path
from tangled.physics.learned.fitting import OWN_STEPS, fitted
from tangled.physics.learned.lessons import lessons_of
from tangled.physics.learned.model import Learned, Model, shipped_model
from tangled.physics.schedule import load_schedule
from tangled.store.results import PlainResult
from tangled.store.runs import run_folder
from tangled.store.shards import run_shards
from tangled.studies.fitting import curriculum
from tangled.studies.fitting.own_states import own_states, read_measured
from tangled.studies.plans import Plan, judging_step, study
from tangled.trials.steps import Step

_STEPS, _OWN_STATES = 64_000, 1000
_STEP_SECONDS, _CURRICULUM_SECONDS = 0.04, 3300


@dataclass(frozen=True)
class Fit(PlainResult):
    """What `fit` returns."""

    kind = "fit"
    saved_tables = ("errors",)

    adjudicator: str
    anneals: int
    seconds: Record
    errors: list[Record]


class _Source(NamedTuple):
    """Where the lessons come from."""

    identity: Record
    steps: list[Step]
    shards: Callable[[Path, Workers], list[Arrays]]  # of `packed` lessons, given the run's folder
    start: Model | None


@study
def fit(
    out: str | Path,
    *,
    board: BoardLike | None = None,
    truth: AdjudicatorLike | None = None,
    states: int | str | Path | None = None,
    measured: str | Path | None = None,
    schedule: str | Path | None = None,
    steps: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> Plan[Fit]:
    """Fit the model behind `learned`. With no `board`, this makes the shipped one again.

    Args:
        out: The run's folder, which then serves as `learned:model=DIR`. The same call goes on.
        board: Fit the shipped model onward, to states of this board at its anneal time.
        truth: What gives those states' correlations. By default they are simulated.
        states: How many states to ask it about, or a file of them. By default 1,000.
        measured: In place of those two, a .npz file with `states` and their `correlations`.
        schedule: With no `board`, the file of another schedule for all the training anneals.
        steps: Of gradient descent. By default 64,000, or 2,000 with a `board`.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the anneals, or a `Cluster`.

    Returns:
        The model's spec as `adjudicator`, the number of `anneals`, the `seconds` of each stage,
        and the `errors` on the tenth of the anneals that was held out.

    Example:
        >>> tangled.fit("mine", board="diamond", states=20, steps=5).adjudicator
        'learned:model=(mine)'
    """
    require_count("seed", seed, least=0)
    require_workers(workers)
    if board is None:
        if any(each is not None for each in (truth, states, measured)):
            raise TangledError("truth, states and measured are those of one board: name it too")
        source = _curriculum(schedule, seed)
    elif schedule is not None:
        raise TangledError("on one board the truth names the schedule: give se:schedule=FILE")
    elif measured is None:
        source = _asked(load_board(board), truth, _OWN_STATES if states is None else states, seed)
    elif truth is None and states is None:
        source = _measured(load_board(board), measured)
    else:
        raise TangledError("measured has its own states and answers: leave out truth and states")
    steps = (OWN_STEPS if source.start else _STEPS) if steps is None else steps
    require_count("steps", steps, most=10**8)
    fitting = Step(
        f"Fit the network in {steps:,} steps, on one core", seconds=steps * _STEP_SECONDS
    )
    return Plan(
        [*source.steps, fitting], partial(_run, user_path(out), source, steps, seed, workers)
    )


def _curriculum(path: str | Path | None, seed: int) -> _Source:
    schedule = load_schedule(path).forward()
    shards = curriculum.shards(schedule, seed)

    def taught(folder: Path, workers: Workers) -> list[Arrays]:
        kept: Record = {"folder": folder / "lessons", "disposable": False}
        return run_shards(curriculum.taught, shards, workers=workers, label="Annealing", **kept)

    count = sum(shard.topic.lessons for shard in shards)
    step = Step(f"Anneal {count:,} states of random boards", seconds=_CURRICULUM_SECONDS)
    return _Source({"topics": curriculum.TOPICS, "schedule": schedule.digest}, [step], taught, None)


def _asked(
    board: Board, truth: AdjudicatorLike | None, given: int | str | Path, seed: int
) -> _Source:
    states = own_states(board, given, seed)
    judge = true_judge(board, states) if truth is None else make_adjudicator(board, truth)

    def answered(folder: Path, workers: Workers) -> list[Arrays]:
        if not judge.gives_correlations(states[0]):
            raise TangledError(f"{judge.name} gives no correlations to learn from: use a simulator")
        home = folder / "answers"
        found = judge_resumably(judge, states, correlations=True, workers=workers, home=home)
        assert found.correlations is not None
        return _own_shards(judge.annealed_board, states, found.correlations)

    identity = {"truth": judge.identity, "states": fingerprint({"states": states})}
    return _own(board, identity, [judging_step([judge], states)], answered)


def _measured(board: Board, path: str | Path) -> _Source:
    states, correlations = read_measured(path, board)
    identity = {"measured": fingerprint({"states": states, "correlations": correlations})}
    return _own(board, identity, [], lambda *_: _own_shards(board, states, correlations))


def _own(board: Board, identity: Record, steps: list[Step], shards: Callable) -> _Source:
    Learned(board.anneal_ns).check(board.graph)
    identity |= {"board": board.identity, "start": shipped_model().digest}
    return _Source(identity, steps, shards, shipped_model())


def _own_shards(board: Board, states: np.ndarray, correlations: np.ndarray) -> list[Arrays]:
    return lessons_of(board.graph, COUPLINGS[states], correlations, board.anneal_ns)


def _run(folder: Path, source: _Source, steps: int, seed: int, workers: Workers) -> Fit:
    asked = source.identity | {"steps": steps, "seed": seed}
    with run_folder(folder, {"kind": Fit.kind} | asked):
        model = fitted(source.shards(folder, workers), source.start, steps, seed, workers, folder)
        replace(model, made=asked | model.made).save(folder)
        about = {"seed": seed, "versions": versions()}
        result = Fit(f"{Learned.name}:model=({folder})", **model.made, _about=about)
        result.save(folder)
    return result
