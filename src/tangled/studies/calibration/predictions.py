"""What `noisy` predicts for some states, at a few nodes of its parameters and between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from tangled.core.storage import Arrays
from tangled.core.workers import Workers, run_shards
from tangled.game.adjudicators.simulated import Simulated
from tangled.game.board import Board
from tangled.physics.exact.noisy import FLAWS, Noisy
from tangled.physics.simulator import Correlations, Graph, Signs

_FINEST_SD_NS = 0.08  # scores respond to a spread's logarithm, down to this over the anneal time
_MOST_SD, _SCALES, _SCALE_NODES = 0.15, (-1, 0.5), 4  # the scales are powers of 2
_TOLERANCE = 0.02
SHAPE = (61, 61, 19)  # the points that are searched, along each of FLAWS


@dataclass(frozen=True)
class Grid:
    """The flaws that are simulated or searched, evenly spread where scores are smooth."""

    anneal_ns: float  # the longest

    @property
    def _reach(self) -> float:
        return float(np.arcsinh(_MOST_SD * self.anneal_ns / _FINEST_SD_NS))

    @property
    def nodes(self) -> tuple[int, ...]:
        """How many values of each flaw are simulated."""
        count = max(4, round(self._reach) + 1)
        return count, count, _SCALE_NODES

    def axes(self, counts: tuple[int, ...] = SHAPE) -> list[np.ndarray]:
        steps = [np.sinh(np.linspace(0, self._reach, count)) for count in counts[:2]]
        return [
            *(_MOST_SD * each / each[-1] for each in steps),
            2 ** np.linspace(*_SCALES, counts[2]),
        ]

    @cached_property
    def splines(self) -> list[np.ndarray]:
        """[points, nodes] for each flaw."""
        return [
            CubicSpline(np.linspace(0, 1, nodes), np.eye(nodes))(np.linspace(0, 1, points))
            for nodes, points in zip(self.nodes, SHAPE, strict=True)
        ]


@dataclass(frozen=True)
class _Paired(Noisy):
    """Draws come in pairs with opposite coupling errors, whose linear effects cancel."""

    @property
    def replicates(self) -> int:
        return self.draws // 2 if self.has_errors else 1

    def biases(
        self, graph: Graph, coupling: np.ndarray, generator: np.random.Generator, count: int
    ) -> np.ndarray:
        found, edges = super().biases(graph, coupling, generator, count), len(coupling)
        found[1::2, :edges] = 2 * coupling - found[::2, :edges]
        return found

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        return super()._simulate(graph, couplings)._replace(tolerance=0.0)  # the draws' error alone


@dataclass(frozen=True)
class Predictions:
    """For N states. Every node has the same draws, scaled, so that the nodes join smoothly."""

    grid: Grid
    means: np.ndarray  # [N, *nodes]
    errors: np.ndarray  # [N, *nodes]: the standard errors of those means

    def everywhere(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means and their variances [K, G], at all G points of `SHAPE`, for `rows` [K]."""
        means, errors = (
            np.einsum("nabc,ia,jb,kc->nijk", each[rows], *self.grid.splines, optimize=True)
            for each in (self.means, self.errors)
        )
        return means.reshape(len(rows), -1), errors.reshape(len(rows), -1) ** 2


def grid_for(boards: Iterable[Board]) -> Grid:
    return Grid(max(board.anneal_ns for board in boards))


def seconds_per_draw(board: Board) -> float:
    """About how long one draw of one state takes, at one node."""
    model = Noisy(board.anneal_ns, coupling_sd=_MOST_SD)
    return model.capabilities(board.graph).seconds_per_state / model.draws


def predict(
    states: dict[Board, np.ndarray], draws: int, seed: int, workers: Workers, folder: Path | None
) -> Predictions:
    """For each board's `states` [N, E], end to end. `draws` is even."""
    grid = grid_for(states)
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
    found = []
    for board, own in states.items():
        flaws = dict(zip(FLAWS, node, strict=True))
        model = _Paired(board.anneal_ns, **flaws, draws=draws, seed=seed, tolerance=_TOLERANCE)
        judge = Simulated(board, model, model.name)
        found.append(judge.measure(own, judge.own_owners(len(own))))
    return {key: np.concatenate([each[key] for each in found]) for key in ("scores", "errors")}
