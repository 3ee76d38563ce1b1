"""A network in training, with all that it needs to go on, and the files that hold it."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from tangled.core.errors import TangledError
from tangled.core.protocols import Env
from tangled.core.seeding import seed_from
from tangled.core.storage import Arrays, Record, differences, load_arrays, save_arrays
from tangled.learn.networks import Architecture, Network, masked, one_thread
from tangled.learn.presets import CHECKPOINT, NETWORK, Settings

_WEIGHT_DECAY = 0.01


class Learner:
    def __init__(self, env: Env, settings: Settings, seed: int) -> None:
        self.env, self.settings, self.seed = env, settings, seed
        features = env.observe(env.initial(1)).flat().shape[1]
        shape = Architecture(
            settings.network, settings.width, settings.blocks, features, env.actions, env.players
        )
        self.network = Network(shape, seed_from("weights", seed))
        self.optimizer = torch.optim.AdamW(
            self.network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True
        )
        self.replay: list[Arrays] = []  # the examples of each recent iteration
        self.history: list[Record] = []  # one entry a finished iteration
        self._symmetries = env.symmetries()

    def calibrate(self, rewards: np.ndarray) -> None:
        """Put a new network's values on the scale of a single player's `rewards` [N].

        Otherwise search would prefer, or shun, every move that ends the episode.
        """
        self.network.value_shift[0] = float(rewards.mean())
        self.network.value_scale[0] = float(rewards.std()) or 1.0

    def learn(self, fresh: Arrays) -> Record:
        """Add the examples `fresh` to the replay, train on it, and return the mean losses."""
        settings, iteration = self.settings, len(self.history)
        self.replay = [*self.replay, fresh][-settings.window :]
        pool = {name: np.concatenate([part[name] for part in self.replay]) for name in fresh}
        generator = np.random.default_rng(seed_from("batches", self.seed, iteration))
        rate = settings.learning_rate * max(settings.decay**iteration, 0.1)
        self.optimizer.param_groups[0]["lr"] = rate
        steps = max(1, round(settings.reuse * len(fresh["values"]) / settings.batch))
        with one_thread():
            losses = np.mean([self._step(pool, generator) for _ in range(steps)], axis=0)
        if not np.isfinite(losses).all():
            raise TangledError("training diverged: the last checkpoint is intact; try another seed")
        return {"policy_loss": float(losses[0]), "value_loss": float(losses[1])}

    def _step(self, pool: Arrays, generator: np.random.Generator) -> tuple[float, float]:
        # Drawn with replacement, so a batch is full whatever the size of the pool.
        picks = generator.integers(len(pool["values"]), size=self.settings.batch)
        states, policies = pool["states"][picks], pool["policies"][picks].astype(np.float32)
        choice = generator.integers(len(self._symmetries) + 1)
        if choice:
            states, policies = self._symmetries[choice - 1](states, policies)
        logits, values = self.network(torch.tensor(self.env.observe(states).flat()))
        logits = masked(logits, self.env.legal(states))
        policy_loss = torch.nn.functional.cross_entropy(logits, torch.tensor(policies))
        misses = (values - torch.tensor(pool["values"][picks])) / self.network.value_scale
        value_loss = misses.square().mean()
        self.optimizer.zero_grad()
        (policy_loss + value_loss).backward()
        self.optimizer.step()
        return policy_loss.item(), value_loss.item()

    def save(self, folder: Path, identity: Record) -> None:
        """Write the checkpoint, then the small file that an agent needs."""
        weights, moments = self.network.weights(), self.optimizer.state_dict()["state"]
        groups = {"network": weights} | {f"replay-{n}": part for n, part in enumerate(self.replay)}
        for n, state in moments.items():
            groups[f"optimizer-{n}"] = {name: tensor.numpy() for name, tensor in state.items()}
        arrays = {f"{g}/{name}": a for g, group in groups.items() for name, a in group.items()}
        record = identity | {"architecture": asdict(self.network.shape)}
        save_arrays(folder / CHECKPOINT, "checkpoint", record | {"history": self.history}, arrays)
        save_arrays(
            folder / NETWORK, "network", record | {"iterations": len(self.history)}, weights
        )

    def restore(self, folder: Path, identity: Record) -> None:
        record, arrays = load_arrays(folder / CHECKPOINT, "checkpoint")
        if changed := differences(record, identity):
            raise TangledError(
                f"{folder / CHECKPOINT} is from another run (it differs in {changed[0]}): move it"
            )
        groups: dict[str, Arrays] = {}
        for path, array in arrays.items():
            group, name = path.split("/")
            groups.setdefault(group, {})[name] = array

        def numbered(kind: str) -> list[Arrays]:
            return [groups[f"{kind}-{n}"] for n in range(sum(g.startswith(kind) for g in groups))]

        self.network.load(groups["network"])
        self.history, self.replay = record["history"], numbered("replay")
        moments = {
            n: {name: torch.tensor(array) for name, array in state.items()}
            for n, state in enumerate(numbered("optimizer"))
        }
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
