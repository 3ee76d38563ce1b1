"""Scores that were measured before: a lab's table, or one of our own exports."""

import json
import math
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tangled.core.errors import TangledError, require_number
from tangled.core.records import Record
from tangled.game.board import MOST_SCORE, Board
from tangled.game.formats.board_files import named_board
from tangled.game.formats.states import STATE_HEADING, state_in_cell
from tangled.game.notation import numbered_states
from tangled.io.numerals import as_number, parse_number
from tangled.io.paths import user_path
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import (
    Sheet,
    first_where,
    heading_key,
    lines_note,
    on_line,
    read_table,
    reading,
)
from tangled.io.text import read_text
from tangled.store.files import read_json

_NEEDED = {"state": STATE_HEADING, "score": r"(measured|mean)?scores?"}
_OPTIONAL = {
    "error": r"(score|standard|std)?err(or)?s?|sem?|uncertainty",
    "board": r"boards?",
    "anneal_ns": r"anneal(ing)?(time)?ns",
    "winner": "winner",  # which follows from the score
}
_MOST_TEXT_BYTES = 20 * 10**6


class MeasuredScores(NamedTuple):
    """Measurements on one board, from red's side. A state may have several."""

    board: Board
    listed: np.ndarray | None  # int8 [N, E], or None for all states in lexical order
    scores: np.ndarray  # [N]
    errors: np.ndarray  # [N]: standard errors, or NaN where none is stated

    def states(self, rows: np.ndarray) -> np.ndarray:
        """int8 [K, E]: those of these `rows` [K]."""
        edges = len(self.board.edges)
        return numbered_states(rows, edges) if self.listed is None else self.listed[rows]


def read_scores(path: str | Path, board: Board | None) -> list[MeasuredScores]:
    """The scores on each board and anneal time. Given a `board`, others' rows are skipped."""
    file = user_path(path)
    board = _exported_board(file, board) or board
    if file.suffix.lower() == ".npy":
        return [_from_array(file, board)]
    if file.is_file() and file.stat().st_size > _MOST_TEXT_BYTES:
        raise TangledError(f"{path} is over the limit of 20 MB: export the table as .npy")
    contents = read_text(path)
    with reading(path) as notes:
        if file.suffix.lower() != ".json":
            return _from_table(_table(split_rows(contents)), board, notes)
        board, rows = _verdicts(contents, board)
        return _from_table(_table(rows), board, notes)


def anneal_time(model: Record) -> float | None:
    """The one that an adjudicator's identity states, for itself or for the one that it wraps."""
    inner = (anneal_time(model[key]) for key in ("truth", "of") if key in model)
    return model.get("anneal_ns") or next(filter(None, inner), None)


def _exported_board(file: Path, wanted: Board | None) -> Board | None:
    """The one that the record beside an export names."""
    beside = file.with_name(f"{file.name}.json")
    if not beside.is_file():
        return None
    stored = read_json(beside, "export")
    found = _stated_board(stored["board"], wanted, f"{file} was exported on")
    return replace(found, anneal_ns=anneal_time(stored["model"]) or found.anneal_ns)


def _stated_board(stored: Record, wanted: Board | None, source: str) -> Board:
    found = Board(**{key: value for key, value in stored.items() if key != "notes"})
    if wanted and not _same_game(found, wanted):
        raise TangledError(
            f"{source} {found.name}, with red on vertex {found.red} and blue on {found.blue}, and "
            f"those edges or owners are not {wanted.name}'s here: give that board"
        )
    return replace(wanted or found, anneal_ns=found.anneal_ns)


def _same_game(one: Board, other: Board) -> bool:
    return (one.edges, one.red, one.blue) == (other.edges, other.red, other.blue)


def _from_array(file: Path, board: Board | None) -> MeasuredScores:
    if board is None:
        raise TangledError(f"nothing says which board {file} is for: name it")
    try:
        scores = np.load(file, allow_pickle=False).astype(np.float64)
    except (OSError, ValueError, EOFError, AttributeError) as error:
        raise TangledError(f"cannot read {file} as an array ({error}): export it again") from None
    if scores.shape != (board.terminal_states,) or not (abs(scores) <= MOST_SCORE).all():
        raise TangledError(
            f"{file} must hold one finite score for each of the {board.terminal_states:,} states "
            f"of {board.name}: give its own board, or list states and scores in a CSV file"
        )
    return MeasuredScores(board, None, scores, np.broadcast_to(np.nan, len(scores)))


def _verdicts(contents: str, board: Board | None) -> tuple[Board | None, list[Row]]:
    """From what `adjudicate --json` prints. An entry for other edges or owners is refused."""
    lines = [["state", "score", "error", "anneal_ns"]]
    try:
        for each in json.loads(contents):
            time = anneal_time(each.get("parameters", {}))
            if "board" in each:
                stated = _stated_board(each["board"], board, "its scores are for")
                board, time = board or stated, stated.anneal_ns
            elif board and each.get("correlations"):
                _require_owners(each, board)
            cells = each["state"], each["score"], each.get("error"), time
            lines.append(["" if cell is None else str(cell) for cell in cells])
    except TangledError:
        raise
    except (ValueError, RecursionError, TypeError, LookupError, AttributeError):
        raise TangledError(
            "it must list a state and a score in each entry, as `adjudicate --json` does"
        ) from None
    return board, [Row(number, line) for number, line in enumerate(lines)]


def _require_owners(entry: Record, board: Board) -> None:
    """Where an entry names no board, its correlations show whose score it is."""
    influences = np.sum(entry["correlations"], axis=1)
    if len(influences) != board.vertices or not math.isclose(
        influences[board.red] - influences[board.blue], entry["score"], abs_tol=1e-3
    ):
        raise TangledError(
            f"the score of {entry['state']} is for other owners than vertices {board.red} and "
            f"{board.blue} of {board.name}: give the board that it was judged on"
        )


def _table(rows: list[Row]) -> Sheet:
    has_score = first_where(lambda row: as_number(row.cell(1)) is not None)
    table = read_table(rows, _NEEDED, _OPTIONAL, first_data=has_score)
    if not table.by_heading:
        if table.width != len(_NEEDED) or len(table.headings) == len(_NEEDED):
            raise TangledError("it needs the headings state,score and perhaps error: add them")
        table.places = {name: table.places[name] for name in _NEEDED}
    for place, heading in enumerate(table.headings):
        if heading_key(heading).startswith("anneal") and place not in table.places.values():
            raise TangledError(f"give {heading!r} in nanoseconds, and call it anneal_ns")
    table.refuse_long_rows()
    return table


def _from_table(table: Sheet, wanted: Board | None, notes: list[str]) -> list[MeasuredScores]:
    if wanted is None and "board" not in table.places:
        raise TangledError("it has no column named board: name the board before the file")
    found, board_of, skipped = defaultdict(list), cache(partial(_board_of, wanted)), []
    for row in table.rows:
        with on_line(row):
            board = board_of(table.cell(row, "board"), table.cell(row, "anneal_ns"))
            if board and table.cell(row, "score"):
                state = state_in_cell(table.cell(row, "state"), board)
                found[board].append((state, *_numbers(table, row)))
            else:
                skipped.append(row)
    if not found:
        where = f" on {wanted.name}, with its owners" if wanted else ""
        raise TangledError(f"it holds no scores{where}: check the file and the board")
    notes += table.notes() + lines_note("rows with no score or another board are skipped", skipped)
    columns = {board: [*zip(*own, strict=True)] for board, own in found.items()}
    return [
        MeasuredScores(board, np.array(states, np.int8), np.array(scores), np.array(errors))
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
    time = parse_number(anneal_ns, "anneal_ns") if anneal_ns else board.anneal_ns
    return replace(board, anneal_ns=time)


def _numbers(table: Sheet, row: Row) -> tuple[float, float]:
    if not abs(score := table.number(row, "score")) <= MOST_SCORE:
        raise TangledError(f"the score must be a finite number within ±{MOST_SCORE:g}, not {score}")
    if not table.cell(row, "error"):
        return score, math.nan
    require_number("the error", error := table.number(row, "error"))
    if error > MOST_SCORE:
        raise TangledError(f"the error must be at most {MOST_SCORE:g}, not {error}")
    return score, error
