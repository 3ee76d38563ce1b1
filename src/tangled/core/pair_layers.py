"""Layers on pairs of spins, which respect gauge changes and renumbering by their form.

An odd feature of a pair changes its sign when one of the two spins is flipped, as a correlation
does. An even one stays as it is. Odd features are only ever added to each other, multiplied as
matrices, or scaled by even ones. The product of two odd features is even.

Pairs' arrays are [features, problems, n, n], and spins' are [features, problems, n]. The same code
runs on NumPy's arrays and on torch's, whichever `xp` is.
"""

from collections.abc import Mapping
from typing import Any

Array = Any  # of NumPy or of torch
_FROM_PAIRS = "left", "right", "probe", "direct", "from_products", "from_even", "gate"
_EXACT_ENOUGH = 0.002  # below this rms error, a problem pulls less
_FIRST_GAINS = {"to_odd": 0.3, "to_even": 0.3, "bias": 0, "out": 0}


def layer_shapes(width: int, own: int) -> dict[str, tuple[int, int]]:
    """Of one layer's weights, where each spin has `own` features."""
    shapes = dict.fromkeys((*_FROM_PAIRS, "to_odd", "to_even"), (width, width))
    shapes |= {"spins": (2 * width, 2 * width + own), "from_spins": (4 * width, 2 * width)}
    return shapes | {"bias": (2 * width, 1)}


def first_spread(name: str, shape: tuple[int, int]) -> float:
    """Of a new network's random weights. With an `out` of 0, it changes nothing yet."""
    return _FIRST_GAINS.get(name, 1) / shape[1] ** 0.5


def layer(weights: Mapping[str, Array], odd: Array, even: Array, own: Array, xp: Any) -> Array:
    """Joins each pair through all third spins, and lets even features say how far that counts."""

    def mix(name: str, features: Array, plus: Array = None) -> Array:
        found = mixed(weights[name], features)
        if plus is not None:
            found += plus
        return found

    left, right = (_bounded(mix(name, odd), xp) for name in ("left", "right"))
    joined = mix("direct", odd, plus=left @ right.mT)
    products = mix("probe", odd) * joined
    # Sums that level off, so that a board larger than any it has seen stays in range.
    sums = xp.asinh(xp.concat([products @ xp.ones_like(own[0, 0]), even.diagonal(0, 2, 3)]))
    spins = _silu(mix("spins", xp.concat([sums, own]), plus=weights["bias"][..., None]), xp)
    # Each pair gets a sum and a product of what its two spins say, by one matrix product.
    first, second, third, fourth = mix("from_spins", spins).reshape(4, -1, *own.shape[1:])
    ones = xp.ones_like(first)
    ends = xp.stack([first, ones, third], 3) @ xp.stack([ones, second, fourth], 2)
    hidden = _silu(mix("from_products", products, plus=mix("from_even", even, plus=ends)), xp)
    gated = joined * (mix("gate", hidden).clip(-3, 1) + 1)
    return mix("to_odd", gated, plus=odd), mix("to_even", hidden, plus=even)


def mixed(weight: Array, features: Array) -> Array:
    """A linear map of the first axis, with no bias, since that would not be odd."""
    return (weight @ features.reshape(len(features), -1)).reshape(-1, *features.shape[1:])


def rms_errors(squares: Array) -> Array:
    """The loss of each problem, from torch's mean squared errors [problems] of its correlations."""
    return (squares + _EXACT_ENOUGH**2).sqrt()


def _bounded(rows: Array, xp: Any) -> Array:
    """Long rows become unit vectors, so that a product of two is a mean and not a sum."""
    return rows * (1 + xp.linalg.vecdot(rows, rows))[..., None] ** -0.5


def _silu(values: Array, xp: Any) -> Array:
    half = values * 0.5
    return half * xp.tanh(half) + half
