"""A stored run in one line: what it was on, how far it came, and what it found."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.board import boards
from tangled.store.files import LAST_COMMAND, DamagedFile, read_json
from tangled.store.results import Headline
from tangled.store.runs import LOCK, differences
from tangled.studies.stored_runs import StoredRun

_ROLES = ("truth", "other", "approx", "referee", "adjudicator", "reward", "rewards", "rivals")
_WRITTEN_LAST = ("results.json", "curves.csv")
_probing = threading.Lock()  # one probe of a folder's lock would look like a run to another


@contextmanager
def as_written(folder: Path) -> Iterator[None]:
    """For a block that takes a run's results to have the shape that we gave them."""
    try:
        yield
    except TangledError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise DamagedFile(folder / "results.json", f"it lacks a part: {error}") from None


def progress_of(folder: Path) -> Record:
    """Its `state`, and the `command` that last worked on it, if that is recorded."""
    last: Record = {"finished": any((folder / name).is_file() for name in _WRITTEN_LAST)}
    if (path := folder / LAST_COMMAND).is_file():
        last = read_json(path, "command")
    state = "running" if _is_held(folder) else "finished" if last.get("finished") else "stopped"
    return {"state": state, "command": last.get("command") and str(last["command"])}


def _is_held(folder: Path) -> bool:
    if (folder / LOCK).is_file() and not (folder / LOCK).is_symlink():
        with _probing, suppress(OSError):
            try:
                with FileLock(folder / LOCK, timeout=0):
                    return False
            except Timeout:
                return True
    return False


def summary_of(run: StoredRun) -> Record:
    """Its `kind`, `board` and `boards`, `rewards`, main `result` and `cautions`."""
    with as_written(run.folder):
        task = run.settings.get("task") or run.settings
        rewards = _names(run.data) or _names(task)
        names = [*dict.fromkeys(map(_board_name, _boards(run.data, task)))]
        found: Record = {"kind": str(run.kind), "board": ", ".join(names), "boards": names}
        found["rewards"] = rewards
        return found | {"result": _main_result(run), "cautions": run.cautions}


def _boards(data: Record, task: Record) -> list:
    """Each as a name, or as a record."""
    if several := data.get("axes", {}).get("board") or data.get("boards"):
        return several
    if "tournaments" in data:
        return [each["board"] for each in data["tournaments"]]
    first = data.get("board") or data.get("subject") or data.get("game") or task.get("board")
    others = data.get("other_boards") or [each["board"] for each in task.get("others", [])]
    return [first, *others] if first else []


def _board_name(stated: Any) -> str:
    if not isinstance(stated, dict):
        return str(stated)
    named = (each.name for each in boards() if not differences(stated, each.identity))
    return str(stated.get("name") or next(named, f"{len(stated['edges'])} edges"))


def _names(record: Record) -> list[str]:
    def inside(entry: Any) -> list[str]:
        if isinstance(entry, dict):
            return [str(entry["name"])] if "name" in entry else inside([*entry.values()])
        return [name for each in entry for name in inside(each)] if isinstance(entry, list) else []

    return [*dict.fromkeys(inside([record.get(role) for role in _ROLES]))]


def _main_result(run: StoredRun) -> Record | None:
    """The highest of its main results or, for training, the latest."""

    def size(row: Headline) -> float:
        if row.value is not None:
            return row.value
        return -math.inf if row.low is None else math.inf

    rows = [row for row in run.headlines() if {row.value, row.low, row.high} != {None}]
    if not rows:
        return None
    chosen = rows[-1] if run.kind == "training" else max(rows, key=size)
    return chosen.to_json() | {"measure": run.result_type.measure}
