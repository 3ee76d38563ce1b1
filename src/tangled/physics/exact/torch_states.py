"""A batch of state vectors on a GPU, or on any other device of torch's.

Several spins turn in one matrix product, so that a stage makes few passes over the memory. All
work is in place, a piece at a time, so a state may fill most of the device.
"""

from functools import reduce

import numpy as np
import torch

from tangled.core.errors import TangledError
from tangled.core.workers import slices
from tangled.physics.exact.energies import Energies

_SPINS_AT_ONCE = 5
_PIECE = 2**24  # amplitudes
_COMPLEX: dict[type, torch.dtype] = {np.float32: torch.complex64, np.float64: torch.complex128}


class TorchStates:
    """As `CpuStates`."""

    def __init__(self, energies: Energies, start: np.ndarray, dtype: type, device: str) -> None:
        self._terms = [torch.tensor(each, device=device) for each in energies.terms()]
        self._spins = energies.spins - 1
        self._psi = _empty(energies.shape, _COMPLEX[dtype], device)
        self._psi[:] = torch.tensor(start, device=device)

    def to_double_precision(self) -> None:
        single = self._psi
        self._psi = _empty(single.shape, torch.complex128, str(single.device)).copy_(single)

    def evolve(self, stages: np.ndarray) -> None:
        count = len(self._psi)
        groups = slices(self._spins, -(-self._spins // -(-self._spins // _SPINS_AT_ONCE)))
        sizes = {group.stop - group.start for group in groups}
        for angle, tangent, pinned, size in stages.tolist():
            self._turn_by_bonds(angle, size)
            turn = np.array([[1, 1j * tangent], [1j * tangent, 1]])
            turns = {k: self._psi.new_tensor(reduce(np.kron, [turn] * k)) for k in sizes}
            for group in groups:
                matrix = turns[group.stop - group.start]
                _turn(self._psi.view(-1, len(matrix), 2**group.start), matrix)
            if pinned:
                _turn_pinned(self._psi.view(count, -1), pinned)

    def _turn_by_bonds(self, angle: float, size: float) -> None:
        """Phases are found in double precision, since one can be many turns."""
        inner, lanes, rows = (
            torch.exp(-1j * angle * term).to(self._psi.dtype) for term in self._terms
        )
        lanes *= size
        for some in slices(self._psi.shape[1], max(1, _PIECE // self._psi[:, 0].numel())):
            self._psi[:, some].mul_((lanes[:, some] * rows[:, some]).mul_(inner))

    def amplitudes(self, blocks: slice) -> tuple[np.ndarray, np.ndarray]:
        some = self._psi[:, blocks].cpu().numpy()
        return some.real, some.imag


def _empty(shape: tuple[int, ...], dtype: torch.dtype, device: str) -> torch.Tensor:
    try:
        return torch.empty(shape, dtype=dtype, device=device)
    except torch.cuda.OutOfMemoryError:
        raise TangledError(
            f"the state does not fit into the free memory of {device}: use fewer spins, or a "
            "tolerance of 0.01, which mostly needs a third as much"
        ) from None


def _turn(psi: torch.Tensor, matrix: torch.Tensor) -> None:
    """Multiply the middle axis of `psi` [above, k, below] by the symmetric `matrix` [k, k]."""
    above, size, below = psi.shape
    for rows in slices(above, max(1, _PIECE // (size * below))):
        for columns in slices(below, max(1, _PIECE // size)):
            piece = psi[rows, :, columns]
            piece.copy_(matrix @ piece if below > 1 else (piece[:, :, 0] @ matrix)[:, :, None])


def _turn_pinned(psi: torch.Tensor, tangent: float) -> None:
    """Mix each of `psi` [B, N] with its mirror image."""
    count, size = psi.shape
    for some in slices(size // 2, max(1, _PIECE // count)):
        front, back = psi[:, some], psi[:, size - some.stop : size - some.start]
        mirrored = front.flip(1)
        front.add_(back.flip(1), alpha=1j * tangent)
        back.add_(mirrored, alpha=1j * tangent)
