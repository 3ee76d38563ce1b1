"""The solver, given the table, against its limits and against a plain minimax in NumPy."""

import numpy as np
from timing import Row, command, race, ratio_row

import tangled


def plain_minimax(results, edges):
    """The value of all 4^E positions, from the winners [3^E]."""
    values = np.zeros((4,) * edges, dtype=np.int8)
    values[(slice(1, 4),) * edges] = results.reshape((3,) * edges)
    values, numbers = values.ravel(), np.arange(4**edges, dtype=np.int32)
    plies = sum((numbers >> 2 * edge & 3 > 0).view(np.int8) for edge in range(edges))
    for ply in reversed(range(edges)):
        layer, sign = np.flatnonzero(plies == ply), 1 - 2 * (ply % 2)
        best = np.full(len(layer), -1, dtype=np.int8)
        for edge in range(edges):
            free = np.flatnonzero(layer >> 2 * edge & 3 == 0)
            after = [sign * values[layer[free] + (color << 2 * edge)] for color in (1, 2, 3)]
            best[free] = np.max([best[free], *after], axis=0)
        values[layer] = sign * best
    return values


def rows():
    table, positions = tangled.table("moser", workers=2), 4**11
    tangled.table("petersen", workers=2)
    value = tangled.solve("moser", None, table).value

    def ours():
        return tangled.solve("moser", None, table).to_json()["solved_positions"]

    def peer():
        assert plain_minimax(table.results, edges=11)[0] == value
        return positions

    rates = race(ours, peer)
    row, seconds = ratio_row("", "", *rates, ""), positions / rates[0]
    times = f"{seconds:.2f} s", f"plain NumPy: {positions / rates[1]:.2f} s"
    yield Row("solving moser", *times, row.result)
    seconds, _ = command("solve", "moser", "--workers", 1)
    yield Row("the same with Python's start-up", f"{seconds:.1f} s", "", "")
    seconds, memory = command("solve", "petersen", "--workers", 1)
    shown = f"{seconds:.0f} s, {memory:.2f} GB"
    yield Row("solving petersen, whole command", shown, "", "")
