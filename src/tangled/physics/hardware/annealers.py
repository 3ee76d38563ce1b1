"""Simulators whose reads come from a chip, through a ledger."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.extras import require_extra
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.io.spec import Verbatim
from tangled.physics.exact.noisy import FLAWLESS, FLAWS, Noisy
from tangled.physics.hardware import chips, leap
from tangled.physics.hardware.buying import Order, buy, copies_on
from tangled.physics.hardware.chips import MOST_EXACT_SPINS
from tangled.physics.hardware.ledger import Ledger, ledger_path, open_ledger
from tangled.physics.hardware.requests import mean_products
from tangled.physics.ising import component_labels
from tangled.physics.simulator import (
    SIMULATED,
    STORED_IF_SET,
    Correlations,
    Graph,
    Quote,
    Signs,
    Simulator,
)
from tangled.store.cache import cache_folder

_MOST_READS_AT_ONCE = 2000  # about half of the second that one request may take
_MOST_REMEMBERED_BYTES = 10**8
_ASSUMED_QUBITS = 2400  # what copies cover of an Advantage2, where there is no account to ask


@dataclass(frozen=True)
class Annealer(Simulator):
    """Each problem runs under several gauges and automorphisms, each on a copy of its own."""

    anneal_ns: float
    reads: int = 1000  # of each problem, in all
    gauges: int = 8
    seed: int = 0
    timeout: float = field(default=600.0, compare=False)  # seconds, for one answer

    def __post_init__(self) -> None:
        require_extra("dwave", "dwave.system", "minorminer")
        require_number("anneal_ns", self.anneal_ns, positive=True)
        require_count("gauges", self.gauges, least=2, most=256)
        require_count("reads", self.reads, least=self.gauges, most=10**7)
        require_count("seed", self.seed, least=0)
        require_number("timeout", self.timeout, positive=True)

    @property
    def choice(self) -> str:
        """What the user said about the solver. The ledger keeps the name that it led to."""
        raise NotImplementedError

    def connect(self, ledger: Ledger) -> chips.Chip:
        raise NotImplementedError

    def redrawn(self, seed: int) -> "Annealer":
        other = replace(self, seed=seed)
        vars(other)["_connected"] = self._connected  # one connection serves all draws
        return other

    @property
    def ledger_file(self) -> Path:
        """Answers that cost nothing are cache, apart from those that were paid for."""
        return cache_folder() / "rehearsals" / f"ledger-{digest(self.choice)}.sqlite"

    @property
    def replicates(self) -> int:
        return self.gauges

    def capabilities(self, graph: Graph) -> Capabilities:
        copies = _ASSUMED_QUBITS / graph.vertices
        return replace(
            SIMULATED,
            sampled=True,
            like_a_chip=True,
            paid=True,
            seconds_per_state=chips.typical_seconds(self.reads, self.anneal_ns) / copies,
            shard_size=max(1, min(2**24 // (self.gauges * graph.vertices**2), 4096)),
        )

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        known, keys = self._remembered, [(graph, row.tobytes()) for row in couplings]
        if len(known) * 4 * self.gauges * graph.vertices**2 > _MOST_REMEMBERED_BYTES:
            known.clear()
        if new := {key: row for key, row in zip(keys, couplings, strict=True) if key not in known}:
            known.update(zip(new, self._measure(graph, np.array([*new.values()])), strict=True))
        shape = len(keys), self.gauges, graph.vertices, graph.vertices
        return Correlations(np.array([known[key] for key in keys], np.float32).reshape(shape))

    def _measure(self, graph: Graph, problems: np.ndarray) -> list[np.ndarray]:
        self.check(graph)
        order, found = self._order(graph), []
        labels = component_labels(graph.vertices, graph.endpoints(), problems)
        with self._ledger() as ledger:
            if len(order.missing(ledger, ledger.solver_for(self.choice), problems)):
                with ledger.lock:
                    buy(order, problems, self._chip(ledger), ledger, self.timeout)
            task, solver = order.task, str(ledger.solver_for(self.choice))
            for coupling, label in zip(problems, labels, strict=True):
                slots = ledger.answers(task, solver, coupling, graph.vertices)
                each = np.array([mean_products(spins, label) for spins in slots])
                found.append(each.reshape(self.gauges, -1, *each.shape[1:]).mean(axis=1))
        return found

    def _unanswered(self, graph: Graph, problems: Signs) -> int:
        """How many of the distinct `problems` [N, E] the ledger cannot answer yet."""
        with self._ledger() as ledger:
            missing = self._order(graph).missing(ledger, ledger.solver_for(self.choice), problems)
        return len(np.unique(missing[:, 0]))

    def quote(self, graph: Graph) -> Quote:
        """It finds the embeddings, and sends nothing."""
        order = self._order(graph)
        with self._ledger() as ledger, ledger.lock:
            chip = self._chip(ledger)
            chip.check(self.anneal_ns)
            copies = copies_on(chip, graph, ledger)
            seconds = chip.seconds(copies.size, order.reads, self.anneal_ns)
            unanswered = partial(self._unanswered, graph)
            return Quote(chip.name, len(copies), order.slots, seconds, ledger.spent(), unanswered)

    def _order(self, graph: Graph) -> Order:
        slots = self.gauges * math.ceil(self.reads / self.gauges / _MOST_READS_AT_ONCE)
        return Order(graph, self.anneal_ns, slots, math.ceil(self.reads / slots), self.seed)

    def _ledger(self) -> AbstractContextManager[Ledger]:
        return open_ledger(self.ledger_file, paid=self.ledger_file == ledger_path())

    def _chip(self, ledger: Ledger) -> chips.Chip:
        if not self._connected:
            self._connected.append(self.connect(ledger))
        chip = self._connected[0]
        chip.name = ledger.solver_for(self.choice) or chip.name_in(ledger)
        ledger.keep_solver(self.choice, chip.name)
        return chip

    @cached_property
    def _connected(self) -> list[chips.Chip]:
        return []

    @cached_property
    def _remembered(self) -> dict[tuple[Graph, bytes], np.ndarray]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        # A connection holds the token.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


@dataclass(frozen=True)
class DWave(Annealer):
    """Real hardware, through Leap."""

    name: ClassVar[str] = "dwave"
    short_name: ClassVar[str] = "QA"
    description: ClassVar[str] = "a D-Wave quantum annealer"

    solver: Verbatim = Verbatim("")  # noqa: RUF009 (it is a string)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.solver:
            object.__setattr__(self, "solver", leap.ocean_configuration().get("solver") or "")

    @property
    def choice(self) -> str:
        return self.solver

    @property
    def ledger_file(self) -> Path:
        return ledger_path()

    def connect(self, ledger: Ledger) -> chips.Chip:
        return leap.connect(self.choice, ledger)

    def about(self) -> Record:
        """The machine that answers, once it is known."""
        if not self.ledger_file.exists():
            return {"solver": None}
        with self._ledger() as ledger:
            return {"solver": ledger.solver_for(self.choice)}

    def quote(self, graph: Graph) -> Quote:
        if self._connected or leap.ocean_configuration().get("token"):
            return super().quote(graph)
        chips.require_anneal_time("an Advantage2", self.anneal_ns, *chips.TYPICAL_TIMES)
        order, copies = self._order(graph), max(1, _ASSUMED_QUBITS // graph.vertices)
        with self._ledger() as ledger:
            seconds = chips.typical_seconds(order.reads, self.anneal_ns)
            unanswered = partial(self._unanswered, graph)
            return Quote(None, copies, order.slots, seconds, ledger.spent(), unanswered)

    def through(self, sampler: Any) -> "DWave":
        """Use a DWaveSampler that is already connected to this one's solver."""
        self._connected.append(leap.Leap(sampler))
        return self


@dataclass(frozen=True)
class StandIn(Annealer):
    """An imitation that goes the whole way that hardware does, for rehearsals."""

    name: ClassVar[str] = "standin"
    short_name: ClassVar[str] = "standin"
    description: ClassVar[str] = "a classical imitation of a D-Wave chip, not hardware"

    size: int = 4  # of its Zephyr graph; an Advantage2 has 12
    coupling_sd: float = field(default=0.0, metadata=STORED_IF_SET)
    field_sd: float = field(default=0.0, metadata=STORED_IF_SET)
    energy_scale: float = field(default=1.0, metadata=STORED_IF_SET)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("size", self.size, most=15)
        _ = self.flaws  # which checks them

    @property
    def flaws(self) -> Noisy:
        """Each request brings its own anneal time."""
        return replace(FLAWLESS, **{name: getattr(self, name) for name in FLAWS})

    @property
    def choice(self) -> str:
        named = [f",{name}={getattr(self, name)}" for name in FLAWS if self.flaws != FLAWLESS]
        return f"stand-in-Z{self.size}{''.join(named)}"

    def check(self, graph: Graph) -> None:
        if self.flaws.has_errors and graph.vertices > MOST_EXACT_SPINS:
            raise TangledError(
                f"the stand-in has errors only up to {MOST_EXACT_SPINS} spins: use noisy, or leave "
                "out coupling_sd and field_sd"
            )

    def caveat(self, graph: Graph) -> str:
        large = graph.vertices > MOST_EXACT_SPINS
        return f"approximate and not validated above {MOST_EXACT_SPINS} spins" * large

    def connect(self, ledger: Ledger) -> chips.Chip:
        return chips.Chip(_stand_in_sampler(self.size, self.flaws), self.choice)


@cache
def _stand_in_sampler(size: int, flaws: Noisy) -> Any:
    from tangled.physics.hardware.stand_in import StandInSampler

    return StandInSampler(size, flaws=flaws)
