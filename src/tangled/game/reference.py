"""The reference set: ends of good games with their true correlations, and how it is stored."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError, require_count, unknown
from tangled.core.records import Record
from tangled.core.seeding import seed_from
from tangled.game.adjudicators.contract import clearance
from tangled.game.board import Board
from tangled.game.formats.board_files import load_board
from tangled.game.notation import GRAY, GREEN, PURPLE
from tangled.io.paths import user_path
from tangled.physics.ising import correlation_error
from tangled.physics.tensor.mps import chance_error
from tangled.physics.tensor.runs import slack_of
from tangled.store.files import load_arrays, save_arrays

SHIPPED = Path(__file__).parent / "data" / "reference"
CONVERGED = 0.05  # a state has, once its last run changed its correlations by less than this share
_TRIES = 100  # for each critical position


class Positions(NamedTuple):
    """Finished games whose scores follow from a part's simulations."""

    states: np.ndarray  # int8 [M, E]
    owners: np.ndarray  # [M, 2]: red's and blue's vertices
    scores: np.ndarray  # [M]
    errors: np.ndarray  # [M]
    sources: np.ndarray  # [M]: the part's state that each comes from. An interval counts those.
    flips: np.ndarray  # int8 [M, V]: the gauge change that leads there from that state

    def scores_by(self, correlations: np.ndarray) -> np.ndarray:
        """[M], if the part's states have these `correlations` [N, V, V]."""
        return _scores(correlations[self.sources[:, None], self.owners], self.flips, self.owners)

    def some(self, chosen: np.ndarray | slice) -> "Positions":
        return Positions(*(each[chosen] for each in self))


@dataclass(frozen=True, eq=False)
class ReferencePart:
    """N states of one board, at its anneal time."""

    board: Board
    openings: np.ndarray  # int8 [N, E]: each game with four edges left
    states: np.ndarray  # int8 [N, E]
    correlations: np.ndarray  # [N, V, V]
    changes: np.ndarray  # [N, V, V]: on the tensor network, what the last run changed
    # For each state, its runs so far, with `method`, `seconds`, `cost`, and `change` as a share.
    runs: list[list[Record]]
    # [K, 81]: on a small board, the scores of all the ways to finish each of the first K openings
    ending_scores: np.ndarray = field(default_factory=lambda: np.zeros((0, 81), np.float32))

    @property
    def methods(self) -> list[str]:
        return [own[-1]["method"] for own in self.runs]

    @property
    def correlation_errors(self) -> np.ndarray:
        """[N]: the last run's change, which is usually more than what is left."""
        return np.array([own[-1]["change"] for own in self.runs])

    def scores(self) -> Positions:
        """Of the states themselves, for the board's owners."""
        count, board = len(self.states), self.board
        owners = np.tile([board.red, board.blue], (count, 1))
        return self.changed(np.arange(count), np.ones((count, board.vertices), np.int8), owners)

    def critical(self, count: int, seed: int = 0) -> Positions:
        """Up to `count` from each state, by random gauge changes and owners.

        They are those whose scores lie as near the draw boundary as the games' own do, in rms.
        """
        require_count("count", count, most=10_000)
        generator = np.random.default_rng(seed_from("critical", seed))
        reach, found = self.reach, []
        for source, matrix in enumerate(self.correlations):
            flips, owners = self.drawn(_TRIES * count, generator)
            scores = _scores(matrix[owners], flips, owners)
            kept = np.flatnonzero(clearance(scores, self.board) <= reach)[:count]
            found.append((np.full(len(kept), source), flips[kept], owners[kept]))
        return self.changed(*map(np.concatenate, zip(*found, strict=True)))

    @property
    def reach(self) -> float:
        """How far the games' own scores lie from the draw boundary, in rms."""
        return float(np.mean(clearance(self.scores().scores, self.board) ** 2) ** 0.5)

    def drawn(self, count: int, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Random signs [count, V] for the spins, and two random owners [count, 2]."""
        vertices = self.board.vertices
        flips = generator.choice(np.array([-1, 1], np.int8), (count, vertices))
        red, apart = generator.integers([0, 1], vertices, (count, 2)).T
        return flips, np.column_stack([red, (red + apart) % vertices])

    def changed(self, sources: np.ndarray, flips: np.ndarray, owners: np.ndarray) -> Positions:
        """Those states [M], with these signs [M, V] on their spins, and these owners [M, 2]."""
        states, rows = self.states[sources], (sources[:, None], owners)
        swapped = (flips[:, self.board.graph.endpoints()].prod(axis=2) < 0) & (states != GRAY)
        scores, moves = (_scores(x[rows], flips, owners) for x in (self.correlations, self.changes))
        pairs = zip(self.runs, self.changes, strict=True)
        floors = np.array([_floor(own[-1]) + chance_error(x) for own, x in pairs])
        states = np.where(swapped, GREEN + PURPLE - states, states).astype(np.int8)
        return Positions(states, owners, scores, abs(moves) + floors[sources], sources, flips)

    def to_json(self) -> Record:
        found, errors = self.scores(), self.correlation_errors
        return {
            "board": self.board.name,
            "anneal_ns": self.board.anneal_ns,
            "states": len(self.states),
            "methods": [*dict.fromkeys(self.methods)],
            "converged": int((errors < CONVERGED).sum()),
            "too_close": int((clearance(found.scores, self.board) <= found.errors).sum()),
            "median_correlation_error": float(np.median(errors)),
            "median_score_error": float(np.median(found.errors)),
            "seconds": sum(run["seconds"] for own in self.runs for run in own),
        }

    def add(self, number: int, matrix: np.ndarray, run: Record) -> None:
        """One more `run` of a state, which gave that `matrix` [V, V]. An exact one is final."""
        matrix = matrix.astype(np.float32)  # as it is stored
        before = matrix if run["tolerance"] else self.correlations[number].copy()
        self.correlations[number], self.changes[number] = matrix, matrix - before
        self.runs[number].append(run | {"change": float(correlation_error(before, matrix))})

    def save(self, path: Path) -> None:
        pairs = slice(None), *self.board.graph.pairs()
        arrays = {
            "openings": self.openings,
            "states": self.states,
            "ending_scores": self.ending_scores,
        }
        arrays |= {"correlations": self.correlations[pairs], "changes": self.changes[pairs]}
        save_arrays(path, "reference", {"board": self.board.to_json(), "runs": self.runs}, arrays)

    @classmethod
    def load(cls, path: Path) -> "ReferencePart":
        record, arrays = load_arrays(path, "reference")
        part = cls.unsimulated(load_board(record["board"]), arrays["openings"], arrays["states"])
        first, second = part.board.graph.pairs()
        for name in "correlations", "changes":
            getattr(part, name)[:, first, second] = getattr(part, name)[:, second, first] = arrays[
                name
            ]
        part.runs[:] = record["runs"]
        return replace(part, ending_scores=arrays.get("ending_scores", part.ending_scores))

    @classmethod
    def unsimulated(cls, board: Board, openings: np.ndarray, states: np.ndarray) -> "ReferencePart":
        matrices = np.tile(np.eye(board.vertices, dtype=np.float32), (len(states), 1, 1))
        return cls(board, openings, states, matrices, 0 * matrices, [[] for _ in states])


def _floor(run: Record) -> float:
    return float(run["tolerance"] or slack_of(run["bond"], run["fineness"]))


def _scores(rows: np.ndarray, flips: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """[M], from the owners' correlations [M, 2, V] before the `flips` [M, V]."""
    influences = (rows * flips[:, None]).sum(axis=2, dtype=float)
    return influences * np.take_along_axis(flips, owners, axis=1) @ [1, -1]


@dataclass(frozen=True)
class Reference:
    """One part for each board and anneal time."""

    parts: list[ReferencePart]

    def part(self, board: str, anneal_ns: float) -> ReferencePart:
        named = {f"{x.board.name} at {x.board.anneal_ns:g} ns": x for x in self.parts}
        if (name := f"{board} at {anneal_ns:g} ns") not in named:
            raise unknown("part", name, named)
        return named[name]

    def to_json(self) -> list[Record]:
        return [each.to_json() for each in self.parts]


@names_wrong_types
def load_reference(folder: str | Path | None = None) -> Reference:
    """Open the reference set: ends of good games, with their true correlations.

    Args:
        folder: One that `reference` wrote. By default it is the set that ships with Tangled.

    Returns:
        Its `parts`, and `part(board, anneal_ns)`. A part has `board`, `states`, `correlations`,
        `correlation_errors` and `methods`. Its `scores()` are those of the games themselves, and
        `critical(count)` gives more positions from each.

    Example:
        >>> tangled.load_reference().part("c60", 40).correlations.shape
        (12, 60, 60)
    """
    home = SHIPPED if folder is None else user_path(folder)
    parts = [
        x for path in home.glob("*ns.safetensors") if all((x := ReferencePart.load(path)).runs)
    ]
    if not parts:
        raise TangledError(f"{home} holds no finished part of a reference set: run reference first")
    parts.sort(key=lambda x: (x.board.vertices, x.board.name, x.board.anneal_ns))
    return Reference(parts)
