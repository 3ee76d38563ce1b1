"""A run's folder, which belongs to the run that its run.json describes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tangled.core.errors import TangledError
from tangled.core.invocation import COMMAND
from tangled.core.progress import note
from tangled.core.records import Record
from tangled.store.files import (
    LAST_COMMAND,
    TEMPORARY,
    read_json,
    stamped,
    write_json,
)

LOCK = ".lock"
KEPT = "This folder's run keeps its own settings: {}."
OUTDATED = "it rests on a simulator whose error could be larger than it stated"
_ASIDE = "before-correction"
_held: ContextVar[Path | None] = ContextVar("held", default=None)


@contextmanager
def run_folder(folder: Path, identity: Record) -> Iterator[None]:
    """Hold `folder` for the run that `identity` describes: a new one, or the same one again."""
    if folder.exists() and not folder.is_dir():
        raise TangledError(f"{folder} is a file: choose a folder for the run")
    manifest = folder / "run.json"
    if not manifest.exists() and any(map(_could_be_results, folder.glob("*"))):
        raise TangledError(f"{folder} holds files that are not a run's: choose an empty folder")
    lock = locked(folder)
    token = _held.set(folder)
    try:
        if manifest.exists():
            _require_same_run(manifest, identity)
            _set_aside_outdated_work(manifest)
        else:
            write_json(manifest, stamped("run", identity))
        for leftover in folder.rglob(TEMPORARY):
            leftover.unlink(missing_ok=True)
        last = stamped("command", {"command": COMMAND.get(), "finished": False})
        write_json(folder / LAST_COMMAND, last)
        yield
        write_json(folder / LAST_COMMAND, last | {"finished": True})
    finally:
        _held.reset(token)
        lock.release()


def locked(folder: Path) -> FileLock:
    """Make `folder`, and keep other processes out of it until the lock is released."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        raise TangledError(f"{folder} is in use: wait for the other process to end") from None
    return lock


def holds(folder: Path) -> bool:
    """Whether the work under way is that of the run in `folder`."""
    return _held.get() == folder


def stored_run(folder: Path) -> Record:
    """What the run in `folder` says of itself, or nothing if there is none yet."""
    manifest = folder / "run.json"
    return read_json(manifest, "run") if manifest.is_file() else {}


class Recorded:
    """A run goes on from the settings that it recorded, wherever the user names no other."""

    def __init__(self, folder: Path | None, kind: str) -> None:
        stored = stored_run(folder) if folder else {}
        self.settings = stored if stored.get("kind") == kind else {}
        self._unusual: list[str] = []

    def choose(self, name: str, given: Any, usual: Any) -> Any:
        """The user's value, or else the recorded one, or else the usual one."""
        if given is not None:
            return given
        if (found := self.settings.get(name, usual)) != usual:
            words = ", ".join(map(str, found)) if isinstance(found, list) else found
            self._unusual.append(f"{name.replace('_', ' ')} {words or 'none'}")
        return found

    @property
    def note(self) -> str:
        return KEPT.format("; ".join(self._unusual)) if self._unusual else ""


def _could_be_results(path: Path) -> bool:
    """Anything but hidden files and logs, which a shell or a job queue may have put there."""
    return not path.name.startswith(".") and path.suffix not in (".log", ".txt", ".out", ".err")


def _require_same_run(manifest: Path, identity: Record) -> None:
    if changed := differences(read_json(manifest, "run"), identity):
        raise TangledError(
            f"{manifest.parent} holds a different run (it differs in {', '.join(changed[:4])}): "
            "choose another folder, or repeat the command that made it"
        )


def _set_aside_outdated_work(manifest: Path) -> None:
    """Its networks stay, since a few wrong winners hardly change what they learned."""
    if not (stored := read_json(manifest, "run")).pop("outdated", False):
        return
    folder, aside = manifest.parent, manifest.parent / _ASIDE
    old = [*folder.rglob("shard-*"), *folder.glob("*.csv"), *folder.glob("results.json")]
    for path in (path for path in old if aside not in path.parents):
        (target := aside / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    write_json(manifest, stored | stamped("run", {}))
    note(f"{folder}: {OUTDATED}, so its work is done again. What it had is kept in {aside}")


def differences(stored: Record, wanted: Record) -> list[str]:
    """The dotted names of the entries of `wanted` that `stored` does not share."""
    names = []
    for name, value in json.loads(json.dumps(wanted)).items():
        other = stored.get(name)
        if isinstance(value, dict) and isinstance(other, dict) and value.keys() == other.keys():
            names += [f"{name}.{inner}" for inner in differences(other, value)]
        elif other != value:
            names.append(name)
    return names
