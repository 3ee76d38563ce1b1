"""What an experiment's games say: the gaps between twins, and how many games are misjudged."""

import math
from typing import Any

import numpy as np

from tangled.arena.matches import Match
from tangled.arena.ratings import Interval, Ratings, lead_of_elo, rate, with_replicates
from tangled.core.intervals import share_interval
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.studies.agents.contract import AgentSpec, NamedReward
from tangled.studies.referees import judged_by
from tangled.studies.round_robins import Tournament

_STAGES = 6


class Reached:
    """Which of a tournament's games end in a state that the approximation misjudges."""

    def __init__(self, played: Tournament, approx: Adjudicator, workers: Workers) -> None:
        self._seatings, self._players = played.seatings, played.ratings.players
        finals = np.concatenate([games.final_states for games in self._seatings])
        self._ends = np.unique(finals, axis=0, return_inverse=True)[1]
        self.by_approx = judged_by([approx], played.game, self._seatings, workers)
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


def gaps(
    played: Tournament,
    by_seed: list[Ratings],
    specs: list[AgentSpec],
    truth: NamedReward,
    reached: Reached,
    own: Tournament | None,
) -> list[Record]:
    """For each two agents that differ only in their reward, how far the truth's stands ahead.

    `own` has the same games under the true agents' own samples.
    """
    found: dict[str, Record] = {}
    for spec in (each for each in specs if each.reward is truth):
        twin = next((other.name for other in specs if spec.is_twin_of(other)), None)
        if twin is None or spec.kind in found:
            continue
        record = gap_record(
            played.ratings, played.matches, spec.name, twin, reached.wrong(spec.name, twin)
        )
        found[spec.kind] = (
            {"kind": spec.kind, **record}
            | {"noise_elo": own and own.ratings.gap(spec.name, twin).elo - record["elo"]}
            | {"trained": spec.trained_here}
            | {"by_seed": [ratings.gap(spec.name, twin).elo for ratings in by_seed]}
        )
    return [*found.values()]


def gap_record(
    ratings: Ratings, matches: list[Match], player: str, twin: str, wrong: np.ndarray
) -> Record:
    """`wrong` says, for each of the twins' games, whether the approximation misjudges it."""
    gap = ratings.gap(player, twin)
    match = next(m for m in matches if {m.player, m.opponent} == {player, twin})
    wins, losses = (match.wins, match.losses)[:: 1 if match.opponent == twin else -1]
    ends = {"corruption": gap.elo, "low": gap.low, "high": gap.high}
    low, high = share_interval(int(wrong.sum()), len(wrong))
    return (
        {"player": player, "opponent": twin, **gap._asdict()}
        | {"wins": wins, "losses": losses, "draws": match.draws}
        | {"games_needed": _games_needed(gap, match.games)}
        | {f"implied_{key}": lead_of_elo(elo) for key, elo in ends.items()}
        | {"misjudged_share": float(wrong.mean()), "misjudged_low": low, "misjudged_high": high}
    )


def _games_needed(gap: Interval, games: int) -> int | None:
    """With so many in place of `games`, this interval would shrink or grow until it touched 0."""
    ratio = (gap.high - gap.elo) / gap.elo if abs(gap.elo) > 0.01 else None
    return None if ratio is None else math.ceil(games * ratio**2)


def gap_by_training(histories: list[Any], games: int) -> list[Record]:
    """The gap between the bare networks in stages of training, from their games against Greedy.

    `histories` has the truth's and the approximation's for each seed. An iteration had `games`.
    """
    if not games or any(len(pair) < 2 for pair in histories):
        return []
    length = min(len(history) for pair in histories for history in pair)

    def ratings(pairs: list[Any], stage: np.ndarray) -> Ratings:
        matches, total = [], games * len(stage) * len(pairs)
        for side, name in enumerate(("truth", "approx")):
            lead = np.mean([pair[side][n]["vs_greedy_refereed"] for pair in pairs for n in stage])
            wins = round(total * (1 + lead) / 2)  # a draw counts as half a win and half a loss
            matches.append(Match(name, "Greedy", wins, total - wins, 0))
        return rate(matches, "Greedy")

    rows = []
    for stage in np.array_split(np.arange(length), min(_STAGES, length)):
        each, pooled = [ratings([pair], stage) for pair in histories], ratings(histories, stage)
        gap = with_replicates(pooled, each, pooled.players).gap("truth", "approx")
        played = np.cumsum([row["games"] for row in histories[0][0]])[stage].mean()
        rows.append(
            {"iterations": int(stage[-1]) + 1, "games": round(played), **gap._asdict()}
            | {"by_seed": [own.gap("truth", "approx").elo for own in each]}
        )
    return rows
