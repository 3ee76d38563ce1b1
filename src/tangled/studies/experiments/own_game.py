"""The experiment on a user's own game, with two rewards of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tangled.arena.match_files import write_matches
from tangled.arena.matches import round_robin
from tangled.arena.ratings import rate
from tangled.core import spec, storage
from tangled.core.errors import require_count
from tangled.core.paths import user_path
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.core.versions import versions
from tangled.core.workers import Compute, Workers
from tangled.design.conformance import built, check_game
from tangled.design.two_players import Rewarded
from tangled.learn import presets
from tangled.learn.budget import Budget
from tangled.learn.settings import Settings, read_settings
from tangled.search.agents import RandomAgent, RandomRollouts, SearchAgent
from tangled.studies.agents.alphazero import network_agent
from tangled.studies.agents.stored_networks import StoredNetwork
from tangled.studies.context import checked_compute
from tangled.studies.experiments.gaps import gap_record
from tangled.studies.plans import Plan, Step, study
from tangled.studies.results import PlainResult
from tangled.studies.round_robins import check_counts

_ROLES = ("truth", "approx")


@dataclass(frozen=True)
class GameExperiment(PlainResult):
    """What `game_experiment` returns."""

    kind = "game experiment"

    report: str
    gaps: list[Record]
    matches: list[Record] = field(repr=False)
    training: dict[str, Record] = field(repr=False)


@dataclass(frozen=True)
class _Counts:
    """How much is trained and played."""

    iterations: int
    rollouts: int
    games: int
    seed: int


@study
def game_experiment(
    game: Any,
    truth: Any,
    approx: Any,
    out: str | Path,
    *,
    games: int = 1000,
    rollouts: int = 10,
    iterations: int = 20,
    settings: Mapping[str, Any] | Iterable[str] | None = None,
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[GameExperiment]:
    """Measure how much weaker an approximate reward makes agents, in a game of your own.

    It trains a network on each reward. Twins of `AZ` and of `MCTS` then play a tournament with
    `Random`, which the truth referees, and it writes a report.

    Args:
        game: A subclass of `TwoPlayerGame`, an instance of one, or `module:object`.
        truth: A function, or `module:function`, that gives each finished state 1 if the first
            player won, -1 if the second did, and 0 for a draw.
        approx: Another such function.
        out: The run's folder. The same call again goes on there.
        games: How many games each pair plays, half in each seat.
        rollouts: Of each agent's search, for each move.
        iterations: Of each network's training.
        settings: Changes to the default preset by name, such as `{"width": 64}`.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `report` (its path), `gaps` (as from `experiment`), `matches` and `training`.

    Example:
        >>> from examples.my_game import Arrows, approx, truth
        >>> tangled.dry_run(tangled.game_experiment, Arrows, truth, approx, "runs/arrows").plan
        {'iterations': 20, 'games': 1024}
    """
    rules, name = built(game), spec.user_name(game)
    check_game(rules, name)
    check_counts(games, seed)
    require_count("rollouts", rollouts, most=10**5)
    require_count("iterations", iterations)
    envs = {role: Rewarded(rules, each) for role, each in zip(_ROLES, (truth, approx), strict=True)}
    recipe = presets.preset("default").changed(**read_settings(settings))
    size = {"iterations": iterations, "games": recipe.self_play.games}
    text = f"{iterations:,} iterations of {recipe.self_play.games:,} games"
    steps = [Step(f"Train on {name} with {env.name}: {text}", (), size) for env in envs.values()]
    steps.append(Step(f"Play {games:,} games a pair, refereed by {envs['truth'].name}"))
    identity = {"kind": GameExperiment.kind, "game": spec.versioned_identity(game)}
    identity |= {role: spec.versioned_identity(env.source) for role, env in envs.items()}
    counts, compute = _Counts(iterations, rollouts, games, seed), checked_compute(workers, device)
    return Plan(steps, partial(_run, user_path(out), identity, envs, recipe, counts, compute))


def _run(
    folder: Path,
    identity: Record,
    envs: dict[str, Rewarded],
    recipe: Settings,
    counts: _Counts,
    compute: Compute,
) -> GameExperiment:
    from tangled.learn.training import TrainingRun, train
    from tangled.views.report import game_report

    true, size = envs["truth"], counts.rollouts
    with storage.run_folder(folder, identity | vars(counts) | {"training": recipe.recipe()}):
        agents: dict[str, Agent] = {"Random": RandomAgent(true)}
        histories = {}
        for role, env in envs.items():
            task = {"game": identity["game"], "reward": identity[role] | {"name": env.name}}
            run = TrainingRun(task, recipe, Budget(counts.iterations), counts.seed)
            histories[role] = train(
                [env],
                folder / role,
                run,
                compute=compute,
                referee=true,
                label=f"Training on {role}",
            )
            network = StoredNetwork.load(folder / role)
            agents[f"MCTS[{size},{role}]"] = SearchAgent(env, RandomRollouts(env), size)
            agents[f"AZ[{size},{role}]"] = network_agent(env, network, size, compute.device)
        options: Record = {
            "workers": compute.workers,
            "folder": folder / "games",
            "disposable": False,
        }
        matches, played = round_robin(true, agents, counts.games, seed=counts.seed, **options)
        ratings, gaps = rate(matches), []
        for kind in "MCTS", "AZ":
            twins = [f"{kind}[{size},{role}]" for role in _ROLES]
            own = [each for each in played if {each.first, each.second} == {*twins}]
            wrong = [envs["approx"].reward(each.final_states) != each.rewards for each in own]
            record = gap_record(ratings, matches, twins[0], twins[1], np.concatenate(wrong))
            gaps.append({"kind": f"{kind}[{size}]", **record})
        referee, other = (
            {"name": role, "description": f"the user's {env.name}", "parameters": identity[role]}
            for role, env in envs.items()
        )
        about = ratings.to_json() | vars(counts) | {"game": identity["game"]["code"]}
        about |= {"referee": referee, "other": other, "short_names": _ROLES, "versions": versions()}
        training = {role: {"history": history} for role, history in histories.items()}
        records, report = [match.to_json() for match in matches], folder / "report.html"
        result = GameExperiment(str(report), gaps, records, training, _about=about)
        write_matches(folder / "matches.csv", matches)
        storage.write_csv(folder / "gaps.csv", gaps, list(gaps[0]))
        storage.write_results(folder, result.to_json())
        storage.write_text(report, game_report(result.to_json()))
    return result
