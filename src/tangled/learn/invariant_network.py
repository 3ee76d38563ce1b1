"""A learned correction to a model's own ranking of the moves, for a graph of any size.

The Env's `observe_invariants` gives each edge three actions: a neutral one, and two opposite ones
that it lists as the better and the worse. Its first features have a fixed meaning, named below.
"""

import torch
from torch import Tensor, nn

from tangled.learn import pair_network
from tangled.learn.graph_network import normalized
from tangled.learn.pair_network import Reading

# Of an edge: whether it is free; 1 if its second action is the better, and -1 if its third is; and
# the model's gains for the better and the worse. A node's first feature is the model's value.
FREE, _SECOND_IS_BETTER, _GAINS = 0, 1, slice(2, 4)
_GAIN_LOGIT, _VALUE_SLOPE = 6.0, 0.2


class _Block(nn.Module):
    """Each free edge hears what the strongest and the average free edge have to say."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gather, self.broadcast = nn.Linear(3 * width, width), nn.Linear(width, width)
        self.think = nn.Linear(width, width, bias=False)

    def forward(self, edges: Tensor, free: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        summary = summary + self.gather(_pooled(edges, free, summary)).relu()
        heard = self.think(edges).add_(self.broadcast(normalized(summary))[:, None]).relu_()
        return torch.addcmul(edges, heard, free), summary


def _pooled(edges: Tensor, free: Tensor, summary: Tensor) -> Tensor:
    """[N, 3 W], from `edges` [N, E, W], which are 0 where they are not `free` [N, E, 1]."""
    means = edges.sum(dim=1) / (1 + free.sum(dim=1))
    return torch.cat([edges.amax(dim=1), means, summary], dim=1)


class InvariantNetwork(nn.Module):
    """It starts as the model itself, since its last layers start at 0."""

    def __init__(
        self, width: int, blocks: int, node_features: int, edge_features: int, pair_width: int
    ) -> None:
        super().__init__()
        if pair_width:
            node_features += pair_network.POSITION_FEATURES
            edge_features += pair_network.ODD_FEATURES + pair_network.even_features(pair_width)
        self.read_nodes, self.read_edges = (
            nn.Linear(node_features, width),
            nn.Linear(edge_features - 2, width, bias=False),
        )
        self.announce = nn.Linear(width, width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(blocks))
        self.judge = nn.Linear(3 * width, 2 * width)
        self.node_policy, self.edge_policy = nn.Linear(width, 1), nn.Linear(width, 3)
        self.value = nn.Linear(2 * width, 1)
        for last in (self.node_policy, self.edge_policy, self.value):
            nn.init.zeros_(last.weight)
            nn.init.zeros_(last.bias)

    def forward(
        self, nodes: Tensor, edges: Tensor, node_actions: int, pairs: Reading | None
    ) -> tuple[Tensor, Tensor]:
        """Logits [N, A] and values [N, 1], from features [N, V, F] and [N, E, G]."""
        free, sign = edges[:, :, FREE, None], edges[:, :, _SECOND_IS_BETTER]
        lead = _VALUE_SLOPE * nodes[:, 0, :1]
        if pairs is not None:
            position = pairs.position[:, None].expand(-1, nodes.shape[1], -1)
            nodes = torch.cat([nodes, position], dim=2)
            lead = torch.where(pairs.read[:, None], _VALUE_SLOPE * pairs.position[:, :1], lead)
            edges = torch.cat([edges, sign[:, :, None] * pairs.odd, pairs.even], dim=2)
        of_nodes = self.read_nodes(nodes).relu()
        summary = of_nodes.mean(dim=1)
        # Which of the two actions is the better is hidden, so that swapping them changes nothing.
        hidden = self.read_edges(edges[:, :, 2:])
        hidden = hidden.add_(self.announce(summary)[:, None]).relu_() * free
        for block in self.blocks:
            hidden, summary = block(hidden, free, summary)
        neutral, *pair = self.edge_policy(hidden).unbind(dim=2)
        better, worse = (
            logit + _GAIN_LOGIT * gain
            for logit, gain in zip(pair, edges[:, :, _GAINS].unbind(dim=2), strict=True)
        )
        middle, half = (better + worse) / 2, sign * (better - worse) / 2
        logits = torch.stack([neutral, middle + half, middle - half], dim=2).flatten(1)
        if node_actions:
            logits = torch.cat([_GAIN_LOGIT + self.node_policy(of_nodes).flatten(1), logits], dim=1)
        values = self.value(self.judge(_pooled(hidden, free, summary)).relu())
        return logits, values + lead
