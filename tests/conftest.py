import gc
import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from tangled.cli.main import main
from tangled.learn import presets
from tangled.search import agents

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
gc.set_threshold(20_000)  # with every library loaded, each full collection is slow


@pytest.fixture(autouse=True, scope="session")
def shared_cache(tmp_path_factory):
    os.environ["TANGLED_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("TANGLED_CACHE_MB", None)


@pytest.fixture(autouse=True, scope="session")
def no_account(tmp_path_factory):
    """No test can reach a developer's own Leap account or ledger."""
    folder = tmp_path_factory.mktemp("ocean")
    for name in [name for name in os.environ if name.startswith(("DWAVE_", "TANGLED_QPU"))]:
        del os.environ[name]
    (folder / "dwave.conf").write_text("[defaults]\n")
    os.environ["DWAVE_CONFIG_FILE"] = str(folder / "dwave.conf")
    os.environ["TANGLED_LEDGER"] = str(folder / "ledger.sqlite")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TANGLED_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def small_presets(monkeypatch):
    """The real presets with few games, so that an iteration takes a moment."""
    for name, preset in presets._PRESETS.items():
        few = {"games": 40, "rollouts": 12, "probe_games": 16, "iterations": 2}
        small = preset.changed(**few, gating_games=min(preset.checks.gating_games, 20))
        monkeypatch.setitem(presets._PRESETS, name, small)


@pytest.fixture
def brief_searches(monkeypatch):
    """Agents keep their names but take three rollouts, for tests of a study's files."""
    whole = agents.SearchAgent.act
    monkeypatch.setattr(
        agents.SearchAgent,
        "act",
        lambda agent, *given: whole(replace(agent, rollouts=min(agent.rollouts, 3)), *given),
    )


@pytest.fixture
def user_module(tmp_path, monkeypatch):
    """Write a user's module into the current folder, and return its name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    name = "mine_" + "".join(filter(str.isalnum, tmp_path.name))

    def write(source):
        Path(f"{name}.py").write_text(f"import numpy as np\n{source}\n")
        return name

    yield write
    sys.modules.pop(name, None)


@pytest.fixture
def leap(tmp_path, monkeypatch):
    from leap import TOKEN, Leap

    with Leap() as server:
        settings = {"DWAVE_API_ENDPOINT": server.url, "DWAVE_API_TOKEN": TOKEN, "no_proxy": "*"}
        settings |= {"TANGLED_LEDGER": tmp_path / "ledger.sqlite", "XDG_CACHE_HOME": tmp_path}
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
        yield server
        server.holding = False
        server.shutdown()


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run
