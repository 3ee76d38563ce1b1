"""Any dimod sampler as a simulator."""

import inspect
import uuid
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.seeding import seed_from
from tangled.io import spec
from tangled.io.numerals import parse_count, parse_number
from tangled.physics.hardware.annealers import Annealer, DWave
from tangled.physics.hardware.chips import Chip
from tangled.physics.hardware.ledger import Ledger
from tangled.physics.hardware.requests import Layout, Reads, mean_products
from tangled.physics.ising import component_labels
from tangled.physics.simulator import (
    SIMULATED,
    STORED_IF_SET,
    Correlations,
    Graph,
    Signs,
    Simulator,
)

_DESCRIPTION = "a user's dimod sampler, not taken for hardware"


def is_sampler(code: Any) -> bool:
    return hasattr(code, "sample_ising") and hasattr(code, "parameters")


def simulator_for(source: Any, anneal_ns: float, parameters: str = "") -> Simulator:
    """From a sampler, its class, or the `module:object` name of either."""
    simulator = _plain_simulator(source, anneal_ns)
    if not parameters:
        return simulator
    if isinstance(simulator, Annealer):
        parsers: Record = {"anneal_ns": parse_number, "reads": parse_count, "gauges": parse_count}
        own = spec.parse_parameters(
            parameters, spec.user_name(source), parsers | {"seed": parse_count}
        )
        return replace(simulator, **own)
    assert isinstance(simulator, Sampled)
    sampler = simulator.sampler
    taken = inspect.signature(sampler.sample).parameters.values()
    names = [*sampler.parameters, *(each.name for each in taken if each.default is not each.empty)]
    spelt = {spec.parameter_key(name): name for name in names}
    parsers = dict.fromkeys(spelt, spec.parse_literal) | {"seed": parse_count}
    given = spec.parse_parameters(parameters, spec.user_name(source), parsers)
    seed, options = given.pop("seed", 0), {spelt[key]: value for key, value in given.items()}
    return replace(simulator, seed=seed, options=options or None)


def _plain_simulator(source: Any, anneal_ns: float) -> Simulator:
    sampler = spec.user_object(source)
    if isinstance(sampler, type) and _is_hardware(sampler):
        return DWave(anneal_ns)
    if isinstance(sampler, type):
        sampler = spec.call_user_code(spec.user_name(source), sampler)
    if _is_hardware(type(sampler)):
        return DWave(anneal_ns, solver=sampler.solver.name).through(sampler)
    if _spends(sampler):
        raise TangledError(
            f"{spec.user_name(source)} would spend Leap time outside the ledger and the budget: "
            "use dwave, or give a DWaveSampler itself"
        )
    identity: dict[str, Any] = spec.code_identity(source)
    if hasattr(sampler, "nodelist"):
        return OnOwnChip(anneal_ns, **identity, sampler=sampler)
    return Sampled(**identity, sampler=sampler)


def _is_hardware(kind: type) -> bool:
    return kind.__name__ == "DWaveSampler" and kind.__module__.startswith("dwave.system.samplers")


def _spends(sampler: Any) -> bool:
    """Whether it, or a sampler that it wraps, is one of Leap's."""
    modules = [kind.__module__ for kind in type(sampler).__mro__]
    own = any(module.startswith("dwave.system.samplers") for module in modules)
    return own or any(map(_spends, getattr(sampler, "children", None) or []))


@dataclass(frozen=True)
class OnOwnChip(Annealer):
    """A structured sampler, such as a mock of a chip. It goes the whole way that hardware does."""

    name: ClassVar[str] = "sampler"
    short_name: ClassVar[str] = "sampler"
    description: ClassVar[str] = _DESCRIPTION

    code: str = ""
    source: str = ""
    version: str = field(default="", metadata=STORED_IF_SET)
    sampler: Any = field(default=None, compare=False, repr=False)
    # In place of a version, so that no later run takes its answers for its own.
    instance: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False, repr=False)

    @property
    def choice(self) -> str:
        return f"{self.code} {self.source[:8]} {self.version or self.instance}"

    def connect(self, ledger: Ledger) -> Chip:
        return Chip(self.sampler, self.choice)


@dataclass(frozen=True)
class Sampled(Simulator):
    """A sampler that takes any graph. Each replicate is one call, under a gauge of its own."""

    name: ClassVar[str] = "sampler"
    short_name: ClassVar[str] = "sampler"
    description: ClassVar[str] = _DESCRIPTION
    replicates: ClassVar[int] = 8
    reads: ClassVar[int] = 125  # in each call

    code: str
    source: str
    sampler: Any = field(compare=False, repr=False)
    version: str = field(default="", metadata=STORED_IF_SET)
    seed: int = field(default=0, metadata=STORED_IF_SET)
    options: Record | None = field(default=None, hash=False, metadata=STORED_IF_SET)  # of each call

    def capabilities(self, graph: Graph) -> Capabilities:
        return replace(
            SIMULATED,
            deterministic="seed" in self.sampler.parameters,
            sampled=True,
            like_a_chip=True,
            releases_interpreter=False,
            shard_size=16,
        )

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        labels = component_labels(graph.vertices, graph.endpoints(), couplings)
        found = np.tile(np.eye(graph.vertices), (len(couplings), self.replicates, 1, 1))
        # Samplers complain of a model without couplings, and it has nothing to measure.
        for row, replicate in product(
            np.flatnonzero(couplings.any(axis=1)), range(self.replicates)
        ):
            stream = self.seed * self.replicates + replicate
            seed = seed_from("sampler", couplings[row].tolist(), stream) >> 33
            vertices, slots = np.arange(graph.vertices)[None], np.zeros(1, dtype=int)
            layout = Layout.at_random(graph, couplings[row, None], slots, vertices, seed)
            reads = spec.call_user_code(self.code, self._sample, layout.model(), seed)
            if "num_reads" not in self.sampler.parameters and _lists_all(reads):
                raise TangledError(
                    f"{self.code} lists every state once, and so samples nothing: use ground for "
                    "the lowest states, or a sampler that takes num_reads"
                )
            found[row, replicate] = mean_products(layout.spins(reads)[0], labels[row])
        return Correlations(found)

    def _sample(self, model: Any, seed: int) -> Reads:
        wanted = {"num_reads": self.reads, "seed": seed}
        known = {key: value for key, value in wanted.items() if key in self.sampler.parameters}
        return Reads.of(self.sampler.sample(model, **known | (self.options or {})))


def _lists_all(reads: Reads) -> bool:
    return len(reads.spins) == len(np.unique(reads.spins, axis=0)) == 2 ** reads.spins.shape[1]
