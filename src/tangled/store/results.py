"""What the results of studies share, and the one way in which they are saved."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tangled.core.errors import unknown
from tangled.core.extras import require_extra
from tangled.core.records import Fields, Record, as_json
from tangled.core.seeding import digest
from tangled.io.paths import user_path
from tangled.store.files import PICTURES, save_figure, stamped, write_csv, write_json, write_text
from tangled.store.runs import holds, run_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Figures = dict[str, "Figure"]
RESULTS, REPORT = "results.json", "report.html"
_GAMES_AT_ONCE = 20_000


@dataclass(frozen=True)
class Headline(Fields):
    """One of a run's main results, with its 95% interval if it has one.

    Where the interval has only one end, the other has no limit, and a missing value lies there.
    """

    item: str
    value: float | None
    low: float | None = None
    high: float | None = None


class Result:
    """Its figures and headlines come from its JSON, so a stored run has the same ones."""

    kind = ""  # as in run.json
    measure = ""  # what its headlines measure
    saved_tables: tuple[str, ...] = ()  # the lists in its JSON that also become CSV files

    def to_json(self) -> Record:
        raise NotImplementedError

    def _record(self) -> Record:
        """What is stored, which is its JSON unless that is a list."""
        return self.to_json()

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        return []

    @staticmethod
    def figures_of(data: Record) -> Figures:
        return {}

    def _report(self, data: Record, images: dict[str, bytes]) -> str | None:
        """A page that shows `data` and its figures, which are PNG files by name."""
        return None

    def _tables(self, data: Record) -> Mapping[str, Iterable[Record]]:
        return {name: data[name] for name in self.saved_tables}

    def _games(self) -> Iterable[Record]:
        return ()

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting it."""
        return [*map(str, self._record().get("warnings", []))]

    def frames(self) -> dict[str, Any]:
        """Each of its tables as a pandas frame, by name."""
        require_extra("tables", "pandas")
        import pandas as pd

        data, games = self._record(), iter(self._games())
        found = {
            name: pd.json_normalize(rows)
            for name, rows in data.items()
            if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)
        }
        if pieces := [*map(pd.DataFrame, iter(lambda: [*islice(games, _GAMES_AT_ONCE)], []))]:
            found["games"] = pd.concat(pieces, ignore_index=True)
        if "confusion" in data:
            found["confusion"] = pd.DataFrame(data["confusion"]).T.rename_axis("truth")
        return found

    def figures(self) -> Figures:
        """New matplotlib figures, by name. They follow the style that is in force."""
        return self.figures_of(self._record())

    def save_figures(self, folder: str | Path, format: str = "svg") -> list[Path]:
        """Write each figure into `folder` as svg, pdf or png, and return the paths."""
        if (suffix := "." + str(format).lower().lstrip(".")) not in PICTURES:
            raise unknown("format", str(format), [each[1:] for each in PICTURES])
        drawn = {user_path(folder) / f"{name}{suffix}": x for name, x in self.figures().items()}
        for path, figure in drawn.items():
            save_figure(figure, path)
        return [*drawn]

    def save(self, folder: str | Path) -> None:
        """Write its JSON, tables, figures and report where `load_run` can open them again."""
        folder = user_path(folder)
        data = {key: value for key, value in self._record().items() if key != "report"}
        alone = {"kind": self.kind, "saved": digest(data)}  # so that it replaces no other run's
        with nullcontext() if holds(folder) else run_folder(folder, alone):
            for name, rows in {**self._tables(data), "games": self._games()}.items():
                _write_table(folder / f"{name}.csv", rows)
            write_json(folder / RESULTS, stamped("results", data))
            images = {path.stem: path.read_bytes() for path in self.save_figures(folder, "png")}
            if page := self._report(data, images):
                write_text(folder / REPORT, page)


def _write_table(path: Path, rows: Iterable[Record]) -> None:
    """A list may have rows with more columns than its first. A stream is too long to look at."""
    flat = map(_flat, rows)
    firsts = [*flat] if isinstance(rows, list) else [*islice(flat, 1)]
    if firsts:
        write_csv(path, chain(firsts, flat), [*{key: None for row in firsts for key in row}])


def _flat(row: Record) -> Record:
    """With `a_b` for the entry `b` of a dictionary `a`, and without anything deeper."""
    cells: Record = {}
    for name, value in row.items():
        inner = value if isinstance(value, dict) else {"": value}
        cells |= {f"{name}_{key}" if key else name: each for key, each in inner.items()}
    return {name: cell for name, cell in cells.items() if not isinstance(cell, dict | list)}


@dataclass(frozen=True)
class PlainResult(Result):
    """A result whose fields are plain data or rows. Its JSON adds what made it."""

    _about: Record = field(repr=False, kw_only=True)

    def to_json(self) -> Record:
        own = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return as_json(own) | self._about
