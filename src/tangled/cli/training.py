"""The command that trains a network."""

from typing import Annotated

from typer import Argument, Option

from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import described, print_table
from tangled.core.records import Record


class Train(o.BoardOverrides, o.TrainingWithLimits, o.OnCluster, Study):
    """Train a network by self-play, for the agent AZ[100,DIR].

    \b
    Example:
      tangled train prism --out runs/prism-se --minutes 2
      tangled train diamond barbell prism --out runs/any --minutes 5
    """

    function = "train"
    boards: Annotated[
        list[str], Argument(metavar="BOARD...", help="A name or a file. Several share one network.")
    ]
    out: o.Out
    adjudicator: o.With = "schrodinger"
    preset: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{o.PRESETS}.  [default: default; graph for several boards]"),
    ] = None
    start: Annotated[
        str | None, Option(metavar="DIR", help="Begin with the weights of the network in DIR.")
    ] = None
    games: Annotated[
        int | None, Option(metavar="N", help="Self-play games an iteration; 512 fill one worker.")
    ] = None

    def arguments(self) -> Record:
        arguments = super().arguments()
        first, *others = map(self.load, arguments.pop("boards"))
        return arguments | {"board": first, "other_boards": others}

    def show(self, data: Record) -> None:
        print(f"Reward: {described(data['adjudicator'])}")
        columns = ["iterations", "games", "adjudications"]
        row = [*(data[key] for key in columns), f"{data['minutes']:.1f}"]
        print_table([*columns, "minutes"], [row], left=0)
        print(f"Learning curves are in {self.out / 'curves.png'}. Play it as AZ[100,{self.out}].")
