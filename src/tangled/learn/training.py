"""AlphaZero's loop: play, learn, perhaps gate, measure, save."""

import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tangled.arena.episodes import play
from tangled.arena.matches import shard_games
from tangled.core.errors import TangledError
from tangled.core.progress import progress
from tangled.core.protocols import Agent, Env
from tangled.core.seeding import fold, fresh_noise, numbered_keys, seed_from
from tangled.core.storage import Arrays, Record, run_folder
from tangled.core.workers import run_shards, spans
from tangled.learn.learner import Learner
from tangled.learn.networks import NetworkEvaluator
from tangled.learn.presets import CHECKPOINT, NETWORK, Budget, Settings
from tangled.learn.selfplay import Counted, examples, self_play
from tangled.search.agents import RandomAgent, SearchAgent

Play = Callable[[np.ndarray], Arrays]  # plays one game for each key
_CALIBRATION_GAMES = 64


def train(
    env: Env,
    folder: Path,
    task: Record,
    settings: Settings,
    budget: Budget,
    *,
    seed: int = 0,
    workers: int = 1,
    referee: Env | None = None,
    label: str = "Training",
) -> list[Record]:
    """Train in `folder` until the budget is spent, and return one record an iteration.

    `task` describes the Env, so that the folder is never mixed up with another's. A `referee` only
    adds a learning curve.
    """
    recipe = {name: value for name, value in asdict(settings).items() if name != "iterations"}
    identity = {"kind": "training", "task": task, "settings": recipe, "seed": seed}
    with run_folder(folder, identity):
        learner = Learner(env, settings, seed)
        if (folder / CHECKPOINT).exists():
            learner.restore(folder, identity)
            learner.save(folder, identity)  # a kill may have come between its two files
        elif (folder / NETWORK).exists():
            raise TangledError(
                f"{folder} has a network but no checkpoint to go on from: choose another folder, "
                f"or delete {NETWORK} to start again"
            )
        history = learner.history
        with progress(label, 1 - budget.spent(history)) as advance:
            while (spent := budget.spent(history)) < 1:
                unfinished = folder / "unfinished" / str(len(history) + 1)
                history.append(_Iteration(learner, Counted(env), workers, unfinished).run(referee))
                learner.save(folder, identity)
                shutil.rmtree(unfinished.parent, ignore_errors=True)
                advance(min(budget.spent(history), 1) - spent)
    return history


@dataclass
class _Iteration:
    learner: Learner
    env: Any  # a Counted Env
    workers: int
    folder: Path
    adjudications: int = 0

    def run(self, referee: Env | None) -> Record:
        started, settings = time.monotonic(), self.learner.settings
        if self.env.players == 1 and not self.learner.history:
            job = partial(_contest, self.env, None, RandomAgent(self.env), RandomAgent(self.env))
            self.learner.calibrate(self._shards("calibration", job, _CALIBRATION_GAMES)["results"])
        old = self._evaluator()
        fresh = self._shards("self-play", partial(_self_play, old, settings), settings.games)
        rewards = fresh.pop("rewards")
        record: Record = {"iteration": len(self.learner.history) + 1, "games": settings.games}
        record |= self.learner.learn(fresh) | {"self_play_reward": float(rewards.mean())}
        new = self._evaluator()
        if settings.gating_games:
            record["accepted"] = self._passes_gate(new, old)
            if not record["accepted"]:
                self.learner.network.load(old.weights)
                new = old
        record |= self._probe(SearchAgent(self.env, new, rollouts=0), referee)
        return record | {"adjudications": self.adjudications, "seconds": time.monotonic() - started}

    def _evaluator(self) -> NetworkEvaluator:
        network = self.learner.network
        return NetworkEvaluator(self.env, network.shape, network.weights())

    def _shards(self, purpose: str, job: Play, games: int, parallel: bool = True) -> Arrays:
        seed = seed_from(purpose, self.learner.seed, len(self.learner.history))
        parts = run_shards(
            partial(_counted, self.env, job, seed),
            spans(games, shard_games(self.env)),
            workers=self.workers if parallel else 1,
            folder=self.folder / purpose if parallel else None,
        )
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        self.adjudications += int(joined.pop("adjudications").sum())
        return joined

    def _passes_gate(self, new: NetworkEvaluator, old: NetworkEvaluator) -> bool:
        settings = self.learner.settings
        challenger, holder = (
            SearchAgent(self.env, s, settings.gating_rollouts) for s in (new, old)
        )
        job = partial(_contest, self.env, None, challenger, holder)
        found = self._shards("gating", job, settings.gating_games)
        if self.env.players == 1:
            return bool(found["results"].mean() >= found["opponent"].mean())
        share_of_points = (1 + found["results"].mean()) / 2
        return bool(share_of_points >= 1 / (1 + 10 ** (-settings.gating_elo / 400)))

    def _probe(self, agent: Agent, referee: Env | None) -> Record:
        """The bare network's mean result against Random, by its own reward and by the referee."""
        job = partial(_contest, self.env, referee, agent, RandomAgent(self.env))
        found = self._shards("probe", job, self.learner.settings.probe_games, parallel=False)
        names = {"results": "vs_random", "refereed": "vs_random_refereed"}
        return {name: float(found[key].mean()) for key, name in names.items() if key in found}


def _counted(env: Counted, job: Play, seed: int, span: range) -> Arrays:
    before, keys = env.adjudications, numbered_keys(seed, np.array(span))
    with fresh_noise(fold(keys, 0)):
        found = job(keys)
    return found | {"adjudications": np.array([env.adjudications - before])}


def _self_play(evaluator: NetworkEvaluator, settings: Settings, keys: np.ndarray) -> Arrays:
    episodes = self_play(evaluator.env, evaluator, settings, keys)
    return examples(evaluator.env, episodes, settings) | {"rewards": episodes.rewards}


def _contest(
    env: Env, referee: Env | None, agent: Agent, opponent: Agent, keys: np.ndarray
) -> Arrays:
    """The agent's `results` [N], half from each seat. Single players each play alone."""
    if env.players == 1:
        sides = {"results": agent, "opponent": opponent}
        return {name: play(env, [side], keys).rewards for name, side in sides.items()}
    halves = play(env, [agent, opponent], keys[::2]), play(env, [opponent, agent], keys[1::2])
    signs = np.repeat([1, -1], [len(half.rewards) for half in halves])
    found = {"results": signs * np.concatenate([half.rewards for half in halves])}
    if referee is not None:
        final_states = np.concatenate([half.states[:, -1] for half in halves])
        found["refereed"] = signs * referee.reward(final_states)
    return found
