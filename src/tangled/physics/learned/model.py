"""A fitted network as a simulator, and its file."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tangled.core.arrays import Arrays, fingerprint
from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.records import Record
from tangled.core.threads import one_thread
from tangled.io.paths import user_path
from tangled.physics.learned.canonical import Canonical, matrix_of
from tangled.physics.learned.features import features
from tangled.physics.learned.network import Size, predict
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Signs,
    Simulator,
    coupled_parts,
)
from tangled.store.files import load_arrays, save_arrays

FILE = "learned.safetensors"
_MOST_SPINS = 512


class Scope(NamedTuple):
    """What a model has learned from."""

    shortest_ns: float
    longest_ns: float
    spins: int  # the most in one problem
    degree: int


@dataclass(frozen=True, eq=False)
class Model:
    """Two are equal if they give the same answers, wherever their files lie."""

    size: Size
    scope: Scope
    weights: Arrays = field(repr=False)
    made: Record = field(repr=False)  # how it was fitted, and at what cost

    @cached_property
    def digest(self) -> str:
        return fingerprint(self.weights, str([*self.scope]))[:24]

    def save(self, folder: Path) -> None:
        record = {"size": self.size._asdict(), "scope": self.scope._asdict(), "made": self.made}
        save_arrays(folder / FILE, "learned", record, self.weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def load_model(folder: str | Path) -> Model:
    if not (path := user_path(folder) / FILE).is_file():
        raise TangledError(f"{folder} holds no {FILE}: name the folder of a finished `tangled fit`")
    record, weights = load_arrays(path, "learned")
    return Model(Size(**record["size"]), Scope(**record["scope"]), weights, record["made"])


@cache
def shipped_model() -> Model:
    return load_model(Path(__file__).parent)


@dataclass(frozen=True)
class Learned(Simulator):
    """Each connected part is sampled in its `Canonical` form, and the network corrects that."""

    name: ClassVar[str] = "learned"
    short_name: ClassVar[str] = "learned"
    description: ClassVar[str] = "a classical network taught by simulated anneals, an approximation"

    anneal_ns: float
    model: Model = field(default_factory=shipped_model)

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)

    def _compared(self) -> list[tuple[Any, Any]]:
        return [(f, self.model.digest if f.name == "model" else x) for f, x in super()._compared()]

    def check(self, graph: Graph) -> None:
        require_count("the number of spins for learned", graph.vertices, most=_MOST_SPINS)

    def caveat(self, graph: Graph) -> str:
        scope = self.model.scope
        beyond = {
            f"above {scope.spins} spins": graph.vertices > scope.spins,
            f"above {scope.degree} edges a vertex": graph.degree > scope.degree,
            f"at {self.anneal_ns:g} ns, where it answers as at {self._ns:g}": self.anneal_ns
            != self._ns,
        }
        reasons = [reason for reason, applies in beyond.items() if applies]
        return f"not validated {' or '.join(reasons)}" if reasons else ""

    def capabilities(self, graph: Graph) -> Capabilities:
        seconds = 2e-3 + 1.5e-4 * graph.vertices + 4e-8 * graph.vertices**3
        return replace(
            SIMULATED,
            releases_interpreter=False,
            seconds_per_state=seconds,
            shard_size=int(np.clip(1 / seconds, 1, 256)),
        )

    @property
    def _ns(self) -> float:
        """A network that extrapolates in time would be worse than one that stops."""
        return float(np.clip(self.anneal_ns, *self.model.scope[:2]))

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        self.check(graph)
        matrices = np.tile(np.eye(graph.vertices), (len(couplings), 1, 1))
        with one_thread("learned"):
            for matrix, coupling in zip(matrices, couplings, strict=True):
                for part in coupled_parts(graph, coupling):
                    form = Canonical.of(matrix_of(part))
                    found = predict(self.model.weights, features(form.couplings, self._ns, seed=0))
                    matrix[part.members[:, None], part.members] = form.restored(found)
        return Correlations(matrices[:, None], np.nan)
