"""Message passing: one set of weights for any graph, however its nodes are numbered.

Inside, the node or the edge comes before the batch, so that a message is one contiguous block.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, silu


def normalized(hidden: Tensor) -> Tensor:
    return layer_norm(hidden, hidden.shape[-1:])


class Gated(nn.Module):
    """A residual block that multiplies features, as a correlation multiplies signs on a path."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        gates, values = self.up(normalized(hidden)).chunk(2, dim=-1)
        return hidden + self.down(silu(gates) * values)


class _Round(nn.Module):
    """Each node hears from its edges, and from the mean of all nodes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.send, self.meet, self.gate, self.broadcast = (
            nn.Linear(width, width) for _ in range(4)
        )
        self.think = Gated(width)

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        """`nodes` [V, N, W], `edges` [E, N, W], and `ends` [2, E]: each edge's two nodes."""
        seen = normalized(nodes)
        sent = self.send(seen).index_select(0, ends.flatten()).unflatten(0, ends.shape)
        first, second = sent.unbind()
        edges = edges + self.meet(first * second + first + second)  # the same either way round
        messages = (sent * self.gate(normalized(edges))).flatten(0, 1)
        nodes = nodes + self.broadcast(seen.mean(dim=0))
        return self.think(nodes.index_add_(0, ends.flip(0).flatten(), messages, alpha=0.5)), edges


class GraphTrunk(nn.Module):
    """Rounds of messages, from features to hidden values."""

    def __init__(self, width: int, rounds: int, node_features: int, edge_features: int) -> None:
        super().__init__()
        # Products of a node's features too: whose vertex it is, times who is to move.
        self.read_nodes = nn.Linear(node_features, 2 * width)
        self.read_edges = nn.Linear(edge_features or 1, width)
        self.rounds = nn.ModuleList(_Round(width) for _ in range(rounds))
        self.summarize = nn.Linear(width, width)

    def forward(
        self, nodes: Tensor, edges: Tensor, endpoints: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """From features [N, V, F] and [N, E, G]: [V, N, W], [E, N, W] and a summary [N, W]."""
        ends = endpoints.T.contiguous()
        first, second = self.read_nodes(nodes.transpose(0, 1)).chunk(2, dim=-1)
        nodes = first * second + first
        edges = self.read_edges(
            edges.transpose(0, 1) if edges.shape[2] else edges.sum(2).T[..., None]
        )
        for each in self.rounds:
            nodes, edges = each(nodes, edges, ends)
        nodes, edges = normalized(nodes), normalized(edges)
        return nodes, edges, silu(self.summarize(nodes.mean(dim=0)))


class GraphPolicy(nn.Module):
    """Gives each node and each edge the logits of its own actions."""

    def __init__(self, width: int, node_actions: int, edge_actions: int) -> None:
        super().__init__()
        self.heads = nn.ModuleDict(
            {
                kind: nn.ModuleList([nn.Linear(width, width), nn.Linear(width, actions)])
                for kind, actions in (("nodes", node_actions), ("edges", edge_actions))
                if actions
            }
        )

    def forward(self, nodes: Tensor, edges: Tensor, summary: Tensor) -> Tensor:
        """Logits [N, A], from what the trunk gives."""
        logits = [
            self._logits(kind, hidden, summary)
            for kind, hidden in (("nodes", nodes), ("edges", edges))
            if kind in self.heads
        ]
        return torch.cat(logits, dim=1)

    def _logits(self, kind: str, hidden: Tensor, summary: Tensor) -> Tensor:
        mix, out = self.heads[kind].children()
        return out(mix(hidden) * summary).transpose(0, 1).flatten(1)
