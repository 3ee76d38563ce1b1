"""The Hamiltonian as the centre of a matrix product state feels it, on a CPU or on torch.

A centre is [left parity, right parity, left state, right state] at a site. At a cut the two
parities are equal, and the second axis has one entry.
"""

from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tangled.physics.tensor import products
from tangled.physics.tensor.lanczos import Operator

_LEAST_SHARED_ENTRIES = 48 * 48  # of a block: a smaller product is quicker than a thread's answer


class Terms(NamedTuple):
    """Sums of one side's operators: its energy, its bonds to the site, and then its channels.

    H is the first two terms of each side alone, the products of the others in pairs, and the field.
    """

    weights: np.ndarray  # [2 + g, 2 + r]
    operators: Any  # [parity that it acts on, 2 + r, b, b]


def on_cpu(helper: Executor | None, left: Terms, right: Terms, field: float) -> Operator:
    """A `helper` takes the odd half of each product."""
    sides = products.planes_of(*left, 1.0), products.planes_of(*right, -1.0)
    shared = helper and sides[0].shape[3] * sides[1].shape[3] >= _LEAST_SHARED_ENTRIES
    rooms = [products.room_for(*sides) for _ in range(1 + bool(shared))]
    product = partial(products.apply, *sides, -field)

    def times(centre: np.ndarray, out: np.ndarray) -> None:
        if helper and shared:
            odd = helper.submit(product, centre, rooms[1], out, 1, 2)
            product(centre, rooms[0], out, 0, 1)
            odd.result()
        else:
            product(centre, rooms[0], out, 0, 2)

    return times


def on_torch(left: Terms, right: Terms, field: float) -> Operator:
    import torch

    lefts, rights = (
        torch.einsum("kr,prab->pkab", operators.new_tensor(weights), operators)
        for weights, operators in (left, right)
    )
    along = lefts.new_tensor([[-field, field], [field, -field]])[:, :, None, None]

    def times(centre: Any, out: Any) -> None:
        own = rights[None] if centre.shape[1] == 2 else rights[:, None]
        carried = lefts[:, None] @ centre[:, :, None]
        out[:] = carried[:, :, 0] + centre @ own[:, :, 0].mT
        out += (carried[:, :, 2:] @ own[:, :, 2:].mT).sum(2).flip(0, 1)
        if centre.shape[1] == 2:
            out += along * centre + carried[:, :, 1].flip(0) + (centre @ own[:, :, 1].mT).flip(1)

    return times
