import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import tangled
from tangled.cli.main import main
from tangled.web.app import create_app
from tangled.web.board_registry import BoardRegistry

SAMPLES = Path(__file__).parents[1] / "samples" / "v1"


@pytest.fixture
def client(tmp_path):
    app = create_app(BoardRegistry(), tmp_path)
    with TestClient(app, base_url="http://127.0.0.1:8000") as client:
        yield client


@pytest.fixture(scope="session")
def stored_runs(tmp_path_factory):
    """Released runs of each kind, an experiment with misjudged games, and a small tournament."""
    runs = tmp_path_factory.mktemp("runs")
    for name in "sweep", "training", "experiment":
        shutil.copytree(SAMPLES / name, runs / f"old-{name}")
    words = "experiment barbell --approx ground --agents Perfect[SE],Perfect[ground] --games 120"
    main([*words.split(), "--workers", "1", "--out", str(runs / "ground")])
    shutil.copytree(SAMPLES / "design", runs / "unfinished")
    tangled.design_spins("k3", runs / "design", target=[[1, 1, 1]] * 3, calls=12)
    named = tangled.load_board([("Ada", "Bo"), ("Bo", "Cyrus"), ("Cyrus", "Ada")])
    players = {"<img src=x onerror=alert(1)>": "Random", "=b": "Random"}
    tangled.tournament(named, players, games=6, out=runs / "cup")
    (runs / "cup" / "report.html").write_text("<h1>A report</h1><script>alert(1)</script>")
    return runs
