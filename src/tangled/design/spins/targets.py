"""A matrix of wanted correlations, from a file or an array."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core import text
from tangled.core.errors import TangledError
from tangled.core.paths import user_path

_SLACK = 2e-3  # for numbers that were rounded on their way


def read_target(source: Any, spins: int) -> np.ndarray:
    """[V, V], from a table, a .npy file, the JSON of `adjudicate`, or the numbers themselves."""
    is_file = isinstance(source, str | os.PathLike)
    found = _from_file(user_path(source), spins) if is_file else source
    name = f"the target {source}" if is_file else "the target"
    try:
        matrix = np.array(found).astype(np.float64, casting="safe")
    except (TypeError, ValueError):
        matrix = np.zeros(0)
    if matrix.shape != (spins, spins):
        shape = " by ".join(map(str, matrix.shape)) * (matrix.ndim > 1)
        raise TangledError(
            f"{name} is {shape or 'no matrix of numbers'}, but the board has {spins} spins: give "
            f"{spins} rows of {spins} correlations"
        )
    diagonal = np.eye(spins, dtype=bool)
    tame = matrix.clip(-2, 2)
    faults = {
        "give a correlation from -1 to 1": ~(abs(tame) <= 1 + _SLACK),
        "make it equal to its mirror image": abs(tame - tame.T) > _SLACK,
        "put 1 or 0 on the diagonal": diagonal & (abs(tame * (1 - tame)) > _SLACK),
    }
    for fix, wrong in faults.items():
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise TangledError(
                f"{name} has {matrix[row, column]:g} for spins {row} and {column}: {fix}"
            )
    return np.where(diagonal, 1.0, (matrix + matrix.T) / 2)


def _from_file(path: Path, spins: int) -> Any:
    if path.suffix.lower() == ".npy" and path.is_file():
        try:
            return np.load(path)
        except (ValueError, EOFError):
            raise TangledError(f"{path} is no .npy file of numbers: save it again") from None
    contents = text.read_text(path)
    try:
        data = json.loads(contents)
    except (ValueError, RecursionError):
        return _from_table(path, contents.translate(str.maketrans("[]", "  ")), spins)
    data = data[0] if isinstance(data, list) and len(data) == 1 else data
    return data.get("correlations") if isinstance(data, dict) else data


def _from_table(path: Path, contents: str, spins: int) -> list[list[float]]:
    rows = text.split_rows(contents)
    # Titles and a header stand above the matrix, and each row's own label to its left.
    while rows and _is_heading(rows[0].fields, spins, spare=len(rows) > spins):
        rows = rows[1:]
    for row in rows:
        if len(row.fields) != len(rows[0].fields):
            raise TangledError(
                f"{path}, line {row.line} has {len(row.fields)} entries, and line {rows[0].line} "
                f"has {len(rows[0].fields)}: give each row {spins}"
            )
    firsts = [text.cell(row, 0) for row in rows]
    skip = int(bool(rows) and len(rows[0].fields) > spins and _is_heading(firsts, spins, True))
    return [
        [text.parse_number(cell, f"{path}, line {line}: an entry") for cell in fields[skip:]]
        for line, fields in rows
    ]


def _is_heading(fields: list[str], spins: int, spare: bool) -> bool:
    numbers = [number for number in map(text.as_number, fields) if number is not None]
    counts = numbers[-spins:] in (list(range(spins)), list(range(1, spins + 1)))
    return len(numbers) < len(fields) / 2 or (spare and counts)
