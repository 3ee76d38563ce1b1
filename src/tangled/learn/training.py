"""A training run in its folder: iterations until the budget is spent, and their checkpoints."""

import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from tangled.core.errors import TangledError
from tangled.core.progress import progress
from tangled.core.protocols import Env
from tangled.core.records import Record
from tangled.core.storage import Arrays, fingerprint, run_folder
from tangled.core.workers import Workers
from tangled.learn.budget import Budget
from tangled.learn.iteration import Iteration
from tangled.learn.learner import Learner
from tangled.learn.presets import CHECKPOINT, NETWORK, Settings

# Iterations can take a second, and a checkpoint a tenth of that. Their games are kept meanwhile.
_SECONDS_BETWEEN_CHECKPOINTS = 10


def train(
    envs: Sequence[Env],
    folder: Path,
    task: Record,
    settings: Settings,
    budget: Budget,
    *,
    start: Arrays | None = None,
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
    referee: Env | None = None,
    label: str = "Training",
    command: Callable[[int], str] | None = None,
) -> list[Record]:
    """Train one network on all `envs` until the budget is spent. Returns a record an iteration.

    `task` describes the Envs, so that the folder is never mixed up with another's. `start` holds
    the first weights. A `referee` only adds a learning curve. `command` says how to make the
    network of that many iterations again, and is stored with it.
    """
    identity = {"kind": "training", "task": task, "settings": settings.recipe(), "seed": seed}
    identity["start"] = None if start is None else fingerprint(start)
    learner = Learner(envs, settings, seed, device)
    if start is not None:
        learner.start_from(start)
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
                unfinished = folder / "unfinished" / f"{len(history) + 1}-{counts.games}"
                history.append(Iteration(learner, counts, workers, unfinished).run(referee))
                counts = budget.next_iteration(settings, envs, history)
                if not counts or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    saved_at = save()
                    shutil.rmtree(unfinished.parent, ignore_errors=True)
                advance(min(budget.spent(history), 1) - spent)
    return history
