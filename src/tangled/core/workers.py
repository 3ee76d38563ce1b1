"""Work is cut into fixed shards, so that the number of workers changes no result."""

from collections.abc import Iterator
from concurrent import futures
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any

from tangled.core.arrays import Arrays
from tangled.core.errors import require_count
from tangled.core.pools import Job, Pool, Processes

Workers = int | Pool  # a count of local processes, or a cluster
_spare_cores = ContextVar("spare_cores", default=1)


@dataclass(frozen=True)
class Compute:
    """Where a study computes. Neither field changes its result on a CPU."""

    workers: Workers = 1
    device: str = "cpu"  # where networks run: cpu, cuda or cuda:N


ONE_CORE = Compute()


def available_cores() -> int:
    import loky

    return int(loky.cpu_count())


def require_workers(workers: Workers) -> None:
    if not isinstance(workers, Pool):
        require_count("workers", workers, most=1024)


def cores_here(workers: Workers) -> int:
    """For work on this process's own memory, which a cluster cannot share."""
    return available_cores() if isinstance(workers, Pool) else workers


def spare_cores() -> int:
    """How many threads the job that is running here may use for its own shard."""
    return _spare_cores.get()


def spans(total: int, size: int) -> list[range]:
    """Cut `range(total)` into shards of `size`."""
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def slices(total: int, size: int) -> list[slice]:
    """`spans`, for views into arrays."""
    return [slice(span.start, span.stop) for span in spans(total, size)]


def in_parallel(
    job: Job, todo: dict[int, Any], workers: Workers, threads: bool
) -> Iterator[tuple[int, Arrays]]:
    """Each numbered shard's result, as it arrives.

    A job that releases the interpreter's lock can use local `threads`, which start at once and
    share memory.
    """
    if isinstance(workers, Pool):
        return workers.run(job, todo) if todo else iter(())
    if threads and 0 < len(todo) <= workers // 2:
        job = partial(_with_spare_cores, job, workers // len(todo))
    if workers > 1 and len(todo) > 1:
        return _in_threads(job, todo, workers) if threads else Processes(workers).run(job, todo)
    return ((number, job(shard)) for number, shard in todo.items())


def _with_spare_cores(job: Job, cores: int, shard: Any) -> Arrays:
    token = _spare_cores.set(cores)
    try:
        return job(shard)
    finally:
        _spare_cores.reset(token)


def _in_threads(job: Job, todo: dict[int, Any], workers: int) -> Iterator[tuple[int, Arrays]]:
    pool = futures.ThreadPoolExecutor(workers)
    try:
        numbers = {pool.submit(copy_context().run, job, todo[n]): n for n in todo}
        for future in futures.as_completed(numbers):
            yield numbers[future], future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
