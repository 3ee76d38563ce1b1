"""Files that are written whole or not at all, and that say what they are."""

import csv
import errno
import glob
import json
import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from tangled.core.arrays import Arrays, fingerprint
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.io.paths import user_path
from tangled.io.rows import FORMULA_STARTS
from tangled.store.migrations import migrated

# Raise a version only together with a step in migrations.py.
FORMAT_VERSIONS = {
    "table": 1,
    "answers": 1,
    "export": 1,
    "shard": 1,
    "run": 2,
    "results": 2,
    "network": 2,
    "checkpoint": 1,
    "tensor": 1,
    "reference": 1,
    "surrogate": 1,
    "learned": 1,
    "gaps": 1,
    "guide": 1,
    "entry": 1,
    "ledger": 1,
    "journal": 1,
    "game": 1,
    "command": 1,
}
LAST_COMMAND = "command.json"
TEMPORARY = ".*.????????.tmp"
PICTURES = (".png", ".svg", ".pdf")
_RISKY = re.compile(r"[#;|\t{]|\([^)]*$|\[[^\]]*$")
_REPAIRS = {
    "run.json": "restore it; or start the same command in a new folder, and copy its run.json here",
    "results.json": "run the same command again, which keeps the work and writes this file anew",
    LAST_COMMAND: "remove this one file, which holds no result",
    "shard-*": "remove this one file, and the same command computes its part again",
    "*": "restore it from a copy, or keep its folder and use another",
}


class DamagedFile(TangledError):
    """A stored file that cannot be read back as it was written."""

    def __init__(self, path: Path, cause: str) -> None:
        repair = next(text for name, text in _REPAIRS.items() if fnmatch(path.name, name))
        super().__init__(f"{path} is damaged ({cause}): {repair}")
        self._parts = path, cause

    def __reduce__(self) -> tuple:
        return DamagedFile, self._parts


@contextmanager
def atomic(path: Path, sweep: bool = True) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has finished.

    With `sweep`, those that killed writers left for this path go. That lists the whole folder.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        if sweep:
            remove_temporaries(path.parent.glob(TEMPORARY.replace("*", glob.escape(path.name))))
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:  # the user knows the file, not its temporary name
        raise OSError(error.errno or errno.EIO, error.strerror or str(error), str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_temporaries(paths: Iterable[Path], idle_seconds: float = 0.5) -> None:
    """All but those that have just changed, whose writers may still be at work."""
    for path in paths:
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > idle_seconds:
                path.unlink()


def path_with_suffix(path: str | Path, suffixes: Sequence[str]) -> Path:
    """A file to write, whose name must say its format."""
    path = user_path(path)
    if path.suffix.lower() not in suffixes or path.is_dir():
        endings = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise TangledError(f"cannot export to {path}: name a file that ends in {endings}")
    return path


def picture_path(path: str | Path) -> Path:
    return path_with_suffix(path, PICTURES)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


def save_figure(figure: Any, path: Path) -> None:
    """A matplotlib figure, in the format that the path's ending names."""
    with atomic(path) as temporary:
        figure.savefig(temporary, format=path.suffix[1:].lower())


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, indent=1, allow_nan=False) + "\n")


def read_json(path: Path, kind: str) -> Record:
    """Read back a `stamped` record."""
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DamagedFile(path, "it is not JSON") from error
    return _current(path, kind, record)


def write_csv(path: Path, rows: Iterable[Mapping[str, object]], columns: Sequence[str]) -> None:
    """Write rows, with an apostrophe before text that a spreadsheet would run as a formula."""

    def as_text(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
        return f"'{cell}" if is_formula else cell

    with (
        atomic(path) as temporary,
        temporary.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        plain, quoting = (
            csv.writer(file, lineterminator="\n", quoting=quoting)
            for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC)
        )
        for cells in chain([columns], ([*map(row.get, columns)] for row in rows)):
            # Unquoted, these could be read back as a comment, a delimiter or a bracket.
            risky = any(isinstance(cell, str) and _RISKY.search(cell) for cell in cells)
            (quoting if risky else plain).writerow(map(as_text, cells))


def stamped(kind: str, record: Record) -> Record:
    """`record` under the name and current version of its format."""
    return {"format": f"tangled-{kind}", "version": FORMAT_VERSIONS[kind], **record}


def _current(path: Path, kind: str, record: object) -> Record:
    """A `stamped` record of any version, with all that today's version has."""
    if not isinstance(record, dict) or record.get("format") != f"tangled-{kind}":
        raise DamagedFile(path, f"it is not a Tangled {kind}")
    require_version(path, kind, record.get("version"))
    try:
        return migrated(kind, record)
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        raise DamagedFile(path, f"it lacks a part: {error}") from None


def require_version(path: Path, kind: str, version: object) -> None:
    if version not in range(1, FORMAT_VERSIONS[kind] + 1):
        raise TangledError(
            f"{path} has format version {version!r}, which this release does not know: upgrade "
            "tangled-lab"
        )


def save_arrays(path: Path, kind: str, record: Record, arrays: Arrays) -> None:
    """Store arrays and their description in one checksummed safetensors file."""
    header = json.dumps(stamped(kind, record))
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    metadata = {"tangled": header, "sha256": fingerprint(arrays, header)}
    with atomic(path, sweep=False) as temporary:  # its run or its cache does that
        temporary.write_bytes(safetensors.numpy.save(arrays, metadata))


def load_arrays(path: Path, kind: str) -> tuple[Record, Arrays]:
    """Read back what `save_arrays` stored."""
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise DamagedFile(path, "it is cut short or not a safetensors file") from error
    header = metadata.get("tangled", "")
    if metadata.get("sha256") != fingerprint(arrays, header):
        raise DamagedFile(path, "its checksum does not match")
    return _current(path, kind, json.loads(header)), arrays
