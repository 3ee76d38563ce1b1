"""Keller Jordan's Muon: momentum, with each matrix's step made nearly orthogonal.

torch's own works in bfloat16, which most laptop processors emulate slowly, and on one matrix at a
time, which for matrices this small is mostly overhead.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch

_MOMENTUM = 0.95
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # Jordan's: five rounds bring singular values near to 1
_ROUNDS = 5
_STEP_SIZE = 0.2  # of each weight, as a share of the learning rate: about Adam's


class Muon(torch.optim.Optimizer):
    """Steps all matrices of one shape together."""

    def __init__(self, matrices: Iterable[torch.Tensor], weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradients = torch.stack(
                [torch.zeros_like(m) if m.grad is None else m.grad for m in matrices]
            )
            state = self.state[matrices[0]]
            momentum = state.setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            steps = orthogonalized(gradients.lerp_(momentum, _MOMENTUM))
            size = rate * _STEP_SIZE * max(steps.shape[1:]) ** 0.5
            for matrix, step in zip(matrices, steps, strict=True):
                matrix.mul_(1 - rate * group["weight_decay"]).sub_(step, alpha=size)


def orthogonalized(matrices: torch.Tensor) -> torch.Tensor:
    """[K, R, C] with the same singular vectors, and singular values of about 1 (Newton-Schulz)."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalized(matrices.mT).mT
    linear, cubic, quintic = _POLYNOMIAL
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=linear)
    return matrices
