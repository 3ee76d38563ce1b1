"""Round robins, judged by a referee of their own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from tangled.arena.episodes import play
from tangled.core.arrays import Arrays
from tangled.core.intervals import mean_result_interval, student_reach
from tangled.core.protocols import Agent, Env
from tangled.core.records import Record
from tangled.core.seeding import numbered_keys, seed_from
from tangled.core.workers import Workers, spans
from tangled.store.shards import run_shards

Pair = tuple[str, str]

MOST_GAMES = 10**7
POINTS = np.array([1, 0, 0.5])  # of a win, a loss and a draw
_RECORDED = ("actions", "final_states", "rewards", "referees")


@dataclass(frozen=True)
class Match:
    """Results from the side of `player`."""

    player: str
    opponent: str
    wins: int
    losses: int
    draws: int
    distinct_games: int | None = None
    # int [2, D, 3], where it is known: those three counts as the first player and as the second,
    # under each independent draw of the referee.
    tallies: np.ndarray | None = field(default=None, repr=False, compare=False)

    @property
    def games(self) -> int:
        return self.wins + self.losses + self.draws

    @property
    def repeats(self) -> bool:
        """Whether it is one game in each seat, played again and again."""
        return self.distinct_games is not None and self.distinct_games <= 2 < self.games

    @property
    def strata(self) -> np.ndarray:
        """[S, D, 3]: the tallies, or else all games as those of one seat and one referee."""
        whole = np.array([[[self.wins, self.losses, self.draws]]])
        return (whole if self.tallies is None else self.tallies).astype(np.float64)

    def mean_result(self) -> tuple[float, float, float]:
        """With its 95% interval, which covers the luck of the games and of the referee's draws."""
        copies = self.games / (self.distinct_games or 1) if self.repeats else 1  # they count once
        seats = [(*own[:2], own.sum()) for own in self.strata.sum(axis=1) / copies if own.any()]
        mean, (low, high) = (self.wins - self.losses) / self.games, mean_result_interval(*seats)
        if len(surplus := 2 * surplus_by_draw(self.strata)) > 1:
            reach = student_reach((surplus * len(surplus) / self.games).tolist())
            low, high = max(min(low, mean - reach), -1), min(max(high, mean + reach), 1)
        return mean, float(low), float(high)

    def to_json(self) -> Record:
        counts = {name: value for name, value in vars(self).items() if name != "tallies"}
        return counts | {"repeats": self.repeats}


def surplus_by_draw(strata: np.ndarray) -> np.ndarray:
    """[D]: the points under each draw, beyond the means of the seats in `strata` [S, D, 3]."""
    points, games = strata @ POINTS, strata.sum(axis=2)
    means = points.sum(axis=1) / games.sum(axis=1).clip(min=1)
    return (points - games * means[:, None]).sum(axis=0)


@dataclass(frozen=True)
class Games:
    """The records of one pair in one seating."""

    first: str
    second: str
    actions: np.ndarray = field(repr=False)  # int32 [N, T], -1 after the end
    final_states: np.ndarray = field(repr=False)  # [N, ...]
    rewards: np.ndarray = field(repr=False)  # [N], from the first player's side
    referees: np.ndarray = field(repr=False)  # int [N]: which draw of the referee gave each


def round_robin(
    referee: Env,
    agents: Mapping[str, Agent],
    games: int | Mapping[Pair, int],
    *,
    seed: int = 0,
    earlier: Mapping[Pair, int] = {},
    streams: Mapping[str, str] | None = None,
    workers: Workers = 1,
    folder: Path | None = None,
    disposable: bool = True,
    label: str = "",
) -> tuple[list[Match], list[Games]]:
    """`games` for all pairs or for each, half in each seat. The earlier agent starts an odd one.

    A game depends only on the seed, its number and its two agents' random streams. `streams` gives
    these names of their own, so that renaming an agent changes no game. A pair's games are numbered
    after its `earlier` ones, an even count.
    """
    pairs = list(combinations(agents, 2))
    totals = games if isinstance(games, Mapping) else dict.fromkeys(pairs, games)
    counts = {
        seats: count
        for pair, total in totals.items()
        for seats, count in ((pair, total - total // 2), (pair[::-1], total // 2))
        if count
    }
    seeds = {
        seats: seed_from("match", seed, *((streams or {}).get(name, name) for name in seats))
        for seats in counts
    }
    size = shard_games(referee)
    firsts = {seats: count // 2 for pair, count in earlier.items() for seats in (pair, pair[::-1])}
    shards = [
        (seats, np.array(span) + firsts.get(seats, 0))
        for seats, count in counts.items()
        for span in spans(count, size)
    ]
    results = run_shards(
        partial(_play_shard, referee, dict(agents), seeds),
        shards,
        workers=workers,
        label=label,
        folder=folder,
        disposable=disposable,
    )
    parts: dict[Pair, list[Arrays]] = {seats: [] for seats in counts}
    for (seats, _), result in zip(shards, results, strict=True):
        parts[seats].append(result | {"referees": np.zeros(len(result["rewards"]), dtype=int)})
    return _joined(pairs, parts)


def pool_games(pairs: list[Pair], rounds: list[list[Games]]) -> tuple[list[Match], list[Games]]:
    """The games of several round robins between the same names, as those of one."""
    parts: dict[Pair, list[Arrays]] = {}
    for games in (games for each in rounds for games in each):
        parts.setdefault((games.first, games.second), []).append(vars(games))
    return _joined(pairs, parts)


def _joined(pairs: list[Pair], parts: dict[Pair, list[Arrays]]) -> tuple[list[Match], list[Games]]:
    records = {
        seats: Games(*seats, *(np.concatenate([part[key] for part in own]) for key in _RECORDED))
        for seats, own in parts.items()
    }
    return [_summarize(pair, records) for pair in pairs], list(records.values())


def shard_games(env: Env) -> int:
    """Games in a shard: enough to batch well, and few enough to share out when they are long."""
    return 512 if env.horizon <= 20 else 64


def _play_shard(referee: Env, agents: dict[str, Agent], seeds: dict, shard: tuple) -> Arrays:
    seats, numbers = shard
    keys = numbered_keys(seeds[seats], numbers)
    played = play(referee, [agents[name] for name in seats], keys)
    arrays = played.actions, played.states[:, -1].copy(), played.rewards
    return dict(zip(_RECORDED, arrays, strict=False))


def _summarize(pair: Pair, records: dict[Pair, Games]) -> Match:
    seatings = [records[seats] for seats in (pair, pair[::-1]) if seats in records]
    tallies = np.zeros((2, 1 + max(games.referees.max() for games in seatings), 3), dtype=np.int64)
    for games in seatings:
        seat = int(games.first != pair[0])
        results = np.sign(games.rewards).astype(int) * (1 - 2 * seat)
        np.add.at(tallies[seat], (games.referees, np.array([2, 0, 1])[results]), 1)
    wins, losses, draws = tallies.sum(axis=(0, 1)).tolist()
    distinct = sum(len({row.tobytes() for row in games.actions}) for games in seatings)
    return Match(*pair, wins, losses, draws, distinct, tallies)
