"""Tournaments of named agents, and ratings from a file."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tangled.agents.context import Context, checked_compute
from tangled.agents.own_context import context_for
from tangled.agents.specs import parse_agents
from tangled.arena.match_files import read_matches
from tangled.arena.matches import Match
from tangled.arena.ratings import Ratings, find_player, rate
from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.own_game import is_own_game
from tangled.io.paths import user_path
from tangled.store import cache
from tangled.store.runs import Recorded, run_folder
from tangled.studies.plans import Plan, study
from tangled.trials.referees import STORED_AS, Referee, choose_referee
from tangled.trials.round_robins import (
    RoundRobin,
    Share,
    Tournament,
    check_counts,
    games_step,
)


@study
def tournament(
    board: Any,
    agents: Iterable[Any] | Mapping[str, Any],
    *,
    games: int = 1000,
    referee: AdjudicatorLike | None = None,
    referee_draws: int | None = None,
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
            Or a `TwoPlayerGame` of your own, whose `referee` is then one of its rewards.
        agents: Two or more specs or agents of your own, or a mapping of names to them.
        games: How many games each pair plays, half in each seat.
        referee: The adjudicator that decides every game. By default `schrodinger`, or for a game of
            your own the function `truth` of its module.
        referee_draws: How many independent draws of a sampled referee share the games. By default
            16 for a chip, `noisy` or a dimod sampler whose seed is not named, and else 1.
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
    context = context_for(board, rules, checked_compute(workers, device))
    check_counts(games, seed)
    recorded = Recorded(folder, Tournament.kind)
    if referee is None:
        referee = "truth" if is_own_game(board) else "schrodinger"
    judge = _referee(context, referee, referee_draws, seed, recorded)
    specs = parse_agents(context, agents)
    if anchor is not None:
        find_player(anchor, [spec.name for spec in specs])

    def run() -> Tournament:
        games_to_play = RoundRobin(context, judge, specs, Share(games), seed)
        if folder is None:
            with cache.unfinished_work(games_to_play.identity) as spare:
                return games_to_play.play(anchor, spare, disposable=True)
        _require_same_networks(folder, recorded, games_to_play.identity)
        with run_folder(folder, games_to_play.identity | {STORED_AS: judge.identity}):
            result = games_to_play.play(anchor, folder / "games", disposable=False)
            result.save(folder)
        return result

    return Plan([games_step(context, judge, specs, Share(games))], run)


def _require_same_networks(folder: Path, recorded: Recorded, identity: Record) -> None:
    for then, now in zip(recorded.settings.get("agents", []), identity["agents"], strict=False):
        if then["name"] == now["name"] and then.get("weights") != now.get("weights"):
            raise TangledError(
                f"the run in {folder} cannot go on, since the network that played as {now['name']} "
                "has been replaced: it keeps all that it has, so choose another folder"
            )


def _referee(
    context: Context, source: Any, draws: int | None, seed: int, recorded: Recorded
) -> Referee:
    """Here it is also the truth. A named seed, or a program such as `sa`, means one function."""
    judge = context.reward(source)
    one_seed = isinstance(source, str) and re.search(r"\bseed\s*=", source, re.I)
    as_named = one_seed or not judge.capabilities.like_a_chip
    return choose_referee(context, judge, judge if as_named else None, draws, seed, recorded)


@names_wrong_types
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
    return rate([*map(_match, matches)], anchor, method, seed)


def _match(row: Any) -> Match:
    if isinstance(row, Match):
        return row
    cells = [*row] if isinstance(row, Iterable) else []
    if len(cells) not in (5, 6) or not all(isinstance(name, str) for name in cells[:2]):
        raise TangledError(f"a match is (player, opponent, wins, losses, draws), not {row!r}")
    return Match(*cells)
