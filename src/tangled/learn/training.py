"""A training run in its folder: iterations until the budget is spent, and their checkpoints."""

import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tangled.core.arrays import Arrays, fingerprint
from tangled.core.errors import TangledError
from tangled.core.progress import progress
from tangled.core.protocols import Env
from tangled.core.records import Record
from tangled.core.workers import ONE_CORE, Compute
from tangled.learn.budget import Budget
from tangled.learn.iteration import Baseline, Iteration
from tangled.learn.learner import Learner
from tangled.learn.settings import CHECKPOINT, NETWORK, Settings
from tangled.store.runs import run_folder

# Iterations can take a second, and a checkpoint a tenth of that. Their games are kept meanwhile.
_SECONDS_BETWEEN_CHECKPOINTS = 10


@dataclass(frozen=True)
class TrainingRun:
    """What is trained, how, and for how long."""

    task: Record  # describes the Envs, so that a folder is never mixed up with another's
    settings: Settings
    budget: Budget
    seed: int = 0
    start: Arrays | None = None  # the first weights

    @property
    def identity(self) -> Record:
        return {
            "kind": "training",
            "task": self.task,
            "settings": self.settings.recipe(),
            "seed": self.seed,
            "start": None if self.start is None else fingerprint(self.start),
        }


def train(
    envs: Sequence[Env],
    folder: Path,
    run: TrainingRun,
    *,
    compute: Compute = ONE_CORE,
    referee: Env | None = None,
    baseline: Baseline | None = None,
    label: str = "Training",
    command: Callable[[int], str] | None = None,
) -> list[Record]:
    """Train one network on all `envs` until the budget is spent. Returns a record an iteration.

    A `referee` and a `baseline` only add learning curves. `command` says how to make the
    network of that many iterations again, and is stored with it.
    """
    identity, settings, budget = run.identity, run.settings, run.budget
    learner = Learner(envs, settings, run.seed, compute.device)
    if run.start is not None:
        learner.start_from(run.start)
    budget.require_room(settings, envs)

    def save() -> float:
        made_by = {"command": command(len(learner.history))} if command else {}
        learner.save(folder, identity | made_by)
        return time.monotonic()

    with run_folder(folder, identity):
        if (folder / CHECKPOINT).exists():
            learner.restore(folder, identity)
            save()  # a kill may have come between its two files
        elif (folder / NETWORK).exists():
            raise TangledError(
                f"{folder} has a network but no checkpoint to go on from: choose another folder, "
                f"or delete {NETWORK} to start again"
            )
        history, saved_at = learner.history, -float("inf")
        with progress(label, 1 - budget.spent(history)) as advance:
            counts = budget.next_iteration(settings, envs, history)
            while counts:
                spent = budget.spent(history)
                unfinished = folder / "unfinished" / f"{len(history) + 1}-{counts.self_play.games}"
                history.append(
                    Iteration(learner, counts, compute.workers, unfinished).run(referee, baseline)
                )
                counts = budget.next_iteration(settings, envs, history)
                if not counts or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    saved_at = save()
                    shutil.rmtree(unfinished.parent, ignore_errors=True)
                advance(min(budget.spent(history), 1) - spent)
    return history
