"""What commit 494835e stored opens, and goes on. Never regenerate these samples.

runs.tar.xz holds the run of each of its `commands.json`, and one of `sample_game`, both finished
and with every second shard taken out. Pictures and reports are left out.
"""

import json
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import tangled
from tangled import compare_runs, load_run
from tangled.core.elo import ONE_SEED
from tangled.store import cache
from tangled.store.runs import OUTDATED

ARCHIVE = Path(__file__).parents[1] / "samples" / "release-494835e" / "runs.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    COMMANDS = json.load(archive.extractfile("./commands.json"))


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "sample_game", raising=False)


def stored(name):
    return json.loads(Path("finished", name, "results.json").read_bytes())


def holds(new, old):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) >= len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", [*COMMANDS, "game"])
def test_a_finished_run_opens_whole(name):
    run, old = load_run(f"finished/{name}"), stored(name)
    assert holds(run.data, {k: x for k, x in old.items() if k not in ("format", "version")})
    assert run.frames() and all(figure.axes for figure in run.figures().values())


@pytest.mark.parametrize("name", ["experiment", "large-experiment", "sweep", "tournament"])
@pytest.mark.slow
def test_an_unfinished_run_goes_on_to_the_same_games(name, cli):
    found = cli(*COMMANDS[name].split(), "--out", f"unfinished/{name}", "--workers", 1, "--json")
    for key, column in ("matches", "wins"), ("points", "wins"), ("rows", "misjudged"):
        old = [row[column] for row in stored(name).get(key, [])]
        assert [row[column] for row in found.json.get(key, [])] == old


def test_a_users_own_game_goes_on_from_its_recorded_settings():
    names = [f"sample_game:{name}" for name in ("Digits", "truth", "approx")]
    found = tangled.game_experiment(*names, "unfinished/game")
    assert holds(found.matches, stored("game")["matches"])


def test_an_old_gap_is_shown_head_to_head_and_without_an_interval_that_is_too_narrow():
    run = load_run("finished/experiment")
    searched, trained = (gap["head_to_head"] for gap in run.data["gaps"])
    assert searched["covers"] == "games" and (trained["low"], trained["high"]) == (None, None)
    both = compare_runs([run, "finished/sweep"])
    assert both.rows[0]["value"] == searched["elo"]
    assert both.warnings == [f"experiment: {each}" for each in run.cautions]
    assert ONE_SEED in run.cautions


def test_an_old_design_run_shows_its_true_value():
    shown, runs = load_run("finished/spins").headlines(), stored("spins")["runs"]
    assert [each.value for each in shown] == [run["true_value"] for run in runs]


def test_an_old_export_and_old_verdicts_are_read():
    exported = tangled.load_board("diamond", anneal_ns=2)
    scores = tangled.adjudicate(exported, "12223", "noisy:energy_scale=0.7").scores
    found = tangled.adjudicate(exported, "12223", "measured:file=export.csv").scores
    assert found == pytest.approx(scores, abs=1e-3)
    said = json.loads(Path("verdicts.json").read_bytes())[0]["score"]
    assert tangled.adjudicate("diamond", "12223", "measured:file=verdicts.json").scores == said


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rivals", "calibration", "noisy-experiment"])
def test_work_that_rests_on_the_old_coarse_grids_is_done_again_and_kept(name, cli):
    folder, before = Path("finished", name), stored(name)
    assert any(OUTDATED in each for each in load_run(folder).cautions)
    command = [*COMMANDS[name].split(), "--out", folder, "--workers", 1, "--json"]
    found = cli(*command)
    assert found.json and "done again" in found.err
    assert json.loads((folder / "before-correction" / "results.json").read_bytes()) == before
    assert not any(OUTDATED in each for each in load_run(folder).cautions)


def test_a_cached_table_of_a_corrected_method_is_not_used(empty_cache, capsys):
    board = tangled.load_board("k3")
    old = {"vertices": board.vertices, "edges": board.edges}
    old["model"] = tangled.make_adjudicator(board, "se:tolerance=0.01").identity
    cache.write_table(old, {"replicates": np.zeros(1)})
    found = tangled.table(board, "se:tolerance=0.01").scores()
    assert found == pytest.approx(tangled.table(board).scores(), abs=0.01)
    assert "before a correction" in capsys.readouterr().err
