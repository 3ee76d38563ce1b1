"""The command for the study of classical rivals."""

from typing import Annotated

from typer import Option

from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import print_table
from tangled.core.records import Record
from tangled.io.spec import split_values


class Rivals(o.OnCluster, Study):
    """Measure what each classical reward costs and loses, on boards of growing size.

    It takes about an hour on two cores, and writes DIR/report.html.

    \b
    Example:
      tangled rivals --quick --out runs/rivals-quick
      tangled rivals --board challenge --with ground --with my_module:my_reward --out runs/mine
    """

    function = "rivals"
    out: o.Out
    boards: Annotated[
        list[str] | None,
        Option("--board", metavar="BOARD", help="Not the usual ones. Repeat it for several."),
    ] = None
    anneal_ns: Annotated[
        str | None, Option(metavar="NS,NS,...", help="[default: 5,15,40, or each board's own]")
    ] = None
    adjudicators: Annotated[
        list[str] | None,
        Option("--with", metavar="ADJ", help="A rival, not the usual ones. Repeat it for several."),
    ] = None
    openings: Annotated[
        int | None,
        Option(metavar="N", help="Of each match, played from both seats.  [default: 64]"),
    ] = None
    quick: Annotated[bool, Option("--quick", help="A few minutes: fewer boards and games.")] = False
    seed: o.Seed = 0

    def arguments(self) -> Record:
        return super().arguments() | {"anneal_ns": self.anneal_ns and split_values(self.anneal_ns)}

    def show(self, data: Record) -> None:
        if data["verdicts"][1:]:
            rows = [
                [
                    row["board"],
                    f"{row['anneal_ns']:g}",
                    row["best_rival"],
                    _lost(row, "best_"),
                    row["answer"],
                ]
                for row in data["verdicts"]
            ]
            print_table(["board", "ns", "best rival", "Elo lost, head to head", "decisive"], rows)
            print(
                "Decisive: 14 spins or more, and every rival cheaper than exact simulation loses."
            )
        if shown := data["confirmation"] or data["rows"] * (len(data["verdicts"]) == 1):
            first, fresh = (
                shown[0],
                "The hardest setting, with fresh seeds: " * bool(data["hardest"]),
            )
            print(f"\n{fresh}{first['board']} at {first['anneal_ns']:g} ns")
            print(f"Exact simulation takes {1000 * first['exact_seconds']:.3g} ms a state.")
            rows = [
                [r["rival"], f"{1000 * r['seconds_per_state']:.3g}", f"{r['share']:.1%}", _lost(r)]
                for r in shown
            ]
            print_table(["rival", "ms a state", "misjudged", "Elo lost, head to head"], rows)
        print(f"\nIntervals are 95%. Report: {data['report']}")


def _lost(row: Record, prefix: str = "") -> str:
    elo, low, high = (row[f"{prefix}elo{end}"] for end in ("", "_low", "_high"))
    if elo is None:
        return "no match" if row[f"{prefix}loss"] is None else "every game"
    return f"{elo:.0f} ({low:.0f} to {'no limit' if high is None else round(high)})"
