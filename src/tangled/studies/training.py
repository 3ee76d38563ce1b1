"""Training a network to play Tangled."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tangled.agents.board_context import BoardContext
from tangled.agents.context import checked_compute
from tangled.agents.stored_networks import StoredNetwork, find_network
from tangled.core.errors import TangledError, require_count
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.formats.board_files import BoardLike
from tangled.io.paths import user_path
from tangled.learn.settings import ANY_BOARD, USERS, read_settings
from tangled.store.runs import Recorded
from tangled.studies.plans import Plan, study
from tangled.trials.training import Training, train_in
from tangled.trials.training_plans import TrainingOptions, plan_training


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
        preset: `default`, `invariant`, `graph`, `plain` or `paper`. By default it is
            the first, `graph` for several boards, or that of `start`.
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
    contexts = [BoardContext(each, rules, compute, module=network) for each in (board, *others)]
    require_count("seed", seed, least=0)
    if len({context.board for context in contexts}) < len(contexts):
        raise TangledError("a board is given twice: keep one")
    rewards = [context.reward(adjudicator) for context in contexts]
    source = None if start is None else _source(start, folder, contexts)
    changes = read_settings(settings)
    if source:
        preset, changes = _like_source(source, preset, changes)
    elif preset is None:
        preset = "graph" if contexts[1:] else "default"
    options = TrainingOptions(
        preset, iterations, minutes, adjudications, games, draw_reward, changes
    )
    chosen = plan_training(
        contexts, rewards, options, Recorded(folder, Training.kind).settings.get("settings")
    )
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
        context.require_fit(source)
    return source


def _like_source(source: StoredNetwork, preset: str | None, changes: Record) -> tuple[str, Record]:
    """The preset, and the changes to it, for a run that starts from `source`."""
    if preset is not None:
        return preset, changes
    sizes = "width", "blocks", "pair_width", "pair_blocks", "pair_edges"
    shape = {name: getattr(source.model, name) for name in sizes}
    return source.preset, shape | (
        {} if source.kind == USERS else {"network": source.kind}
    ) | changes
