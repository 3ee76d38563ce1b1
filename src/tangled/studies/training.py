"""Training a network to play Tangled."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.storage import Arrays, write_csv
from tangled.core.workers import Workers
from tangled.game.adjudicator import Adjudicator
from tangled.game.adjudicator_specs import AdjudicatorLike, is_built_in
from tangled.game.board import boards
from tangled.game.board_files import BoardLike
from tangled.learn import presets
from tangled.learn.budget import Budget
from tangled.learn.presets import Settings
from tangled.physics.symmetry import MOST_EDGES
from tangled.studies import costs
from tangled.studies.trained import Trained, find_network
from tangled.studies.venue import Venue

_MOST_GAMES = 10**6


@dataclass(frozen=True)
class Training:
    folder: Path
    adjudicator: Adjudicator
    history: list[Record] = field(repr=False)  # one record an iteration
    _others: Sequence[Adjudicator] = field(default=(), repr=False)

    def to_json(self) -> Record:
        totals = {key: sum(row[key] for row in self.history) for key in ("games", "adjudications")}
        return {
            "iterations": len(self.history),
            **totals,
            "minutes": sum(row["seconds"] for row in self.history) / 60,
            "board": self.adjudicator.board.to_json(),
            "other_boards": [other.board.to_json() for other in self._others],
            "adjudicator": self.adjudicator.about(),
            "history": self.history,
        }


@dataclass(frozen=True)
class Plan:
    preset: str
    settings: Settings
    budget: Budget
    start: Arrays | None = None

    @property
    def identity(self) -> Record:
        limits = {"iterations": self.budget.iterations, "minutes": self.budget.minutes}
        if self.budget.adjudications:
            limits["adjudications"] = self.budget.adjudications
        return self.settings.recipe() | limits


def train(
    board: BoardLike,
    out: str | Path,
    adjudicator: AdjudicatorLike = "schrodinger",
    *,
    other_boards: Iterable[BoardLike] = (),
    start: str | Path | None = None,
    iterations: int | None = None,
    minutes: float | None = None,
    adjudications: int | None = None,
    games: int | None = None,
    preset: str | None = None,
    rules: str = "fixed",
    draw_reward: float = 0.0,
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
) -> Training:
    """Train in the folder `out`, or go on there, until the run reaches one of its limits."""
    others = [other_boards] if isinstance(other_boards, str | Path) else other_boards
    venues = [Venue(each, rules, workers, device) for each in (board, *others)]
    require_count("seed", seed, least=0)
    if len({venue.board for venue in venues}) < len(venues):
        raise TangledError("a board is given twice: keep one")
    rewards = [venue.adjudicator(adjudicator) for venue in venues]
    source = None if start is None else _source(start, user_path(out), venues)
    if preset is None:
        preset = source.preset if source else "graph" if venues[1:] else "default"
    chosen = plan(venues, rewards, preset, draw_reward, iterations, minutes, adjudications, games)
    if venues[1:] and chosen.settings.network != "graph":
        raise TangledError(f"the {chosen.preset} network fits one board only: use --preset graph")
    if source:
        source.require_shape(chosen.settings)
        chosen = replace(chosen, start=source.weights)
    share = replace(chosen.settings, games=chosen.settings.games // len(venues))
    costs.stop_if_dry(
        *(
            costs.of_training(venue.unrewarded, reward, None, share, chosen.budget)
            for venue, reward in zip(venues, rewards, strict=True)
        )
    )
    return train_in(user_path(out), venues, rewards, chosen, seed)


def _source(start: str | Path, out: Path, venues: list[Venue]) -> Trained:
    source = find_network(venues[0], str(start))
    if source.folder.resolve() == out.resolve():
        raise TangledError(f"{out} cannot start from itself: to go on there, leave out --start")
    for venue in venues:
        source.require_fit(venue)
    return source


def plan(
    venues: Sequence[Venue],
    rewards: Sequence[Adjudicator],
    preset: str,
    draw_reward: float = 0.0,
    iterations: int | None = None,
    minutes: float | None = None,
    adjudications: int | None = None,
    games: int | None = None,
) -> Plan:
    costly = any(len(venue.board.edges) > MOST_EDGES for venue in venues)
    slow = any(reward.shard_size == 1 for reward in rewards)  # one state is a worker's whole job
    settings = presets.preset(preset, costly, slow)
    require_number("draw_reward", draw_reward)
    if draw_reward >= 1:
        raise TangledError(f"draw_reward must be below a win's 1, not {draw_reward}")
    games = max(settings.games, len(venues)) if games is None else games
    require_count("games", games, least=len(venues), most=_MOST_GAMES)
    if iterations is None and minutes is None and adjudications is None:
        iterations = settings.iterations
    settings = replace(settings, games=games, draw_reward=float(draw_reward))
    budget = Budget(iterations, minutes, adjudications)
    budget.require_room(settings, [venue.unrewarded for venue in venues])
    return Plan(preset.strip().lower(), settings, budget)


def train_in(
    folder: Path,
    venues: Sequence[Venue],
    rewards: Sequence[Adjudicator],
    chosen: Plan,
    seed: int,
    referee: Adjudicator | None = None,
) -> Training:
    """Each venue has its own reward. A `referee` on the first adds a learning curve."""
    from tangled.learn import training
    from tangled.views import figures

    venue, reward, pairs = venues[0], rewards[0], list(zip(venues, rewards, strict=True))
    games = [each.game(own) for each, own in pairs]
    task, *others = (each.identity | {"reward": own.identity} for each, own in pairs)
    history = training.train(
        games,
        folder,
        task | ({"others": others} if others else {}),
        chosen.settings,
        chosen.budget,
        start=chosen.start,
        seed=seed,
        referee=venue.game(referee) if referee else None,
        workers=venue.workers,
        device=venue.device,
        label=f"Training on {reward.name}",
        command=_command(venues, reward, chosen, seed),
    )
    columns = list(dict.fromkeys(key for row in history for key in row))
    write_csv(folder / "curves.csv", history, columns)
    figure = figures.learning_curves({reward.name: [history]}, referee.name if referee else None)
    figures.save(figure, folder / "curves.png")
    return Training(folder, reward, history, rewards[1:])


def _command(
    venues: Sequence[Venue], reward: Adjudicator, chosen: Plan, seed: int
) -> Callable[[int], str] | None:
    """The command for a number of iterations, if names alone can say all that the run rests on."""
    names = {board: board.name for board in boards()}
    if (
        any(venue.board not in names for venue in venues)
        or not is_built_in(reward.identity["name"])
        or "schedule=" in reward.name
        or chosen.start
        or chosen.budget.adjudications
    ):
        return None
    options = {"with": reward.name, "preset": chosen.preset, "games": chosen.settings.games}
    options |= {"rules": venues[0].rules, "draw-reward": chosen.settings.draw_reward, "seed": seed}
    words = ["tangled", "train", *(names[venue.board] for venue in venues), "--out", "DIR"]
    words += [word for key, value in options.items() for word in (f"--{key}", str(value))]
    return lambda iterations: shlex.join([*words, "--iterations", str(iterations)])
