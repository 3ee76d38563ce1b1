"""A network that predicts a few numbers of a small graph, and the steps that teach it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu, smooth_l1_loss

from tangled.core.arrays import Arrays
from tangled.core.devices import as_arrays, one_torch_thread
from tangled.core.muon import Muon
from tangled.learn.graph_network import Gated, normalized

_WIDTH, _ROUNDS, _BATCH = 48, 6, 128
_MISS = 0.1  # beyond which the loss grows linearly, since a few levels jump


class GuideNetwork(nn.Module):
    """Each node hears from its neighbors and from the whole graph. An absent node is all 0."""

    def __init__(self, features: int, outputs: int, seed: int = 0) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.read = nn.Linear(features, _WIDTH)
            self.near, self.far = (
                nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(_ROUNDS)) for _ in range(2)
            )
            self.think = nn.ModuleList(Gated(_WIDTH) for _ in range(_ROUNDS))
            self.summarize, self.out = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, outputs)

    @classmethod
    def of(cls, weights: Arrays) -> "GuideNetwork":
        network = cls(weights["read.weight"].shape[1], len(weights["out.bias"]))
        network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        return network

    def weights(self) -> Arrays:
        return as_arrays(self.state_dict())

    def forward(self, nodes: Tensor, bonds: Tensor) -> Tensor:
        """[N, K], from `nodes` [N, V, F] and `bonds` [N, V, V]."""
        present, hidden = nodes.any(dim=2)[:, None] / 10, self.read(nodes)
        for near, far, think in zip(self.near, self.far, self.think, strict=True):
            seen = normalized(hidden)
            hidden = think(hidden + near(bonds @ seen) + far(present @ seen))
        return self.out(silu(self.summarize(present @ normalized(hidden))))[:, 0]

    @torch.no_grad()
    def predict(self, nodes: np.ndarray, bonds: np.ndarray) -> np.ndarray:
        with one_torch_thread():
            return self(torch.tensor(nodes), torch.tensor(bonds)).numpy()


class Teacher:
    """Muon for a network's hidden matrices, and AdamW for the rest."""

    def __init__(self, network: GuideNetwork) -> None:
        self.network = network
        hidden = {x for x in network.parameters() if x.ndim == 2 and min(x.shape) >= _WIDTH}
        rest = [x for x in network.parameters() if x not in hidden]
        ordered = [x for x in network.parameters() if x in hidden]
        self._optimizers = torch.optim.AdamW(rest, fused=True), Muon(ordered, 0.01)

    def teach(
        self, examples: list[np.ndarray], steps: int, rate: float, generator: np.random.Generator
    ) -> float:
        """The mean loss, on `examples` of nodes, bonds and the wanted numbers [N, K]."""
        total = 0.0
        for group in (group for each in self._optimizers for group in each.param_groups):
            group["lr"] = rate
        with one_torch_thread():
            for picks in generator.integers(len(examples[0]), size=(steps, _BATCH)):
                nodes, bonds, wanted = (torch.tensor(each[picks]) for each in examples)
                loss = smooth_l1_loss(self.network(nodes, bonds), wanted, beta=_MISS)
                self.network.zero_grad()
                loss.backward()
                for optimizer in self._optimizers:
                    optimizer.step()
                total += loss.item()
        return total / steps
