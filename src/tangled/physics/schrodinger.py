"""Exact simulation of the anneal, by splitting the Hamiltonian into its X and ZZ parts."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar

import numpy as np

from tangled.core.errors import TangledError, memory_size, require_number
from tangled.core.progress import progress
from tangled.core.workers import spans
from tangled.physics import evolution
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import Correlations, Graph, component_labels

MOST_SPINS = 24
_BYTES_PER_AMPLITUDE = 42
_MOST_STEPS = 2_000_000
_MOST_POWER_STEPS = 100_000
_WORK_PER_CALL = 2**28  # amplitudes times stages: about a second, so that Ctrl-C is heard

# The fourth-order splitting S6 of Blanes and Moan (2002). Both lists are palindromes.
_OUTER = [0.0792036964311957, 0.353172906049774, -0.0420650803577195]
_INNER = [0.209515106613362, -0.143851773179818]
_ZZ_SHARES = np.array([*_OUTER, 1 - 2 * sum(_OUTER), *_OUTER[::-1]])
_X_SHARES = np.array([*_INNER, 0.5 - sum(_INNER), 0.5 - sum(_INNER), *_INNER[::-1]])

_RADIANS_PER_STEP = 4.0  # of the fastest single flip; at 2 pi, steps would resonate with it
_LEAST_FIELD_ANGLE = 3e-4  # where the field has all but vanished, a step spans this much of it
_LEAST_STEPS = 24
_REFINEMENT = 1.4


@dataclass(frozen=True)
class Schrodinger:
    """Integrates from the ground state of H(0), on finer grids until two of them agree."""

    name: ClassVar[str] = "schrodinger"
    short_name: ClassVar[str] = "SE"
    description: ClassVar[str] = "exact simulation of the quantum anneal, not hardware"
    replicates: ClassVar[int] = 1

    anneal_ns: float
    schedule: Schedule = field(default_factory=default_schedule)
    tolerance: float = 1e-4

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)
        if not 1e-8 <= self.tolerance <= 1e-4:
            raise TangledError(f"tolerance must be from 1e-8 to 1e-4, not {self.tolerance!r}")

    def check(self, graph: Graph) -> None:
        _require_room(graph.vertices)

    def shard_size(self, graph: Graph) -> int:
        return int(np.clip(2**19 / self.anneal_ns * 0.5**graph.vertices, 1, 64))

    def simulate(self, graph: Graph, couplings: np.ndarray) -> Correlations:
        endpoints = graph.endpoints()
        labels = component_labels(graph.vertices, endpoints, couplings)
        _require_room(max((np.bincount(label).max() for label in labels), default=0))
        matrices = np.tile(np.eye(graph.vertices), (len(couplings), 1, 1))
        for matrix, label, coupling in zip(matrices, labels, couplings, strict=True):
            for root in np.flatnonzero(np.bincount(label) > 1):
                members = np.flatnonzero(label == root)
                inside = (coupling != 0) & (label[endpoints[:, 0]] == root)
                bonds = np.searchsorted(members, endpoints[inside])
                matrix[members[:, None], members] = self._converge(bonds, coupling[inside])
        return Correlations(matrices[:, None], self.tolerance)

    def _converge(self, bonds: np.ndarray, couplings: np.ndarray) -> np.ndarray:
        """The correlations of one connected component, from bonds [E, 2] and couplings [E]."""
        degrees = np.bincount(bonds.ravel())
        size, degree = len(degrees), int(degrees.max())
        spins = max(size, evolution.LEAST_SPINS)  # uncoupled spins fill up a small component
        levels = evolution.broken_bonds(spins, bonds, couplings)
        start = _starting_state(spins, levels, self.schedule, self.tolerance / 1000)

        def run(refinement: int) -> np.ndarray:
            stages = _stages(self.schedule, self.anneal_ns, spins, degree, refinement)
            return _anneal(start, spins, levels, stages)[:size, :size]

        coarse, refinement = run(0), 1
        while True:
            fine = run(refinement)
            # A score is a difference of two row sums, so each may use half of the tolerance.
            change = max(abs(fine - coarse).max(), abs((fine - coarse).sum(axis=1)).max())
            if change <= self.tolerance / 2:
                return fine
            coarse, refinement = fine, refinement + 1


def _require_room(spins: int) -> None:
    if spins > MOST_SPINS:
        raise TangledError(
            f"exact simulation of {spins} coupled spins would need "
            f"{memory_size(_BYTES_PER_AMPLITUDE << (int(spins) - 1))} of memory, and the limit is "
            f"{MOST_SPINS} spins: use the classical approximations sa or ground"
        )


def _starting_state(spins: int, levels: np.ndarray, schedule: Schedule, goal: float) -> np.ndarray:
    """The ground state of H(0). Shifted, -H has no negative entry, so power iteration finds it."""
    _, a, b = schedule.points[0]
    diagonal = 2 + 2 * b / a * (levels.max() - levels)
    vector, spare = np.full(len(levels), len(levels) ** -0.5), np.empty(len(levels))
    for _ in range(_MOST_POWER_STEPS):
        moved = evolution.power_step(spins, diagonal, vector, spare)
        vector, spare = spare, vector
        if moved < goal:
            return vector
    raise TangledError("H(0) has no clear ground state: use a schedule that starts with a larger A")


def _anneal(
    start: np.ndarray, spins: int, levels: np.ndarray, stages: tuple[np.ndarray, ...]
) -> np.ndarray:
    memory = np.zeros(2 * len(start) + evolution.LANES)
    aligned = memory[-memory.ctypes.data % 64 // 8 :]  # a row's parts each fill one cache line
    psi = aligned[: 2 * len(start)].reshape(-1, 2, evolution.LANES)
    psi[:, 0] = start.reshape(-1, evolution.LANES)
    pieces = spans(len(stages[0]), _WORK_PER_CALL // len(start))
    with progress(f"Simulating {spins} spins" if len(pieces) > 1 else "", len(pieces)) as advance:
        for piece in pieces:
            evolution.evolve(psi, spins, levels, *(s[piece.start : piece.stop] for s in stages))
            advance(1)
    return evolution.measure(psi, spins)


@lru_cache(maxsize=64)
def _stages(
    schedule: Schedule, anneal_ns: float, spins: int, degree: int, refinement: int
) -> tuple[np.ndarray, ...]:
    """The tangents, scales and phase steps that `evolution.evolve` takes."""
    s = schedule.points[:, 0]
    field_rate, bond_rate = np.pi * anneal_ns * schedule.points[:, 1:].T  # radians per unit of s
    grid = _time_grid(s, field_rate, degree * bond_rate, refinement)
    if len(grid) > _MOST_STEPS:
        raise TangledError(
            f"an anneal of {anneal_ns:g} ns needs over {_MOST_STEPS:,} steps: shorten it, and "
            "check that the schedule is in GHz"
        )

    def angles(rate: np.ndarray, shares: np.ndarray) -> np.ndarray:
        # Each part of H runs on a clock of its own, and is integrated exactly: [steps, shares].
        clock = grid[:-1, None] + np.diff(grid)[:, None] * np.append(0, np.cumsum(shares))
        return np.diff(_integral(s, rate, clock), axis=1)

    x_angles, zz_angles = angles(field_rate, _X_SHARES).ravel(), angles(bond_rate, _ZZ_SHARES)
    # A step's last ZZ stage merges with the next one's first. The final one changes no probability.
    zz_angles[1:, 0] += zz_angles[:-1, -1]
    return np.tan(x_angles), np.cos(x_angles) ** spins, np.exp(-2j * zz_angles[:, :-1].ravel())


def _time_grid(
    s: np.ndarray, field_rate: np.ndarray, bond_rate: np.ndarray, refinement: int
) -> np.ndarray:
    """Step boundaries in s, dense where a spin flip is fast and the field still acts."""
    fine = np.union1d(s, np.linspace(0, 1, 1001))
    field_rate, bond_rate = np.interp(fine, s, field_rate), np.interp(fine, s, bond_rate)
    density = 2 * np.hypot(field_rate, bond_rate) / _RADIANS_PER_STEP
    density = np.minimum(density, field_rate / _LEAST_FIELD_ANGLE) + _LEAST_STEPS
    counts = _integral(fine, density, fine) * _REFINEMENT**refinement
    steps = int(min(counts[-1], _MOST_STEPS)) + 1
    return np.interp(np.linspace(0, counts[-1], steps + 1), counts, fine)


def _integral(s: np.ndarray, values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The integral from 0 to each of `ends` of the broken line through (s, values)."""
    at_points = np.append(0, np.cumsum(np.diff(s) * (values[1:] + values[:-1]) / 2))
    left = np.clip(np.searchsorted(s, ends) - 1, 0, len(s) - 1)
    return at_points[left] + (ends - s[left]) * (values[left] + np.interp(ends, s, values)) / 2
