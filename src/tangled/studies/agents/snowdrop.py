"""An agent that was written for snowdrop-tangled-game-engine, as one of ours."""

import inspect
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tangled.core import spec
from tangled.core.errors import TangledError
from tangled.game.env import Game
from tangled.game.formats import snowdrop
from tangled.game.notation import GRAY, PURPLE

_EDGE_MOVE = 0


class SnowdropAgent:
    """Wraps an object with `make_move(game)`, or a class that makes one from a player's id."""

    def __init__(self, game: Game, source: Any, name: str) -> None:
        if game.rules != "fixed":
            raise TangledError(f"{name} is for an engine that has only fixed rules: use those")
        self._agent = spec.call_user_code(name, source, name) if inspect.isclass(source) else source
        self._game, self._name = game, name
        self._empty = snowdrop.empty_state(game.board)

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        actions = []
        for colors, key in zip(self._game.colors(states).tolist(), keys.tolist(), strict=True):
            with _shared_generators(key):
                actions.append(self._action(self._agent.make_move(self._engine(colors))))
        return np.array(actions, dtype=np.int64)

    def _engine(self, colors: list[int]) -> Any:
        from snowdrop_tangled_game_engine import Game as Engine

        seat, own, engine = sum(map(bool, colors)) % 2, self._agent.id, Engine()
        state = self._empty | snowdrop.progress(self._game.board, colors)
        state |= {f"player{1 + seat}_id": own, f"player{2 - seat}_id": f"not {own}"}
        engine.set_game_state(state, validate=False)
        return engine

    def _action(self, move: Any) -> int:
        edges = range(len(self._game.board.edges))
        kind, edge, color = move if np.shape(move) == (3,) else (-1, -1, -1)
        if kind != _EDGE_MOVE or edge not in edges or color not in range(GRAY, PURPLE + 1):
            raise TangledError(f"{self._name} returned {move!r}: return a move that colors an edge")
        return 3 * int(edge) + int(color) - GRAY


@contextmanager
def _shared_generators(key: int) -> Iterator[None]:
    """Such agents draw from the global generators, so a move's key seeds those for a moment."""
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(key)
    np.random.seed(key % 2**32)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002
