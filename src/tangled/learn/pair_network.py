"""Features for pairs of nodes, which see loops and frustration, and what they say of each move.

The pairs see the couplings and the free edges, but not the owners. So a gauge change or a
renumbering moves their prediction of the final correlations exactly as it moves the real ones.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tangled.core.pair_layers import first_spread, layer_shapes
from tangled.learn.pair_stack import compiled_stack, plain_stack

_ODD, _EVEN, _OWN = 6, 4, 4  # how many features of each kind go in
_MATRICES = 4  # come out. The first is the prediction, and the others mean what training finds.
POSITION_FEATURES, ODD_FEATURES = 3 * _MATRICES + 2, 5 * _MATRICES


class Reading(NamedTuple):
    """What the pairs say of N positions, from the side of the player to move.

    They read P of those, and the features of the others are 0.
    """

    read: Tensor  # bool [N]
    correlations: Tensor  # [P, V, V]: those expected at the end of the game
    scores: Tensor  # [P]: the lead that those give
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
        self,
        model: Tensor,
        couplings: Tensor,
        sides: Tensor,
        free: Tensor,
        read: Tensor,
        endpoints: Tensor,
    ) -> Reading:
        """From the arrays of `Pairs` and the `free` edges [P, E], for the positions that are to be
        `read` [N], and from `endpoints` [E, 2]."""
        edges, width = len(endpoints), len(self.ends["odd"])
        shapes = [edges, ODD_FEATURES], [edges, even_features(width)]
        if not len(model):
            nothing = (model.new_zeros(len(read), *x) for x in ([POSITION_FEATURES], *shapes))
            return Reading(read, model[:, 0], model[:, 0, 0, 0], *nothing)
        matrices, even = self._matrices(model, couplings, free, endpoints)
        found = _features(matrices, even, sides, endpoints)
        features = [model.new_zeros(len(read), *shape) for shape in ([3 * _MATRICES], *shapes)]
        for everywhere, own in zip(features, found, strict=True):
            everywhere[read] = own
        # Curves come last, in the batch's own shape, since they round differently in others.
        position, odd, even = features
        steep = (position[:, :1] * position.new_tensor([5, 50])).tanh()  # a narrow win is no draw
        position = torch.cat([position, steep], dim=1)
        return Reading(read, matrices[0], found[0][:, 0], *map(_level_off, (position, odd, even)))

    def _matrices(
        self, model: Tensor, couplings: Tensor, free: Tensor, endpoints: Tensor
    ) -> tuple[Tensor, Tensor]:
        """[_MATRICES, P, V, V], and the last layer's even features."""
        near, far = model.unbind(dim=1)
        unit = torch.eye(near.shape[1], device=near.device).expand_as(near)
        bonds, open_edges = (_as_matrices(each, endpoints, near) for each in (couplings, free))
        square = near * near
        odd = torch.stack([near, far, near * near.abs(), near * square * square, bonds, unit])
        even = torch.stack([bonds.abs(), open_edges, square, unit])
        degrees, left = even[:2].sum(dim=3) / 2, free.sum(dim=1, keepdim=True)
        logs = (1 + torch.arange(free.shape[1] + 1, device=free.device)).log()[left.long()]
        clock = torch.stack([1 / (1 + left), logs / 3]).expand_as(degrees)
        own, guesses = torch.cat([degrees, clock]), odd[[2, 0, 1, 3]]
        stack = compiled_stack if near.is_cpu and self.layers else plain_stack
        change, even = stack(self.layers, self.ends, odd, even, own)  # type: ignore[arg-type]
        return guesses + (change + change.mT) * ((1 - unit[0]) / 2), even


def _level_off(values: Tensor) -> Tensor:
    """It is asinh, which torch does not vectorize."""
    signs = torch.ones_like(values).copysign(values.detach())
    return (values * signs + (values * values + 1).sqrt()).log() * signs


def _as_matrices(values: Tensor, endpoints: Tensor, like: Tensor) -> Tensor:
    """[N, V, V], from `values` [N, E] on the edges."""
    found, (first, second) = torch.zeros_like(like), endpoints.T
    found[:, first, second] = found[:, second, first] = values
    return found


def _features(matrices: Tensor, even: Tensor, sides: Tensor, endpoints: Tensor) -> list[Tensor]:
    """To first order, a new bond joins the owners' correlations with one end to the other end's
    influence. So each edge gets those products, for each of the `matrices` [K, N, V, V]."""
    (first, second), positions = endpoints.T, torch.arange(len(sides), device=sides.device)
    mine, theirs = (matrices[:, positions[:, None], sides] * (sides >= 0)[:, :, None]).unbind(dim=2)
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
        even[:, :, endpoints, endpoints.flip(1)].mean(dim=3),
    ]
    reaches = (mine * mine - theirs * theirs).sum(dim=2)
    position = torch.cat([scores, (mine + theirs).sum(dim=2) / 4, reaches])
    return [position.T, *(torch.cat(each).permute(1, 2, 0) for each in (odd, sums))]
