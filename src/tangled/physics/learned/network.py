"""A network on pairs of spins, which respects gauge changes and renumbering by its form.

Odd features are only ever added to each other, multiplied as matrices, or scaled by even ones. The
product of two odd features is even. Arrays are [features, problems, n, n].
"""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import silu

from tangled.core.arrays import Arrays
from tangled.core.devices import one_torch_thread
from tangled.physics.learned.features import EVEN, ODD, OWN, Features


class _Mix(nn.Module):
    """A linear map of the first axis, with no bias, since that would not be odd."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs) * gain / inputs**0.5)

    def forward(self, features: torch.Tensor, plus: torch.Tensor | None = None) -> torch.Tensor:
        flat = features.flatten(1)
        mixed = self.weight @ flat if plus is None else plus.flatten(1).addmm(self.weight, flat)
        return mixed.view(-1, *features.shape[1:])


class _Layer(nn.Module):
    """Joins each pair through all third spins, and lets even features say how far that counts."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.left, self.right, self.probe, self.direct = (_Mix(width, width) for _ in range(4))
        self.from_products, self.from_even, self.gate = (_Mix(width, width) for _ in range(3))
        self.to_odd, self.to_even = (_Mix(width, width, 0.3) for _ in range(2))
        self.spins, self.from_spins = _Mix(2 * width + OWN, 2 * width), _Mix(2 * width, 4 * width)
        self.bias = nn.Parameter(torch.zeros(2 * width, 1, 1))

    def forward(
        self, odd: torch.Tensor, even: torch.Tensor, own: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        joined = self.direct(odd, plus=_bounded(self.left(odd)) @ _bounded(self.right(odd)).mT)
        products = self.probe(odd) * joined
        # Sums that level off, so that a board larger than any it has seen stays in range.
        sums = torch.cat([products.sum(dim=3), even.diagonal(dim1=2, dim2=3)]).asinh()
        spins = self.from_spins(silu(self.spins(torch.cat([sums, own])) + self.bias))
        # Each pair gets a sum and a product of what its two spins say, by one matrix product.
        first, second, left, right = spins.chunk(4)
        ones = torch.ones_like(first)
        ends = torch.stack([first, ones, left], dim=3) @ torch.stack([ones, second, right], dim=2)
        hidden = silu(self.from_products(products, plus=self.from_even(even, plus=ends)))
        gated = joined.addcmul(joined, self.gate(hidden).clamp(-3, 1))
        return self.to_odd(gated, plus=odd), self.to_even(hidden, plus=even)


def _bounded(rows: torch.Tensor) -> torch.Tensor:
    """Long rows become unit vectors, so that a product of two is a mean and not a sum."""
    return rows * (1 + torch.linalg.vecdot(rows, rows)).rsqrt()[..., None]


class PairNetwork(nn.Module):
    """From a batch of `Features` to correlations [problems, n, n], as a change of the first."""

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        width, depth = size
        self.odd, self.even = _Mix(ODD, width), _Mix(EVEN, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(depth))
        self.out = _Mix(width, 1, 0.0)

    def forward(self, odd: torch.Tensor, even: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
        guess, odd, even = odd[0], self.odd(odd), self.even(even)
        for layer in self.layers:
            odd, even = layer(odd, even, own)
        change = self.out(odd)[0]
        return guess + (change + change.mT) / 2

    @classmethod
    def of(cls, size: tuple[int, int], weights: Arrays) -> "PairNetwork":
        with torch.random.fork_rng(devices=[]):  # the weights that it starts with are not used
            network = cls(size)
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return network

    def predict(self, features: Features) -> np.ndarray:
        """[n, n]. One problem at a time, since products round differently in other shapes."""
        with one_torch_thread(), torch.inference_mode():
            found = self(*(torch.from_numpy(each)[:, None] for each in features))[0]
            return found.clamp(-1, 1).fill_diagonal_(1).numpy()
