"""Every calculation of a design run, stored as it ends, so that none is made twice."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.protocols import RewardWrapper
from tangled.core.records import Record
from tangled.core.workers import slices
from tangled.design.tasks.task import MeasuredTask, values_of
from tangled.store.database import open_database
from tangled.store.files import DamagedFile
from tangled.store.shards import run_shards

JOURNAL = "calculations.sqlite"
_TABLES = """
CREATE TABLE calculations (
    section TEXT, key TEXT, state BLOB NOT NULL, result BLOB NOT NULL, PRIMARY KEY (section, key)
);
"""
_SHARDS_A_WORKER = 4

Calculate = Callable[[np.ndarray], list[Record]]


@dataclass(frozen=True)
class Journal:
    """One section of the file: the results of `calculate` for a task's designs."""

    path: Path
    section: str
    task: MeasuredTask
    calculate: Calculate
    workers: int = 1

    def results(self, states: np.ndarray) -> list[Record]:
        """Calculate what the journal lacks."""
        keys = self.task.key(states).tolist()
        places = {key: place for place, key in enumerate(keys)}
        known = self._rows(list(places))
        new = states[[place for key, place in places.items() if key not in known]]
        declared = self.task.capabilities
        workers, size = 1 if declared.paid else self.workers, declared.shard_size
        share = size * max(1, len(new) // (size * workers * _SHARDS_A_WORKER))
        run_shards(
            partial(_calculate_and_store, self),
            [new[piece] for piece in slices(len(new), share)],
            workers=workers,
            threads=declared.releases_interpreter,
        )
        known |= self._rows([key for key in places if key not in known])
        return [known[key][1] for key in keys]

    def recall(self, keys: list[int]) -> Iterator[tuple[np.ndarray, Record]]:
        """The design and the result of each key."""
        like = self.task.initial(1)
        for piece in slices(len(keys), 1024):
            rows = self._rows(keys[piece])
            for key in keys[piece]:
                if key not in rows:
                    raise DamagedFile(self.path, "it lacks a calculation")
                yield np.frombuffer(rows[key][0], like.dtype).reshape(like.shape[1:]), rows[key][1]

    def has_results(self) -> bool:
        with self._open() as connection:
            query = "SELECT 1 FROM calculations WHERE section = ?"
            return connection.execute(query, (self.section,)).fetchone() is not None

    def _rows(self, keys: list[int]) -> dict[int, tuple[bytes, Record]]:
        query = "SELECT state, result FROM calculations WHERE section = ? AND key = ?"
        with self._open() as connection:
            return {
                key: (state, json.loads(zlib.decompress(result)))
                for key in keys
                for state, result in connection.execute(query, (self.section, f"{key:x}"))
            }

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with open_database(self.path, "journal", _TABLES) as connection:
                # A commit then outlives a kill without waiting for the disk.
                connection.execute("PRAGMA journal_mode=WAL")
                connection.execute("PRAGMA synchronous=NORMAL")
                yield connection
        except sqlite3.OperationalError as error:
            raise OSError(0, str(error), str(self.path)) from error
        except (sqlite3.Error, zlib.error) as error:
            raise DamagedFile(self.path, str(error)) from error


def _calculate_and_store(journal: Journal, states: np.ndarray) -> Arrays:
    with journal._open() as connection:
        for piece in slices(len(states), journal.task.capabilities.shard_size):
            some = states[piece]
            rows = [
                (journal.section, f"{key:x}", state.tobytes(), _packed(result))
                for key, state, result in zip(
                    journal.task.key(some).tolist(), some, journal.calculate(some), strict=True
                )
            ]
            with connection:
                connection.executemany("INSERT OR IGNORE INTO calculations VALUES (?,?,?,?)", rows)
    return {}


def _packed(result: Record) -> bytes:
    return zlib.compress(json.dumps(result, allow_nan=False).encode())


class Journaled(RewardWrapper):
    """A task whose rewards go through its journal."""

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal.task)
        self.journal = journal

    def reward(self, states: np.ndarray) -> np.ndarray:
        return values_of(self.journal.results(states))
