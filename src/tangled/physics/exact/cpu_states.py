"""A batch of state vectors in the processor's memory."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tangled.core.kernels import aligned_zeros
from tangled.core.workers import spare_cores
from tangled.physics.exact import split_steps
from tangled.physics.exact.energies import Energies
from tangled.physics.exact.split_steps import COLUMNS

_LEAST_SHARED_SPINS = 19


class CpuStates:
    """They start as `start`, real amplitudes that broadcast to the shape of the `energies`."""

    def __init__(self, energies: Energies, start: np.ndarray, dtype: type) -> None:
        problems, blocks, rows, lanes = energies.shape
        self._energies, self._dtype = energies, dtype
        self._psi = aligned_zeros((problems, blocks, rows + COLUMNS, 2, lanes), dtype)
        self._psi[:, :, :rows, 0] = start

    def to_double_precision(self) -> None:
        single, self._dtype = self._psi, np.float64
        self._psi = aligned_zeros(single.shape, np.float64)
        self._psi[:] = single

    def evolve(self, stages: np.ndarray) -> None:
        """`stages` [K, 4] are as `step_blocks` takes them."""
        energies, shared = tuple(self._energies), self._energies.spins >= _LEAST_SHARED_SPINS
        threads = min(spare_cores(), self._energies.shape[2] // COLUMNS) if shared else 1
        if threads == 1:
            spare = split_steps.room_for_phases(energies, self._dtype)
            split_steps.evolve(self._psi, energies, stages, spare)
            return
        barrier = threading.Barrier(threads)

        def work(part: int) -> None:
            """The same arithmetic as on one thread, with each pass shared out."""
            spare = split_steps.room_for_phases(energies, self._dtype)
            for psi, *own in zip(self._psi, *energies[:2], strict=True):
                for stage in map(tuple, stages):
                    split_steps.step_blocks(psi, (*own, energies[2]), stage, spare, part, threads)
                    barrier.wait()
                    split_steps.step_across(psi, self._dtype(stage[1]), part, threads)
                    barrier.wait()

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, range(threads)))

    def amplitudes(self, blocks: slice) -> tuple[np.ndarray, np.ndarray]:
        """The real and the imaginary parts of some blocks, [B, blocks, rows, 8] each."""
        some = self._psi[:, blocks, :-COLUMNS]
        return some[..., 0, :], some[..., 1, :]
