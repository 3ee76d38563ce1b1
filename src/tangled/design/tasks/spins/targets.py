"""A matrix of wanted correlations, from a file or an array."""

import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core.errors import TangledError
from tangled.game.board import Board
from tangled.game.formats.vertex_names import vertex_order
from tangled.io.matrices import WrongShape, read_matrix
from tangled.io.paths import user_path
from tangled.io.rows import split_rows
from tangled.io.sheets import reading, without_comments
from tangled.io.text import read_text

_SLACK = 2e-3  # for numbers that were rounded on their way


def read_target(source: Any, board: Board) -> np.ndarray:
    """[V, V], from a table, a .npy file, the JSON of `adjudicate`, or the numbers themselves."""
    is_file, spins = isinstance(source, str | os.PathLike), board.vertices
    name = f"the target {source}" if is_file else "the target"
    found = _from_file(user_path(source), board) if is_file else source
    if hasattr(found, "to_csv"):  # a data frame, whose labels count as a file's do
        found = _from_table(name, found.to_csv(), board)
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
                f"{name} has {matrix[row, column]:g} for spins {board.labels[row]} and "
                f"{board.labels[column]}: {fix}"
            )
    return np.where(diagonal, 1.0, (matrix + matrix.T) / 2)


def _from_file(path: Path, board: Board) -> Any:
    if path.suffix.lower() == ".npy" and path.is_file():
        try:
            return np.load(path)
        except (ValueError, EOFError):
            raise TangledError(f"{path} is no .npy file of numbers: save it again") from None
    contents = read_text(path)
    try:
        data = json.loads(contents)
    except (ValueError, RecursionError):
        return _from_table(path, _without_brackets(contents), board)
    data = data[0] if isinstance(data, list) and len(data) == 1 else data
    return data.get("correlations") if isinstance(data, dict) else data


def _without_brackets(contents: str) -> str:
    """numpy prints a long row over several lines."""
    if not re.match(r"\s*(array\()?\[\s*\[", contents):
        return re.sub(r"(?m)^\s*\[(.*)\],?\s*$", r"\1", contents)
    return "\n".join(" ".join(row.split()) for row in re.findall(r"\[([^\[\]]*)\]", contents))


def _from_table(name: str | Path, contents: str, board: Board) -> np.ndarray:
    with reading(name) as notes:
        rows, comments = without_comments(split_rows(contents))
        try:
            entries, labels, titles = read_matrix(rows, board.vertices)
        except WrongShape as error:
            raise TangledError(
                f"it is {error.shape}, but the board has {board.vertices} spins: give as many rows "
                "and columns"
            ) from None
        notes += comments + titles
        if not labels:
            return entries
        order, remarks = vertex_order(board, labels)
        notes += remarks
        return entries[np.ix_(order, order)]
