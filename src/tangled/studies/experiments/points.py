"""One point of a sweep: two twins that differ only in their reward, and Random."""

from dataclasses import dataclass, replace
from pathlib import Path
from shutil import rmtree

import numpy as np

from tangled.agents.board_context import BoardContext
from tangled.agents.contract import NamedReward
from tangled.arena.matches import Match
from tangled.arena.ratings import rate
from tangled.core.arrays import Arrays
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.workers import Compute
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.timing import seconds_per_state
from tangled.store.migrations import sweep_point
from tangled.store.runs import Recorded
from tangled.studies.comparisons import compare_for_play, comparison_step, sample_for
from tangled.studies.experiments.controlled import ROLES
from tangled.studies.experiments.grids import Point
from tangled.trials.noise_floor import noise_floor, noise_floor_steps, under_own_samples
from tangled.trials.referees import choose_referee
from tangled.trials.round_robins import Share
from tangled.trials.steps import Step
from tangled.trials.training_plans import TrainingOptions, plan_training
from tangled.trials.twins import TwinTrial, gaps_of, pooled_ratings, replicates

_SHARES = ("share", "share_low", "share_high", "estimated_loss")


@dataclass(frozen=True)
class Shared:
    """What all the points of a sweep have in common."""

    folder: Path
    recorded: Recorded
    referee: AdjudicatorLike | None
    referee_draws: int | None
    rules: str
    shares: list[Share]
    sample: int | None
    seed: int
    training: TrainingOptions
    compute: Compute

    @property
    def unfinished(self) -> Path:
        """For the games of the point under way. A sweep keeps only their counts."""
        return self.folder / "unfinished"


class PointTrial:
    """`recorded_training` is the recipe that the sweep's folder has for this point."""

    def __init__(self, point: Point, shared: Shared, recorded_training: Record | None) -> None:
        self._shared, self._values = shared, point.values
        self.context = context = BoardContext(point.board, shared.rules, shared.compute)
        self.judges = [context.reward(each) for each in (point.truth, point.approx)]
        self.referee = choose_referee(
            context,
            self.judges[0],
            shared.referee,
            shared.referee_draws,
            shared.seed,
            shared.recorded,
        )
        # The same at every anneal time, which an identity would state.
        self.approximation = point.approx if isinstance(point.approx, str) else ""
        self._sample = sample_for(self.judges, shared.sample)
        plan = plan_training([context], self.judges, shared.training, recorded_training)
        # Points that share a reward share its networks.
        homes = (
            shared.folder / "networks" / digest(context.identity, j.identity) for j in self.judges
        )
        rewards = dict(zip(ROLES, map(NamedReward, self.judges, homes), strict=True))
        agents = [*map(point.agent.format, ROLES), "Random"]
        runs = replicates(context, rewards, agents, shared.shares, shared.seed)
        self._trial = TwinTrial(context, self.referee, plan, runs, with_curves=False)
        self._specs = specs = runs[0].specs
        self.cautions = [*self.referee.cautions(specs), *self._trial.cautions]
        self.identity = context.identity | {
            "judges": [digest(judge.identity) for judge in self.judges],
            "agent": specs[0].kind,
            "sample": self._sample,
            "training": plan.identity if specs[0].trained_here else None,
        }

    def steps(self) -> list[Step]:
        comparison = comparison_step(self.judges, self._sample, self._shared.seed)
        return [
            comparison,
            *self._trial.steps(),
            *noise_floor_steps(self.referee, self._trial.games),
        ]

    def run(self) -> Arrays:
        shared, home = self._shared, self._shared.unfinished / digest(self.identity)
        for done in (each for each in shared.unfinished.glob("*") if each != home):
            rmtree(done, ignore_errors=True)
        compared = compare_for_play(
            self.context, self.judges, None, self._sample, shared.seed
        ).to_json()
        found = self._trial.run(home)
        played, matches = found.tournament, found.tournament.matches
        kept = {
            "states": np.array([compared[key] for key in ("states", "misjudged", "sampled")]),
            "shares": np.array([compared[key] for key in _SHARES]),
            "matches": np.array([[m.wins, m.losses, m.draws, m.distinct_games] for m in matches]),
            "tallies": np.array([match.tallies for match in matches]),
            "by_seed": np.array(
                [[[m.wins, m.losses, m.draws] for m in own.matches] for own in found.by_seed]
            ),
        }
        if (seconds := seconds_per_state(self.judges[1])) is not None:
            kept["seconds"] = np.array([seconds])
        if own := under_own_samples(self.referee, played):
            gained = (own.matches[0].mean_result()[0] - matches[0].mean_result()[0]) / 2
            kept["noise"] = np.array([noise_floor(played, own)["share"], gained])
        return kept

    def row(self, stored: Arrays, approx_name: str) -> Record:
        """From what `run` gave."""
        found, first = sweep_point(stored), self._trial.runs[0]
        pairs = [*first.share.by_pair(self._specs)]

        def named(counts: np.ndarray) -> list[Match]:
            return [Match(*pair, *own) for pair, own in zip(pairs, counts.tolist(), strict=True)]

        tallied = zip(named(found["matches"]), found["tallies"], strict=True)
        twins, true, rough = matches = [replace(match, tallies=own) for match, own in tallied]
        by_seed = [*map(named, found["by_seed"])]
        ratings = pooled_ratings(rate(matches), by_seed, self._specs)
        (gap,) = gaps_of(first, matches, ratings, by_seed)
        direct, (states, misjudged, sampled) = gap.head_to_head, found["states"].tolist()
        noise = found["noise"].tolist() if "noise" in found else [None, None]
        rewards = {role: judge.about() for role, judge in zip(ROLES, self.judges, strict=True)}
        return (
            self._values
            | {"agent": gap.kind, "adjudicator": approx_name}
            | {"states": states, "misjudged": misjudged, "sampled": bool(sampled)}
            | dict(zip(_SHARES, found["shares"].tolist(), strict=True))
            | {"loss": direct.lead, "loss_low": direct.lead_low, "loss_high": direct.lead_high}
            | {"elo": direct.elo, "elo_low": direct.low, "elo_high": direct.high}
            | {key: getattr(twins, key) for key in ("wins", "losses", "draws", "distinct_games")}
            | {"repeats": twins.repeats}
            | {key: gap.to_json()[key] for key in ("trained", "head_to_head", "tournament")}
            | {"seconds_per_state": float(found["seconds"][0]) if "seconds" in found else None}
            | _mean_result("vs_random", rough)
            | _mean_result("truth_vs_random", true)
            | dict(zip(("noise_share", "noise_loss"), noise, strict=True))
            | {"referee": self.referee.judge.name, "referee_draws": len(self.referee.draws)}
            | {"adjudicators": rewards | {"referee": self.referee.about()}}
        )


def _mean_result(name: str, match: Match) -> Record:
    return dict(zip((name, f"{name}_low", f"{name}_high"), match.mean_result(), strict=True))
