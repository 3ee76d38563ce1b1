"""The options, and the groups of options, that several commands share."""

import atexit
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import tangled
from tangled.cli.command import Command
from tangled.core.errors import TangledError
from tangled.core.records import Record

if TYPE_CHECKING:
    from tangled.game.board import Board

ADJUDICATORS = (
    "schrodinger (SE), coarse, noisy, sa, ground (GS), pimc, svmc, learned, surrogate, tensor, "
    "dwave (QA), standin, measured, corrected, corrupt or module:object; parameters as "
    "sa:sweeps=64."
)
AGENTS = (
    "Random, Greedy, Greedy[4,SA], MCTS[100,SA], "
    "Perfect[SE], AZ[100,SE], AZ[100,DIR] or module:object."
)
STATE = "One color an edge: 1/Z gray, 2/G green, 3/P purple."
PRESETS = "default, invariant, graph, plain or paper"
RULES = "fixed (the paper's) or claim (the blog's)."
GAMES = "Games a pair, half in each seat."

With = Annotated[str, Option("--with", metavar="ADJ", help=ADJUDICATORS)]
Truth = Annotated[str, Option(metavar="ADJ", help=ADJUDICATORS)]
Referee = Truth
RefereeDraws = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Independent draws of a sampled referee that share the games. With 1 it is used "
        "just as it is named.  [default: 16 for the truth or a chip]",
    ),
]
Approx = Annotated[str, Option(metavar="ADJ", help="The approximation.")]
Out = Annotated[Path, Option(metavar="DIR", help="The run's folder. Name it again to go on.")]
Sample = Annotated[int | None, Option(metavar="N", help="Compare on N states, not on all.")]
Anchor = Annotated[
    str | None, Option(metavar="NAME", help="The player at 1000.  [default: the first]")
]
Seed = Annotated[int, Option(metavar="N", help="One seed gives one result, on any workers.")]
Seeds = Annotated[
    int | None,
    Option(
        metavar="N", help="Networks a reward. With 1, a trained gap has no interval.  [default: 3]"
    ),
]
Rules = Annotated[str, Option(metavar="NAME", help=RULES)]
Device = Annotated[str, Option(metavar="NAME", help="Where networks and anneals run: cpu or cuda.")]
Preset = Annotated[str, Option(metavar="NAME", help=f"How to train: {PRESETS}.")]


class BoardOverrides(Command):
    """Changes to a board's own settings, and how to read its file."""

    red: Annotated[
        str | None, Option(metavar="VERTEX", help="Red's vertex, as the board names it.")
    ] = None
    blue: Annotated[str | None, Option(metavar="VERTEX", help="Blue's vertex.")] = None
    epsilon: Annotated[str | None, Option(metavar="X", help="The draw boundary on |score|.")] = None
    anneal_ns: Annotated[
        str | None, Option(metavar="NS", help="The anneal time in nanoseconds.")
    ] = None

    format: Annotated[
        str | None,
        Option(
            metavar="NAME", help="The board file's format, such as edgelist, adjlist or matrix."
        ),
    ] = None
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header",
            help="Whether an edge list's first row is no edge.",
            show_default=False,
        ),
    ] = None

    @property
    def overrides(self) -> Record:
        return {name: getattr(self, name) for name in BoardOverrides.__annotations__}

    def load(self, source: "str | Board") -> "Board":
        """Load a board, and say what was assumed about it."""
        board = tangled.load_board(source, **self.overrides)
        for note in board.notes:
            self.remark(f"{board.name}: {note}")
        return board

    def arguments(self) -> Record:
        return {k: value for k, value in super().arguments().items() if k not in self.overrides}


class OnBoard(BoardOverrides):
    """One board, with those changes."""

    board: Annotated[
        str,
        Argument(
            metavar="BOARD",
            help="A name from `tangled boards`, a family such as ring:8, or a graph's file.",
        ),
    ]

    def arguments(self) -> Record:
        return super().arguments() | {"board": self.load(self.board)}


class OnGame(OnBoard):
    """One board, or a user's own game."""

    board: Annotated[
        str,
        Argument(
            metavar="BOARD",
            help="A name from `tangled boards`, a family such as ring:8, a graph's file, or a game "
            "of your own as module:object.",
        ),
    ]

    @property
    def is_own_game(self) -> bool:
        from tangled.game.own_game import is_own_game

        return is_own_game(self.board)

    def load(self, source: Any) -> Any:
        if not self.is_own_game:
            return super().load(source)
        self.refuse_for_own_game(self.overrides)
        return source

    def refuse_for_own_game(self, names: Iterable[str]) -> None:
        for name in (name for name in names if getattr(self, name) != getattr(type(self), name)):
            raise TangledError(
                f"--{name.replace('_', '-')} is not for a game of your own: leave it out"
            )


class OnCores(Command):
    """Work on this machine."""

    workers: Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")] = None

    def arguments(self) -> Record:
        from tangled.core.workers import available_cores

        workers = available_cores() if self.workers is None else self.workers
        return super().arguments() | {"workers": workers}


class OnCluster(OnCores):
    """Work on this machine, or on a cluster."""

    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster: tcp://HOST:8786.")
    ] = None

    def arguments(self) -> Record:
        arguments = super().arguments()
        if (address := arguments.pop("scheduler")) is None:
            return arguments
        if self.workers is not None:
            raise TangledError(
                "a cluster has its own workers: give one of --workers and --scheduler"
            )
        cluster = tangled.Cluster(address)
        atexit.register(cluster.close)
        return arguments | {"workers": cluster}


class WithReferee(Command):
    """Who decides the games, where the truth has other uses too."""

    referee: Annotated[
        str | None,
        Option(metavar="ADJ", help="Decides the games, just as it is named.  [default: the truth]"),
    ] = None
    referee_draws: RefereeDraws = None


class WithAgents(Command):
    """What agents need to play."""

    rules: Rules = "fixed"
    seed: Seed = 0
    device: Device = "cpu"


class Training(WithAgents):
    """How networks are trained."""

    iterations: Annotated[
        int | None, Option(metavar="N", help="Train until the run has N in all.")
    ] = None
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change a setting of the preset: width=64."),
    ] = None


class TrainingWithLimits(Training):
    """The same, with other ways to end it, and with a user's own network."""

    network: Annotated[
        str | None, Option(metavar="NAME", help="Your own torch module, as module:object.")
    ] = None
    minutes: Annotated[float | None, Option(metavar="M", help="Train for M minutes in all.")] = None
    adjudications: Annotated[
        int | None,
        Option(metavar="N", help="Never ask a network's reward about more than N states."),
    ] = None
    draw_reward: Annotated[
        float, Option(metavar="X", help="A draw's value in training; the blog uses 0.01.")
    ] = 0.0
