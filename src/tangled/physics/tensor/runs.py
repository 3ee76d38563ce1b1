"""One anneal of one connected problem at one bond dimension, which survives a kill."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tangled.core.progress import progress
from tangled.core.threads import one_thread
from tangled.core.workers import spare_cores
from tangled.physics.course import Course, Scale
from tangled.physics.ising import Ising
from tangled.physics.schedule import Schedule
from tangled.physics.tensor import states
from tangled.physics.tensor.line import Links, links_of
from tangled.physics.tensor.tdvp import Sweeper
from tangled.store import cache
from tangled.store.files import DamagedFile, load_arrays, save_arrays

# Of the fastest flip in a sweep. Pairs of flips resonate at pi, and in a faded field one at 2 pi.
_RADIANS, _FADED_RADIANS = 2.8, 5.0
_FADED = 0.03  # as a ratio of the field to a spin's bonds
_KRYLOV_ERROR = 1e-6  # it adds up over all sites and sweeps: 1e-4 would double the error of c20
_MOST_SHORTCUT = 5e-3  # what the end's shortcuts may change, as a share of the correlations
_RELAXING_SWEEPS = 8
_SECONDS_BETWEEN_SAVES = 20.0


class _State(NamedTuple):
    """All that a run needs to go on."""

    sites: list[np.ndarray]
    is_mirrored: bool = False
    sweeps: int = 0
    crowding: float = 0.0  # the most that `states.resized` has seen before the field faded


@dataclass(frozen=True)
class Run:
    """Of a `line` of three or more spins, in their order."""

    line: Ising
    schedule: Schedule
    anneal_ns: float
    bond: int
    fineness: float = 1.0  # its steps are so many times shorter, and its shortcuts smaller
    device: str = "cpu"

    def final_state(self) -> tuple[list[np.ndarray], float]:
        """As `states.in_z` gives it, with any fields' spin last; and its crowding."""
        start = None if self.line.start is None else self.line.start.tolist()
        work = {"tensor": self.line.matrix.tolist(), "start": start, "bond": self.bond}
        work |= {"schedule": self.schedule.digest, "anneal_ns": self.anneal_ns, "by": self.fineness}
        with cache.unfinished_work(work) as folder, one_thread("tensor"):
            assert folder
            state = self._finished(folder / "tensor.safetensors")
            sites = states.mirror_image(state.sites) if state.is_mirrored else state.sites
            return states.in_z(sites), state.crowding

    def _finished(self, checkpoint: Path) -> _State:
        state, saved = _restored(checkpoint) or self._started(), time.monotonic()
        label = f"Simulating {self.line.spins} spins at bond {self.bond}"
        error = _KRYLOV_ERROR * min(1.6 / self.fineness, 1) ** 3  # more sweeps add more of it
        between = int(np.clip(self._strong_sweeps // 12, 2, 8))
        with (
            progress(label, 1) as advance,
            ThreadPoolExecutor(1) if spare_cores() > 1 else nullcontext() as helper,
        ):
            shown = 0.0
            while state.sweeps < len(angles := self.angles(state.crowding)):
                end = self._strong_sweeps if state.sweeps < self._strong_sweeps else len(angles)
                some = angles[state.sweeps : min(state.sweeps + between, end)]
                sweeper = Sweeper(state.sites, self._links(state.is_mirrored), self.device, helper)
                for number, (field, bond) in enumerate(some.tolist(), state.sweeps + 1):
                    sweeper.advance((field, bond), error)
                    advance(max(number / len(angles) - shown, 0))
                    shown = max(shown, number / len(angles))
                state = self._resized(state, sweeper.sites, len(some))
                if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                    saved = time.monotonic()
                    _save(checkpoint, state)
        return state

    def _resized(self, before: _State, sites: list[np.ndarray], sweeps: int) -> _State:
        """A weight far below those that other cuts must drop is not worth its room."""
        cutoff = max(0.01 / self.bond**3, 1e-11, before.crowding / (30 * self._width * len(sites)))
        sites, crowding = states.resized(sites, self._width, cutoff)
        crowding = max(before.crowding, crowding * (before.sweeps < self._strong_sweeps))
        is_mirrored = before.is_mirrored == bool(sweeps % 2)
        return _State(sites, is_mirrored, before.sweeps + sweeps, crowding)

    def _started(self) -> _State:
        sites = states.widened(states.product_state(self.line), self._width)
        if self.line.start is not None or self._is_eased:
            return _State(sites)
        sweeper = Sweeper(sites, self._links(False), self.device, None)
        for _ in range(_RELAXING_SWEEPS):
            sweeper.relax((1.0, self.schedule.points[0, 2] / self.schedule.points[0, 1]), 1e-6)
        return _State(sweeper.sites)

    @property
    def _width(self) -> int:
        return width_of(self.line, self.bond)

    @cached_property
    def _forward_links(self) -> list[Links]:
        return links_of(self.line)

    def _links(self, is_mirrored: bool) -> list[Links]:
        links = self._forward_links
        return [own.mirrored() for own in links[::-1]] if is_mirrored else links

    @cached_property
    def _whole(self) -> Course:
        return Course.of(self.schedule, self.anneal_ns, Scale.of([self.line]))

    @property
    def _is_eased(self) -> bool:
        return self.line.start is None and self._whole.starts_strong

    @cached_property
    def _courses(self) -> tuple[Course, Course]:
        """Up to where the field has faded for good, and from there."""
        slack = slack_of(self.bond, self.fineness)
        course = self._whole.eased_in(slack) if self._is_eased else self._whole
        return course.split(np.flatnonzero(course.ratios > _FADED).max(initial=0) + 1)

    @cached_property
    def _fineness(self) -> float:
        """A brief anneal takes more sweeps at a larger bond, so that their error shows too."""
        return max(_RADIANS * 6 * self.bond**0.5 / self._courses[0].length, 1) * self.fineness

    @cached_property
    def _strong_angles(self) -> np.ndarray:
        return _sweep_angles(self._courses[0], _RADIANS / self._fineness)

    @property
    def _strong_sweeps(self) -> int:
        return len(self._strong_angles)

    def angles(self, crowding: float) -> np.ndarray:
        """[sweeps, 2]: of the field and the bonds. Shortcuts stay below the truncation."""
        share = float(np.clip(crowding / 6, 2e-3 / self.bond / self.fineness, _MOST_SHORTCUT))
        end = self._courses[1].until(10 * share, share)
        if self.line.has_only_signs:
            end = end.weakened(share)
        return np.vstack([self._strong_angles, _sweep_angles(end, _FADED_RADIANS / self._fineness)])


def width_of(problem: Ising, bond: int) -> int:
    """States of each parity. With fields, the state and its mirror image each need a bond."""
    return bond // 2 if problem.is_even else bond


def slack_of(bond: int, fineness: float) -> float:
    """About what a run's late start can change in a score. Two runs may agree on that by luck."""
    return 1 / (bond * fineness**2)


def _sweep_angles(course: Course, radians: float) -> np.ndarray:
    if len(course.s) < 2:
        return np.empty((0, 2))
    grid = course.grid(radians, 1)
    return np.stack(course.angles(grid, grid), axis=1)


def _save(path: Path, state: _State) -> None:
    arrays = {f"{n:06}": np.stack([x.real, x.imag]) for n, x in enumerate(state.sites)}
    with suppress(OSError):  # a cache that is full or read-only costs time, not the result
        save_arrays(path, "tensor", dict(zip(state._fields[1:], state[1:], strict=True)), arrays)


def _restored(path: Path) -> _State | None:
    try:
        record, arrays = load_arrays(path, "tensor")
    except (OSError, DamagedFile):
        return None
    sites = [arrays[name][0] + 1j * arrays[name][1] for name in sorted(arrays)]
    return _State(sites, *(record[name] for name in _State._fields[1:]))
