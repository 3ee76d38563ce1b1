"""A network in training, with all that it needs to go on, and the files that hold it."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from tangled.core.arrays import Arrays, joined
from tangled.core.devices import as_arrays, checked_device, one_torch_thread
from tangled.core.errors import TangledError
from tangled.core.muon import Muon
from tangled.core.pair_layers import rms_errors
from tangled.core.protocols import Env
from tangled.core.records import Record
from tangled.core.seeding import seed_from
from tangled.learn.inference import mover_signs
from tangled.learn.networks import Architecture, Network
from tangled.learn.pair_network import Reading
from tangled.learn.self_imitation import crowding, imitation_shares
from tangled.learn.settings import CHECKPOINT, NETWORK, Settings
from tangled.store.files import load_arrays, save_arrays
from tangled.store.runs import differences

_WEIGHT_DECAY, _MUON_WEIGHT_DECAY = 0.01, 0.05
_WILD_POLICY_LOSS = 100  # guessing among a million moves would lose 14
_LEAST_GROWING_STEPS = 24  # the first few games are all that there is, so they are used more
# Only a final state shows the physics free of the luck of later moves, so more of them are drawn.
_ONE_END_IN, _EARLIER_WEIGHT = 5, 0.3
_WORST_SPREADS = 3  # a single player's failures, and its outliers, count as so far below the mean


class Learner:
    """A network with its optimizers, its replay and its history."""

    def __init__(
        self, envs: Sequence[Env], settings: Settings, seed: int, device: str = "cpu"
    ) -> None:
        checked_device(device)
        self.envs, self.settings, self.seed, self.device = envs, settings, seed, device
        shape = Architecture.fitting(envs[0], settings.model)
        self.network = Network(shape, seed_from("weights", seed)).to(device)
        # The one that plays. An average over recent steps has less of their noise.
        self.player = (
            copy.deepcopy(self.network) if settings.optimization.weight_averaging else self.network
        )
        self.optimizers = _optimizers(self.network, settings)
        self.replays: list[list[Arrays]] = [[] for _ in envs]  # each recent iteration's examples
        self.history: list[Record] = []  # one entry a finished iteration
        self._symmetries = [[] if settings.model.has_pairs else env.symmetries() for env in envs]

    def start_from(self, weights: Arrays) -> None:
        self.network.load(weights)
        self.player.load(weights)

    @property
    def calibrated(self) -> bool:
        return self.network.shape.players == 2 or float(self.network.value_scale[0]) != 1

    def calibrate(self, rewards: np.ndarray) -> None:
        """Put a new network's values on the scale of a single player's `rewards` [N].

        Otherwise search would prefer, or shun, every move that ends the episode.
        """
        for network in (self.network, self.player) if len(rewards) else ():
            network.value_shift[0] = float(rewards.mean())
            network.value_scale[0] = float(rewards.std()) or 1.0

    def remember(self, fresh: Sequence[Arrays], games: int) -> None:
        """Add each Env's examples to its replay. They come from `games` games in all."""
        # The window is in games, so that the short last iterations of a budget push little out.
        newest_first = np.cumsum([games, *(row["games"] for row in reversed(self.history))])
        kept = np.count_nonzero(
            newest_first <= self.settings.optimization.replay_window * self.settings.self_play.games
        )
        self.replays = [[*old, new][-kept:] for old, new in zip(self.replays, fresh, strict=True)]

    def learn(self) -> Record:
        """Train on the replay, in proportion to its newest examples. Returns the mean losses."""
        settings, iteration = self.settings, len(self.history)
        pools = [joined(replay) for replay in self.replays]
        scale = float(self.network.value_scale[0])
        for env, pool in (
            zip(self.envs, pools, strict=True) if settings.targets.self_imitation else ()
        ):
            if settings.targets.crowding_penalty:
                pool["values"] = pool["values"] - scale * crowding(pool["niches"], env.horizon + 1)
            pool["imitation"] = imitation_shares(pool["values"] / scale, pool["niches"])
        for pool in pools if settings.learns_correlations else ():
            pool["games"] = np.arange(len(pool["examples"])).repeat(pool["examples"])
        generator = np.random.default_rng(seed_from("batches", self.seed, iteration))
        for group in (group for each in self.optimizers.values() for group in each.param_groups):
            group["lr"] = settings.optimization.learning_rate * max(
                settings.optimization.learning_rate_decay**iteration, 0.1
            )
        newest = sum(len(replay[-1]["values"]) for replay in self.replays)
        least = _LEAST_GROWING_STEPS if settings.self_play.first_games else 1
        steps = max(
            least,
            round(settings.optimization.replay_ratio * newest / settings.optimization.batch_size),
        )
        losses = np.zeros(3)
        with one_torch_thread(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed_from("dropout", self.seed, iteration))  # a user's may have it
            for step in range(iteration * steps, (iteration + 1) * steps):
                task = step % len(pools)
                losses += self._step(task, pools[task], generator) / steps
                if settings.optimization.weight_averaging:
                    self._average(max(1 / settings.optimization.weight_averaging, 10 / (step + 10)))
        finite = all(weight.isfinite().all() for weight in self.network.parameters())
        if not (finite and np.isfinite(losses).all() and losses[0] < _WILD_POLICY_LOSS):
            raise TangledError(
                f"training diverged in iteration {iteration + 1}, which was not saved: use the "
                "network as it stands, or train in another folder with another seed"
            )
        names = "policy_loss", "value_loss", *["correlation_loss"] * settings.learns_correlations
        return dict(zip(names, losses.tolist(), strict=False))

    def _step(self, task: int, pool: Arrays, generator: np.random.Generator) -> np.ndarray:
        env, symmetries, network = self.envs[task], self._symmetries[task], self.network
        # Drawn with replacement, so a batch is full whatever the size of the pool.
        picks = generator.integers(len(pool["values"]), size=self.settings.optimization.batch_size)
        if self.settings.learns_correlations:
            ends = pool["examples"].cumsum() - 1
            picks[::_ONE_END_IN] = generator.choice(ends, len(picks[::_ONE_END_IN]))
        for_policy = for_value = slice(None)
        if self.settings.targets.self_imitation:
            half = len(picks) // 2
            for_policy, for_value = slice(half), slice(half, None)
            picks[for_policy] = pool["imitation"].searchsorted(generator.random(half))
        states, policies = pool["states"][picks], pool["policies"][picks].astype(np.float32)
        choice = generator.integers(len(symmetries) + 1)
        if choice:
            states, policies = symmetries[choice - 1](states, policies)
        logits, values, pairs = network(network.observe(env, states), env.legal(states))
        policy_loss = cross_entropy(logits[for_policy], network.tensor(policies[for_policy]))
        least = network.value_shift - _WORST_SPREADS * network.value_scale
        misses = (
            values - network.tensor(pool["values"][picks]).maximum(least)
        ) / network.value_scale
        value_loss = misses[for_value].square().mean()
        pair_loss = torch.zeros(())
        if self.settings.learns_correlations:
            pair_loss = self._pair_loss(pairs, pool, pool["games"][picks], mover_signs(env, states))
        network.zero_grad()
        (policy_loss + value_loss + self.settings.targets.correlation_weight * pair_loss).backward()
        for optimizer in self.optimizers.values():
            optimizer.step()
        return np.array([each.item() for each in (policy_loss, value_loss, pair_loss)])

    def _pair_loss(
        self, pairs: Reading, pool: Arrays, games: np.ndarray, signs: np.ndarray
    ) -> torch.Tensor:
        """The rms error of the correlations at the ends of `games` [N], or what a score shows.

        Its square would heed only early positions, whose ends cannot be known.
        """
        read = pairs.read.cpu().numpy()
        games, signs = games[read], signs[read]
        if "correlations" in pool:
            misses = pairs.correlations - self.network.tensor(pool["correlations"][games])
            squares = misses.square().mean(dim=(1, 2))
        else:
            misses = pairs.scores - self.network.tensor(pool["scores"][games] * signs)
            squares = misses.square() / (2 * pairs.correlations.shape[1])
        errors, ends = rms_errors(squares), np.flatnonzero(read) % _ONE_END_IN == 0
        return errors[self.network.tensor(ends)].mean() + _EARLIER_WEIGHT * errors.mean()

    @torch.no_grad()
    def _average(self, share: float) -> None:
        for mean, weight in zip(self.player.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(weight, share)
        for kept, buffer in zip(self.player.buffers(), self.network.buffers(), strict=True):
            kept.copy_(buffer)  # such as batch normalization's statistics

    def save(self, folder: Path, about: Record) -> None:
        """Write the checkpoint, then the small file that an agent needs."""
        groups = {"network": self.network.weights()}
        if self.settings.optimization.weight_averaging:
            groups["player"] = self.player.weights()
        for task, replay in enumerate(self.replays):
            groups |= {f"{_replay_name(task)}-{n}": part for n, part in enumerate(replay)}
        for kind, optimizer in self.optimizers.items():
            for n, state in optimizer.state_dict()["state"].items():
                groups[f"{kind}-{n}"] = as_arrays(state)
        arrays = {f"{g}/{name}": a for g, group in groups.items() for name, a in group.items()}
        record = about | {"architecture": self.network.shape.to_json()}
        save_arrays(folder / CHECKPOINT, "checkpoint", record | {"history": self.history}, arrays)
        record["iterations"] = len(self.history)
        record |= {k: v for k, v in self.settings.by_name().items() if k.startswith("play_")}
        save_arrays(folder / NETWORK, "network", record, self.player.weights())

    def restore(self, folder: Path, identity: Record) -> None:
        record, arrays = load_arrays(folder / CHECKPOINT, "checkpoint")
        if changed := differences(record, identity):
            raise TangledError(
                f"{folder / CHECKPOINT} is from another run (it differs in {changed[0]}): move it"
            )
        groups: dict[str, dict[int, Arrays]] = {}
        for path, array in arrays.items():
            group, name = path.split("/")
            kind, _, number = group.partition("-")
            groups.setdefault(kind, {}).setdefault(int(number or 0), {})[name] = array
        self.history = record["history"]
        self.network.load(groups["network"][0])
        self.player.load(groups.get("player", groups["network"])[0])
        for task in range(len(self.envs)):
            self.replays[task] = [part for _, part in sorted(groups[_replay_name(task)].items())]
        for kind, optimizer in self.optimizers.items():
            moments = {
                n: {name: torch.tensor(array) for name, array in state.items()}
                for n, state in groups[kind].items()
            }
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})


def _replay_name(task: int) -> str:
    return f"replay{task or ''}"


def _optimizers(network: Network, settings: Settings) -> dict[str, torch.optim.Optimizer]:
    """AdamW and, if the settings say so, Muon for the matrices between hidden layers."""
    hidden = {
        name: weight
        for name, weight in network.named_parameters()
        if settings.optimization.muon and _is_hidden(name, weight, settings.model.width)
    }
    rest = [weight for name, weight in network.named_parameters() if name not in hidden]
    adam = torch.optim.AdamW(rest, weight_decay=_WEIGHT_DECAY, fused=True)
    if not hidden:
        return {"optimizer": adam}
    return {"optimizer": adam, "muon": Muon(hidden.values(), _MUON_WEIGHT_DECAY)}


def _is_hidden(name: str, weight: torch.Tensor, width: int) -> bool:
    if name.startswith("pairs."):
        return name.startswith("pairs.layers.") and weight.shape[1] > 1
    return weight.shape[1:] == (width,) and not len(weight) % width
