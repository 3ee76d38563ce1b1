"""One way to run work in parallel: fixed shards, so that the worker count changes no result."""

import hashlib
import os
import pickle
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

from tangled.core.errors import TangledError, require_count
from tangled.core.progress import progress
from tangled.core.storage import Arrays, DamagedFile, load_arrays, save_arrays

Job = Callable[[Any], Arrays]

_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TANGLED_QUIET"], "1"
)
_IDLE_SECONDS = 120
_held_job: dict[str, Job] = {}  # in a worker: the current job, with whatever it has memoized


def available_cores() -> int:
    import loky

    return int(loky.cpu_count())


def require_workers(workers: int) -> None:
    require_count("workers", workers, most=1024)


def spans(total: int, size: int) -> list[range]:
    """Cut `range(total)` into shards of `size`."""
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def slices(total: int, size: int) -> list[slice]:
    """`spans`, for views into arrays."""
    return [slice(span.start, span.stop) for span in spans(total, size)]


def run_shards(
    job: Job,
    shards: Sequence[Any],
    *,
    workers: int = 1,
    label: str = "",
    folder: Path | None = None,
    disposable: bool = True,
    threads: bool = False,
) -> list[Arrays]:
    """`[job(shard) for shard in shards]`, in parallel and with a progress bar.

    Results are kept in `folder` as they arrive, and those already there are not computed again.
    A `disposable` folder is cache: failing to read or write it is no error. A job that
    releases the interpreter's lock can use `threads`, which start at once and share memory.
    """
    require_workers(workers)
    paths = [folder / f"shard-{n:06}.safetensors" for n in range(len(shards))] if folder else []
    harmless = (OSError, DamagedFile) if disposable else ()
    results: dict[int, Arrays] = {}
    for number, path in enumerate(paths):
        with suppress(FileNotFoundError, *harmless):
            results[number] = load_arrays(path, "shard")[1]
    todo = {number: shard for number, shard in enumerate(shards) if number not in results}
    if workers > 1 and len(todo) > 1:
        arrivals = (_in_threads if threads else _in_processes)(job, todo, workers)
    else:
        arrivals = ((number, job(shard)) for number, shard in todo.items())
    with progress(label, len(todo)) as advance:
        for number, result in arrivals:
            results[number] = result
            if paths:
                with suppress(*harmless):
                    save_arrays(paths[number], "shard", {}, result)
            advance(1)
    return [results[number] for number in range(len(shards))]


def _in_threads(job: Job, todo: dict[int, Any], workers: int) -> Iterator[tuple[int, Arrays]]:
    pool = futures.ThreadPoolExecutor(workers)
    try:
        numbers = {pool.submit(copy_context().run, job, todo[n]): n for n in todo}
        for future in futures.as_completed(numbers):
            yield numbers[future], future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _in_processes(job: Job, todo: dict[int, Any], workers: int) -> Iterator[tuple[int, Arrays]]:
    import cloudpickle
    import loky

    try:
        payload = pickle.dumps((sys.path, cloudpickle.dumps(job)))
    except (TypeError, pickle.PicklingError) as error:
        raise TangledError(f"this work cannot be sent to workers ({error}): use 1 worker") from None
    # The pool replaces a worker that idles or grows, as on loading torch. That loses no work.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
    name = hashlib.sha256(payload).hexdigest()
    pool = loky.get_reusable_executor(
        workers,
        timeout=_IDLE_SECONDS,
        initializer=_watch,
        initargs=(os.getpid(),),
        env=_ENVIRONMENT,
    )
    # A job may hold a large table, so it goes only with the first shards and on request.
    waiting = deque((number, place < 2 * workers) for place, number in enumerate(todo))
    running: dict[futures.Future, int] = {}
    try:
        while waiting or running:
            while waiting and len(running) < 2 * workers:
                number, send_job = waiting.popleft()
                future = pool.submit(_run_shard, name, payload if send_job else None, todo[number])
                running[future] = number
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                number, result = running.pop(future), future.result()
                if result is None:
                    waiting.appendleft((number, True))
                else:
                    yield number, result
    except futures.BrokenExecutor as error:
        raise TangledError(
            "a worker process died, perhaps for lack of memory: run again, with fewer workers"
        ) from error
    finally:
        if running:
            pool.shutdown(kill_workers=True)


def _run_shard(name: str, payload: bytes | None, shard: Any) -> Arrays | None:
    if name not in _held_job:
        if payload is None:
            return None
        _held_job.clear()
        sys.path[:], job = pickle.loads(payload)  # the job may name a user's module
        _held_job[name] = pickle.loads(job)
    return _held_job[name](shard)


def _watch(parent: int) -> None:
    """End this worker when its coordinator is killed."""
    sys.stdout = sys.stderr  # what a user's code prints must not mix with results

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere a parent's number outlives it, and the idle timeout serves
        threading.Thread(target=watch, daemon=True).start()
