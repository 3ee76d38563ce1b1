"""A cheap simulator, corrected by a few true answers.

A pair of spins is described by the cheap correlations and the couplings around it, in a way that no
spin flip or renumbering changes. It gets the true correlation of the most alike pair that was seen.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from scipy.spatial import KDTree

from tangled.core.capabilities import Capabilities
from tangled.physics.simulator import Correlations, Graph, Signs, Simulator

Examples = Callable[[], tuple[Signs, np.ndarray]]  # couplings [N, E], true correlations [N, V, V]
_learning = threading.Lock()


@dataclass(frozen=True)
class Correction(Simulator):
    """It asks for its `examples` once, when they are first needed."""

    name: ClassVar[str] = "corrected"
    short_name: ClassVar[str] = "corrected"
    description: ClassVar[str] = "an approximation, corrected by a few true answers"

    cheap: Simulator
    graph: Graph
    examples: Examples
    _learned: list = field(default_factory=list, compare=False, repr=False)

    def capabilities(self, graph: Graph) -> Capabilities:
        declared = self.cheap.capabilities(graph)
        return replace(declared, sampled=False, like_a_chip=False, refinable=False)

    def check(self, graph: Graph) -> None:
        self.cheap.check(graph)

    def __getstate__(self) -> dict[str, Any]:
        self._known()  # here, so that no worker asks the truth again
        return vars(self) | {"examples": None}

    def _known(self) -> tuple[KDTree, np.ndarray]:
        with _learning:
            if not self._learned:
                couplings, true = self.examples()
                features, signs = self._describe(couplings)
                first, second = self.graph.pairs()
                self._learned.extend([KDTree(features), (true[:, first, second] * signs).ravel()])
        return self._learned[0], self._learned[1]

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        (tree, answers), (features, signs) = self._known(), self._describe(couplings)
        found, (first, second) = np.tile(np.eye(graph.vertices), (len(signs), 1, 1)), graph.pairs()
        nearest = answers[tree.query(features)[1]].reshape(signs.shape) * signs
        found[:, first, second] = found[:, second, first] = nearest
        return Correlations(found[:, None], np.nan)

    def _describe(self, couplings: Signs) -> tuple[np.ndarray, np.ndarray]:
        """Features [N * pairs, 10], and the signs [N, pairs] of the cheap correlations."""
        graph, size = self.graph, self.graph.vertices
        cheap = self.cheap.simulate(graph, couplings).replicates.mean(axis=1, dtype=np.float64)
        bonds, (first, second) = np.zeros_like(cheap), graph.endpoints().T
        bonds[:, first, second] = bonds[:, second, first] = -couplings / 3  # a usual degree
        signed = np.stack([2 * cheap, cheap @ cheap / size, bonds, bonds @ bonds], axis=3)
        spins = np.stack([cheap**2 / size, abs(bonds), bonds * cheap], axis=3).sum(axis=2) / 2
        first, second = graph.pairs()
        signs, ends = np.sign(cheap[:, first, second]), (spins[:, first], spins[:, second])
        parts = signed[:, first, second] * signs[..., None], sum(ends), abs(ends[0] - ends[1])
        return np.concatenate(parts, axis=2).reshape(signs.size, -1), signs
