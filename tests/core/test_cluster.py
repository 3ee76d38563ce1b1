"""A real `dask scheduler` and two `dask worker` processes, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from tangled import Cluster, TangledError, sweep, table, tournament, train
from tangled.agents.stored_networks import StoredNetwork
from tangled.core import cluster as cluster_module
from tangled.core.arrays import fingerprint
from tangled.store.shards import run_shards

pytestmark = pytest.mark.slow

HOST = ["--host", "127.0.0.1", "--no-dashboard"]


class Machines:
    """Each process has a folder of its own, and a cache that it cannot write to."""

    def __init__(self, root):
        self.root, self.processes = root, []
        listing = root / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", *HOST, "--port", "0", "--dashboard-address", "127.0.0.1:0",
            "--scheduler-file", listing,
        )  # fmt: skip
        wait_for(lambda: listing.exists() and listing.read_text().endswith("}"))
        self.address = json.loads(listing.read_text())["address"]

    def add_worker(self, threads=1):
        options = ["--no-nanny", "--nthreads", str(threads), "--dashboard-address", "127.0.0.1:0"]
        return self._start("worker", self.address, *HOST, *options)

    def _start(self, *arguments):
        home = self.root / str(len(self.processes))
        home.mkdir()
        (home / "file").touch()
        settings = {"TANGLED_CACHE": str(home / "file" / "cache"), "TMPDIR": str(home)}
        self.processes.append(
            subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments],
                cwd=home,
                env=os.environ | settings,
                stderr=subprocess.DEVNULL,
            )
        )
        return self.processes[-1]


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def running(root):
    machines = Machines(root)
    try:
        yield machines
    finally:
        for process in machines.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    with running(tmp_path_factory.mktemp("machines")) as machines:
        machines.workers = [machines.add_worker(threads) for threads in (2, 1)]
        with Cluster(machines.address) as cluster:
            wait_for(lambda: cluster.size() == 3)
        yield machines


@pytest.fixture
def cluster(machines):
    with Cluster(machines.address) as cluster:
        yield cluster


def test_the_workers_do_the_work(machines, cluster):
    def job(shard):
        time.sleep(0.1)
        return {"process": np.array([os.getpid()])}

    found = {part["process"][0] for part in run_shards(job, range(12), workers=cluster)}
    assert found == {worker.pid for worker in machines.workers}


def test_a_table_equals_the_local_one(cli, machines, empty_cache, tmp_path):
    command = ["table", "barbell", "--with", "sa", "--export", tmp_path / "t.npy", "--json"]
    assert cli(*command, "--scheduler", machines.address).json["states"] == 2187
    cli("cache", "--clear")
    assert (np.load(tmp_path / "t.npy") == table("barbell", "sa").scores()).all()


def test_a_sweep_equals_the_local_one(cluster, tmp_path):
    there, here = (
        sweep(
            "diamond", "rate=0.3,0.6", tmp_path / name, agent="MCTS[5]", games=40, workers=workers
        )
        for name, workers in (("there", cluster), ("here", 1))
    )
    for point in there.points + here.points:
        del point["seconds_per_state"]  # the one figure that is measured by a clock
    assert there.points == here.points


def test_a_users_module_travels_to_the_workers_also_after_an_edit(cluster, user_module):
    for sign in "+-":
        module = user_module(
            "def judge(board, states):\n    return states[:, 0] - states[:, 1]\n"
            "def agent(game, states, keys):\n"
            f"    return (game.legal(states) * (9 {sign} np.arange(9))).argmax(axis=1)"
        )
        sys.modules.pop(module, None)
        shutil.rmtree("__pycache__", ignore_errors=True)  # the edit keeps the size and the second
        agents, referee = [f"{module}:agent", "Random"], f"{module}:judge"
        there, here = (
            list(tournament("k3", agents, games=8, referee=referee, workers=workers).records())
            for workers in (cluster, 1)
        )
        assert there == here


def test_a_paid_adjudicator_stays_with_the_coordinator(cluster, tmp_path, small_presets):
    def judge(board, states):
        judge.asked += len(states)
        return states[:, 0] - 2

    judge.paid, judge.asked = True, 0
    run = train("k3", tmp_path, judge, workers=cluster)
    assert judge.asked == run.to_json()["adjudications"] > 0


def test_a_workers_error_reaches_the_user(cluster):
    def unloadable(shard):
        import not_installed_anywhere  # noqa: F401

    with pytest.raises(TangledError, match="on the scheduler and every worker"):
        run_shards(unloadable, [0], workers=cluster)
    with pytest.raises(TangledError, match="illegal action"):
        agents = [lambda game, states, keys: np.zeros(len(states), dtype=int), "Random"]
        tournament("k3", agents, games=20, workers=cluster)


@contextmanager
def killed_in_mid_run(machines, cluster, folder):
    """Yields a pool that kills a worker as soon as it has taken a shard of the run."""
    if machines.workers[1].poll() is not None:
        machines.workers[1] = machines.add_worker()
    wait_for(lambda: cluster.size() == 3)
    victim, run = machines.workers[1].pid, cluster.run

    def run_and_die(job, todo):
        def fatal(shard):
            if os.getpid() == victim:
                Path(folder, "died").touch()
                os.kill(victim, 9)
            return job(shard)

        return run(fatal, todo)

    cluster.run = run_and_die
    yield cluster
    assert Path(folder, "died").exists()
    machines.workers[1].wait()


def test_training_survives_a_killed_worker(machines, cluster, tmp_path):
    options = {
        "adjudicator": lambda board, states: states[:, 0] - 2,
        "iterations": 2,
        "games": 2048,
    }
    with killed_in_mid_run(machines, cluster, tmp_path) as workers:
        train("k3", tmp_path / "there", workers=workers, **options)
    train("k3", tmp_path / "here", **options)
    assert (
        len({fingerprint(StoredNetwork.load(tmp_path / n).weights) for n in ("there", "here")}) == 1
    )


def test_a_tournament_survives_a_killed_worker(machines, cluster, tmp_path):
    agents = ["Random", "MCTS[10,SE]", "MCTS[10,corrupt:noise=fresh]"]
    here = tournament("diamond", agents, games=2500)
    with killed_in_mid_run(machines, cluster, tmp_path) as workers:
        there = tournament("diamond", agents, games=2500, workers=workers)
    assert list(there.records()) == list(here.records())


def test_no_workers_and_a_lost_scheduler_are_clear_errors(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_WITHOUT_WORKERS", 1)
    with running(tmp_path) as machines, Cluster(machines.address) as cluster:
        with pytest.raises(TangledError, match="has no workers"):
            run_shards(dict, [{}], workers=cluster)
        monkeypatch.undo()
        machines.add_worker()
        scheduler = machines.scheduler.pid
        with pytest.raises(TangledError, match="closed or lost"):
            run_shards(lambda _: os.kill(scheduler, 9) or time.sleep(60), [0], workers=cluster)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", ""])
def test_an_unreachable_scheduler_is_a_clear_error(address, cli, tmp_path):
    with socket.socket() as taken:  # ours, and not listening
        taken.bind(("127.0.0.1", 0))
        address = address.format(taken.getsockname()[1])
        outcome = cli("train", "k3", "--out", tmp_path / "n", "--scheduler", address)
    assert (outcome.status, outcome.err.count("\n"), (tmp_path / "n").exists()) == (2, 1, False)
    assert "cannot reach a Dask scheduler" in outcome.err


def test_a_workers_threads_share_one_folder_of_modules(monkeypatch):
    make, before = tempfile.TemporaryDirectory, list(sys.path)
    monkeypatch.setattr(sys, "path", list(before))
    monkeypatch.setattr(tempfile, "TemporaryDirectory", lambda **o: time.sleep(0.1) or make(**o))
    cluster_module._module_folder.cache_clear()
    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(cluster_module._prepare, [cluster_module._release()] * 4, [{"a": b""}] * 4)
        )
    (folder,) = set(sys.path) - set(before)
    assert Path(folder, "a.py").exists()


def test_without_dask_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TangledError, match=r"tangled-lab\[cluster\]"):
        Cluster("")
