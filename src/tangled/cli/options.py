"""Arguments and options that several commands share."""

import atexit
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tangled
from tangled.cli.output import remark
from tangled.core.errors import TangledError

if TYPE_CHECKING:
    from tangled.core import workers as pools
    from tangled.game.board import Board

ADJUDICATORS = (
    "schrodinger (SE), sa, ground (GS), surrogate, tensor, dwave (QA), standin, corrupt or "
    "module:object; parameters as sa:sweeps=64."
)
AGENTS = "Random, MCTS[100,SA], Perfect[SE], AZ[100,SE], AZ[100,DIR] or module:object."
STATE = "One color an edge: 1/Z gray, 2/G green, 3/P purple."
PRESETS = "default, graph, plain or paper"
GAMES = "Games a pair, half in each seat."

BoardName = Annotated[
    str,
    Argument(
        metavar="BOARD", help="A name from `tangled boards`, or a JSON, GraphML, XYZ or edge file."
    ),
]
Red = Annotated[str | None, Option(metavar="VERTEX", help="Red's vertex, as the board names it.")]
Blue = Annotated[str | None, Option(metavar="VERTEX", help="Blue's vertex.")]
Epsilon = Annotated[str | None, Option(metavar="X", help="The draw boundary on |score|.")]
AnnealNs = Annotated[str | None, Option(metavar="NS", help="The anneal time in nanoseconds.")]
With = Annotated[str, Option("--with", metavar="ADJ", help=ADJUDICATORS)]
Truth = Annotated[str, Option(metavar="ADJ", help=ADJUDICATORS)]
Referee = Truth
Approx = Annotated[str, Option(metavar="ADJ", help="The approximation.")]
Out = Annotated[Path, Option(metavar="DIR", help="The run's folder. Name it again to go on.")]
Rules = Annotated[str, Option(metavar="NAME", help="fixed (the paper's) or claim (the blog's).")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Seed = Annotated[int, Option(metavar="N", help="One seed gives one result, on any workers.")]
Workers = Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster: tcp://HOST:8786.")
]
Device = Annotated[str, Option(metavar="NAME", help="Where networks run: cpu or cuda.")]
Sample = Annotated[int | None, Option(metavar="N", help="Compare on N random states, not all.")]
Preset = Annotated[str, Option(metavar="NAME", help=f"How to train: {PRESETS}.")]
Iterations = Annotated[int | None, Option(metavar="N", help="Train until the run has N in all.")]
Minutes = Annotated[float | None, Option(metavar="M", help="Train for M minutes in all.")]
Adjudications = Annotated[
    int | None, Option(metavar="N", help="Never ask a network's reward about more than N states.")
]
DrawReward = Annotated[
    float, Option(metavar="X", help="A draw's value in training; the blog uses 0.01.")
]
Anchor = Annotated[
    str | None, Option(metavar="NAME", help="The player at 1000.  [default: the first]")
]


def board_from(
    source: "str | Board",
    red: str | None,
    blue: str | None,
    epsilon: str | None,
    anneal_ns: str | None,
    as_json: bool,
) -> "Board":
    """Load a board, and say what was assumed about it."""
    board = tangled.load_board(source, red=red, blue=blue, epsilon=epsilon, anneal_ns=anneal_ns)
    for note in board.notes:
        remark(f"{board.name}: {note}", as_json)
    return board


def cores(workers: int | None, scheduler: str | None = None) -> "pools.Workers":
    from tangled.core.workers import available_cores

    if scheduler is None:
        return available_cores() if workers is None else workers
    if workers is not None:
        raise TangledError("a cluster has its own workers: give one of --workers and --scheduler")
    cluster = tangled.Cluster(scheduler)
    atexit.register(cluster.close)
    return cluster
