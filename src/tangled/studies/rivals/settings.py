"""Each rival's cost, errors and loss on some boards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.elo import HeadToHead
from tangled.core.intervals import share_interval
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator, decide
from tangled.game.adjudicators.specs import make_adjudicator
from tangled.game.board import Board
from tangled.game.timing import seconds_per_state
from tangled.physics.symmetry import MOST_TABLED_EDGES
from tangled.store.shards import run_shards
from tangled.trials import endgames

MOST_MATCH_SECONDS = 0.02  # that a rival may declare for a state, to play on a large board
_MOST_SMALL_MATCH_SECONDS = 0.1
_MOST_JUDGING_SECONDS = 30  # for a rival's common states; a slower one judges fewer
TRUTH = "schrodinger:tolerance=0.005"  # a tenth of the draw boundary, and ten times as fast
_TIMED_TRUTH = "schrodinger:tolerance=0.01"  # about the precision that most winners need
LEAST_LOSS = 0.01  # a rival loses where its interval lies above this share of the points


@dataclass(frozen=True)
class Setting:
    """A board at one anneal time, and the rivals that are tried there."""

    board: Board
    rivals: tuple[Adjudicator, ...]
    seed: int  # of the games


@dataclass(frozen=True)
class RivalCounts:
    """How many openings are played from both seats, and how many common states are judged."""

    openings: int
    states: int


@dataclass(frozen=True)
class _Job:
    """All that one adjudicator says on one board."""

    judge: Adjudicator
    effort: RivalCounts
    seed: int
    is_truth: bool = False

    @property
    def key(self) -> str:
        """Equal at all anneal times, for a rival that knows nothing of them."""
        board = replace(self.judge.board, anneal_ns=1) if self.judge.simulator else self.judge.board
        return digest(board.identity, self.judge.identity, self.seed, self.is_truth)

    @property
    def seconds(self) -> float:
        return self.judge.capabilities.coarse_seconds or self.judge.capabilities.seconds_per_state

    @property
    def plays(self) -> bool:
        small = len(self.judge.board.edges) <= MOST_TABLED_EDGES
        limit = _MOST_SMALL_MATCH_SECONDS if small else MOST_MATCH_SECONDS
        return self.is_truth or self.seconds < limit

    def run(self) -> Arrays:
        judge, effort = self.judge, self.effort
        openings, finals = endgames.greedy_games(judge.board, max(vars(effort).values()), self.seed)
        affordable = effort.states if self.plays else _MOST_JUDGING_SECONDS / self.seconds
        common = finals[: int(np.clip(affordable, 1, effort.states))]
        timed = make_adjudicator(judge.board, _TIMED_TRUTH) if self.is_truth else judge
        found = {"seconds": np.array([seconds_per_state(timed, common) or 0.0])}
        ends = endgames.endings(openings[: effort.openings * self.plays])
        scores = endgames.scores_of(judge, np.concatenate([common, ends]))
        return found | {"common": scores[: len(common)], "endings": scores[len(common) :]}


def _jobs(setting: Setting, effort: RivalCounts) -> list[_Job]:
    truth = _Job(make_adjudicator(setting.board, TRUTH), effort, setting.seed, is_truth=True)
    return [truth, *(_Job(rival, effort, setting.seed) for rival in setting.rivals)]


def seconds_to_try(settings: Sequence[Setting], effort: RivalCounts) -> float:
    """About how long `try_rivals` takes on one core."""
    jobs = {job.key: job for each in settings for job in _jobs(each, effort)}.values()
    states = effort.states + effort.openings * 3**endgames.FREE_EDGES / 2  # some share a class
    return sum(
        job.seconds * states
        if job.plays
        else min(job.seconds * effort.states, _MOST_JUDGING_SECONDS)
        for job in jobs
    )


def try_rivals(
    settings: Sequence[Setting], effort: RivalCounts, workers: Workers, folder: Path, label: str
) -> list[Record]:
    """A row for each rival in each setting."""
    wanted = [_jobs(each, effort) for each in settings]
    distinct = {job.key: job for jobs in wanted for job in jobs}.values()
    jobs = sorted(distinct, key=lambda job: -job.seconds * job.plays)  # so that none ends late
    parts = run_shards(
        _Job.run, jobs, workers=workers, label=label, folder=folder, disposable=False
    )
    found = {job.key: part for job, part in zip(jobs, parts, strict=True)}
    return [
        _row(setting.board, rival.judge, found[truth.key], found[rival.key])
        for setting, (truth, *rivals) in zip(settings, wanted, strict=True)
        for rival in rivals
    ]


def _row(board: Board, rival: Adjudicator, true: Arrays, said: Arrays) -> Record:
    states = len(said["common"])
    wrong = int((decide(true["common"][:states], board) != decide(said["common"], board)).sum())
    seconds, exact = float(said["seconds"][0]), float(true["seconds"][0])
    row = {"board": board.name, "spins": board.vertices, "edges": len(board.edges)}
    row |= {"epsilon": board.epsilon, "anneal_ns": board.anneal_ns, "rival": rival.name}
    row |= {"seconds_per_state": seconds, "exact_seconds": exact, "cheaper": seconds < exact}
    row |= {"states": states, "misjudged": wrong, "share": wrong / states}
    row |= dict(zip(("share_low", "share_high"), share_interval(wrong, states), strict=True))
    if not len(said["endings"]):
        return row | loss_record(None, 0)
    match = endgames.endgame_match(board, true["endings"], said["endings"])
    return row | loss_record(match, len(said["endings"]) // 3**endgames.FREE_EDGES)


def loss_record(match: HeadToHead | None, openings: int) -> Record:
    """A row's entries for its twins' match, if they had one."""
    keys = {"loss": "lead", "loss_low": "lead_low", "loss_high": "lead_high"}
    keys |= {"elo": "elo", "elo_low": "low", "elo_high": "high"}
    found = {"openings": openings} | {ours: match and match[key] for ours, key in keys.items()}
    loses = match and (match.lead_low or 0) > LEAST_LOSS
    return found | {"loses": loses, "head_to_head": match and match.to_json()}
