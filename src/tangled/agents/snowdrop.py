"""An agent that was written for snowdrop-tangled-game-engine, as one of ours."""

import copy
import inspect
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.progress import note
from tangled.game.env import Game
from tangled.game.formats import snowdrop
from tangled.game.notation import GRAY, PURPLE
from tangled.io import spec

_EDGE_MOVE = 0


class _Playing(NamedTuple):
    """An instance, and the colors [E] after its last move."""

    agent: Any
    colors: np.ndarray


class SnowdropAgent:
    """Wraps an object with `make_move(game)`, or a class that makes one from a player's id.

    Games are played side by side, and such an agent may remember its own. So each gets an instance.
    """

    def __init__(self, game: Game, source: Any, name: str) -> None:
        if game.rules != "fixed":
            raise TangledError(f"{name} is for an engine that has only fixed rules: use those")
        self._game, self._source, self._name = game, source, name
        self._empty = snowdrop.empty_state(game.board)
        self._playing: list[list[_Playing]] = [[], []]  # by seat, in the order of the last states
        self._new_instance()  # so that one which cannot be made is refused before any game

    def _new_instance(self) -> Any:
        if inspect.isclass(self._source):
            return spec.call_user_code(self._name, self._source, self._name)
        try:
            return copy.deepcopy(self._source)
        except (TypeError, RuntimeError):
            note(f"{self._name} cannot be copied, so all games share it: give its class instead")
            return self._source

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        colors, actions = self._game.colors(states), np.empty(len(states), dtype=np.int64)
        seats = np.count_nonzero(colors, axis=1) % 2
        for seat in np.unique(seats):
            rows = np.flatnonzero(seats == seat)
            instances, self._playing[seat] = _continued(self._playing[seat], colors[rows]), []
            for row, agent in zip(rows, instances, strict=True):
                with _shared_generators(int(keys[row])):
                    agent = self._new_instance() if agent is None else agent
                    engine = self._engine(colors[row].tolist(), agent.id)
                    actions[row] = self._action(agent.make_move(engine))
                after = colors[row].copy()
                after[actions[row] // 3] = GRAY + actions[row] % 3
                self._playing[seat].append(_Playing(agent, after))
        return actions

    def _engine(self, colors: list[int], own: str) -> Any:
        from snowdrop_tangled_game_engine import Game as Engine

        seat, engine = sum(map(bool, colors)) % 2, Engine()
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


def _continued(playing: list[_Playing], colors: np.ndarray) -> list[Any]:
    """For each of `colors` [N, E], the instance whose game it continues, or None.

    Games keep their order from move to move, so the first that fits is the right one.
    """
    before = np.array([each.colors for each in playing]).reshape(-1, colors.shape[1])
    free, found = np.ones(len(playing), dtype=bool), []
    for now in colors:
        changed = before != now
        fits = np.flatnonzero(free & (changed.sum(axis=1) == 1) & ~(changed * before).any(axis=1))
        free[fits[:1]] = False
        found.append(playing[fits[0]].agent if len(fits) else None)
    return found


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
