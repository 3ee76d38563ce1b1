"""What a second core gives, and the whole experiment."""

import tempfile
import time

import numpy as np
from timing import Row, command, empty_cache

import tangled
from tangled.physics.symmetry import symmetry_classes

TOURNAMENT = ["tournament", "moser", "Random", "MCTS[100,SE]", "MCTS[100,SA]", "--games"]


def speedup(work, seconds, rounds=1):
    one, two = np.median([[seconds(1), seconds(2)] for _ in range(rounds)], axis=0)
    shown = f"{two:.1f} s", f"one core: {one:.1f} s", f"{one / two:.2f} times"
    return Row(f"{work}, two cores", *shown)


def table_call(workers):
    with empty_cache():
        symmetry_classes.cache_clear()
        started = time.perf_counter()
        tangled.table("petersen", workers=workers)
        return time.perf_counter() - started


def table_command(workers):
    with empty_cache():
        return command("table", "petersen", "--workers", workers)[0]


def rows():
    command(*TOURNAMENT, 2)  # compiles the kernels and fills the tables
    tangled.table("k3")
    yield speedup("the Petersen table", table_call, rounds=3)
    yield speedup("the same with Python's start-up", table_command)
    yield speedup("120,000 games", lambda n: command(*TOURNAMENT, 40_000, "--workers", n)[0])
    with empty_cache(), tempfile.TemporaryDirectory() as folder:
        seconds, gigabytes = command("experiment", "prism", "--out", folder, "--workers", 2)
    found = f"{seconds / 60:.1f} min, {gigabytes:.2f} GB"
    yield Row("experiment prism, two cores", found, "", "")
