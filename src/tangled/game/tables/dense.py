"""Tables of all terminal states, and their export."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numba import uint64
from numpy.lib import format as npy

from tangled.core.arrays import Arrays, joined
from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError
from tangled.core.kernels import kernel
from tangled.core.progress import progress
from tangled.core.records import Record
from tangled.core.workers import Workers, slices, spans
from tangled.game.adjudicators.contract import Adjudicator, Wrapper, decide
from tangled.game.notation import GRAY, WINNERS, format_states, numbered_states
from tangled.store.files import atomic, path_with_suffix, stamped, write_json
from tangled.store.shards import run_shards

_STATES_AT_ONCE = 2**16


class Table(Wrapper):
    """An adjudicator that has judged every terminal state. States are in lexical order."""

    results: np.ndarray  # int8 [3^E]: each state's winner, 1 for red and -1 for blue

    _all_scores: np.ndarray  # float64 [3^E]

    @property
    def capabilities(self) -> Capabilities:
        return replace(super().capabilities, tabled=True)

    def scores(self) -> np.ndarray:
        """float64 [3^E]."""
        return self._all_scores.copy()

    def winners(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        return _look_up(self.results, states) if owners is None else super().winners(states, owners)

    def scores_of(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        if owners is None:
            return _look_up(self._all_scores, states)
        return self.inner.scores_of(states, owners)

    def to_json(self) -> Record:
        counts = {name: int(np.count_nonzero(self.results == w)) for w, name in WINNERS.items()}
        about = {"board": self.annealed_board.to_json(), "adjudicator": self.about()}
        return {"states": len(self.results), **counts, **about}

    def export(self, path: str | Path) -> None:
        """Write every score to a .npy or .csv file, and what made them to that name + .json."""
        path = export_path(path)
        with atomic(path) as temporary, temporary.open("wb") as file:
            if path.suffix.lower() == ".npy":
                # np.save writes through C's buffers, and can miss that the disk is full.
                scores = np.ascontiguousarray(self.scores())
                npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(scores))
                file.write(scores.data)
            else:
                file.writelines(self._csv_text())
        record = self.to_json() | {"model": self.identity}
        write_json(path.with_name(f"{path.name}.json"), stamped("export", record))

    def _csv_text(self) -> Iterator[bytes]:
        yield b"state,score,winner\n"
        scores = self.scores()
        with progress("Exporting", len(scores)) as advance:
            for piece in slices(len(scores), _STATES_AT_ONCE):
                numbers = range(len(scores))[piece]
                states = format_states(numbered_states(numbers, len(self.board.edges)))
                rows = zip(
                    states, scores[piece].tolist(), self.results[piece].tolist(), strict=True
                )
                yield "".join(f"{s},{x:.10g},{WINNERS[w]}\n" for s, x, w in rows).encode()
                advance(len(states))


def export_path(path: str | Path) -> Path:
    return path_with_suffix(path, [".npy", ".csv"])


class PlainTable(Table):
    """It assumes no symmetry. A corruption's is made anew each time, from the table inside it."""

    def __init__(self, inner: Adjudicator, workers: Workers) -> None:
        super().__init__(inner)

        def work(folder: Path | None) -> Arrays:
            parts = run_shards(
                partial(_judge_span, inner),
                spans(self.board.terminal_states, _STATES_AT_ONCE // 4),
                workers=1 if inner.paid else workers,
                label=f"Table of {inner.name}",
                folder=folder,
            )
            return joined(parts)

        self._found = inner.answers.table(work) if inner.answers else work(None)
        self._all_scores = self._found["scores"]
        self.results = decide(self._all_scores, self.board)

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        own = "errors" in self._found and (owners == self.own_owners(1)).all()
        if not own or self.capabilities.correlations:
            return self.inner.measure(states, owners)
        return {name: _look_up(entries, states) for name, entries in self._found.items()}


def _judge_span(adjudicator: Adjudicator, span: range) -> Arrays:
    states = numbered_states(span, len(adjudicator.board.edges))
    if not adjudicator.answers:
        return {"scores": adjudicator.scores_of(states)}
    found = adjudicator.judge(states, correlations=False)
    return {"scores": found.scores, "errors": found.errors}


@kernel()
def _look_up(entries: np.ndarray, states: np.ndarray) -> np.ndarray:
    if 3 ** states.shape[1] != len(entries):
        raise TangledError("these states have the wrong length: give one color an edge")
    found = np.empty(len(states), dtype=entries.dtype)
    for row in range(len(states)):
        index, strays = uint64(0), uint64(0)
        for edge in range(states.shape[1]):
            digit = uint64(states[row, edge] - GRAY)
            index, strays = uint64(3) * index + digit, strays | digit + uint64(1) | digit
        if strays > uint64(3):
            raise TangledError("an unfinished state cannot be judged: color every edge")
        found[row] = entries[index]
    return found
