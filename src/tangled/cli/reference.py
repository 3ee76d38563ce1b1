"""The command for the reference set."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import print_table
from tangled.core.records import Record


class Reference(o.OnCluster, Study):
    """List the reference set of true verdicts, or make it again.

    \b
    Example:
      tangled reference --board c20 --states 2 --out runs/reference
    """

    function = "reference"
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Make the set here, or go on with it.")
    ] = None
    boards: Annotated[
        list[str] | None,
        Option("--board", metavar="NAME", help="Only this one. Repeat it for more."),
    ] = None
    states: Annotated[
        int | None, Option(metavar="N", help="For each board and time.  [default: 12 to 100]")
    ] = None
    bond: Annotated[int, Option(metavar="N", help="The tensor network's largest.")] = 128
    seed: o.Seed = 2027
    device: o.Device = "cpu"

    def show(self, data: list[Record]) -> None:
        rows = [
            [
                row["board"],
                ", ".join(row["methods"]),
                f"{row['anneal_ns']:g}",
                *(row[key] for key in ("states", "converged", "too_close")),
                f"{row['median_correlation_error']:.3f}",
                f"{row['median_score_error']:.2g}",
            ]
            for row in data
        ]
        header = ["board", "method", "ns", "states", "converged", "too close"]
        print_table([*header, "median error: correlations", "score"], rows, left=2)
