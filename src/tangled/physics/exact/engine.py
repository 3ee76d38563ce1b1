"""Exact anneals of any Ising problems, on ever finer levels until those agree.

A finer level has shorter steps and takes smaller shortcuts, so the changes between levels show
both. That is an estimate of the error, and no proof.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from tangled.core.errors import TangledError, memory_size
from tangled.core.workers import slices
from tangled.physics.course import Scale, require_few_steps
from tangled.physics.exact.energies import LEAST_SPINS
from tangled.physics.exact.runs import Batch, Ending
from tangled.physics.exact.splittings import (
    BRIEF_RADIANS,
    OMELYAN,
    STRANG,
    Level,
    second_order_level,
    stages_for,
)
from tangled.physics.exact.starts import start_of
from tangled.physics.ising import Ising, spins_of
from tangled.physics.schedule import Schedule
from tangled.physics.simulator import Recall

MOST_SPINS, _MOST_GPU_SPINS = 28, 32
LOOSE = 2e-3  # from this tolerance upward, steps of the second order come first
_BYTES_PER_AMPLITUDE = 24  # as a state goes from single to double precision
_BATCH_AMPLITUDES, _GPU_BATCH_AMPLITUDES = 2**16, 2**27
_STAGE_SECONDS, _AMPLITUDE_SECONDS = 2e-7, 5e-11  # the second for each spin, in single precision
# How many times an error may exceed the last change of the extrapolated answer, the change before
# that, and the extrapolation itself. The first one has only a factor on itself, and a floor.
_MARGINS = {STRANG: (2.0, 0.5, 0.1), OMELYAN: (1.0, 0.0, 1.2)}
_FIRST_MARGINS = {STRANG: (5.0, 0.03), OMELYAN: (2.0, 0.0)}


def levels(loosest: float) -> Iterator[Level]:
    """For a caller who may be content with an error of `loosest`."""
    if loosest >= LOOSE:
        yield from map(second_order_level, (3, 4, 5, 7, 9, 12))
    for step in count():
        parts = round(3 * 1.33**step)
        yield Level(OMELYAN, parts, 3e-5 * (3 / parts) ** 3.5)


class Estimate(NamedTuple):
    """The best answer so far for some problems, which count as one for its errors."""

    moments: np.ndarray  # [B, n + 1, n + 1], as in `Observed`
    chances: np.ndarray  # as in `Ending`
    errors: np.ndarray  # [n + 1]: of each row of their mean, summed without signs

    def is_within(self, tolerance: float) -> bool:
        """A score is the difference of two rows, in any gauge."""
        return 2 * self.errors.max() <= tolerance

    def whole_chances(self) -> np.ndarray:
        """[B, 2^n] of all `configurations`."""
        chances = self.chances.clip(0).astype(float)
        if chances.shape[1] < 2 ** (len(self.errors) - 1):
            chances = np.hstack([chances, chances[:, ::-1]])
        return chances / chances.sum(axis=1, keepdims=True)

    def samples(self, reads: int, generator: np.random.Generator) -> np.ndarray:
        """int8 [reads, n] of its first problem. A group is drawn first, to save memory."""
        spins, chances = len(self.errors) - 1, self.chances[0].clip(0, out=self.chances[0])
        groups = chances.reshape(-1, min(len(chances), 2**16))
        weights = groups.sum(axis=1, dtype=float)
        numbers = [np.zeros(0, dtype=int)]
        for group, drawn in enumerate(generator.multinomial(reads, weights / weights.sum())):
            if drawn:
                own = groups[group].astype(float)
                numbers.append(
                    group * len(own) + generator.choice(len(own), drawn, p=own / own.sum())
                )
        found = spins_of(generator.permutation(np.concatenate(numbers)), spins)
        halved = len(chances) < 2**spins
        return found * generator.choice(np.array([1, -1][: 1 + halved], np.int8), (reads, 1))


class _Extrapolation:
    """Richardson's, from each two levels of one splitting to steps of no length."""

    def __init__(self) -> None:
        self._last: tuple[Level, Ending] | None = None
        self._answer: tuple[np.ndarray, np.ndarray] | None = None  # moments, and their last change

    def add(self, level: Level, fine: Ending) -> Estimate:
        last, self._last, splitting = self._last, (level, fine), level.splitting
        if last is None or last[0].splitting != splitting:
            self._answer = None
            return Estimate(
                fine.moments.copy(), fine.chances, _unchecked_errors(level, fine.moments)
            )
        weight = 1 / ((level.parts / last[0].parts) ** splitting.order - 1)
        for new, old in zip(fine, last[1], strict=True):  # in place, since chances can be gigabytes
            old -= new
            old *= -weight
            old += new
        best = last[1]
        own = _change(best.moments, fine.moments)
        if self._answer is None:
            factor, floor = _FIRST_MARGINS[splitting]
            change, errors = own, factor * own + floor
        else:
            change = _change(best.moments, self._answer[0])
            errors = (np.array([change, self._answer[1], own]).T * _MARGINS[splitting]).max(axis=1)
        self._answer = best.moments, change
        return Estimate(best.moments.clip(-1, 1), best.chances, errors + level.slack)


def _unchecked_errors(level: Level, moments: np.ndarray) -> np.ndarray:
    """Infinite, unless fine steps end in one configuration. An integrator's errors add
    excitations, so they change such a result only at the second order."""
    doubt = np.where(moments == 0, 0, 1 - abs(moments))  # even problems have no magnetization
    doubt[:, :-1, :-1] = 1 - abs(moments[:, :-1, :-1])
    errors = 2.5 * doubt.sum(axis=2).max(axis=0) + level.slack
    certain = level.splitting is OMELYAN and errors.max() < 2 * level.slack
    return errors if certain else errors + np.inf


def _change(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    return abs((new - old).mean(axis=0)).sum(axis=1)


@dataclass(frozen=True)
class Engine:
    """Anneals along one schedule, in one time, on one device."""

    schedule: Schedule
    anneal_ns: float
    device: str = "cpu"

    def check(self, spins: int, is_even: bool = True) -> None:
        most = (MOST_SPINS if self.device == "cpu" else _MOST_GPU_SPINS) - (not is_even)
        if spins > most:
            size = memory_size(_BYTES_PER_AMPLITUDE << (int(spins) - is_even))
            kind = "" if is_even else " with fields or a starting state"
            raise TangledError(
                f"exact simulation of {spins} coupled spins would need {size} of memory, and the "
                f"limit is {most} spins{kind}: use an approximation, such as "
                "tensor, learned, sa or ground"
            )

    def each(
        self, problems: Sequence[Ising], tolerance: float, with_chances: bool = False
    ) -> list[Estimate]:
        """Each connected problem alone. Like ones run side by side, which changes no answer."""
        groups: dict[tuple[Scale, bool], list[int]] = {}
        for place, problem in enumerate(problems):
            self.check(problem.spins, problem.is_even)
            groups.setdefault((Scale.of([problem]), problem.start is None), []).append(place)
        found: dict[int, Estimate] = {}
        for places in groups.values():
            pools = [[problems[place]] for place in places]
            found |= dict(zip(places, self.pooled(pools, tolerance, with_chances), strict=True))
        return [found[place] for place in range(len(problems))]

    def pooled(
        self, pools: Sequence[Sequence[Ising]], tolerance: float, with_chances: bool
    ) -> Iterator[Estimate]:
        """Problems of one size and kind. Only the mean of each pool is within the tolerance."""
        scale = Scale.of([problem for pool in pools for problem in pool])
        room = _BATCH_AMPLITUDES if self.device == "cpu" else _GPU_BATCH_AMPLITUDES
        for some in slices(len(pools), max(1, (room >> scale.spins) // len(pools[0]))):
            yield from self._within(pools[some], scale, tolerance, with_chances)

    def once(self, problem: Ising, level: Level) -> np.ndarray:
        """The moments [n + 1, n + 1] on one level alone, with no check of their error."""
        self.check(problem.spins, problem.is_even)
        return self._run([problem], Scale.of([problem]), level, False).moments[0]

    def refinements(self, problem: Ising, loosest: float, recall: Recall) -> Iterator[Estimate]:
        """Ever better answers, without end. Each run goes through `recall`."""
        self.check(problem.spins, problem.is_even)
        extrapolation, size = _Extrapolation(), problem.spins + 1
        for level in levels(loosest):
            name = f"order {level.splitting.order} in {level.parts} parts"
            moments = np.array(recall(name, partial(self.once, problem, level)))
            found = extrapolation.add(level, Ending(moments.reshape(1, size, size), np.empty(0)))
            if np.isfinite(found.errors).all():
                yield found

    def seconds(self, scale: Scale, tolerance: float) -> float:
        """About how long one core takes for one problem."""
        s, field, bond = self.schedule.points.T
        radians = (
            2 * np.pi * self.anneal_ns * np.trapezoid(np.hypot(field, scale.strength * bond), s)
        )
        require_few_steps(radians / 10)  # so that no time is promised for what cannot be done
        spins = max(scale.spins + scale.has_fields, LEAST_SPINS)
        stage = _AMPLITUDE_SECONDS * spins * 2**spins * (1.3 if spins > 22 else 1)
        if tolerance < LOOSE:  # half of these stages are in double precision
            stages, stage = 2.5 * max(1e-4 / tolerance, 1) ** 0.3, 1.5 * stage
        else:
            stages = 0.75 * (0.01 / tolerance) ** 0.25
        # A short anneal has no shortcuts, and needs more levels.
        return float(stages * np.hypot(radians, 3 * BRIEF_RADIANS) * (stage + _STAGE_SECONDS))

    def _within(
        self, pools: Sequence[Sequence[Ising]], scale: Scale, tolerance: float, with_chances: bool
    ) -> list[Estimate]:
        waiting = {place: _Extrapolation() for place in range(len(pools))}
        found, ladder = dict[int, Estimate](), levels(tolerance)
        while waiting:
            level, problems = next(ladder), [each for place in waiting for each in pools[place]]
            ending = self._run(problems, scale, level, with_chances)
            ends = np.cumsum([0, *(len(pools[place]) for place in waiting)])
            for place, own in zip([*waiting], map(slice, ends, ends[1:]), strict=True):
                found[place] = waiting[place].add(level, Ending(*(each[own] for each in ending)))
                del (waiting if found[place].is_within(tolerance) else found)[place]
        return [found[place] for place in range(len(pools))]

    def _run(
        self, problems: Sequence[Ising], scale: Scale, level: Level, with_chances: bool
    ) -> Ending:
        batch, has_start = Batch(problems, self.device), problems[0].start is not None
        stages = stages_for(self.schedule, self.anneal_ns, scale, level, has_start)
        start = None if stages.is_eased else start_of(problems, batch.energies, self.schedule)
        return batch.run(stages, start, with_chances)
