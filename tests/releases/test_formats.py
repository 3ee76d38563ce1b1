"""What earlier releases stored must still open. Never regenerate the files in tests/samples."""

import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tangled import (
    Game,
    TangledError,
    adjudicate,
    design_spins,
    elo,
    experiment,
    ledger_info,
    load_board,
    load_reference,
    load_run,
    load_schedule,
    make_agent,
    rivals,
    solve,
    sweep,
    table,
    tournament,
    train,
)
from tangled.arena import matches
from tangled.design.tasks.chromophores import gap_correction
from tangled.design.tasks.chromophores.task import GUIDE
from tangled.design.tasks.spins.task import SpinTask
from tangled.learn import presets
from tangled.learn.settings import STORED_NAMES
from tangled.physics.classical.ground import GroundStates
from tangled.physics.surrogate import model as surrogate
from tangled.physics.tensor import runs, states
from tangled.store import files
from tangled.store.answers import Answers
from tangled.store.database import APPLICATIONS
from tangled.store.runs import run_folder
from tangled.studies.run_summaries import progress_of

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def samples(tmp_path):
    return Path(shutil.copytree(SAMPLES / "v1", tmp_path / "v1"))


def test_every_version_of_every_format_has_a_sample(tmp_path):
    samples = shutil.copytree(SAMPLES, tmp_path / "all", ignore=shutil.ignore_patterns("release-*"))
    records = [json.loads(path.read_text()) for path in samples.rglob("*.json")]
    for path in samples.rglob("*.safetensors"):
        records.append(files.load_arrays(path, path.stem.split("-")[0])[0])
    for path in samples.rglob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            (application,) = database.execute("PRAGMA application_id").fetchone()
        (kind,) = (kind for kind, number in APPLICATIONS.items() if number == application)
        records.append({"format": f"tangled-{kind}", "version": version})
    shipped = {"surrogate": surrogate.MODEL, "gaps": gap_correction.SHIPPED, "guide": GUIDE}
    records += [files.load_arrays(path, kind)[0] for kind, path in shipped.items()]  # no user's
    found = {(record["format"], record["version"]) for record in records}
    versions = files.FORMAT_VERSIONS.items()
    assert found == {(f"tangled-{kind}", n + 1) for kind, last in versions for n in range(last)}


def test_a_stored_model_gives_the_scores_that_it_gave(samples):
    found = adjudicate("diamond", "23222", f"learned:model={samples / 'learned'}")
    assert found.scores == pytest.approx([-2.0], abs=0.05)


def test_a_stored_entry_is_scored_again(samples, tmp_path):
    options = {"boards": ["ring:5"], "anneal_ns": [2], "openings": 2}
    (row,) = rivals(tmp_path / "run", adjudicators=[samples / "entry.safetensors"], **options).rows
    assert (row["rival"], row["correlation_error"]) == ("GS", pytest.approx(0.0016, abs=5e-4))


def test_a_stored_reference_set_is_read(samples):
    (part,) = load_reference(samples / "reference").parts
    true = adjudicate(part.board, part.states)
    assert part.correlations == pytest.approx(true.correlations, abs=1e-4)


@pytest.mark.slow
def test_a_tensor_network_goes_on_from_a_stored_state(samples):
    ring = load_board("ring:8").graph.problem(np.ones(8))
    assert runs._restored(samples / "tensor.safetensors").sweeps > 10
    sites, is_mirrored, *_ = runs.Run(ring, load_schedule(), 2, 16)._finished(
        samples / "tensor.safetensors"
    )
    found = states.measure(states.in_z(states.mirror_image(sites) if is_mirrored else sites))
    true = adjudicate(load_board("ring:8", anneal_ns=2), "3" * 8).correlations[0]
    assert found == pytest.approx(true, abs=0.01)


def test_a_stored_command_is_read(samples):
    command = "tangled tournament k3 Random Greedy --out runs/k3"
    assert progress_of(samples) == {"state": "stopped", "command": command}


def test_stored_calculations_of_a_design_are_used(samples, monkeypatch):
    monkeypatch.setattr(SpinTask, "measure", None)
    found = design_spins("k3", samples / "design", "ground", target=np.ones((3, 3)), calls=12)
    assert (found.best["value"], found.best["correlations"]) == (0, np.ones((3, 3)).tolist())


def test_a_saved_game_goes_on(samples, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("E2P\n"))
    found = cli("play", "--save", samples / "game.json", "--json").json
    assert (found["moves"], found["opponent"]) == (["E0G", "E1Z", "E2P"], "friend")
    assert found["winner"] == "red"


def test_a_stored_table_is_used(samples, monkeypatch):
    monkeypatch.setenv("TANGLED_CACHE", str(samples / "cache"))
    monkeypatch.setattr(GroundStates, "simulate", None)
    assert table("k3", "ground").scores() == pytest.approx(np.load(samples / "k3.npy"))


@pytest.mark.parametrize(("prefix", "board"), [("", "k3"), ("graph-", "diamond")])
def test_a_stored_network_gives_the_outputs_that_it_gave(prefix, board, samples):
    agent, game = make_agent(board, f"AZ[0,{samples / f'{prefix}training'}]"), Game(board)
    states = game.step(game.initial(game.actions), np.arange(game.actions))
    found = np.column_stack(agent.evaluator.evaluate(states, None))
    assert found == pytest.approx(np.load(samples / f"{prefix}outputs.npy"), abs=1e-5)


@pytest.mark.parametrize(("name", "others"), [("training", []), ("graph-training", ["p3"])])
def test_a_stored_checkpoint_trains_on(name, others, samples, monkeypatch):
    # The samples' networks are tiny, to keep the repository small.
    settings = json.loads((samples / name / "run.json").read_text())["settings"]
    ours = {stored: name for name, stored in STORED_NAMES.items()}
    tiny = presets.preset("plain").changed(**{ours.get(k, k): v for k, v in settings.items()})
    monkeypatch.setitem(presets._PRESETS, "tiny", tiny)
    before = files.load_arrays(samples / name / "checkpoint.safetensors", "checkpoint")[0][
        "history"
    ]
    run = train(
        "k3",
        samples / name,
        "ground",
        other_boards=others,
        preset="tiny",
        iterations=len(before) + 1,
    )
    assert run.history[:-1] == before


def test_a_network_plays_with_the_noise_that_its_file_states(samples, tmp_path, small_presets):
    def least_legal(folder):
        return make_agent("k3", f"AZ[1,{folder}]").policy.keywords["noise"].least_legal

    assert (least_legal(samples / "training"), least_legal(samples / "graph-training")) == (
        0,
        2 / 3,
    )
    assert least_legal(SAMPLES / "v2" / "network") == 0.25
    train("k3", tmp_path / "new", preset="plain", settings={"q_value_scale": 5}, iterations=1)
    assert least_legal(tmp_path / "new") == 0


def test_stored_games_are_not_played_again(samples, monkeypatch):
    monkeypatch.delattr(matches, "play")
    agents, options = ["Random", "MCTS[3,GS]"], {"games": 6, "seed": 1}
    plain = options | {"preset": "plain"}
    for name, run in (
        ("tournament", lambda out: tournament("k3", agents, referee="ground", out=out, **options)),
        ("experiment", lambda out: experiment("k3", out, truth="ground", agents=agents, **plain)),
    ):
        stored = json.loads((samples / name / "results.json").read_text())
        games = (samples / name / "games.csv").read_text()
        assert elo(samples / name / "matches.csv")[agents[1]].elo == pytest.approx(
            stored["ratings"][1]["elo"]
        )
        assert run(samples / name).to_json()["matches"] == stored["matches"]
        rows = (samples / name / "games.csv").read_text().splitlines()
        assert [row.rsplit(",", name == "experiment")[0] for row in rows] == games.splitlines()


def test_a_stored_sweep_is_not_run_again(samples, monkeypatch):
    monkeypatch.delattr(matches, "play")
    stored = json.loads((samples / "sweep" / "results.json").read_text())["points"]
    found = sweep("k3", "rate=0.5", samples / "sweep", truth="gs", agent="MCTS[3]", games=6)
    (point,), (old,) = found.points, stored
    assert {key: point[key] for key in old} == pytest.approx(old)


def test_stored_answers_need_no_token(samples, monkeypatch):
    """The sample came from the mock service of these tests, as its solver's name says."""
    monkeypatch.setenv("TANGLED_LEDGER", str(samples / "ledger.sqlite"))
    stored = json.loads((samples / "ledger-scores.txt").read_text())
    assert adjudicate("k3", [*stored], "dwave:reads=64").scores == pytest.approx([*stored.values()])
    (request,) = ledger_info()["requests"]
    assert (request["solver"], request["status"]) == ("Mock_Zephyr", "answered")


def test_a_stored_tree_has_the_keys_and_values_of_a_new_one(samples):
    stored, new = json.loads((samples / "tree.json").read_text()), solve("p3", "G-", "gs").tree()
    assert (stored["nodes"], stored["links"]) == (new["nodes"], new["links"])


def test_a_file_from_a_later_release_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(files.FORMAT_VERSIONS, "network", 99)
        files.save_arrays(tmp_path / "network.safetensors", "network", {}, {})
    with pytest.raises(TangledError, match="upgrade"):
        make_agent("k3", f"AZ[1,{tmp_path}]")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    files.write_text(tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), files.atomic(tmp_path / "a.txt") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_serves_one_process_at_a_time(tmp_path):
    (tmp_path / "job.log").write_text("a log may already be there")
    with run_folder(tmp_path, {}), pytest.raises(TangledError, match="in use"):
        train("k3", tmp_path)


def test_a_run_of_the_second_format_opens_and_is_not_played_again(tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLES / "v2" / "experiment", tmp_path / "run")
    stored = load_run(folder).data["gaps"]
    monkeypatch.delattr(matches, "play")
    again = experiment("k3", folder, truth="ground").to_json()["gaps"]
    rounded = (
        json.loads(json.dumps(x), parse_float=lambda t: f"{float(t):.8g}") for x in (again, stored)
    )
    assert next(rounded) == next(rounded)


def test_stored_answers_of_a_model_are_used(samples, monkeypatch):
    monkeypatch.setenv("TANGLED_CACHE", str(samples / "cache"))
    assert Answers({"name": "squares"}).each(np.array([[3]], dtype="<i8"), None).tolist() == [[9]]
