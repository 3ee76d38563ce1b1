"""Features for pairs of nodes, which see loops and frustration, and what they say of each move.

The pairs see the couplings and the free edges, but not the owners. So a gauge change or a
renumbering moves their prediction of the final correlations exactly as it moves the real ones.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tangled.core.pair_layers import first_spread, layer, layer_shapes, mixed

_ODD, _EVEN, _OWN = 6, 4, 4  # how many features of each kind go in
_MATRICES = 4  # come out. The first is the prediction, and the others mean what training finds.
POSITION_FEATURES, ODD_FEATURES = 3 * _MATRICES + 2, 5 * _MATRICES


class Reading(NamedTuple):
    """What the pairs say of N positions, from the side of the player to move."""

    correlations: Tensor  # [N, V, V]: those expected at the end of the game
    scores: Tensor  # [N]: the lead that those give
    position: Tensor  # [N, POSITION_FEATURES]
    odd: Tensor  # [N, E, ODD_FEATURES]: of each edge, with the sign of what green would do there
    even: Tensor  # [N, E, even_features]


def even_features(width: int) -> int:
    return 4 * _MATRICES + width


def _weights(shapes: dict[str, tuple[int, int]]) -> nn.ParameterDict:
    return nn.ParameterDict(
        {name: first_spread(name, shape) * torch.randn(shape) for name, shape in shapes.items()}
    )


class PairNetwork(nn.Module):
    """Its prediction starts as the Env's model."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        shapes = {"odd": (width, _ODD), "even": (width, _EVEN), "out": (_MATRICES, width)}
        self.ends = _weights(shapes)
        self.layers = nn.ModuleList(_weights(layer_shapes(width, _OWN)) for _ in range(blocks))

    def forward(
        self, model: Tensor, couplings: Tensor, sides: Tensor, free: Tensor, endpoints: Tensor
    ) -> Reading:
        """From the arrays of `Pairs`, the `free` edges [N, E], and `endpoints` [E, 2]."""
        near, far = model.unbind(dim=1)
        unit = torch.eye(near.shape[1], device=near.device).expand_as(near)
        bonds, open_edges = (_as_matrices(each, endpoints, near) for each in (couplings, free))
        square = near * near
        odd = torch.stack([near, far, near * near.abs(), near * square * square, bonds, unit])
        even = torch.stack([bonds.abs(), open_edges, square, unit])
        degrees, left = even[:2].sum(dim=3) / 2, free.sum(dim=1, keepdim=True)
        clock = torch.stack([1 / (1 + left), left.log1p() / 3]).expand_as(degrees)
        own, guesses = torch.cat([degrees, clock]), odd[[2, 0, 1, 3]]
        odd, even = mixed(self.ends["odd"], odd), mixed(self.ends["even"], even)
        for weights in self.layers:
            odd, even = layer(weights, odd, even, own, torch)  # type: ignore[arg-type]
        change = mixed(self.ends["out"], odd) * (1 - unit)
        return _reading(guesses + (change + change.mT) / 2, even, sides, endpoints)


def _as_matrices(values: Tensor, endpoints: Tensor, like: Tensor) -> Tensor:
    """[N, V, V], from `values` [N, E] on the edges."""
    found, (first, second) = torch.zeros_like(like), endpoints.T
    found[:, first, second] = found[:, second, first] = values
    return found


def _reading(matrices: Tensor, even: Tensor, sides: Tensor, endpoints: Tensor) -> Reading:
    """To first order, a new bond joins the owners' correlations with one end to the other end's
    influence. So each edge gets those products, for each of the `matrices` [K, N, V, V]."""
    (first, second), positions = endpoints.T, torch.arange(len(sides), device=sides.device)
    mine, theirs = (matrices[:, positions, side] * (side >= 0)[:, None] for side in sides.T)
    leads, influences = mine - theirs, matrices.sum(dim=3)
    scores, across = leads.sum(dim=2), matrices[:, :, first, second]
    (lead, other_lead), (influence, other_influence) = (
        (each[:, :, first], each[:, :, second]) for each in (leads, influences)
    )
    odd = [
        across,
        lead * other_influence + other_lead * influence,
        lead * other_lead,
        influence * other_influence / 4,
        across * scores[:, :, None],
    ]
    sums = [
        lead * influence + other_lead * other_influence,
        across * across,
        lead + other_lead,
        (influence + other_influence) / 2,
        (even[:, :, first, second] + even[:, :, second, first]) / 2,
    ]
    # The steep ones tell a narrow win from a draw.
    steep = (scores[:1] * scores.new_tensor([[5], [50]])).tanh()
    reaches = (mine * mine - theirs * theirs).sum(dim=2)
    position = torch.cat([scores, (mine + theirs).sum(dim=2) / 4, reaches, steep])
    of_edges = (torch.cat(each).asinh().permute(1, 2, 0) for each in (odd, sums))
    return Reading(matrices[0], scores[0], position.asinh().T, *of_edges)
