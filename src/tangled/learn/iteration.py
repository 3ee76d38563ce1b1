"""One round of AlphaZero: play, learn, perhaps gate, and measure."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tangled.arena.episodes import play
from tangled.core.arrays import Arrays, joined
from tangled.core.protocols import Agent, Env
from tangled.core.records import Record
from tangled.core.seeding import fold, fresh_noise, numbered_keys, seed_from
from tangled.core.workers import Workers, spans
from tangled.learn.inference import NetworkEvaluator
from tangled.learn.learner import Learner
from tangled.learn.selfplay import Counted, examples, random_play, self_play
from tangled.learn.settings import Settings
from tangled.search.agents import RandomAgent, SearchAgent
from tangled.store.shards import run_shards

Play = Callable[[Env, np.ndarray], Arrays]  # plays one game for each key
Baseline = tuple[str, Sequence[Agent]]  # a name, and that player in each Env


@dataclass
class Iteration:
    """It keeps its finished shards of games in `folder`."""

    learner: Learner
    settings: Settings  # the learner's, with fewer games if the budget is nearly spent
    workers: Workers
    folder: Path
    adjudications: int = 0

    def __post_init__(self) -> None:
        self._envs: list = [Counted(env) for env in self.learner.envs]

    def run(self, referee: Env | None, baseline: Baseline | None) -> Record:
        """A `referee` judges the first Env's probe games too."""
        started, learner, settings = time.monotonic(), self.learner, self.settings
        old = self._evaluators()
        record: Record = {"iteration": len(learner.history) + 1, "games": settings.self_play.games}
        record |= self._play_and_learn(old)
        new = self._evaluators()
        if settings.checks.gating_games:
            record["accepted"] = self._passes_gate(new, old)
            if not record["accepted"]:
                learner.start_from(old[0].weights)
                new = old
        if settings.checks.probe_games:
            randoms = "random", [RandomAgent(env) for env in self._envs]
            record |= self._probe(new, referee, randoms, settings.checks.probe_games)
        if baseline and settings.checks.baseline_games:
            record |= self._probe(new, referee, baseline, settings.checks.baseline_games)
        return record | {"adjudications": self.adjudications, "seconds": time.monotonic() - started}

    def _evaluators(self) -> list[NetworkEvaluator]:
        network, device = self.learner.player, self.learner.device
        return [
            NetworkEvaluator(env, network.shape, network.weights(), device) for env in self._envs
        ]

    def _play_and_learn(self, evaluators: list[NetworkEvaluator]) -> Record:
        learner, settings = self.learner, self.settings
        guided = learner.calibrated
        overlap = settings.optimization.overlap and guided and bool(learner.history)
        # With overlap, learning sees only earlier games, so it need not wait for these.
        with ThreadPoolExecutor(1) as aside:
            learning = aside.submit(learner.learn) if overlap else None
            if learning and self.workers == 1:
                learning.result()
            jobs = [partial(_self_play, each if guided else None, settings) for each in evaluators]
            fresh = self._play("self-play", jobs, settings.self_play.games)
        rewards = np.concatenate([part.pop("rewards") for part in fresh])
        endings = [key for part in fresh for key in np.ravel(part.pop("endings", [])).tolist()]
        rewards = rewards[np.isfinite(rewards)]
        if not guided:
            learner.calibrate(rewards)
        learner.remember(fresh, settings.self_play.games)
        record = learning.result() if learning else learner.learn()
        record["self_play_reward"] = float(rewards.mean()) if len(rewards) else None
        # What a single player came across matters more than the network that it leaves.
        return record | ({"endings": endings} if self._envs[0].players == 1 else {})

    def _play(self, purpose: str, jobs: list, games: int, parallel: bool = True) -> list[Arrays]:
        """Share the games among the Envs, each with its own job, and return each one's arrays."""
        shares = np.array_split(np.arange(max(games, len(jobs))), len(jobs))
        shards = [
            (task, range(share[0] + span.start, share[0] + span.stop))
            for task, share in enumerate(shares)
            for span in spans(len(share), self.settings.shard_games(self._envs[task]))
        ]
        seed = seed_from(purpose, self.learner.seed, len(self.learner.history))
        parts = run_shards(
            partial(_counted, self._envs, jobs, seed),
            shards,
            workers=self.workers if parallel else 1,
            folder=self.folder / purpose if parallel else None,
        )
        self.adjudications += sum(int(part.pop("adjudications")[0]) for part in parts)
        by_task = [
            [part for (own, _), part in zip(shards, parts, strict=True) if own == task]
            for task in range(len(jobs))
        ]
        return [joined(own) for own in by_task]

    def _passes_gate(self, new: list[NetworkEvaluator], old: list[NetworkEvaluator]) -> bool:
        settings = self.settings
        agents = (
            [SearchAgent(e.env, e, settings.checks.gating_rollouts) for e in each]
            for each in (new, old)
        )
        jobs = [partial(_contest, None, *pair) for pair in zip(*agents, strict=True)]
        found = self._play("gating", jobs, settings.checks.gating_games)
        if self._envs[0].players == 1:
            return bool(_all(found, "results").mean() >= _all(found, "opponent").mean())
        share_of_points = (1 + _all(found, "results").mean()) / 2
        return bool(share_of_points >= 1 / (1 + 10 ** (-settings.checks.gating_elo / 400)))

    def _probe(
        self,
        evaluators: list[NetworkEvaluator],
        referee: Env | None,
        baseline: Baseline,
        games: int,
    ) -> Record:
        """The bare network's mean result, by its own reward and by the referee."""
        (name, opponents), agents = baseline, [SearchAgent(e.env, e, 0) for e in evaluators]
        jobs = [
            partial(_contest, None if task else referee, *pair)
            for task, pair in enumerate(zip(agents, opponents, strict=True))
        ]
        # Games against Random are too quick to be worth sending.
        at_random = name == "random"
        found = self._play("probe" if at_random else name, jobs, games, parallel=not at_random)
        record = {f"vs_{name}": float(_all(found, "results").mean())}
        if "refereed" in found[0]:
            record[f"vs_{name}_refereed"] = float(found[0]["refereed"].mean())
        return record


def _all(parts: list[Arrays], name: str) -> np.ndarray:
    return np.concatenate([part[name] for part in parts])


def _counted(envs: list, jobs: list[Play], seed: int, shard: tuple[int, range]) -> Arrays:
    task, span = shard
    env, keys = envs[task], numbered_keys(seed, np.array(span))
    before = env.adjudications
    with fresh_noise(fold(keys, 0)):
        found = jobs[task](env, keys)
    return found | {"adjudications": np.array([env.adjudications - before])}


def _self_play(
    evaluator: NetworkEvaluator | None, settings: Settings, env: Env, keys: np.ndarray
) -> Arrays:
    if evaluator is None:
        episodes = random_play(env, keys)
    else:
        scale = float(evaluator.weights["value_scale"][0])
        episodes = self_play(env, evaluator, settings, keys, scale)
    results = {"rewards": episodes.rewards, "endings": env.key(episodes.states[:, -1])}
    return examples(env, episodes, settings) | results


def _contest(
    referee: Env | None, agent: Agent, opponent: Agent, env: Env, keys: np.ndarray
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
