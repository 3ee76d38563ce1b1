"""Many copies of a board on a chip, with one qubit for each vertex."""

from itertools import islice

import networkx as nx
import numpy as np

from tangled.core.errors import TangledError
from tangled.core.progress import progress
from tangled.physics.simulator import Graph

_WINDOWS = (3, 6)  # in boards: the sizes of the neighborhoods that are searched
_LEAST_WINDOW = 48
_SECONDS_IN_WINDOW, _SECONDS_ON_CHIP = 1, 60
_MOST_SLOW_FAILURES = 8


def find_copies(graph: Graph, chip: nx.Graph) -> np.ndarray:
    """int [copies, V]: each vertex's qubit. No two copies share one.

    Searching the whole chip takes half a second a copy, so each search keeps to the free qubits
    around one qubit. Those sweep the chip from its rim, which packs the copies tightly.
    """
    from minorminer.subgraph import find_subgraph

    board, free, copies = graph.network(), chip.copy(), []
    rim = min(max(nx.connected_components(chip), key=len), key=lambda q: (chip.degree[q], q))
    centres, tried = list(nx.single_source_shortest_path_length(chip, rim)), set()
    misses = 0
    with progress("Embedding the board", len(centres)) as advance:
        for centre in centres:
            advance(1)
            while centre in free and centre not in tried:
                found: dict = {}
                for boards in _WINDOWS:
                    size = max(_LEAST_WINDOW, boards * graph.vertices)
                    window = [centre, *(q for _, q in islice(nx.bfs_edges(free, centre), size))]
                    if not found and len(window) >= graph.vertices:
                        near = nx.Graph(free.subgraph(window))
                        found = find_subgraph(board, near, timeout=_SECONDS_IN_WINDOW)
                if found:
                    copies.append([found[vertex] for vertex in range(graph.vertices)])
                    free.remove_nodes_from(copies[-1])
                else:
                    tried.update(window[: len(window) // 3 + 1])
                    misses += len(window) > 2 * _LEAST_WINDOW
            if misses > _MOST_SLOW_FAILURES + len(copies):
                break
    if not copies and (found := find_subgraph(board, chip, timeout=_SECONDS_ON_CHIP)):
        copies.append([found[vertex] for vertex in range(graph.vertices)])
    if not copies:
        raise TangledError(
            "no way was found to give each vertex of this board one qubit, and chains of qubits "
            "would change the physics: use a board with fewer or less crowded edges"
        )
    return np.array(copies, dtype=np.int64)
