"""The paper's experiment: how much weaker are agents whose reward is an approximation?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tangled.agents.board_context import BoardContext
from tangled.agents.context import checked_compute
from tangled.core.elo import elo_of_lead
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike, short_name
from tangled.game.formats.board_files import BoardLike
from tangled.game.own_game import is_own_game
from tangled.io.paths import user_path
from tangled.io.spec import user_name
from tangled.store.runs import Recorded, run_folder
from tangled.studies.comparisons import (
    Comparison,
    compare_for_play,
    comparison_step,
    have_tables,
    sample_for,
)
from tangled.studies.experiments.controlled import ControlledTrial, Lineup, TrialResult
from tangled.studies.plans import Plan, study
from tangled.trials.referees import choose_referee
from tangled.trials.training_plans import TrainingOptions, is_slow, plan_training

_GAMES, _GAMES_WITHOUT_TABLES = 4000, 400
_FEW_EDGES = 9
_KINDS = ["MCTS[10]", "MCTS[100]", "AZ[10]", "AZ[100]"]
_PAPERS_KINDS = ["AZ[100]"]  # on C60
_KINDS_WITHOUT_TABLES, _KINDS_WITH_SLOW_REWARD = ["AZ[100]", "Greedy[4]"], ["AZ[10]", "Greedy[2]"]


@dataclass(frozen=True)
class Experiment(TrialResult):
    """What `experiment` returns."""

    kind = "experiment"

    comparison: Comparison

    def to_json(self) -> Record:
        estimate = {"estimated_gap": elo_of_lead(self.comparison.estimated_loss)}
        return self.comparison.to_json() | super().to_json() | estimate

    def _tables(self, data: Record) -> Mapping[str, Iterable[Record]]:
        return {**super()._tables(data), **self.comparison._tables(data)}


@study
def experiment(
    board: BoardLike,
    out: str | Path,
    *,
    truth: AdjudicatorLike = "schrodinger",
    approx: AdjudicatorLike = "sa",
    referee: AdjudicatorLike | None = None,
    referee_draws: int | None = None,
    agents: Iterable[Any] | None = None,
    games: int | None = None,
    sample: int | None = None,
    preset: str = "default",
    network: Any = None,
    settings: Mapping[str, Any] | Iterable[str] | None = None,
    iterations: int | None = None,
    minutes: float | None = None,
    adjudications: int | None = None,
    rules: str = "fixed",
    draw_reward: float = 0.0,
    seed: int = 0,
    seeds: int | None = None,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Experiment]:
    """Measure how much weaker an approximate reward makes agents.

    It compares two adjudicators, trains networks on each, plays a tournament that the truth
    referees, and writes a report. Controls show whether a gap was learned or only searched.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        out: The run's folder. The same call again goes on there.
        truth: The adjudicator that is taken to be right.
        approx: The adjudicator that approximates it.
        referee: The adjudicator that decides the games, in place of the truth.
        referee_draws: How many independent draws of a sampled referee share the games. By default
            16 of the truth, or 1 for a `referee`, which is then used just as it is named.
        agents: Those of the tournament, in place of the usual ones. `AZ[100,SE]` is then this run's
            own network.
        games: How many games each pair plays. By default 4,000. Without a table it is 400, and the
            usual agents that are not twins play a tenth as many.
        sample: Compare on this many random states. By default all, or 1,000 if there is no table.
        preset: How to train: `default`, `invariant`, `graph`, `plain` or `paper`.
        network: Your own torch module, its class, or `module:object`, in place of the preset's.
        settings: Changes to the preset by name, such as `{"width": 64}`.
        iterations: Train until a run has this many in all. By default, the preset decides.
            With no limit on a board of up to 9 edges, the default preset is a smaller one.
        minutes: Train for this long in all, in place of `iterations`.
        adjudications: Never ask a network's reward about more states than this.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        draw_reward: The value target of a draw in training.
        seed: One seed gives one result, on any number of workers.
        seeds: How many networks each reward trains. By default 3. With 1, a trained gap has no
            interval.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `report` (its path), `finding` (in words), `gaps` (the Elo that the truth gains, for each
        kind of agent, as `head_to_head` and as `tournament`), `controls`, `comparison`,
        `tournament`, `training`, `gap_by_training`, `twins` and `reached`.

    Example:
        >>> agents = ["MCTS[10,SE]", "MCTS[10,SA]"]
        >>> found = tangled.experiment("diamond", "runs/diamond", agents=agents, games=20)
        >>> [gap["kind"] for gap in found.gaps]
        ['MCTS[10]']
    """
    folder, compute = user_path(out), checked_compute(workers, device)
    if is_own_game(board):
        raise TangledError(f"{user_name(board)} is no board: give it to tangled.game_experiment")
    context = BoardContext(board, rules, compute, module=network)
    judges, recorded = (
        (context.reward(truth), context.reward(approx)),
        Recorded(folder, "experiment"),
    )
    names, tabled = _short_names(*judges), have_tables(judges)
    sample = recorded.choose("sample", sample, sample_for(judges, sample))
    options = TrainingOptions(
        preset, iterations, minutes, adjudications, None, draw_reward, settings
    )
    options = replace(options, brief=tabled and len(context.board.edges) <= _FEW_EDGES)
    usual_games = _GAMES if tabled else _GAMES_WITHOUT_TABLES
    trial = ControlledTrial(
        context,
        dict(zip(names, judges, strict=True)),
        choose_referee(context, judges[0], referee, referee_draws, seed, recorded),
        plan_training([context], judges, options, recorded.settings.get("training")),
        Lineup(agents, _usual_agents(judges, names, tabled), games, usual_games, seeds, seed),
        folder,
        recorded,
    )
    identity = {"kind": Experiment.kind, "truth": judges[0].identity, "approx": judges[1].identity}

    def run() -> Experiment:
        with run_folder(folder, identity | trial.identity | {"sample": sample}):
            comparison = compare_for_play(context, judges, folder / "sample", sample, seed)
            result = Experiment(**vars(trial.run()), comparison=comparison)
            result.save(folder)
        return result

    return Plan([comparison_step(judges, sample, seed), *trial.steps], run)


def _short_names(truth: Adjudicator, approx: Adjudicator) -> list[str]:
    if truth.identity == approx.identity:
        raise TangledError(f"the truth and the approximation are both {truth.name}: change one")
    for names in ([short_name(truth), short_name(approx)], [truth.name, approx.name]):
        if names[0].casefold() != names[1].casefold():
            return names
    return [f"{truth.name}-truth", f"{approx.name}-approx"]


def _usual_agents(judges: Sequence[Adjudicator], names: list[str], tabled: bool) -> list[str]:
    if tabled:
        return ["Random", *_twin_names(_KINDS, names)]
    if any(map(is_slow, judges)):  # Random's games would each reach states that no other does
        return [*_twin_names(_KINDS_WITH_SLOW_REWARD, names), "Greedy"]
    return ["Random", *_twin_names(_KINDS_WITHOUT_TABLES, names), "Greedy"]


def _twin_names(kinds: list[str], names: list[str]) -> list[str]:
    return [f"{kind[:-1]},{name}]" for kind in kinds for name in reversed(names)]


def paper_agents(truth: Adjudicator, approx: Adjudicator) -> list[str]:
    """The three that the paper has on C60."""
    return ["Random", *_twin_names(_PAPERS_KINDS, _short_names(truth, approx))]
