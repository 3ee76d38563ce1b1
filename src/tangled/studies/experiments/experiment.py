"""The paper's experiment: how much weaker are agents whose reward is an approximation?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from tangled import __version__
from tangled.arena.ratings import elo_of_lead
from tangled.core import storage
from tangled.core.errors import TangledError, require_count
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike, short_name
from tangled.game.formats.board_files import BoardLike
from tangled.studies.agents.agent_specs import parse_agents
from tangled.studies.agents.contract import AgentSpec, NamedReward
from tangled.studies.comparisons import (
    Comparison,
    compare_in,
    comparison_step,
    have_tables,
    sample_for,
)
from tangled.studies.context import BoardContext, checked_compute
from tangled.studies.experiments.gaps import Reached, gap_by_training, gaps
from tangled.studies.experiments.noise_floor import (
    noise_floor,
    noise_floor_steps,
    under_own_samples,
)
from tangled.studies.experiments.replicates import Replicate, pooled, twins, twins_of
from tangled.studies.plans import Demand, Plan, Step, study
from tangled.studies.referees import STORED_AS, Referee, choose_referee
from tangled.studies.results import Result
from tangled.studies.round_robins import (
    RoundRobin,
    Tournament,
    check_counts,
    games_step,
    pair_games,
    write_tables,
)
from tangled.studies.training import Training, train_in
from tangled.studies.training_plans import (
    TrainingOptions,
    TrainingPlan,
    is_slow,
    plan_training,
)

_GAMES, _GAMES_WITHOUT_TABLES = 4000, {1: 1000, 2: 400}  # the latter by edition
_LEAST_OTHER_GAMES = 40
_MOST_SEEDS = 20
_KINDS = ["MCTS[10]", "MCTS[100]", "AZ[10]", "AZ[100]"]
_PAPERS_KINDS = ["AZ[100]"]  # on C60
_KINDS_WITHOUT_TABLES, _KINDS_WITH_SLOW_REWARD = ["AZ[100]", "Greedy[4]"], ["AZ[10]", "Greedy[2]"]


@dataclass(frozen=True)
class Experiment(Result):
    """What `experiment` returns."""

    kind = "experiment"

    report: Path
    comparison: Comparison
    tournament: Tournament = field(repr=False)
    training: dict[str, Training] = field(repr=False)  # the first seed's, by short name
    gaps: list[Record]
    gap_by_training: list[Record] = field(repr=False)
    twins: list[Record] = field(repr=False)
    reached: Record = field(repr=False)
    _about: Record = field(repr=False)

    def _games(self) -> Iterable[Record]:
        return self.tournament.records()

    def to_json(self) -> Record:
        return {
            **self.comparison.to_json(),
            **self.tournament.to_json(),
            "gaps": self.gaps,
            "gap_by_training": self.gap_by_training,
            "twins": self.twins,
            "estimated_gap": elo_of_lead(self.comparison.estimated_loss),
            "reached": self.reached,
            "training": {name: run.to_json() for name, run in self.training.items()},
            **self._about,
        }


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
    seeds: int = 1,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Experiment]:
    """Measure how much weaker an approximate reward makes agents.

    It compares two adjudicators, trains a network on each, plays a tournament that the truth
    referees, and writes a report. A sampled truth referees through draws that no agent uses.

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
        minutes: Train for this long in all, in place of `iterations`.
        adjudications: Never ask a network's reward about more states than this.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        draw_reward: The value target of a draw in training.
        seed: One seed gives one result, on any number of workers.
        seeds: How many networks each reward trains. With several, intervals cover their spread.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `report` (its path), `comparison`, `tournament`, `training`, `gaps` (the Elo that the truth
        gains, for each kind of agent), `gap_by_training`, `twins` and `reached`.

    Example:
        >>> agents = ["MCTS[10,SE]", "MCTS[10,SA]"]
        >>> found = tangled.experiment("diamond", "runs/diamond", agents=agents, games=20)
        >>> [gap["kind"] for gap in found.gaps]
        ['MCTS[10]']
    """
    folder, compute = user_path(out), checked_compute(workers, device)
    context = BoardContext(board, rules, compute, folder=folder, module=network)
    judges = context.adjudicator(truth), context.adjudicator(approx)
    names = _short_names(*judges)
    tabled = have_tables(judges)
    with_greedy = agents is None and not tabled and context.edition > 1
    if agents is None:
        agents = _default_agents(judges, names, tabled, with_greedy)
    agents = list(agents) if isinstance(agents, Iterator) else agents  # each seed reads them
    games = (
        (_GAMES if tabled else _GAMES_WITHOUT_TABLES[context.edition]) if games is None else games
    )
    sample = sample_for(judges, sample)
    check_counts(games, seed)
    require_count("seeds", seeds, most=_MOST_SEEDS)
    if seeds > 1 and games < 2 * seeds:
        raise TangledError(f"each seed needs a game in each seat: play at least {2 * seeds} games")
    options = TrainingOptions(
        preset, iterations, minutes, adjudications, None, draw_reward, settings
    )
    chosen = plan_training([context], judges, options, storage.stored_run(folder).get("training"))
    runs, others = [], min(games, max(games // 10, _LEAST_OTHER_GAMES, 2 * seeds))
    fewer = _shares(others, seeds) if with_greedy else [None] * seeds
    for number, share in enumerate(_shares(games, seeds)):
        ending = f"-{seed + number}" if number else ""
        rewards = {
            name: NamedReward(judge, folder / f"{role}{ending}")
            for name, judge, role in zip(names, judges, ("truth", "approx"), strict=True)
        }
        runs.append(
            Replicate(
                seed + number, rewards, parse_agents(context, agents, rewards), share, fewer[number]
            )
        )
    judge = choose_referee(context, judges[0], referee, referee_draws, seed, folder)
    return _Experiment(context, folder, judge, chosen, runs, sample).plan()


@dataclass(frozen=True)
class _Experiment:
    """An experiment whose input is checked, and whose defaults are filled in."""

    context: BoardContext
    folder: Path
    referee: Referee
    training: TrainingPlan
    runs: list[Replicate]
    sample: int | None

    @property
    def judges(self) -> list[Adjudicator]:
        """The truth, and the approximation."""
        return [own.adjudicator for own in self.runs[0].rewards.values()]

    @property
    def identity(self) -> Record:
        first = self.runs[0]
        return {
            "kind": "experiment",
            **self.context.identity,
            "truth": self.judges[0].identity,
            "approx": self.judges[1].identity,
            STORED_AS: self.referee.identity,
            "agents": [spec.name for spec in first.specs],
            "games": sum(run.games for run in self.runs),
            "sample": self.sample,
            "training": self.training.identity,
            "seed": first.seed,
            "seeds": len(self.runs) if self.runs[1:] else None,
        }

    def plan(self) -> Plan[Experiment]:
        context, first, referee, approx = self.context, self.runs[0], self.referee, self.judges[1]
        steps = [comparison_step(self.judges, self.sample, first.seed)]
        steps += [step for run in self.runs for step in run.steps(context, self.training, referee)]
        steps += [
            games_step(context, referee, twins_of(self.runs, place), first.twin_games)
            for place, spec in enumerate(first.specs)
            if spec.trained_here and self.runs[1:]
        ]
        played = sum(sum(pair_games(r.specs, r.games, r.fewer).values()) for r in self.runs)
        text = f"Judge the states that those games reach with {approx.name}"
        steps.append(Step(text, [Demand(approx, played, 1)]))
        return Plan([*steps, *noise_floor_steps(referee, played)], self.run)

    def run(self) -> Experiment:
        context, folder, runs, referee = self.context, self.folder, self.runs, self.referee
        seed, rewards, specs = runs[0].seed, runs[0].rewards, runs[0].specs
        true_reward, rough_reward = rewards.values()
        with storage.run_folder(folder, self.identity):
            true, rough = (context.game(judge).adjudicator or judge for judge in self.judges)
            workers = context.free_workers
            comparison = compare_in(folder / "sample", true, rough, self.sample, seed, workers)
            trained = [_train(context, run, self.training, referee.draws[0]) for run in runs]
            anchor = _anchor(specs, rough_reward)
            each = [
                RoundRobin(context, referee, run.specs, run.games, run.seed, run.fewer).play_in(
                    folder / "games", anchor
                )
                for run in runs
            ]
            played, ratings = pooled(each, specs), [tournament.ratings for tournament in each]
            reached, own = (
                Reached(played, rough, workers),
                under_own_samples(context, referee, played),
            )
            histories = [[run.history for run in pair.values()] for pair in trained]
            about = {
                "short_names": [*rewards],
                "noise_floor": own and noise_floor(played, own),
                "preset": self.training.preset,
                "release": __version__,
                "seeds": [run.seed for run in runs],
                "training_by_seed": {
                    name: [pair[name].to_json() for pair in trained] for name in trained[0]
                },
            }
            result = Experiment(
                folder / "report.html",
                comparison,
                replace(played, _approx=reached.by_approx),
                trained[0],
                gaps(played, ratings, specs, true_reward, reached, own),
                gap_by_training(histories, self.training.settings.checks.baseline_games),
                twins(context, referee, runs, ratings, folder / "games"),
                reached.to_json(),
                about,
            )
            _write(folder, result)
        return result


def _shares(games: int, seeds: int) -> list[int]:
    """Each seed's games a pair. They are even where they can be, so that the seats are."""
    shares = [2 * len(part) for part in np.array_split(np.arange(games // 2), seeds)]
    return [*shares[:-1], shares[-1] + games % 2]


def _train(
    context: BoardContext, run: Replicate, chosen: TrainingPlan, referee: Adjudicator
) -> dict[str, Training]:
    return {
        name: train_in(own.folder, [context], [own.adjudicator], chosen, run.seed, referee)
        for name, own in run.to_train.items()
    }


def _short_names(truth: Adjudicator, approx: Adjudicator) -> list[str]:
    if truth.identity == approx.identity:
        raise TangledError(f"the truth and the approximation are both {truth.name}: change one")
    for names in ([short_name(truth), short_name(approx)], [truth.name, approx.name]):
        if names[0].casefold() != names[1].casefold():
            return names
    return [f"{truth.name}-truth", f"{approx.name}-approx"]


def _default_agents(
    judges: Sequence[Adjudicator], names: list[str], tabled: bool, greedy: bool
) -> list[str]:
    if not greedy:
        return ["Random", *_twin_names(_KINDS if tabled else _PAPERS_KINDS, names)]
    if any(map(is_slow, judges)):  # Random's games would each reach states that no other does
        return [*_twin_names(_KINDS_WITH_SLOW_REWARD, names), "Greedy"]
    return ["Random", *_twin_names(_KINDS_WITHOUT_TABLES, names), "Greedy"]


def _twin_names(kinds: list[str], names: list[str]) -> list[str]:
    return [f"{kind[:-1]},{name}]" for kind in kinds for name in reversed(names)]


def paper_agents(truth: Adjudicator, approx: Adjudicator) -> list[str]:
    """The three that the paper has on C60."""
    return ["Random", *_twin_names(_PAPERS_KINDS, _short_names(truth, approx))]


def _anchor(specs: list[AgentSpec], approx: NamedReward) -> str:
    """As in the paper: the approximation's MCTS[100], or else Greedy, Random or the first."""
    names = [e.name for e in specs if e.kind == "MCTS[100]" and e.reward is approx]
    return [*names, *sorted({"Greedy", "Random"} & {e.name for e in specs}), specs[0].name][0]


def _write(folder: Path, result: Experiment) -> None:
    from tangled.views.report import experiment_report

    data = result.to_json()
    write_tables(folder, result.tournament)
    confusion = [{"truth": winner, **row} for winner, row in data["confusion"].items()]
    storage.write_csv(folder / "confusion.csv", confusion, list(confusion[0]))
    for name in ("gaps", "gap_by_training", "twins"):
        if rows := data[name]:
            storage.write_csv(folder / f"{name}.csv", rows, [k for k in rows[0] if k != "by_seed"])
    storage.write_results(folder, data)
    storage.write_text(result.report, experiment_report(data))
