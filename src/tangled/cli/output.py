"""Results for people and for programs."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from typing import Any

from tangled.core.records import Record


def deliver(compute: Callable[[], Any], show: Callable[[Any], None], as_json: bool) -> None:
    """Print what `compute` returns. Whatever a user's own code prints goes to standard error."""
    with redirect_stdout(sys.stderr):
        data = compute()
    if as_json:
        print(json.dumps(data, allow_nan=False))
        for warning in data.get("warnings", []) if isinstance(data, dict) else []:
            remark(f"caution: {warning}", as_json)
    else:
        show(data)


def remark(text: str, as_json: bool) -> None:
    print(text, file=sys.stderr if as_json else sys.stdout, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """Plain columns that are never cut or wrapped. The first `left` are aligned to the left."""
    lines = [[f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, strict=True)
        padded = (c.ljust(w) if at < left else c.rjust(w) for at, (c, w) in enumerate(cells))
        print("  ".join(padded).rstrip())


def signed(number: float, decimals: int = 3) -> str:
    """With a sign, unless it rounds to 0."""
    return f"{number:+.{decimals}f}" if round(number, decimals) else f"{0:.{decimals}f}"


def described(adjudicator: Record) -> str:
    solver = f", {adjudicator['solver']}" if adjudicator.get("solver") else ""
    return f"{adjudicator['name']} ({adjudicator['description']}{solver})"


def show_comparison(data: Record) -> None:
    truth, other = data["truth"]["name"], data["other"]["name"]
    print(f"Truth: {described(data['truth'])}\nOther: {described(data['other'])}\n")
    print_table(
        ["", *(f"{other}: {winner}" for winner in data["confusion"])],
        [[f"{truth}: {winner}", *row.values()] for winner, row in data["confusion"].items()],
    )
    interval = f", 95% interval {data['share_low']:.2%} to {data['share_high']:.2%}"
    print(
        f"\n{other} misjudges {data['misjudged']:,} of {data['states']:,} "
        f"{'sampled' if data['sampled'] else 'terminal'} states: "
        f"{data['share']:.2%}{interval if data['sampled'] else ''}"
    )


def interval_cells(row: Record) -> list[str]:
    return [f"{row['elo']:.1f}", f"{row['low']:.1f} to {row['high']:.1f}"]


def show_ratings(data: Record) -> None:
    rows = sorted(data["ratings"], key=lambda row: -row["elo"])
    print_table(
        ["player", "Elo", "95% interval"], [[r["player"], *interval_cells(r)] for r in rows]
    )
    method = "Bradley-Terry" if data["method"] == "mle" else "The paper's Appendix A"
    print(f"{method}, with {data['anchor']} fixed at 1000.")
    if data["method"] == "paper":
        print("The intervals are the paper's, which are too narrow; --method mle measures them.")
    for warning in data["warnings"]:
        print(f"Caution: {warning}.")
