"""A network on pairs of spins, which respects gauge changes and renumbering by its form.

Odd features are only ever added to each other, multiplied as matrices, or scaled by even ones. The
product of two odd features is even. Arrays are [features, problems, n, n]. The same code runs on
NumPy's arrays to predict, which is quicker, and on torch's to learn.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tangled.core.arrays import Arrays
from tangled.physics.learned.features import EVEN, ODD, OWN, Features

Array = Any  # of NumPy or of torch
_FROM_PAIRS = "left", "right", "probe", "direct", "from_products", "from_even", "gate"


class Size(NamedTuple):
    """Of a network."""

    width: int
    depth: int


def first_weights(size: Size, generator: np.random.Generator) -> Arrays:
    """Random ones, with which the network changes nothing yet."""
    width, gains = size.width, {"to_odd": 0.3, "to_even": 0.3, "bias": 0, "out": 0}
    layer = dict.fromkeys((*_FROM_PAIRS, "to_odd", "to_even"), (width, width))
    layer |= {"spins": (2 * width, 2 * width + OWN), "from_spins": (4 * width, 2 * width)}
    layer |= {"bias": (2 * width, 1)}
    shapes = {"odd": (width, ODD), "even": (width, EVEN), "out": (1, width)}
    shapes |= {f"{n}.{name}": shape for n in range(size.depth) for name, shape in layer.items()}
    return {
        name: generator.normal(
            0, gains.get(name.split(".")[-1], 1) / shape[1] ** 0.5, shape
        ).astype("f4")
        for name, shape in shapes.items()
    }


def predict(weights: Arrays, features: Features) -> np.ndarray:
    """[n, n]. One problem at a time, since products round differently in other shapes."""
    odd, even, own = (each[:, None] for each in features)
    found = forward(weights, odd, even, own, np)[0].clip(-1, 1)
    np.fill_diagonal(found, 1)
    return found


def forward(weights: Mapping[str, Array], odd: Array, even: Array, own: Array, xp: Any) -> Array:
    """Correlations [problems, n, n] for a batch of `Features`, as a change of the first."""
    guess, odd, even = odd[0], _mixed(weights["odd"], odd), _mixed(weights["even"], even)
    for number in range(sum(name.endswith(".bias") for name in weights)):
        start = f"{number}."
        layer = {
            name.removeprefix(start): x for name, x in weights.items() if name.startswith(start)
        }
        odd, even = _layer(layer, odd, even, own, xp)
    change = _mixed(weights["out"], odd)[0]
    return guess + (change + change.mT) / 2


def _layer(
    weights: Mapping[str, Array], odd: Array, even: Array, own: Array, xp: Any
) -> tuple[Array, Array]:
    """Joins each pair through all third spins, and lets even features say how far that counts."""

    def mixed(name: str, features: Array, plus: Array = None) -> Array:
        found = _mixed(weights[name], features)
        if plus is not None:
            found += plus
        return found

    left, right = (_bounded(mixed(name, odd), xp) for name in ("left", "right"))
    joined = mixed("direct", odd, plus=left @ right.mT)
    products = mixed("probe", odd) * joined
    # Sums that level off, so that a board larger than any it has seen stays in range.
    sums = xp.asinh(xp.concat([products @ xp.ones_like(own[0, 0]), even.diagonal(0, 2, 3)]))
    spins = _silu(mixed("spins", xp.concat([sums, own]), plus=weights["bias"][..., None]), xp)
    # Each pair gets a sum and a product of what its two spins say, by one matrix product.
    first, second, third, fourth = mixed("from_spins", spins).reshape(4, -1, *own.shape[1:])
    ones = xp.ones_like(first)
    ends = xp.stack([first, ones, third], 3) @ xp.stack([ones, second, fourth], 2)
    hidden = _silu(mixed("from_products", products, plus=mixed("from_even", even, plus=ends)), xp)
    gated = joined * (mixed("gate", hidden).clip(-3, 1) + 1)
    return mixed("to_odd", gated, plus=odd), mixed("to_even", hidden, plus=even)


def _mixed(weight: Array, features: Array) -> Array:
    """A linear map of the first axis, with no bias, since that would not be odd."""
    return (weight @ features.reshape(len(features), -1)).reshape(-1, *features.shape[1:])


def _bounded(rows: Array, xp: Any) -> Array:
    """Long rows become unit vectors, so that a product of two is a mean and not a sum."""
    return rows * (1 + xp.linalg.vecdot(rows, rows))[..., None] ** -0.5


def _silu(values: Array, xp: Any) -> Array:
    half = values * 0.5
    return half * xp.tanh(half) + half
