"""Commands about boards and their terminal states."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.output import deliver, described, print_table, show_comparison
from tangled.core.errors import TangledError, memory_size
from tangled.core.records import Record


def boards(
    board: Annotated[
        str | None,
        Argument(metavar="[BOARD]", help="Show this board or file, with its edge order."),
    ] = None,
    red: o.Red = None,
    blue: o.Blue = None,
    epsilon: o.Epsilon = None,
    anneal_ns: o.AnnealNs = None,
    as_json: o.Json = False,
) -> None:
    """List the named boards, or show one.

    \b
    Example:
      tangled boards prism
    """
    if board is None and any(flag is not None for flag in (red, blue, epsilon, anneal_ns)):
        raise TangledError("these options change one board: name it, as in `tangled boards prism`")
    chosen = (
        [o.board_from(board, red, blue, epsilon, anneal_ns, as_json)] if board else tangled.boards()
    )

    def show(data: list[Record]) -> None:
        rows = [
            [b.name, b.vertices, len(b.edges), b.red, b.blue, f"{b.epsilon:g}", f"{b.anneal_ns:g}"]
            for b in chosen
        ]
        print_table(["name", "vertices", "edges", "red", "blue", "epsilon", "anneal_ns"], rows)
        if board:
            print("\n" + "  ".join(f"E{n}={u}-{v}" for n, (u, v) in enumerate(data[0]["edges"])))

    deliver(lambda: [each.to_json() for each in chosen], show, as_json)


def adjudicate(
    board: o.BoardName,
    states: Annotated[
        list[str] | None,
        Argument(metavar="[STATE]...", help=o.STATE),
    ] = None,
    adjudicator: o.With = "schrodinger",
    file: Annotated[Path | None, Option(metavar="F", help="A file with one state a line.")] = None,
    red: o.Red = None,
    blue: o.Blue = None,
    epsilon: o.Epsilon = None,
    anneal_ns: o.AnnealNs = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Say who won finished games, with each score and its error.

    \b
    Example:
      tangled adjudicate barbell 3223232 --with ground
    """
    loaded = o.board_from(board, red, blue, epsilon, anneal_ns, as_json)
    if not states and file is None:
        raise TangledError("there is no state to judge: give one, or a file of them with --file")
    about: Record = {}

    def compute() -> list[Record]:
        judge = tangled.make_adjudicator(loaded, adjudicator)
        # Each in a list of its own: one-letter states must not be joined into one.
        listed = [[*state] for state in states or []]
        verdicts = tangled.adjudicate(
            loaded, listed, judge, file=file, workers=o.cores(workers, scheduler)
        )
        about.update(judge.about())
        source = {"adjudicator" if key == "name" else key: said for key, said in about.items()}
        return [row | source for row in verdicts.to_json()]

    def show(data: list[Record]) -> None:
        print(f"Judged by {described(about)}")
        rows = [
            [
                row["state"],
                f"{round(row['score'], 4) + 0:+.4f}",
                "not stated" if row["error"] is None else f"{row['error']:.4f}",
                row["winner"],
            ]
            for row in data
        ]
        print_table(["state", "score", "error", "winner"], rows)

    deliver(compute, show, as_json)


def table(
    board: o.BoardName,
    adjudicator: o.With = "schrodinger",
    export: Annotated[
        Path | None, Option(metavar="F", help="Write every score to F.npy or F.csv.")
    ] = None,
    red: o.Red = None,
    blue: o.Blue = None,
    epsilon: o.Epsilon = None,
    anneal_ns: o.AnnealNs = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Judge every terminal state, and cache the result.

    \b
    Example:
      tangled table moser --export moser.csv
    """
    from tangled.game.tables import export_path

    loaded = o.board_from(board, red, blue, epsilon, anneal_ns, as_json)
    target = None if export is None else export_path(export)

    def compute() -> Record:
        found = tangled.table(loaded, adjudicator, workers=o.cores(workers, scheduler))
        if target:
            found.export(target)
        return found.to_json()

    def show(data: Record) -> None:
        print(f"{loaded.name}, judged by {described(data['adjudicator'])}")
        columns = [key for key in ("states", "red", "blue", "draw", "classes") if key in data]
        print_table(columns, [[data[key] for key in columns]], left=0)
        if target:
            print(f"Every score is in {target}")

    deliver(compute, show, as_json)


def compare(
    board: o.BoardName,
    truth: Annotated[str, Argument(metavar="TRUTH", help=o.ADJUDICATORS)],
    other: Annotated[str, Argument(metavar="OTHER", help="The adjudicator to check against it.")],
    sample: o.Sample = None,
    red: o.Red = None,
    blue: o.Blue = None,
    epsilon: o.Epsilon = None,
    anneal_ns: o.AnnealNs = None,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Count the terminal states that one adjudicator misjudges.

    \b
    Example:
      tangled compare prism schrodinger sa
    """
    loaded = o.board_from(board, red, blue, epsilon, anneal_ns, as_json)

    def compute() -> Record:
        used = o.cores(workers, scheduler)
        return tangled.compare(
            loaded, truth, other, sample=sample, seed=seed, workers=used
        ).to_json()

    deliver(compute, show_comparison, as_json)


def cache(
    clear: Annotated[bool, Option("--clear", help="Empty it. No run's folder is touched.")] = False,
    as_json: o.Json = False,
) -> None:
    """Show or empty the cache of tables.

    TANGLED_CACHE moves it, and TANGLED_CACHE_MB sets its size cap.

    \b
    Example:
      tangled cache --clear
    """

    def show(data: Record) -> None:
        size, cap = memory_size(data["bytes"]), memory_size(data["cap_bytes"])
        print(f"{data['folder']}: {data['files']:,} files, {size} of at most {cap}")

    deliver(lambda: tangled.cache_info(clear), show, as_json)
