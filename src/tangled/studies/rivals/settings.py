"""A board at one anneal time, with its truth and the questions that a rival gets there."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from tangled.core.arrays import Arrays, fingerprint
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicators.specs import make_adjudicator
from tangled.game.board import Board
from tangled.game.notation import COUPLINGS
from tangled.game.reference import Positions, ReferencePart, load_reference
from tangled.game.timing import job_seconds, timed
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.store.shards import run_shards
from tangled.trials import endgames
from tangled.trials.flips import flip_endgames

_RULES_VERSION, _EPSILON = 1, 0.05  # at a boundary of 0, residues would decide a large board's ties
_ROUNDS = 32  # of critical positions and of endgames, from each state


@dataclass(frozen=True, eq=False)
class Setting:
    """All of its questions follow from the truth, so every rival gets the same ones."""

    truth: ReferencePart

    @property
    def board(self) -> Board:
        return self.truth.board

    @property
    def name(self) -> str:
        return name_of(self.board)

    @cached_property
    def critical(self) -> Positions:
        """In rounds that have one for each state, so that the first few spread over the states."""
        found = self.truth.critical(_ROUNDS)
        ranks = np.arange(len(found.sources)) - found.sources.searchsorted(found.sources)
        return found.some(ranks.argsort(kind="stable"))

    @cached_property
    def flips(self) -> Positions:
        return flip_endgames(self.truth, _ROUNDS)

    def questions(self, by_correlations: bool) -> str:
        """A digest. Correlations stay valid when the truth gets better, and the positions move."""
        asked = {"states": self.truth.states, "openings": self.truth.openings}
        if not by_correlations:
            asked |= {"critical": self.critical.states, "flips": self.flips.states}
        return fingerprint(asked, repr(self.board.identity))[:16]


def name_of(board: Board) -> str:
    return f"{board.name} at {board.anneal_ns:g} ns"


@cache
def benchmark() -> dict[str, Setting]:
    """The reference set, by the names of its settings."""
    parts = load_reference().parts
    found = [Setting(replace(x, board=replace(x.board, epsilon=_EPSILON))) for x in parts]
    return {each.name: each for each in found}


def benchmark_version() -> str:
    """That of the rules, and a digest of the truth."""
    truths = {name: each.truth.correlations for name, each in benchmark().items()}
    return f"{_RULES_VERSION}-{fingerprint(truths)[:8]}"


def simulated_settings(
    boards: list[Board], games: int, seed: int, workers: Workers, folder: Path
) -> list[Setting]:
    """For boards outside the benchmark, whose truth is simulated exactly."""
    parts = [ReferencePart.unsimulated(x, *endgames.greedy_games(x, games, seed)) for x in boards]
    kept: Record = {"folder": folder, "disposable": False}
    truths = run_shards(_simulated, parts, workers=workers, label="Simulating the truth", **kept)
    for part, found in zip(parts, truths, strict=True):
        run = {"method": endgames.TRUTH, "tolerance": _exact(part.board).tolerance}
        for number, matrix in enumerate(found["correlations"]):
            part.add(
                number, matrix, run | {key: float(found[key][0]) for key in ("seconds", "cost")}
            )
    pairs = zip(parts, truths, strict=True)
    return [Setting(replace(part, ending_scores=found["endings"])) for part, found in pairs]


def _exact(board: Board) -> Schrodinger:
    simulator = make_adjudicator(board, endgames.TRUTH).simulator
    assert isinstance(simulator, Schrodinger)
    return simulator


def _simulated(part: ReferencePart) -> Arrays:
    endings, board = endgames.true_ending_scores(part.board, part.openings), part.board
    found, seconds = timed(lambda: _exact(board).simulate(board.graph, COUPLINGS[part.states]))
    each = np.array([seconds / len(part.states)])
    costs = {"seconds": each, "cost": each / job_seconds()}
    return {"correlations": found.replicates[:, 0], "endings": endings} | costs
