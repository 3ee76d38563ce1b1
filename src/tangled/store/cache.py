"""The user's cache folder. Everything in it can be computed again.

A user's code may read data that we cannot see, so its work is kept only if it declares a version.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

import platformdirs

from tangled.core.arguments import names_wrong_types
from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError, require_number
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.io.numerals import parse_number
from tangled.io.paths import user_path
from tangled.io.spec import has_unversioned_code
from tangled.store.files import TEMPORARY, load_arrays, remove_temporaries, save_arrays
from tangled.store.runs import differences

_DEFAULT_CAP_MB = 2000
_TRIMS_TO_FILL, _LEAST_ENTRY_BYTES = 100, 1000
_SECONDS_TO_WRITE = 60
_ENTRIES = (
    "*/table-*.safetensors",
    "answers/answers-*.sqlite",
    "unfinished/*/shard-*.safetensors",
    "rehearsals/ledger-*.sqlite",
)


def cache_folder() -> Path:
    chosen = os.environ.get("TANGLED_CACHE")
    return user_path(chosen) if chosen else platformdirs.user_cache_path("tangled")


def cache_cap() -> int:
    """The cache's size limit in bytes."""
    megabytes = parse_number(
        os.environ.get("TANGLED_CACHE_MB") or str(_DEFAULT_CAP_MB), "TANGLED_CACHE_MB"
    )
    require_number("TANGLED_CACHE_MB", megabytes)
    return int(megabytes * 1e6)


def cached_files() -> dict[Path, os.stat_result]:
    """Our own entries, least recently used first. Other files in the folder are never touched."""
    found = {}
    for pattern in _ENTRIES:
        for path in cache_folder().glob(pattern):
            with suppress(OSError):  # another process may evict it at any moment
                found[path] = path.stat()
    return dict(sorted(found.items(), key=lambda item: item[1].st_mtime))


def _temporaries() -> Iterator[Path]:
    for pattern in _ENTRIES:
        yield from cache_folder().glob(f"{PurePath(pattern).parent.as_posix()}/{TEMPORARY}")


def trim_cache(limit: int) -> None:
    """Evict the least recently used entries until at most `limit` bytes remain."""
    remove_temporaries(_temporaries(), _SECONDS_TO_WRITE)
    files = cached_files()
    size = sum(status.st_size for status in files.values())
    for path, status in files.items():
        if size <= limit:
            break
        with suppress(OSError):
            path.unlink()
        size -= status.st_size


def trim_by_chance(written: int, ticket: int) -> None:
    """Listing the cache takes far longer than a small write. So a write trims with a chance in
    proportion to its bytes, and the cache passes its cap by about a hundredth."""
    writes_a_trim = max(cache_cap() // _TRIMS_TO_FILL // (_LEAST_ENTRY_BYTES + written), 1)
    if ticket % writes_a_trim == 0:
        trim_cache(cache_cap())


def _table_path(identity: Record) -> Path:
    return cache_folder() / "tables" / f"table-{digest(identity)}.safetensors"


def has_table(identity: Record) -> bool:
    return not has_unversioned_code(identity) and os.access(_table_path(identity), os.R_OK)


def read_table(identity: Record) -> Arrays | None:
    """The cached table, unless it is absent, damaged or made by another model."""
    if has_unversioned_code(identity):
        return None
    path = _table_path(identity)
    try:
        record, arrays = load_arrays(path, "table")
    except (TangledError, OSError):
        return None
    with suppress(OSError):
        os.utime(path)
    return None if differences(record, identity) else arrays


def write_table(identity: Record, arrays: Arrays) -> None:
    if has_unversioned_code(identity):
        return
    with suppress(OSError):  # a full or read-only cache costs time, not the result
        save_arrays(_table_path(identity), "table", identity, arrays)
    trim_cache(cache_cap())


@contextmanager
def unfinished_work(identity: Record) -> Iterator[Path | None]:
    """A folder for a job's shards. It outlives a killed job, and goes when the job ends."""
    if has_unversioned_code(identity):
        yield None
        return
    folder = cache_folder() / "unfinished" / digest(identity)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


def _clear() -> None:
    failures = []
    for path in [*cached_files(), *_temporaries()]:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            failures.append(error)
    if failures:
        raise TangledError(
            f"cannot delete {len(failures):,} of the files in {cache_folder()} "
            f"({failures[0].strerror}): make that folder writable, or ask its owner to empty it"
        )


@names_wrong_types
def cache_info(clear: bool = False) -> Record:
    """Describe the cache, whose contents can all be computed again.

    Args:
        clear: Empty it first.

    Returns:
        Its `folder`, `files`, `bytes` and `cap_bytes`, as a dictionary.

    Example:
        >>> sorted(tangled.cache_info())
        ['bytes', 'cap_bytes', 'files', 'folder']
    """
    if clear:
        _clear()
    sizes = [status.st_size for status in cached_files().values()]
    folder = str(cache_folder())
    return {"folder": folder, "files": len(sizes), "bytes": sum(sizes), "cap_bytes": cache_cap()}
