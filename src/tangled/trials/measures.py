"""What an experiment's games say beside their gaps: how many are misjudged, and how gaps grow."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tangled.arena.gaps import Gap, games_to_resolve, head_to_head, match_between
from tangled.arena.matches import Match
from tangled.arena.ratings import Ratings, rate, with_replicates
from tangled.core.elo import lead_of_elo
from tangled.core.intervals import share_interval
from tangled.core.records import Fields, Record
from tangled.core.rewards import Reward
from tangled.trials.round_robins import Tournament
from tangled.trials.twins import Outcome

_STAGES, _KEY = 6, "vs_greedy_refereed"


class Reached:
    """Which of a tournament's games end in a state that the approximation misjudges."""

    def __init__(self, played: Tournament, approx: Reward) -> None:
        self._seatings, self._players = played.seatings, played.ratings.players
        finals = np.concatenate([games.final_states for games in self._seatings])
        self._ends = np.unique(finals, axis=0, return_inverse=True)[1]
        self.by_approx = played.judged_by(approx)
        pairs = zip(self.by_approx, self._seatings, strict=True)
        self._wrong = np.concatenate([theirs.rewards != true.rewards for theirs, true in pairs])

    def wrong(self, *players: str) -> np.ndarray:
        """bool, for each game in which all these `players` took part."""
        theirs = [{games.first, games.second} >= set(players) for games in self._seatings]
        return self._wrong[np.repeat(theirs, [len(games.rewards) for games in self._seatings])]

    def to_json(self) -> Record:
        return {
            "games": len(self._wrong),
            "misjudged": int(self._wrong.sum()),
            "share": float(self._wrong.mean()),
            "distinct_states": int(self._ends.max()) + 1,
            "distinct_misjudged": len(np.unique(self._ends[self._wrong])),
            "share_by_player": {name: float(self.wrong(name).mean()) for name in self._players},
        }


@dataclass(frozen=True)
class ExperimentGap(Gap):
    """`elo`, `low`, `high`, `by_seed`, `noise_elo` and the `implied` leads are the tournament's."""

    elo: float
    low: float | None
    high: float | None
    wins: int
    losses: int
    draws: int
    games_needed: int | None
    implied_corruption: float
    implied_low: float | None
    implied_high: float | None
    misjudged_share: float
    misjudged_low: float
    misjudged_high: float
    noise_elo: float | None
    by_seed: list[float]
    head_to_head_by_seed: list[float | None]


def experiment_gap(
    gap: Gap, found: Outcome, reached: Reached, own: Tournament | None
) -> ExperimentGap:
    """`own` has the same games under the true agents' own samples."""
    twins, rated = (gap.player, gap.opponent), gap.tournament
    assert rated is not None
    match, wrong = match_between(found.tournament.matches, *twins), reached.wrong(*twins)
    low, high = share_interval(int(wrong.sum()), len(wrong))
    seeds = [match_between(each.matches, *twins) for each in found.by_seed]
    return ExperimentGap(
        **vars(gap),
        **vars(rated),
        wins=match.wins,
        losses=match.losses,
        draws=match.draws,
        games_needed=games_to_resolve(match, gap.head_to_head),
        implied_corruption=lead_of_elo(rated.elo),
        implied_low=rated.low and lead_of_elo(rated.low),
        implied_high=rated.high and lead_of_elo(rated.high),
        misjudged_share=float(wrong.mean()),
        misjudged_low=low,
        misjudged_high=high,
        noise_elo=own.ratings.gap(*twins).elo - rated.elo if own else None,
        by_seed=[each.ratings.gap(*twins).elo for each in found.by_seed],
        head_to_head_by_seed=[head_to_head(each).elo for each in seeds],
    )


@dataclass(frozen=True)
class Stage(Fields):
    """The difference of two bare networks' ratings against Greedy, in one stage of training."""

    iterations: int
    games: int
    elo: float
    low: float | None
    high: float | None
    by_seed: list[float]


def gap_by_training(histories: list[Any], games: int) -> list[Stage]:
    """`histories` has both rewards' for each seed. An iteration had `games` against Greedy."""
    if not games or any(len(pair) < 2 or _KEY not in pair[0][0] for pair in histories):
        return []
    length = min(len(history) for pair in histories for history in pair)

    def ratings(pairs: list[Any], stage: np.ndarray) -> Ratings:
        matches, total = [], games * len(stage) * len(pairs)
        for side, name in enumerate(("truth", "approx")):
            lead = np.mean([pair[side][n][_KEY] for pair in pairs for n in stage])
            wins = round(total * (1 + lead) / 2)  # a draw counts as half a win and half a loss
            matches.append(Match(name, "Greedy", wins, total - wins, 0))
        return rate(matches, "Greedy")

    rows = []
    for stage in np.array_split(np.arange(length), min(_STAGES, length)):
        each, pooled = [ratings([pair], stage) for pair in histories], ratings(histories, stage)
        gap = with_replicates(pooled, each, pooled.players).gap("truth", "approx")
        played = np.cumsum([row["games"] for row in histories[0][0]])[stage].mean()
        low, high = (gap.low, gap.high) if histories[1:] else (None, None)
        by_seed = [own.gap("truth", "approx").elo for own in each]
        rows.append(Stage(int(stage[-1]) + 1, round(played), gap.elo, low, high, by_seed))
    return rows
