"""What `noisy` predicts for some states, at a few nodes of its parameters and between them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from tangled.core.arrays import Arrays, joined
from tangled.core.seeding import seed_from
from tangled.core.workers import Workers
from tangled.game.adjudicators.simulated import Simulated
from tangled.game.board import Board
from tangled.physics.exact.noisy import FLAWS, Noisy
from tangled.physics.ising import Ising, component_labels
from tangled.physics.simulator import Correlations, Graph, Signs
from tangled.store.shards import run_shards

_FINEST_SD_NS = 0.08  # scores respond to a spread's logarithm, down to this over the anneal time
_MOST_SD, _SCALES, _SCALE_NODES = 0.15, (-1, 0.5), 4  # the scales are powers of 2
_TOLERANCE, _SETTLED = 0.02, 0.003  # the errors from the steps, and from the first draws
FIRST_DRAWS = 16
_POINTS = (61, 61, 19)  # that are searched, along each of FLAWS


@dataclass(frozen=True)
class Grid:
    """The flaws that are simulated or searched, evenly spread where scores are smooth."""

    anneal_ns: float  # the longest
    flaws: tuple[str, ...] = FLAWS  # the others are absent

    @property
    def _reach(self) -> float:
        return float(np.arcsinh(_MOST_SD * self.anneal_ns / _FINEST_SD_NS))

    def _counts(self, *counts: int) -> tuple[int, ...]:
        return tuple(n if name in self.flaws else 1 for name, n in zip(FLAWS, counts, strict=True))

    @property
    def nodes(self) -> tuple[int, ...]:
        """How many values of each flaw are simulated."""
        count = max(4, round(self._reach) + 1)
        return self._counts(count, count, _SCALE_NODES)

    @property
    def shape(self) -> tuple[int, ...]:
        """How many are searched."""
        return self._counts(*_POINTS)

    def axes(self, counts: tuple[int, ...]) -> list[np.ndarray]:
        unit = _MOST_SD / np.sinh(self._reach)
        spreads = [unit * np.sinh(np.linspace(0, self._reach, count)) for count in counts[:2]]
        return [*spreads, 2 ** np.linspace(*_SCALES, counts[2]) if counts[2] > 1 else np.ones(1)]

    @cached_property
    def splines(self) -> list[np.ndarray]:
        """[points, nodes] for each flaw."""
        return [
            CubicSpline(np.linspace(0, 1, nodes), np.eye(nodes))(np.linspace(0, 1, points))
            if nodes > 1
            else np.ones((1, 1))
            for nodes, points in zip(self.nodes, self.shape, strict=True)
        ]


@dataclass(frozen=True)
class _Paired(Noisy):
    """Draws come in pairs with opposite coupling errors, whose linear effects cancel."""

    @property
    def replicates(self) -> int:
        return self.draws // 2 if self.has_errors else 1

    def drawn(self, problem: Ising, generator: np.random.Generator, count: int) -> list[Ising]:
        found = super().drawn(problem, generator, count)
        found[1::2] = [
            replace(second, couplings=2 * problem.couplings - first.couplings)
            for first, second in zip(found[::2], found[1::2], strict=True)
        ]
        return found

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        # Between parts that only gray edges join, the mean over all draws is exactly 0.
        labels = component_labels(graph.vertices, graph.endpoints(), couplings)[:, None, None]
        joined = labels == labels.transpose(0, 1, 3, 2)
        return Correlations(super()._simulate(graph, couplings).replicates * joined)


@dataclass(frozen=True)
class Predictions:
    """For N states. Every node has the same draws, scaled, so that the nodes join smoothly."""

    grid: Grid
    means: np.ndarray  # [N, *nodes]
    errors: np.ndarray  # [N, *nodes]: the standard errors of those means

    def everywhere(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means and their variances [K, G], at all G points of the grid, for `rows` [K]."""
        means, errors = (
            np.einsum("nabc,ia,jb,kc->nijk", each[rows], *self.grid.splines, optimize=True)
            for each in (self.means, self.errors)
        )
        return means.reshape(len(rows), -1), errors.reshape(len(rows), -1) ** 2


def seconds_per_draw(board: Board) -> float:
    """About how long one draw of one state takes, at one node."""
    model = Noisy(board.anneal_ns, coupling_sd=_MOST_SD)
    return model.capabilities(board.graph).seconds_per_state / model.draws


def predict(
    grid: Grid,
    states: dict[Board, np.ndarray],
    draws: int,
    seed: int,
    workers: Workers,
    folder: Path | None,
) -> Predictions:
    """For each board's `states` [N, E], end to end. `draws` is even."""
    parts = run_shards(
        partial(_at_node, states, draws, seed),
        [*product(*(axis.tolist() for axis in grid.axes(grid.nodes)))],
        workers=workers,
        label="Simulating flawed chips",
        folder=folder,
        threads=True,
    )
    stacks = (np.stack([part[key] for part in parts], axis=1) for key in ("scores", "errors"))
    return Predictions(grid, *(each.reshape(-1, *grid.nodes) for each in stacks))


def _at_node(states: dict[Board, np.ndarray], draws: int, seed: int, node: tuple) -> Arrays:
    """Most states hardly vary from draw to draw, and only the others get all the draws."""
    flaws, parts = dict(zip(FLAWS, node, strict=True)), []
    for board, own in states.items():
        stream = seed_from("fit", seed, board.identity) >> 16  # shared with no data or other board
        model = _Paired(board.anneal_ns, **flaws, draws=draws, seed=stream, tolerance=_TOLERANCE)
        parts.append(found := _judged(board, replace(model, draws=min(draws, FIRST_DRAWS)), own))
        if draws > FIRST_DRAWS and (unsure := found["errors"] > _SETTLED).any():
            for key, better in _judged(board, model, own[unsure]).items():
                found[key][unsure] = better
    return joined(parts)


def _judged(board: Board, model: Noisy, states: np.ndarray) -> Arrays:
    judge = Simulated(board, model, model.name)
    found = judge.measure(states, judge.own_owners(len(states)))
    return {key: found[key] for key in ("scores", "errors")}
