"""Synthetic errors on top of any adjudicator, for studies of when a corrupted reward hurts."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import brentq

from tangled.core.arrays import Arrays
from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_count, require_number, unknown
from tangled.core.records import Record
from tangled.core.seeding import FreshKeys, fold, hash_rows, seed_from, uniform
from tangled.game.adjudicators.contract import Adjudicator, Kind, Verdicts, decide
from tangled.game.board import LEAST_BOUNDARY, Board
from tangled.game.notation import COUPLINGS, random_states
from tangled.io import spec
from tangled.physics.simulator import frustrated

_CHOICES = {
    "kind": ("reverse", "draw"),
    "noise": ("fixed", "fresh"),
    "where": ("uniform", "boundary", "frustrated"),
}
_CALIBRATION_STATES = 2000
_FALSE_MARGIN = 1.0  # how far beyond the draw boundary an invented win scores


@dataclass(frozen=True)
class Corruption:
    """The parameters of `corrupt`."""

    rate: float = 0.1  # of the states that this kind of error can strike
    kind: str = "reverse"
    noise: str = "fixed"
    where: str = "uniform"
    seed: int = 0

    def __post_init__(self) -> None:
        require_number("rate", self.rate)
        if self.rate > 1:
            raise TangledError(f"rate is a share from 0 to 1, not {self.rate:g}: 10% is 0.1")
        require_count("seed", self.seed, least=0)
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown(f"corrupt {name}", getattr(self, name), choices)


class Corrupt(Adjudicator):
    """Reverses winners, or turns wins into draws and draws into wins. It gives no correlations."""

    kind_name = "corrupt"
    inner: Adjudicator

    def __init__(self, inner: Adjudicator, corruption: Corruption, name: str) -> None:
        self.inner, self.corruption, self.board, self.name = inner, corruption, inner.board, name
        self.description = f"synthetic errors on top of {inner.description}"
        if corruption.where == "boundary" and (inner.paid or not inner.deterministic):
            raise TangledError(
                f"where=boundary first judges {_CALIBRATION_STATES:,} states, which must be free "
                f"and repeatable, and those of {inner.name} are not: choose uniform or frustrated"
            )
        # Two layers of corruption with one seed must not strike the same states.
        self._seed = seed_from("corrupt", corruption.seed, *_layers(inner))
        self._fresh = FreshKeys(self._seed)

    @property
    def identity(self) -> Record:
        return {"name": self.kind_name, "of": self.inner.identity, **asdict(self.corruption)}

    @property
    def parameters(self) -> Record:
        return self.identity | {"of": self.inner.parameters}

    def redrawn(self, seed: int) -> "Corrupt":
        return Corrupt(self.inner.redrawn(seed), self.corruption, self.name)

    @property
    def capabilities(self) -> Capabilities:
        return replace(
            self.inner.capabilities,
            deterministic=self.corruption.noise == "fixed" and self.inner.deterministic,
            symmetric=False,
            correlations=False,
            refinable=False,
            tabled=False,
            memoized=False,
            releases_interpreter=False,
        )

    def check(self) -> None:
        self.inner.check()

    def judge(self, states: Any, owners: np.ndarray | None = None, **options: Any) -> Verdicts:
        # The errors are added here, not in workers, whose order would decide fresh noise.
        options["correlations"] = False
        found = self.inner.judge(states, owners, **options)
        scores = self._spoilt(found.states, owners, found.scores)
        return found._replace(scores=scores, winners=decide(scores, self.board))

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        found = self.judge(states, owners)
        return {"scores": found.scores, "errors": found.errors}

    def scores_of(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        return self._spoilt(states, owners, self.inner.scores_of(states, owners))

    def winners(self, states: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
        if self.corruption.where == "boundary":
            return decide(self.scores_of(states, owners), self.board)
        # Only the winners matter then, and the inner adjudicator may have them at hand.
        stand_ins = self.inner.winners(states, owners) * (self.board.boundary + _FALSE_MARGIN)
        return decide(self._spoilt(states, owners, stand_ins), self.board)

    def _spoilt(
        self, states: np.ndarray, owners: np.ndarray | None, scores: np.ndarray
    ) -> np.ndarray:
        how, board = self.corruption, self.board
        if how.noise == "fresh":
            keys = self._fresh.take(len(states))
        else:
            pairs = np.array([[board.red, board.blue]]) if owners is None else owners
            keys = fold(hash_rows(states) ^ np.uint64(self._seed), pairs @ [board.vertices, 1])
        chances: Any = how.rate
        if how.where == "boundary" and 0 < how.rate < 1:
            chances = _chances(self._distances(scores), self._reach)
        elif how.where == "frustrated":
            couplings = COUPLINGS[states]
            chances = how.rate * frustrated(board.vertices, board.graph.endpoints(), couplings)
        struck, drawn = uniform(keys) < chances, decide(scores, board) == 0
        if how.kind == "reverse":
            return np.where(struck & ~drawn, -scores, scores)
        invented = np.where(keys & np.uint64(1), 1, -1) * (board.boundary + _FALSE_MARGIN)
        return np.where(struck, invented * drawn + 0, scores)

    def _distances(self, scores: np.ndarray) -> np.ndarray:
        return np.maximum(abs(abs(scores) - self.board.boundary), LEAST_BOUNDARY)

    @cached_property
    def _reach(self) -> float:
        """The distance over which the chance of an error falls by e, fitted to give the rate."""
        scores = self.inner.scores_of(random_states(self.board, _CALIBRATION_STATES, seed=0))
        if self.corruption.kind == "reverse":
            scores = scores[decide(scores, self.board) != 0]
        distances = self._distances(scores if len(scores) else np.zeros(1))

        def excess(log_reach: float) -> float:
            return _chances(distances, np.exp(log_reach)).mean() - self.corruption.rate

        return float(np.exp(brentq(excess, -20, 200)))


def corruption_kind(make: Callable[..., Adjudicator], restore: Callable[..., Any]) -> Kind:
    """`make` and `restore` are those for all kinds, and give the adjudicator inside."""

    def from_spec(board: Board, parameters: str) -> Corrupt:
        parsers = {"of": lambda source, _: make(board, source), **spec.field_parsers(Corruption)}
        values = spec.parse_parameters(parameters, Corrupt.kind_name, parsers)
        return _named(values.pop("of", None) or make(board), Corruption(**values))

    def from_identity(board: Board, parameters: Record) -> Corrupt | None:
        inner = restore(board, parameters.pop("of"))
        return inner and _named(inner, Corruption(**parameters))

    return Kind((Corrupt.kind_name,), from_spec, from_identity)


def _named(inner: Adjudicator, corruption: Corruption) -> Corrupt:
    plain = asdict(Corruption())
    changed = [
        f",{key}={value}"
        for key, value in asdict(corruption).items()
        if value != plain[key] or key == "rate"
    ]
    source = f"({inner.name})" if ":" in inner.name else inner.name
    return Corrupt(inner, corruption, f"{Corrupt.kind_name}:of={source}{''.join(changed)}")


def _chances(distances: np.ndarray, reach: float) -> np.ndarray:
    return np.exp(-((distances / reach) ** 2))


def _layers(adjudicator: Adjudicator) -> list[Record]:
    """The corruptions that are already in it."""
    identity, layers = adjudicator.identity, []
    while identity["name"] == Corrupt.kind_name:
        layers.append({key: value for key, value in identity.items() if key != "of"})
        identity = identity["of"]
    return layers
