"""A simulator's table, computed once a symmetry class and cached."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tangled.core.arrays import Arrays, joined
from tangled.core.capabilities import Capabilities
from tangled.core.kernels import kernel
from tangled.core.records import Record
from tangled.core.workers import Workers, cores_here, slices
from tangled.game.adjudicators.contract import Adjudicator, draw_limit
from tangled.game.adjudicators.simulated import by_class, score, spread
from tangled.game.notation import COUPLINGS
from tangled.game.tables.dense import Table
from tangled.physics.ising import component_labels
from tangled.physics.simulator import Correlations, Simulator
from tangled.physics.symmetry import Places, symmetry_classes
from tangled.store.shards import run_shards

_GAUGE_CLASSES_AT_ONCE = 2**12


class ClassTable(Table):
    """Keeps correlations, so other owners or another draw boundary cost no new physics."""

    def __init__(self, inner: Adjudicator, simulator: Simulator, workers: Workers) -> None:
        super().__init__(inner)
        self._classes = symmetry_classes(self.board.graph)
        self._found = _class_correlations(inner, simulator, workers)
        self._means = self._found.replicates.mean(axis=1, dtype=np.float64, keepdims=True)
        results = np.empty(self.board.terminal_states, dtype=np.int8)
        self.results = self._spread_over_states(results, draw_limit(self.board), workers)

    @property
    def capabilities(self) -> Capabilities:
        return replace(super().capabilities, shard_size=1024)

    def class_correlations(self) -> np.ndarray:
        return self._means

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        return score(spread(self._found, self._classes.locate(COUPLINGS[states])), owners)

    def scores_of(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        if owners is None:
            return super().scores_of(states)
        influences = self._classes.locate(COUPLINGS[states]).rows(self._means, owners).sum(axis=3)
        return influences[:, 0, 0] - influences[:, 0, 1]

    @cached_property
    def _all_scores(self) -> np.ndarray:  # type: ignore[override]
        return self.scores()

    def scores(self) -> np.ndarray:
        return self._spread_over_states(np.empty(self.board.terminal_states), None, workers=1)

    def _spread_over_states(
        self, out: np.ndarray, limit: float | None, workers: Workers
    ) -> np.ndarray:
        """Fill `out` [3^E] with scores or, given the `limit` of a draw, with winners."""
        board, endpoints = self.board, self.board.graph.endpoints()

        def fill(piece: slice) -> Arrays:
            couplings = self._classes.gauge_couplings[piece]
            places = Places(*(part[piece] for part in self._classes.gauge_places))
            rows = places.rows(self._means, self.own_owners(len(couplings)))[:, 0]
            labels = component_labels(board.vertices, endpoints, couplings)
            _score_all_gauges(endpoints, couplings, labels, rows, board.red, board.blue, limit, out)
            return {}

        shards = slices(len(self._classes.gauge_couplings), _GAUGE_CLASSES_AT_ONCE)
        run_shards(fill, shards, workers=cores_here(workers), threads=True)
        return out

    def to_json(self) -> Record:
        return super().to_json() | {"classes": len(self._means)}


def _class_correlations(
    adjudicator: Adjudicator, simulator: Simulator, workers: Workers
) -> Correlations:
    board, capabilities, answers = adjudicator.board, adjudicator.capabilities, adjudicator.answers
    problems = symmetry_classes(board.graph).representatives
    if adjudicator.paid or not answers:  # its ledger keeps the answers
        return simulator.simulate(board.graph, problems)

    def simulate(piece: slice) -> Arrays:
        found, _ = by_class(adjudicator, problems[piece])
        return {"replicates": _narrowed(found.replicates), "tolerance": found.tolerance}

    def work(folder: Path | None) -> Arrays:
        parts = run_shards(
            simulate,
            slices(len(problems), capabilities.shard_size),
            workers=workers,
            label=f"Table of {adjudicator.name} on {board.name}",
            folder=folder,
            threads=capabilities.releases_interpreter,
        )
        return joined(parts)

    table = answers.table(work)
    return Correlations(table["replicates"], table["tolerance"])


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    """In single precision if that loses nothing, as for a sampler's replicates."""
    single = numbers.astype(np.float32)
    return single if np.array_equal(single, numbers) else numbers


@kernel(nogil=True)
def _score_all_gauges(
    endpoints: np.ndarray,
    couplings: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    red: int,
    blue: int,
    limit: float | None,
    out: np.ndarray,
) -> None:
    """Score every member of each gauge class, flipping one spin at a time in Gray-code order.

    `couplings` [G, E] is one member of each, `labels` [G, V] its components, and `rows` [G, 2, V]
    its correlations with red's and blue's vertices.
    """
    vertices, edges = labels.shape[1], len(endpoints)
    free, signs = np.empty(vertices, dtype=np.int64), np.empty(vertices, dtype=np.int64)
    shifts = np.zeros((vertices, vertices), dtype=np.int64)  # of the index, when an edge flips
    for gauge in range(len(couplings)):
        index, count, red_sum, blue_sum = 0, 0, 0.0, 0.0
        for edge in range(edges):
            coupling, first, second = couplings[gauge, edge], endpoints[edge, 0], endpoints[edge, 1]
            index = 3 * index + (0 if coupling == 0 else 1 if coupling < 0 else 2)
            shifts[first, second] = shifts[second, first] = -coupling * 3 ** (edges - 1 - edge)
        for spin in range(vertices):
            signs[spin] = 1
            red_sum, blue_sum = red_sum + rows[gauge, 0, spin], blue_sum + rows[gauge, 1, spin]
            if labels[gauge, spin] != spin:  # flipping a whole component changes no color
                free[count] = spin
                count += 1
        for step in range(1, (1 << count) + 1):
            score = signs[red] * red_sum - signs[blue] * blue_sum
            out[index] = score if limit is None else int(score > limit) - int(score < -limit)
            if step == 1 << count:
                break
            bit = 0
            while not step >> bit & 1:
                bit += 1
            spin = free[bit]
            for other in range(vertices):
                index += shifts[spin, other] * signs[spin] * signs[other]
            signs[spin] = -signs[spin]
            red_sum += 2 * signs[spin] * rows[gauge, 0, spin]
            blue_sum += 2 * signs[spin] * rows[gauge, 1, spin]
