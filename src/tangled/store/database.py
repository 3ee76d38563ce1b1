"""SQLite files that say what they are. They hold results that arrive one by one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from tangled.store.files import FORMAT_VERSIONS, require_version

_MARKS = {"ledger": b"Tngl", "journal": b"TngJ", "answers": b"TngA"}
APPLICATIONS = {kind: int.from_bytes(mark) for kind, mark in _MARKS.items()}


def lock_for(path: Path) -> FileLock:
    return FileLock(path.resolve().with_name(f"{path.resolve().name}.lock"))


@contextmanager
def open_database(path: Path, kind: str, tables: str) -> Iterator[sqlite3.Connection]:
    """A new file gets the `tables`. One of another kind raises `sqlite3.DatabaseError`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=60)) as connection:

        def one(query: str) -> object:
            return connection.execute(query).fetchone()[0]

        if not one("SELECT count(*) FROM sqlite_master"):
            with lock_for(path):
                if not one("SELECT count(*) FROM sqlite_master"):
                    connection.executescript(
                        f"BEGIN; PRAGMA application_id={APPLICATIONS[kind]}; "
                        f"PRAGMA user_version={FORMAT_VERSIONS[kind]}; {tables} COMMIT;"
                    )
        if one("PRAGMA application_id") != APPLICATIONS[kind]:
            raise sqlite3.DatabaseError("it is another program's database")
        require_version(path, kind, one("PRAGMA user_version"))
        yield connection
