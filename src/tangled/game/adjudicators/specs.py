"""Adjudicators from their names, and from what a file stored about them."""

from collections.abc import Callable
from typing import Any

from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError, unknown
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.corrected import corrected_kind
from tangled.game.adjudicators.corruption import corruption_kind
from tangled.game.adjudicators.measured import measured_kind
from tangled.game.adjudicators.simulated import Simulated, named_simulator, simulator_kind
from tangled.game.adjudicators.users import UsersAdjudicator, UsersSimulator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.io import spec
from tangled.physics.classical.annealing import SimulatedAnnealing
from tangled.physics.classical.ground import GroundStates
from tangled.physics.classical.path_integral import PathIntegral
from tangled.physics.classical.spin_vector import SpinVector
from tangled.physics.exact.coarse import Coarse
from tangled.physics.exact.noisy import Noisy
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.hardware.annealers import DWave, StandIn
from tangled.physics.hardware.samplers import is_sampler, simulator_for
from tangled.physics.learned.model import Learned
from tangled.physics.simulator import Simulator
from tangled.physics.surrogate.model import Surrogate
from tangled.physics.tensor.mps import TensorNetwork

AdjudicatorLike = Adjudicator | str | Callable[..., Any]

_FREE: list[type[Simulator]] = [
    Schrodinger,
    Coarse,
    Noisy,
    SimulatedAnnealing,
    GroundStates,
    PathIntegral,
    SpinVector,
    Surrogate,
    Learned,
    TensorNetwork,
]
FREE_SIMULATORS = [*dict.fromkeys(name for each in _FREE for name in simulator_kind(each).names)]


@names_wrong_types
def make_adjudicator(board: BoardLike, adjudicator: AdjudicatorLike = "schrodinger") -> Adjudicator:
    """Make the judge of finished games on one board.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        adjudicator: `name:key=value,...`, `module:object`, a function (board, states), or a dimod
            sampler.

    Returns:
        An adjudicator with `name`, `description`, `deterministic`, `paid`, `capabilities` and
        `judge(states)`, which answers as `adjudicate` does.

    Example:
        >>> judge = tangled.make_adjudicator("prism", "sa:sweeps=64")
        >>> judge.name, judge.paid, judge.capabilities.sampled
        ('SA:sweeps=64', False, True)
    """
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
    if name in _BY_NAME:
        return _BY_NAME[name].make(board, parameters)
    code, parameters = spec.split_user_spec(source)
    if spec.names_user_object(code):
        return _users(board, code, parameters)
    raise TangledError(f"{unknown('adjudicator', name, _BY_NAME)}, or module:function")


def _users(board: Board, source: Any, parameters: str = "") -> Adjudicator:
    if isinstance(code := spec.user_object(source), type) and issubclass(code, Simulator):
        return UsersSimulator(board, source, parameters)
    if not is_sampler(code):
        return UsersAdjudicator(board, source, parameters)
    simulator = simulator_for(source, board.anneal_ns, parameters)
    name = spec.user_name(source) + f":{parameters}" * bool(parameters)
    return Simulated(board, simulator, DWave.short_name if simulator.name == DWave.name else name)


def make_simulator(method: str, anneal_ns: float, seed: int) -> tuple[Simulator, str]:
    """A free simulator and its label, from a spec. `seed` stands in where that names none."""
    name, _, parameters = spec.unwrap(method).partition(":")
    kinds = {own: kind for kind in _FREE for own in simulator_kind(kind).names}
    if (name := name.strip().lower().replace("ö", "o")) not in kinds:
        raise unknown("method", name, kinds)
    simulator, label = named_simulator(kinds[name], parameters, anneal_ns)
    if vars(simulator).get("anneal_ns", anneal_ns) != anneal_ns:
        raise TangledError(f"the anneal's time is given twice: leave it out of {method}")
    own_seed = "seed" in vars(simulator) and "seed" not in parameters.lower()
    return simulator.redrawn(seed) if own_seed else simulator, label


def short_name(adjudicator: Adjudicator) -> str:
    """Its label without parameters: `SA` for `SA:sweeps=64`."""
    return (
        adjudicator.name.partition(":")[0]
        if is_built_in(adjudicator.identity["name"])
        else adjudicator.name
    )


def is_built_in(name: str) -> bool:
    return name.partition(":")[0].strip().lower() in _BY_NAME


def restore_adjudicator(board: Board, identity: Record) -> Adjudicator | None:
    """The built-in adjudicator that a file describes, or None: a stored name never runs code,
    and never spends money."""
    parameters = dict(identity)
    kind = _BY_NAME.get(parameters.pop("name"))
    return kind.restore(board, parameters) if kind else None


KINDS = [
    *map(simulator_kind, _FREE),
    *(simulator_kind(chip)._replace(restore=lambda *_: None) for chip in (DWave, StandIn)),
    corruption_kind(make_adjudicator, restore_adjudicator),
    corrected_kind(make_adjudicator, restore_adjudicator),
    measured_kind(make_adjudicator),
]
_BY_NAME = {name: kind for kind in KINDS for name in kind.names}
