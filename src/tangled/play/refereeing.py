"""True verdicts that take minutes, worked out in the background while someone waits for them."""

import threading
import time
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from tangled.core.progress import reported_to
from tangled.core.records import Record
from tangled.play.service import PlayService

_MOST_AT_ONCE, _MOST_KEPT = 2, 64
_ABANDONED_SECONDS = 60


class _Abandoned(Exception):
    """Nobody has asked for a while. The cache keeps the work, in case someone does."""


@dataclass
class _Job:
    ending: Record  # the best so far
    refining: Record | None = field(default_factory=lambda: {"stage": "Waiting", "share": 0.0})
    asked_at: float = field(default_factory=time.monotonic)
    fault: Exception | None = None


class Refereeing:
    """Threads may share it."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}
        self._lock, self._cores = threading.Lock(), threading.Semaphore(_MOST_AT_ONCE)

    def ending(self, service: PlayService, state: np.ndarray) -> Record:
        """The best one so far. Until `refining` is None, it has the progress toward the next."""
        if not service.starts_with_estimate:
            return next(service.explain(state)) | {"refining": None}
        key = service.board, service.game.rules, state.tobytes()
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                endings = service.explain(state)
                job = self._jobs[key] = _Job(next(endings))
                threading.Thread(target=self._refine, args=(job, endings), daemon=True).start()
            for old in [*self._jobs][:-_MOST_KEPT]:
                del self._jobs[old]
            job.asked_at, refining = time.monotonic(), job.refining
            if job.fault is None:
                return job.ending | {"refining": refining}
            self._jobs.pop(key, None)
        if isinstance(job.fault, _Abandoned):
            return self.ending(service, state)
        raise job.fault

    def _refine(self, job: _Job, endings: Iterator[Record]) -> None:
        def listen(stage: str, share: float) -> None:
            job.refining = {"stage": stage, "share": share}
            if time.monotonic() - job.asked_at > _ABANDONED_SECONDS:
                raise _Abandoned

        try:
            with self._cores, reported_to(listen):
                for ending in endings:
                    job.ending = ending
            job.refining = None
        except Exception as fault:  # the next request gets it
            job.fault = fault
