"""What the benchmarks share."""

import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil


class Row(NamedTuple):
    work: str
    ours: str
    peer: str
    result: str


def ratio_row(work, unit, ours, peer, peer_name):
    def rate(value):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    ratio = ours / peer
    shown = f"{rate(ours)} {unit}", f"{peer_name}: {rate(peer)}", f"{rate(ratio)} times"
    return Row(work, *shown)


def rate_of(work):
    """`work()` returns how much it did."""
    started = time.perf_counter()
    amount = work()
    return amount / (time.perf_counter() - started)


def race(*works, rounds=3):
    """Each one's median rate. They take turns, so that a busy machine slows all alike."""
    rates = [[rate_of(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*rates, strict=True)]


@contextmanager
def empty_cache():
    with tempfile.TemporaryDirectory() as folder:
        before, os.environ["TANGLED_CACHE"] = os.environ["TANGLED_CACHE"], folder
        try:
            yield
        finally:
            os.environ["TANGLED_CACHE"] = before


@cache
def _unpacked():
    folder = tempfile.TemporaryDirectory()
    root, archive = Path(__file__).parents[1], Path(folder.name, "source.tar")
    subprocess.run(["git", "-C", root, "archive", "-o", archive, "494835e", "src"], check=True)
    with tarfile.open(archive) as packed:
        packed.extractall(folder.name, filter="data")
    return folder


def earlier_source():
    """A folder that holds `src` as it was at commit 494835e."""
    return Path(_unpacked().name)


def earlier(script, *arguments):
    """Run `script` on commit 494835e. It reads its arguments as JSON, and prints its answer so."""
    variables = os.environ | {"PYTHONPATH": f"{earlier_source()}/src", "TANGLED_QUIET": "1"}
    line = [sys.executable, "-c", script, json.dumps(arguments)]
    return json.loads(
        subprocess.run(line, env=variables, stdout=subprocess.PIPE, check=True).stdout
    )


def command(*arguments):
    """Run `tangled` from its start: seconds, and the peak memory of all its processes in GB."""
    started, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "tangled", *map(str, arguments)]
    process = psutil.Popen(line, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"{' '.join(line)} failed")
    return time.perf_counter() - started, peak / 1e9
