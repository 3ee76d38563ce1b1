"""Round robins of named agents: what they ask of each reward, their games, and their tables."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from tangled.arena.match_files import write_matches
from tangled.arena.matches import (
    MOST_GAMES,
    Games,
    Match,
    Pair,
    pool_games,
    round_robin,
    shard_games,
)
from tangled.arena.ratings import Ratings, rate
from tangled.core import storage
from tangled.core.errors import require_count
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.versions import versions
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.env import Game
from tangled.game.notation import WINNERS, format_states
from tangled.studies.agents.contract import AgentSpec
from tangled.studies.context import BoardContext
from tangled.studies.plans import Demand, Step
from tangled.studies.referees import STORED_AS, Referee
from tangled.studies.results import Result

_GAME_COLUMNS = ["red", "blue", "game", "moves", "state", "red_vertex", "blue_vertex", "winner"]
_RESULTS = {1: "red_wins", -1: "blue_wins", 0: "draws"}


@dataclass(frozen=True)
class Tournament(Result):
    """What `tournament` returns."""

    kind = "tournament"

    matches: list[Match]
    ratings: Ratings
    referee: Adjudicator
    seed: int
    game: Game = field(repr=False)
    seatings: list[Games] = field(repr=False)
    _about: Record = field(repr=False)
    _approx: list[Games] | None = field(default=None, repr=False)  # as an approximation judges them

    def records(self) -> Iterator[Record]:
        """Every game, with its moves as players write them."""
        names, drawn = self.game.move_names(), self._about["referee"]["draws"] > 1
        for place, games in enumerate(self.seatings):
            states = format_states(self.game.colors(games.final_states))
            owners = self.game.owners(games.final_states).tolist()
            for number, actions in enumerate(games.actions.tolist()):
                moves, winner = " ".join(names[a] for a in actions), WINNERS[games.rewards[number]]
                row = games.first, games.second, number, moves, states[number], *owners[number]
                record: Record = dict(zip(_GAME_COLUMNS, (*row, winner), strict=True))
                if drawn:
                    record["referee_draw"] = int(games.referees[number])
                if self._approx:
                    record["approx_winner"] = WINNERS[self._approx[place].rewards[number]]
                yield record

    _games = records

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
            "board": self.game.board.to_json(),
            "rules": self.game.rules,
            "referee": self._about["referee"],
            "rewards": self._about["rewards"],
            "seed": self.seed,
            "versions": versions(),
        }


def pair_games(specs: Sequence[AgentSpec], games: int, fewer: int | None) -> dict[Pair, int]:
    """Twins play `games`, and so do other pairs unless they are given `fewer`."""
    return {
        (one.name, other.name): games if fewer is None or one.is_twin_of(other) else fewer
        for one, other in combinations(specs, 2)
    }


def games_step(
    context: BoardContext,
    referee: Referee | None,
    specs: Sequence[AgentSpec],
    games: int,
    fewer: int | None = None,
) -> Step:
    """A round robin. Games in lockstep share their calls."""
    counts, size = pair_games(specs, games, fewer), shard_games(context.unrewarded)

    def calls(own: list[int]) -> int:
        return sum(2 * math.ceil(n / 2 / size) for n in own)

    seatings = [part for n in counts.values() for part in (n - n // 2, n // 2)]
    demands = referee.demands(seatings, calls([*counts.values()])) if referee else []
    for spec in specs:
        if spec.judge:
            own, each_game = (
                [n for pair, n in counts.items() if spec.name in pair],
                spec.reward_calls,
            )
            demands.append(Demand(spec.judge, each_game * sum(own), each_game * calls(own)))
    each = "a pair" if fewer in (None, games) else f"between twins and {fewer:,} in other pairs"
    by, note = (f", refereed by {referee.name}", referee.note) if referee else ("", "")
    names = ", ".join(spec.name for spec in specs)
    return Step(f"Play {games:,} games {each}{by}: {names}", demands, note=note)


def check_counts(games: int, seed: int) -> None:
    require_count("games", games, most=MOST_GAMES)
    require_count("seed", seed, least=0)


class Unjudged(Game):
    """For games that are judged later, or not at all."""

    def reward(self, states: np.ndarray) -> np.ndarray:
        return np.zeros(len(states))


class RoundRobin:
    """Agents that are built and ready to play. Without a referee, only `unjudged` may be asked."""

    def __init__(
        self,
        context: BoardContext,
        referee: Referee | None,
        specs: list[AgentSpec],
        games: int,
        seed: int,
        fewer: int | None = None,
    ) -> None:
        self._context, self._referee, self._seed = context, referee, seed
        self._specs, self._games = specs, pair_games(specs, games, fewer)
        built = {spec.name: spec.build() for spec in specs}
        self._agents = {name: agent for name, (agent, _) in built.items()}
        # An agent's random stream comes from what it is, not from its name. Twins get their own.
        self._streams, twins = {}, Counter[str]()
        for name, (_, identity) in built.items():
            twins[digest(stream := context.stream(identity))] += 1
            self._streams[name] = digest(stream, twins[digest(stream)])
        self.identity = {
            "kind": "tournament",
            **context.identity,
            "referee": referee and referee.judge.identity,
            "agents": [{"name": name, **identity} for name, (_, identity) in built.items()],
            "games": games,
            "seed": seed,
        } | ({} if fewer is None else {"other_games": fewer})
        if referee and referee.seeds:
            self.identity[STORED_AS] = referee.identity

    def play_in(self, folder: Path, anchor: str | None = None) -> Tournament:
        """Keep the games in a folder of their own inside `folder`."""
        return self.play(anchor, folder / digest(self.identity), disposable=False)

    def play(self, anchor: str | None, folder: Path | None, disposable: bool) -> Tournament:
        context, referee = self._context, self._referee
        assert referee is not None
        if referee.seeds:  # all games first, so that each draw is asked only once
            game, home = context.unrewarded, None if disposable else folder
            played = self.unjudged(folder, disposable)
            played = referee.decide(game, played, context.free_workers, home)
        else:
            game = context.game(referee.judge)
            played = self._played(game, folder, disposable)
        matches, played = pool_games([*self._games], [played])
        ratings, cautions = rate(matches, anchor), referee.cautions(self._specs)
        ratings.warnings.extend(cautions)
        rewards = {spec.name: spec.judge.about() for spec in self._specs if spec.judge}
        about = {"referee": referee.about(), "rewards": rewards, "cautions": cautions}
        return Tournament(matches, ratings, referee.judge, self._seed, game, played, about)

    def unjudged(self, folder: Path | None, disposable: bool) -> list[Games]:
        game = Unjudged(self._context.board, None, self._context.rules)
        return self._played(game, folder, disposable)

    def _played(self, game: Game, folder: Path | None, disposable: bool) -> list[Games]:
        return round_robin(
            game,
            self._agents,
            self._games,
            seed=self._seed,
            streams=self._streams,
            workers=self._context.workers,
            folder=folder,
            disposable=disposable,
            label="Tournament",
        )[1]


def write_tables(folder: Path, result: Tournament) -> None:
    write_matches(folder / "matches.csv", result.matches)
    ratings = [
        row | {"referee": result.referee.name} for row in result.ratings.to_json()["ratings"]
    ]
    storage.write_csv(folder / "ratings.csv", ratings, list(ratings[0]))
    storage.write_csv(folder / "games.csv", result.records(), [*next(result.records())])
