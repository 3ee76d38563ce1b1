"""A sweep's grid: the board, the rewards and the agent at each of its points."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.adjudicators.specs import AdjudicatorLike, is_built_in
from tangled.game.board import Board
from tangled.game.formats.board_files import load_board
from tangled.io import numerals, spec
from tangled.physics.hardware.samplers import is_sampler

Axes = dict[str, list[Any]]

_BOARD_AXES = ("epsilon", "anneal_ns", "red", "blue")
_CORRUPT_AXES = ("rate", "kind", "noise", "where")
_ALIASES = {"corruption": "rate"}
_TRUTH = "truth."  # before the name of one of its parameters
_MOST_POINTS = 10_000


@dataclass(frozen=True)
class Point:
    """One combination of the axes' values."""

    values: Record  # by axis
    board: Board
    truth: AdjudicatorLike
    approx: AdjudicatorLike
    agent: str  # with {} in place of its reward


def read_axes(vary: str | Iterable[str] | Mapping[str, Any]) -> Axes:
    """From texts such as `rate=0,0.1`, or from a mapping of names to values."""
    if isinstance(vary, Mapping):
        pairs = list(vary.items())
    else:
        pairs = [each.partition("=")[::2] for each in ([vary] if isinstance(vary, str) else vary)]
    axes: Axes = {}
    for name, values in pairs:
        name = spec.parameter_key(name).removeprefix("approx.")
        name = _ALIASES.get(name, name)
        if isinstance(values, str) or not isinstance(values, Iterable):
            values = spec.split_values(str(values))
        values = [_value(each) for each in values]
        if not values or "" in values:
            raise TangledError(f"the axis {name!r} lacks a value: write it as in rate=0,0.1,0.2")
        if name in axes or len(set(values)) < len(values):
            raise TangledError(f"the axis {name!r}, or one of its values, is given twice: keep one")
        axes[name] = values
    if not axes:
        raise TangledError("there is nothing to vary: give an axis, as in rate=0,0.1,0.2")
    if (points := math.prod(map(len, axes.values()))) > _MOST_POINTS:
        raise TangledError(f"a sweep has at most {_MOST_POINTS:,} points, not {points:,}")
    return axes


def _value(given: Any) -> Any:
    if isinstance(given, Board):
        raise TangledError("the axis board takes names and paths: save this board as JSON")
    number = numerals.as_number(word := str(given).strip())
    if number is None or not math.isfinite(number):
        return word
    number = numerals.parse_number(word, "the value")
    return int(number) if number.is_integer() else number


def grid(
    axes: Axes, board: Board, truth: AdjudicatorLike, approx: AdjudicatorLike | None, agent: str
) -> list[Point]:
    """A bare name that the board and the agent do not take is the approximation's parameter."""
    points = []
    for combination in product(*axes.values()):
        values = dict(zip(axes, combination, strict=True))
        rest = dict(values)
        settings = {name: rest.pop(name) for name in _BOARD_AXES if name in rest}
        changed = load_board(rest.pop("board", board), **settings)
        player = _agent(agent, rest.pop("rollouts", None))
        own = {name[len(_TRUTH) :]: rest.pop(name) for name in values if name.startswith(_TRUTH)}
        true = _changed(rest.pop("truth", truth), own)
        rough = rest.pop("approx", approx)
        rough = _changed(_usual_approx(true, axes) if rough is None else rough, rest)
        points.append(Point(values, changed, true, rough, player))
    return points


def _usual_approx(truth: AdjudicatorLike, axes: Axes) -> str:
    if not any(name in axes for name in _CORRUPT_AXES):
        return "sa"
    if not isinstance(truth, str):
        raise TangledError("to be corrupted, the truth needs a name: give module:function")
    return f"corrupt:of=({truth})"


def _changed(source: AdjudicatorLike, parameters: Record) -> AdjudicatorLike:
    if not parameters:
        return source
    if not isinstance(source, str) or not (is_built_in(source) or _is_sampler(source)):
        raise TangledError(
            f"{spec.user_name(source)} has no parameter {next(iter(parameters))!r}: vary "
            f"board, epsilon, anneal_ns, rollouts, truth or approx"
        )
    return spec.with_parameters(source, parameters)


def _is_sampler(source: str) -> bool:
    code = spec.split_user_spec(source)[0]
    return spec.names_user_object(code) and is_sampler(spec.import_object(code))


def _agent(agent: str, rollouts: Any) -> str:
    match = re.fullmatch(r"\s*(?:(MCTS|AZ|Greedy)\s*(?:\[\s*(\d+)\s*\])?|Perfect)\s*", agent, re.I)
    if not match:
        raise TangledError(
            f"a sweep gives its agent each reward in turn, so {agent!r} will not do: write "
            "MCTS[100], AZ[100], Greedy[4] or Perfect"
        )
    if match[1]:
        word, usual = ("Greedy", 4) if match[1].lower() == "greedy" else (match[1].upper(), 100)
        if word == "Greedy" and rollouts is not None:
            raise TangledError("Greedy has no rollouts to vary: choose MCTS or AZ")
        return f"{word}[{(match[2] or usual) if rollouts is None else rollouts},{{}}]"
    if rollouts is not None:
        raise TangledError("Perfect has no rollouts to vary: choose MCTS or AZ")
    return "Perfect[{}]"
