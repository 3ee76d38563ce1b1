"""A run's games.csv, read back."""

from pathlib import Path

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.io.numerals import parse_count
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import Sheet, heading_key, on_line, read_table, reading
from tangled.io.text import read_text

GAMES = "games.csv"
_COLUMNS = ["red", "blue", "game", "moves", "state", "red_vertex", "blue_vertex", "winner"]
_COLUMNS += ["referee_draw", "approx_winner"]
_NEEDED, _WINNERS = ("red", "blue", "game", "moves", "winner"), ("red", "blue", "draw")
_MOST_BYTES = 500 * 10**6


def read_games(path: Path) -> list[Record]:
    rows = split_rows(read_text(path, _MOST_BYTES))
    keys = {name: heading_key(name) for name in _COLUMNS}
    with reading(path):
        needed = {name: keys[name] for name in _NEEDED}
        table = read_table(rows, needed, keys, first_data=len, is_data=_has_moves)
        if not table.by_heading:
            raise TangledError(f"it needs the columns {', '.join(_NEEDED)}: check its header")
        return [_game(table, row) for row in table.rows]


def _has_moves(row: Row) -> bool:
    return len(row.cells) >= len(_NEEDED)


def _game(table: Sheet, row: Row) -> Record:
    game: Record = {name: table.cell(row, name) for name in _COLUMNS if name in table.places}
    with on_line(row):
        for name, cell in game.items():
            if name.endswith(("game", "_vertex", "_draw")):
                game[name] = int(cell) if cell.isdecimal() else parse_count(cell, name)
            elif name.endswith("winner"):
                game[name] = cell.lower()
                if game[name] not in _WINNERS:
                    raise TangledError(f"the {name} is red, blue or draw, not {cell!r}")
    return game


def is_misjudged(game: Record) -> bool:
    return game.get("approx_winner", game["winner"]) != game["winner"]
