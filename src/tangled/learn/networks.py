"""Networks with two heads: move logits, and a value from the side of the player to move."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from tangled.core.arrays import Arrays
from tangled.core.devices import as_arrays
from tangled.core.errors import TangledError
from tangled.core.protocols import Env, Observation
from tangled.core.records import Record
from tangled.learn.graph_network import Gated, GraphPolicy, GraphTrunk
from tangled.learn.invariant_network import FREE, InvariantNetwork
from tangled.learn.pair_network import PairNetwork, Reading
from tangled.learn.settings import ANY_BOARD, USERS, Model
from tangled.learn.users_network import UsersNetwork
from tangled.store.runs import differences


@dataclass(frozen=True)
class Architecture:
    """All that it takes to build a network again."""

    kind: str  # one of `settings.NETWORKS`
    width: int
    blocks: int
    features: int  # of a state or, in a graph network, of one node
    actions: int  # likewise
    players: int
    edge_features: int = 0  # in a graph network
    edge_actions: int = 0
    pair_width: int = 0  # in an invariant network, unless it has no layers on pairs
    pair_blocks: int = 0
    pair_edges: int = 0
    module: Any = None  # a user's own. It is code, so it is never stored.

    def to_json(self) -> Record:
        return {name: value for name, value in vars(self).items() if name != "module"}

    @classmethod
    def fitting(cls, env: Env, model: Model) -> "Architecture":
        kind, width, blocks = model.network, model.width, model.blocks
        seen = observed(kind, env, env.initial(1))
        if kind not in ANY_BOARD:
            sizes = seen.flat().shape[1], env.actions, env.players
            return cls(kind, width, blocks, *sizes, module=model.module)
        of_node = seen.nodes.shape[2], seen.actions_per_node
        of_edge = seen.edges.shape[2], seen.actions_per_edge
        return cls(kind, width, blocks, *of_node, env.players, *of_edge, *model.pair_size)


def observed(kind: str, env: Env, states: np.ndarray) -> Observation:
    return env.observe_invariants(states) if kind == "invariant" else env.observe(states)


class _Residual(nn.Sequential):
    """Layers whose output is added to their input."""

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return torch.relu(hidden + super().forward(hidden))


def _dense(shape: Architecture) -> tuple[nn.Module, nn.Module, nn.Module]:
    width = shape.width
    blocks = [
        _Residual(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        for _ in range(shape.blocks)
    ]
    trunk = nn.Sequential(nn.Linear(shape.features, width), nn.ReLU(), *blocks)
    return trunk, nn.Linear(width, shape.actions), nn.Linear(width, 1)


def _gated(shape: Architecture) -> tuple[nn.Module, nn.Module, nn.Module]:
    width = shape.width
    trunk = nn.Sequential(
        nn.Linear(shape.features, width),
        *(Gated(width) for _ in range(shape.blocks)),
        nn.LayerNorm(width, elementwise_affine=False),
    )
    return trunk, nn.Linear(width, shape.actions), nn.Linear(width, 1)


def _graph(shape: Architecture) -> tuple[nn.Module, nn.Module, nn.Module]:
    trunk = GraphTrunk(shape.width, shape.blocks, shape.features, shape.edge_features)
    policy = GraphPolicy(shape.width, shape.actions, shape.edge_actions)
    return trunk, policy, nn.Linear(shape.width, 1)


def _convolutional(shape: Architecture) -> tuple[nn.Module, nn.Module, nn.Module]:
    """AlphaZero's residual tower, along the one dimension of the features."""
    width = shape.width

    def layer(inputs: int, outputs: int, size: int) -> list[nn.Module]:
        convolution = nn.Conv1d(inputs, outputs, size, padding=size // 2, bias=False)
        return [convolution, nn.BatchNorm1d(outputs)]

    def head(outputs: int) -> nn.Module:
        dense = [nn.Linear(4 * shape.features, 128), nn.ReLU(), nn.Linear(128, outputs)]
        return nn.Sequential(*layer(width, 4, 1), nn.ReLU(), nn.Flatten(), *dense)

    blocks = [
        _Residual(*layer(width, width, 3), nn.ReLU(), *layer(width, width, 3))
        for _ in range(shape.blocks)
    ]
    trunk = nn.Sequential(nn.Unflatten(1, (1, -1)), *layer(1, width, 3), nn.ReLU(), *blocks)
    return trunk, head(shape.actions), head(1)


_BUILDERS = {"gated": _gated, "graph": _graph, "dense": _dense, "convolutional": _convolutional}


class Outputs(NamedTuple):
    """What a network says of N states."""

    logits: torch.Tensor  # [N, A], with no weight on moves that are not legal
    values: torch.Tensor  # [N]
    pairs: Reading | None


class Network(nn.Module):
    """A trunk of any kind, with a policy head and a value head."""

    value_shift: torch.Tensor
    value_scale: torch.Tensor
    whole: nn.Module  # for a kind that has no separate trunk and heads

    def __init__(self, shape: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.shape = shape
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            if shape.kind == "invariant":
                sizes = shape.width, shape.blocks, shape.features, shape.edge_features
                self.whole = InvariantNetwork(*sizes, shape.pair_width)
                if shape.pair_width:
                    self.pairs = PairNetwork(shape.pair_width, shape.pair_blocks)
            elif shape.kind == USERS:
                self.whole = UsersNetwork(shape.module, shape.features, shape.actions)
            else:
                self.trunk, self.policy, self.value = _BUILDERS[shape.kind](shape)
        # A single player's rewards are unbounded, so training fits these to them.
        self.register_buffer("value_shift", torch.zeros(1))
        self.register_buffer("value_scale", torch.ones(1))

    def forward(self, seen: Observation, legal: np.ndarray, padding: int = 0) -> Outputs:
        """So many last rows are `padding`, whose outputs mean nothing."""
        pairs = self._pairs(seen, padding)
        logits, values = self._heads(seen, pairs)
        logits = logits.masked_fill(self.tensor(~legal), -1e9)  # finite, so that 0 times it is 0
        values = values[:, 0]
        if self.shape.players == 2:
            return Outputs(logits, torch.tanh(values), pairs)
        return Outputs(logits, self.value_shift + self.value_scale * values, pairs)

    def _pairs(self, seen: Observation, padding: int) -> Reading | None:
        if not (self.shape.pair_width and seen.pairs):
            return None
        free = seen.edges[:, :, FREE]
        read = free.sum(axis=1) <= (self.shape.pair_edges or np.inf)
        read[len(read) - padding :] = False
        arrays = *(each[read] for each in (*seen.pairs, free)), read
        return self.pairs(*map(self.tensor, (*arrays, seen.endpoints.astype(np.int64))))

    def _heads(self, seen: Observation, pairs: Reading | None) -> tuple[torch.Tensor, torch.Tensor]:
        if self.shape.kind == USERS:
            return self.whole(self.tensor(seen.flat()))
        if self.shape.kind not in ANY_BOARD:
            hidden = (self.trunk(self.tensor(seen.flat())),)
        else:
            features = self.tensor(seen.nodes).float(), self.tensor(seen.edges).float()
            if self.shape.kind == "invariant":
                return self.whole(*features, seen.actions_per_node, pairs)
            hidden = self.trunk(*features, self.tensor(seen.endpoints).long())
        return self.policy(*hidden), self.value(hidden[-1])

    def observe(self, env: Env, states: np.ndarray) -> Observation:
        seen = observed(self.shape.kind, env, states)
        return seen if self.shape.pair_width else seen._replace(pairs=None)

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        """On this network's device. It may share the array's memory."""
        return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(
            self.value_scale.device
        )

    def weights(self) -> Arrays:
        return as_arrays(self.state_dict())

    def load(self, weights: Arrays) -> "Network":
        ours, stored = (
            {k: [*a.shape] for k, a in each.items()} for each in (self.state_dict(), weights)
        )
        if changed := differences(stored, ours) or differences(ours, stored):
            raise TangledError(
                f"the stored weights do not fit this network (they differ in {changed[0]}): give "
                "the network that was trained"
            )
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return self


def check_network(env: Env, model: Model) -> None:
    """Refuse a network that cannot play in `env`."""
    network, states = Network(Architecture.fitting(env, model)).eval(), env.initial(2)
    network(network.observe(env, states), env.legal(states))
