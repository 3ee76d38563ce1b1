"""Commands that rest on the solved game."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import described, print_table, show_warnings, signed
from tangled.core.records import Record

_OUTCOMES = {1: "red wins", 0: "draw", -1: "blue wins"}
_OPPONENTS = {"vs_perfect": "against perfect play", "vs_best_response": "against the best response"}
_SEATS = ("red", "blue")


class Solve(o.OnBoard, o.OnCores, Study):
    """Give a position's exact value and its best moves.

    \b
    Example:
      tangled solve moser --with sa
      tangled solve prism G---P----
      tangled solve p3 --rules claim --tree tree.png
    """

    function = "solve"
    state: Annotated[
        list[str] | None,
        Argument(
            metavar="[STATE]...", help="Colors (0 or - for uncolored), or moves as in V2 E7G."
        ),
    ] = None
    adjudicator: o.With = "schrodinger"
    tree: Annotated[
        Path | None,
        Option(metavar="F", help="The whole tree, as F.png, .svg, .pdf, .json, .graphml or .dot."),
    ] = None
    unmerged: Annotated[
        bool, Option("--unmerged", help="Keep symmetric positions apart in the tree.")
    ] = False
    rules: o.Rules = "fixed"

    def arguments(self) -> Record:
        from tangled.game.positions import read_position
        from tangled.studies.exact.game_trees import require_small_tree, tree_path

        arguments = super().arguments()
        del arguments["tree"], arguments["unmerged"]
        game = tangled.Game(arguments["board"], rules=self.rules)
        if game.rules == "claim" and (self.red or self.blue):
            self.remark("Under claim rules --red and --blue claim nothing: give moves, as in V0")
        if self.tree:
            self.tree = tree_path(self.tree)
            require_small_tree(game, read_position(game, self.state))
        return arguments

    def finish(self, result: Any) -> Record:
        if self.tree:
            result.export_tree(self.tree, merge=not self.unmerged)
        return result.to_json()

    def show(self, data: Record) -> None:
        print(f"Judged by {described(data['adjudicator'])}")
        turn = f"{data['to_move']} to move" if data["to_move"] else "finished"
        print(f"Position {data['position']}, {turn}")
        print(f"Value {signed(data['value'], 0)}: {_OUTCOMES[data['value']]} with perfect play")
        for value in sorted(set(data["moves"].values()), key=lambda v: abs(v - data["value"])):
            moves = " ".join(move for move, after in data["moves"].items() if after == value)
            heading = "Best moves" if value == data["value"] else f"Worse ({_OUTCOMES[value]})"
            print(textwrap.fill(f"{heading}: {moves}", 100, subsequent_indent="  "))
        if self.tree:
            print(f"The tree is in {self.tree}")


class Audit(o.OnBoard, o.WithAgents, o.OnCores, Study):
    """Measure an agent against the solved game, and list its worst blunders.

    \b
    Example:
      tangled audit prism "Perfect[SA]"
    """

    function = "audit"
    agent: Annotated[str, Argument(metavar="AGENT", help=o.AGENTS)]
    referee: o.Referee = "schrodinger"
    games: Annotated[
        int | None,
        Option(metavar="N", help="Sample, with N games a result.  [default: exact, or else 2000]"),
    ] = None
    exact: Annotated[bool, Option("--exact", help="Never sample, however long it takes.")] = False
    blunders: Annotated[int, Option(metavar="N", help="How many to list.")] = 10

    def show(self, data: Record) -> None:
        def result(seat: Record, key: str) -> str:
            high = signed(seat[f"{key}_high"])
            span = (
                f"{signed(seat[f'{key}_low'])} to {high}"
                if key == "vs_perfect"
                else f"at most {high}"
            )
            return signed(seat[key], 4) if data["exact"] else f"{signed(seat[key])} ({span})"

        print(
            f"Referee: {described(data['referee'])}. With perfect play: {_OUTCOMES[data['value']]}."
        )
        method = (
            "exact" if data["exact"] else f"sampled, with 95% intervals ({data['why_sampled']})"
        )
        print(f"The audit of {data['agent']} is {method}.\n")
        interval = f" ({data['accuracy_low']:.2%} to {data['accuracy_high']:.2%})"
        print(f"Accuracy: {data['accuracy']:.2%}{'' if data['exact'] else interval}")
        if not data["has_critical_positions"]:
            print("That says nothing, since no move in any position that was met loses value.")
        rows = [[f"as {seat}", *(result(data[seat], key) for key in _OPPONENTS)] for seat in _SEATS]
        print_table(["mean result (+1 win, -1 loss)", *_OPPONENTS.values()], rows)
        show_warnings(data)
        if not data["exact"]:
            print(
                f"The best response is the best that {data['trial_games']:,} trial games found. A "
                "better one may exist."
            )
        if data["blunders"]:
            print("\nWorst blunders:")
            rows = [
                [
                    *(row[key] for key in ("position", "to_move", "move")),
                    "seen" if row["probability"] is None else f"{row['probability']:.0%}",
                    f"{_OUTCOMES[row['value']]} -> {_OUTCOMES[row['value_after']]}",
                    " ".join(row["best_moves"][:6]) + " ..." * (len(row["best_moves"]) > 6),
                ]
                for row in data["blunders"]
            ]
            print_table(
                ["position", "mover", "plays", "chance", "value", "best moves"], rows, left=6
            )


class Bounds(o.OnBoard, o.OnCores, Study):
    """Give the exact price of an approximation for players who are optimal under it.

    \b
    Example:
      tangled bounds moser --approx sa
    """

    function = "bounds"
    truth: o.Truth = "schrodinger"
    approx: o.Approx = "sa"
    rules: o.Rules = "fixed"

    def show(self, data: Record) -> None:
        for role, key, value in ("Truth", "truth", "value"), ("Believed", "approx", "approx_value"):
            print(f"{role}: {described(data[key])}. With perfect play: {_OUTCOMES[data[value]]}.")
        print("\nExact mean results under the truth (+1 win, -1 loss):")
        rows = [
            [seat, choice, *(signed(results[key], 4) for key in _OPPONENTS)]
            for seat in _SEATS
            for choice, results in data[seat].items()
        ]
        print_table(["seat", "choice", *_OPPONENTS.values()], rows, left=2)
        print("\n" + textwrap.fill(data["covers"], 100))
        show_warnings(data)
