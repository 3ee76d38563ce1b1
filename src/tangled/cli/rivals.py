"""The command for the benchmark of classical rivals."""

from typing import Annotated

from typer import Option

from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import print_table
from tangled.core.records import Record
from tangled.io.spec import split_values


class Rivals(o.OnCluster, Study):
    """Score classical rewards against the truth on up to 60 spins, beside the stored entries.

    It writes DIR/report.html, and each new entry's file into DIR/entries.

    \b
    Example:
      tangled rivals --out runs/rivals
      tangled rivals --board challenge --with ground --with my_module:my_reward --out runs/mine
    """

    function = "rivals"
    out: o.Out
    boards: Annotated[
        list[str] | None,
        Option("--board", metavar="BOARD", help="Only this one, or any other. Repeat it for more."),
    ] = None
    anneal_ns: Annotated[
        str | None, Option(metavar="NS,NS,...", help="[default: 5,15,40, or each board's own]")
    ] = None
    adjudicators: Annotated[
        list[str] | None,
        Option("--with", metavar="ADJ", help="A rival, or an entry's file. Repeat it for more."),
    ] = None
    openings: Annotated[
        int | None,
        Option(metavar="N", help="Games that a rival is asked about.  [default: all, or 64]"),
    ] = None
    quick: Annotated[bool, Option("--quick", help="Ask about only four games.")] = False
    seed: o.Seed = 0

    def arguments(self) -> Record:
        return super().arguments() | {"anneal_ns": self.anneal_ns and split_values(self.anneal_ns)}

    def show(self, data: Record) -> None:
        for endgame in dict.fromkeys(truth["endgame"] for truth in data["truths"]):
            rows = [
                x
                for truth in data["truths"]
                if truth["endgame"] == endgame
                for x in _lines(data, truth)
            ]
            header = [
                "setting",
                "rival",
                "cost",
                "corr. error",
                "misjudged",
                f"Elo lost, {endgame}",
            ]
            print_table(header, rows, left=2)
            print()
        unit = f"{1000 * data['job_seconds']:.1f} ms"
        print(f"A cost of 1 is the paper's annealer on C60: {unit} here. Intervals are 95%.")
        if data["benchmark"]:
            print(f"Benchmark {data['benchmark']}. A * marks the best entry that counts.")
        for line in (
            *map("caution: {}".format, data["warnings"]),
            *map("Entry: {}".format, data["entries"]),
        ):
            print(line)
        print(f"Report: {data['report']}")


def _lines(data: Record, truth: Record) -> list[list[str]]:
    """One setting's. Among several, each shows only the user's entries and the best stored one."""
    rows = [x for x in data["rows"] if all(x[key] == truth[key] for key in ("board", "anneal_ns"))]
    counted = [row for row in rows if row["counts"] and row["openings"]]
    best = min(counted, key=lambda row: (row["loss"], row["share"]), default=None)
    if len(data["truths"]) > 1:
        rows = [row for row in rows if not row["stored"] or not row["against"]]
    named = [
        (row["rival"] + " (stored)" * row["stored"] + " *" * (row is best), row)
        for row in sorted(rows, key=lambda row: row["share"])
    ]
    named += [("the truth's own error", truth)] * (not truth["exact"])
    setting = f"{truth['board'].partition(':')[0] if data['benchmark'] else truth['board']}"
    return [
        [f"{setting}, {truth['anneal_ns']:g} ns" * (place == 0), name, *_numbers(row)]
        for place, (name, row) in enumerate(named)
    ]


def _numbers(row: Record) -> list[str]:
    cost = f"{row['cost']:.2g}" if row["cost"] < 100 else f"{row['cost']:,.0f}"
    error = "" if row["correlation_error"] is None else f"{row['correlation_error']:.1%}"
    elo, low, high = (row[f"elo{end}"] for end in ("", "_low", "_high"))
    lost = "no match" if row["loss"] is None else "every game"
    if elo is not None:
        lost = f"{elo:.0f} ({low:.0f} to {'no limit' if high is None else round(high)})"
    return [cost, error, f"{row['share']:.1%}", lost]
