"""What a second core gives, for whole commands from their start."""

import tempfile

from timing import Row, command, empty_cache

TOURNAMENT = ["tournament", "moser", "Random", "MCTS[100,SE]", "MCTS[100,SA]", "--games"]


def speedup(work, seconds):
    one, two = seconds(1), seconds(2)
    ours, peer = f"{two:.1f} s", f"one core: {one:.1f} s"
    return Row(
        f"{work}, two cores", ours, peer, f"{one / two:.2f} times", "1.7 times", one / two >= 1.7
    )


def table_seconds(workers):
    with empty_cache():
        return command("table", "petersen", "--workers", workers)[0]


def rows():
    command(*TOURNAMENT, 2)  # compiles the kernels and fills the tables
    yield speedup("the Petersen table", table_seconds)
    yield speedup(
        "240,000 games", lambda cores: command(*TOURNAMENT, 80_000, "--workers", cores)[0]
    )
    with empty_cache(), tempfile.TemporaryDirectory() as folder:
        seconds, gigabytes = command("experiment", "prism", "--out", folder, "--workers", 2)
    found, met = f"{seconds / 60:.1f} min, {gigabytes:.2f} GB", seconds < 600 and gigabytes < 2
    yield Row("experiment prism, two cores", found, "", "", "under 10 min and 2 GB", met)
