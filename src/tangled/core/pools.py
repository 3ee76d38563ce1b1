"""Shards on an executor whose workers hold the current job, and the local pool of processes."""

import hashlib
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError

Job = Callable[[Any], Arrays]

_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TANGLED_QUIET"], "1"
)
_IDLE_SECONDS = 120
_SECONDS_BETWEEN_CHECKS = 1
# In a worker: the current job, with whatever it has memoized. Threads must not share that.
_held = threading.local()


class Pool(ABC):
    """Workers, local or remote, that run the shards of a job."""

    @abstractmethod
    def executor(self) -> AbstractContextManager[futures.Executor]:
        """An executor for one job. The block turns the pool's own failures into clear errors."""

    @abstractmethod
    def size(self) -> int:
        """How many shards can run at this moment."""

    @abstractmethod
    def preparation(self) -> Callable[[], None]:
        """What a worker does before it loads a job, which may name a user's module."""

    def run(self, job: Job, todo: dict[int, Any]) -> Iterator[tuple[int, Arrays]]:
        """Each shard's number and result, as they arrive."""
        payload = _pickled((self.preparation(), _pickled(job)))
        name = hashlib.sha256(payload).hexdigest()
        running: dict[futures.Future, int] = {}
        with self.executor() as executor:
            # A job may hold a large table, so it goes only with the first shards and on request.
            first = 2 * self.size()
            waiting = deque((number, place < first) for place, number in enumerate(todo))
            while waiting or running:
                for _ in range(min(len(waiting), 2 * self.size() - len(running))):
                    number, send_job = waiting.popleft()
                    arguments = name, payload if send_job else None, todo[number]
                    with _deaf_to_interrupts():
                        running[executor.submit(_run_shard, *arguments)] = number
                done, _ = futures.wait(running, _SECONDS_BETWEEN_CHECKS, futures.FIRST_COMPLETED)
                for future in done:
                    number, result = running.pop(future), future.result()
                    if result is None:
                        waiting.appendleft((number, True))
                    else:
                        yield number, result


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Ctrl-C reaches workers too. Those that start in this block leave it to their coordinator."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _pickled(work: object) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(work)
    except (TypeError, pickle.PicklingError) as error:
        raise TangledError(f"this work cannot be sent to workers ({error}): use 1 worker") from None


def _run_shard(name: str, payload: bytes | None, shard: Any) -> Arrays | None:
    if getattr(_held, "name", None) != name:
        if payload is None:
            return None
        _held.name = _held.job = None
        prepare, job = pickle.loads(payload)
        prepare()
        _held.job, _held.name = pickle.loads(job), name
    return _held.job(shard)


class Processes(Pool):
    """Spawned on this machine, and kept for the next job."""

    def __init__(self, count: int) -> None:
        self._count = count

    def size(self) -> int:
        return self._count

    def preparation(self) -> Callable[[], None]:
        return partial(_use_path, list(sys.path))

    @contextmanager
    def executor(self) -> Iterator[futures.Executor]:
        import loky

        # The pool replaces a worker that idles or grows, as on loading torch. That loses no work.
        warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
        pool = loky.get_reusable_executor(
            self._count,
            timeout=_IDLE_SECONDS,
            initializer=_watch,
            initargs=(os.getpid(),),
            env=_ENVIRONMENT,
        )
        try:
            yield pool
        except futures.BrokenExecutor as error:
            raise TangledError(
                "a worker process died, perhaps for lack of memory: run again, with fewer workers"
            ) from error
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise


def _use_path(path: list[str]) -> None:
    sys.path[:] = path


def _watch(parent: int) -> None:
    """End this worker when its coordinator is killed."""
    sys.stdout = sys.stderr  # what a user's code prints must not mix with results

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere a parent's number outlives it, and the idle timeout serves
        threading.Thread(target=watch, daemon=True).start()
