"""Adjudicators from their names, and from what a file stored about them."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tangled.core import spec, text
from tangled.core.errors import TangledError, unknown
from tangled.core.records import Record
from tangled.game.adjudicator import Adjudicator
from tangled.game.board import Board
from tangled.game.board_files import BoardLike, load_board
from tangled.game.corruption import Corrupt, Corruption
from tangled.game.custom import Custom
from tangled.game.simulated import Simulated
from tangled.physics.annealing import SimulatedAnnealing
from tangled.physics.ground import GroundStates
from tangled.physics.hardware.annealers import DWave, StandIn
from tangled.physics.hardware.samplers import is_sampler, simulator_for
from tangled.physics.schedule import Schedule, load_schedule
from tangled.physics.schrodinger import Schrodinger
from tangled.physics.surrogate import Surrogate
from tangled.physics.tensor import TensorNetwork

AdjudicatorLike = Adjudicator | str | Callable[..., Any]

_CLASSICAL = Schrodinger, SimulatedAnnealing, GroundStates, Surrogate, TensorNetwork
_SIMULATORS: dict[str, Any] = {
    name.lower(): simulator
    for simulator in (*_CLASSICAL, DWave, StandIn)
    for name in (simulator.name, simulator.short_name)
}
FREE_SIMULATORS = [name for name, simulator in _SIMULATORS.items() if simulator in _CLASSICAL]
_BUILT_IN = [*_SIMULATORS, Corrupt.kind_name]
_PARSERS: dict[Any, spec.Parser] = {
    int: text.parse_count,
    float: text.parse_number,
    str: lambda word, _: word.lower(),
    spec.Verbatim: lambda word, _: word,
    Schedule: lambda path, _: load_schedule(path),
}


def make_adjudicator(board: BoardLike, adjudicator: AdjudicatorLike = "schrodinger") -> Adjudicator:
    """From `name:key=value,...`, `module:object`, a function (board, states) or a dimod sampler."""
    board, source = load_board(board), adjudicator
    if isinstance(source, Adjudicator):
        if source.board != board:
            raise TangledError(f"{source.name} was made for another board: make one for this board")
        return source
    if not isinstance(source, str):
        return _users(board, source)
    source = spec.unwrap(source)
    name, _, parameters = source.partition(":")
    name = name.strip().lower().replace("ö", "o")
    if name in _SIMULATORS:
        return _simulated(board, _SIMULATORS[name], parameters)
    if name == Corrupt.kind_name:
        return _corrupt(board, parameters)
    if spec.names_user_object(source):
        return _users(board, source)
    raise TangledError(f"{unknown('adjudicator', name, _BUILT_IN)}, or module:function")


def _users(board: Board, source: Any) -> Adjudicator:
    if not is_sampler(spec.user_object(source)):
        return Custom(board, source)
    simulator, name = simulator_for(source, board.anneal_ns), spec.user_name(source)
    return Simulated(board, simulator, DWave.short_name if isinstance(simulator, DWave) else name)


def short_name(adjudicator: Adjudicator) -> str:
    """Its label without parameters: `SA` for `SA:sweeps=64`."""
    return (
        adjudicator.name.partition(":")[0]
        if is_built_in(adjudicator.identity["name"])
        else adjudicator.name
    )


def is_built_in(name: str) -> bool:
    return name.partition(":")[0].strip().lower() in _BUILT_IN


def _simulated(board: Board, kind: Any, parameters: str) -> Simulated:
    parsers = _parsers(kind)
    plain = kind(**({"anneal_ns": board.anneal_ns} if "anneal_ns" in parsers else {}))
    simulator = dataclasses.replace(plain, **spec.parse_parameters(parameters, kind.name, parsers))
    as_written = spec.parse_parameters(parameters, kind.name, dict.fromkeys(parsers, _short_text))
    changed = [
        f"{field.name}={as_written[field.name]}"
        for field in dataclasses.fields(kind)
        if field.compare and getattr(simulator, field.name) != getattr(plain, field.name)
    ]
    return Simulated(board, simulator, kind.short_name + ":" * bool(changed) + ",".join(changed))


def _corrupt(board: Board, parameters: str) -> Corrupt:
    parsers = {"of": lambda source, _: make_adjudicator(board, source), **_parsers(Corruption)}
    values = spec.parse_parameters(parameters, Corrupt.kind_name, parsers)
    return _named_corrupt(values.pop("of", None) or make_adjudicator(board), Corruption(**values))


def _named_corrupt(inner: Adjudicator, corruption: Corruption) -> Corrupt:
    plain = dataclasses.asdict(Corruption())
    changed = [
        f",{key}={value}"
        for key, value in dataclasses.asdict(corruption).items()
        if value != plain[key] or key == "rate"
    ]
    source = f"({inner.name})" if ":" in inner.name else inner.name
    return Corrupt(inner, corruption, f"{Corrupt.kind_name}:of={source}{''.join(changed)}")


def _parsers(kind: Any) -> dict[str, spec.Parser]:
    return {field.name: _PARSERS[field.type] for field in dataclasses.fields(kind)}


def _short_text(value: str, key: str) -> str:
    return Path(value).name if key == "schedule" else value


def restore_adjudicator(board: Board, identity: Record) -> Adjudicator | None:
    """The built-in adjudicator that a file describes, or None: a stored name never runs code,
    and never spends money."""
    parameters = dict(identity)
    name = parameters.pop("name")
    if name == Corrupt.kind_name:
        inner = restore_adjudicator(board, parameters.pop("of"))
        return inner and _named_corrupt(inner, Corruption(**parameters))
    kind: Any = _SIMULATORS.get(name)
    if kind not in _CLASSICAL:
        return None
    if "schedule" in parameters:
        parameters["schedule"] = Schedule(np.array(parameters["schedule"]))
    return Simulated(board, kind(**parameters), kind.short_name)
