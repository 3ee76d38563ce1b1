"""Commands that show what is stored."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tangled
from tangled.cli.command import Command
from tangled.cli.output import print_table, show_warnings
from tangled.core.errors import TangledError, memory_size
from tangled.core.records import Record


class Cache(Command):
    """Show or empty the cache of tables.

    TANGLED_CACHE moves it, and TANGLED_CACHE_MB sets its size cap.

    \b
    Example:
      tangled cache --clear
    """

    clear: Annotated[bool, Option("--clear", help="Empty it. No run's folder is touched.")] = False

    def compute(self) -> Record:
        return tangled.cache_info(self.clear)

    def show(self, data: Record) -> None:
        size, cap = memory_size(data["bytes"]), memory_size(data["cap_bytes"])
        print(f"{data['folder']}: {data['files']:,} files, {size} of at most {cap}")


class Ledger(Command):
    """Show what has been bought from D-Wave. The JSON lists every request and its problem's id.

    \b
    Example:
      tangled ledger
    """

    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="[default: TANGLED_LEDGER, or the usual one]")
    ] = None

    def compute(self) -> Record:
        return tangled.ledger_info(self.file)

    def show(self, data: Record) -> None:
        print(f"{data['file']}: {len(data['requests']):,} requests, {data['seconds']:,.3f} QPU s")
        if counts := Counter((row["solver"], row["status"]) for row in data["requests"]):
            print_table(["solver", "status", "requests"], [[*k, n] for k, n in counts.items()], 2)


class Export(Command):
    """Save a run's figures for a paper, or set several runs side by side.

    \b
    Example:
      tangled export runs/prism --format pdf --out figures
      tangled export runs/prism runs/moser --out figures
    """

    runs: Annotated[list[Path], Argument(metavar="DIR...", help="The folders of stored runs.")]
    out: Annotated[Path, Option(metavar="DIR", help="Where the files go.")]
    format: Annotated[str, Option(metavar="NAME", help="svg, pdf or png.")] = "svg"

    def compute(self) -> Record:
        from tangled.store.files import write_csv

        if len(self.runs) == 1:
            run = tangled.load_run(self.runs[0])
            if not (files := run.save_figures(self.out, self.format)):
                raise TangledError(f"{self.runs[0]} has not finished: run its command again")
            return {"files": [*map(str, files)], "warnings": run.cautions}
        found = tangled.compare_runs(self.runs)
        files = [*found.save_figures(self.out, self.format), self.out / "runs.csv"]
        write_csv(files[-1], found.rows, list(found.rows[0]))
        return found.to_json() | {"files": [*map(str, files)]}

    def show(self, data: Record) -> None:
        if "rows" in data:
            rows = [
                [
                    row["item"],
                    row["run"],
                    *("" if x is None else f"{x:.4g}" for x in [*row.values()][2:]),
                ]
                for row in sorted(data["rows"], key=lambda row: row["item"])
            ]
            print_table(["", "run", data["measure"], "low", "high"], rows, left=2)
        show_warnings(data)
        print("Wrote " + ", ".join(data["files"]))
