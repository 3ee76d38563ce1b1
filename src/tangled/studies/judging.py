"""Questions about terminal states: who won, and how often two adjudicators disagree."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core import cache
from tangled.core.errors import require_count
from tangled.core.intervals import share_interval
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.storage import fingerprint
from tangled.core.workers import Workers, cores_here, require_workers
from tangled.game.adjudicators.contract import Adjudicator, Verdicts, decide
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.formats.states import read_states, terminal_states
from tangled.game.notation import WINNERS, random_states
from tangled.game.tables.dense import Table
from tangled.game.tables.selection import (
    for_batch,
    make_table,
    require_table,
    uses_table,
)
from tangled.studies.plans import Plan, Step, judging_step, study

_MOST_SAMPLED_COLORS = 10**8
_SAMPLE = 1000
_BINS_PER_UNIT = 8


@study
def adjudicate(
    board: BoardLike,
    states: Any = (),
    adjudicator: AdjudicatorLike = "schrodinger",
    *,
    file: str | Path | None = None,
    workers: Workers = 1,
) -> Plan[Verdicts]:
    """Say who won finished games.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        states: One state or many, each as text such as `3223232` or as numbers.
        adjudicator: A spec such as `sa:sweeps=64`, your own function, or an adjudicator.
        file: A file of further states, one on each line.
        workers: How many local processes share the work, or a `Cluster`.

    Returns:
        `states`, `scores` (from red's side), `errors`, `winners` (1 for red, -1 for blue, 0 for a
        draw) and `correlations`, each an array with one row for each state.

    Example:
        >>> tangled.adjudicate("barbell", ["3223232", "PPGZGGP"], "ground").winners.tolist()
        [-1, 1]
    """
    judge = make_adjudicator(board, adjudicator)
    colors = terminal_states(states, judge.board)
    if file is not None:
        colors = np.concatenate([colors, read_states(file, judge.board)])
    work = partial(judge_resumably, judge, colors, correlations=True, workers=workers)
    return Plan([judging_step([judge], colors)], work)


def judge_resumably(
    judge: Adjudicator,
    states: np.ndarray,
    owners: np.ndarray | None = None,
    *,
    correlations: bool = False,
    workers: Workers = 1,
    home: Path | None = None,
) -> Verdicts:
    """Judge states [N, E]. Finished shards stay in `home`, or in the cache until all are done."""
    judge = for_batch(judge, len(states), workers)
    declared, has_ledger = judge.capabilities, judge.simulator and judge.paid
    if len(states) <= declared.shard_size or declared.tabled or has_ledger:
        # Its threads can share one state, where they cannot share the states.
        cores = cores_here(workers) if declared.releases_interpreter and not declared.tabled else 1
        return judge.judge(states, owners, correlations=correlations, workers=cores)
    work = {
        "board": judge.board.identity,
        "model": judge.identity,
        "states": fingerprint({"states": states} | ({} if owners is None else {"owners": owners})),
        "shards": [declared.shard_size, correlations],
    }
    with nullcontext(home / digest(work)) if home else cache.unfinished_work(work) as folder:
        return judge.judge(
            states, owners, correlations=correlations, workers=workers, folder=folder
        )


@study
def table(
    board: BoardLike, adjudicator: AdjudicatorLike = "schrodinger", *, workers: Workers = 1
) -> Plan[Table]:
    """Judge every terminal state of a board with at most 16 edges.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        adjudicator: A spec such as `sa:sweeps=64`, your own function, or an adjudicator.
        workers: How many local processes share the work, or a `Cluster`.

    Returns:
        A table with `scores()` and `results` (the winners) in the lexical order of the states, and
        `export(path)`. It is also an adjudicator.

    Example:
        >>> found = tangled.table("p3")
        >>> found.results.tolist()
        [0, -1, 1, 1, 0, 1, -1, -1, 0]
    """
    require_workers(workers)
    judge = make_adjudicator(board, adjudicator)
    require_table(judge)
    return Plan([judging_step([judge], None)], partial(make_table, judge, workers))


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns."""

    truth: Adjudicator = field(repr=False)
    other: Adjudicator = field(repr=False)
    confusion: dict[str, dict[str, int]]  # [the truth's winner][the other's]
    sampled: bool
    histograms: Record = field(repr=False)

    @property
    def states(self) -> int:
        return sum(sum(row.values()) for row in self.confusion.values())

    @property
    def misjudged(self) -> int:
        return self.states - sum(row[winner] for winner, row in self.confusion.items())

    @property
    def estimated_loss(self) -> float:
        """The paper's estimate of the win rate lost, if all states were reached equally often.

        A reversed winner costs a whole game, and a mislabelled draw half of one.
        """
        reversals = self.confusion["red"]["blue"] + self.confusion["blue"]["red"]
        return (self.misjudged + reversals) / 2 / self.states

    def to_json(self) -> Record:
        share = self.misjudged / self.states
        low, high = share_interval(self.misjudged, self.states) if self.sampled else (share, share)
        return {
            "states": self.states,
            "misjudged": self.misjudged,
            "confusion": self.confusion,
            "sampled": self.sampled,
            "share": share,
            "share_low": low,
            "share_high": high,
            "estimated_loss": self.estimated_loss,
            "board": self.truth.board.to_json(),
            "truth": self.truth.about(),
            "other": self.other.about(),
            "histograms": self.histograms,
        }


@study
def compare(
    board: BoardLike,
    truth: AdjudicatorLike = "schrodinger",
    other: AdjudicatorLike = "sa",
    *,
    sample: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> Plan[Comparison]:
    """Count the terminal states whose winner two adjudicators dispute.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        truth: The adjudicator that is taken to be right.
        other: The adjudicator to check against it.
        sample: Compare on this many random states, and not on all.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work, or a `Cluster`.

    Returns:
        `states`, `misjudged`, `confusion[true winner][other's winner]`, and `estimated_loss`, the
        paper's estimate of the win rate that those errors cost.

    Example:
        >>> found = tangled.compare("barbell", "schrodinger", "ground")
        >>> found.misjudged, found.states
        (36, 2187)
    """
    board = load_board(board)
    judges = make_adjudicator(board, truth), make_adjudicator(board, other)
    require_count("seed", seed, least=0)
    require_workers(workers)
    step = comparison_step(judges, sample, seed)
    return Plan([step], partial(compare_in, None, *judges, sample, seed, workers))


def comparison_step(judges: Sequence[Adjudicator], sample: int | None, seed: int) -> Step:
    board = judges[0].board
    _check_sample(sample, board)
    for judge in judges:
        if sample is None:
            require_table(judge)
        judge.check()
    return judging_step(judges, None if sample is None else random_states(board, sample, seed))


def have_tables(judges: Sequence[Adjudicator]) -> bool:
    return all(uses_table(judge, every_state=True) for judge in judges)


def sample_for(judges: Sequence[Adjudicator], sample: int | None) -> int | None:
    """How many states a study compares: as many as asked, or else all (None) if it can."""
    _check_sample(sample, judges[0].board)
    return _SAMPLE if sample is None and not have_tables(judges) else sample


def _check_sample(sample: int | None, board: Board) -> None:
    if sample is not None:
        require_count("sample", sample, most=_MOST_SAMPLED_COLORS // len(board.edges))


def compare_in(
    folder: Path | None,
    truth: Adjudicator,
    other: Adjudicator,
    sample: int | None,
    seed: int,
    workers: Workers,
) -> Comparison:
    """`folder` keeps the verdicts on a sample for good."""
    board, judges = truth.board, (truth, other)
    if sample is None:
        scores = [make_table(judge, workers).scores() for judge in judges]
    else:
        states = random_states(board, sample, seed)
        scores = [
            judge_resumably(judge, states, workers=workers, home=folder).scores for judge in judges
        ]
    true, said = (decide(each, board) for each in scores)
    confusion = {
        WINNERS[t]: {WINNERS[s]: int(np.count_nonzero((true == t) & (said == s))) for s in WINNERS}
        for t in WINNERS
    }
    return Comparison(*judges, confusion, sample is not None, _histograms(*scores))


def _histograms(truth: np.ndarray, other: np.ndarray) -> Record:
    """Counts in shared bins, centred on the whole numbers where scores gather."""
    reach = max(1.0, truth.max(), -truth.min(), other.max(), -other.min())
    width = 2.0 ** np.ceil(np.log2(max(reach / _BINS_PER_UNIT, 1))) / _BINS_PER_UNIT
    half = int(np.ceil(reach / width))
    limits = (-(half + 0.5) * width, (half + 0.5) * width)
    counts = [np.histogram(scores, 2 * half + 1, limits)[0].tolist() for scores in (truth, other)]
    edges = np.linspace(*limits, 2 * half + 2).tolist()
    return {"edges": edges, "truth": counts[0], "other": counts[1]}
