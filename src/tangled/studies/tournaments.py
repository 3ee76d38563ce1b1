"""Tournaments of named agents, their records on disk, and ratings from a file."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

from tangled.arena.match_files import read_matches, write_matches
from tangled.arena.matches import MOST_GAMES, Games, Match, Pair, round_robin, shard_games
from tangled.arena.ratings import Ratings, find_player, rate
from tangled.core import cache, storage
from tangled.core.errors import require_count
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.env import Game
from tangled.game.formats.board_files import BoardLike
from tangled.game.notation import WINNERS, format_states
from tangled.studies.agents.agent_specs import parse_agents
from tangled.studies.agents.contract import AgentSpec
from tangled.studies.context import BoardContext, checked_compute
from tangled.studies.plans import Demand, Plan, Step, study

_GAME_COLUMNS = ["red", "blue", "game", "moves", "state", "red_vertex", "blue_vertex", "winner"]


@dataclass(frozen=True)
class Tournament:
    """What `tournament` returns."""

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


@study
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
) -> Plan[Tournament]:
    """Play a round robin, and rate the agents.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        agents: Two or more specs or agents of your own, or a mapping of names to them.
        games: How many games each pair plays, half in each seat.
        referee: The adjudicator that decides every game.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        anchor: The player whose rating is 1000. By default, the first.
        out: A folder that keeps the results and every game.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `matches` (each with `wins`, `losses` and `draws`), `ratings` as from `elo`, and
        `records()`, which yields every game.

    Example:
        >>> (match,) = tangled.tournament("k3", ["Perfect[SE]", "Random"], games=20).matches
        >>> match.games, match.losses
        (20, 0)
    """
    folder = None if out is None else user_path(out)
    context = BoardContext(board, rules, checked_compute(workers, device), folder=folder)
    check_counts(games, seed)
    judge, specs = context.adjudicator(referee), parse_agents(context, agents)
    if anchor is not None:
        find_player(anchor, [spec.name for spec in specs])

    def run() -> Tournament:
        games_to_play = RoundRobin(context, judge, specs, games, seed)
        if folder is None:
            with cache.unfinished_work(games_to_play.identity) as spare:
                return games_to_play.play(anchor, spare, disposable=True)
        with storage.run_folder(folder, games_to_play.identity):
            result = games_to_play.play(anchor, folder / "games", disposable=False)
            write_tables(folder, result)
            storage.write_results(folder, result.to_json())
        return result

    return Plan([games_step(context, judge, specs, games)], run)


def pair_games(specs: Sequence[AgentSpec], games: int, fewer: int | None) -> dict[Pair, int]:
    """Twins play `games`, and so do other pairs unless they are given `fewer`."""
    return {
        (one.name, other.name): games if fewer is None or one.is_twin_of(other) else fewer
        for one, other in combinations(specs, 2)
    }


def games_step(
    context: BoardContext,
    referee: Adjudicator,
    specs: Sequence[AgentSpec],
    games: int,
    fewer: int | None = None,
) -> Step:
    """A round robin. Games in lockstep share their calls."""
    counts, size = pair_games(specs, games, fewer), shard_games(context.unrewarded)

    def demand(judge: Adjudicator, own: list[int], calls: float) -> Demand:
        return Demand(
            judge, calls * sum(own), calls * sum(2 * math.ceil(n / 2 / size) for n in own)
        )

    demands = [demand(referee, [*counts.values()], 1)]
    demands += [
        demand(
            spec.judge, [n for pair, n in counts.items() if spec.name in pair], spec.reward_calls
        )
        for spec in specs
        if spec.judge
    ]
    each = "a pair" if fewer in (None, games) else f"between twins and {fewer:,} in other pairs"
    names = ", ".join(spec.name for spec in specs)
    return Step(f"Play {games:,} games {each}, refereed by {referee.name}: {names}", demands)


def check_counts(games: int, seed: int) -> None:
    require_count("games", games, most=MOST_GAMES)
    require_count("seed", seed, least=0)


class RoundRobin:
    """Agents that are built and ready to play."""

    def __init__(
        self,
        context: BoardContext,
        referee: Adjudicator,
        specs: list[AgentSpec],
        games: int,
        seed: int,
        fewer: int | None = None,
    ) -> None:
        self._context, self._referee, self._seed = context, referee, seed
        self._games = pair_games(specs, games, fewer)
        built = {spec.name: spec.build() for spec in specs}
        self._agents = {name: agent for name, (agent, _) in built.items()}
        # An agent's random stream comes from what it is, not from its name. Twins get their own.
        self._streams, twins = {}, Counter[str]()
        for name, (_, identity) in built.items():
            twins[digest(identity)] += 1
            self._streams[name] = digest(identity, twins[digest(identity)])
        self.identity = {
            "kind": "tournament",
            **context.identity,
            "referee": referee.identity,
            "agents": [{"name": name, **identity} for name, (_, identity) in built.items()],
            "games": games,
            "seed": seed,
        } | ({} if fewer is None else {"other_games": fewer})

    def play_in(self, folder: Path, anchor: str | None = None) -> Tournament:
        """Keep the games in a folder of their own inside `folder`."""
        return self.play(anchor, folder / digest(self.identity), disposable=False)

    def play(self, anchor: str | None, folder: Path, disposable: bool) -> Tournament:
        game = self._context.game(self._referee)
        matches, played = round_robin(
            game,
            self._agents,
            self._games,
            seed=self._seed,
            streams=self._streams,
            workers=self._context.workers,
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
    """Rate players from the results of their matches.

    Args:
        matches: A CSV file, or rows of (player, opponent, wins, losses, draws).
        anchor: The player whose rating is 1000. By default, the first.
        method: `mle` for the Bradley-Terry fit, or `paper` for the paper's Appendix A.
        seed: Of the simulated tournaments that the paper's method averages.

    Returns:
        Ratings. `ratings[name]` and `gap(name, other)` each give `(elo, low, high)`, with a 95%
        interval. It also has `players` and `warnings`.

    Example:
        >>> round(tangled.elo([("Ada", "Bo", 30, 10, 0)])["Bo"].elo)
        809
    """
    if isinstance(matches, str | os.PathLike):
        matches = read_matches(Path(matches))
    rows = [row if isinstance(row, Match) else Match(*row) for row in matches]
    return rate(rows, anchor, method, seed)
