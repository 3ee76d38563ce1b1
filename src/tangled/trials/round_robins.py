"""Round robins of named agents: what they ask of each reward, their games, and their tables."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from tangled.agents.context import Context
from tangled.agents.contract import AgentSpec
from tangled.arena.match_files import match_rows
from tangled.arena.matches import (
    MOST_GAMES,
    Games,
    Match,
    Pair,
    pool_games,
    round_robin,
    shard_games,
)
from tangled.arena.ratings import Ratings, limited_ends, rate
from tangled.core.errors import require_count
from tangled.core.protocols import Env, Unjudged
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.core.seeding import digest
from tangled.core.versions import versions
from tangled.game.notation import WINNERS
from tangled.learn import presets
from tangled.store.results import Figures, Headline, Result
from tangled.trials.durations import rollout_seconds
from tangled.trials.referees import STORED_AS, Referee, judged_by
from tangled.trials.steps import Demand, Step

_RESULTS = {1: "red_wins", -1: "blue_wins", 0: "draws"}


@dataclass(frozen=True)
class Tournament(Result):
    """What `tournament` returns."""

    kind = "tournament"
    measure = "Elo"

    matches: list[Match]
    ratings: Ratings
    referee: Reward
    seed: int
    context: Context = field(repr=False)
    seatings: list[Games] = field(repr=False)
    _about: Record = field(repr=False)
    _approx: list[Games] | None = field(default=None, repr=False)  # as an approximation judges them

    def records(self) -> Iterator[Record]:
        """Every game, with its moves as players write them."""
        drawn = self._about["referee"]["draws"] > 1
        for place, games in enumerate(self.seatings):
            for number, row in enumerate(self.context.game_rows(games.actions, games.final_states)):
                record = {"red": games.first, "blue": games.second, "game": number, **row}
                record["winner"] = WINNERS[games.rewards[number]]
                if drawn:
                    record["referee_draw"] = int(games.referees[number])
                if self._approx:
                    record["approx_winner"] = WINNERS[self._approx[place].rewards[number]]
                yield record

    _games = records

    def judged_by(self, reward: Reward) -> list[Games]:
        """Its games, with the winners that an agent's reward names."""
        self.context.game(reward)  # in play, a verdict is only as precise as its winner needs
        return judged_by(self.context, [reward], self.seatings)

    def with_games(self, rounds: list[list[Games]]) -> "Tournament":
        """The same pairs, with these games in place of its own."""
        matches, played = pool_games([(m.player, m.opponent) for m in self.matches], rounds)
        ratings = rate(matches, self.ratings.anchor)
        ratings.warnings.extend(self._about["cautions"])
        return replace(self, matches=matches, ratings=ratings, seatings=played)

    def to_json(self) -> Record:
        seats = [
            {"red": games.first, "blue": games.second}
            | {key: int((games.rewards == winner).sum()) for winner, key in _RESULTS.items()}
            for games in self.seatings
        ]
        return {
            "matches": [match.to_json() for match in self.matches],
            "seats": seats,
            **self.ratings.to_json(),
            **self.context.about(),
            "referee": self._about["referee"],
            "rewards": self._about["rewards"],
            "seed": self.seed,
            "versions": versions(),
        }

    def _tables(self, data: Record) -> dict[str, list[Record]]:
        ratings = [row | {"referee": self.referee.name} for row in data["ratings"]]
        return {"matches": match_rows(self.matches), "ratings": ratings}

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        counts = ("player", "opponent", "wins", "losses", "draws")
        matches = [Match(*(row[key] for key in counts)) for row in data["matches"]]
        limited = limited_ends(matches, data["anchor"])
        return [
            Headline(row["player"], row["elo"], *(row[end] if kept else None for end, kept in ends))
            for row in data["ratings"]
            for ends in [zip(("low", "high"), limited[row["player"]], strict=True)]
        ]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.experiments import tournament_figures

        return tournament_figures(data)


class Share(NamedTuple):
    """The games of each pair in one round robin. With several training seeds, each has a part."""

    games: int
    others: int | None = None  # of the pairs that are not twins, if they play fewer
    earlier: tuple["Share", ...] = ()  # those of the seeds before it

    def by_pair(self, specs: Sequence[AgentSpec]) -> dict[Pair, int]:
        return {
            (one.name, other.name): self.games if one.is_twin_of(other) else self.fewest
            for one, other in combinations(specs, 2)
        }

    @property
    def fewest(self) -> int:
        return self.others or self.games


def games_step(
    context: Context, referee: Referee | None, specs: Sequence[AgentSpec], share: Share
) -> Step:
    """A round robin. Games in lockstep share their calls."""
    games, fewer, _ = share
    counts, size = share.by_pair(specs), shard_games(context.unrewarded)

    def calls(own: list[int]) -> int:
        return sum(2 * math.ceil(n / 2 / size) for n in own)

    seatings = [part for n in counts.values() for part in (n - n // 2, n // 2)]
    demands = referee.demands(seatings, calls([*counts.values()])) if referee else []
    env, usual, seconds = context.unrewarded, presets.preset("default", context.large).model, 0.0
    for spec in specs:
        own = [n for pair, n in counts.items() if spec.name in pair]
        rollouts = sum(own) * env.horizon / 2 * (spec.rollouts + 1)
        # Searches in one game meet most of their positions again, which a network remembers.
        seconds += rollouts * rollout_seconds(env, usual if spec.has_network else None) / 2
        if spec.judge:
            asked = spec.reward_calls
            demands.append(Demand(spec.judge, asked * sum(own), asked * calls(own)))
    each = "a pair" if fewer in (None, games) else f"between twins and {fewer:,} in other pairs"
    by, note = (f", refereed by {referee.name}", referee.note) if referee else ("", "")
    names = ", ".join(spec.name for spec in specs)
    return Step(f"Play {games:,} games {each}{by}: {names}", demands, note=note, seconds=seconds)


def check_counts(games: int, seed: int) -> None:
    require_count("games", games, most=MOST_GAMES)
    require_count("seed", seed, least=0)


class RoundRobin:
    """Agents that are built and ready to play. Without a referee, only `unjudged` may be asked."""

    def __init__(
        self,
        context: Context,
        referee: Referee | None,
        specs: list[AgentSpec],
        share: Share,
        seed: int,
    ) -> None:
        self._context, self._referee, self._seed = context, referee, seed
        self._specs, self._games = specs, share.by_pair(specs)
        # Numbered on from the earlier seeds', an untrained pair's games are those of any study.
        self._earlier = sum(
            (Counter(each.by_pair(specs)) for each in share.earlier), Counter[Pair]()
        )
        built = {spec.name: spec.build() for spec in specs}
        self._agents = {name: agent for name, (agent, _) in built.items()}
        # An agent's random stream comes from what the context takes it for. Copies get their own.
        self._streams, twins = {}, Counter[str]()
        for name, (_, identity) in built.items():
            twins[digest(stream := context.stream(name, identity))] += 1
            self._streams[name] = (
                stream if stream == name else digest(stream, twins[digest(stream)])
            )
        self.identity = {
            "kind": "tournament",
            **context.identity,
            "referee": referee and referee.judge.identity,
            "agents": [{"name": name, **identity} for name, (_, identity) in built.items()],
            "games": share.games,
            "seed": seed + len(share.earlier),
        } | ({} if share.others is None else {"other_games": share.others})
        if referee and referee.seeds:
            self.identity[STORED_AS] = referee.identity

    def play_in(self, folder: Path, anchor: str | None = None) -> Tournament:
        """Keep the games in a folder of their own inside `folder`."""
        return self.play(anchor, folder / digest(self.identity), disposable=False)

    def play(self, anchor: str | None, folder: Path | None, disposable: bool) -> Tournament:
        context, referee = self._context, self._referee
        assert referee is not None
        if referee.seeds:  # all games first, so that each draw is asked only once
            played = self.unjudged(folder, disposable)
            played = referee.decide(context, played, None if disposable else folder)
        else:
            played = self._played(context.game(referee.judge), folder, disposable)
        matches, played = pool_games([*self._games], [played])
        ratings, cautions = rate(matches, anchor), referee.cautions(self._specs)
        ratings.warnings.extend(cautions)
        rewards = {spec.name: spec.judge.about() for spec in self._specs if spec.judge}
        about = {"referee": referee.about(), "rewards": rewards, "cautions": cautions}
        return Tournament(matches, ratings, referee.judge, self._seed, context, played, about)

    def unjudged(self, folder: Path | None, disposable: bool) -> list[Games]:
        return self._played(Unjudged(self._context.unrewarded), folder, disposable)

    def _played(self, game: Env, folder: Path | None, disposable: bool) -> list[Games]:
        return round_robin(
            game,
            self._agents,
            self._games,
            seed=self._seed,
            earlier=self._earlier,
            streams=self._streams,
            workers=self._context.workers,
            folder=folder,
            disposable=disposable,
            label="Tournament",
        )[1]
