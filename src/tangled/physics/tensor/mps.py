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
from tangled.physics.schedule import Schedule, default_schedule, integral
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Part,
    Signs,
    Simulator,
    bracketed,
    coupled_parts,
)
from tangled.physics.tensor import tdvp

_X, _Z = np.array([[0.0, 1], [1, 0]]), np.diag([1.0, -1])
_STARTING_BOND = 16  # H(0) is nearly a field alone, so its ground state is barely entangled
_RADIANS = 2.5  # of the fastest flip in a step; at pi, pairs of flips resonate
_LAST_ANGLE = 0.003  # once the field can turn a spin no further than this, the anneal is over
_LEAST_STEPS, _MOST_STEPS = 150, 10**6
_COARSER = 1.2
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
        return replace(SIMULATED, seconds_per_state=seconds)

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        self.check(graph)
        from threadpoolctl import threadpool_limits

        found = np.tile(np.eye(graph.vertices), (2, len(couplings), 1, 1))
        with threadpool_limits(1):  # the matrices are too small to share out
            for fine, coarse, coupling in zip(*found, couplings, strict=True):
                for part in map(_threaded, coupled_parts(graph, coupling)):
                    block = part.members[:, None], part.members
                    fine[block] = self.anneal(part, self.bond)
                    coarse[block] = self.anneal(part, self.bond // 2, _COARSER)
        return bracketed(*found)

    def anneal(self, part: Part, bond: int, stretch: float = 1.0) -> np.ndarray:
        """The correlations [n, n] of a part whose members are in their order on the line."""
        s, a, b = self.schedule.points.T
        rates = np.pi * self.anneal_ns * np.array([a, b])  # radians per unit of s
        grid = _time_grid(s, rates[0], rates[1] * np.bincount(part.bonds.ravel()).max(), stretch)
        angles = np.diff([integral(s, rate, grid) for rate in rates]).T
        operators = _operators(part)
        sites = _starting_state(_hamiltonian(operators, a[0], b[0]), bond)
        with progress(f"Simulating {len(sites)} spins at bond {bond}", len(angles)) as advance:
            for step, (field_angle, bond_angle) in enumerate(angles):
                hamiltonian = _hamiltonian(operators, field_angle, bond_angle)
                sites = tdvp.sweep(
                    sites, tdvp.mirrored(hamiltonian) if step % 2 else hamiltonian, 1
                )
                advance(1)
        return _measure(sites)

    def _require_room(self, spins: int, bonds: np.ndarray) -> None:
        channels = 2 + min(spins // 2, len(bonds) - spins + 2)
        size = 8 * min(self.bond, 2 ** (spins // 2)) ** 2 * (spins * (channels + 6) + 100)
        if size > _MOST_BYTES:
            raise TangledError(
                f"a bond dimension of {self.bond} on {spins} spins could need {memory_size(size)} "
                f"of memory, and the limit is {memory_size(_MOST_BYTES)}: use a smaller bond"
            )


def _threaded(part: Part) -> Part:
    """The part in an order that few bonds cross at any place: the best of the greedy ones."""
    spins = len(part.members)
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
    order = orders[costs.argmin()]
    return Part(part.members[order], np.sort(np.argsort(order)[part.bonds]), part.couplings)


def _operators(part: Part) -> list[np.ndarray]:
    """Each site's operator in three parts, [3, left, right, 2, 2]: fixed, the field's, the bonds'.

    Channel 0 has met no term yet, and the last is past its term. Each other one carries the Z of an
    earlier spin that has a bond still to close.
    """
    found, waiting = [], list[int]()
    for site in range(len(part.members)):
        later = np.unique(part.bonds[(part.bonds[:, 0] <= site) & (part.bonds[:, 1] > site), 0])
        operator = np.zeros((3, len(waiting) + 2, len(later) + 2, 2, 2), dtype=np.float32)
        operator[0, 0, 0] = operator[0, -1, -1] = np.eye(2)
        operator[1, 0, -1] = -_X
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


def _time_grid(
    s: np.ndarray, field_rate: np.ndarray, bond_rate: np.ndarray, stretch: float
) -> np.ndarray:
    """An even number of steps' boundaries in s, up to where the field has gone."""
    fine = np.union1d(s, np.linspace(0, 1, 1001))
    turned = integral(s, field_rate, fine)
    fine = fine[: max(2, np.searchsorted(turned, turned[-1] - _LAST_ANGLE) + 1)]
    field_rate, bond_rate = np.interp(fine, s, field_rate), np.interp(fine, s, bond_rate)
    density = 2 * np.hypot(field_rate, bond_rate) / _RADIANS + _LEAST_STEPS / fine[-1]
    counts = integral(fine, density, fine) / stretch
    if counts[-1] > _MOST_STEPS:
        raise TangledError(
            f"this anneal needs over {_MOST_STEPS:,} steps: shorten it, and check that the "
            "schedule is in GHz"
        )
    return np.interp(np.linspace(0, counts[-1], int(counts[-1] / 2) * 2 + 3), counts, fine)


def _starting_state(hamiltonian: list[np.ndarray], bond: int) -> list[np.ndarray]:
    """The ground state, by DMRG, with each bond as wide as it may become."""
    import quimb.tensor as qtn

    spins, generator = len(hamiltonian), np.random.default_rng(0)

    def shapes(most: int) -> list[tuple[int, int, int]]:
        widths = [min(most, 2 ** min(cut, spins - cut)) for cut in range(spins + 1)]
        return [(widths[site], 2, widths[site + 1]) for site in range(spins)]

    guess = _network([generator.random(shape) for shape in shapes(min(bond, _STARTING_BOND))])
    guess.right_canonicalize_(normalize=True)
    ends = [hamiltonian[0][0], *hamiltonian[1:-1], hamiltonian[-1][:, 0]]
    search = qtn.DMRG1(
        qtn.MatrixProductOperator([end.astype(float) for end in ends], shape="lrud"),
        bond_dims=1,  # so that it widens no bond at random
        p0=guess,
    )
    search.solve(tol=1e-6, sweep_sequence="RL", max_sweeps=12)
    small = _arrays(search.state)
    wide = [
        np.pad(site, [(0, gap) for gap in np.subtract(shape, site.shape)])
        for site, shape in zip(small, shapes(bond), strict=True)
    ]
    state = _network(wide).right_canonicalize(normalize=True)
    return [np.ascontiguousarray(site, dtype=np.complex64) for site in _arrays(state)]


def _network(sites: list[np.ndarray]) -> Any:
    import quimb.tensor as qtn

    return qtn.MatrixProductState([sites[0][0], *sites[1:-1], sites[-1][:, :, 0]], shape="lpr")


def _arrays(state: Any) -> list[np.ndarray]:
    state.permute_arrays("lpr")
    first, *middle, last = (state[site].data for site in range(state.L))
    return [first[None], *middle, last[:, :, None]]


def _measure(sites: list[np.ndarray]) -> np.ndarray:
    """Exact <Z_i Z_j> of a state in which all sites but the first are isometries from the right."""
    from quimb.tensor import array_contract

    # Layer 0 is the plain overlap of the sites so far, and layer k + 1 has a Z on spin k.
    layers, signs = np.ones((1, 1, 1), dtype=complex), np.diag(_Z)
    correlations = np.zeros((len(sites), len(sites)))
    for spin, site in enumerate(sites):
        by_spin = array_contract([layers, site.conj(), site], ["kab", "asc", "bsd"], "skcd")
        marked = np.tensordot(signs, by_spin, 1)
        correlations[spin, :spin] = np.trace(marked[1:], axis1=1, axis2=2).real
        layers = np.concatenate([by_spin.sum(axis=0), marked[:1]])
    return (correlations + correlations.T) / np.trace(layers[0]).real + np.eye(len(sites))
