"""One run of a batch of problems: from their start, through some stages, to what is measured."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple, Protocol

import numpy as np

from tangled.core.progress import progress
from tangled.core.workers import slices
from tangled.physics.exact.cpu_states import CpuStates
from tangled.physics.exact.energies import Energies, signs
from tangled.physics.exact.splittings import Stages
from tangled.physics.ising import Ising

_WORK_PER_CALL = 2**29  # amplitudes times stages: about a second, so that Ctrl-C is heard
_LEAST_SINGLE_STAGES = 100
_LEAST_GPU_AMPLITUDES = 2**18
_TIGHT_AMPLITUDES = 2**27
_gpu = threading.Lock()  # one batch may fill its memory
_MEASURED_AT_ONCE = 2**21  # amplitudes


class States(Protocol):
    """A batch of state vectors, on some device. `CpuStates` describes the methods."""

    def to_double_precision(self) -> None: ...

    def evolve(self, stages: np.ndarray) -> None: ...

    def amplitudes(self, blocks: slice) -> tuple[np.ndarray, np.ndarray]: ...


class Ending(NamedTuple):
    """What a run measures."""

    moments: np.ndarray  # [B, n + 1, n + 1], as in `Observed`
    chances: np.ndarray  # float32 [B, 2^k] of the `configurations`, or [B, 0] if none are kept


class Batch:
    """Problems of one size, which take the same stages.

    Where they are even, k is n - 1, and a configuration's chance also counts its mirror image.
    """

    def __init__(self, problems: Sequence[Ising], device: str = "cpu") -> None:
        self.energies, self._device = Energies.of(problems), device
        # A GPU would spend a small batch's time on starting its kernels. `cpu:0` is torch's CPU.
        worth_a_gpu = np.prod(self.energies.shape) >= _LEAST_GPU_AMPLITUDES
        self._on_torch = device == "cpu:0" or (device != "cpu" and worth_a_gpu)
        self._spins, self._is_even = problems[0].spins, all(each.is_even for each in problems)

    def started(self, start: np.ndarray | None, dtype: type) -> States:
        """From amplitudes in the shape of the `energies`, or else from spins along the field."""
        start = np.array(2 ** ((1 - self.energies.spins) / 2)) if start is None else start
        if not self._on_torch:
            return CpuStates(self.energies, start, dtype)
        from tangled.physics.exact.torch_states import TorchStates

        return TorchStates(self.energies, start, dtype, self._device)

    def run(self, stages: Stages, start: np.ndarray | None, with_chances: bool) -> Ending:
        single = stages.single if stages.single >= _LEAST_SINGLE_STAGES else 0
        is_tight = with_chances and np.prod(self.energies.shape) >= _TIGHT_AMPLITUDES
        if is_tight and single < len(stages.field_angles):
            single = 0  # both precisions would not fit beside an earlier run's chances
        with _gpu if self._on_torch else nullcontext():
            states = self.started(start, np.float32 if single else np.float64)
            self.evolve(states, stages, slice(single))
            if single and single < len(stages.field_angles):
                states.to_double_precision()
            self.evolve(states, stages, slice(single, None))
            return self.measure(states, with_chances)

    def evolve(self, states: States, stages: Stages, some: slice = slice(None)) -> None:
        angles, spins = stages.field_angles[some], self.energies.spins
        tangents, cosines = np.tan(angles), np.cos(angles) ** (spins - (not self._is_even))
        rows = np.column_stack(
            [stages.bond_angles[some], tangents, tangents * self._is_even, cosines]
        )
        pieces = slices(len(rows), max(1, _WORK_PER_CALL // int(np.prod(self.energies.shape))))
        with progress(
            f"Simulating {self._spins} spins" if pieces[1:] else "", len(rows)
        ) as advance:
            for piece in pieces:
                states.evolve(rows[piece])
                advance(piece.stop - piece.start)

    def measure(self, states: States, with_chances: bool) -> Ending:
        """The chances form a matrix, with a block's spins on one side and its own on the other."""
        count, blocks, rows, lanes = self.energies.shape
        low, width = (rows * lanes).bit_length() - 1, self.energies.spins
        inner, outer = signs(low), signs(width - low)[:blocks]
        sums, by_place = np.zeros((count, width, width)), np.zeros((count, rows * lanes))
        kept = np.empty((count, blocks * with_chances, rows * lanes), dtype=np.float32)
        for some in slices(blocks, max(1, _MEASURED_AT_ONCE // (count * rows * lanes))):
            real, imaginary = states.amplitudes(some)
            chances = (real**2 + imaginary**2).reshape(count, -1, rows * lanes).astype(float)
            sums[:, low:, low:] += outer[some].T * chances.sum(axis=2)[:, None] @ outer[some]
            sums[:, low:, :low] += outer[some].T @ (chances @ inner)
            by_place += chances.sum(axis=1)
            if with_chances:
                kept[:, some] = chances
        sums[:, :low, :low], sums[:, :low, low:] = (
            inner.T * by_place[:, None] @ inner,
            sums[:, low:, :low].mT,
        )
        places, totals = np.array([*range(self._spins), width - 1]), sums[:, :1, :1]
        moments = sums[:, places[:, None], places] / totals
        if self._is_even:
            moments[:, -1, :-1] = moments[:, :-1, -1] = 0
        kept /= totals
        if with_chances and width > self._spins + 1:
            kept = kept.reshape(count, -1, 2**self._spins).sum(axis=1)  # less the filling spins
        return Ending(moments, kept.reshape(count, kept[0].size))
