"""The record of all that was asked of a chip, and of every answer: one SQLite file.

A request is written down before it is sent. So after a crash it is looked up, not sent again.
"""

import json
import os
import sqlite3
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs
import safetensors.numpy

from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.io.paths import user_path
from tangled.physics.hardware.requests import Layout, Reads
from tangled.store.database import lock_for, open_database

_TABLES = """
CREATE TABLE solvers (choice TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE embeddings (place TEXT PRIMARY KEY, copies BLOB NOT NULL);
CREATE TABLE requests (
    label TEXT PRIMARY KEY, task TEXT NOT NULL, solver TEXT NOT NULL, graph_id TEXT,
    sent TEXT NOT NULL, status TEXT NOT NULL, problem_id TEXT, seconds REAL NOT NULL,
    layout BLOB NOT NULL
);
CREATE INDEX by_status ON requests (status, seconds);
CREATE TABLE tasks (task TEXT PRIMARY KEY, settings TEXT NOT NULL);
CREATE TABLE answers (
    task TEXT, solver TEXT, couplings BLOB, slot INTEGER, label TEXT NOT NULL, spins BLOB NOT NULL,
    PRIMARY KEY (task, solver, couplings, slot)
);
"""
OPEN, ANSWERED, REFUSED, LOST = "open", "answered", "refused", "lost"


class Entry(NamedTuple):
    """A request whose answer has not been stored yet."""

    label: str
    problem_id: str | None
    sent: float  # in seconds since 1970
    layout: Layout


def ledger_path() -> Path:
    chosen = os.environ.get("TANGLED_LEDGER")
    default = platformdirs.user_data_path("tangled") / "ledger.sqlite"
    return user_path(chosen) if chosen else default


@names_wrong_types
def ledger_info(path: str | Path | None = None) -> Record:
    """List what has been bought from D-Wave.

    Args:
        path: A ledger's file. By default, `TANGLED_LEDGER` or the usual one.

    Returns:
        Its `file`, the QPU `seconds` spent, and each of its `requests`, as a dictionary.

    Example:
        >>> sorted(tangled.ledger_info())
        ['file', 'requests', 'seconds']
    """
    path = ledger_path() if path is None else user_path(path)
    requests: list[Record] = []
    if path.exists():
        with open_ledger(path) as ledger:
            requests = ledger.requests()
    return {"file": str(path), "seconds": sum(r["seconds"] for r in requests), "requests": requests}


@contextmanager
def open_ledger(path: Path, paid: bool = True) -> Iterator["Ledger"]:
    """One whose answers were not `paid` for is cache, and is begun again if it is damaged."""
    if not paid:
        _remove_if_damaged(path)
    try:
        with open_database(path, "ledger", _TABLES) as connection:
            yield Ledger(path, connection)
    except sqlite3.Error as error:
        fix = (
            "it holds paid answers, so repair or restore it, or name another file in TANGLED_LEDGER"
        )
        if not paid:
            fix = "it is only cache, so run `tangled cache --clear`, or set TANGLED_CACHE"
        raise TangledError(f"cannot use the ledger {path} ({error}): {fix}") from error


def _remove_if_damaged(path: Path) -> None:
    try:
        with suppress(sqlite3.OperationalError), open_database(path, "ledger", _TABLES):
            pass  # a full disk or a lock is no damage
    except sqlite3.DatabaseError:
        path.unlink(missing_ok=True)


class Ledger:
    """The requests, answers and embeddings in one open file."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self._connection = path, connection
        # Whoever buys holds this, so that two processes never buy the same answer.
        self.lock = lock_for(path)

    def _one(self, query: str, *values: object) -> object:
        return (self._connection.execute(query, values).fetchone() or [None])[0]

    def _write(self, statement: str, *values: object) -> None:
        with self._connection:
            self._connection.execute(statement, values)

    def solver_for(self, choice: str) -> str | None:
        """The solver that this choice led to before. It stays, so that no run mixes two."""
        found = self._one("SELECT name FROM solvers WHERE ? IN (choice, name)", choice)
        return None if found is None else str(found)

    def solvers(self) -> list[str]:
        return [name for (name,) in self._connection.execute("SELECT DISTINCT name FROM solvers")]

    def graph_ids(self, solver: str) -> set[str]:
        """Its working graphs, in the requests that were sent to it."""
        query = "SELECT DISTINCT graph_id FROM requests WHERE solver = ?"
        return {graph_id for (graph_id,) in self._connection.execute(query, (solver,))}

    def keep_solver(self, choice: str, name: str) -> None:
        self._write("INSERT OR IGNORE INTO solvers VALUES (?, ?)", choice, name)

    def copies(self, place: str) -> np.ndarray | None:
        found = self._one("SELECT copies FROM embeddings WHERE place = ?", place)
        return safetensors.numpy.load(found)["copies"] if isinstance(found, bytes) else None

    def keep_copies(self, place: str, copies: np.ndarray) -> None:
        stored = safetensors.numpy.save({"copies": copies})
        self._write("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", place, stored)

    def spent(self) -> float:
        """QPU seconds. A request that may have run counts at its estimate."""
        return self._connection.execute("SELECT total(seconds) FROM requests").fetchone()[0]

    def requests(self) -> list[Record]:
        keys = "label", "solver", "graph_id", "sent", "status", "problem_id", "seconds"
        rows = self._connection.execute(f"SELECT {', '.join(keys)} FROM requests ORDER BY rowid")
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def keep_task(self, task: str, settings: Record) -> None:
        self._write("INSERT OR IGNORE INTO tasks VALUES (?, ?)", task, json.dumps(settings))

    def announce(
        self, task: str, solver: str, graph_id: str, layout: Layout, seconds: float
    ) -> Entry:
        label, now = f"tangled-{uuid.uuid4().hex}", datetime.now(UTC).isoformat(timespec="seconds")
        arrays = {name: np.ascontiguousarray(array) for name, array in vars(layout).items()}
        stored = zlib.compress(safetensors.numpy.save(arrays))
        row = label, task, solver, graph_id, now, OPEN, None, seconds, stored
        self._write("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
        return Entry(label, None, _seconds(now), layout)

    def entries(self, solver: str, status: str) -> list[Entry]:
        query = (
            "SELECT label, problem_id, sent, layout FROM requests WHERE (status, solver) = (?, ?)"
        )
        return [
            Entry(label, known, _seconds(sent), Layout(**safetensors.numpy.load(_unzip(layout))))
            for label, known, sent, layout in self._connection.execute(query, (status, solver))
        ]

    def keep_id(self, entry: Entry, problem_id: str) -> None:
        self._write("UPDATE requests SET problem_id = ? WHERE label = ?", problem_id, entry.label)

    def close_unanswered(self, entry: Entry, status: str) -> None:
        """A refused request cost nothing. A lost one may have run."""
        statement = "UPDATE requests SET status = ?, seconds = seconds * ? WHERE label = ?"
        self._write(statement, status, status == LOST, entry.label)

    def keep_answer(self, entry: Entry, reads: Reads) -> None:
        layout, pooled = entry.layout, defaultdict[tuple[bytes, int], bytes](bytes)
        bits = np.packbits(layout.spins(reads) > 0, axis=2)
        for coupling, slot, own in zip(layout.couplings, layout.slots.tolist(), bits, strict=True):
            pooled[coupling.tobytes(), slot] += own.tobytes()
        with self._connection:
            self._connection.executemany(
                "INSERT OR IGNORE INTO answers SELECT task, solver, ?, ?, label, ? FROM requests "
                "WHERE label = ?",
                [(*key, zlib.compress(own), entry.label) for key, own in pooled.items()],
            )
            self._connection.execute(
                "UPDATE requests SET status = ?, problem_id = coalesce(?, problem_id), "
                "seconds = coalesce(?, seconds) WHERE label = ?",
                (ANSWERED, reads.problem_id, reads.seconds, entry.label),
            )

    def answered_slots(self, task: str, solver: str | None, coupling: np.ndarray) -> set[int]:
        query = "SELECT slot FROM answers WHERE task = ? AND solver = ? AND couplings = ?"
        return {
            slot for (slot,) in self._connection.execute(query, (task, solver, coupling.tobytes()))
        }

    def answers(self, task: str, solver: str, coupling: np.ndarray, size: int) -> list[np.ndarray]:
        """Each slot's reads, as int8 [reads, V], where V is `size`."""
        rows = self._connection.execute(
            "SELECT spins FROM answers WHERE (task, solver, couplings) = (?, ?, ?) ORDER BY slot",
            (task, solver, coupling.tobytes()),
        )
        packed = (np.frombuffer(_unzip(spins), np.uint8) for (spins,) in rows)
        bits = (
            np.unpackbits(each.reshape(-1, (size + 7) // 8), axis=1)[:, :size] for each in packed
        )
        return [2 * each.view(np.int8) - 1 for each in bits]


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def _unzip(data: bytes) -> bytes:
    try:
        return zlib.decompress(data)
    except zlib.error as error:
        raise sqlite3.DatabaseError("an entry's checksum does not match") from error
