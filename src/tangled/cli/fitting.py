"""The command that fits `learned`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import print_table
from tangled.core.errors import TangledError
from tangled.core.records import Record


class Fit(o.OnCluster, o.BoardOverrides, Study):
    """Fit the model behind `learned`, from the start or onward to your own board.

    \b
    Example:
      tangled fit --board moser --truth noisy:energy_scale=0.8 --out runs/fit
    """

    function = "fit"
    out: o.Out
    board: Annotated[
        str | None,
        Option("--board", metavar="BOARD", help="Without one, the shipped model is made again."),
    ] = None
    truth: Annotated[
        str | None, Option(metavar="ADJ", help="Gives the correlations.  [default: a simulation]")
    ] = None
    states: Annotated[
        str | None, Option(metavar="N|FILE", help="To ask the truth about.  [default: 1,000]")
    ] = None
    measured: Annotated[
        Path | None, Option(metavar="FILE", help="A .npz file with states and correlations.")
    ] = None
    schedule: Annotated[
        Path | None, Option(metavar="FILE", help="With no board: another schedule, as CSV.")
    ] = None
    steps: Annotated[
        int | None,
        Option(metavar="N", help="Of gradient descent.  [default: 64,000, or 2,000 on a board]"),
    ] = None
    seed: o.Seed = 0

    def arguments(self) -> Record:
        from tangled.io.numerals import parse_count

        if self.board is None and (
            given := [k for k, x in self.overrides.items() if x is not None]
        ):
            raise TangledError(f"--{given[0].replace('_', '-')} changes a board: give --board too")
        is_count = self.states and self.states[0].isdigit() and not Path(self.states).is_file()
        states = parse_count(str(self.states), "--states") if is_count else self.states
        return super().arguments() | {
            "board": self.board and self.load(self.board),
            "states": states,
        }

    def show(self, data: Record) -> None:
        rows = [
            [
                f"{row['least_spins']} to {row['most_spins']}",
                row["anneals"],
                *(f"{row[key]:.3f}" for key in ("correlation_error", "sampler_error")),
            ]
            for row in data["errors"]
        ]
        if rows:
            print_table(
                ["spins", "held-out anneals", "correlation error", "before the network"], rows
            )
        print(f"\nIt has {data['anneals']:,} anneals. Use it with --with '{data['adjudicator']}'")
