"""Each mishap gets one true line, and loses nothing."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numba
import numpy as np
import pytest

import tangled
from tangled import TangledError
from tangled.core import kernels
from tangled.store.files import write_text
from tangled.store.shards import run_shards

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def refusal(outcome):
    assert outcome.status == 2
    assert "Traceback" not in outcome.err and "Errno" not in outcome.err
    return outcome.err.splitlines()[-1]


@posix
@pytest.mark.parametrize("name", ["table.npy", "table.csv"])
def test_an_export_that_is_cut_short_is_reported_and_the_old_file_stays(name, tmp_path):
    import resource

    table, path = tangled.table("barbell", "ground"), tmp_path / name
    path.write_text("old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        with pytest.raises(OSError, match=name):
            table.export(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert ([*tmp_path.iterdir()], path.read_text()) == ([path], "old")


def test_the_next_write_removes_what_a_killed_one_left(tmp_path):
    (left := tmp_path / ".a.csv.0123abcd.tmp").touch()
    os.utime(left, (0, 0))
    write_text(tmp_path / "a.csv", "new")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_a_kernel_runs_uncached_where_no_folder_can_be_written(monkeypatch, capsys):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernels.kernel()(lambda number: number + 1)(1) == 2
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err


def test_a_cache_that_cannot_be_cleared_says_so(empty_cache, monkeypatch, cli):
    def refuse(path, missing_ok=False):
        raise PermissionError(13, "Permission denied", str(path))

    tangled.table("k3", "ground")
    monkeypatch.setattr(Path, "unlink", refuse)
    assert "Permission denied" in refusal(cli("cache", "--clear"))


@posix
def test_ctrl_c_during_an_import_stops_with_one_line(tmp_path):
    waits = "import pathlib, time\npathlib.Path('ready').touch()\ntime.sleep(60)"
    (tmp_path / "typer.py").write_text(waits)
    process = subprocess.Popen(
        [sys.executable, "-m", "tangled", "boards"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (tmp_path / "ready").exists():
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == "tangled: stopped; run the same command again to go on\n"
    assert process.returncode == 130


@posix
def test_a_worker_that_is_killed_gets_one_line():
    coordinator = os.getpid()

    def killed(shard):
        assert os.getpid() != coordinator
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(TangledError, match="a worker process died"):
        run_shards(killed, [0, 1, 2], workers=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--with", "corrupt:of=(" * 2000 + "sa" + ")" * 2000], "nest fewer"),
        (["--with", "sa:reads=" + "9" * 5000], "reads"),
        (["--red", "9" * 5000], "not on the board"),
        (["--epsilon", "9" * 5000], "epsilon"),
        (["--with", "sa:reads=1e9,sweeps=1e6"], "sweeps"),
    ],
)
def test_absurd_input_is_refused_in_one_short_line(arguments, cause, cli):
    line = refusal(cli("adjudicate", "k3", "123", *arguments))
    assert cause in line and len(line) < 400


def test_a_file_of_a_million_edges_is_refused_by_its_size(tmp_path, cli):
    (tmp_path / "b.txt").write_text("".join(f"{n} {n + 1}\n" for n in range(10**6)))
    assert "over the limit of 5 MB" in refusal(cli("boards", tmp_path / "b.txt"))


def test_the_advice_for_a_truncated_run_file_works_and_keeps_the_games(tmp_path, cli):
    def run(folder):
        return cli("tournament", "k3", "Random", "Greedy", "--games", 4, "--out", tmp_path / folder)

    first = run("a")
    (tmp_path / "a" / "run.json").write_text('{"format": "tang')
    assert "copy its run.json here" in refusal(run("a"))
    run("b")
    (tmp_path / "b" / "run.json").replace(tmp_path / "a" / "run.json")
    assert run("a").out == first.out


def test_a_list_of_thousands_of_players_is_rated(tmp_path, cli):
    generator, players = np.random.default_rng(0), 3000
    truth = generator.normal(0, 100, players)
    first = np.arange(players).repeat(4)
    second = (first + generator.integers(1, players, len(first))) % players
    wins = generator.binomial(200, 1 / (1 + 10 ** ((truth[second] - truth[first]) / 400)))
    rows = (f"p{a},p{b},{won},{200 - won},0" for a, b, won in zip(first, second, wins, strict=True))
    (tmp_path / "m.csv").write_text("player,opponent,wins,losses,draws\n" + "\n".join(rows))
    found = {
        r["player"]: r["elo"] for r in cli("elo", tmp_path / "m.csv", "--json").json["ratings"]
    }
    assert np.std([found[f"p{n}"] for n in range(players)] - truth) < 15


def test_a_damaged_ledger_of_the_stand_in_is_begun_again(empty_cache, cli):
    arguments = "adjudicate", "k3", "123", "--with", "standin:reads=100", "--json"
    first = cli(*arguments).json
    (ledger,) = empty_cache.rglob("*.sqlite")
    ledger.write_bytes(b"damaged" * 1000)
    assert cli(*arguments).json[0]["score"] == first[0]["score"]


def test_without_torch_only_networks_are_refused(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from tangled.cli.main import main; "
    code += "main(['boards', 'k3']); main(['train', 'k3', '--with', 'ground', '--out', 'run'])"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, "k3" in done.stdout) == (2, True)
    assert "networks need torch" in done.stderr
