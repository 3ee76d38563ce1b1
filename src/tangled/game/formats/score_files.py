"""Scores that were measured before: a lab's table, or one of our own exports."""

import json
import math
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tangled.core import storage, text
from tangled.core.errors import TangledError, require_number
from tangled.core.paths import user_path
from tangled.core.progress import announce
from tangled.core.text import Row
from tangled.game.board import Board
from tangled.game.formats.board_files import named_board
from tangled.game.formats.states import cell_marks
from tangled.game.notation import numbered_states, parse_state

_NEEDED = {"state": r"(terminal|final)?states?", "score": r"(measured|mean)?scores?"}
_OPTIONAL = {
    "error": r"(score|standard|std)?err(or)?s?|sem?|uncertainty",
    "board": r"boards?",
    "anneal_ns": r"anneal(ing)?(time)?ns",
}
_MOST_TEXT_BYTES = 20 * 10**6


class Scores(NamedTuple):
    """Measurements on one board, from red's side. A state may have several."""

    board: Board
    listed: np.ndarray | None  # int8 [N, E], or None for all states in lexical order
    scores: np.ndarray  # [N]
    errors: np.ndarray  # [N]: standard errors, or NaN where none is stated

    def states(self, rows: np.ndarray) -> np.ndarray:
        """int8 [K, E]: those of these `rows` [K]."""
        edges = len(self.board.edges)
        return numbered_states(rows, edges) if self.listed is None else self.listed[rows]


def read_scores(path: str | Path, board: Board | None) -> list[Scores]:
    """The scores on each board and anneal time. Given a `board`, others' rows are skipped."""
    file = user_path(path)
    board = _exported_board(file, board) or board
    if file.suffix.lower() == ".npy":
        return [_from_array(file, board)]
    if file.is_file() and file.stat().st_size > _MOST_TEXT_BYTES:
        raise TangledError(f"{path} is over the limit of 20 MB: export the table as .npy")
    contents = text.read_text(path)
    rows = _json_rows(path, contents) if file.suffix.lower() == ".json" else None
    return _from_rows(path, rows or text.split_rows(contents), board)


def _exported_board(file: Path, wanted: Board | None) -> Board | None:
    """The one that the record beside an export names."""
    beside = file.with_name(f"{file.name}.json")
    if not beside.is_file():
        return None
    stored = storage.read_json(beside, "export")["board"]
    found = Board(**{key: value for key, value in stored.items() if key != "notes"})
    if wanted and not _same_game(found, wanted):
        raise TangledError(
            f"{file} was exported on {found.name}, whose edges or owners are not those of "
            f"{wanted.name}: give that board"
        )
    return replace(wanted or found, anneal_ns=found.anneal_ns)


def _same_game(one: Board, other: Board) -> bool:
    return (one.edges, one.red, one.blue) == (other.edges, other.red, other.blue)


def _from_array(file: Path, board: Board | None) -> Scores:
    if board is None:
        raise TangledError(f"nothing says which board {file} is for: name it")
    try:
        scores = np.load(file, allow_pickle=False).astype(np.float64)
    except (OSError, ValueError, EOFError, AttributeError) as error:
        raise TangledError(f"cannot read {file} as an array ({error}): export it again") from None
    if scores.shape != (board.terminal_states,) or not np.isfinite(scores).all():
        raise TangledError(
            f"{file} must hold one finite score for each of the {board.terminal_states:,} states "
            f"of {board.name}: give its own board, or list states and scores in a CSV file"
        )
    return Scores(board, None, scores, np.broadcast_to(np.nan, len(scores)))


def _json_rows(path: str | Path, contents: str) -> list[Row]:
    """From what `adjudicate --json` prints."""
    columns = ["state", "score", "error"]
    try:
        cells = [[each["state"], each["score"], each.get("error")] for each in json.loads(contents)]
    except (ValueError, RecursionError, TypeError, KeyError):
        raise TangledError(
            f"{path} must list a state and a score in each entry, as `adjudicate --json` does"
        ) from None
    lines = [columns, *(["" if cell is None else str(cell) for cell in row] for row in cells)]
    return [Row(number, line) for number, line in enumerate(lines)]


def _columns(path: str | Path, rows: list[Row]) -> tuple[list[Row], dict[str, int], int]:
    """The rows of data, where each column stands, and how many there are."""
    if not (found := text.find_header(rows, _NEEDED)):
        pairs = all(len(row.fields) == 2 for row in rows)
        if rows and pairs and text.as_number(rows[0].fields[1]) is not None:
            return rows, {"state": 0, "score": 1}, 2
        raise TangledError(f"{path} needs the headings state,score and perhaps error: add them")
    (header, places), unused = found, []
    headings = rows[header].fields
    for place, heading in enumerate(headings):
        alone = [Row(0, [heading])]
        patterns = (_NEEDED | _OPTIONAL).items()
        name = next((key for key, form in patterns if text.find_header(alone, {key: form})), None)
        if name and places.setdefault(name, place) != place:
            raise TangledError(f"{path} has two columns for {name}: keep one")
        if not name and text.plain_name(heading).startswith("anneal"):
            raise TangledError(f"{path}: give {heading!r} in nanoseconds, and call it anneal_ns")
        if not name and text.plain_name(heading) != "winner":  # which follows from the score
            unused.append(repr(heading))
    if unused:
        announce(f"{path}: these columns are not used: {', '.join(unused)}")
    return text.rows_below(rows, header), places, len(headings)


def _from_rows(path: str | Path, rows: list[Row], wanted: Board | None) -> list[Scores]:
    rows, places, width = _columns(path, rows)
    if wanted is None and "board" not in places:
        raise TangledError(f"{path} has no column named board: name the board before the file")
    found, board_of = defaultdict(list), cache(partial(_board_of, wanted))
    for row in rows:
        cells = defaultdict(str, {name: text.cell(row, place) for name, place in places.items()})
        try:
            if len(row.fields) > width:
                raise TangledError("it has more cells than headings: quote a decimal comma")
            if (board := board_of(cells["board"], cells["anneal_ns"])) and cells["score"]:
                state = parse_state(cell_marks(cells["state"]), board)
                found[board].append((state, *_numbers(cells["score"], cells["error"])))
        except TangledError as error:
            raise TangledError(f"{path}, line {row.line}: {error}") from None
    if not found:
        where = f" on {wanted.name}, with its owners" if wanted else ""
        raise TangledError(f"{path} holds no scores{where}: check the file and the board")
    if skipped := len(rows) - sum(map(len, found.values())):
        announce(f"{path}: {skipped:,} rows have no score or another board, and are skipped")
    columns = {board: [*zip(*own, strict=True)] for board, own in found.items()}
    return [
        Scores(board, np.array(states, np.int8), np.array(scores), np.array(errors))
        for board, (states, scores, errors) in columns.items()
    ]


def _board_of(wanted: Board | None, name: str, anneal_ns: str) -> Board | None:
    """A row's board, or None if it is not the one that is `wanted`."""
    if wanted and name.casefold() in ("", wanted.name.casefold()):
        board = wanted
    elif not (named := named_board(name)):
        if wanted:
            return None
        raise TangledError(f"{name!r} is not a named board: give its file before this one")
    elif wanted and not _same_game(named, wanted):
        return None
    else:
        board = wanted or named
    time = text.parse_number(anneal_ns, "anneal_ns") if anneal_ns else board.anneal_ns
    return replace(board, anneal_ns=time)


def _numbers(score: str, error: str) -> tuple[float, float]:
    if not math.isfinite(value := text.parse_number(score, "the score")):
        raise TangledError(f"the score must be a finite number, not {score!r}")
    if not error:
        return value, math.nan
    require_number("the error", reach := text.parse_number(error, "the error"))
    return value, reach
