"""What a deterministic model has said, so that it is asked each question once.

Answers are remembered in memory and, where that pays, in the cache, which all workers and runs
share. A user's code is kept there only if it declares a version.
"""

import math
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.io.spec import has_unversioned_code
from tangled.store import cache
from tangled.store.database import open_database

Work = Callable[[np.ndarray], np.ndarray]  # questions [M, ...] -> their answers [M, ...]

PROBE_STATES = 32  # that show whether a user's function is deterministic
_TABLES = "CREATE TABLE answers (question BLOB PRIMARY KEY, answer BLOB, crc INT) WITHOUT ROWID;"
_MOST_BYTES, _BYTES_AN_ENTRY = 10**8, 150  # in memory
_AT_ONCE = 500  # the parameters of one query
_afresh = ContextVar("afresh", default=False)


@contextmanager
def afresh() -> Iterator[None]:
    """In this block every answer is computed, so that the work can be timed."""
    token = _afresh.set(True)
    try:
        yield
    finally:
        _afresh.reset(token)


class Answers:
    """Those of `model`, one by one or as a whole table. Threads may share it."""

    def __init__(self, model: Record) -> None:
        self._model, self._trusted = model, not has_unversioned_code(model)
        self._name = f"answers-{digest(model)}.sqlite"
        self._memory: dict[bytes, bytes] = {}
        self._bytes, self._tabling = 0, False
        self._table: Arrays | None = None

    def __getstate__(self) -> Record:
        return vars(self) | {"_memory": {}, "_bytes": 0, "_table": None}

    def each(self, questions: np.ndarray, work: Work, lasting: bool = True) -> np.ndarray:
        """float64 [N, K], for `questions` [N, ...] of one type and shape.

        `work` gets each that is new, once. Its answers are cached if `lasting`.
        """
        lasting = lasting and self._trusted
        nothing_known = not self._memory and not (lasting and self._is_cached())
        if _afresh.get() or not len(questions) or (self._tabling and nothing_known):
            return _as_rows(work(questions))
        keys = _keys(questions)
        found = {key: known for key in keys if (known := self._memory.get(key)) is not None}
        wanted = {key: place for place, key in enumerate(keys) if key not in found}
        new = self._read([*wanted]) if lasting and wanted else {}
        if places := {key: place for key, place in wanted.items() if key not in new}:
            rows = _as_rows(work(questions[[*places.values()]]))
            computed = dict(zip(places, _keys(rows), strict=True))
            if lasting and not self._tabling:
                self._write(computed)
            new |= computed
        self._remember(new)
        found |= new
        return np.frombuffer(bytearray().join(map(found.__getitem__, keys))).reshape(len(keys), -1)

    def repeat(self, questions: np.ndarray, work: Work) -> bool:
        """Whether `work` answers `questions` [N, ...] alike twice. This too is asked only once."""

        def probe(_: np.ndarray) -> np.ndarray:
            # The second call has another order, to expose a generator that is seeded on each call.
            first, second = self.each(questions, work), _as_rows(work(questions[::-1]))[::-1]
            return np.array([np.allclose(first[:, 0], second[:, 0], rtol=1e-9, atol=1e-12)])

        return bool(self.each(np.frombuffer(b"does it repeat?", np.uint8)[None], probe)[0, 0])

    def table(self, work: Callable[[Path | None], Arrays]) -> Arrays:
        """All its answers. `work` gets a folder for its shards, and may call `each`."""
        if (found := self._table or cache.read_table(self._model)) is None:
            self._tabling = True  # so that no answer is stored twice
            try:
                with cache.unfinished_work({"table": self._model}) as folder:
                    found = work(folder)
            finally:
                self._tabling = False
            cache.write_table(self._model, found)
        self._table = found
        return found

    @property
    def has_table(self) -> bool:
        return self._table is not None or cache.has_table(self._model)

    def _remember(self, new: dict[bytes, bytes]) -> None:
        if self._tabling:
            return
        if self._bytes > _MOST_BYTES:
            self._memory, self._bytes = {}, 0
        self._memory |= new
        self._bytes += _size(new) + _BYTES_AN_ENTRY * len(new)

    def _is_cached(self) -> bool:
        with suppress(OSError):
            return (cache.cache_folder() / "answers" / self._name).is_file()
        return False

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with open_database(
            cache.cache_folder() / "answers" / self._name, "answers", _TABLES
        ) as file:
            file.execute("PRAGMA synchronous=OFF")  # the checksums catch what a crash leaves
            yield file

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        """A busy, full or read-only cache costs time, not the result. A damaged file goes."""
        try:
            yield
        except (sqlite3.OperationalError, OSError):
            pass
        except (sqlite3.DatabaseError, TangledError):
            with suppress(OSError):
                (cache.cache_folder() / "answers" / self._name).unlink()

    def _read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        if not self._is_cached():
            return found
        with self._harmless(), self._database() as file:
            for start in range(0, len(keys), _AT_ONCE):
                some = keys[start : start + _AT_ONCE]
                query = f"SELECT * FROM answers WHERE question IN ({','.join('?' * len(some))})"
                rows = file.execute(query, some)
                found |= {key: x for key, x, crc in rows if _checksum(key, x) == crc}
        return found

    def _write(self, new: dict[bytes, bytes]) -> None:
        rows = [(key, answer, _checksum(key, answer)) for key, answer in new.items()]
        with self._harmless(), self._database() as file, file:
            file.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)
        cache.trim_by_chance(_size(new), zlib.crc32(rows[0][0]))


def _as_rows(answers: np.ndarray) -> np.ndarray:
    return np.asarray(answers, dtype=np.float64).reshape(len(answers), math.prod(answers.shape[1:]))


def _keys(rows: np.ndarray) -> list[bytes]:
    flat = np.ascontiguousarray(rows).reshape(len(rows), -1)
    return flat.view(f"V{flat[0].nbytes}").ravel().tolist()


def _checksum(key: bytes, answer: object) -> int | None:
    return zlib.crc32(key + answer) if isinstance(answer, bytes) else None


def _size(entries: dict[bytes, bytes]) -> int:
    return sum(map(len, entries)) + sum(map(len, entries.values()))
