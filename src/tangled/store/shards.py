"""The one way to work in parallel, and to resume."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tangled.core.arrays import Arrays
from tangled.core.pools import Job
from tangled.core.progress import progress
from tangled.core.workers import Workers, in_parallel, require_workers
from tangled.store.files import DamagedFile, load_arrays, save_arrays


def run_shards(
    job: Job,
    shards: Sequence[Any],
    *,
    workers: Workers = 1,
    label: str = "",
    folder: Path | None = None,
    disposable: bool = True,
    threads: bool = False,
) -> list[Arrays]:
    """`[job(shard) for shard in shards]`, `in_parallel` and with a progress bar.

    Results are kept in `folder` as they arrive, and those already there are not computed again.
    A `disposable` folder is cache: failing to read or write it is no error.
    """
    require_workers(workers)
    paths = [folder / f"shard-{n:06}.safetensors" for n in range(len(shards))] if folder else []
    harmless = (OSError, DamagedFile) if disposable else ()
    results: dict[int, Arrays] = {}
    for number, path in enumerate(paths):
        with suppress(FileNotFoundError, *harmless):
            results[number] = load_arrays(path, "shard")[1]
    todo = {number: shard for number, shard in enumerate(shards) if number not in results}
    arrivals = in_parallel(job, todo, workers, threads)
    with progress(label, len(todo)) as advance:
        for number, result in arrivals:
            results[number] = result
            if paths:
                with suppress(*harmless):
                    save_arrays(paths[number], "shard", {}, result)
            advance(1)
    return [results[number] for number in range(len(shards))]
