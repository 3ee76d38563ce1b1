"""Designing a spin system: a coupling for each edge of a board.

A state is int8 [E] of colors, 0 where none is chosen yet. Action 3e + c - 1 gives edge e color c.
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from tangled.core.kernels import kernel
from tangled.core.protocols import Observation
from tangled.core.records import Record
from tangled.core.seeding import hash_rows
from tangled.design.tasks.spins.objectives import Objective, correlations_of
from tangled.design.tasks.spins.revisions import revised
from tangled.design.tasks.task import RevisedTask
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.notation import COUPLINGS, GRAY, LETTERS, format_states

_COLORS = (GRAY + np.argsort(COUPLINGS[GRAY:])).astype(np.int8)  # of J = -1, 0 and 1
_DECIMALS = 6  # far below any simulator's error


class SpinTask(RevisedTask):
    """Color every edge, so that the correlations under `judge` suit the `objective`."""

    few_niches = has_neighbors = True

    def __init__(self, judge: Adjudicator, objective: Objective) -> None:
        self.board, self.judge, self.objective = judge.board, judge, objective
        self.horizon, self.actions = len(self.board.edges), 3 * len(self.board.edges)
        self.reward_name, self.reward_description = judge.name, judge.description
        self.judges = [judge, *objective.judges]
        self.best_revised = bool(objective.wanted.any())
        declared = [each.capabilities for each in self.judges]
        self.capabilities = replace(
            judge.capabilities,
            paid=any(each.paid for each in declared),
            releases_interpreter=all(each.releases_interpreter for each in declared),
        )
        self._endpoints, self._pairs = self.board.graph.endpoints(), self.board.graph.pairs()

    @property
    def identity(self) -> Record:
        graph = {key: self.board.identity[key] for key in ("vertices", "edges")}
        return {"board": graph, "reward": self.judge.identity, "objective": self.objective.identity}

    def initial(self, count: int) -> np.ndarray:
        return np.zeros((count, self.horizon), dtype=np.int8)

    def legal(self, states: np.ndarray) -> np.ndarray:
        return (states == 0).repeat(3, axis=1)

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        after = states.copy()
        after[np.arange(len(states)), actions // 3] = actions % 3 + GRAY
        return after

    def neighbors(self, state: np.ndarray) -> np.ndarray:
        """[2E, E]: the designs that differ from a finished one on one edge."""
        changes = np.eye(self.horizon, dtype=np.int8)
        return (state - GRAY + np.vstack([changes, 2 * changes])) % 3 + GRAY

    def offspring(
        self,
        parents: np.ndarray,
        measured: list[Record],
        mates: np.ndarray | None,
        generator: np.random.Generator,
    ) -> np.ndarray:
        couplings = [
            revised(
                COUPLINGS[parent],
                self._endpoints,
                self._matrix(found.get("correlations", 0)),
                self.objective.wanted,
                generator,
            )
            for parent, found in zip(parents, measured, strict=True)
        ]
        return _COLORS[np.array(couplings) + 1]

    def fingerprints(self, states: np.ndarray) -> np.ndarray:
        couplings = COUPLINGS[states]
        return np.hstack(
            [couplings >= 0, couplings > 0, couplings < 0, couplings <= 0], dtype=np.float32
        )

    def _matrix(self, pairs: list[float] | float) -> np.ndarray:
        matrix = np.eye(self.board.vertices)
        matrix[self._pairs] = matrix[self._pairs[::-1]] = pairs
        return matrix

    def key(self, states: np.ndarray) -> np.ndarray:
        return hash_rows(states)

    def niche(self, states: np.ndarray) -> np.ndarray:
        """The number of bonds. Random designs seldom have many, or few."""
        return np.count_nonzero(COUPLINGS[states], axis=1)

    def observe(self, states: np.ndarray) -> Observation:
        """Loops and their frustration. Signs and names of spins show only where they matter."""
        couplings = COUPLINGS[states]
        agreements = _agreements(self.board.vertices, self._endpoints, couplings)
        free, loops = states == 0, agreements * couplings
        edges = [free, states == GRAY, free * agreements, abs(agreements), loops > 0]
        whole = [(loops > 0).any(axis=1), abs(loops).sum(axis=1) / 2, free.mean(axis=1)]
        nodes = np.stack(whole, axis=1)[:, None].repeat(self.board.vertices, axis=1)
        spins = np.ones((self.board.vertices, 1))
        if not self.objective.symmetric:
            hints = self.objective.wanted[self._endpoints[:, 0], self._endpoints[:, 1]]
            edges += [couplings, couplings * hints, np.broadcast_to(hints, states.shape)]
            spins = np.eye(self.board.vertices)
        nodes = np.concatenate([np.tile(spins, (len(states), 1, 1)), nodes], 2, dtype=np.float32)
        return Observation(nodes, np.stack(edges, axis=2, dtype=np.float32), self._endpoints, 0, 3)

    def measure(self, states: np.ndarray) -> list[Record]:
        found = correlations_of(self.judge, states)
        values, others = self.objective.values(states, found)
        matrices = {"correlations": found, **others}
        return [
            {"value": float(value)}
            | {name: m[n][self._pairs].round(_DECIMALS).tolist() for name, m in matrices.items()}
            if np.isfinite(value)
            else {"failure": "the objective is not a finite number"}
            for n, value in enumerate(values)
        ]

    def describe(self, state: np.ndarray, measured: Record) -> Record:
        record = {
            "name": "".join(LETTERS[color] for color in state),
            "state": format_states(state[None])[0],
            "couplings": COUPLINGS[state].tolist(),
            "value": measured["value"],
        }
        for name in sorted(measured.keys() - {"value"}):
            record[name] = self._matrix(measured[name]).tolist()
        bonds = np.array(record["correlations"])[self._endpoints[:, 0], self._endpoints[:, 1]]
        return record | {"energy": float(bonds @ COUPLINGS[state])}

    def family(self, state: np.ndarray, measured: Record) -> Hashable:
        """Many designs have the same correlations, but for signs and order if those don't count."""
        found = np.round(measured["correlations"], 3) + 0.0
        return (np.sort(abs(found)) if self.objective.symmetric else found).tobytes()

    def optimum(self) -> float | None:
        return self.objective.optimum(self.judge)


@kernel()
def _agreements(vertices: int, endpoints: np.ndarray, couplings: np.ndarray) -> np.ndarray:
    """[N, E]: the product of each edge's two spins, if a spanning forest of `couplings` [N, E]
    has its way. It is 0 in that forest, and between its trees."""
    found = np.zeros_like(couplings)
    for problem, coupling in enumerate(couplings):
        labels, signs = np.arange(vertices), np.ones(vertices, dtype=np.int8)
        outside = np.ones(len(endpoints), dtype=np.bool_)
        for edge, (first, second) in enumerate(endpoints):
            if coupling[edge] and labels[first] != labels[second]:
                joined = labels == labels[second]
                signs[joined] *= -coupling[edge] * signs[first] * signs[second]
                labels[joined], outside[edge] = labels[first], False
        for edge, (first, second) in enumerate(endpoints):
            if outside[edge] and labels[first] == labels[second]:
                found[problem, edge] = signs[first] * signs[second]
    return found
