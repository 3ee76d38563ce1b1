"""The network of `learned`. It predicts on NumPy, which is quicker, and learns on torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.pair_layers import Array, first_spread, layer, layer_shapes, mixed
from tangled.physics.learned.features import EVEN, ODD, OWN, Features


class Size(NamedTuple):
    """Of a network."""

    width: int
    depth: int


def first_weights(size: Size, generator: np.random.Generator) -> Arrays:
    """Random ones, with which the network changes nothing yet."""
    width, one = size.width, layer_shapes(size.width, OWN)
    shapes = {"odd": (width, ODD), "even": (width, EVEN), "out": (1, width)}
    shapes |= {f"{n}.{name}": shape for n in range(size.depth) for name, shape in one.items()}
    return {
        name: generator.normal(0, first_spread(name.split(".")[-1], shape), shape).astype("f4")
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
    guess, odd, even = odd[0], mixed(weights["odd"], odd), mixed(weights["even"], even)
    for number in range(sum(name.endswith(".bias") for name in weights)):
        start = f"{number}."
        its = {name.removeprefix(start): x for name, x in weights.items() if name.startswith(start)}
        odd, even = layer(its, odd, even, own, xp)
    change = mixed(weights["out"], odd)[0]
    return guess + (change + change.mT) / 2
