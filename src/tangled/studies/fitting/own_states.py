"""The states of a user's own board to learn from, and correlations that were measured there."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from tangled.core.errors import TangledError, require_count
from tangled.game.board import Board
from tangled.game.formats.states import read_states, terminal_states
from tangled.game.notation import random_states
from tangled.io.paths import user_path
from tangled.physics.learned.lessons import MOST_PAIRS
from tangled.trials.endgames import FREE_EDGES, greedy_games

_ROUNDING = 1e-3


def own_states(board: Board, states: int | str | Path, seed: int) -> np.ndarray:
    """int8 [N, E]: those of a file, or so many. Half of those are random, and half from Greedy."""
    if isinstance(states, str | Path):
        return _within_limit(read_states(states, board), board)
    require_count("states", states, least=2, most=MOST_PAIRS // board.vertices**2)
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
    except OSError as error:
        raise TangledError(f"cannot read {path}: {error.strerror}; check the path") from None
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
        "the number of states", len(states), least=2, most=MOST_PAIRS // board.vertices**2
    )
    return states
