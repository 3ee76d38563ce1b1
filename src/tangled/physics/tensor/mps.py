"""The anneal in real time on a matrix product state, which threads the spins on one line.

A bond may join distant places on that line. So the truncation and the measurement both see every
loop of the board, which those of a network shaped like the board, by belief propagation, do not.
"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, memory_size, require_count, require_number
from tangled.core.extras import require_extra
from tangled.core.progress import progress
from tangled.core.seeding import seed_from
from tangled.physics.course import Course, Scale
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.ising import Ising, Observed
from tangled.physics.schedule import Schedule, default_schedule
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Signs,
    Simulator,
    bracketed,
    graph_of,
)
from tangled.physics.tensor import tdvp

_X, _Z = np.array([[0.0, 1], [1, 0]]), np.diag([1.0, -1])
_STARTING_BOND = 16  # H(0) is nearly a field alone, so its ground state is barely entangled
_RADIANS = 2.1  # of the fastest flip in a step; at pi, pairs of flips resonate
_LAST_ANGLE = 0.003  # once the field can turn a spin no further than this, the anneal is over
_LAST_KICK = 1e-4  # unless ending there would excite this amplitude
_LEAST_STEPS = 400
_COARSER = 1.42  # this doubles the error of the steps, so that the change is that error
_MOST_BYTES = 4 * 10**9
_SITE_SECONDS, _BOND_SECONDS = 5e-3, 1e-6  # for each spin and nanosecond


@dataclass(frozen=True)
class TensorNetwork(Simulator):
    """Runs twice. The change from half the bond dimension, with longer steps, is its error."""

    name: ClassVar[str] = "tensor"
    short_name: ClassVar[str] = "tensor"
    description: ClassVar[str] = "a tensor-network simulation of the anneal, an approximation"
    replicates: ClassVar[int] = 2

    anneal_ns: float
    schedule: Schedule = field(default_factory=default_schedule)
    bond: int = 32

    def __post_init__(self) -> None:
        require_number("anneal_ns", self.anneal_ns, positive=True)
        require_count("bond", self.bond, least=2, most=4096)

    def check(self, graph: Graph) -> None:
        require_extra("tensor", "quimb", "threadpoolctl")
        self._require_room(graph.vertices, graph.endpoints())

    def capabilities(self, graph: Graph) -> Capabilities:
        bond = min(self.bond, 2 ** (graph.vertices // 2))
        seconds = graph.vertices * self.anneal_ns * (_SITE_SECONDS + _BOND_SECONDS * bond**3)
        return replace(SIMULATED, any_problem=True, seconds_per_state=seconds)

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        found = [self.anneal(graph.problem(each)).moments[:, :-1, :-1] for each in couplings]
        return Correlations(np.array(found).reshape(len(couplings), 2, *[graph.vertices] * 2))

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        self.check(graph_of(problem))
        from threadpoolctl import threadpool_limits

        generator, lines, found = np.random.default_rng(seed_from("reads", seed)), [], []
        with threadpool_limits(1):  # the matrices are too small to share out
            for members, part in problem.parts():
                order = line_order(part)
                lines.append(members[order])
                found.append(self._observe(part.reordered(order), reads, generator))
        return Observed.of_parts(lines, found)

    def _observe(self, line: Ising, reads: int, generator: np.random.Generator) -> Observed:
        if line.spins == 1:  # there is nothing to truncate
            exact = Schrodinger(self.anneal_ns, self.schedule)
            moments, _, samples = exact.anneal(line, reads, int(generator.integers(2**62)))
            return Observed(moments.repeat(2, axis=0), 0.0, samples)
        fine, coarse = (
            self.final_state(line, self.bond),
            self.final_state(line, self.bond // 2, True),
        )
        found = bracketed(*(_measure(each, line.is_even)[None] for each in (fine, coarse)))
        return Observed(found.replicates[0], 0.0, _sample(fine, reads, generator))

    def final_state(self, line: Ising, bond: int, coarse: bool = False) -> list[np.ndarray]:
        """The sites of a connected problem whose spins are in their order on the line."""
        course = Course.of(self.schedule, self.anneal_ns, Scale.of([line])).until(
            _LAST_ANGLE, _LAST_KICK
        )
        radians = min(_RADIANS, course.length / _LEAST_STEPS) * (_COARSER if coarse else 1)
        angles, operators = _sweep_angles(course, radians, 1 if coarse else 2), _operators(line)
        sites = _starting_state(line, _hamiltonian(operators, *self.schedule.points[0, 1:]), bond)
        with progress(f"Simulating {len(sites)} spins at bond {bond}", len(angles)) as advance:
            for step, (field_angle, bond_angle) in enumerate(angles):
                hamiltonian = _hamiltonian(operators, field_angle, bond_angle)
                sites = tdvp.sweep(
                    sites, tdvp.mirrored(hamiltonian) if step % 2 else hamiltonian, 1
                )
                advance(1)
        return sites

    def _require_room(self, spins: int, bonds: np.ndarray) -> None:
        channels = 2 + min(spins // 2, max(len(bonds) - spins, 0) + 2)
        size = 8 * min(self.bond, 2 ** (spins // 2)) ** 2 * (spins * (channels + 6) + 100)
        if size > _MOST_BYTES:
            raise TangledError(
                f"a bond dimension of {self.bond} on {spins} spins could need {memory_size(size)} "
                f"of memory, and the limit is {memory_size(_MOST_BYTES)}: use a smaller bond"
            )


def _sweep_angles(course: Course, radians: float, multiple: int) -> np.ndarray:
    """[sweeps, 2]: how far the field and the bonds turn in each. They come in pairs.

    Where the two of a pair differ a third more than H does, the pair is of the fourth order in the
    change of H (Blanes and Moan's commutator-free method). But then the whole pair must be too
    short to resonate.
    """
    grid = course.grid(2 * radians, multiple)
    times = np.column_stack([grid[:-1], (grid[:-1] + grid[1:]) / 2, grid[1:]])
    halves = np.stack(course.angles(times, times), axis=2)
    more = (halves - halves.mean(axis=1, keepdims=True)) / 3 if 2 * radians < np.pi else 0
    return (halves + more).reshape(-1, 2)


def line_order(part: Ising) -> np.ndarray:
    """The spins [n] in an order that few bonds cross at any place: the best of the greedy ones."""
    spins = part.spins
    joined = np.zeros((spins, spins))
    joined[tuple(part.bonds.T)] = joined[tuple(part.bonds.T[::-1])] = 1
    degrees, starts = joined.sum(axis=1), np.arange(spins)
    orders, cuts, costs = np.empty((spins, spins), dtype=np.int64), np.zeros(spins), np.zeros(spins)
    growth, ages, chosen = np.tile(degrees, (spins, 1)), np.zeros((spins, spins)), starts
    for place in range(spins):  # row k is the order that starts at spin k
        orders[:, place], cuts = chosen, cuts + growth[starts, chosen]
        costs += 2**cuts
        growth -= 2 * joined[chosen]
        growth[starts, chosen] = np.inf
        ages += growth < degrees
        # Among equals, the spin that has waited longest keeps the bonds short.
        chosen = (growth + (growth == degrees) * spins - ages / (spins + 1)).argmin(axis=1)
    return orders[costs.argmin()]


def _operators(part: Ising) -> list[np.ndarray]:
    """Each site's operator in three parts, [3, left, right, 2, 2]: fixed, the field's, the bonds'.

    Channel 0 has met no term yet, and the last is past its term. Each other one carries the Z of an
    earlier spin that has a bond still to close.
    """
    found, waiting = [], list[int]()
    for site in range(part.spins):
        later = np.unique(part.bonds[(part.bonds[:, 0] <= site) & (part.bonds[:, 1] > site), 0])
        operator = np.zeros((3, len(waiting) + 2, len(later) + 2, 2, 2), dtype=np.float32)
        operator[0, 0, 0] = operator[0, -1, -1] = np.eye(2)
        operator[1, 0, -1], operator[2, 0, -1] = -_X, part.fields[site] * _Z
        for channel, spin in enumerate(later, 1):
            source = 0 if spin == site else 1 + waiting.index(spin)
            operator[0, source, channel] = _Z if spin == site else np.eye(2)
        for bond in np.flatnonzero(part.bonds[:, 1] == site):
            operator[2, 1 + waiting.index(part.bonds[bond, 0]), -1] = part.couplings[bond] * _Z
        found.append(operator)
        waiting = later.tolist()
    return [found[0][:, :1], *found[1:-1], found[-1][:, :, -1:]]


def _hamiltonian(operators: list[np.ndarray], field: float, bonds: float) -> list[np.ndarray]:
    return [own[0] + float(field) * own[1] + float(bonds) * own[2] for own in operators]


def _starting_state(line: Ising, hamiltonian: list[np.ndarray], bond: int) -> list[np.ndarray]:
    """The problem's own spins or else the ground state, with each bond as wide as it may become."""
    if line.start is None:
        small = _ground_state(hamiltonian, min(bond, _STARTING_BOND))
    else:
        small = [
            np.array([spin > 0, spin < 0], dtype=float).reshape(1, 2, 1) for spin in line.start
        ]
    wide = [
        np.pad(site, [(0, gap) for gap in np.subtract(shape, site.shape)])
        for site, shape in zip(small, _shapes(line.spins, bond), strict=True)
    ]
    state = _network(wide).right_canonicalize(normalize=True)
    return [np.ascontiguousarray(site, dtype=np.complex64) for site in _arrays(state)]


def _shapes(spins: int, bond: int) -> list[tuple[int, int, int]]:
    widths = [min(bond, 2 ** min(cut, spins - cut)) for cut in range(spins + 1)]
    return [(widths[site], 2, widths[site + 1]) for site in range(spins)]


def _ground_state(hamiltonian: list[np.ndarray], bond: int) -> list[np.ndarray]:
    """By DMRG."""
    import quimb.tensor as qtn

    generator = np.random.default_rng(0)
    guess = _network([generator.random(shape) for shape in _shapes(len(hamiltonian), bond)])
    guess.right_canonicalize_(normalize=True)
    ends = [hamiltonian[0][0], *hamiltonian[1:-1], hamiltonian[-1][:, 0]]
    search = qtn.DMRG1(
        qtn.MatrixProductOperator([end.astype(float) for end in ends], shape="lrud"),
        bond_dims=1,  # so that it widens no bond at random
        p0=guess,
    )
    search.solve(tol=1e-6, sweep_sequence="RL", max_sweeps=12)
    return _arrays(search.state)


def _network(sites: list[np.ndarray]) -> Any:
    import quimb.tensor as qtn

    return qtn.MatrixProductState([sites[0][0], *sites[1:-1], sites[-1][:, :, 0]], shape="lpr")


def _arrays(state: Any) -> list[np.ndarray]:
    state.permute_arrays("lpr")
    first, *middle, last = (state[site].data for site in range(state.L))
    return [first[None], *middle, last[:, :, None]]


def _measure(sites: list[np.ndarray], is_even: bool) -> np.ndarray:
    """The moments of a state in which all sites but the first are isometries from the right."""
    from quimb.tensor import array_contract

    # Layer 0 is the plain overlap of the sites so far, and layer k + 1 has a Z on spin k.
    layers, signs = np.ones((1, 1, 1), dtype=complex), np.diag(_Z)
    moments = np.zeros((len(sites) + 1, len(sites) + 1))
    for spin, site in enumerate(sites):
        by_spin = array_contract([layers, site.conj(), site], ["kab", "asc", "bsd"], "skcd")
        marked = np.tensordot(signs, by_spin, 1)
        alone, *moments[spin, :spin] = np.trace(marked, axis1=1, axis2=2).real
        moments[-1, spin] = 0 if is_even else alone
        layers = np.concatenate([by_spin.sum(axis=0), marked[:1]])
    return (moments + moments.T) / np.trace(layers[0]).real + np.eye(len(moments))


def _sample(sites: list[np.ndarray], reads: int, generator: np.random.Generator) -> np.ndarray:
    """int8 [reads, n] from such a state, one spin after another."""
    left, spins = np.ones((reads, 1), dtype=np.complex64), np.empty((reads, len(sites)), np.int8)
    for place, site in enumerate(sites):
        both = np.tensordot(left, site, 1)
        norms = np.linalg.norm(both, axis=2)
        down = (generator.random(reads) * (norms**2).sum(axis=1) < norms[:, 1] ** 2).astype(int)
        left = both[np.arange(reads), down] / norms[np.arange(reads), down, None]
        spins[:, place] = 1 - 2 * down
    return spins
