"""The flaws of the chip that gave some scores."""

import math
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core.arrays import fingerprint, joined
from tangled.core.errors import TangledError, require_count, unknown
from tangled.core.records import Record
from tangled.core.seeding import seed_from
from tangled.core.versions import versions
from tangled.core.workers import Workers, require_workers
from tangled.game.adjudicators.specs import make_adjudicator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.formats.score_files import MeasuredScores, read_scores
from tangled.game.judging import judge_resumably
from tangled.game.notation import COUPLINGS, format_states
from tangled.io import spec
from tangled.io.paths import user_path
from tangled.physics.exact.noisy import FLAWS
from tangled.physics.symmetry import MOST_TABLED_EDGES, symmetry_classes
from tangled.store import cache
from tangled.store.results import Figures, Headline, PlainResult
from tangled.store.runs import run_folder
from tangled.studies.calibration.fitting import fit
from tangled.studies.calibration.predictions import FIRST_DRAWS, Grid, predict, seconds_per_draw
from tangled.studies.plans import Plan, study
from tangled.trials.steps import Step

_MOST_CLASSES, _MOST_ROWS_A_CLASS, _MOST_ROWS_LOOKED_AT = 300, 8, 20_000
_USUAL_SECONDS, _MOST_USUAL_DRAWS = 300, 512  # on one core
_UNSETTLED_SHARE = 0.25  # of problems: about so many need more than the first draws
_FEW_CLASSES = 20


@dataclass(frozen=True)
class Calibration(PlainResult):
    """What `calibrate` returns."""

    kind = "calibration"
    measure = "fitted flaw"
    saved_tables = ("points",)

    spec: str
    parameters: dict[str, Record]
    rms: dict[str, float]
    confounded: list[tuple[str, str]]
    warnings: list[str]
    points: list[Record] = field(repr=False)

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        return [Headline(k, x["value"], x["low"], x["high"]) for k, x in data["parameters"].items()]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.calibration import calibration_figure

        return {"calibration": calibration_figure(data)}


@dataclass(frozen=True)
class _Data:
    """The N rows that are fitted, board after board."""

    states: dict[Board, np.ndarray]
    scores: np.ndarray  # [N]
    errors: np.ndarray  # [N]
    classes: np.ndarray  # [N]: a number for each symmetry class, over all boards
    seconds_per_draw: float  # at one node


@study
def calibrate(
    board: BoardLike | None,
    file: str | Path | None = None,
    *,
    flaws: str | Iterable[str] = FLAWS,
    out: str | Path | None = None,
    draws: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> Plan[Calibration]:
    """Fit the flaws of `noisy` to measured scores.

    Args:
        board: The board of the scores. Leave it out if the file has a column named `board`.
        file: The scores, as `measured` reads them.
        flaws: Those to fit, of `coupling_sd`, `field_sd` and `energy_scale`. Others are absent.
        out: A folder for the plot, the results and the simulations. The same call goes on there.
        draws: Of the errors, for each state at each simulated setting: a multiple of 8. By default
            from 64 to 512, to take about five minutes on one core.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work, or a `Cluster`.

    Returns:
        `spec` (the adjudicator to use), `parameters` (each with `value`, `low` and `high`), `rms`
        (the errors of the `ideal` anneal, of the `fitted` one, and of fits on `held_out` states),
        `confounded` (the pairs that the data cannot tell apart), `warnings` and `points`.

    Example:
        >>> board = tangled.load_board("k3", anneal_ns=5)
        >>> tangled.table(board, "noisy:energy_scale=0.7").export("k3.csv")
        >>> scale = tangled.calibrate(board, "k3.csv", draws=8).parameters["energy_scale"]
        >>> scale["low"] <= 0.7 <= scale["high"]
        True
    """
    source: Any = board if file is None else file
    if not isinstance(source, str | Path):
        raise TangledError("there is nothing to fit: name a file of scores")
    require_count("seed", seed, least=0)
    require_workers(workers)
    found = read_scores(source, None if file is None or board is None else load_board(board))
    for each in found:
        make_adjudicator(each.board, "noisy").check()
    data, rows = _chosen(found, seed), sum(len(each.scores) for each in found)
    if not data.classes.any():
        raise TangledError(f"the states in {source} are all one problem, by symmetry: add others")
    grid = Grid(max(each.anneal_ns for each in data.states), _named_flaws(flaws))
    nodes = math.prod(grid.nodes)
    seconds = nodes * data.seconds_per_draw
    if draws is None:
        affordable = (_USUAL_SECONDS / seconds - FIRST_DRAWS) / _UNSETTLED_SHARE
        draws = int(np.clip(affordable, 4 * FIRST_DRAWS, _MOST_USUAL_DRAWS)) // 8 * 8
    require_count("draws", draws, least=8, most=4096)
    if draws % 8:
        raise TangledError(f"draws must be a multiple of 8, not {draws}")
    seconds *= FIRST_DRAWS + _UNSETTLED_SHARE * draws
    text = (
        f"Simulate {data.classes.max() + 1:,} problems at {nodes} settings of noisy, with "
        f"up to {draws:,} draws each"
    )
    note = f"The fit uses {len(data.scores):,} of the {rows:,} scores, chosen at random."
    steps = [
        Step(text, note=note * (len(data.scores) < rows), seconds=seconds),
        Step("Fit the flaws"),
    ]
    folder = None if out is None else user_path(out)
    return Plan(steps, partial(_calibrate, grid, data, draws, seed, workers, folder))


def _named_flaws(flaws: str | Iterable[str]) -> tuple[str, ...]:
    names = [*map(spec.parameter_key, flaws.split(",") if isinstance(flaws, str) else flaws)]
    for name in names or [""]:
        if name not in FLAWS:
            raise unknown("flaw", name, FLAWS)
    return tuple(name for name in FLAWS if name in names)


def _chosen(found: list[MeasuredScores], seed: int) -> _Data:
    """More states of one class add little, and more classes only take longer."""
    generator, states, parts = np.random.default_rng(seed_from("calibrate", seed)), {}, []
    count, seconds = 0, 0.0
    for each in found:
        size = len(each.scores)
        rows = generator.choice(size, min(size, _MOST_ROWS_LOOKED_AT), replace=False)
        labels = _classes(each.board, each.states(rows))
        kept = generator.permutation(np.unique(labels))[: max(1, _MOST_CLASSES // len(found))]
        rows = np.sort(np.concatenate([rows[labels == k][:_MOST_ROWS_A_CLASS] for k in kept]))
        states[each.board] = each.states(rows)
        classes = count + _classes(each.board, states[each.board])
        parts.append({"scores": each.scores[rows], "errors": each.errors[rows], "classes": classes})
        count, seconds = count + len(kept), seconds + len(kept) * seconds_per_draw(each.board)
    return _Data(states, **joined(parts), seconds_per_draw=seconds)


def _classes(board: Board, states: np.ndarray) -> np.ndarray:
    """[N]: numbers from 0, which are equal for states that share one simulation."""
    if len(board.edges) <= MOST_TABLED_EDGES:
        states = symmetry_classes(board.graph).locate(COUPLINGS[states]).classes
    return np.unique(states, axis=0, return_inverse=True)[1]


def _calibrate(
    grid: Grid, data: _Data, draws: int, seed: int, workers: Workers, folder: Path | None
) -> Calibration:
    problems = [[board.identity, format_states(own)] for board, own in data.states.items()]
    work = {"kind": "calibration", "problems": problems, "draws": draws, "seed": seed}
    work |= {"flaws": grid.flaws}
    identity = work | {"scores": fingerprint({"scores": data.scores, "errors": data.errors})}
    with (
        run_folder(folder, identity) if folder else nullcontext(),
        nullcontext(folder / "nodes") if folder else cache.unfinished_work(work) as home,
    ):
        model = predict(grid, data.states, draws, seed, workers, home)
        found = fit(model, data.scores, data.errors, data.classes, seed)
        judges = {board: make_adjudicator(board) for board in data.states}
        ideal = [judge_resumably(judges[b], s, workers=workers) for b, s in data.states.items()]
        predicted = {"ideal": np.concatenate([each.scores for each in ideal])}
        predicted |= {"fitted": found.fitted, "held_out": found.held_out}
        rms = {key: float(np.mean((x - data.scores) ** 2) ** 0.5) for key, x in predicted.items()}
        values = ",".join(f"{name}={own['value']:.3g}" for name, own in found.parameters.items())
        classes = int(data.classes.max()) + 1
        about = {"boards": [board.to_json() for board in data.states], "classes": classes}
        about |= {"ideal": next(iter(judges.values())).about(), "draws": draws, "seed": seed}
        result = Calibration(
            f"noisy:{values}",
            found.parameters,
            rms,
            found.confounded,
            found.warnings + _cautions(rms, classes),
            _points(data, predicted | {"fitted_error": found.fitted_errors}),
            _about=about | {"versions": versions()},
        )
        if folder:
            result.save(folder)
    return result


def _cautions(rms: dict[str, float], classes: int) -> list[str]:
    found = []
    if rms["held_out"] >= rms["ideal"]:
        found.append("on states left out of the fit, it is no better than the ideal anneal")
    if classes < _FEW_CLASSES:
        found.append(f"the scores are of only {classes} distinct problems, so they show little")
    return found


def _points(data: _Data, columns: dict[str, np.ndarray]) -> list[Record]:
    names = [
        {"board": board.name, "anneal_ns": board.anneal_ns, "state": state}
        for board, own in data.states.items()
        for state in format_states(own)
    ]
    columns = {"score": data.scores, "error": data.errors} | columns
    return [
        name | {key: None if np.isnan(x[row]) else float(x[row]) for key, x in columns.items()}
        for row, name in enumerate(names)
    ]
