"""Elo ratings with 95% intervals, in which a draw is half a win."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit, stdtrit

from tangled.arena.appendix_a import mean_online_ratings
from tangled.arena.matches import Match
from tangled.core.errors import TangledError, require_count, require_number, unknown
from tangled.core.intervals import Z_95
from tangled.core.records import Record

METHODS = ("mle", "paper")
ANCHOR_RATING = 1000.0
ELO_PER_LOGIT = 400 / math.log(10)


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
    covariance: np.ndarray = field(repr=False)  # [P, P]
    anchor: str
    method: str
    warnings: list[str]
    replicates: np.ndarray | None = field(default=None, repr=False)  # [R, P]: ratings in reruns

    def __getitem__(self, player: str) -> Interval:
        return self._interval(np.eye(len(self.players))[find_player(player, self.players)])

    def gap(self, player: str, other: str) -> Interval:
        """How far `player` stands above `other`."""
        weights = np.zeros(len(self.players))
        weights[find_player(player, self.players)] += 1
        weights[find_player(other, self.players)] -= 1
        return self._interval(weights)

    def _interval(self, weights: np.ndarray) -> Interval:
        """Of the sum of the ratings with `weights` [P]."""
        middle = float(weights @ self.elo)
        reach = Z_95 * math.sqrt(max(weights @ self.covariance @ weights, 0))
        if self.replicates is not None:
            # Student's interval covers games and training, but a few reruns can agree by luck.
            reruns = self.replicates @ weights
            error = reruns.std(ddof=1) / math.sqrt(len(reruns))
            reach = max(reach, float(stdtrit(len(reruns) - 1, 0.975) * error))
        return Interval(middle, middle - reach, middle + reach)

    def to_json(self) -> Record:
        return {
            "ratings": [{"player": name, **self[name]._asdict()} for name in self.players],
            "anchor": self.anchor,
            "method": self.method,
            "warnings": self.warnings,
        }


def with_replicates(pooled: Ratings, reruns: list[Ratings]) -> Ratings:
    """`pooled`, with intervals that also cover the spread between the `reruns` that it pools."""
    table = [[each[player].elo for player in pooled.players] for each in reruns]
    return replace(pooled, replicates=np.array(table))


def name_key(name: str) -> str:
    """Names that differ only in letter case and spacing are one name."""
    return "".join(name.casefold().split())


def find_player(name: str, players: Sequence[str]) -> int:
    keys = [name_key(player) for player in players]
    if name_key(name) not in keys:
        raise unknown("player", name, players)
    return keys.index(name_key(name))


def elo_of_lead(lead: float) -> float | None:
    """The gap at which a player takes 50% + `lead` of the points, if that is finite."""
    return ELO_PER_LOGIT * math.log((0.5 + lead) / (0.5 - lead)) if abs(lead) < 0.5 else None


def lead_of_elo(gap: float) -> float:
    """The inverse. The paper reads this lead as the corruption rate of the weaker one's reward."""
    return math.tanh(gap / ELO_PER_LOGIT / 2) / 2


def games_needed(gap: float, players: int = 2) -> int:
    """Estimate, as the paper's Appendix A does, how long a tournament must be.

    Args:
        gap: The difference in Elo that it must resolve.
        players: How many take part.

    Returns:
        The games that each pair must play.

    Example:
        >>> tangled.games_needed(2, players=3)
        57966
    """
    require_number("the gap", gap, positive=True)
    require_count("players", players, least=2)
    return math.ceil((Z_95 * ELO_PER_LOGIT / max(gap / 2, 1e-9)) ** 2 / (players - 1))


def rate(
    matches: Iterable[Match], anchor: str | None = None, method: str = "mle", seed: int = 0
) -> Ratings:
    """Rate by Bradley-Terry (`mle`) or by Appendix A (`paper`). The anchor stands at 1000."""
    method, matches = method.strip().lower(), list(matches)
    if method not in METHODS:
        raise unknown("method", method, METHODS)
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
    if method == "paper":
        elo = mean_online_ratings(len(players), pairs, counts, fixed, seed)
        played = np.bincount(pairs.ravel(), np.repeat(counts.sum(axis=1), 2))  # N (P - 1)
        covariance = np.diag(np.where(np.arange(len(players)) == fixed, 0, 1 / played))
    else:
        counts[lopsided, 2] += 1
        copies = [m.games / max(m.distinct_games or 1, 1) if m.repeats else 0 for m in matches]
        strengths, covariance = _bradley_terry(len(players), pairs, counts, np.array(copies), fixed)
        elo = ELO_PER_LOGIT * strengths
    covariance *= ELO_PER_LOGIT**2
    return Ratings(players, ANCHOR_RATING + elo, covariance, players[fixed], method, warnings)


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
    met = np.zeros((len(players), len(players)), dtype=bool)
    met[tuple(np.transpose(pairs))] = True
    groups = connected_components(met, directed=False)[1]
    if groups.any():
        raise TangledError(
            f"the players are in separate groups: no chain of games connects {players[0]} and "
            f"{players[groups.argmax()]}; add a match between the groups, or rate each alone"
        )
    return players, np.array(pairs), np.array(counts, dtype=np.float64)


def _lopsided(players: list[str], pairs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """bool [M]: the matches between groups of which one never dropped a point to the other."""
    scored = np.zeros((len(players), len(players)))
    np.add.at(scored, (pairs[:, 0], pairs[:, 1]), counts[:, 0] + counts[:, 2])
    np.add.at(scored, (pairs[:, 1], pairs[:, 0]), counts[:, 1] + counts[:, 2])
    groups = connected_components(scored, connection="strong")[1]
    return groups[pairs[:, 0]] != groups[pairs[:, 1]]


def _bradley_terry(
    players: int, pairs: np.ndarray, counts: np.ndarray, copies: np.ndarray, anchor: int
) -> tuple[np.ndarray, np.ndarray]:
    """Strengths [P] in logits and their covariance. `copies` [M] is 0 unless a match repeats."""
    free = np.arange(players) != anchor
    design = (np.eye(players)[pairs[:, 0]] - np.eye(players)[pairs[:, 1]])[:, free]
    games, points = counts.sum(axis=1), counts @ [1, 0, 0.5]

    def likelihood(trial: np.ndarray) -> float:
        return points @ log_expit(design @ trial) + (games - points) @ log_expit(-design @ trial)

    fit = np.zeros(players - 1)
    for _ in range(500):  # Newton's method, with steps halved until they gain
        expected = expit(design @ fit)
        spread = expected * expit(-design @ fit)
        inverse = np.linalg.inv(design.T * (games * spread) @ design)
        step = inverse @ design.T @ (points - games * expected)
        while likelihood(fit + step) < likelihood(fit):
            step /= 2
        fit += step
        if abs(step).max() < 1e-10:
            break
    # Draws make results vary less than the model assumes, so each match's variance is measured.
    # One game's worth of the model's own keeps it above 0. Repeats count once.
    variances = counts @ [1, 0, 0.25] - points**2 / games + spread
    variances = np.where(copies > 0, games * copies * spread, variances)
    strengths, covariance = np.zeros(players), np.zeros((players, players))
    strengths[free] = fit
    covariance[np.ix_(free, free)] = inverse @ (design.T * variances @ design) @ inverse
    return strengths, covariance
