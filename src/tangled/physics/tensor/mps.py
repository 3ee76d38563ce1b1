"""The anneal in real time on a matrix product state, which threads the spins on one line.

A bond may join distant places on that line. So the truncation and the measurement both see every
loop of the board, which those of a network shaped like the board, by belief propagation, do not.
"""

from collections.abc import Callable, Iterator
from dataclasses import Field, dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, memory_size, require_count, require_number
from tangled.core.progress import note
from tangled.core.seeding import seed_from
from tangled.core.threads import one_thread
from tangled.physics.course import require_few_steps
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.ising import Ising, Observed
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import (
    SIMULATED,
    STORED_IF_SET,
    Correlations,
    Graph,
    Part,
    Recall,
    Refinement,
    Signs,
    Simulator,
    bracketed,
)
from tangled.physics.tensor import states
from tangled.physics.tensor.line import line_order
from tangled.physics.tensor.runs import Run, slack_of, width_of

_USUAL_BOND, _USUAL_MOST_BOND, _LEAST_BOND = 32, 128, 8
_CHANCE = 0.5  # of a typical score's change, which is added since one score can agree by luck
_UNCROWDED, _FINER = 0.02, 1.6
_MOST_BYTES = 4 * 10**9
_SITE_SECONDS, _PRODUCT_SECONDS = 7e-4, 1e-8  # in a sweep; the second for each channel and b^3


class Outcome(NamedTuple):
    """Of one run."""

    moments: np.ndarray  # [n + 1, n + 1]
    crowding: float  # about the weight that its bonds lacked room for
    samples: np.ndarray  # int8 [reads, n]


@dataclass(frozen=True)
class TensorNetwork(Simulator):
    """Its error comes from the change since half the bond dimension, which costs far less.

    With a `tolerance`, the bond doubles until every score is within that, or up to `bond`.
    """

    name: ClassVar[str] = "tensor"
    short_name: ClassVar[str] = "tensor"
    description: ClassVar[str] = "a tensor-network simulation of the anneal, an approximation"
    replicates: ClassVar[int] = 2

    anneal_ns: float
    schedule: Schedule = field(default_factory=default_schedule)
    bond: int | None = None
    tolerance: float | None = field(default=None, metadata=STORED_IF_SET)
    device: str = field(default="cpu", compare=False)

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)
        require_count("bond", self.most_bond, least=2, most=4096)
        if self.tolerance is not None:
            require_number("tolerance", self.tolerance, positive=True)

    @property
    def most_bond(self) -> int:
        usual = _USUAL_MOST_BOND if self.tolerance else _USUAL_BOND
        return usual if self.bond is None else self.bond

    def _compared(self) -> list[tuple[Field, Any]]:
        own = super()._compared()
        return [(each, self.most_bond if each.name == "bond" else value) for each, value in own]

    def check(self, graph: Graph) -> None:
        self._require_room(graph.problem(np.ones(len(graph.edges))))

    def capabilities(self, graph: Graph) -> Capabilities:
        problem = graph.problem(np.ones(len(graph.edges)))
        seconds = [self._run_seconds(problem, bond) for bond in self._bonds]
        return replace(
            SIMULATED,
            any_problem=True,
            converging=True,
            refinable=bool(self.tolerance),
            seconds_per_state=sum(seconds),
            coarse_seconds=sum(seconds[:3]) if self.tolerance else 0.0,
        )

    def seconds(self, problem: Ising) -> float:
        parts = [own for _, own in problem.parts()]
        for part in parts:
            self._require_room(part)
        return sum(self._run_seconds(part, bond) for part in parts for bond in self._bonds)

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        found = [self.anneal(graph.problem(each)) for each in couplings]
        shape = len(couplings), 2, graph.vertices, graph.vertices
        replicates = np.array([each.moments[:, :-1, :-1] for each in found]).reshape(shape)
        return Correlations(replicates, np.array([each.tolerance for each in found]))

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        self.seconds(problem)
        members, parts = zip(*problem.parts(), strict=True)
        found = []
        for number, part in enumerate(parts):
            run = partial(self.run, part, reads=reads, seed=seed_from(seed, number))
            found.append([*self._answers(part, run)][-1])
        if self.tolerance and (worst := max(map(_worst_error, found))) > self.tolerance:
            note(
                f"tensor cannot reach a tolerance of {self.tolerance:g} with a bond of "
                f"{self.most_bond}: a score may be off by {worst:.2g}. Raise bond to come nearer"
            )
        return Observed.of_parts(members, found)

    def refinements(self, part: Part, recall: Recall) -> Iterator[Refinement]:
        run = partial(self._recalled_run, part.problem, recall)
        for found in self._answers(part.problem, run):
            coarse, fine = found.moments[0, :-1, :-1], found.moments.mean(axis=0)[:-1, :-1]
            yield Refinement(fine, np.full(len(fine), found.tolerance / 2), fine - coarse)

    def run(
        self, part: Ising, bond: int, fineness: float = 1, reads: int = 0, seed: int = 0
    ) -> Outcome:
        """Of a connected problem, with no error."""
        if _holds(part, bond):
            moments, _, samples = self._exact.anneal(part, reads, seed)
            return Outcome(moments[0], 0.0, samples)
        if bond < 2:  # it holds no correlation
            return Outcome(np.eye(part.spins + 1), np.inf, np.empty((0, part.spins), np.int8))
        order = line_order(part)
        run = Run(part.reordered(order), self.schedule, self.anneal_ns, bond, fineness, self.device)
        (plain, crowding), places = run.final_state(), np.append(np.argsort(order), part.spins)
        moments, generator = np.eye(part.spins + 1), np.random.default_rng(seed_from("reads", seed))
        with one_thread("tensor"):
            moments[: len(plain), : len(plain)] = states.measure(plain)
            samples = states.sample(plain, reads, generator)
        samples = samples if part.is_even else samples * samples[:, -1:]
        return Outcome(moments[np.ix_(places, places)], crowding, samples[:, places[:-1]])

    def _recalled_run(self, part: Ising, recall: Recall, bond: int, fineness: float) -> Outcome:
        def work() -> np.ndarray:
            moments, crowding, _ = self.run(part, bond, fineness)
            return np.append(moments, crowding)

        flat, size = recall(f"bond {bond}, fineness {fineness:.3f}", work), part.spins + 1
        return Outcome(flat[:-1].reshape(size, size), flat[-1], np.empty((0, part.spins), np.int8))

    @property
    def _exact(self) -> Schrodinger:
        return Schrodinger(self.anneal_ns, self.schedule, device=self.device)

    @property
    def _bonds(self) -> list[int]:
        bonds = [self.most_bond // 2, self.most_bond]
        while self.tolerance and bonds[0] >= 2 * _LEAST_BOND:
            bonds.insert(0, bonds[0] // 2)
        return bonds

    def _answers(self, part: Ising, run: Callable[[int, float], Outcome]) -> Iterator[Observed]:
        """Ever better ones, each with the two replicates of `bracketed`."""
        if _holds(part, self.most_bond):
            moments, _, samples = run(self.most_bond, 1)
            yield Observed(np.array([moments, moments]), self._exact.tolerance, samples)
            return
        for (coarse, _), (fine, slack) in pairwise(ladder(self._bonds, run)):
            both = bracketed(fine.moments[None], coarse.moments[None]).replicates[0]
            more = chance_error(fine.moments - coarse.moments) + slack
            found = Observed(both, more, fine.samples)
            yield found
            if self.tolerance and _worst_error(found) <= self.tolerance:
                return

    def _run_seconds(self, part: Ising, bond: int) -> float:
        if _holds(part, self.most_bond):
            return self._exact.seconds(part) / len(self._bonds)
        sweeps = 6 * bond**0.5 + 2 * self.anneal_ns * part.strength
        require_few_steps(sweeps)
        products = (2 + min(_channels(part), part.spins**0.5)) * width_of(part, bond) ** 3
        return sweeps * part.spins * (_SITE_SECONDS + _PRODUCT_SECONDS * products)

    def _require_room(self, part: Ising) -> None:
        matrices = part.spins * (2 * _channels(part) + 30) + 300
        size = 8 * width_of(part, self.most_bond) ** 2 * matrices
        if size > _MOST_BYTES and not _holds(part, self.most_bond):
            raise TangledError(
                f"a bond dimension of {self.most_bond} on {part.spins} spins could need "
                f"{memory_size(size)} of memory, and the limit is {memory_size(_MOST_BYTES)}: use "
                "a smaller bond"
            )


def ladder(
    bonds: list[int], run: Callable[[int, float], Outcome]
) -> Iterator[tuple[Outcome, float]]:
    """A run at each bond, with its slack."""
    fineness = 1.0
    for bond in bonds:
        yield (found := run(bond, fineness)), slack_of(bond, fineness)
        fineness = next_fineness(fineness, found.crowding)


def next_fineness(fineness: float, crowding: float) -> float:
    """After a run that truncated little, the steps get shorter too.

    So the change between two runs always shows the greater of the two errors.
    """
    if fineness == 1 and crowding < _UNCROWDED / 10:  # the steps are then nearly all of the error
        return _FINER**2
    return fineness * (_FINER if crowding < _UNCROWDED else 1)


def chance_error(changes: np.ndarray) -> float:
    """What a score's error has beside its own change, from all `changes` [n, n]."""
    return _CHANCE * float(2 * (changes**2).sum() / len(changes)) ** 0.5


def _worst_error(found: Observed) -> float:
    """Of a score, for any two owners."""
    return float(np.ptp((found.moments[1] - found.moments[0]).sum(axis=1)) / 2 + found.tolerance)


def _holds(part: Ising, bond: int) -> bool:
    """Whether that bond would truncate nothing. A state vector is then far quicker."""
    return bond >= 2 ** (part.spins // 2)


def _channels(part: Ising) -> int:
    """At most so many cross a cut."""
    return min(part.spins // 2, max(len(part.bonds) - part.spins, 0) + 2) + (not part.is_even)
