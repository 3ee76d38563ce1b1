"""How often two adjudicators disagree: on all states, on random ones, or on those of games."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tangled.agents.board_context import BoardContext
from tangled.agents.context import checked_compute
from tangled.agents.specs import parse_agent
from tangled.core.devices import checked_device
from tangled.core.errors import TangledError, require_count
from tangled.core.intervals import share_interval
from tangled.core.records import Record
from tangled.core.seeding import hash_rows, seed_from
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator, decide
from tangled.game.adjudicators.simulated import has_classes
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.formats.states import read_states
from tangled.game.judging import judge_resumably
from tangled.game.notation import WINNERS, random_states
from tangled.game.tables.selection import (
    make_table,
    require_table,
    uses_table,
    without_table,
)
from tangled.game.timing import seconds_per_state
from tangled.io.paths import user_path
from tangled.store import cache
from tangled.store.results import Figures, Result
from tangled.store.runs import differences, stored_run
from tangled.studies.plans import Plan, judging_step, study
from tangled.trials.round_robins import RoundRobin, Share, games_step
from tangled.trials.steps import Step

_MOST_SAMPLED_COLORS = 10**8
_SAMPLE = 1000
_BINS_OF_DRAWS = 15


@dataclass(frozen=True)
class Comparison(Result):
    """What `compare` returns."""

    kind = "comparison"

    truth: Adjudicator = field(repr=False)
    other: Adjudicator = field(repr=False)
    confusion: dict[str, dict[str, int]]  # [the truth's winner][the other's]
    sampled: bool
    histograms: Record = field(repr=False)
    score_rms: float  # of the difference between the two scores
    source: str  # where the states come from
    seconds_per_state: float | None = None  # of `other`, where it was timed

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
            "source": self.source,
            "score_rms": self.score_rms,
            "seconds_per_state": self.seconds_per_state,
            "share": share,
            "share_low": low,
            "share_high": high,
            "estimated_loss": self.estimated_loss,
            "board": self.truth.board.to_json(),
            "truth": self.truth.about(),
            "other": self.other.about(),
            "histograms": self.histograms,
        }

    def _tables(self, data: Record) -> dict[str, list[Record]]:
        return {"confusion": [{"truth": winner, **row} for winner, row in self.confusion.items()]}

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.experiments import comparison_figures

        return comparison_figures(data)


@study
def compare(
    board: BoardLike,
    truth: AdjudicatorLike = "schrodinger",
    other: AdjudicatorLike = "sa",
    *,
    sample: int | None = None,
    games_of: Any = None,
    states: str | Path | None = None,
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Comparison]:
    """Count the terminal states whose winner two adjudicators dispute.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        truth: The adjudicator that is taken to be right.
        other: The adjudicator to check against it.
        sample: Compare on this many states, and not on all. They are random on a board of up to
            16 edges, and the ends of `Greedy`'s games on a larger one.
        games_of: An agent, whose games against itself give the states. It plays 1,000 by default.
        states: A run's folder, whose games give the states, or a file of states.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where exact anneals run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `states`, `misjudged`, `confusion[true winner][other's winner]`, `score_rms` (of the
        difference in score), `estimated_loss` (the paper's estimate of the win rate lost), and
        `seconds_per_state`, the processor time of `other` with no table or cache.

    Example:
        >>> found = tangled.compare("barbell", "schrodinger", "ground")
        >>> found.misjudged, found.states
        (36, 2187)
    """
    board = load_board(board)
    device = checked_device(device)
    judges = make_adjudicator(board, truth).on(device), make_adjudicator(board, other).on(device)
    plan = _plan(judges, sample, games_of, states, seed, workers)
    return Plan(
        plan.steps, lambda: replace(plan.run(), seconds_per_state=seconds_per_state(judges[1]))
    )


def _plan(
    judges: tuple[Adjudicator, Adjudicator],
    sample: int | None,
    games_of: Any,
    states: str | Path | None,
    seed: int,
    workers: Workers,
) -> Plan[Comparison]:
    board = judges[0].board
    require_count("seed", seed, least=0)
    context = BoardContext(board, compute=checked_compute(workers))
    all_known = all(judge.known_states is None for judge in judges)
    if games_of is None and states is None and context.large and all_known:
        games_of = "Greedy"  # random states are nothing like those that play reaches there
    if games_of is None and states is None:
        step = comparison_step(judges, sample, seed)
        return Plan([step], partial(compare_in, None, *judges, sample, seed, workers))
    if games_of is not None and states is not None:
        raise TangledError("there are two sources of states: give one of games_of and states")
    _check_sample(sample, board)
    for judge in judges:
        judge.check()
    if states is None:
        return _plan_on_games(context, judges, games_of, sample or _SAMPLE, seed)
    listed = _some(_known_to(judges, _stored_states(user_path(states), board)), sample, seed)
    work = partial(_compare_on, None, judges, listed, f"states from {states}", workers)
    return Plan([judging_step(judges, listed)], work)


def _stored_states(path: Path, board: Board) -> np.ndarray:
    if not path.is_dir():
        return read_states(path, board)
    shape = {key: board.identity[key] for key in ("edges", "red", "blue")}
    run = stored_run(path)
    if not (path / "games.csv").is_file() or "board" not in run:
        raise TangledError(f"{path} holds no games: name a finished tournament or experiment")
    if run["rules"] != "fixed" or differences(run["board"], shape):
        raise TangledError(
            f"the games in {path} have another board, other owners or claim rules: give the board "
            "that they were played on"
        )
    return read_states(path / "games.csv", board)


def _plan_on_games(
    context: BoardContext, judges: Sequence[Adjudicator], agent: Any, games: int, seed: int
) -> Plan[Comparison]:
    spec = parse_agent(context, agent)
    pair = [spec, spec.named(f"{spec.name}#2")]

    def run() -> Comparison:
        tournament = RoundRobin(context, None, pair, Share(games), seed)
        with cache.unfinished_work(tournament.identity) as folder:
            finals = np.concatenate(
                [each.final_states for each in tournament.unjudged(folder, True)]
            )
            ends = context.unrewarded.colors(finals)
            known = _known_to(judges, ends.astype(np.int8))
            source = f"final states of {spec.name} against itself"
            return _compare_on(None, judges, known, source, context.free_workers)

    playing = replace(
        games_step(context, None, pair, Share(games)), text=f"Play {games:,} games of {spec.name}"
    )
    return Plan([playing, judging_step(judges, random_states(context.board, games, seed))], run)


def comparison_step(judges: Sequence[Adjudicator], sample: int | None, seed: int) -> Step:
    _check_sample(sample, judges[0].board)
    states, _ = _states_to_compare(judges, sample, seed)
    for judge in judges:
        if states is None:
            require_table(judge)
        judge.check()
    return judging_step(judges, states)


def _states_to_compare(
    judges: Sequence[Adjudicator], sample: int | None, seed: int
) -> tuple[np.ndarray | None, str]:
    """States [N, E], or None for all; and in words where they come from."""
    if known := [judge.known_states for judge in judges if judge.known_states is not None]:
        return _some(_known_to(judges, known[0]), sample, seed), "measured states"
    if sample is None:
        return None, "terminal states"
    return random_states(judges[0].board, sample, seed), "sampled states"


def _some(states: np.ndarray, sample: int | None, seed: int) -> np.ndarray:
    generator = np.random.default_rng(seed_from("sample", seed))
    return states if sample is None else generator.permutation(states)[:sample]


def _known_to(judges: Sequence[Adjudicator], states: np.ndarray) -> np.ndarray:
    for judge in judges:
        if (known := judge.known_states) is not None:
            states = states[np.isin(hash_rows(states), hash_rows(known))]
            if not len(states):
                raise TangledError(f"{judge.name} has none of these states: give it a fallback")
    return states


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
    judges = truth, other
    states, source = _states_to_compare(judges, sample, seed)
    if states is not None:
        return _compare_on(folder, judges, states, source, workers)
    scores = [make_table(judge, workers).scores() for judge in judges]
    return _comparison(judges, scores, False, source)


def _compare_on(
    folder: Path | None,
    judges: Sequence[Adjudicator],
    states: np.ndarray,
    source: str,
    workers: Workers,
) -> Comparison:
    # Without a table, exact scores are only as precise as their winners need.
    quick = [
        without_table(j) if j.capabilities.refinable and not uses_table(j) else j for j in judges
    ]
    scores = [judge_resumably(j, states, workers=workers, home=folder).scores for j in quick]
    return _comparison(judges, scores, True, source)


def compare_for_play(
    context: BoardContext, judges: Sequence[Any], folder: Path | None, sample: int | None, seed: int
) -> Comparison:
    """The same for two rewards that will then play, so that the games gain from its work."""
    for judge in judges:
        if sample is None and not has_classes(inner := judge.innermost) and inner.answers:
            make_table(inner, context.free_workers)
    true, rough = (context.game(judge).adjudicator or judge for judge in judges)
    return compare_in(folder, true, rough, sample, seed, context.free_workers)


def _comparison(
    judges: Sequence[Adjudicator], scores: list[np.ndarray], sampled: bool, source: str
) -> Comparison:
    board, rms = (
        judges[0].board,
        float(np.linalg.norm(scores[0] - scores[1]) / len(scores[0]) ** 0.5),
    )
    true, said = (decide(each, board) for each in scores)
    confusion = {
        WINNERS[t]: {WINNERS[s]: int(np.count_nonzero((true == t) & (said == s))) for s in WINNERS}
        for t in WINNERS
    }
    histograms = _histograms(scores[0], scores[1], board.boundary)
    return Comparison(judges[0], judges[1], confusion, sampled, histograms, rms, source)


def _histograms(truth: np.ndarray, other: np.ndarray, boundary: float) -> Record:
    """Counts in shared bins. They end at the draw boundary, and widen beyond it."""
    reach = max(1.0, 2 * boundary, abs(truth).max(), abs(other).max())
    step = np.arcsinh(1) / (_BINS_OF_DRAWS / 2)
    places = (np.arange(np.ceil(np.arcsinh(reach / boundary) / step) + 1) + 0.5) * step
    ends = boundary * np.sinh(places) * (1 + 1e-12)  # a score on the boundary is a draw
    edges = np.concatenate([-ends[::-1], ends])
    counts = [np.histogram(scores, edges)[0].tolist() for scores in (truth, other)]
    return {"edges": edges.tolist(), "truth": counts[0], "other": counts[1]}
