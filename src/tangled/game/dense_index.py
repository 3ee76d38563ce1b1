"""Numbers for all the positions that can follow one, as the solver needs them.

A block is a set of colored edges, with the players' vertices. Within it, the colors that were
added since the root are the base-3 digits of a position's number, in edge order.
"""

from functools import cached_property
from itertools import product
from math import comb
from typing import NamedTuple

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.protocols import Layer
from tangled.game.notation import GRAY, UNCLAIMED, UNCOLORED, numbered_states
from tangled.game.rules import Rules


class _Blocks(NamedTuple):
    """The B blocks of one layer."""

    keys: np.ndarray  # int64 [B], sorted
    leaders: np.ndarray  # [B, ...]: each block's first position, whose new colors are all gray
    starts: np.ndarray  # int64 [B + 1]


class PositionIndex:
    """The `DenseIndex` of Tangled, from the state `root`."""

    def __init__(self, game: Rules, root: np.ndarray) -> None:
        self._game, self._root = game, root
        self._free = np.flatnonzero(game.colors(root[None])[0] == UNCOLORED)
        self.claims = game.claims

    @cached_property
    def sizes(self) -> list[int]:
        game, root, free = self._game, self._root[None], len(self._free)
        unclaimed = (game.owners(root)[0] == UNCLAIMED).tolist()
        sizes = [0] * (free + sum(unclaimed) + 1)
        for claims in product(*(range(1 + still) for still in unclaimed)):
            for colored in range(free + 1):
                ways = self.claims ** sum(claims) * comb(free, colored) * 3**colored
                sizes[colored + sum(claims)] += ways
        return sizes

    @property
    def layers(self) -> list[Layer]:
        return self._built[0]

    @cached_property
    def _built(self) -> tuple[list[Layer], list[_Blocks]]:
        """The rules themselves say which blocks there are, by what they allow their leaders."""
        game, claims = self._game, self.claims
        colorings = np.arange(game.actions - claims)
        bases = np.append(np.ones(claims), np.full(len(colorings), 3)).astype(np.int32)
        shades = np.append(np.zeros(claims, dtype=int), colorings % 3)
        layers, found = [], [self._blocks(self._root[None])[0]]
        while True:
            _, leaders, starts = found[-1]
            legal, strides = game.legal(leaders), self._strides(leaders)
            firsts = np.full(legal.shape, -1, dtype=np.int32)
            layers.append(Layer(int(game.player(leaders)[0]), starts, firsts, strides, bases))
            if not legal.any():
                return layers, found
            parents, actions = np.nonzero(legal & (shades == 0))
            blocks, targets = self._blocks(game.step(leaders[parents], actions))
            firsts[parents, actions] = blocks.starts[targets]
            grays = firsts[:, np.arange(game.actions) - shades]
            firsts[legal] = (grays + shades * strides)[legal]
            found.append(blocks)

    def _blocks(self, leaders: np.ndarray) -> tuple[_Blocks, np.ndarray]:
        """The distinct blocks of these leaders, and which one each leads."""
        keys, chosen, targets = np.unique(self._keys(leaders), True, True)
        sizes = 3 ** self._added(leaders[chosen]).sum(axis=1)
        return _Blocks(keys, leaders[chosen], np.append(0, np.cumsum(sizes))), targets

    def _added(self, states: np.ndarray) -> np.ndarray:
        """bool [N, F]: which of the root's free edges are colored."""
        return self._game.colors(states)[:, self._free] != UNCOLORED

    def _keys(self, states: np.ndarray) -> np.ndarray:
        owners = (self._game.owners(states) + 1) @ np.array([self._game.board.vertices + 1, 1])
        return (owners << len(self._free)) + self._added(states) @ 2 ** np.arange(len(self._free))

    def _worths(self, states: np.ndarray) -> np.ndarray:
        """[N, F]: what a digit for each free edge is worth, by the colored edges after it."""
        added = self._added(states)
        return 3 ** (added.sum(axis=1, keepdims=True) - added.cumsum(axis=1))

    def _strides(self, leaders: np.ndarray) -> np.ndarray:
        strides = np.ones((len(leaders), self._game.actions), dtype=np.int32)
        strides[:, : self.claims] = 3 ** self._added(leaders).sum(axis=1, keepdims=True)
        for shade in range(3):
            strides[:, self.claims + 3 * self._free + shade] = self._worths(leaders)
        return strides

    def locate(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        game, found, keys = self._game, self._built[1], self._keys(states)
        depths = (states[:, -1] - self._root[-1]).clip(0, len(found) - 1)
        digits = (game.colors(states)[:, self._free] - GRAY).clip(0)
        places = (digits * self._worths(states)).sum(axis=1)
        known = np.delete(game.colors(states - self._root), self._free, axis=1).any(axis=1) == 0
        for depth in np.unique(depths):
            rows, blocks = np.flatnonzero(depths == depth), found[depth]
            block = np.searchsorted(blocks.keys, keys[rows]).clip(max=len(blocks.keys) - 1)
            known[rows] &= blocks.keys[block] == keys[rows]
            places[rows] += blocks.starts[block]
        if not known.all():
            raise TangledError("that position cannot follow the solved one: solve an earlier one")
        return depths, places

    def states(self, depth: int, block: int, members: range) -> np.ndarray:
        leader = self._built[1][depth].leaders[block : block + 1]
        states, edges = leader.repeat(len(members), axis=0), self._free[self._added(leader)[0]]
        self._game.colors(states)[:, edges] = numbered_states(members, len(edges))
        return states
