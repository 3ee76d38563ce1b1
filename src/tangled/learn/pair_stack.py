"""A stack of layers on pairs: plain on any device, and compiled on a processor."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import scipy.linalg  # noqa: F401  (the kernels' BLAS must be loaded before its threads are limited)
import torch
from torch import Tensor

from tangled.core.pair_layers import layer, mixed
from tangled.core.threads import one_thread
from tangled.learn import pair_kernels

Weights = Mapping[str, Tensor]
_ENDS = "odd", "even", "out"


def plain_stack(
    layers: Sequence[Weights], ends: Weights, odd: Tensor, even: Tensor, own: Tensor
) -> tuple[Tensor, Tensor]:
    """The `ends` mix the inputs, and the odd result. Returns that, and the last even features."""
    odd, even = mixed(ends["odd"], odd), mixed(ends["even"], even)
    for weights in layers:
        odd, even = layer(weights, odd, even, own, torch)
    return mixed(ends["out"], odd), even


def compiled_stack(
    layers: Sequence[Weights], ends: Weights, odd: Tensor, even: Tensor, own: Tensor
) -> tuple[Tensor, Tensor]:
    """The same, but only the weights get gradients."""
    squares = torch.stack([each[name] for each in layers for name in pair_kernels.SQUARES])
    of_spins = (
        torch.stack([each[name] for each in layers]) for name in ("spins", "from_spins", "bias")
    )
    weights = squares.unflatten(0, (len(layers), -1)), *of_spins, *(ends[name] for name in _ENDS)
    inputs = _arrays(each.contiguous() for each in (odd.flatten(2), even.flatten(2), own))
    mixture, last = _Stack.apply(inputs, *weights)
    return mixture.unflatten(2, odd.shape[2:]), last.unflatten(2, odd.shape[2:])


def _arrays(tensors: Iterable[Tensor]) -> tuple:
    return tuple(each.detach().numpy() for each in tensors)


class _Stack(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: tuple, *weights: Tensor) -> tuple[Tensor, ...]:
        context.given = given = _arrays(weights[:4]), _arrays(weights[4:]), inputs
        outputs = tuple(torch.empty(rows, *inputs[0].shape[1:]) for rows in weights[-1].shape)
        with one_thread("pairs"):
            pair_kernels.forward(*given, _arrays(outputs))
        return outputs

    @staticmethod
    def backward(context: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        d_layers, d_ends = ([torch.zeros(x.shape) for x in each] for each in context.given[:2])
        whole = (each.contiguous() for each in d_outputs)
        with one_thread("pairs"):
            pair_kernels.backward(*context.given, *map(_arrays, (whole, d_layers, d_ends)))
        return None, *d_layers, *d_ends
