"""Match results as a table with the columns player, opponent, wins, losses and draws."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from tangled.arena.matches import Match
from tangled.arena.ratings import name_key
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.io.numerals import as_number, parse_count
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import Sheet, first_where, heading_key, on_line, read_table, reading
from tangled.io.text import read_text

_SIDE = r"(player|agent|team|engine|model|p)"
_NEEDED = {
    "player": rf"{_SIDE}[a1]?|a",
    "opponent": rf"opponent|{_SIDE}[b2]|b",
    "wins": rf"(wins?|won|w)[a1]?|{_SIDE}?[a1]?wins?",
    "losses": rf"loss(es)?|lost|l|(wins?|won|w)[b2]|({_SIDE}?[b2]|opponent)wins?",
}
_COUNTS = ("wins", "losses", "draws")
_AS_RED = [f"{name}_as_red" for name in _COUNTS]
_OPTIONAL = {"draws": r"draws?|drawn|ties?|tied|d|t"}
_OPTIONAL |= {name: heading_key(name) for name in ("distinct_games", *_AS_RED)}


def match_rows(matches: Iterable[Match]) -> list[Record]:
    """The rows of a file that `read_matches` takes."""

    def row(match: Match) -> Record:
        as_red = () if match.tallies is None else match.tallies[0].sum(axis=0).tolist()
        cells = vars(match) | dict(zip(_AS_RED, as_red, strict=False))
        return {name: cells.get(name) for name in (*_NEEDED, *_OPTIONAL)}

    return [*map(row, matches)]


def read_matches(path: str | Path) -> list[Match]:
    """Columns are found by their headings, or else stand in the usual order."""
    rows = split_rows(read_text(path))
    with reading(path) as notes:
        table = read_table(
            rows, _NEEDED, _OPTIONAL, first_data=first_where(_has_counts), is_data=_has_counts
        )
        if not table.by_heading:
            table.places = {name: table.places[name] for name in (*_NEEDED, "draws")}
            if not table.rows or len(table.headings) >= min(table.width, len(table.places)):
                raise TangledError(
                    f"it needs the columns {','.join(table.places)}: check its header"
                )
            table.headings = []
        table.refuse_long_rows()
        notes += table.notes()
        if "draws" not in table.places:
            notes.append("there is no column for draws, so no game is counted as drawn")
        count = _counter(table, notes)
        matches = [_match(table, row, count) for row in table.rows]
        if once := _from_one_side(matches):
            notes.append("every match is listed from both sides, and counts once")
        return once or matches


def _from_one_side(matches: list[Match]) -> list[Match]:
    """Half of the rows if the others mirror them, as in a cross table, or else none."""
    unmatched, kept = Counter[tuple](), []
    for match in (each for each in matches if each.games):
        sides = (name_key(match.player), match.wins), (name_key(match.opponent), match.losses)
        if unmatched[mirror := (sides[::-1], match.draws)]:
            unmatched[mirror] -= 1
        else:
            unmatched[sides, match.draws] += 1
            kept.append(match)
    # Two seats can give equal results, most easily where every game is drawn.
    return kept if not unmatched.total() and any(x.wins != x.losses for x in kept) else []


def _has_counts(row: Row) -> bool:
    return len(row.cells) > 3 and any(as_number(cell) is not None for cell in row.cells[2:4])


def _counter(table: Sheet, notes: list[str]) -> Callable[[str, str], int]:
    """6.000 has three decimals where every count does, and is else six thousand."""
    cells = [cell for row in table.rows for name in _COUNTS if (cell := table.cell(row, name))]
    dotted = [cell for cell in cells if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell)]
    if not dotted:
        return parse_count
    decimals = all(cell.endswith(".000") for cell in cells)

    def count(cell: str, name: str) -> int:
        if decimals or not re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
            return parse_count(cell.removesuffix(".000"), name)
        return int(cell.replace(".", ""))

    meaning = "decimals, not thousands" if decimals else "thousands, not decimals"
    notes.append(f"the point marks {meaning}: {dotted[0]} is read as {count(dotted[0], '')}")
    return count


def _match(table: Sheet, row: Row, count: Callable[[str, str], int]) -> Match:
    cells = {name: table.cell(row, name) for name in (*_NEEDED, *_OPTIONAL)}
    cells["draws"] = cells["draws"] or "0"
    with on_line(row):
        if not cells["player"] or not cells["opponent"]:
            raise TangledError("it lacks a name: give a player and an opponent")
        total, tallies = [count(cells[name], name) for name in _COUNTS], None
        stated = cells["distinct_games"]
        distinct = count(stated, "distinct_games") if stated else None
        if any(cells[name] for name in _AS_RED):
            as_red = np.array([count(cells[name], name) for name in _AS_RED])
            if (as_red > total).any():
                raise TangledError("it has more results as red than in all: correct it")
            tallies = np.array([[as_red], [total - as_red]])
    wins, losses, draws = total
    return Match(cells["player"], cells["opponent"], wins, losses, draws, distinct, tallies)
