"""Tables of all terminal states, simulated once a symmetry class."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numba import njit, uint64

from tangled.core import cache, storage
from tangled.core.errors import TangledError, memory_size
from tangled.core.memo import Memo
from tangled.core.progress import progress
from tangled.core.seeding import hash_rows
from tangled.core.storage import Arrays, Record
from tangled.core.workers import run_shards, spans
from tangled.game.adjudicator import Adjudicator, Wrapper, decide, draw_limit
from tangled.game.notation import COUPLINGS, GRAY, WINNERS, format_states, numbered_states
from tangled.game.simulated import Simulated, score, spread
from tangled.physics.simulator import Correlations, component_labels
from tangled.physics.symmetry import MOST_EDGES, Places, symmetry_classes

_BYTES_PER_STATE = 11
_MOST_CLASS_BYTES = 400 * 10**6
_STATES_AT_ONCE = 2**16
_GAUGE_CLASSES_AT_ONCE = 2**12


class Table(Wrapper):
    """An adjudicator that has judged every terminal state. States are in lexical order."""

    results: np.ndarray  # int8 [3^E]: each state's winner, 1 for red and -1 for blue

    def scores(self) -> np.ndarray:
        """float64 [3^E]."""
        raise NotImplementedError

    def winners(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        if owners is None:
            winners = np.empty(len(states), dtype=np.int8)
            _look_up(self.results, states, winners)
            return winners
        return self.inner.winners(states, owners)

    def to_json(self) -> Record:
        counts = {name: int(np.count_nonzero(self.results == w)) for w, name in WINNERS.items()}
        about = {"board": self.board.to_json(), "adjudicator": self.about()}
        return {"states": len(self.results), **counts, **about}

    def export(self, path: str | Path) -> None:
        """Write every score to a .npy or .csv file, and what made them to that name + .json."""
        path = export_path(path)
        with storage.atomic(path) as temporary, temporary.open("wb") as file:
            if path.suffix.lower() == ".npy":
                np.save(file, self.scores())
            else:
                file.writelines(self._csv_text())
        record = self.to_json() | {"model": self.identity}
        storage.write_json(path.with_name(f"{path.name}.json"), storage.stamped("export", record))

    def _csv_text(self) -> Iterator[bytes]:
        yield b"state,score,winner\n"
        scores = self.scores()
        with progress("Exporting", len(scores)) as advance:
            for span in spans(len(scores), _STATES_AT_ONCE):
                piece = slice(span.start, span.stop)
                states = format_states(numbered_states(span, len(self.board.edges)))
                rows = zip(
                    states, scores[piece].tolist(), self.results[piece].tolist(), strict=True
                )
                yield "".join(f"{s},{x:.10g},{WINNERS[w]}\n" for s, x, w in rows).encode()
                advance(len(span))


def export_path(path: str | Path) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".npy", ".csv") or path.is_dir():
        raise TangledError(f"cannot export to {path}: name a file that ends in .npy or .csv")
    return path


class ClassTable(Table):
    """Keeps correlations, so other owners or another draw boundary cost no new physics."""

    shard_size = 1024

    def __init__(self, inner: Simulated, workers: int) -> None:
        super().__init__(inner)
        self._classes = symmetry_classes(self.board.graph)
        self._found = _class_correlations(inner, workers)
        self._means = self._found.replicates.mean(axis=1, dtype=np.float64, keepdims=True)
        results = np.empty(self.board.terminal_states, dtype=np.int8)
        self.results = self._spread_over_states(results, draw_limit(self.board), workers)

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        return score(spread(self._found, self._classes.locate(COUPLINGS[states])), owners)

    def winners(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        if owners is None:
            return super().winners(states)
        influences = self._classes.locate(COUPLINGS[states]).rows(self._means, owners).sum(axis=3)
        return decide(influences[:, 0, 0] - influences[:, 0, 1], self.board)

    def scores(self) -> np.ndarray:
        return self._spread_over_states(np.empty(self.board.terminal_states), None, workers=1)

    def _spread_over_states(self, out: np.ndarray, limit: float | None, workers: int) -> np.ndarray:
        """Fill `out` [3^E] with scores or, given the `limit` of a draw, with winners."""
        board, endpoints = self.board, self.board.graph.endpoints()

        def fill(span: range) -> Arrays:
            piece = slice(span.start, span.stop)
            couplings = self._classes.gauge_couplings[piece]
            places = Places(*(part[piece] for part in self._classes.gauge_places))
            rows = places.rows(self._means, self.own_owners(len(span)))[:, 0]
            labels = component_labels(board.vertices, endpoints, couplings)
            _score_all_gauges(endpoints, couplings, labels, rows, board.red, board.blue, limit, out)
            return {}

        shards = spans(len(self._classes.gauge_couplings), _GAUGE_CLASSES_AT_ONCE)
        run_shards(fill, shards, workers=workers, threads=True)
        return out

    def to_json(self) -> Record:
        return super().to_json() | {"classes": len(self._means)}


class PlainTable(Table):
    """For a user's function: no symmetry is assumed, and nothing outlives the process."""

    def __init__(self, inner: Adjudicator, workers: int) -> None:
        super().__init__(inner)
        identity = {"board": self.board.identity, "model": inner.identity}
        with cache.unfinished_work(identity) as folder:
            parts = run_shards(
                partial(_score_span, inner),
                spans(self.board.terminal_states, _STATES_AT_ONCE // 4),
                workers=1 if inner.paid else workers,
                label=f"Table of {inner.name}",
                folder=folder,
            )
        self._scores = np.concatenate([part["scores"] for part in parts])
        self.results = decide(self._scores, self.board)

    def scores(self) -> np.ndarray:
        return self._scores.copy()


def _score_span(adjudicator: Adjudicator, span: range) -> Arrays:
    states = numbered_states(span, len(adjudicator.board.edges))
    return {"scores": adjudicator.judge(states, correlations=False).scores}


def obstacle_to_table(adjudicator: Adjudicator) -> str | None:
    """Why there can be no table, if so."""
    board = adjudicator.board
    if isinstance(adjudicator, Table):
        return None
    if len(board.edges) > MOST_EDGES:
        return (
            f"a table of the 3^{len(board.edges)} states of {board.name} would need "
            f"{memory_size(board.terminal_states * _BYTES_PER_STATE)} of memory, and the limit is "
            f"{MOST_EDGES} edges"
        )
    if not adjudicator.deterministic:
        return f"{adjudicator.name} has fresh noise at each call, so it has no table"
    if isinstance(adjudicator, Simulated):
        classes = len(symmetry_classes(board.graph).representatives)
        size = classes * (adjudicator.simulator.replicates + 2) * board.vertices**2 * 4
        if size > _MOST_CLASS_BYTES:
            return (
                f"a table of {adjudicator.name} on {board.name} would need {memory_size(2 * size)} "
                f"of memory for its {classes:,} symmetry classes"
            )
    return None


def require_table(adjudicator: Adjudicator) -> None:
    if obstacle := obstacle_to_table(adjudicator):
        raise TangledError(f"{obstacle}: use adjudicate on chosen states, or compare with --sample")
    adjudicator.check()


def make_table(adjudicator: Adjudicator, workers: int = 1) -> Table:
    require_table(adjudicator)
    if isinstance(adjudicator, Table):
        return adjudicator
    if isinstance(adjudicator, Simulated):
        return ClassTable(adjudicator, workers)
    return PlainTable(adjudicator, workers)


class Remembered(Wrapper):
    """Recalls recent winners, where there is no table."""

    def __init__(self, inner: Adjudicator) -> None:
        super().__init__(inner)
        self._memo = Memo(partial(_winners_of_rows, inner), width=1)

    def winners(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        rows = np.hstack([states, self.own_owners(len(states)) if owners is None else owners])
        return self._memo(rows, hash_rows(rows))[:, 0].astype(np.int8)


def _winners_of_rows(adjudicator: Adjudicator, rows: np.ndarray) -> np.ndarray:
    return adjudicator.winners(rows[:, :-2], rows[:, -2:])[:, None]


def for_play(adjudicator: Adjudicator, workers: int = 1) -> Adjudicator:
    """The same judge, made ready for the millions of calls that games bring."""
    adjudicator.check()
    if isinstance(adjudicator, Wrapper) or not adjudicator.deterministic:
        return adjudicator
    if isinstance(adjudicator, Simulated) and not obstacle_to_table(adjudicator):
        return ClassTable(adjudicator, workers)
    return Remembered(adjudicator)


def _class_correlations(adjudicator: Simulated, workers: int) -> Correlations:
    board, simulator = adjudicator.board, adjudicator.simulator
    problems = symmetry_classes(board.graph).representatives
    identity = {"vertices": board.vertices, "edges": board.edges, "model": adjudicator.identity}

    def simulate(span: range) -> Arrays:
        found = simulator.simulate(board.graph, problems[span.start : span.stop])
        return {"replicates": found.replicates, "tolerance": np.array([found.tolerance])}

    table = cache.read_table(identity)
    if table is None or not np.array_equal(table["couplings"], problems):
        with cache.unfinished_work(identity) as folder:
            parts = run_shards(
                simulate,
                spans(len(problems), adjudicator.shard_size),
                workers=workers,
                label=f"Table of {adjudicator.name} on {board.name}",
                folder=folder,
                threads=True,
            )
            table = {
                "couplings": problems,
                "replicates": np.concatenate([part["replicates"] for part in parts]),
                "tolerance": parts[0]["tolerance"],
            }
            cache.write_table(identity, table)
    return Correlations(table["replicates"], float(table["tolerance"][0]))


@njit(cache=True)
def _look_up(results: np.ndarray, states: np.ndarray, winners: np.ndarray) -> None:
    if 3 ** states.shape[1] != len(results):
        raise TangledError("these states have the wrong length: give one color an edge")
    for row in range(len(states)):
        index, strays = uint64(0), uint64(0)
        for edge in range(states.shape[1]):
            digit = uint64(states[row, edge] - GRAY)
            index, strays = uint64(3) * index + digit, strays | digit + uint64(1) | digit
        if strays > uint64(3):
            raise TangledError("an unfinished state cannot be judged: color every edge")
        winners[row] = results[index]


@njit(cache=True, nogil=True)
def _score_all_gauges(
    endpoints: np.ndarray,
    couplings: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    red: int,
    blue: int,
    limit: float | None,
    out: np.ndarray,
) -> None:
    """Score every member of each gauge class, flipping one spin at a time in Gray-code order.

    `couplings` [G, E] is one member of each, `labels` [G, V] its components, and `rows` [G, 2, V]
    its correlations with red's and blue's vertices.
    """
    vertices, edges = labels.shape[1], len(endpoints)
    free, signs = np.empty(vertices, dtype=np.int64), np.empty(vertices, dtype=np.int64)
    shifts = np.zeros((vertices, vertices), dtype=np.int64)  # of the index, when an edge flips
    for gauge in range(len(couplings)):
        index, count, red_sum, blue_sum = 0, 0, 0.0, 0.0
        for edge in range(edges):
            coupling, first, second = couplings[gauge, edge], endpoints[edge, 0], endpoints[edge, 1]
            index = 3 * index + (0 if coupling == 0 else 1 if coupling < 0 else 2)
            shifts[first, second] = shifts[second, first] = -coupling * 3 ** (edges - 1 - edge)
        for spin in range(vertices):
            signs[spin] = 1
            red_sum, blue_sum = red_sum + rows[gauge, 0, spin], blue_sum + rows[gauge, 1, spin]
            if labels[gauge, spin] != spin:  # flipping a whole component changes no color
                free[count] = spin
                count += 1
        for step in range(1, (1 << count) + 1):
            score = signs[red] * red_sum - signs[blue] * blue_sum
            out[index] = score if limit is None else int(score > limit) - int(score < -limit)
            if step == 1 << count:
                break
            bit = 0
            while not step >> bit & 1:
                bit += 1
            spin = free[bit]
            for other in range(vertices):
                index += shifts[spin, other] * signs[spin] * signs[other]
            signs[spin] = -signs[spin]
            red_sum += 2 * signs[spin] * rows[gauge, 0, spin]
            blue_sum += 2 * signs[spin] * rows[gauge, 1, spin]
