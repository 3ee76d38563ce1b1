"""The first release's runs open or go on, and its JSON stays. Never regenerate these samples.

runs.tar.xz holds each of `released.RUNS` as that release left it: finished, and killed halfway. Its
pictures and reports are left out. `started.json` holds the run.json of commands with the real
presets, killed as they began.
"""

import json
import re
import sys
import tarfile
from pathlib import Path

import pytest
import released

from tangled.arena import appendix_a
from tangled.design.designers import designers
from tangled.learn import presets
from tangled.store import files
from tangled.store import runs as store_runs
from tangled.web.app import create_app
from tangled.web.board_registry import BoardRegistry

RELEASE = Path(__file__).parents[1] / "samples" / "release-883b1ad"
INTERFACE = json.loads((RELEASE / "interface.json").read_bytes())
with tarfile.open(RELEASE / "runs.tar.xz") as archive:
    STARTED = json.load(archive.extractfile("started.json"))


@pytest.fixture
def runs(tmp_path, monkeypatch):
    with tarfile.open(RELEASE / "runs.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "sample_task", raising=False)


@pytest.fixture
def tiny_presets(monkeypatch):
    for name, preset in presets._PRESETS.items():
        monkeypatch.setitem(presets._PRESETS, name, preset.changed(**released.TINY))
    monkeypatch.setattr(designers, "DESIGN", presets.DESIGN.changed(width=8, blocks=1))
    monkeypatch.setattr(appendix_a, "_SEQUENCES", 100)


def test_the_web_app_keeps_its_routes(tmp_path):
    now = released.routes(create_app(BoardRegistry(), tmp_path))
    assert set(INTERFACE["routes"]) - set(now) == set()


@pytest.mark.parametrize("command", INTERFACE["keys"])
def test_json_keeps_its_keys(command, cli, runs):
    now = released.keys_of(cli(*command.split(), "--json").json)
    assert set(INTERFACE["keys"][command]) - now == set()


def kept_work(folder):
    """Finished shards are written once, so a change of time shows one that was made again."""
    shards = (path for path in folder.rglob("shard-*") if "unfinished" not in path.parts[1:])
    return {path: path.stat().st_mtime_ns for path in shards}


def counts(data):
    """What does not rest on the rounding of this processor, on which the runs go on."""
    return (
        [m["wins"] + m["losses"] + m["draws"] for m in data.get("matches", [])],
        [run["calls"] for run in data.get("runs", [])],
        [point["misjudged"] for point in data.get("points", [])],
        [len(table["matches"]) for table in data.get("tournaments", [])],
        [row["games"] for row in data.get("history", [])],
    )


@pytest.mark.usefixtures("brief_searches")
@pytest.mark.parametrize("name", released.RUNS)
@pytest.mark.slow
def test_a_finished_run_opens_and_an_unfinished_one_goes_on(name, cli, runs, tiny_presets):
    finished, unfinished = Path("finished", name), Path("unfinished", name)
    if name == "training":
        record = files.load_arrays(finished / "checkpoint.safetensors", "checkpoint")[0]
    else:
        record = json.loads((finished / "results.json").read_bytes())
    assert not (unfinished / "results.json").exists()
    before, command = kept_work(finished) | kept_work(unfinished), released.RUNS[name].split()
    opened, resumed = (
        cli(*command, "--out", folder, "--workers", 1, "--json").json
        for folder in (finished, unfinished)
    )
    assert set(INTERFACE["run_keys"][name]) - released.keys_of(opened) == set()
    for key in {"matches", "history", "misjudged"} & record.keys():
        assert opened[key] == record[key]
    for key, own in ("points", "wins"), ("designs", "name"), ("tournaments", "matches"):
        assert [row[own] for row in opened.get(key, [])] == [r[own] for r in record.get(key, [])]
    assert counts(resumed) == counts(opened) == counts(record)
    assert kept_work(finished).keys() <= before.keys()
    assert before.items() <= (kept_work(finished) | kept_work(unfinished)).items()


@pytest.mark.parametrize("command", STARTED)
def test_the_same_command_goes_on_in_a_folder_with_its_own_settings(
    command, cli, tmp_path, monkeypatch
):
    (tmp_path / "run.json").write_text(json.dumps(STARTED[command]))
    check, accepted = store_runs._require_same_run, []

    def stop_once_accepted(manifest, identity):
        check(manifest, identity)
        accepted.append(manifest)
        raise KeyboardInterrupt

    monkeypatch.setattr(store_runs, "_require_same_run", stop_once_accepted)
    outcome = cli(*command.split(), "--out", tmp_path, "--workers", 1)
    if re.match("tournament (c60|petersen)", command):  # their networks are no longer shipped
        assert "has been replaced" in outcome.err
        assert json.loads((tmp_path / "run.json").read_text()) == STARTED[command]
    else:
        assert accepted == [tmp_path / "run.json"], outcome.err
