"""The options and the command that are about QPU time."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.output import deliver, print_table
from tangled.core.records import Record

_BUDGET = Annotated[
    float | None,
    Option(metavar="SECONDS", help="A hard stop on the ledger's total QPU time.  [default: 60]"),
]
_DRY_RUN = Annotated[
    bool, Option("--dry-run", help="Estimate the requests and QPU seconds, and run nothing.")
]


def with_budget(command: Callable[..., None], dry_run: bool = True) -> Callable[..., None]:
    """`command` with the option --budget, and perhaps --dry-run."""

    @functools.wraps(command)
    def run(budget: float | None, dry_run: bool = False, **options: Any) -> None:
        with nullcontext() if budget is None else tangled.qpu_budget(budget):
            if dry_run:
                cost = functools.partial(tangled.dry_run, command, **options)
                deliver(lambda: cost().to_json(), _show_cost, options["as_json"])
            else:
                command(**options)

    kind, signature = inspect.Parameter.KEYWORD_ONLY, inspect.signature(command)
    added = [inspect.Parameter("budget", kind, default=None, annotation=_BUDGET)]
    added += [inspect.Parameter("dry_run", kind, default=False, annotation=_DRY_RUN)] * dry_run
    vars(run)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), *added]
    )
    run.__annotations__ = command.__annotations__ | {each.name: each.annotation for each in added}
    return run


def _show_cost(data: Record) -> None:
    if not data["adjudicators"]:
        print("Dry run: no adjudicator here is paid, so this takes no QPU time.")
    for row in data["adjudicators"]:
        print(f"Dry run, with {row['name']} ({row['description']}).")
        print(f"It would be asked about {row['problems']:,} new problems.")
        if "copies" not in row:
            print("What they cost is known only to that adjudicator.")
            continue
        chip = row["solver"] or "a typical Advantage2 (there is no token to ask a real one)"
        print(
            f"On {chip}, with {row['copies']:,} copies of the board: about {row['requests']:,} "
            f"requests and {row['qpu_seconds']:,.2f} QPU seconds.\nThe budget is "
            f"{data['budget']:g} s, and {row['spent']:,.2f} s of it are spent."
        )


def ledger(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="[default: TANGLED_LEDGER, or the usual one]")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Show what has been bought from D-Wave. The JSON lists every request and its problem's id.

    \b
    Example:
      tangled ledger
    """

    def show(data: Record) -> None:
        print(f"{data['file']}: {len(data['requests']):,} requests, {data['seconds']:,.3f} QPU s")
        if counts := Counter((row["solver"], row["status"]) for row in data["requests"]):
            print_table(["solver", "status", "requests"], [[*k, n] for k, n in counts.items()], 2)

    deliver(lambda: tangled.ledger_info(file), show, as_json)
