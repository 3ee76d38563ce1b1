"""A trained network as an Evaluator."""

from functools import partial

import numpy as np
import torch

from tangled.core.arrays import Arrays
from tangled.core.devices import checked_device, one_torch_thread
from tangled.core.memo import Memo
from tangled.core.protocols import Env, Evaluation
from tangled.core.workers import slices
from tangled.learn.networks import Architecture, Network

_OBSERVED_AT_ONCE = 512


def _rows(kind: str, actions: int, device: str) -> int:
    """Matrix products round differently in different shapes, so inference always uses one shape."""
    if device != "cpu":
        return 512
    if kind == "invariant":  # it has a row for each edge, and a single game pays for the padding
        return 16 if actions > 128 else 32
    return 128 if kind == "gated" else 64  # its many small layers want more


def mover_signs(env: Env, states: np.ndarray) -> np.ndarray:
    """float32 [N]: turns values from the first player's side to the mover's, and back."""
    return 1 - 2 * env.player(states).astype(np.float32)


class NetworkEvaluator:
    """A frozen network, which evaluates a position once and then remembers it."""

    def __init__(self, env: Env, shape: Architecture, weights: Arrays, device: str = "cpu") -> None:
        checked_device(device)  # also on a worker, which may be another machine
        self.env, self.shape, self.weights, self.device = env, shape, weights, device
        network = Network(shape).load(weights).to(device).eval()
        self.infer = partial(_infer, env, network, _rows(shape.kind, env.actions, device))
        self._memo = Memo(self.infer, env.actions + 1)

    def __reduce__(self) -> tuple:
        return NetworkEvaluator, (self.env, self.shape, self.weights, self.device)

    def evaluate(self, states: np.ndarray, keys: np.ndarray) -> Evaluation:
        rows = self._memo(states, self.env.key(states))
        return Evaluation(rows[:, :-1], rows[:, -1])


def _infer(env: Env, network: Network, at_once: int, states: np.ndarray) -> np.ndarray:
    """float32 [N, A + 1]: priors, then the value from the first player's side."""
    rows = np.empty((len(states), env.actions + 1), dtype=np.float32)
    with one_torch_thread(), torch.inference_mode():
        for group in slices(len(states), _OBSERVED_AT_ONCE):
            seen, legal = network.observe(env, states[group]), env.legal(states[group])
            for piece in slices(len(legal), at_once):
                count = piece.stop - piece.start
                picks = piece if count == at_once else np.arange(at_once) % count + piece.start
                logits, values, _ = network(seen.some(picks), legal[picks], at_once - count)
                rows[group][piece, :-1] = logits.softmax(dim=1).cpu().numpy()[:count]
                rows[group][piece, -1] = values.cpu().numpy()[:count]
    rows[:, -1] *= mover_signs(env, states)
    return rows
