"""The gap between twins: two agents that differ only in their reward."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tangled.arena.matches import Match
from tangled.arena.ratings import Ratings
from tangled.core.elo import HeadToHead
from tangled.core.intervals import student_reach
from tangled.core.records import Fields

GAINED = "Elo that the true reward gains, head to head"


@dataclass(frozen=True)
class RatingGap(Fields):
    """A difference of two ratings in a round robin: the paper's measure. It rests on the others."""

    elo: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Gap(Fields):
    """How far the twin with the true reward, `player`, stands above its `opponent`."""

    kind: str  # such as MCTS[100]
    player: str
    opponent: str
    trained: bool
    head_to_head: HeadToHead
    tournament: RatingGap | None  # where there is a round robin


def match_between(matches: Sequence[Match], player: str, opponent: str) -> Match:
    """From the side of `player`."""
    match = next(m for m in matches if {m.player, m.opponent} == {player, opponent})
    if match.player == player:
        return match
    tallies = None if match.tallies is None else match.tallies[::-1, :, [1, 0, 2]]
    sides = replace(match, player=player, opponent=opponent, tallies=tallies)
    return replace(sides, wins=match.losses, losses=match.wins)


def head_to_head(match: Match, by_seed: Sequence[Match] | None = None) -> HeadToHead:
    """Trained twins also give the part of `match` that each seed's networks played.

    Their interval is Student's over the seeds, unless the games' own is wider. One seed gives none.
    """
    counts = match.wins, match.losses, match.draws
    lead, low, high = (each / 2 for each in match.mean_result())
    if by_seed is None:
        return HeadToHead.of(counts, lead, (low, high), "games")
    if len(by_seed) == 1:
        return HeadToHead.of(counts, lead, None, "")
    reach = student_reach([(own.wins - own.losses) / own.games / 2 for own in by_seed])
    ends = max(min(low, lead - reach), -0.5), min(max(high, lead + reach), 0.5)
    return HeadToHead.of(counts, lead, ends, "games and seeds")


def gap_of(
    kind: str,
    twins: tuple[str, str],
    matches: Sequence[Match],
    ratings: Ratings,
    by_seed: Sequence[Sequence[Match]] | None,
) -> Gap:
    """From a round robin's `matches` and `ratings` and, if the twins are trained, each seed's."""
    seeds = None if by_seed is None else [match_between(own, *twins) for own in by_seed]
    direct, rated = head_to_head(match_between(matches, *twins), seeds), ratings.gap(*twins)
    tournament = RatingGap(*rated) if direct.covers else RatingGap(rated.elo, None, None)
    return Gap(kind, *twins, seeds is not None, direct, tournament)


def games_to_resolve(match: Match, found: HeadToHead) -> int | None:
    """With so many games in place of those of `match`, its interval would just touch 0.

    It is None where there is no lead or no interval, or where more games would not narrow it.
    """
    if not found.lead or found.lead_low is None or found.lead_high is None:
        return None
    alone = head_to_head(replace(match, tallies=match.strata.sum(axis=1, keepdims=True)))
    near = "lead_low" if found.lead > 0 else "lead_high"
    if match.repeats or not math.isclose(found[near], alone[near]):
        return None
    return math.ceil(match.games * (1 - found[near] / found.lead) ** 2)
