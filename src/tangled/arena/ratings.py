"""Elo ratings with 95% intervals, in which a draw is half a win."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from tangled.arena.appendix_a import mean_online_ratings
from tangled.arena.bradley_terry import Covariance, fit
from tangled.arena.elimination import Elimination
from tangled.arena.matches import Match
from tangled.core.arguments import names_wrong_types
from tangled.core.elo import ELO_PER_LOGIT
from tangled.core.errors import TangledError, require_count, require_number, unknown
from tangled.core.intervals import Z_95, student_reach
from tangled.core.records import Record

METHODS = ("mle", "paper")
ANCHOR_RATING = 1000.0
MOST_PLAYERS = 10_000
_SQUARE = ELO_PER_LOGIT**2


class Interval(NamedTuple):
    """A rating or a gap, with its 95% interval."""

    elo: float
    low: float
    high: float


@dataclass(frozen=True)
class Ratings:
    """Each player's rating, and how well their differences are known."""

    players: list[str]
    elo: np.ndarray  # [P]
    covariance: Covariance = field(repr=False)  # of all but the anchor, in logits
    anchor: str
    method: str
    warnings: list[str]
    replicates: np.ndarray | None = field(default=None, repr=False)  # [R, P]: ratings in reruns
    retrained: tuple[str, ...] = field(default=(), repr=False)  # the players that those change
    by_draw: np.ndarray | None = field(default=None, repr=False)  # [D, P]: as the fit's
    red_advantage: Interval | None = None  # in Elo, where each seat's results are known
    draw_share: float = 0.0  # the least of any match

    def __getitem__(self, player: str) -> Interval:
        return self._interval([player, self.anchor], [1, 0])

    def gap(self, player: str, other: str) -> Interval:
        """How far `player` stands above `other`."""
        return self._interval([player, other], [1, -1])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.players)}

    @cached_property
    def _free(self) -> sparse.csr_array:
        return _without(self._places[self.anchor], len(self.players))

    @cached_property
    def _variances(self) -> np.ndarray:
        return self.covariance.variances(self._free)

    def _interval(self, names: list[str], signs: list[int]) -> Interval:
        """Of the sum of these players' ratings, with these signs."""
        at = [self._places[n] if n in self._places else find_player(n, self.players) for n in names]
        retrained = any(self.players[place] in self.retrained for place in at)
        tables, weights = [self.by_draw, self.replicates if retrained else None], np.array(signs)
        reruns = [table[:, at] @ weights for table in tables if table is not None]
        if not signs[1]:
            variance = self._variances[at[0]]
        else:
            (variance,) = self.covariance.variances(self._free[at[:1]] - self._free[at[1:]])
        return _interval(weights @ self.elo[at], _SQUARE * variance, reruns)

    def to_json(self) -> Record:
        return {
            "ratings": [{"player": name, **self[name]._asdict()} for name in self.players],
            "anchor": self.anchor,
            "method": self.method,
            "red_advantage": self.red_advantage and self.red_advantage._asdict(),
            "warnings": self.warnings,
        }


def with_replicates(pooled: Ratings, reruns: list[Ratings], retrained: Iterable[str]) -> Ratings:
    """`pooled`, where the intervals of the `retrained` also cover the spread between `reruns`."""
    table = [[each[player].elo for player in pooled.players] for each in reruns]
    return replace(pooled, replicates=np.array(table), retrained=tuple(retrained))


@lru_cache(4 * MOST_PLAYERS)
def name_key(name: str) -> str:
    """Letter case does not count, nor do spaces beside punctuation."""
    words = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r" ?([^\w ]) ?", r"\1", words)


def find_player(name: str, players: Sequence[str]) -> int:
    keys = [name_key(player) for player in players]
    if name_key(name) not in keys:
        raise unknown("player", name, players)
    return keys.index(name_key(name))


@names_wrong_types
def games_needed(gap: float, players: int = 2, *, draws: float = 0.0, method: str = "mle") -> int:
    """Estimate the length of a tournament whose 95% intervals reach half of a gap each way.

    It allows for the luck of the games between players of like strength, and not of training.

    Args:
        gap: The difference in Elo that it must resolve.
        players: How many take part.
        draws: The share of the games that are drawn. Draws narrow an interval.
        method: `mle` for our own interval, or `paper` for Appendix A's, which is too narrow.

    Returns:
        The games that each pair must play.

    Example:
        >>> tangled.games_needed(10, draws=0.5), tangled.games_needed(2, 3, method="paper")
        (9275, 57966)
    """
    require_number("the gap", gap, positive=True)
    require_count("players", players, least=2)
    require_number("draws", draws)
    if draws > 1:
        raise TangledError(f"draws is a share from 0 to 1, not {draws:g}")
    # The variance of a difference of two ratings, in logits, with one game a pair.
    variance = 8 * (1 - draws) / players if _method(method) == "mle" else 1 / (players - 1)
    return max(math.ceil(variance * (Z_95 * ELO_PER_LOGIT / max(gap / 2, 1e-9)) ** 2), 1)


def _method(name: str) -> str:
    if (method := name.strip().lower()) not in METHODS:
        raise unknown("method", method, METHODS)
    return method


def rate(
    matches: Iterable[Match], anchor: str | None = None, method: str = "mle", seed: int = 0
) -> Ratings:
    """Rate by Bradley-Terry (`mle`) or by Appendix A (`paper`). The anchor stands at 1000."""
    method, matches = _method(method), list(matches)
    require_count("seed", seed, least=0)
    players, pairs, counts = _tabulate(matches)
    matches = [match for match in matches if match.games]
    fixed = 0 if anchor is None else find_player(anchor, players)
    warnings = [
        f"{match.player} v {match.opponent} is {match.distinct_games} distinct games repeated "
        f"{match.games:,} times, so it says little"
        for match in matches
        if match.repeats
    ]
    if not counts[:, :2].any():
        warnings.append("every game was drawn, so the ratings tell no player from another")
    lopsided = _lopsided(players, pairs, counts)
    if lopsided.any():
        names = ", ".join(f"{players[a]} v {players[b]}" for a, b in pairs[lopsided][:3])
        warnings.append(
            f"one side won every game ({names}), so that gap has no upper limit"
            + ("; one added draw keeps it finite" if method == "mle" else "")
        )
    free = _without(fixed, len(players))
    if method == "paper":
        elo = mean_online_ratings(len(players), pairs, counts, fixed, seed)
        played = np.bincount(pairs.ravel(), np.repeat(counts.sum(axis=1), 2))  # N (P - 1)
        information = sparse.diags_array(played @ free, format="csr")
        covariance = Covariance(Elimination(information), information)
        return Ratings(players, ANCHOR_RATING + elo, covariance, players[fixed], method, warnings)
    design, strata = free[pairs[:, 0]] - free[pairs[:, 1]], [match.strata for match in matches]
    for place in np.flatnonzero(lopsided):
        strata[place][0, :, 2] += 1 / strata[place].shape[1]
    found = fit(design, strata, np.array([*map(_copies, matches)]))
    return Ratings(
        players,
        ANCHOR_RATING + ELO_PER_LOGIT * (free @ found.values),
        found.covariance,
        players[fixed],
        method,
        warnings,
        by_draw=ELO_PER_LOGIT * found.by_draw @ free.T,
        red_advantage=_red_advantage(design, matches),
        draw_share=float(min(counts[:, 2] / counts.sum(axis=1))),
    )


def _without(anchor: int, players: int) -> sparse.csr_array:
    """[P, P - 1]: from the ratings that are fitted to all."""
    return sparse.eye_array(players, format="csr")[:, np.arange(players) != anchor]


def limited_ends(matches: list[Match], anchor: str) -> dict[str, tuple[bool, bool]]:
    """Whether the games set each player a lower and an upper limit, seen from the anchor."""
    players, pairs, counts = _tabulate(matches)
    scored, start = _scored(pairs, counts, len(players)).tocsr(), find_player(anchor, players)
    low, high = (
        {*breadth_first_order(each, start, return_predecessors=False).tolist()}
        for each in (scored.T, scored)
    )
    return {name: (place in low, place in high) for place, name in enumerate(players)}


def _tabulate(matches: list[Match]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The players, and for each match with games its pair [M, 2] and W-L-D counts [M, 3]."""
    numbers: dict[str, int] = {}
    players: list[str] = []
    pairs, counts = [], []
    for match in matches:
        for name in (match.player, match.opponent):
            if numbers.setdefault(name_key(name), len(players)) == len(players):
                players.append(name)
        if name_key(match.player) == name_key(match.opponent) and match.games:
            raise TangledError(f"{match.player} plays itself: give the two sides different names")
        for count in (match.wins, match.losses, match.draws):
            require_count("a count of games", count, least=0, most=10**15)
        if match.games:
            pairs.append([numbers[name_key(match.player)], numbers[name_key(match.opponent)]])
            counts.append([match.wins, match.losses, match.draws])
    if not pairs:
        raise TangledError("there are no games to rate: give at least one match")
    require_count("the number of players", len(players), most=MOST_PLAYERS)
    groups = connected_components(_links(np.array(pairs), len(players)), directed=False)[1]
    if groups.any():
        raise TangledError(
            f"the players are in separate groups: no chain of games connects {players[0]} and "
            f"{players[groups.argmax()]}; add a match between the groups, or rate each alone"
        )
    return players, np.array(pairs), np.array(counts, dtype=np.float64)


def _links(pairs: np.ndarray, players: int) -> sparse.coo_array:
    return sparse.coo_array((np.ones(len(pairs)), pairs.T.astype(np.int32)), (players, players))


def _scored(pairs: np.ndarray, counts: np.ndarray, players: int) -> sparse.coo_array:
    """[P, P]: who took any points from whom."""
    took = [pairs[counts[:, [0, 2]].any(1)], pairs[counts[:, 1:].any(1), ::-1]]
    return _links(np.vstack(took), players)


def _lopsided(players: list[str], pairs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """bool [M]: the matches between groups of which one never dropped a point to the other."""
    groups = connected_components(_scored(pairs, counts, len(players)), connection="strong")[1]
    return groups[pairs[:, 0]] != groups[pairs[:, 1]]


def _red_advantage(design: sparse.csr_array, matches: list[Match]) -> Interval | None:
    """From a second fit, with a term for the first seat. The ratings are means over both seats."""
    if any(match.tallies is None for match in matches):
        return None
    seats = [
        (row, sign, own[None], _copies(match))
        for row, match in enumerate(matches)
        for sign, own in zip((1, -1), match.strata, strict=True)
        if own.any()
    ]
    if len(seats) == len(matches):  # no pair changed seats
        return None
    rows, signs, strata, copies = zip(*seats, strict=True)
    for each in strata:  # one draw in all keeps the fit finite
        each[..., 2] += 1 / len(strata) / each.shape[1]
    with_seat = sparse.hstack([design[np.array(rows)], np.c_[np.array(signs)]], format="csr")
    found = fit(with_seat, strata, np.array(copies))
    spread = [found.by_draw[:, -1] * ELO_PER_LOGIT]
    last = sparse.eye_array(len(found.values), format="csr")[[-1]]
    (variance,) = _SQUARE * found.covariance.variances(last)
    return _interval(found.values[-1] * ELO_PER_LOGIT, variance, spread)


def _copies(match: Match) -> float:
    return match.games / max(match.distinct_games or 1, 1) if match.repeats else 0


def _interval(middle: float, variance: float, reruns: list[np.ndarray]) -> Interval:
    """Student's interval over `reruns` covers the games too, but a few can agree by luck."""
    reaches = [student_reach(each.tolist()) for each in reruns if len(each) > 1]
    reach = max([Z_95 * math.sqrt(max(variance, 0)), *reaches])
    return Interval(float(middle), float(middle - reach), float(middle + reach))
