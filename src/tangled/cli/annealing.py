"""The command for any Ising problem."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import print_table
from tangled.core.records import Record
from tangled.io.numerals import parse_time

_MOST_SHOWN = 12


class Anneal(o.OnCluster, Study):
    """Simulate the anneal of any Ising problem.

    It gives magnetizations, correlations, samples and the energy, which is sum h s + sum J s s.

    \b
    Example:
      tangled anneal examples/problem.csv --anneal-ns 1 --anneal-ns 10 --out runs/problem
    """

    function = "anneal"
    file: Annotated[
        Path,
        Argument(
            metavar="FILE", help="Rows i,j,J, where i = j is a field; or dimod's COO or JSON."
        ),
    ]
    anneal_ns: Annotated[
        list[str], Option(metavar="NS", help="The anneal's time. Repeat it for several.")
    ]
    method: Annotated[
        str,
        Option(
            "--with",
            metavar="METHOD",
            help="schrodinger, noisy, tensor, sa, ground, pimc or svmc, with any parameters.",
        ),
    ] = "schrodinger"
    reads: Annotated[int, Option(metavar="N", help="Draw this many samples.")] = 0
    start: Annotated[
        str | None, Option(metavar="SPINS", help="For a reverse schedule: such as --start=+--+.")
    ] = None
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the results, the samples and a plot here.")
    ] = None
    seed: o.Seed = 0
    device: o.Device = "cpu"

    def arguments(self) -> Record:
        arguments = super().arguments()
        times = [parse_time(each, "--anneal-ns") for each in self.anneal_ns]
        return {"h": arguments.pop("file")} | arguments | {"anneal_ns": times}

    def show(self, data: list[Record]) -> None:
        first = data[0]
        print(f"Simulated by {first['method']} ({first['description']})\n")
        rows = [
            [
                f"{row['anneal_ns']:g}",
                *(f"{row[key]:z.4f}" for key in ("energy", "energy_error", "error")),
            ]
            for row in data
        ]
        print_table(["ns", "energy", "its error", "error of a correlation"], rows)
        names = [*map(str, first["variables"])]
        for row in data if len(names) <= _MOST_SHOWN else ():
            print(f"\nAt {row['anneal_ns']:g} ns, each spin's magnetization and correlations:")
            cells = zip(names, row["magnetizations"], row["correlations"], strict=True)
            table = [[name, *(f"{x:+z.3f}" for x in (alone, *own))] for name, alone, own in cells]
            print_table(["spin", "alone", *names], table)
        if self.out:
            print(f"\nThe plot is in {self.out / 'anneal.png'}, with all results beside it.")
        else:
            print("\nAdd --json for all values and samples, or --out DIR for files and a plot.")
