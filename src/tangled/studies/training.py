"""Training a network to play Tangled."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from tangled.core.errors import TangledError, require_count
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.storage import LATEST_EDITION, stored_run, write_csv
from tangled.core.workers import Compute, Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike, is_built_in
from tangled.game.board import boards
from tangled.game.formats.board_files import BoardLike
from tangled.learn import presets
from tangled.learn.settings import ANY_BOARD, USERS, read_settings
from tangled.studies.agents.greedy import GreedyAgent
from tangled.studies.agents.stored_networks import StoredNetwork, find_network
from tangled.studies.context import BoardContext, checked_compute
from tangled.studies.plans import Plan, study
from tangled.studies.results import Result
from tangled.studies.training_plans import TrainingOptions, TrainingPlan, is_large, plan_training


@dataclass(frozen=True)
class Training(Result):
    """What `train` returns."""

    kind = "training"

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


@study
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
    network: Any = None,
    settings: Mapping[str, Any] | Iterable[str] | None = None,
    rules: str = "fixed",
    draw_reward: float = 0.0,
    seed: int = 0,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Training]:
    """Train a network by self-play, until the run reaches one of its limits.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        out: The run's folder. The same call again goes on there.
        adjudicator: The reward that it learns from.
        other_boards: Further boards, which share the one network.
        start: The folder of a network whose weights it begins with.
        iterations: Train until a run has this many in all. By default, the preset decides.
        minutes: Train for this long in all, in place of `iterations`.
        adjudications: Never ask a network's reward about more states than this.
        games: The self-play games in each iteration.
        preset: `default`, `invariant`, `graph`, `plain` or `paper`. By default it is the first,
            `graph` for several boards, or that of `start`.
        network: Your own torch module, its class, or `module:object`, in place of the preset's.
        settings: Changes to the preset by name, such as `{"width": 64}`.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        draw_reward: The value target of a draw in training.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `folder`, which `AZ[100,FOLDER]` plays from, and `history`, with a record for each
        iteration.

    Example:
        >>> run = tangled.train("k3", "runs/k3", "ground", iterations=2, games=16)
        >>> len(run.history)
        2
    """
    others = [other_boards] if isinstance(other_boards, str | Path) else other_boards
    folder, compute = user_path(out), checked_compute(workers, device)
    contexts = [
        BoardContext(each, rules, compute, folder=folder, module=network)
        for each in (board, *others)
    ]
    require_count("seed", seed, least=0)
    if len({context.board for context in contexts}) < len(contexts):
        raise TangledError("a board is given twice: keep one")
    rewards = [context.adjudicator(adjudicator) for context in contexts]
    source = None if start is None else _source(start, folder, contexts)
    changes = read_settings(settings)
    if source:
        preset, changes = _like_source(source, contexts, preset, changes)
    elif preset is None:
        preset = "graph" if contexts[1:] else "default"
    options = TrainingOptions(
        preset, iterations, minutes, adjudications, games, draw_reward, changes
    )
    chosen = plan_training(contexts, rewards, options, stored_run(folder).get("settings"))
    if contexts[1:] and chosen.settings.model.network not in ANY_BOARD:
        raise TangledError(f"the {chosen.preset} network fits one board only: use --preset graph")
    if source:
        source.require_shape(chosen.settings)
        chosen = replace(chosen, start=source.weights)
    work = partial(train_in, folder, contexts, rewards, chosen, seed)
    return Plan([chosen.step(contexts, rewards)], work)


def _source(start: str | Path, out: Path, contexts: list[BoardContext]) -> StoredNetwork:
    source = find_network(contexts[0], str(start))
    if source.folder.resolve() == out.resolve():
        raise TangledError(f"{out} cannot start from itself: to go on there, leave out --start")
    for context in contexts:
        source.require_fit(context)
    return source


def _like_source(
    source: StoredNetwork, contexts: list[BoardContext], preset: str | None, changes: Record
) -> tuple[str, Record]:
    """The preset, and the changes to it, for a run that starts from `source`."""
    name = source.preset if preset is None else preset
    if (
        source.kind != USERS
        and source.kind != presets.preset(name, is_large(contexts)).model.network
    ):
        contexts[0].edition = 1  # whose default on a large board was another kind of network
    shape = {key: source.record["architecture"][key] for key in ("width", "blocks")}
    return name, (shape if preset is None else {}) | changes


def train_in(
    folder: Path,
    contexts: Sequence[BoardContext],
    rewards: Sequence[Adjudicator],
    chosen: TrainingPlan,
    seed: int,
    referee: Adjudicator | None = None,
) -> Training:
    """Each context has its own reward. A `referee` on the first adds a learning curve."""
    from tangled.learn import training
    from tangled.views import figures

    context, reward, pairs = contexts[0], rewards[0], list(zip(contexts, rewards, strict=True))
    games = [each.game(own) for each, own in pairs]
    task, *others = (each.identity | {"reward": own.identity} for each, own in pairs)
    task |= {"others": others} if others else {}
    history = training.train(
        games,
        folder,
        training.TrainingRun(task, chosen.settings, chosen.budget, seed, chosen.start),
        compute=Compute(context.workers, context.device),
        referee=context.game(referee) if referee else None,
        baseline=("greedy", [GreedyAgent(each.unrewarded) for each in contexts]),
        label=f"Training on {reward.name}",
        command=_command(contexts, reward, chosen, seed),
    )
    columns = list(dict.fromkeys(key for row in history for key in row))
    write_csv(folder / "curves.csv", history, columns)
    figure = figures.learning_curves({reward.name: [history]}, referee.name if referee else None)
    figures.save(figure, folder / "curves.png")
    return Training(folder, reward, history, rewards[1:])


def _command(
    contexts: Sequence[BoardContext], reward: Adjudicator, chosen: TrainingPlan, seed: int
) -> Callable[[int], str] | None:
    """The command for a number of iterations, if names alone can say all that the run rests on."""
    names = {board: board.name for board in boards()}
    if (
        any(context.board not in names for context in contexts)
        or not is_built_in(reward.identity["name"])
        or any(f"{path}=" in reward.name for path in ("schedule", "file"))
        or chosen.start
        or chosen.settings.model.module is not None
        or contexts[0].edition < LATEST_EDITION
        or chosen.budget.adjudications
    ):
        return None
    options = {
        "with": reward.name,
        "preset": chosen.preset,
        "games": chosen.settings.self_play.games,
    }
    options |= {
        "rules": contexts[0].rules,
        "draw-reward": chosen.settings.targets.draw_reward,
        "seed": seed,
    }
    words = ["tangled", "train", *(names[context.board] for context in contexts), "--out", "DIR"]
    words += [word for key, value in options.items() for word in (f"--{key}", str(value))]
    words += [word for pair in chosen.changes.items() for word in ("--set", "{}={}".format(*pair))]
    return lambda iterations: shlex.join([*words, "--iterations", str(iterations)])
