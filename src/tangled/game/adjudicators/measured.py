"""Scores that were measured before, as an adjudicator."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from tangled.core.arrays import Arrays, fingerprint
from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError
from tangled.core.progress import announce
from tangled.core.records import Record
from tangled.core.seeding import hash_rows
from tangled.game.adjudicators.contract import Adjudicator, Kind
from tangled.game.board import Board
from tangled.game.formats.score_files import MeasuredScores, read_scores
from tangled.game.notation import GRAY, format_states
from tangled.io import spec

_MOST_NUMBERED_EDGES = 40  # 3^40 fits in 64 bits


class Measured(Adjudicator):
    """Looks states up, and asks `inner` about the others. It assumes no symmetry."""

    kind_name = "measured"

    def __init__(self, found: MeasuredScores, source: str, fallback: Adjudicator | None) -> None:
        self.board, self.inner, self._source = found.board, fallback, source
        if found.listed is None:
            self._listed, self._scores, self._errors = None, found.scores, found.errors
            self._keys = np.arange(len(found.scores), dtype=np.uint64)
        else:
            self._keys, firsts, rows = np.unique(_keys(found.listed), True, True)
            self._listed = found.listed[firsts]
            self._scores, self._errors = _means(found, rows)
        self._content = fingerprint({"states": self._keys, "scores": self._scores})[:24]
        self.name = f"{self.kind_name}:file={source}"
        self.description = f"scores of {len(self._keys):,} states, read from a file"
        if fallback:
            self.name += f",fallback=({fallback.name})"
            self.description += f", and for other states {fallback.description}"

    @property
    def identity(self) -> Record:
        fallback = self.inner.identity if self.inner else None
        return {"name": self.kind_name, "content": self._content, "fallback": fallback}

    @property
    def parameters(self) -> Record:
        fallback = self.inner.parameters if self.inner else None
        return self.identity | {"file": self._source, "fallback": fallback}

    @property
    def capabilities(self) -> Capabilities:
        own = Capabilities(recorded=True, shard_size=2**16)
        if not self.inner:
            return own
        theirs = self.inner.capabilities
        costs = {key: getattr(theirs, key) for key in ("paid", "seconds_per_state", "shard_size")}
        return replace(own, deterministic=self.inner.deterministic, **costs)

    @property
    def known_states(self) -> np.ndarray | None:
        if self._listed is None or len(self._listed) == self.board.terminal_states:
            return None
        if not self.inner:
            return self._listed
        others = self.inner.known_states
        return None if others is None else np.unique(np.vstack([self._listed, others]), axis=0)

    def check(self) -> None:
        if self.inner:
            self.inner.check()

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        keys, pair = _keys(states), [self.board.red, self.board.blue]
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        signs = 1.0 * (owners == pair).all(axis=1) - (owners == pair[::-1]).all(axis=1)
        scores, errors = signs * self._scores[places], self._errors[places]
        if (missing := (self._keys[places] != keys) | (signs == 0)).any():
            if not self.inner:
                (state,), (red, blue) = format_states(states[missing][:1]), owners[missing][0]
                raise TangledError(
                    f"{self._source} has no score for the state {state}, with red on vertex {red} "
                    f"and blue on {blue}: add it, or give fallback=(ADJ) for missing states"
                )
            found = self.inner.judge(states[missing], owners[missing], correlations=False)
            scores[missing], errors[missing] = found.scores, found.errors
        return {"scores": scores, "errors": errors}


def _keys(states: np.ndarray) -> np.ndarray:
    """uint64 [N]: each state's place in lexical order, or a hash where that is too large."""
    if (edges := states.shape[1]) > _MOST_NUMBERED_EDGES:
        return hash_rows(states)
    return (states - GRAY).astype(np.uint64) @ (3 ** np.arange(edges, dtype=np.uint64))[::-1]


def _means(found: MeasuredScores, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each state's mean score, and its error. `rows` [N] numbers the states of `found`."""
    counts = np.bincount(rows)
    if repeated := np.count_nonzero(counts > 1):
        announce(f"{repeated:,} states have several scores, and each gets their mean")
    errors = np.bincount(rows, found.errors**2) ** 0.5
    return np.bincount(rows, found.scores) / counts + 0, errors / counts


def measured_kind(make: Callable[..., Adjudicator]) -> Kind:
    """`make` is that for all kinds. A stored name never opens a path, so none is restored."""

    def from_spec(board: Board, parameters: str) -> Measured:
        parsers = {"file": lambda path, _: path, "fallback": lambda source, _: make(board, source)}
        values = spec.parse_parameters(parameters, Measured.kind_name, parsers)
        if not (path := values.get("file")):
            raise TangledError("measured needs a file of scores: write measured:file=scores.csv")
        by_time = {each.board.anneal_ns: each for each in read_scores(path, board)}
        times = ", ".join(f"{time:g}" for time in by_time)
        if board.anneal_ns not in by_time:
            raise TangledError(
                f"the scores in {path} are for {times} ns, and the board's anneal takes "
                f"{board.anneal_ns:g}: change --anneal-ns"
            )
        if len(by_time) > 1:
            announce(f"{path}: of the scores for {times} ns, only {board.anneal_ns:g} ns are used")
        found = by_time[board.anneal_ns]._replace(board=board)
        return Measured(found, Path(path).name, values.get("fallback"))

    return Kind((Measured.kind_name,), from_spec, lambda *_: None)
