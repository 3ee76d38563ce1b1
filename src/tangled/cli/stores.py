"""Commands that show what is stored outside the runs' folders."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tangled
from tangled.cli.command import Command
from tangled.cli.output import print_table
from tangled.core.errors import memory_size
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
