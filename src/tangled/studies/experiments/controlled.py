"""A twin trial with its controls, as the experiments on Tangled and on a user's game share it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tangled import __version__
from tangled.agents.context import Context
from tangled.agents.contract import NamedReward
from tangled.agents.specs import parse_agents
from tangled.arena.gaps import GAINED
from tangled.core.records import Record, as_json
from tangled.core.rewards import Reward
from tangled.store.results import REPORT, Figures, Headline, Result
from tangled.store.runs import Recorded
from tangled.trials.controls import Control, Controls, SeedPair
from tangled.trials.findings import finding
from tangled.trials.measures import ExperimentGap, Reached, Stage, experiment_gap, gap_by_training
from tangled.trials.noise_floor import noise_floor, noise_floor_steps, under_own_samples
from tangled.trials.referees import Referee
from tangled.trials.round_robins import Tournament
from tangled.trials.steps import Demand, Step
from tangled.trials.training import Training
from tangled.trials.training_plans import TrainingPlan
from tangled.trials.twins import Replicate, TwinTrial, replicates, seeds_for, split

ROLES = ("truth", "approx")
_LEAST_OTHER_GAMES = 40


def gap_headline(item: str, gap: Mapping[str, Any]) -> Headline:
    return Headline(item, *(gap["head_to_head"][key] for key in ("elo", "low", "high")))


@dataclass(frozen=True)
class TrialResult(Result):
    """What both kinds of experiment find."""

    measure = GAINED
    saved_tables = ("gaps", "controls", "gap_by_training", "twins")

    report: Path
    finding: str
    gaps: list[ExperimentGap]
    controls: list[Control]
    tournament: Tournament = field(repr=False)
    training: dict[str, Training] = field(repr=False)  # the first seed's, by short name
    gap_by_training: list[Stage] = field(repr=False)
    twins: list[SeedPair] = field(repr=False)
    reached: Record = field(repr=False)
    _about: Record = field(repr=False)

    def to_json(self) -> Record:
        rows = {name: as_json(vars(self)[name]) for name in ("finding", *self.saved_tables)}
        training = {name: run.to_json() for name, run in self.training.items()}
        more = {"reached": self.reached, "training": training}
        return self.tournament.to_json() | rows | more | self._about

    def _games(self) -> Iterable[Record]:
        return self.tournament.records()

    def _tables(self, data: Record) -> Mapping[str, Iterable[Record]]:
        return {**super()._tables(data), **self.tournament._tables(data)}

    def _report(self, data: Record, images: dict[str, bytes]) -> str:
        from tangled.views.report import experiment_report

        return experiment_report(data, images)

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        return [gap_headline(gap["kind"], gap) for gap in data["gaps"]]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.experiments import experiment_figures

        return experiment_figures(data)


@dataclass(frozen=True)
class Lineup:
    """Who plays, and how much. None stands for what the user left to the defaults."""

    agents: Any
    usual_agents: list[str]
    games: int | None
    usual_games: int
    seeds: int | None
    seed: int


class ControlledTrial:
    """Its defaults are the recorded ones, where its folder has a run."""

    def __init__(
        self,
        context: Context,
        judges: Mapping[str, Reward],
        referee: Referee,
        training: TrainingPlan,
        lineup: Lineup,
        folder: Path,
        recorded: Recorded,
    ) -> None:
        """`judges` are the truth and the approximation, by their short names."""
        self.folder, self._recorded, self._names = folder, recorded, [*judges]
        homes = (folder / role for role in ROLES)
        rewards = dict(zip(judges, map(NamedReward, judges.values(), homes), strict=True))
        agents, games = (
            self._agents(lineup),
            recorded.choose("games", lineup.games, lineup.usual_games),
        )
        trains = any(spec.trained_here for spec in parse_agents(context, agents, rewards))
        seeds = seeds_for(lineup.seeds, games, lineup.seed, trains, recorded)
        fewer = min(games, max(games // 10, _LEAST_OTHER_GAMES, 2 * seeds))
        usual = fewer if lineup.agents is None and "Greedy" in agents else None
        shares = split(games, recorded.choose("other_games", None, usual), seeds)
        runs = replicates(context, rewards, agents, shares, lineup.seed)
        self.trial = TwinTrial(context, referee, training, runs)
        self._controls = Controls(self.trial, recorded.choose("control_games", None, games))

    def _agents(self, lineup: Lineup) -> Any:
        """A stored name never imports a module or opens a path, so only plain ones are taken."""
        if lineup.agents is not None:
            return [*lineup.agents] if isinstance(lineup.agents, Iterator) else lineup.agents
        own = "|".join(map(re.escape, self._names))
        plain = re.compile(rf"Random|Greedy|(MCTS|AZ|Greedy)\[\d+,({own})\]")
        if all(map(plain.fullmatch, self._recorded.settings.get("agents", []))):
            return self._recorded.choose("agents", None, lineup.usual_agents)
        return lineup.usual_agents

    @property
    def identity(self) -> Record:
        controls = {"control_games": self._controls.games}
        return self.trial.context.identity | self.trial.identity | controls

    @property
    def steps(self) -> Sequence[Step]:
        trial, approx = self.trial, self.trial.judges[1]
        text = f"Judge the states that the tournament reaches with {approx.name}"
        judging = Step(text, [Demand(approx, trial.games, 1)], note=self._recorded.note)
        floor = noise_floor_steps(trial.referee, trial.games)
        return [*trial.steps(), *self._controls.steps(), judging, *floor]

    def run(self) -> TrialResult:
        trial, home = self.trial, self.folder / "games"
        found = trial.run(home, _anchor(trial.runs[0]))
        played, trained = found.tournament, found.trained
        reached = Reached(played, trial.judges[1])
        own = under_own_samples(trial.referee, played)
        controls, misjudged = self._controls.crossed(found, home), reached.to_json()
        histories = [[run.history for run in pair.values()] for pair in trained]
        about = {
            "truth": trial.judges[0].about(),
            "other": trial.judges[1].about(),
            "short_names": self._names,
            "noise_floor": own and noise_floor(played, own),
            "preset": trial.training.preset,
            "release": __version__,
            "seeds": [run.seed for run in trial.runs],
            "training_by_seed": {
                name: [pair[name].to_json() for pair in trained] for name in trained[0]
            },
        }
        return TrialResult(
            self.folder / REPORT,
            finding(trial.context.name, self._names, misjudged["share"], found.gaps, controls),
            [experiment_gap(gap, found, reached, own) for gap in found.gaps],
            controls,
            replace(played, _approx=reached.by_approx),
            trained[0],
            gap_by_training(histories, trial.training.settings.checks.baseline_games),
            self._controls.seed_pairs(found, home),
            misjudged,
            about,
        )


def _anchor(run: Replicate) -> str:
    """As in the paper: the approximation's MCTS[100], or else Greedy, Random or the first."""
    approx, specs = [*run.rewards.values()][1], run.specs
    names = [spec.name for spec in specs if spec.kind == "MCTS[100]" and spec.reward is approx]
    return [*names, *sorted({"Greedy", "Random"} & {e.name for e in specs}), specs[0].name][0]
