"""The runs in one folder. A request names a run by its id, so no path comes from outside."""

import csv
import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tangled.core import storage
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.storage import DamagedFile
from tangled.studies.play.saved_games import stored_board

REPORT, GAMES = "report.html", "games.csv"
_DEEPEST, _MOST_FOLDERS, _MOST_GAMES = 3, 5000, 2 * 10**6


class Absent(TangledError):
    """No such run, or no such part of one."""


class RunStore:
    """Finds runs, and reads their reports and games."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def _folders(self) -> dict[str, Path]:
        found = {}
        for place, inner, files in islice(os.walk(self._folder), _MOST_FOLDERS):
            parts = Path(place).relative_to(self._folder).parts
            inner[:] = sorted(name for name in inner if name[0] != "." and len(parts) < _DEEPEST)
            if "results.json" in files and {REPORT, GAMES} & set(files):
                found[digest(parts)] = Path(place)
        return found

    def runs(self) -> list[Record]:
        return [
            {"id": key, "name": _name(folder.relative_to(self._folder.parent))}
            | {"report": (folder / REPORT).is_file(), "games": (folder / GAMES).is_file()}
            for key, folder in self._folders().items()
        ]

    def file(self, run: str, name: str) -> Path:
        folder = self._folders().get(run)
        if folder is None or not (folder / name).is_file() or (folder / name).is_symlink():
            raise Absent(f"there is no such run, or it has no {name}")
        return folder / name

    def pairings(self, run: str) -> list[Record]:
        counts = Counter((row["red"], row["blue"]) for row in self._games(run))
        return [{"red": red, "blue": blue, "games": n} for (red, blue), n in counts.items()]

    def game(self, run: str, red: str, blue: str, number: int) -> Record:
        own = (row for row in self._games(run) if (row["red"], row["blue"]) == (red, blue))
        if (row := next(islice(own, number, None), None)) is None:
            raise Absent("this run has no such game")
        results = storage.read_json(path := self.file(run, "results.json"), "results")
        try:
            about = {
                "board": stored_board(results["board"]).to_json(),
                "rules": str(results["rules"]),
            }
            referee = "{name} ({description})".format_map(results["referee"])
        except (KeyError, TypeError, TangledError) as error:
            raise DamagedFile(path, f"of its board, rules and referee: {error}") from None
        return row | about | {"moves": row["moves"].split(), "referee": referee}

    def _games(self, run: str) -> Iterator[dict[str, str]]:
        with (path := self.file(run, GAMES)).open(newline="", encoding="utf-8-sig") as file:
            try:
                for row in islice(csv.DictReader(file, restval=""), _MOST_GAMES):
                    yield {key: row[key] for key in ("red", "blue", "moves", "winner")}
            except (csv.Error, UnicodeError, KeyError) as error:
                raise DamagedFile(path, "it is not a table of games") from error


def _name(path: Path) -> str:
    return path.as_posix().encode(errors="replace").decode()
