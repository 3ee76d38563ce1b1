import tarfile
from pathlib import Path

import numpy as np
import pytest

import tangled
from tangled import TangledError, compare_runs, load_run

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(ROOT / "tests/samples/release-883b1ad/runs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(
    ("name", "table", "figure"),
    [
        ("tournament", "games", "ratings"),
        ("training", "history", "curves"),
        ("experiment", "confusion", "gaps"),
        ("sweep", "points", "sweep"),
        ("spins", "designs", "best"),
        ("molecule", "runs", "building"),
        ("task", "designs", "progress"),
        ("reproduction", "tournaments", "figure12"),
    ],
)
def test_every_released_run_gives_tables_figures_and_main_results(name, table, figure, released):
    run = load_run(released / "finished" / name)
    assert len(run.frames()[table]) and run.figures()[figure].axes
    twin = type(run)(released / "copy", run.kind, run.settings, run.data)
    rows = compare_runs([run, twin]).rows
    assert [row["value"] for row in rows[: len(rows) // 2]] == [
        row["value"] for row in rows[len(rows) // 2 :]
    ]
    assert load_run(released / "unfinished" / name).kind == run.kind


def test_a_stored_run_has_the_tables_of_its_result_and_exports_its_figures(cli, tmp_path, released):
    agents = ["Random", "Perfect[GS]"]
    frames = tangled.tournament("diamond", agents, games=6, out=tmp_path / "a").frames()
    stored = load_run(tmp_path / "a").frames()
    assert frames.keys() == stored.keys() and all(frames[k].equals(stored[k]) for k in frames)
    (path,) = cli("export", tmp_path / "a", "--format", "PDF", "--out", tmp_path, "--json").json[
        "files"
    ]
    assert Path(path).read_bytes().startswith(b"%PDF")
    assert (
        cli("export", tmp_path / "a", released / "finished/tournament", "--out", tmp_path).status
        == 0
    )
    assert "<svg" in (tmp_path / "runs.svg").read_text(encoding="utf-8")
    assert len((tmp_path / "runs.csv").read_text().splitlines()) == 1 + 2 + 3
    for other, cause in (
        ("finished/sweep", "different things"),
        ("unfinished/tournament", "not finished"),
    ):
        with pytest.raises(TangledError, match=cause):
            compare_runs([tmp_path / "a", released / other])


def test_many_games_are_read_in_pieces_as_few_are(tmp_path, monkeypatch):
    tangled.tournament("k3", {"a, b": "Random", "c": "Greedy"}, games=30, out=tmp_path)
    whole = tangled.load_run(tmp_path).frames()["games"]
    monkeypatch.setattr("tangled.store.games._PIECE", 7)
    assert len(whole) == 30 and tangled.load_run(tmp_path).frames()["games"].equals(whole)
    with (tmp_path / "games.csv").open("a") as file:
        file.write("c,d,0,E0G E1G E2G,222,0,2,nobody\n")
    with pytest.raises(tangled.TangledError, match=r"line 32.*nobody"):
        tangled.load_run(tmp_path).frames()


def test_a_histogram_has_the_draws_in_bins_of_their_own():
    found = tangled.compare("barbell", "ground", "sa")
    edges, counts = (np.array(found.histograms[key]) for key in ("edges", "truth"))
    inside = np.flatnonzero(abs(edges) < 0.2501)[:-1]
    assert len(inside) == 15 and counts[inside].sum() == sum(found.confusion["draw"].values())
