"""Round robins, judged by a referee of their own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from tangled.arena.episodes import play
from tangled.core.protocols import Agent, Env
from tangled.core.records import Record
from tangled.core.seeding import numbered_keys, seed_from
from tangled.core.storage import Arrays
from tangled.core.workers import Workers, run_shards, spans

Pair = tuple[str, str]

MOST_GAMES = 10**7
_RECORDED = ("actions", "final_states", "rewards")


@dataclass(frozen=True)
class Match:
    """Results from the side of `player`."""

    player: str
    opponent: str
    wins: int
    losses: int
    draws: int
    distinct_games: int | None = None

    @property
    def games(self) -> int:
        return self.wins + self.losses + self.draws

    @property
    def repeats(self) -> bool:
        """Whether it is one game in each seat, played again and again."""
        return self.distinct_games is not None and self.distinct_games <= 2 < self.games

    def to_json(self) -> Record:
        return vars(self) | {"repeats": self.repeats}


@dataclass(frozen=True)
class Games:
    """The records of one pair in one seating."""

    first: str
    second: str
    actions: np.ndarray = field(repr=False)  # int32 [N, T], -1 after the end
    final_states: np.ndarray = field(repr=False)  # [N, ...]
    rewards: np.ndarray = field(repr=False)  # [N], from the first player's side


def round_robin(
    referee: Env,
    agents: Mapping[str, Agent],
    games: int | Mapping[Pair, int],
    *,
    seed: int = 0,
    streams: Mapping[str, str] | None = None,
    workers: Workers = 1,
    folder: Path | None = None,
    disposable: bool = True,
    label: str = "",
) -> tuple[list[Match], list[Games]]:
    """`games` for all pairs or for each, half in each seat. The earlier agent starts an odd one.

    A game depends only on the seed, its number and its two agents' random streams. `streams` gives
    these names of their own, so that renaming an agent changes no game.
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
    shards = [(seats, span) for seats, count in counts.items() for span in spans(count, size)]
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
        parts[seats].append(result)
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
    seats, span = shard
    keys = numbered_keys(seeds[seats], np.array(span))
    played = play(referee, [agents[name] for name in seats], keys)
    arrays = played.actions, played.states[:, -1].copy(), played.rewards
    return dict(zip(_RECORDED, arrays, strict=True))


def _summarize(pair: Pair, records: dict[Pair, Games]) -> Match:
    seatings = [records[seats] for seats in (pair, pair[::-1]) if seats in records]
    results = np.concatenate([g.rewards if g.first == pair[0] else -g.rewards for g in seatings])
    wins, losses = int((results > 0).sum()), int((results < 0).sum())
    distinct = sum(len({row.tobytes() for row in games.actions}) for games in seatings)
    return Match(*pair, wins, losses, len(results) - wins - losses, distinct)
