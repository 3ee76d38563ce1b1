"""Commands about boards and their terminal states."""

import sys
from contextlib import redirect_stdout
from itertools import chain, repeat
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import described, print_table, show_comparison
from tangled.core.errors import TangledError
from tangled.core.records import Record


class Boards(o.BoardOverrides):
    """List the named boards, or show one.

    \b
    Example:
      tangled boards prism
    """

    board: Annotated[
        str | None,
        Argument(metavar="[BOARD]", help="Show this board or file, with its edge order."),
    ] = None

    def run(self) -> None:
        if self.board is None and any(each is not None for each in self.overrides.values()):
            raise TangledError(
                "these options change one board: name it, as in `tangled boards prism`"
            )
        chosen = [self.load(self.board)] if self.board else tangled.boards()
        self.deliver(lambda: [each.to_json() for each in chosen], self.show)

    def show(self, data: list[Record]) -> None:
        columns = ["name", "vertices", "edges", "red", "blue", "epsilon", "anneal_ns"]
        names = [b.get("labels") or range(b["vertices"]) for b in data]
        cells = (
            b
            | {"edges": len(b["edges"]), "red": own[b["red"]], "blue": own[b["blue"]]}
            | {key: f"{b[key]:g}" for key in columns[-2:]}
            for b, own in zip(data, names, strict=True)
        )
        print_table(columns, [[each[key] for key in columns] for each in cells])
        if self.board:
            ends = (f"{names[0][u]}-{names[0][v]}" for u, v in data[0]["edges"])
            print("\n" + "  ".join(f"E{edge}={both}" for edge, both in enumerate(ends)))


class Adjudicate(o.OnBoard, o.OnCluster, Study):
    """Say who won finished games, with each score and its error.

    \b
    Example:
      tangled adjudicate barbell 3223232 --with ground
    """

    function = "adjudicate"
    device: o.Device = "cpu"
    states: Annotated[
        list[str] | None,
        Argument(metavar="[STATE]...", help=o.STATE),
    ] = None
    adjudicator: Annotated[
        str | None,
        Option(
            "--with",
            metavar="ADJ",
            help=f"{o.ADJUDICATORS}  [default: schrodinger, or tensor beyond it]",
        ),
    ] = None
    file: Annotated[Path | None, Option(metavar="F", help="A file with one state a line.")] = None

    def arguments(self) -> Record:
        arguments = super().arguments()
        if not self.states and self.file is None:
            raise TangledError(
                "there is no state to judge: give one, or a file of them with --file"
            )
        from tangled.studies.judging import judge_and_states

        # Each in a list of its own: one-letter states must not be joined into one.
        typed = [[*state] for state in self.states or []]
        with redirect_stdout(sys.stderr):
            self._judge, states = judge_and_states(
                arguments["board"], typed, self.adjudicator, self.file, self.device
            )
        return arguments | {"states": states, "adjudicator": self._judge, "file": None}

    def finish(self, result: Any) -> list[Record]:
        about = self._judge.about()
        source = {"adjudicator": about.pop("name"), **about}
        source["board"] = self._judge.annealed_board.to_json()
        return [row | source for row in result.to_json()]

    def show(self, data: list[Record]) -> None:
        print(f"Judged by {described(self._judge.about())}")
        rows = [
            [
                typed.strip() or row["state"],
                f"{round(row['score'], 4) + 0:+.4f}",
                "not stated" if row["error"] is None else f"{row['error']:.4f}",
                row["winner"],
            ]
            for row, typed in zip(data, chain(self.states or [], repeat("")), strict=False)
        ]
        print_table(["state", "score", "error", "winner"], rows)
        if any(row["winner"] not in ("red", "blue", "draw") for row in data):
            print("A larger bond may settle it, as in --with tensor:bond=256.")


class Table(o.OnBoard, o.OnCluster, Study):
    """Judge every terminal state, and cache the result.

    \b
    Example:
      tangled table moser --export moser.csv
    """

    function = "table"
    device: o.Device = "cpu"
    adjudicator: o.With = "schrodinger"
    export: Annotated[
        Path | None, Option(metavar="F", help="Write every score to F.npy or F.csv.")
    ] = None

    def arguments(self) -> Record:
        from tangled.game.tables.dense import export_path

        arguments = super().arguments()
        if path := arguments.pop("export"):
            self.export = export_path(path)
        return arguments

    def finish(self, result: Any) -> Record:
        if self.export:
            result.export(self.export)
        return result.to_json()

    def show(self, data: Record) -> None:
        print(f"{data['board']['name']}, judged by {described(data['adjudicator'])}")
        columns = [key for key in ("states", "red", "blue", "draw", "classes") if key in data]
        print_table(columns, [[data[key] for key in columns]], left=0)
        if self.export:
            print(f"Every score is in {self.export}")


class Compare(o.OnBoard, o.OnCluster, Study):
    """Count the terminal states that one adjudicator misjudges.

    \b
    Example:
      tangled compare prism schrodinger sa
      tangled compare c20 schrodinger surrogate --games-of Greedy --sample 20
    """

    function = "compare"
    device: o.Device = "cpu"
    truth: Annotated[str, Argument(metavar="TRUTH", help=o.ADJUDICATORS)]
    other: Annotated[str, Argument(metavar="OTHER", help="The adjudicator to check against it.")]
    sample: o.Sample = None
    games_of: Annotated[
        str | None,
        Option(
            metavar="AGENT",
            help="Use the ends of its games against itself.  [default: Greedy, above 16 edges]",
        ),
    ] = None
    states: Annotated[
        Path | None, Option(metavar="PATH", help="Use the games of this run, or a file of states.")
    ] = None
    seed: o.Seed = 0

    show = staticmethod(show_comparison)
