"""Gradient descent on the errors of the correlations, which goes on from its checkpoint."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tangled.core.arrays import Arrays
from tangled.core.devices import as_arrays, one_torch_thread
from tangled.core.muon import Muon
from tangled.core.pair_layers import rms_errors
from tangled.core.progress import progress
from tangled.core.seeding import seed_from
from tangled.physics.learned.examples import Examples
from tangled.physics.learned.network import Size, first_weights, forward
from tangled.store.files import load_arrays, save_arrays

_PAIRS, _MOST_PROBLEMS = 4000, 64  # in one step
_WARM_UP, _COOLING = 50, 0.7  # steps, and the share of them in which the rate falls
_ADAM_SHARE, _WEIGHT_DECAY, _LONGEST_GRADIENT = 0.2, 0.03, 0.3
_STEPS_A_CHECKPOINT = 500
CHECKPOINT = "descent.safetensors"

Weights = dict[str, torch.Tensor]


class Descent(NamedTuple):
    """How a network is trained."""

    size: Size
    steps: int
    rate: float
    seed: int


def descended(
    descent: Descent, examples: Mapping[int, Examples], start: Arrays | None, folder: Path | None
) -> tuple[Arrays, float]:
    """The weights that fit `examples`, which are by their number of spins, and its seconds."""
    start = start or first_weights(
        descent.size, np.random.default_rng(seed_from("learned", descent.seed))
    )
    network = {name: torch.tensor(start[name], requires_grad=True) for name in sorted(start)}
    optimizers, path, done, seconds = _optimizers(network), folder and folder / CHECKPOINT, 0, 0.0
    if path and path.exists():
        done, seconds = _restore(path, network, optimizers)
    sizes = np.array([*examples])
    pairs = sizes**2 * [len(each.anneal_ns) for each in examples.values()]
    with one_torch_thread(), progress("Fitting", descent.steps - done) as advance:
        started = time.process_time() - seconds
        for step in range(done, descent.steps):
            generator = np.random.default_rng([descent.seed, step])
            own = examples[spins := generator.choice(sizes, p=pairs / pairs.sum())]
            count = np.clip(round(_PAIRS / spins**2), 1, _MOST_PROBLEMS)
            share = min((step + 1) / _WARM_UP, 1, (1 - step / descent.steps) / _COOLING)
            _step(
                network,
                optimizers,
                own.some(generator.integers(len(own.anneal_ns), size=count)),
                share * descent.rate,
            )
            seconds = time.process_time() - started
            if path and ((step + 1) % _STEPS_A_CHECKPOINT == 0 or step + 1 == descent.steps):
                _save(path, network, optimizers, {"steps": step + 1, "seconds": seconds})
            advance(1)
    return as_arrays({name: x.detach() for name, x in network.items()}), seconds


def _optimizers(network: Weights) -> list[torch.optim.Optimizer]:
    hidden = {name: x for name, x in network.items() if "." in name and x.shape[1] > 1}
    rest = [weight for name, weight in network.items() if name not in hidden]
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True)
    return [Muon(hidden.values(), _WEIGHT_DECAY), adam]


def _step(
    network: Weights, optimizers: list[torch.optim.Optimizer], batch: Examples, rate: float
) -> None:
    """The loss is each problem's rms error. Its square would heed only the noisy large ones."""
    odd, even, own = (torch.tensor(x.swapaxes(0, 1).astype("f4", order="C")) for x in batch[:3])
    misses = forward(network, odd, even, own, torch) - torch.tensor(batch.correlations)
    rms_errors(misses.square().mean(dim=(1, 2))).mean().backward()
    torch.nn.utils.clip_grad_norm_(network.values(), _LONGEST_GRADIENT, foreach=True)
    for optimizer, share in zip(optimizers, (1, _ADAM_SHARE), strict=True):
        for group in optimizer.param_groups:
            group["lr"] = share * rate
        optimizer.step()
        optimizer.zero_grad()


def _save(
    path: Path, network: Weights, optimizers: list[torch.optim.Optimizer], record: dict
) -> None:
    tensors = {name: each.detach() for name, each in network.items()}
    for kind, optimizer in enumerate(optimizers):
        for number, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{kind}/{number}/{name}": value for name, value in state.items()}
    save_arrays(path, "checkpoint", record, as_arrays(tensors))


def _restore(
    path: Path, network: Weights, optimizers: list[torch.optim.Optimizer]
) -> tuple[int, float]:
    """The steps that were done, and their seconds."""
    record, arrays = load_arrays(path, "checkpoint")
    for name, weight in network.items():
        weight.detach().copy_(torch.tensor(arrays.pop(name)))
    states: list[dict] = [{} for _ in optimizers]
    for key, array in arrays.items():
        kind, number, name = key.split("/")
        states[int(kind)].setdefault(int(number), {})[name] = torch.tensor(array)
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return record["steps"], record["seconds"]
