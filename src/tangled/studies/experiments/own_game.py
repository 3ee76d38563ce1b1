"""The experiment on a user's own game, with two rewards of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tangled.agents.context import checked_compute
from tangled.agents.own_context import OwnGameContext
from tangled.agents.specs import parse_agent
from tangled.core.errors import TangledError, require_count, unknown
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.io.paths import user_path
from tangled.store.runs import Recorded, run_folder
from tangled.studies.experiments.controlled import ROLES, ControlledTrial, Lineup, TrialResult
from tangled.studies.plans import Plan, study
from tangled.trials.referees import Referee
from tangled.trials.training_plans import TrainingOptions, plan_training
from tangled.trials.twins import Replicate

_GAMES, _ITERATIONS, _ROLLOUTS = 1000, 20, 10


@dataclass(frozen=True)
class GameExperiment(TrialResult):
    """What `game_experiment` returns."""

    kind = "game experiment"

    _runs: list[Replicate] = field(repr=False)

    @property
    def matches(self) -> list[Record]:
        return [match.to_json() for match in self.tournament.matches]

    def agent(self, name: str, seed: int | None = None) -> Agent:
        """One such as `AZ[100,truth]`, with this run's network of that seed, or of the first."""
        runs = {run.seed: run for run in self._runs}
        if seed is not None and seed not in runs:
            raise unknown("seed", str(seed), map(str, runs))
        run = self._runs[0] if seed is None else runs[seed]
        return parse_agent(self.tournament.context, name, run.rewards).build()[0]


@study
def game_experiment(
    game: Any,
    truth: Any,
    approx: Any,
    out: str | Path,
    *,
    agents: Iterable[Any] | None = None,
    games: int | None = None,
    rollouts: int | None = None,
    iterations: int | None = None,
    settings: Mapping[str, Any] | Iterable[str] | None = None,
    seed: int = 0,
    seeds: int | None = None,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[GameExperiment]:
    """Measure how much weaker an approximate reward makes agents, in a game of your own.

    It trains networks on each reward. Twins of `AZ` and of `MCTS` then play a tournament with
    `Random`, which the truth referees. It has the controls and the report of `experiment`.

    Args:
        game: A subclass of `TwoPlayerGame`, an instance of one, or `module:object`.
        truth: A function, or `module:function`, that gives each finished state a number: above 0
            if the first player won, and below 0 if the second did.
        approx: Another such function.
        out: The run's folder. The same call again goes on there.
        agents: Those of the tournament, in place of the usual ones, such as `AZ[10,truth]`.
        games: How many games each pair plays, half in each seat. By default 1,000.
        rollouts: Of the usual agents' search, for each move. By default 10.
        iterations: Of each network's training. By default 20.
        settings: Changes to the default preset by name, such as `{"width": 64}`.
        seed: One seed gives one result, on any number of workers.
        seeds: How many networks each reward trains. By default 3. With 1, a trained gap has no
            interval.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `report`, `finding`, `gaps`, `controls`, `tournament` and `training`, as from `experiment`.
        It also has `matches`, and `agent(name, seed)` builds an agent with a trained network.

    Example:
        >>> from examples.my_game import Arrows, approx, truth
        >>> tangled.dry_run(tangled.game_experiment, Arrows, truth, approx, "runs/arrows").plan
        {'iterations': 20, 'games': 1024, 'seeds': 3}
    """
    folder, context = user_path(out), OwnGameContext(game, checked_compute(workers, device))
    judges, recorded = (
        [context.reward(truth), context.reward(approx)],
        Recorded(folder, GameExperiment.kind),
    )
    if judges[0] is judges[1]:
        raise TangledError(f"the truth and the approximation are both {judges[0].name}: change one")
    if agents is not None and rollouts is not None:
        raise TangledError("the agents that you list state their own rollouts: leave out rollouts")
    size = _ROLLOUTS if rollouts is None else rollouts
    require_count("rollouts", size, most=10**5)
    usual = ["Random", *(f"{word}[{size},{role}]" for role in ROLES for word in ("MCTS", "AZ"))]
    stored = recorded.settings.get("training")
    options = TrainingOptions(
        iterations=iterations, settings=settings, usual_iterations=_ITERATIONS
    )
    trial = ControlledTrial(
        context,
        dict(zip(ROLES, judges, strict=True)),
        Referee(judges[0]),
        plan_training([context], judges, options, stored),
        Lineup(agents if rollouts is None else usual, usual, games, _GAMES, seeds, seed),
        folder,
        recorded,
    )
    identity = {"kind": GameExperiment.kind, "truth": judges[0].code, "approx": judges[1].code}

    def run() -> GameExperiment:
        with run_folder(folder, identity | trial.identity):
            result = GameExperiment(**vars(trial.run()), _runs=trial.trial.runs)
            result.save(folder)
        return result

    return Plan(trial.steps, run)
