"""Results for people and for programs."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tangled.core.errors import duration
from tangled.core.records import Record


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


def duration_of_state(seconds: float | None) -> str:
    return (
        ""
        if seconds is None
        else f"{1000 * seconds:.2g} ms"
        if seconds < 0.1
        else f"{seconds:.2f} s"
    )


def described(adjudicator: Record) -> str:
    solver = f", {adjudicator['solver']}" if adjudicator.get("solver") else ""
    draws = adjudicator.get("draws", 1)
    several = f"{draws} independent draws of " * (draws > 1)
    return f"{several}{adjudicator['name']} ({adjudicator['description']}{solver})"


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
        f"{data['source']}: "
        f"{data['share']:.2%}{interval if data['sampled'] else ''}"
    )
    print(f"The root-mean-square difference in score is {data['score_rms']:.3f}")
    if time := duration_of_state(data["seconds_per_state"]):
        print(f"One state takes {other} {time} of processor time, with no table or cache")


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
    if advantage := data["red_advantage"]:
        print("Red's advantage is {} Elo ({}).".format(*interval_cells(advantage)))
    show_warnings(data)


def show_warnings(data: Record) -> None:
    for warning in data["warnings"]:
        print(f"Caution: {warning}.")


def show_dry_run(data: Record) -> None:
    print("Dry run. The plan is:")
    for number, (step, count) in enumerate(Counter[str](data["steps"]).items(), 1):
        print(f"{number:3}. {step}" + f" ({count} times)" * (count > 1))
    for note in data["notes"]:
        print(note)
    if data["seconds"] >= 1:
        print(f"This takes about {duration(data['seconds'])} of one core's time.")
    if not data["adjudicators"]:
        print("No adjudicator here is paid, so this takes no QPU time.")
    for row in data["adjudicators"]:
        print(f"{described(row)} would be asked about {row['problems']:,} new problems.")
        if "copies" not in row:
            print("What they cost is known only to that adjudicator.")
            continue
        chip = row["solver"] or "a typical Advantage2 (there is no token to ask a real one)"
        print(
            f"On {chip}, with {row['copies']:,} copies of the board: about {row['requests']:,} "
            f"requests and {row['qpu_seconds']:,.2f} QPU seconds.\nThe budget is "
            f"{data['budget']:g} s, and {row['spent']:,.2f} s of it are spent."
        )
