"""The runs in one folder. A request names a run by its id, so no path comes from outside."""

import os
import stat
import threading
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache, wraps
from pathlib import Path
from typing import NamedTuple, TypeVar

from tangled.core.errors import TangledError, file_fault
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.io.paths import printable
from tangled.io.rows import split_rows
from tangled.io.text import read_text
from tangled.learn.settings import CHECKPOINT
from tangled.store.games import GAMES, read_games
from tangled.store.results import Result
from tangled.studies.run_summaries import as_written, progress_of, summary_of
from tangled.studies.stored_runs import StoredRun, compare_runs, load_run

Found = TypeVar("Found")
REPORT = "report.html"
_MARKS = ("run.json", "results.json")
_DOWNLOADS = (".csv", ".json", ".sdf", ".smi", ".xyz", ".png", ".svg", ".pdf")
_MOST_FOLDERS, _MOST_ROWS = 5000, 500
_drawing = threading.Lock()  # matplotlib is not safe for threads


class Absent(TangledError):
    """No such run, or no such part of one."""


class _Folder(NamedTuple):
    path: Path
    parent: str | None  # the id of the run that it lies in
    fault: str | None


def _until_changed(size: int) -> Callable[[Callable[[Path], Found]], Callable[[Path], Found]]:
    """Keep what was read from a run's folder while its files stay as they are."""

    def decorate(read: Callable[[Path], Found]) -> Callable[[Path], Found]:
        kept = lru_cache(size)(lambda folder, _: read(folder))
        return wraps(read)(lambda folder: kept(folder, _changes(folder)))

    return decorate


def _changes(folder: Path) -> tuple[tuple[float, int], ...]:
    paths = (folder / name for name in (*_MARKS, CHECKPOINT, GAMES))
    return tuple((path.stat().st_mtime, path.stat().st_size) for path in paths if path.exists())


_run = _until_changed(8)(load_run)
_summary = _until_changed(_MOST_FOLDERS)(lambda folder: summary_of(load_run(folder)))
_games = _until_changed(2)(lambda folder: [*read_games(folder / GAMES)])
_images = _until_changed(8)(lambda folder: _drawn(_run(folder), folder))


class RunStore:
    """Finds runs, and reads their results."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def _folders(self) -> dict[str, _Folder]:
        """Breadth first, so that the limit cuts off the deepest. A link to a folder is followed."""
        found, seen = {}, set[Path]()
        left = deque([_Folder(self._folder, None, None)] if self._folder.exists() else [])
        while left and len(seen) < _MOST_FOLDERS:
            path, parent, _ = left.popleft()
            key = digest(path.relative_to(self._folder).parts)
            try:
                entries, real = sorted(os.scandir(path), key=_links_last), path.resolve()
            except OSError as error:
                found[key] = _Folder(path, parent, file_fault(error))
                continue
            if real not in seen:
                seen.add(real)
                if any(entry.name in _MARKS for entry in entries):
                    found[key], parent = _Folder(path, parent, None), key
                left += [_Folder(Path(e), parent, None) for e in entries if _may_be_folder(e)]
        return found

    def runs(self) -> list[Record]:
        return [self._entry(key, folder) for key, folder in self._folders().items()]

    def _entry(self, key: str, folder: _Folder) -> Record:
        path, fault = folder.path, folder.fault
        name = printable(path.relative_to(self._folder.parent).as_posix())
        entry: Record = {"id": key, "name": name, "parent": folder.parent}
        entry |= {"report": False, "games": False}
        if fault is None:
            try:
                entry |= {"report": _is_own(path / REPORT), "games": _is_own(path / GAMES)}
                changed = max((time for time, _ in _changes(path)), default=0)
                entry |= {"date": datetime.fromtimestamp(changed, UTC)} | progress_of(path)
                entry |= _summary(path)
            except (TangledError, OSError) as error:
                fault = file_fault(error) if isinstance(error, OSError) else str(error)
        return entry | ({"fault": printable(fault), "state": "unreadable"} if fault else {})

    def _folder_of(self, run: str) -> _Folder:
        if (folder := self._folders().get(run)) is None:
            raise Absent("there is no such run: it may have been moved or deleted")
        return folder

    def entry(self, run: str) -> Record:
        return self._entry(run, self._folder_of(run))

    def page(self, run: str) -> Record:
        folder = self._folder_of(run)
        files = [] if folder.fault else _downloads(folder.path)
        tables = [_table(path) for path in files if path.suffix == ".csv" and path.name != GAMES]
        parts = [self._entry(*each) for each in self._folders().items() if each[1].parent == run]
        more = {"tables": tables, "files": [path.name for path in files], "parts": parts}
        return self._entry(run, folder) | more

    def file(self, run: str, name: str) -> Path:
        folder = self._folder_of(run).path
        for path in folder / REPORT, *_downloads(folder):
            if path.name == name and _is_own(path):
                return path
        raise Absent(f"this run has no {name}")

    def stored(self, run: str) -> StoredRun:
        return _run(self._folder_of(run).path)

    def games(self, run: str) -> list[Record]:
        return _games(self.file(run, GAMES).parent)

    def figures(self, run: str) -> dict[str, str]:
        return _images(self._folder_of(run).path)

    def comparison(self, runs: list[str]) -> Record:
        opened = [self.stored(run) for run in runs]
        names = {
            str(each.folder): self.entry(key)["name"]
            for key, each in zip(runs, opened, strict=True)
        }
        with as_written(opened[0].folder):
            found = compare_runs(opened)
        for row in found.rows:
            row["run"] = names[row["run"]]
        return found.to_json() | {"figures": _drawn(found, opened[0].folder)}


def _links_last(entry: os.DirEntry) -> tuple[bool, str]:
    return entry.is_symlink(), entry.name


def _may_be_folder(entry: os.DirEntry) -> bool:
    """A link that leads nowhere is one, so that it is listed with its fault."""
    if entry.name[0] == ".":
        return False
    try:
        return stat.S_ISDIR(entry.stat().st_mode) if entry.is_symlink() else entry.is_dir()
    except OSError:
        return True


def _is_own(path: Path) -> bool:
    """A linked file could be any on the machine."""
    return path.is_file() and not path.is_symlink()


def _downloads(folder: Path) -> list[Path]:
    named = (path for path in sorted(folder.glob("[!.]*")) if path.name.isprintable())
    return [path for path in named if path.suffix in _DOWNLOADS and _is_own(path)]


def _table(path: Path) -> Record:
    try:
        rows = [row.cells for row in split_rows(read_text(path))]
    except TangledError as error:
        rows = [[printable(str(error))]]
    return {"file": path.name, "rows": rows[: 1 + _MOST_ROWS], "total": max(len(rows) - 1, 0)}


def _drawn(result: Result, folder: Path) -> dict[str, str]:
    from tangled.views.report import data_addresses

    with _drawing, as_written(folder):
        return data_addresses(result.figures())
