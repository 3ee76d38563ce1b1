"""Ways to split a step into turns by the bonds and turns by the field, and the stages they give."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tangled.physics.course import Course, Scale
from tangled.physics.schedule import Schedule


class Splitting(NamedTuple):
    """Its shares are palindromes that sum to 1, and the bonds' come first and last."""

    order: int
    bond_shares: tuple[float, ...]
    field_shares: tuple[float, ...]
    # Of the fastest single flip in a step, at each of `_FIELD_RATIOS`. Steps must not resonate with
    # the flips that H drives: pairs in a strong field, and one in a weak one. They are shortest
    # where the spins order, since most of the error arises there.
    radians: tuple[float, ...]


_FIELD_RATIOS = 0.001, 0.015, 0.07, 0.15, 0.4, 1.0, 2.5, 6.0  # of the field to a spin's bonds
STRANG = Splitting(2, (0.5, 0.5), (1.0,), (2.2, 2.2, 1.75, 1.5, 1.25, 1.1, 1.11, 1.11))

# From Omelyan, Mryglod and Folk, Computer Physics Communications 151, 272 (2003).
_OUTER = 0.08398315262876693, 0.6822365335719091
_INNER = 0.2539785108410595, -0.03230286765269967
OMELYAN = Splitting(
    4,
    (*_OUTER, 0.5 - sum(_OUTER), 0.5 - sum(_OUTER), *_OUTER[::-1]),
    (*_INNER, 1 - 2 * sum(_INNER), *_INNER[::-1]),
    (4.5, 3.2, 1.7, 1.5, 1.0, 1.0, 1.25, 1.6),
)

_FEWEST_PARTS = 3
BRIEF_RADIANS, _SLOW_RADIANS = 700, 400  # of the fastest flip in all, and of one for each bond
_NEAR_RESONANCE = 2.2  # times Strang's radians
_STRANG_ERROR = 0.04  # what its longest steps typically leave in an influence
_ROUNDING = 1e-7  # of an amplitude, in one stage of single precision
_ORDERED = 0.25  # below this ratio of the field to the bonds, few configurations may hold the state


class Level(NamedTuple):
    """How one run integrates."""

    splitting: Splitting
    parts: int  # it takes so many steps where the longest would take `_FEWEST_PARTS`
    slack: float  # about what each shortcut at the start or the end may change in an influence


def second_order_level(parts: int) -> Level:
    return Level(STRANG, parts, 0.045 / parts**2)


class Stages(NamedTuple):
    """Each turns all spins by the bonds, and then by the field."""

    bond_angles: np.ndarray  # [K]
    field_angles: np.ndarray  # [K]
    grid: np.ndarray  # [steps + 1]: the steps' boundaries in s
    closing_angles: np.ndarray  # [steps]: the bonds' turn that completes each step
    single: int  # so many of the first stages may be taken in single precision
    is_eased: bool  # they start from spins along the field, and turn the bonds on


@lru_cache(maxsize=128)
def stages_for(
    schedule: Schedule, anneal_ns: float, scale: Scale, level: Level, has_start: bool
) -> Stages:
    course = Course.of(schedule, anneal_ns, scale)
    if has_start or not course.starts_strong:
        return stages_along(course, level, course)
    return stages_along(course.eased_in(level.slack), level, course)


def stages_along(course: Course, level: Level, whole: Course) -> Stages:
    """`course` is `whole`, but for its start."""
    radians, evenness = (np.interp(course.s, whole.s, each) for each in _step_sizes(whole, level))
    grid, count = course.grid(radians, level.parts), len(level.splitting.field_shares)
    even = np.interp(grid[:-1], course.s, evenness)[:, None]

    def clock(own: tuple[float, ...], equal: list[float]) -> np.ndarray:
        """Each part of H runs on a clock of its own, and is integrated exactly."""
        shares = (1 - even) * np.array([0, *own]) + even * np.array([0, *equal]) / count
        return grid[:-1, None] + np.diff(grid)[:, None] * np.cumsum(shares, axis=1)

    field, bond = course.angles(
        clock(level.splitting.field_shares, [1] * count),
        clock(level.splitting.bond_shares, [0.5, *[1] * (count - 1), 0.5]),
    )
    # A step's last turn by the bonds merges with the next one's first. The final one changes no
    # probability.
    bond[1:, 0] += bond[:-1, -1]
    spread = count * np.append(np.interp(grid, course.s, course.ratios) < _ORDERED, True).argmax()
    single = _single_precision(course.scale.spins, level.slack, int(spread))
    return Stages(
        bond[:, :-1].ravel(), field.ravel(), grid, bond[:, -1], single, course is not whole
    )


def _step_sizes(course: Course, level: Level) -> tuple[np.ndarray, np.ndarray]:
    """A step's radians [K], and how far its shares go toward equal ones [K], from 0 to 1.

    As the field fades, less is at stake. Where that is below the level's slack, a step becomes
    equal steps of the second order. Those grow until they would resonate, and beyond that once
    the field has almost no angle left. H itself is never changed, so this holds for any couplings.
    """
    splitting, at_stake, (spins, strength, _) = level.splitting, course.at_stake, course.scale
    fastest, length = course.fastest, course.length
    # A brief anneal is sudden throughout, and costs little.
    brevity = max(BRIEF_RADIANS / max(length, 30), 1)
    fineness, slack = brevity * level.parts / _FEWEST_PARTS, level.slack / brevity**3
    longest, strang = (
        np.interp(np.log(course.ratios), np.log(_FIELD_RATIOS), each.radians)
        for each in (splitting, STRANG)
    )

    def second_order(error: float) -> np.ndarray:
        return strang * np.minimum((error / at_stake) ** 0.5, _NEAR_RESONANCE)

    # Resonant steps mix a configuration with its excitations, which a slow anneal leaves few of.
    angle = slack / spins * np.clip(length / strength / _SLOW_RADIANS, 1.5, 5)
    left = np.maximum.accumulate(course.field[::-1])[::-1] * course.still_to_come(course.field)
    equal = np.maximum(second_order(slack), fastest * angle**2 / (left + 1e-100))
    # Each point has its forerunner's, so that no step grows before the field has gone.
    equal = len(splitting.field_shares) * np.append(0, equal[:-1].clip(max=1e9))
    own = np.maximum(longest, second_order(_STRANG_ERROR)) if splitting is STRANG else longest
    return np.maximum(own / fineness, equal), np.minimum(equal / longest, 1) ** 2


def _single_precision(spins: int, slack: float, spread: int) -> int:
    """Rounding errors add up at random, and mostly cancel in the first `spread` stages."""
    allowed = (slack / spins / _ROUNDING) ** 2
    return int(min(max(allowed, min(spread, allowed * 2 ** (spins / 2))), 1e9))
