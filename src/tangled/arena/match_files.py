"""Match results as a table with the columns player, opponent, wins, losses and draws."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tangled.arena.matches import Match
from tangled.core import text
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.storage import write_csv

_HEADINGS = {
    "player": r"(player|agent)[a1]?",
    "opponent": r"opponent|(player|agent)[b2]",
    "wins": r"wins?|won|w",
    "losses": r"loss(es)?|lost|l",
    "draws": r"draws?|drawn|ties?|d",
}
_COUNTS = ("wins", "losses", "draws")
_AS_RED = [f"{name}_as_red" for name in _COUNTS]
_OPTIONAL = ["distinct_games", *_AS_RED]


def write_matches(path: Path, matches: Iterable[Match]) -> None:
    def row(match: Match) -> Record:
        as_red = () if match.tallies is None else match.tallies[0].sum(axis=0).tolist()
        return vars(match) | dict(zip(_AS_RED, as_red, strict=False))

    write_csv(path, map(row, matches), [*_HEADINGS, *_OPTIONAL])


def read_matches(path: str | Path) -> list[Match]:
    """Columns are found by their headings, or else stand in the usual order."""
    rows = text.split_rows(text.read_text(path))
    if found := text.find_header(rows, _HEADINGS):
        header, places = found
        for name in _OPTIONAL:
            if extra := text.find_header([rows[header]], {name: text.plain_name(name)}):
                places |= extra[1]
        rows = text.rows_below(rows, header)
    else:
        places = {name: place for place, name in enumerate(_HEADINGS)}
        while rows and len(rows[0].fields) < len(places):  # a title
            rows = rows[1:]
        if not rows or text.as_number(rows[0].fields[2]) is None:
            raise TangledError(f"{path} needs the columns {','.join(_HEADINGS)}: check its header")
    matches = []
    for row in rows:
        where = f"{path}, line {row.line}"
        cells = {name: text.cell(row, place) for name, place in places.items()}
        if not cells["player"] or not cells["opponent"]:
            raise TangledError(f"{where} lacks a name: give a player and an opponent")
        wins, losses, draws = (text.parse_count(cells[n], f"{where}: {n}") for n in _COUNTS)
        stated = cells.get("distinct_games")
        distinct = text.parse_count(stated, f"{where}: distinct_games") if stated else None
        names, tallies = (cells["player"], cells["opponent"]), _tallies(cells, where)
        matches.append(Match(*names, wins, losses, draws, distinct, tallies))
    return matches


def _tallies(cells: dict[str, str], where: str) -> np.ndarray | None:
    if not any(cells.get(name) for name in _AS_RED):
        return None
    total, as_red = (
        np.array([text.parse_count(cells.get(name, ""), f"{where}: {name}") for name in names])
        for names in (_COUNTS, _AS_RED)
    )
    if (as_red > total).any():
        raise TangledError(f"{where} has more results as red than in all: correct it")
    return np.array([[as_red], [total - as_red]])
