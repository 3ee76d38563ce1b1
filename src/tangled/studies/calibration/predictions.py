"""What `noisy` predicts for some states, at a few nodes of its parameters and between them."""

from dataclasses import dataclass
from functools import partial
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

_FINEST_SD = 0.002  # scores respond to a spread's logarithm, down to about this
_TOLERANCE = 0.02
_NODES, _POINTS = (6, 6, 4), (61, 61, 19)  # along each of FLAWS
NODE_COUNT = int(np.prod(_NODES))


def _values(counts: tuple[int, ...]) -> list[np.ndarray]:
    """Each flaw's values, evenly spread in the scale on which scores are smooth."""
    spreads = [_FINEST_SD * np.sinh(np.linspace(0, 5, count)) for count in counts[:2]]
    return [*spreads, 2 ** np.linspace(-1, 0.5, counts[2])]


AXES = _values(_POINTS)
_SPLINES = [  # [points, nodes] each
    CubicSpline(np.linspace(0, 1, nodes), np.eye(nodes))(np.linspace(0, 1, points))
    for nodes, points in zip(_NODES, _POINTS, strict=True)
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

    means: np.ndarray  # [N, *nodes]
    errors: np.ndarray  # [N, *nodes]: the standard errors of those means

    def everywhere(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means and their variances [K, G], at all G points of `AXES`, for `rows` [K]."""
        means, errors = (
            np.einsum("nabc,ia,jb,kc->nijk", each[rows], *_SPLINES, optimize=True)
            for each in (self.means, self.errors)
        )
        return means.reshape(len(rows), -1), errors.reshape(len(rows), -1) ** 2


def seconds_per_draw(board: Board) -> float:
    """About how long one draw of one state takes, at all the nodes together."""
    model = Noisy(board.anneal_ns, coupling_sd=_FINEST_SD)
    return NODE_COUNT * model.capabilities(board.graph).seconds_per_state / model.draws


def predict(
    states: dict[Board, np.ndarray], draws: int, seed: int, workers: Workers, folder: Path | None
) -> Predictions:
    """For each board's `states` [N, E], end to end. `draws` is even."""
    parts = run_shards(
        partial(_at_node, states, draws, seed),
        [*product(*(axis.tolist() for axis in _values(_NODES)))],
        workers=workers,
        label="Simulating flawed chips",
        folder=folder,
        threads=True,
    )
    stacks = (np.stack([part[key] for part in parts], axis=1) for key in ("scores", "errors"))
    return Predictions(*(each.reshape(-1, *_NODES) for each in stacks))


def _at_node(states: dict[Board, np.ndarray], draws: int, seed: int, node: tuple) -> Arrays:
    found = []
    for board, own in states.items():
        flaws = dict(zip(FLAWS, node, strict=True))
        model = _Paired(board.anneal_ns, **flaws, draws=draws, seed=seed, tolerance=_TOLERANCE)
        judge = Simulated(board, model, model.name)
        found.append(judge.measure(own, judge.own_owners(len(own))))
    return {key: np.concatenate([each[key] for each in found]) for key in ("scores", "errors")}
