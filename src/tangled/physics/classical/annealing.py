"""Classical simulated annealing, with 64 reads in the bits of one word."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numba import njit, uint64
from numba.extending import intrinsic
from scipy.sparse import csr_array

from tangled.core.capabilities import Capabilities
from tangled.core.errors import require_count, require_number
from tangled.core.kernels import kernel
from tangled.core.seeding import fold, hash_rows, seed_from
from tangled.physics.ising import Ising, Observed, component_labels
from tangled.physics.simulator import (
    SIMULATED,
    Correlations,
    Graph,
    Signs,
    Simulator,
    classical_energies,
)

_REPLICATES = 32
_UPDATES_PER_SECOND = 1e9
_SLOWER_ONE_BY_ONE = 20
_MOST_SWEEPS = 10**11  # for one state, which then takes about two minutes a spin
_ALL = np.uint64(2**64 - 1)
_CHANCE_BITS = 53


@dataclass(frozen=True)
class SimulatedAnnealing(Simulator):
    """Metropolis updates on spins picked at random, with beta rising geometrically.

    The reads in one word share their picks, though not their chances. So they are not
    independent, and errors come from replicates, which share no word.
    """

    name: ClassVar[str] = "sa"
    short_name: ClassVar[str] = "SA"
    description: ClassVar[str] = "classical simulated annealing, a sampled approximation"

    reads: int = 10_000
    sweeps: int = 16
    beta: float = 3.0  # at the last sweep
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("reads", self.reads, least=2, most=10**9)
        require_count("sweeps", self.sweeps, most=10**6)
        require_number("beta", self.beta, positive=True)
        require_count("seed", self.seed, least=0)
        require_count("sa's reads times its sweeps", self.reads * self.sweeps, most=_MOST_SWEEPS)

    @property
    def replicates(self) -> int:
        return min(_REPLICATES, self.reads)

    def capabilities(self, graph: Graph) -> Capabilities:
        updates = self.reads * self.sweeps * graph.vertices
        return replace(
            SIMULATED,
            sampled=True,
            any_problem=True,
            seconds_per_state=updates / _UPDATES_PER_SECOND,
            shard_size=max(1, min(2**28 // updates, 2**17 // graph.vertices**2, 256)),
        )

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        endpoints = graph.endpoints()
        keys = self._keys(couplings)
        reads = np.diff(np.arange(self.replicates + 1) * self.reads // self.replicates)
        labels = component_labels(graph.vertices, endpoints, couplings)
        shape = (len(couplings), self.replicates, graph.vertices, graph.vertices)
        matrices = np.zeros(shape, dtype=np.float32)
        for out, coupling, label, key in zip(matrices, couplings, labels, keys, strict=True):
            lists = _neighbor_lists(graph.vertices, endpoints, coupling)
            _sample(lists, label, self.betas(coupling), reads, key, out)
        return Correlations(matrices)

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        """Here each read has picks of its own."""
        problem.require_no_start(self.name)
        count = replace(self, reads=max(reads, self.reads)).reads
        spins, lists = np.empty((count, problem.spins + 1), np.int8), csr_array(problem.matrix)
        key = np.uint64(seed_from("sa", self.seed, lists.data.tolist()) >> 1)
        betas = self.betas(np.append(problem.couplings, problem.fields))
        _anneal_one_by_one(lists.indptr, lists.indices, lists.data, betas, key, spins)
        return Observed.of_samples(spins[:, :-1], self.replicates, reads)

    def seconds(self, problem: Ising) -> float:
        return _SLOWER_ONE_BY_ONE * super().seconds(problem)

    def final_spins(self, graph: Graph, coupling: Signs) -> np.ndarray:
        """int8 [reads, V]: where each read ends, for couplings [E]."""
        words = np.empty((-(-self.reads // 64), graph.vertices), dtype=np.uint64)
        lists = _neighbor_lists(graph.vertices, graph.endpoints(), coupling)
        _anneal(lists, self.betas(coupling), self._keys(coupling[None])[0], words)
        bits = np.unpackbits(words.T.copy().view(np.uint8), axis=1, count=self.reads)
        return 1 - 2 * bits.T.view(np.int8)

    def _keys(self, couplings: np.ndarray) -> np.ndarray:
        return fold(hash_rows(couplings + 1), seed_from("sa", self.seed) >> 1)

    def distribution(self, graph: Graph, coupling: Signs) -> np.ndarray:
        """[2^V]: where endless reads would end, found by following the Markov chain exactly."""
        energies, size = classical_energies(graph, coupling), graph.vertices
        flipped = np.arange(2**size) ^ 1 << np.arange(size)[:, None]
        chances = np.full(2**size, 0.5**size)
        for beta in self.betas(coupling):
            rates = np.exp(-beta * (energies[flipped] - energies).clip(0)) / size
            for _ in range(size):
                leaving = chances * rates
                chances += (np.take_along_axis(leaving, flipped, axis=1) - leaving).sum(axis=0)
        return chances

    def betas(self, coupling: np.ndarray) -> np.ndarray:
        """The inverse temperature of each sweep, for couplings [E]."""
        first = (np.square(coupling, dtype=float).sum() + 0.001) ** -0.5
        return self.beta * (first / self.beta) ** np.linspace(0, 1, self.sweeps)[::-1]


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return uint64(uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@njit(forceinline=True)
def _next(state: Any) -> Any:
    """SplitMix64: the next state, and a random word."""
    state += uint64(0x9E3779B97F4A7C15)
    word = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
    return state, word ^ (word >> uint64(31))


@kernel()
def _neighbor_lists(vertices: int, endpoints: np.ndarray, coupling: Signs) -> tuple:
    """Degrees [V], coupled neighbors [V, V], and all-ones words [V, V] for opposing bonds."""
    degrees = np.zeros(vertices, dtype=np.int64)
    neighbors = np.zeros((vertices, vertices), dtype=np.uint32)
    opposed = np.zeros((vertices, vertices), dtype=np.uint64)
    for edge in np.flatnonzero(coupling):
        for end in range(2):
            spin = endpoints[edge, end]
            neighbors[spin, degrees[spin]] = endpoints[edge, 1 - end]
            opposed[spin, degrees[spin]] = _ALL if coupling[edge] > 0 else uint64(0)
            degrees[spin] += 1
    return degrees, neighbors, opposed


@kernel(nogil=True)
def _anneal(lists: tuple, betas: np.ndarray, state: Any, spins: np.ndarray) -> Any:
    """Fill `spins` (uint64 [words, V]) with 64 anneals a word. Returns the next random state."""
    (degrees, neighbors, opposed), (words, vertices) = lists, spins.shape
    exactly = np.empty(degrees.max() + 1, dtype=np.uint64)  # the reads with so many broken bonds
    # A flip that breaks k more bonds than it mends has the chance chances[sweep, k] / 2^53.
    chances = np.exp(-2 * np.outer(betas, np.arange(len(exactly)).astype(np.float64)))
    thresholds = (chances * (2.0**_CHANCE_BITS - 1)).astype(np.uint64)
    for word in range(words):
        for spin in range(vertices):
            state, spins[word, spin] = _next(state)
        for sweep in range(len(betas)):
            for _ in range(vertices):
                state, pick = _next(state)
                spin = (pick >> uint64(32)) * uint64(vertices) >> uint64(32)
                degree, own = degrees[spin], spins[word, spin]
                uphill_levels = (degree + 1) // 2
                for level in range(uphill_levels):
                    exactly[level] = uint64(0) if level else _ALL
                for bond in range(degree):
                    broken = own ^ spins[word, neighbors[spin, bond]] ^ opposed[spin, bond]
                    carried = uint64(0)
                    for level in range(uphill_levels):
                        held = exactly[level]
                        exactly[level], carried = held & ~broken | carried, held & broken
                undecided = uint64(0)
                for level in range(uphill_levels):
                    undecided |= exactly[level]
                flips, bit = ~undecided, _CHANCE_BITS
                # Each read compares a random number of its own with its threshold, bit by bit.
                while undecided and bit:
                    bit -= 1
                    ones = uint64(0)
                    for level in range(uphill_levels):
                        digit = thresholds[sweep, degree - 2 * level] >> uint64(bit) & uint64(1)
                        ones |= exactly[level] & digit * _ALL
                    state, draw = _next(state)
                    flips |= undecided & ones & ~draw
                    undecided &= ~(ones ^ draw)
                spins[word, spin] = own ^ flips
    return state


@kernel(nogil=True)
def _anneal_one_by_one(
    starts: np.ndarray,
    neighbors: np.ndarray,
    strengths: np.ndarray,
    betas: np.ndarray,
    state: Any,
    reads: np.ndarray,
) -> None:
    """Fill `reads` [N, n + 1], for the sparse rows of an `Ising.matrix`. The last spin stays up."""
    count = reads.shape[1] - 1
    for spins in reads:
        for spin in range(count + 1):
            state, word = _next(state)
            spins[spin] = -1 if word & uint64(1) and spin < count else 1
        for beta in betas:
            for _ in range(count):
                state, pick = _next(state)
                spin, pull = int((pick >> uint64(32)) * uint64(count) >> uint64(32)), 0.0
                for bond in range(starts[spin], starts[spin + 1]):
                    pull += strengths[bond] * spins[neighbors[bond]]
                state, draw = _next(state)
                if draw * 2.0**-64 < np.exp(2 * beta * spins[spin] * pull):
                    spins[spin] = -spins[spin]


@kernel(nogil=True)
def _sample(
    lists: tuple,
    label: np.ndarray,
    betas: np.ndarray,
    reads: np.ndarray,
    state: Any,
    out: np.ndarray,
) -> None:
    """Add the correlations of `reads` [R] anneals to `out` [R, V, V]."""
    vertices, words = len(label), (reads.max() + 63) // 64
    spins = np.empty((words, vertices), dtype=np.uint64)
    for replicate, count in enumerate(reads):
        state = _anneal(lists, betas, state, spins)
        for word in range(words):
            spare = min(64 * (word + 1) - count, 64)
            if spare > 0:
                spins[word] &= _ALL >> uint64(spare) if spare < 64 else uint64(0)
        for i in range(vertices):
            for j in range(i + 1):
                if label[i] == label[j]:  # across components the mean is exactly 0
                    unequal = uint64(0)
                    for word in range(words):
                        unequal += _count_bits(spins[word, i] ^ spins[word, j])
                    out[replicate, i, j] = out[replicate, j, i] = 1 - 2 * unequal / count
