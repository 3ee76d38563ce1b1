"""Lessons from a user's own board: a truth's answers, or correlations that were measured."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from tangled.core.errors import TangledError, require_count
from tangled.game.board import Board
from tangled.game.formats.states import read_states, terminal_states
from tangled.game.notation import COUPLINGS, random_states
from tangled.io.paths import user_path
from tangled.physics.learned.canonical import matrix_of
from tangled.physics.learned.lessons import Lesson
from tangled.physics.simulator import coupled_parts
from tangled.trials.endgames import FREE_EDGES, greedy_games

_MOST_PAIRS = 2 * 10**7  # in all states, whose features then take about 1 GB
_ROUNDING = 1e-3


def own_states(board: Board, states: int | str | Path, seed: int) -> np.ndarray:
    """int8 [N, E]: those of a file, or so many. Half of those are random, and half from Greedy."""
    if isinstance(states, str | Path):
        return _within_limit(read_states(states, board), board)
    require_count("states", states, least=2, most=_MOST_PAIRS // board.vertices**2)
    played = states // 2 * (len(board.edges) >= FREE_EDGES)
    ends = [greedy_games(board, played, seed)[1]] if played else []
    both = np.vstack([*ends, random_states(board, states - played, seed)])
    return np.random.default_rng(seed).permutation(np.unique(both, axis=0))


def read_measured(path: str | Path, board: Board) -> tuple[np.ndarray, np.ndarray]:
    """The `states` [N, E] and the `correlations` [N, V, V] of a NumPy .npz file."""
    advice = "write it with numpy.savez(file, states=..., correlations=...)"
    try:
        with np.load(user_path(path), allow_pickle=False) as file:
            states, found = file["states"], file["correlations"].astype(float)
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise TangledError(f"cannot read {path} ({error}): {advice}") from None
    states = terminal_states(states.tolist(), board)
    if found.shape != (shape := (len(states), board.vertices, board.vertices)):
        raise TangledError(f"{path} has correlations of shape {found.shape}: they need {shape}")
    if not ((abs(found) <= 1 + _ROUNDING) & (abs(found - found.mT) <= _ROUNDING)).all():
        raise TangledError(f"the correlations in {path} must be symmetric, and from -1 to 1")
    return _within_limit(states, board), found


def _within_limit(states: np.ndarray, board: Board) -> np.ndarray:
    require_count(
        "the number of states", len(states), least=2, most=_MOST_PAIRS // board.vertices**2
    )
    return states


def own_lessons(board: Board, states: np.ndarray, correlations: np.ndarray) -> Iterator[Lesson]:
    """One for each connected part of `states` [N, E], whose `correlations` are [N, V, V]."""
    for coupling, matrix in zip(COUPLINGS[states], correlations, strict=True):
        for part in coupled_parts(board.graph, coupling):
            own = matrix[np.ix_(part.members, part.members)].astype(np.float32)
            np.fill_diagonal(own, 1)
            yield Lesson(matrix_of(part), board.anneal_ns, own)
