"""Tournaments of named agents, their records on disk, and ratings from a file."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tangled.arena.match_files import read_matches, write_matches
from tangled.arena.matches import MOST_GAMES, Games, Match, round_robin
from tangled.arena.ratings import Ratings, find_player, rate
from tangled.core import cache, storage
from tangled.core.errors import require_count
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.workers import Workers
from tangled.game.adjudicator import Adjudicator
from tangled.game.adjudicator_specs import AdjudicatorLike
from tangled.game.board_files import BoardLike
from tangled.game.notation import WINNERS, format_states
from tangled.game.rules import Game
from tangled.studies import costs
from tangled.studies.entrants import Entrant, enter
from tangled.studies.venue import Venue

_GAME_COLUMNS = ["red", "blue", "game", "moves", "state", "red_vertex", "blue_vertex", "winner"]


@dataclass(frozen=True)
class Tournament:
    matches: list[Match]
    ratings: Ratings
    referee: Adjudicator
    seed: int
    game: Game = field(repr=False)
    seatings: list[Games] = field(repr=False)

    def records(self) -> Iterator[Record]:
        """Every game, with its moves as players write them."""
        names = self.game.move_names()
        for games in self.seatings:
            states = format_states(self.game.colors(games.final_states))
            owners = self.game.owners(games.final_states).tolist()
            for number, actions in enumerate(games.actions.tolist()):
                moves, winner = " ".join(names[a] for a in actions), WINNERS[games.rewards[number]]
                row = games.first, games.second, number, moves, states[number], *owners[number]
                yield dict(zip(_GAME_COLUMNS, (*row, winner), strict=True))

    def to_json(self) -> Record:
        return {
            "matches": [match.to_json() for match in self.matches],
            **self.ratings.to_json(),
            "board": self.game.board.to_json(),
            "rules": self.game.rules,
            "referee": self.referee.about(),
            "seed": self.seed,
        }


def tournament(
    board: BoardLike,
    agents: Iterable[Any] | Mapping[str, Any],
    *,
    games: int = 1000,
    referee: AdjudicatorLike = "schrodinger",
    rules: str = "fixed",
    anchor: str | None = None,
    out: str | Path | None = None,
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
) -> Tournament:
    """A round robin with `games` games a pair. The folder `out` keeps results and games."""
    venue = Venue(board, rules, workers, device)
    check_counts(games, seed)
    judge, entrants = venue.adjudicator(referee), enter(venue, agents, {})
    if anchor is not None:
        find_player(anchor, [entrant.name for entrant in entrants])
    costs.stop_if_dry(costs.of_games(venue.unrewarded, judge, entrants, games))
    lineup = Lineup(venue, judge, entrants, games, seed)
    if out is None:
        with cache.unfinished_work(lineup.identity) as folder:
            return lineup.play(anchor, folder, disposable=True)
    folder = user_path(out)
    with storage.run_folder(folder, lineup.identity):
        result = lineup.play(anchor, folder / "games", disposable=False)
        write_tables(folder, result)
        storage.write_json(folder / "results.json", storage.stamped("results", result.to_json()))
    return result


def check_counts(games: int, seed: int) -> None:
    require_count("games", games, most=MOST_GAMES)
    require_count("seed", seed, least=0)


class Lineup:
    """Agents that are built and ready to play."""

    def __init__(
        self, venue: Venue, referee: Adjudicator, entrants: list[Entrant], games: int, seed: int
    ) -> None:
        self._venue, self._referee, self._games, self._seed = venue, referee, games, seed
        built = {entrant.name: entrant.build() for entrant in entrants}
        self._agents = {name: agent for name, (agent, _) in built.items()}
        # An agent's random stream comes from what it is, not from its name. Twins get their own.
        self._streams, twins = {}, Counter[str]()
        for name, (_, identity) in built.items():
            twins[digest(identity)] += 1
            self._streams[name] = digest(identity, twins[digest(identity)])
        self.identity = {
            "kind": "tournament",
            **venue.identity,
            "referee": referee.identity,
            "agents": [{"name": name, **identity} for name, (_, identity) in built.items()],
            "games": games,
            "seed": seed,
        }

    def play_in(self, folder: Path, anchor: str | None = None) -> Tournament:
        """Keep the games in a folder of their own inside `folder`."""
        return self.play(anchor, folder / digest(self.identity), disposable=False)

    def play(self, anchor: str | None, folder: Path, disposable: bool) -> Tournament:
        game = self._venue.game(self._referee)
        matches, played = round_robin(
            game,
            self._agents,
            self._games,
            seed=self._seed,
            streams=self._streams,
            workers=self._venue.workers,
            folder=folder,
            disposable=disposable,
            label="Tournament",
        )
        return Tournament(matches, rate(matches, anchor), self._referee, self._seed, game, played)


def write_tables(folder: Path, result: Tournament) -> None:
    write_matches(folder / "matches.csv", result.matches)
    ratings = [
        row | {"referee": result.referee.name} for row in result.ratings.to_json()["ratings"]
    ]
    storage.write_csv(folder / "ratings.csv", ratings, list(ratings[0]))
    storage.write_csv(folder / "games.csv", result.records(), _GAME_COLUMNS)


def elo(
    matches: str | os.PathLike | Iterable[Any],
    *,
    anchor: str | None = None,
    method: str = "mle",
    seed: int = 0,
) -> Ratings:
    """Ratings from a CSV file, or from rows of (player, opponent, wins, losses, draws)."""
    if isinstance(matches, str | os.PathLike):
        matches = read_matches(Path(matches))
    rows = [row if isinstance(row, Match) else Match(*row) for row in matches]
    return rate(rows, anchor, method, seed)
