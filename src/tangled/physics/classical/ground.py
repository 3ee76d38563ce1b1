"""Equal weight on every classical ground state, counted over a tree decomposition.

Each bag of the decomposition has an entry for each configuration of its spins. It shares some
spins with its parent, and has a slot for each configuration of those.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, NamedTuple

import networkx as nx
import numpy as np

from tangled.core.capabilities import Capabilities
from tangled.core.errors import TangledError, memory_size
from tangled.core.kernels import kernel
from tangled.core.seeding import seed_from
from tangled.physics.ising import Ising, Observed
from tangled.physics.simulator import SIMULATED, Correlations, Graph, Signs, Simulator

_MOST_ENTRIES = 2**24
_TIE = 1e-12  # of all strengths together: energies that are closer count as equal
_BYTES_PER_ENTRY = 60
_ENTRIES_PER_SECOND = 5e7


@dataclass(frozen=True)
class GroundStates(Simulator):
    """The ideal limit of classical annealing."""

    name: ClassVar[str] = "ground"
    short_name: ClassVar[str] = "GS"
    description: ClassVar[str] = "all classical ground states weighted equally, an approximation"

    def check(self, graph: Graph) -> None:
        _decompose(graph)

    def capabilities(self, graph: Graph) -> Capabilities:
        entries = len(_decompose(graph).own_slots)
        return replace(
            SIMULATED,
            any_problem=True,
            seconds_per_state=entries / _ENTRIES_PER_SECOND,
            shard_size=max(1, min(2**24 // entries, 2**20 // graph.vertices**2)),
        )

    def _simulate(self, graph: Graph, couplings: Signs) -> Correlations:
        tree = _decompose(graph)
        matrices = np.empty((len(couplings), 1, graph.vertices, graph.vertices))
        for matrix, coupling in zip(matrices, couplings, strict=True):
            _correlate(tree, *_ground_entries(tree, coupling.astype(np.int32), 0), matrix[0])
        return Correlations(matrices)

    def anneal(self, problem: Ising, reads: int = 0, seed: int = 0) -> Observed:
        """Fields are bonds to a last spin, and each state is flipped so that this one is up."""
        problem.require_no_start(self.name)
        tree, strengths = _with_fields(problem)
        live, starts = _ground_entries(tree, strengths, _TIE * abs(strengths).sum())
        moments = np.empty((1, *problem.matrix.shape))
        _correlate(tree, live, starts, moments[0])
        spins = _sample(tree, live, starts, reads, np.random.default_rng(seed_from("reads", seed)))
        return Observed(moments, 0.0, spins[:, :-1] * spins[:, -1:])

    def seconds(self, problem: Ising) -> float:
        return len(_with_fields(problem)[0].own_slots) / _ENTRIES_PER_SECOND


class _Tree(NamedTuple):
    """B bags, parents first. Entries and slots are numbered across all bags."""

    parents: np.ndarray  # [B]
    entry_starts: np.ndarray  # [B + 1]
    slot_starts: np.ndarray  # [B + 1]
    own_slots: np.ndarray  # [entries]: the slot of its own bag that an entry agrees with
    parent_slots: np.ndarray  # for each bag in turn: its slot for each entry of its parent
    parent_shifts: np.ndarray  # [B]: add to a parent's entry to index `parent_slots`
    edge_homes: np.ndarray  # [E, 3]: a bag that holds the edge, and the bits of its two ends
    spin_homes: np.ndarray  # [V, 2]: a bag that holds the spin, and its bit


@lru_cache(maxsize=4)
def _decompose(graph: Graph) -> _Tree:
    network = graph.network()
    tree = nx.approximation.treewidth_min_fill_in(network)[1]
    root = max(tree, key=len)
    links = [(root, root), *nx.bfs_edges(tree, root)]
    number = {bag: place for place, (_, bag) in enumerate(links)}
    entries = sum(2 ** len(bag) + 2 ** len(parent) for parent, bag in links) // 2
    if entries > _MOST_ENTRIES:
        raise TangledError(
            f"counting ground states on this board (tree width {len(root) - 1}) would need "
            f"{memory_size(entries * _BYTES_PER_ENTRY)} of memory: use sa, which samples them"
        )

    def slots(bag: frozenset, shared: frozenset) -> np.ndarray:
        configurations = np.arange(2 ** len(bag), dtype=np.int32)
        found = np.zeros_like(configurations)
        for place, spin in enumerate(sorted(shared)):
            found |= (configurations >> sorted(bag).index(spin) & 1) << place
        return found

    def home(*spins: int) -> list[int]:
        bag = min((bag for bag in number if bag.issuperset(spins)), key=len)
        return [number[bag], *(sorted(bag).index(spin) for spin in spins)]

    shared: list[frozenset] = [frozenset(), *(parent & bag for parent, bag in links[1:])]
    parents = np.array([number[parent] for parent, _ in links])
    entry_starts = np.cumsum([0, *(2 ** len(bag) for bag in number)])
    slot_starts = np.cumsum([0, *(2 ** len(spins) for spins in shared)])
    own, above = (
        [slots(link[end], shared[bag]) + int(slot_starts[bag]) for bag, link in enumerate(links)]
        for end in (1, 0)
    )
    return _Tree(
        parents=parents,
        entry_starts=entry_starts,
        slot_starts=slot_starts,
        own_slots=np.concatenate(own).astype(np.uint32),
        parent_slots=np.concatenate(above).astype(np.uint32),
        parent_shifts=np.cumsum([0, *map(len, above[:-1])]) - entry_starts[parents],
        edge_homes=np.array([home(*edge) for edge in graph.edges], dtype=np.int64).reshape(-1, 3),
        spin_homes=np.array([home(spin) for spin in range(graph.vertices)]),
    )


def _with_fields(problem: Ising) -> tuple[_Tree, np.ndarray]:
    edges = np.argwhere(np.triu(problem.matrix))
    graph = Graph(problem.spins + 1, tuple((u, v) for u, v in edges.tolist()))
    return _decompose(graph), problem.matrix[tuple(edges.T)]


def _sample(
    tree: _Tree, live: np.ndarray, starts: np.ndarray, reads: int, generator: np.random.Generator
) -> np.ndarray:
    """int8 [reads, V]. Each bag's entry is drawn among those that agree with its parent's."""
    chances, chosen = _chances_given_slots(tree, live, starts), list[np.ndarray]()
    for bag, parent in enumerate(tree.parents):
        own = slice(starts[bag], starts[bag + 1])
        order = np.argsort(tree.own_slots[live[own]], kind="stable")
        entries = live[own][order]
        slots = tree.parent_slots[chosen[parent] + tree.parent_shifts[bag]] if bag else [0] * reads
        # The chances of each slot's entries sum to 1, so the slot of rank k has those from k on.
        ranks = np.unique(tree.own_slots[entries]).searchsorted(slots)
        places = np.cumsum(chances[own][order]).searchsorted(ranks + generator.random(reads))
        ends = (tree.own_slots[entries].searchsorted(slots, side) for side in ("left", "right"))
        chosen.append(entries[places.clip(next(ends), next(ends) - 1)])
    bags, bits = tree.spin_homes.T
    return (1 - 2 * ((np.array(chosen)[bags].T - tree.entry_starts[bags]) >> bits & 1)).astype(
        np.int8
    )


@kernel(nogil=True)
def _ground_entries(tree: _Tree, coupling: np.ndarray, tie: float) -> tuple[np.ndarray, np.ndarray]:
    """The entries that occur in some ground state, and where each bag's begin among them."""
    parents, starts, _, own_slots, parent_slots, shifts, edge_homes, _ = tree
    broken = np.zeros(starts[-1], dtype=coupling.dtype)  # the least strength that a subtree breaks
    for edge in np.flatnonzero(coupling):
        bag, first, second = edge_homes[edge]
        inside, wants_unequal = broken[starts[bag] : starts[bag + 1]], coupling[edge] > 0
        strength = abs(coupling[edge])
        for spins in range(len(inside)):
            inside[spins] += strength * (((spins >> first) ^ (spins >> second) ^ wants_unequal) & 1)
    least = np.full(tree.slot_starts[-1], np.abs(coupling).sum(), dtype=coupling.dtype)
    for bag in range(len(parents) - 1, -1, -1):
        for entry in range(starts[bag], starts[bag + 1]):
            least[own_slots[entry]] = min(least[own_slots[entry]], broken[entry])
        if bag:
            for entry in range(starts[parents[bag]], starts[parents[bag] + 1]):
                broken[entry] += least[parent_slots[entry + shifts[bag]]]
    reached = np.zeros(len(least), dtype=np.bool_)
    reached[0] = True
    live, live_starts = np.empty(len(broken), dtype=np.int64), np.zeros_like(starts)
    for bag, parent in enumerate(parents):
        for place in range(live_starts[parent], live_starts[parent + 1]):
            reached[parent_slots[live[place] + shifts[bag]]] = True
        count = live_starts[bag]
        for entry in range(starts[bag], starts[bag + 1]):
            if reached[own_slots[entry]] and broken[entry] <= least[own_slots[entry]] + tie:
                live[count] = entry
                count += 1
        live_starts[bag + 1] = count
    return live[: live_starts[-1]], live_starts


@kernel(nogil=True)
def _chances_given_slots(tree: _Tree, live: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each of the entries `live`: its share of the ground states that have its slot."""
    parents, own_slots, parent_slots = tree.parents, tree.own_slots, tree.parent_slots
    shifts, bags, totals = tree.parent_shifts, len(parents), np.zeros(tree.slot_starts[-1])
    # Upward, count each entry's completions below it. Only ratios matter, so keep them below 1.
    chances = np.ones(len(live))
    for bag in range(bags - 1, -1, -1):
        own = chances[starts[bag] : starts[bag + 1]]
        own /= own.max()
        for place in range(starts[bag], starts[bag + 1]):
            totals[own_slots[live[place]]] += chances[place]
        for place in range(starts[bag], starts[bag + 1]):
            chances[place] /= totals[own_slots[live[place]]]
        if bag:
            for place in range(starts[parents[bag]], starts[parents[bag] + 1]):
                chances[place] *= totals[parent_slots[live[place] + shifts[bag]]]
    return chances


@kernel(nogil=True)
def _correlate(tree: _Tree, live: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` [V, V], given the entries `live` of the ground states and their bags' `starts`."""
    parents, own_slots, parent_slots = tree.parents, tree.own_slots, tree.parent_slots
    shifts, bags = tree.parent_shifts, len(parents)
    totals = np.zeros(tree.slot_starts[-1])

    chances = _chances_given_slots(tree, live, starts)
    # Downward, turn chances given the slot into plain chances.
    for bag in range(1, bags):
        for place in range(starts[parents[bag]], starts[parents[bag] + 1]):
            totals[parent_slots[live[place] + shifts[bag]]] += chances[place]
        for place in range(starts[bag], starts[bag + 1]):
            chances[place] *= totals[own_slots[live[place]]]

    means, sums = np.empty(len(live)), np.empty(len(totals))  # of one spin, given entry or slot

    def carry(bag: int, upward: bool) -> None:
        """Pass the means across the slots between `bag` and its parent."""
        source, target = (bag, parents[bag]) if upward else (parents[bag], bag)
        for place in range(starts[bag], starts[bag + 1]):
            sums[own_slots[live[place]]] = 0
        for place in range(starts[source], starts[source + 1]):
            slot = own_slots[live[place]] if upward else parent_slots[live[place] + shifts[bag]]
            sums[slot] += chances[place] * means[place]
        for place in range(starts[target], starts[target + 1]):
            slot = parent_slots[live[place] + shifts[bag]] if upward else own_slots[live[place]]
            means[place] = sums[slot] / totals[slot]

    def sign(spin: int, place: int) -> int:
        bag, bit = tree.spin_homes[spin, 0], tree.spin_homes[spin, 1]
        return 1 - 2 * ((live[place] - tree.entry_starts[bag]) >> bit & 1)

    for spin in range(len(out)):
        bag = tree.spin_homes[spin, 0]
        for place in range(starts[bag], starts[bag + 1]):
            means[place] = sign(spin, place)
        above = np.zeros(bags, dtype=np.bool_)
        while bag:
            carry(bag, True)
            above[bag], bag = True, parents[bag]
        for bag in range(1, bags):
            if not above[bag]:
                carry(bag, False)
        for other in range(spin):
            bag, total = tree.spin_homes[other, 0], 0.0
            for place in range(starts[bag], starts[bag + 1]):
                total += chances[place] * means[place] * sign(other, place)
            out[spin, other] = out[other, spin] = total
        out[spin, spin] = 1
