"""Networks with two heads: move logits, and a value from the side of the player to move."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import nn

from tangled.core.memo import Memo
from tangled.core.protocols import Env, Evaluation
from tangled.core.storage import Arrays

# Matrix products round differently in different shapes, so inference always uses one shape.
_ROWS = 64


@dataclass(frozen=True)
class Architecture:
    kind: str  # "dense" or "convolutional"
    width: int
    blocks: int
    features: int
    actions: int
    players: int


class _Residual(nn.Sequential):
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


class Network(nn.Module):
    value_shift: torch.Tensor
    value_scale: torch.Tensor

    def __init__(self, shape: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.shape = shape
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            build = {"dense": _dense, "convolutional": _convolutional}[shape.kind]
            self.trunk, self.policy, self.value = build(shape)
        # A single player's rewards are unbounded, so training fits these to them.
        self.register_buffer("value_shift", torch.zeros(1))
        self.register_buffer("value_scale", torch.ones(1))

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits [N, A] and values [N], from features [N, F]."""
        hidden = self.trunk(features)
        values = self.value(hidden)[:, 0]
        if self.shape.players == 2:
            return self.policy(hidden), torch.tanh(values)
        return self.policy(hidden), self.value_shift + self.value_scale * values

    def weights(self) -> Arrays:
        return {name: tensor.numpy().copy() for name, tensor in self.state_dict().items()}

    def load(self, weights: Arrays) -> "Network":
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return self


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums split over threads round differently, and workers already fill the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def masked(logits: torch.Tensor, legal: np.ndarray) -> torch.Tensor:
    """`logits` [N, A] with no weight on illegal moves. Finite, so that 0 times it is 0."""
    return logits.masked_fill(torch.from_numpy(~legal), -1e9)


def mover_signs(env: Env, states: np.ndarray) -> np.ndarray:
    """float32 [N]: turns values from the first player's side to the mover's, and back."""
    return 1 - 2 * env.player(states).astype(np.float32)


class NetworkEvaluator:
    """A frozen network, which evaluates a position once and then remembers it."""

    def __init__(self, env: Env, shape: Architecture, weights: Arrays) -> None:
        self.env, self.shape, self.weights = env, shape, weights
        network = Network(shape).load(weights).eval()
        self._memo = Memo(partial(_infer, env, network), shape.actions + 1)

    def __reduce__(self) -> tuple:
        return NetworkEvaluator, (self.env, self.shape, self.weights)

    def evaluate(self, states: np.ndarray, keys: np.ndarray) -> Evaluation:
        rows = self._memo(states, self.env.key(states))
        return Evaluation(rows[:, :-1], rows[:, -1])


def _infer(env: Env, network: Network, states: np.ndarray) -> np.ndarray:
    """float32 [N, A + 1]: priors, then the value from the first player's side."""
    count = len(states)
    features = np.zeros((-(-count // _ROWS) * _ROWS, network.shape.features), dtype=np.float32)
    legal = np.ones((len(features), network.shape.actions), dtype=bool)
    features[:count], legal[:count] = env.observe(states).flat(), env.legal(states)
    rows = np.empty((len(features), network.shape.actions + 1), dtype=np.float32)
    with one_thread(), torch.inference_mode():
        for start in range(0, len(features), _ROWS):
            piece = slice(start, start + _ROWS)
            logits, values = network(torch.tensor(features[piece]))
            rows[piece, :-1] = masked(logits, legal[piece]).softmax(dim=1).numpy()
            rows[piece, -1] = values.numpy()
    rows[:count, -1] *= mover_signs(env, states)
    return rows[:count]
