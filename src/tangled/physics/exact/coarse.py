"""Exact simulation to a loose tolerance: second-order steps, on grids that check each other.

Each level of refinement has shorter steps, starts earlier in the anneal, and shortens its end less.
So the change between levels shows all three errors, and resonances too.
"""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import pairwise

import networkx as nx
import numpy as np

from tangled.core.errors import TangledError
from tangled.core.progress import progress
from tangled.core.workers import slices, spare_cores
from tangled.physics.exact import split_steps
from tangled.physics.exact.evolution import broken_bonds
from tangled.physics.exact.split_steps import COLUMNS, LANE_SPINS, LANES, Diagonal
from tangled.physics.schedule import Schedule, integral
from tangled.physics.simulator import Part, Refinement, configurations

_REFINEMENT = 1.3
_RADIANS = 2.2  # of the fastest flip in a step of the first level; a field flips spins in pairs
_LEAST_STEPS, _MOST_STEPS = 32, 2_000_000
# The start: the anneal is skipped while the field is so many times the bonds, and while their ratio
# changes so little in a radian. The bonds are then turned on smoothly, over so many radians.
_STRONG_FIELD, _SLOW_CHANGE, _RAMP_RADIANS = 1.2, 0.01, 24.0
# The end: below this ratio, the field only mixes configurations of one energy. Weaker bonds keep
# the others apart just as well, and take fewer steps.
_WEAK_FIELD = 0.015
# Two grids can agree by luck, so no error is stated below this, which falls with each level.
_LEAST_ERROR = 0.0025
_ROUNDING: dict[type, float] = {np.float32: 1e-4, np.float64: 1e-7}  # of one vertex's influence
_WORK_PER_CALL, _LEAST_SHARED_SPINS = 2**29, 19


def can_start(schedule: Schedule, degree: float) -> bool:
    """Whether turning the bonds on smoothly gives the ground state of H(0)."""
    _, field, bond = schedule.points[0]
    return bool(field >= _STRONG_FIELD * degree * bond)


@dataclass(frozen=True)
class Grids:
    """One anneal of one part, at any level of refinement."""

    part: Part
    schedule: Schedule
    anneal_ns: float
    dtype: type

    def at_level(self, level: int) -> np.ndarray:
        """The correlations [n, n] on one grid."""
        spins, places, diagonal = self._layout
        degree, bonds = self.part.degree, len(self.part.bonds)
        steps = _steps(self.schedule, self.anneal_ns, spins, degree, bonds, level, self.dtype)
        return _anneal(spins, diagonal, *steps)[places[:, None], places]

    @cached_property
    def _layout(self) -> tuple[int, np.ndarray, Diagonal]:
        """How many spins the state has, and where each of the part's stands among them."""
        members, bonds, couplings = self.part
        spins = max(len(members), split_steps.LEAST_SPINS)  # uncoupled spins fill up a small part
        # Neighbors share the lanes, so that few other spins decide their phases.
        places = np.argsort([0, *(new for _, new in nx.bfs_edges(nx.Graph(bonds.tolist()), 0))])
        return spins, places, _diagonal(spins, places[bonds], couplings)


def extrapolated(levels: Iterable[np.ndarray], dtype: type) -> Iterator[Refinement]:
    """From the correlations at each level, ever better ones.

    Absolute changes make the errors hold in any gauge.
    """
    earlier = None
    for number, (coarse, fine) in enumerate(pairwise(levels)):
        best = richardson(coarse, fine)
        change = abs(best - (fine if earlier is None else earlier)).sum(axis=1)
        least = _LEAST_ERROR / _REFINEMENT ** (2 * number) + _ROUNDING[dtype]
        yield Refinement(best.clip(-1, 1), change + least)
        earlier = best


def richardson(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """The results of two neighboring levels, extrapolated to steps of no length."""
    return fine + (fine - coarse) / (_REFINEMENT**2 - 1)


def _diagonal(spins: int, bonds: np.ndarray, couplings: np.ndarray) -> Diagonal:
    """Entry k of a step's table is the phase of k broken bonds."""
    bonds, row_spins = np.sort(bonds, axis=1), spins - LANE_SPINS
    touching = bonds[:, 0] < LANE_SPINS
    rows = broken_bonds(row_spins, bonds[~touching] - LANE_SPINS, couplings[~touching])
    # The lanes' bonds make a small problem of their own, whose last spin stays up.
    near = np.union1d(bonds[touching], [*range(LANE_SPINS), spins - 1])
    levels = broken_bonds(len(near), np.searchsorted(near, bonds[touching]), couplings[touching])
    as_bytes = levels.view(f"V{2 * LANES}")
    _, firsts, patterns = np.unique(as_bytes, return_index=True, return_inverse=True)
    shape = [2 if spin in near else 1 for spin in reversed(range(LANE_SPINS, spins - 1))]
    spread = np.broadcast_to(patterns.astype(np.uint16).reshape(shape), [2] * (row_spins - 1))
    return Diagonal(rows, spread.flatten(), levels.reshape(-1, LANES)[firsts])


@lru_cache(maxsize=64)
def _steps(
    schedule: Schedule,
    anneal_ns: float,
    spins: int,
    degree: int,
    bonds: int,
    level: int,
    dtype: type,
) -> tuple[np.ndarray, np.ndarray]:
    """Each step's phases [steps, bonds + 1, 2] and tangent [steps]."""
    field_angles, bond_angles = step_angles(schedule, anneal_ns, degree, level, _WEAK_FIELD)
    # The turns leave out their cosines, so each of an amplitude's two phases brings half of them.
    sizes = np.cos(field_angles)[:, None] ** (spins / 2)
    phases = sizes * np.exp(-2j * bond_angles[:, None] * np.arange(bonds + 1))
    return np.stack([phases.real, phases.imag], axis=2).astype(dtype), np.tan(field_angles).astype(
        dtype
    )


def step_angles(
    schedule: Schedule, anneal_ns: float, degree: float, level: int, weak_field: float
) -> tuple[np.ndarray, np.ndarray]:
    """How far each step turns a spin by the field, and by one bond before that: [steps] each.

    The end is shortened where the field is below `weak_field` times a spin's bonds.
    """
    fineness = _REFINEMENT**level
    knots, rates = schedule.points[:, 0], np.pi * anneal_ns * schedule.points[:, 1:].T
    s = np.union1d(knots, np.linspace(0, 1, 2001))
    field, bond = (np.interp(s, knots, rate) for rate in rates)  # radians per unit of s
    ratio = degree * bond / (field + 1e-300)
    with np.errstate(over="ignore"):
        sudden = abs(np.diff(ratio)) > _SLOW_CHANGE / fineness * 2 * field[1:] * np.diff(s)
    first = np.append(sudden | (ratio[1:] > 1 / (_STRONG_FIELD * fineness**0.5)), True).argmax()
    ramp = _RAMP_RADIANS * fineness**0.5 / (2 * field[: first + 1].min())
    s = np.append(np.linspace(s[first] - ramp, s[first], 200, endpoint=False), s[first:])
    field, bond = (np.interp(s, knots, rate) for rate in rates)  # before 0, they stay as at 0
    ramped = ((s - s[0]) / ramp).clip(0, 1)
    bond *= ramped - np.sin(2 * np.pi * ramped) / (2 * np.pi)

    strongest_later = np.maximum.accumulate((field / (degree * bond + 1e-200))[::-1])[::-1]
    share = np.minimum(1, strongest_later * fineness**2 / weak_field) ** 0.6
    density = 2 * np.hypot(2 * field, degree * bond) / _RADIANS + _LEAST_STEPS * (s >= 0)
    counts = integral(s - s[0], fineness * density * (share + 1e-9), s - s[0])
    if counts[-1] > _MOST_STEPS:
        raise TangledError(
            f"an anneal of {anneal_ns:g} ns needs over {_MOST_STEPS:,} steps: shorten it, and "
            "check that the schedule is in GHz"
        )
    s = s - s[0]
    grid = np.interp(np.linspace(0, counts[-1], int(counts[-1]) + 2), counts, s)
    middles = np.append(0, (grid[1:] + grid[:-1]) / 2)
    return np.diff(integral(s, field, grid)), np.diff(integral(s, bond * share, middles))


def _anneal(spins: int, diagonal: Diagonal, phases: np.ndarray, tangents: np.ndarray) -> np.ndarray:
    """The final correlations, from spins that all point along the field."""
    psi = split_steps.empty_state(spins, tangents.dtype.type)
    psi[:, :-COLUMNS, 0] = 2 ** ((1 - spins) / 2)
    pieces = slices(len(tangents), max(1, _WORK_PER_CALL >> spins))  # so that Ctrl-C is heard
    threads = min(spare_cores(), psi.shape[1] // COLUMNS - 1) if spins >= _LEAST_SHARED_SPINS else 1
    with progress(f"Simulating {spins} spins" if pieces[1:] else "", len(tangents)) as advance:
        for piece in pieces:
            evolve = split_steps.evolve if threads == 1 else partial(_evolve_together, threads)
            evolve(psi, tuple(diagonal), phases[piece], tangents[piece])
            advance(piece.stop - piece.start)
    return _measure(psi[:, :-COLUMNS], spins)


def _evolve_together(
    threads: int, psi: np.ndarray, diagonal: tuple, phases: np.ndarray, tangents: np.ndarray
) -> None:
    """The same arithmetic as on one thread, with each pass shared out."""
    barrier = threading.Barrier(threads)

    def work(part: int) -> None:
        for own, tangent in zip(phases, tangents, strict=True):
            split_steps.step_blocks(psi, diagonal, own, tangent, part, threads)
            barrier.wait()
            split_steps.step_across(psi, tangent, part, threads)
            barrier.wait()

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))


def _measure(psi: np.ndarray, spins: int) -> np.ndarray:
    """<Z_i Z_j> as [spins, spins]. The chances form a matrix, with half of the spins a side."""
    low = (spins - 1) // 2
    chances = np.einsum("brpl,brpl->brl", psi, psi).reshape(-1, 2**low)
    first, second = _signs(low), _signs(spins - low)[: len(chances)]  # the last spin is up
    across = second.T @ (chances @ first.astype(psi.dtype))
    within = [
        (signs.T * chances.sum(axis=axis, dtype=np.float64)) @ signs
        for axis, signs in enumerate((first, second))
    ]
    sums = np.hstack([within[0], across.T]), np.hstack([across, within[1]])
    return np.vstack(sums) / within[0][0, 0]


@cache
def _signs(spins: int) -> np.ndarray:
    return configurations(spins).astype(np.float64)
