"""The course of one anneal: how fast the field and the bonds turn a spin, and where steps fall.

Every method that integrates in time takes its steps from here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import i0

from tangled.core.errors import TangledError
from tangled.physics.ising import Ising
from tangled.physics.schedule import Schedule, integral

_MOST_STEPS = 2_000_000
_POINTS = 2001  # at which rates that are no straight lines are sampled
_STRONG_FIELD = 0.8  # while a spin's bonds are below this share of the field, the gap stays open
_FREQUENCIES = np.array([0.45, 0.6, 0.8, 1, 1.3])  # of pairs of flips, over that of a free pair
_CHANGE = 3.0  # a change of the rates counts as so many times its square root
_FADED = 1e-4  # of its greatest, a field has no say at the end
# What an excited amplitude and a shifted phase do to an influence, for each spin. Like all such
# factors here, they are estimates that tests/physics/test_engine.py puts to the test.
_KINKS, _SHIFT = 0.1, 0.4
_CORNER = 2e-3  # steps end where a rate's slope changes by this share of the fastest rate's square


class Scale(NamedTuple):
    """All that the steps need to know of a problem."""

    spins: int
    strength: float  # as of `Ising`
    has_fields: bool

    @classmethod
    def of(cls, problems: Sequence[Ising]) -> "Scale":
        """The strength is rounded up a little, so that like problems share their steps."""
        strength = max(1e-3, *(each.strength for each in problems))
        strength = 3 * 2 ** (np.ceil(8 * np.log2(strength / 3)) / 8)
        has_fields = any(each.fields.any() for each in problems)
        return cls(problems[0].spins, float(strength), has_fields)


@dataclass(frozen=True, eq=False)
class Course:
    """H = -field sum X + bond (sum J Z Z + sum h Z), in radians for each unit of s."""

    s: np.ndarray  # [K]: straight lines join these points
    field: np.ndarray  # [K]
    bond: np.ndarray  # [K]
    scale: Scale

    @classmethod
    def of(cls, schedule: Schedule, anneal_ns: float, scale: Scale) -> "Course":
        s = np.union1d(schedule.points[:, 0], np.linspace(0, 1, _POINTS))
        s = s[np.diff(s, prepend=-1) > 1e-12]
        field, bond = (np.pi * anneal_ns * each for each in schedule.at(s))
        return cls(s, field, bond, scale)

    @property
    def starts_strong(self) -> bool:
        """Whether turning the bonds on smoothly gives the ground state of H(0)."""
        return bool(self.scale.strength * self.bond[0] < _STRONG_FIELD * self.field[0])

    @property
    def ratios(self) -> np.ndarray:
        """[K]: of the field to a spin's bonds."""
        return (self.field + 1e-100) / (self.scale.strength * self.bond + 1e-100)

    @cached_property
    def excited(self) -> np.ndarray:
        """[K]: about how far all that has happened so far can change an influence, or infinity.

        While the field is strong, the state follows it, but for what the course's kinks excite.
        """
        strong = np.append(self.ratios * _STRONG_FIELD > 1, False).argmin()
        clock = integral(self.s, 4 * self.field, self.s[:strong])  # the phase of a pair of flips
        kinks = np.diff(np.diff(1 / self.ratios[:strong]) / np.diff(clock), prepend=0)
        # A field flips single spins, at half the frequency.
        rates = np.outer([1, 0.5][: 1 + self.scale.has_fields], _FREQUENCIES).reshape(-1, 1)
        sums = abs(np.cumsum(kinks * np.exp(1j * rates * clock[:-1]) / rates, axis=1)).max(axis=0)
        found = np.full(len(self.s), np.inf)
        found[:strong] = np.maximum.accumulate(np.append(0, sums))[:strong]
        return found * self.scale.spins * _KINKS

    @property
    def at_stake(self) -> np.ndarray:
        """[K]: about how far an influence can change if fast flips are wrong from here on.

        A weak field acts on those only by how suddenly it changes, and by shifting their levels.
        """
        bond = self.scale.strength * self.bond + 1e-100
        slopes = np.append(abs(np.diff(self.ratios)) / np.diff(self.s) / bond[1:], self.ratios[-1])
        sudden = np.maximum.accumulate(slopes[::-1])[::-1]
        shifts = self.still_to_come(self.field * self.ratios)
        return self.scale.spins * np.maximum(sudden, _SHIFT * shifts) + 1e-100

    def still_to_come(self, rate: np.ndarray) -> np.ndarray:
        """[K]: the integral of `rate` [K] from each point to the end."""
        return integral(-self.s[::-1], rate[::-1], -self.s)

    @property
    def fastest(self) -> np.ndarray:
        """[K]: the rate of the fastest single flip."""
        return 2 * np.hypot(self.field, self.scale.strength * self.bond)

    @property
    def length(self) -> float:
        """The radians of that flip in all."""
        return float(self.still_to_come(self.fastest)[0])

    def until(self, angle: float, kick: float) -> "Course":
        """Up to where the field has only `angle` left, and its sudden end excites only `kick`."""
        left = self.still_to_come(self.field)
        acting = np.flatnonzero((left > angle) | (np.minimum(left, self.ratios) > kick))
        kept = slice(acting.max(initial=0) + 2)
        return Course(self.s[kept], self.field[kept], self.bond[kept], self.scale)

    def split(self, point: int) -> tuple["Course", "Course"]:
        """Up to that point, and from it."""
        first, second = (
            Course(self.s[kept], self.field[kept], self.bond[kept], self.scale)
            for kept in (slice(point + 1), slice(point, None))
        )
        return first, second

    def weakened(self, share: float) -> "Course":
        """For couplings that are signs: with weaker bonds, once the field is far below them.

        A flip then costs nothing or far more than the field, as before. The field still turns free
        spins as far, and what it does at the second order changes correlations by about `share`.
        """
        ratios = np.maximum.accumulate(self.ratios[::-1])[::-1]
        faded = (ratios**2 < share / 10) & (ratios * self.still_to_come(self.field) < 10 * share)
        if not faded.any() or not self.field[first := faded.argmax()]:
            return self
        ratio = ratios[first] * (self.field / self.field[first]).clip(1e-30, 1) ** 0.3
        bond = np.minimum(self.bond, self.field / ratio / self.scale.strength)
        return Course(self.s, self.field, np.append(self.bond[:first], bond[first:]), self.scale)

    def eased_in(self, slack: float) -> "Course":
        """If it `starts_strong`: a course from spins along the field, which joins this one late.

        The bonds are turned on with a Kaiser window, which excites the least in a given time. That,
        and what is skipped, each change an influence by about `slack` at most.
        """
        join = np.append(self.excited > slack, True).argmax() - 1
        bonds, clock = 1 / self.ratios[: join + 1].min(), integral(self.s, 4 * self.field, self.s)
        depth = 1.35 * np.log(np.e**3 + self.scale.spins * bonds / slack)
        gap = (1 - bonds) / (2 if self.scale.has_fields else 1)
        shares = np.linspace(0, 1, _POINTS)
        phases = clock[join] - (1 - shares) * 2 * depth / gap
        ramp = np.interp(phases, clock, self.s) + phases.clip(max=0) / (4 * self.field[0])
        turned_on = integral(shares, i0(2 * depth * (shares - shares**2) ** 0.5), shares)
        s = np.union1d(ramp, self.s[self.s > ramp[0]])
        s = s[np.diff(s, prepend=-np.inf) > 1e-12]
        field, bond = (np.interp(s, self.s, rate) for rate in (self.field, self.bond))
        return Course(s, field, bond * np.interp(s, ramp, turned_on / turned_on[-1]), self.scale)

    def grid(self, radians: np.ndarray | float, multiple: int) -> np.ndarray:
        """Steps' boundaries in s, where a step has `radians` [K] of the fastest flip.

        Steps are shorter where the rates change fast, and they end at the schedule's corners.
        Between two corners, their number is a `multiple`.
        """
        rates, widths = 2 * np.array([self.field, self.scale.strength * self.bond]), np.diff(self.s)
        slopes, fastest = np.diff(rates) / widths, self.fastest
        fastest = np.hypot((fastest[1:] + fastest[:-1]) / 2, _CHANGE * np.hypot(*slopes) ** 0.5)
        radians = np.broadcast_to(radians, len(self.s))
        density = fastest / np.minimum(radians[1:], radians[:-1]) + 1e-6
        counts = np.append(0, np.cumsum(density * widths))
        require_few_steps(counts[-1])
        bends = np.hypot(*np.diff(slopes)) > _CORNER * np.maximum(fastest[1:], fastest[:-1]) ** 2
        ends = counts[np.flatnonzero([True, *bends, True])]
        pieces = [
            np.linspace(a, b, multiple * math.ceil((b - a) / multiple), endpoint=False)
            for a, b in pairwise(ends)
        ]
        # The last steps are not stretched to fit, since extrapolation needs their exact length.
        if len(pieces[-1]) > multiple and self.field[-1] < _FADED * self.field.max():
            pieces[-1] = np.arange(*ends[-2:])
        return np.interp(np.concatenate([*pieces, ends[-1:]]), counts, self.s)

    def angles(self, field_times: np.ndarray, bond_times: np.ndarray) -> tuple[np.ndarray, ...]:
        """How far each turns a spin between its own times [..., T + 1]: [..., T] each."""
        pairs = (self.field, field_times), (self.bond, bond_times)
        return tuple(np.diff(integral(self.s, rate, times)) for rate, times in pairs)


def require_few_steps(count: float) -> None:
    if count > _MOST_STEPS:
        raise TangledError(
            f"this anneal needs over {_MOST_STEPS:,} steps: shorten it, weaken its couplings, and "
            "check that the schedule is in GHz"
        )
