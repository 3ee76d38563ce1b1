"""Adjudicators: finished states in, scores out. A score is always from red's side."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tangled.core.arrays import Arrays, joined
from tangled.core.capabilities import Capabilities
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.core.workers import Workers, slices
from tangled.game.board import Board
from tangled.game.formats.score_files import anneal_time
from tangled.game.formats.states import terminal_states
from tangled.game.notation import WINNERS, format_states
from tangled.physics.simulator import Simulator
from tangled.store.answers import Answers
from tangled.store.shards import run_shards

TOO_CLOSE = "too close to call"
_ROUNDING = 1e-9  # a score that lies on the boundary is a draw, however it was summed


class Verdicts(NamedTuple):
    """What an adjudicator says of N finished states."""

    states: np.ndarray  # int8 [N, E]
    scores: np.ndarray  # [N]
    errors: np.ndarray  # [N]: a bound for an exact method, the standard error for a sampler
    winners: np.ndarray  # int8 [N]: 1 for red, -1 for blue, 0 for a draw
    correlations: np.ndarray | None  # [N, V, V]
    # bool [N]: a converging method's error reaches across the draw boundary. There, `winners` has
    # only the side on which the score lies so far.
    too_close: np.ndarray

    def to_json(self) -> list[Record]:
        return [
            {
                "state": state,
                "score": float(self.scores[n]),
                "error": None if np.isnan(self.errors[n]) else float(self.errors[n]),
                "winner": TOO_CLOSE if self.too_close[n] else WINNERS[self.winners[n]],
                "correlations": None
                if self.correlations is None
                else self.correlations[n].tolist(),
            }
            for n, state in enumerate(format_states(self.states))
        ]


class Adjudicator(Reward):
    """Judges finished games on one board. `owners` is int [N, 2]: red's and blue's vertices."""

    board: Board
    inner: "Adjudicator | None" = None
    simulator: Simulator | None = None  # the one whose answers it gives unchanged
    answers: Answers | None = None  # the store of what it has computed

    @property
    def epsilon(self) -> float:
        return self.board.epsilon

    @property
    def innermost(self) -> "Adjudicator":
        """The one that does the work: the first inside it that wraps nothing, or is a table."""
        return self if self.inner is None or self.capabilities.tabled else self.inner.innermost

    @property
    def known_states(self) -> np.ndarray | None:
        """int8 [N, E]: the only states that it can judge, unless it can judge all."""
        return self.inner.known_states if self.inner else None

    def class_correlations(self) -> np.ndarray | None:
        """[K, 1, V, V]: those of every symmetry class, if it holds them."""
        return None

    @abstractmethod
    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        """`scores` [N], `errors` [N] and perhaps `correlations`, for valid states [N, E]."""

    def on(self, device: str) -> "Adjudicator":
        """The same one, on that device if it can use one."""
        return self

    def seconds(self, states: np.ndarray) -> float:
        """About how long one core takes for one of `states` [N, E], on average."""
        return self.capabilities.seconds_per_state

    def check(self) -> None:
        """Refuse a board that has states beyond this adjudicator."""

    def judge(
        self,
        states: Any,
        owners: np.ndarray | None = None,
        *,
        correlations: bool = True,
        workers: Workers = 1,
        folder: Path | None = None,
    ) -> Verdicts:
        """Judge states given as text or numbers. Finished shards are kept in `folder`."""
        states = terminal_states(states, self.board)
        owners = self.own_owners(len(states)) if owners is None else owners
        pieces = slices(len(states), self.capabilities.shard_size)
        parts = run_shards(
            partial(_measure_shard, self, correlations),
            [(states[piece], owners[piece]) for piece in pieces],
            workers=1 if self.paid else workers,
            label=f"Judging with {self.name}" if len(pieces) > 1 else "",
            folder=folder,
            threads=self.capabilities.releases_interpreter,
        ) or [{"scores": np.zeros(0), "errors": np.zeros(0)}]
        return self.verdicts(states, joined(parts))

    def verdicts(self, states: np.ndarray, found: Arrays) -> Verdicts:
        """From what `measure` has `found` for those states."""
        scores, errors = found["scores"], found["errors"]
        too_close = self.capabilities.converging & (clearance(scores, self.board) <= errors)
        winners = decide(scores, self.board)
        return Verdicts(states, scores, errors, winners, found.get("correlations"), too_close)

    def scores_of(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        """The scores [N] alone, which a table has at hand."""
        return self.judge(states, owners, correlations=False).scores

    def winners(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        """int8 [N]: 1 for red, -1 for blue, 0 for a draw."""
        return decide(self.scores_of(states, owners), self.board)

    def gives_correlations(self, state: np.ndarray) -> bool:
        """A user's function does not declare it, and is asked about this one `state` [E]."""
        return self.capabilities.correlations or self.judge(state[None]).correlations is not None

    def own_owners(self, count: int) -> np.ndarray:
        """The board's owners, for `count` states."""
        return np.tile([self.board.red, self.board.blue], (count, 1))

    @property
    def annealed_board(self) -> Board:
        """The board, with the anneal time that its scores are really for."""
        return replace(self.board, anneal_ns=anneal_time(self.identity) or self.board.anneal_ns)

    def __repr__(self) -> str:
        return f"<{self.name} on {self.board.name}: {self.description}>"


def _measure_shard(adjudicator: Adjudicator, correlations: bool, shard: tuple) -> Arrays:
    found = adjudicator.measure(*shard)
    return {key: value for key, value in found.items() if correlations or key != "correlations"}


def draw_limit(board: Board) -> float:
    return board.boundary + _ROUNDING


def clearance(scores: np.ndarray, board: Board) -> np.ndarray:
    """[N]: how far each of `scores` [N] is from another result."""
    return abs(abs(scores) - draw_limit(board))


def decide(scores: np.ndarray, board: Board) -> np.ndarray:
    """The winners (int8 [N]) that `scores` [N] make."""
    limit = draw_limit(board)
    return (scores > limit).view(np.int8) - (scores < -limit).view(np.int8)


class Kind(NamedTuple):
    """How adjudicators of one kind are named, made from a spec, and restored from a file."""

    names: tuple[str, ...]  # in lower case; the first is the `name` in their identity
    make: Callable[[Board, str], Adjudicator]  # from the parameters after the colon
    restore: Callable[[Board, Record], Adjudicator | None]  # from the rest of an identity


class Wrapper(Adjudicator):
    """An adjudicator that changes only how the answers of `inner` are reached."""

    inner: Adjudicator

    def __init__(self, inner: Adjudicator) -> None:
        self.inner, self.board, self.simulator = inner, inner.board, inner.simulator
        self.name, self.description, self.answers = inner.name, inner.description, inner.answers

    @property
    def identity(self) -> Record:
        return self.inner.identity

    @property
    def capabilities(self) -> Capabilities:
        return replace(self.inner.capabilities, deterministic=self.inner.deterministic)

    @property
    def parameters(self) -> Record:
        return self.inner.parameters

    def about(self) -> Record:
        return self.inner.about()

    def redrawn(self, seed: int) -> Adjudicator:
        return self.inner.redrawn(seed)

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        return self.inner.measure(states, owners)
