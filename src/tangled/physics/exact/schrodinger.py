"""Exact simulation of the anneal, by splitting the Hamiltonian into its X and ZZ parts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, duration, memory_size, require_number
from tangled.core.kernels import aligned_zeros
from tangled.core.progress import announce, progress
from tangled.physics.exact import coarse, evolution
from tangled.physics.schedule import Schedule, default_schedule, integral
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Part,
    Recall,
    Refinement,
    Signs,
    Simulator,
    as_signs,
    component_labels,
    coupled_parts,
)

MOST_SPINS = 28
_MOST_FOURTH_ORDER_SPINS = 24  # those steps take twice the memory
WORK_PER_SECOND = 2 * 10**6  # amplitudes times nanoseconds of the anneal
_LEAST_AMPLITUDES = 64  # a smaller problem costs no less
_DEFAULT_TOLERANCE, _MOST_TOLERANCE = 1e-4, 0.05
_LEAST_COARSE_TOLERANCE, _COARSE_LEVELS, _COARSE_GAIN = 2e-3, 6, 18
_MOST_LEVELS, _ANNOUNCED_SECONDS = 30, 20
_BYTES_PER_AMPLITUDE = 26
_MOST_STEPS = 2_000_000
_MOST_POWER_STEPS = 100_000
_WORK_PER_CALL = 2**28  # amplitudes times stages: about a second, so that Ctrl-C is heard

# A fourth-order splitting in five stages, from Omelyan, Mryglod and Folk (2003). Both lists are
# palindromes that sum to 1.
_OUTER = [0.08398315262876693, 0.6822365335719091]
_INNER = [0.2539785108410595, -0.03230286765269967]
_ZZ_SHARES = np.array([*_OUTER, 0.5 - sum(_OUTER), 0.5 - sum(_OUTER), *_OUTER[::-1]])
_X_SHARES = np.array([*_INNER, 1 - 2 * sum(_INNER), *_INNER[::-1]])

# The first grid: radians of the fastest single flip in a step, by the ratio of field to bonds.
# Steps must not resonate with the flips that H drives: pairs in a strong field, one in a weak one.
_FIELD_RATIOS = [0.001, 0.05, 0.15, 0.4, 2.5, 6.0]
_RADIANS_PER_STEP = [4.5, 3.1, 3.0, 1.85, 1.55, 2.4]
_RAMP_RADIANS = 26  # steps grow gently from half their size, since a sudden start excites the state
_LEAST_FIELD_ANGLE = 1e-4  # where the field has all but vanished, a step spans this much of it
_LEAST_STEPS = 24
_REFINEMENT = 1.3
_SNAPSHOT_REFINEMENT = 4  # finer than a score needs, since one grid has no check of its own

# While the field is stronger than the bonds, the state is spread out and rounding errors cancel:
# this many stages in single precision, which is twice as fast, move a score by about 1e-5.
_MOST_SINGLE_PRECISION_STAGES = 8000


class _Stages(NamedTuple):
    """The first three are what `evolution.evolve` takes, each [stages]."""

    tangents: np.ndarray
    scales: np.ndarray
    phase_steps: np.ndarray
    closing_steps: np.ndarray  # [steps]: the phase step that completes each whole step
    grid: np.ndarray  # [steps + 1]: the steps' boundaries in s
    strong_field: int  # how many stages pass before the bonds outweigh the field


@dataclass(frozen=True)
class Schrodinger(Simulator):
    """Integrates from the ground state of H(0), on finer grids until two of them agree.

    A loose tolerance, or a part of over 24 spins, takes the steps of coarse.py.
    """

    name: ClassVar[str] = "schrodinger"
    short_name: ClassVar[str] = "SE"
    description: ClassVar[str] = "exact simulation of the quantum anneal, not hardware"

    anneal_ns: float
    schedule: Schedule = field(default_factory=default_schedule)
    tolerance: float = _DEFAULT_TOLERANCE

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)
        if not 1e-8 <= self.tolerance <= _MOST_TOLERANCE:
            raise TangledError(f"tolerance must be from 1e-8 to 0.05, not {self.tolerance!r}")

    def check(self, graph: Graph) -> None:
        _require_room(graph.vertices)

    def capabilities(self, graph: Graph) -> Capabilities:
        spins = min(graph.vertices, MOST_SPINS)
        return replace(
            SIMULATED,
            refinable=True,
            seconds_per_state=self._seconds(spins, self.tolerance),
            coarse_seconds=self._seconds(spins, _MOST_TOLERANCE),
            shard_size=int(np.clip(2**19 / self.anneal_ns * 0.5**graph.vertices, 1, 64)),
        )

    def _seconds(self, spins: int, tolerance: float) -> float:
        slowdown = np.clip((spins / 16) ** 4, 1, 4)  # as the state outgrows the caches
        seconds = slowdown * max(2**spins, _LEAST_AMPLITUDES) * self.anneal_ns / WORK_PER_SECOND
        return float(seconds / (_COARSE_GAIN if tolerance >= _LEAST_COARSE_TOLERANCE else 1))

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        labels = component_labels(graph.vertices, graph.endpoints(), couplings)
        _require_room(max((np.bincount(label).max() for label in labels), default=0))
        matrices = np.tile(np.eye(graph.vertices), (len(couplings), 1, 1))
        errors = np.full(len(couplings), min(self.tolerance, _DEFAULT_TOLERANCE))
        for row, coupling in enumerate(couplings):
            for part in coupled_parts(graph, coupling):
                *_, found = self._refinements(part, _compute, self.tolerance)
                matrices[row, part.members[:, None], part.members] = found.correlations
                errors[row] = max(errors[row], found.score_error)
        return Correlations(matrices[:, None], errors)

    def refinements(self, part: Part, recall: Recall) -> Iterator[Refinement]:
        _require_room(len(part.members))
        return self._refinements(part, recall, _MOST_TOLERANCE)

    def _refinements(self, part: Part, recall: Recall, first_wanted: float) -> Iterator[Refinement]:
        """Coarse answers come first only if an error of `first_wanted` may be good enough."""
        spins, goal = len(part.members), self.tolerance
        large, startable = (
            spins > _MOST_FOURTH_ORDER_SPINS,
            coarse.can_start(self.schedule, part.degree),
        )
        if large and not startable:
            raise TangledError(
                f"above {_MOST_FOURTH_ORDER_SPINS} spins, the anneal must start with a field that "
                "outweighs each spin's bonds: use a schedule that starts with a larger A"
            )

        def step(name: str, tolerance: float, work: Callable[[], np.ndarray]) -> np.ndarray:
            def announced() -> np.ndarray:
                seconds = self._seconds(spins, tolerance)
                if seconds > _ANNOUNCED_SECONDS and name in first:
                    # This refuses too many steps, before a time is promised for them.
                    _stages(self.schedule, self.anneal_ns, spins, part.degree, 0)
                    announce(
                        f"{spins} spins, to within {tolerance:g}, take about {duration(seconds)}"
                    )
                return work()

            return recall(name, announced)

        dtype = np.float64 if large and goal < _LEAST_COARSE_TOLERANCE else np.float32
        names = [
            f"level {n} in {dtype.__name__}"
            for n in range(_MOST_LEVELS if large else _COARSE_LEVELS)
        ]
        first = names[0], "fourth order"
        if startable and (large or first_wanted >= _LEAST_COARSE_TOLERANCE):
            run = coarse.Grids(part, self.schedule, self.anneal_ns, dtype).at_level
            levels = (step(name, first_wanted, partial(run, n)) for n, name in enumerate(names))
            for found in coarse.extrapolated(levels, dtype):
                yield found
                if found.score_error <= goal:
                    return
        if large:
            raise TangledError(f"{spins} spins did not converge to {goal:g}: loosen the tolerance")
        exact = replace(self, tolerance=min(goal, _DEFAULT_TOLERANCE))
        work = partial(exact._converge, part.bonds, part.couplings)
        matrix = step("fourth order", exact.tolerance, work)
        yield Refinement(matrix, np.full(spins, exact.tolerance / 2))

    def snapshots(
        self, graph: Graph, coupling: np.ndarray, count: int
    ) -> Iterator[tuple[float, np.ndarray]]:
        """s and the state at about `count` even times, from the start to the end of one anneal.

        A state is complex [2^V], where bit k of an entry's number is set if spin k points down.
        """
        bonds, couplings = graph.endpoints()[coupling != 0], as_signs(coupling[coupling != 0])
        spins, degree = (
            max(graph.vertices, evolution.LEAST_SPINS),
            np.bincount(bonds.ravel(), None, 1).max(),
        )
        levels = evolution.broken_bonds(spins, bonds, couplings)
        stages = _stages(self.schedule, self.anneal_ns, spins, int(degree), _SNAPSHOT_REFINEMENT)
        psi = _aligned_rows(len(levels), np.float64)
        start = _starting_state(spins, levels, self.schedule, self.tolerance / 1000)
        psi[:, 0] = start.reshape(-1, evolution.LANES)
        stops = np.interp(np.linspace(0, 1, count), stages.grid, np.arange(len(stages.grid)))
        for first, last in pairwise([0, *np.unique(stops.round().astype(int))]):
            some = slice(first * len(_X_SHARES), last * len(_X_SHARES))
            evolution.evolve(psi, spins, levels, *(part[some] for part in stages[:3]))
            half = (psi[:, 0] + 1j * psi[:, 1]).ravel()
            half *= stages.closing_steps[last - 1] ** levels if last else 1
            state = np.append(half, half[::-1])[: 2**graph.vertices]  # less the filling spins
            yield float(stages.grid[last]), state / np.linalg.norm(state)

    def _converge(self, bonds: np.ndarray, couplings: Signs) -> np.ndarray:
        """The correlations of one connected component, from bonds [E, 2] and couplings [E]."""
        degrees = np.bincount(bonds.ravel())
        size, degree = len(degrees), int(degrees.max())
        spins = max(size, evolution.LEAST_SPINS)  # uncoupled spins fill up a small component
        levels = evolution.broken_bonds(spins, bonds, couplings)
        start = _starting_state(spins, levels, self.schedule, self.tolerance / 1000)

        def run(refinement: int) -> np.ndarray:
            stages = _stages(self.schedule, self.anneal_ns, spins, degree, refinement)
            single = min(stages.strong_field, _MOST_SINGLE_PRECISION_STAGES)
            if self.tolerance < _DEFAULT_TOLERANCE or refinement > 3:
                single = 0
            return _anneal(start, spins, levels, stages, single)[:size, :size]

        rough, refinement = run(0), 1
        # An anneal that ends in one configuration needs no second grid: an integrator's errors
        # add excitations, and they change such a result only at second order.
        if (1 - abs(rough)).sum(axis=1).max() <= self.tolerance / 5:
            return rough
        while True:
            fine = run(refinement)
            # At fourth order the finer grid's error is about half of the change. A score takes
            # two rows, and absolute values make the bound hold in every gauge.
            if abs(fine - rough).sum(axis=1).max() <= 0.8 * self.tolerance:
                return fine
            rough, refinement = fine, refinement + 1


def _compute(name: str, work: Callable[[], np.ndarray]) -> np.ndarray:
    return work()


def _require_room(spins: int) -> None:
    if spins > MOST_SPINS:
        raise TangledError(
            f"exact simulation of {spins} coupled spins would need "
            f"{memory_size(_BYTES_PER_AMPLITUDE << (int(spins) - 1))} of memory, and the limit is "
            f"{MOST_SPINS} spins: use an approximation: tensor, surrogate, sa or ground"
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
    start: np.ndarray, spins: int, levels: np.ndarray, stages: _Stages, single: int
) -> np.ndarray:
    """The final correlations, with the first `single` stages in single precision."""
    psi = _aligned_rows(len(start), np.float32 if single else np.float64)
    psi[:, 0] = start.reshape(-1, evolution.LANES)
    count, stride = len(stages.tangents), _WORK_PER_CALL // len(start)
    cuts = sorted({*range(0, count, stride), single, count})
    with progress(f"Simulating {spins} spins" if count > stride else "", count) as advance:
        for first, last in pairwise(cuts):
            if first == single > 0:
                rough, psi = psi, _aligned_rows(len(start), np.float64)
                psi[:] = rough
            evolution.evolve(psi, spins, levels, *(part[first:last] for part in stages[:3]))
            advance(last - first)
    return evolution.measure(psi, spins)


def _aligned_rows(amplitudes: int, dtype: type) -> np.ndarray:
    """Zeros [rows, 2, 8]."""
    return aligned_zeros((amplitudes // evolution.LANES, 2, evolution.LANES), dtype)


@lru_cache(maxsize=64)
def _stages(
    schedule: Schedule, anneal_ns: float, spins: int, degree: int, refinement: int
) -> _Stages:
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
        return np.diff(integral(s, rate, clock), axis=1)

    x_angles, zz_angles = angles(field_rate, _X_SHARES).ravel(), angles(bond_rate, _ZZ_SHARES)
    # A step's last ZZ stage merges with the next one's first. The final one changes no probability.
    zz_angles[1:, 0] += zz_angles[:-1, -1]
    weak = np.append(np.interp(grid[1:], s, field_rate - degree * bond_rate) < 0, True)
    return _Stages(
        tangents=np.tan(x_angles),
        scales=np.cos(x_angles) ** spins,
        phase_steps=np.exp(-2j * zz_angles[:, :-1].ravel()),
        closing_steps=np.exp(-2j * zz_angles[:, -1]),
        grid=grid,
        strong_field=int(weak.argmax()) * len(_X_SHARES),
    )


def _time_grid(
    s: np.ndarray, field_rate: np.ndarray, bond_rate: np.ndarray, refinement: int
) -> np.ndarray:
    """Step boundaries in s, dense where a spin flip is fast and the field still acts."""
    fine = np.union1d(s, np.linspace(0, 1, 1001))
    field_rate, bond_rate = np.interp(fine, s, field_rate), np.interp(fine, s, bond_rate)
    with np.errstate(divide="ignore"):
        log_ratio = np.log(field_rate) - np.log(bond_rate + 1e-300)
    radians = np.interp(log_ratio, np.log(_FIELD_RATIOS), _RADIANS_PER_STEP)
    density = 2 * np.hypot(field_rate, bond_rate) / radians
    density *= 1 + np.exp(-((integral(fine, 2 * field_rate, fine) / _RAMP_RADIANS) ** 2))
    density = np.minimum(density, field_rate / _LEAST_FIELD_ANGLE) + _LEAST_STEPS
    counts = integral(fine, density, fine) * _REFINEMENT**refinement
    steps = int(min(counts[-1], _MOST_STEPS)) + 1
    return np.interp(np.linspace(0, counts[-1], steps + 1), counts, fine)
