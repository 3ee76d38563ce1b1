"""`dwave`, through Ocean's real client, against a mock of the service. No hardware is involved."""

import os
import pickle
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from dwave.system import DWaveSampler, EmbeddingComposite
from leap import NAME, TOKEN

import tangled
from tangled import TangledError, adjudicate, ledger_info, make_adjudicator
from tangled.game.notation import random_states
from tangled.physics.hardware import leap as client

pytestmark = pytest.mark.slow

STATE = "3223232"


def statuses():
    return [request["status"] for request in ledger_info()["requests"]]


def test_a_state_is_bought_once_with_the_fast_anneal(leap, cli, monkeypatch):
    (first,) = cli("adjudicate", "barbell", STATE, "--with", "dwave", "--json").json
    assert first["score"] == pytest.approx(0.5, abs=4 * first["error"])
    assert (first["adjudicator"], first["solver"]) == ("QA", NAME)
    (problem,) = leap.problems.values()
    wanted = {"fast_anneal": True, "auto_scale": False, "annealing_time": 0.35, "num_reads": 125}
    assert problem["params"] == wanted
    (request,) = cli("ledger", "--json").json["requests"]
    assert (request["solver"], request["problem_id"]) == (NAME, problem["id"])
    assert request["seconds"] == problem["answer"]["timing"]["qpu_access_time"] / 1e6

    monkeypatch.delenv("DWAVE_API_TOKEN")
    for name in "qa", f"dwave:solver={NAME}":
        assert adjudicate("barbell", STATE, name).scores[0] == first["score"]
    assert len(leap.problems) == 1


def test_a_dry_run_sends_nothing_and_foretells_the_cost(leap, cli):
    command = ["table", "diamond", "--with", "dwave", "--json"]
    cost = cli(*command, "--dry-run").json
    assert (leap.problems, cost["adjudicators"][0]["problems"]) == ({}, 19)
    assert cli(*command).json["states"] == 243
    assert len(leap.problems) == cost["requests"] > 1
    assert ledger_info()["seconds"] == pytest.approx(cost["qpu_seconds"], rel=0.2)
    assert cli(*command, "--dry-run").json["requests"] == 0


def test_the_budget_is_a_hard_stop_and_a_larger_one_goes_on(leap, cli):
    command = ["table", "diamond", "--with", "dwave", "--json"]
    needed = cli(*command, "--dry-run").json["requests"]
    for _ in range(2):
        stopped = cli(*command, "--budget", 0.11)
        assert stopped.status == 2 and "budget of 0.11 s" in stopped.err
        assert 0.05 < ledger_info()["seconds"] <= 0.11
    assert cli(*command, "--budget", 5).status == 0
    assert len(leap.problems) == needed


@pytest.mark.parametrize(
    ("fault", "words", "sent"),
    [
        ({"status": "OFFLINE"}, "offline", 1),
        ({"refusal": "Solver is offline"}, "offline", 2),
        ({"refusal": f"bad annealing_time for {TOKEN}"}, "refused .*annealing_time", 2),
        ({"holding": True}, "timed out", 1),
        ({"mute": True}, "failed with", 1),
    ],
)
def test_a_fault_is_explained_and_the_run_resumes(leap, fault, words, sent, tmp_path, monkeypatch):
    healthy = {name: getattr(leap, name) for name in fault}
    vars(leap).update(fault)
    with pytest.raises(TangledError, match=words) as caught:
        adjudicate("barbell", STATE, f"dwave:timeout={0.5 if leap.holding else 60}")
    assert TOKEN not in str(caught.value) and caught.value.__cause__ is None
    vars(leap).update(healthy)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "later"))  # Ocean remembers a status
    assert adjudicate("barbell", STATE, "dwave").winners[0] == 1
    assert len(leap.problems) == sent
    assert statuses() == ["refused"] * (sent - 1) + ["answered"]
    assert ledger_info()["seconds"] < 0.06


@pytest.mark.parametrize(
    ("token", "adjudicator", "words"),
    [
        ("", "dwave", "no D-Wave token"),
        ("DEV-wrong", "dwave", "refused the token"),
        (TOKEN, "dwave:solver=Other", "Other is offline, or not open"),
        (TOKEN, "dwave:anneal_ns=1", "anneals in 5 to"),
    ],
)
def test_a_wrong_setting_is_named_before_anything_is_sent(
    leap, cli, monkeypatch, token, adjudicator, words
):
    monkeypatch.setenv("DWAVE_API_TOKEN", token)
    outcome = cli("adjudicate", "barbell", STATE, "--with", adjudicator)
    assert (outcome.status, leap.problems) == (2, {})
    assert words in outcome.err and "DEV-" not in outcome.err


def test_a_killed_process_loses_nothing(leap):
    leap.holding = True
    line = [sys.executable, "-m", "tangled", "table", "diamond", "--with", "dwave"]
    needed = tangled.dry_run(tangled.table, "diamond", "dwave").requests
    with subprocess.Popen(line) as process:
        while len(leap.problems) < needed and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    assert statuses() == ["open"] * needed
    leap.holding = False
    found, exact = (tangled.table("diamond", each).scores() for each in ("dwave", "se"))
    assert abs(found - exact).max() < 0.5
    assert statuses() == ["answered"] * len(leap.problems) == ["answered"] * needed


@pytest.mark.parametrize("fault", ["mute", "holding"])
def test_a_request_that_the_service_does_not_know_counts_until_it_turns_up(
    leap, fault, monkeypatch
):
    monkeypatch.setattr(client, "_SECONDS_ON_THE_WAY", 0)
    setattr(leap, fault, True)
    with pytest.raises(TangledError):
        adjudicate("p3", "23", f"dwave:timeout={1 if leap.holding else 60}")
    hidden, leap.problems = leap.problems, {}
    setattr(leap, fault, False)
    assert adjudicate("p3", "23", "dwave").winners[0] == 1
    first, second = ledger_info()["requests"]
    assert [first["status"], second["status"]] == ["lost", "answered"]
    assert first["seconds"] == pytest.approx(second["seconds"], rel=0.2)
    leap.problems |= hidden
    adjudicate("p3", "21", "dwave")
    assert statuses() == ["answered"] * 3


def test_the_largest_zephyr_chip_is_chosen_and_another_kind_is_named(leap, cli):
    pegasus = {"topology": {"type": "pegasus", "shape": [2]}, "qubits": [*range(5000)]}
    leap.others = {"Small": {"qubits": leap.sampler.nodelist[:50]}, "Old": pegasus}
    command = ["adjudicate", "p3", "23", "--json", "--with"]
    chosen = cli(*command, "dwave")
    assert chosen.json[0]["solver"] == NAME and "Pegasus" not in chosen.err
    assert "Old is a Pegasus chip" in cli(*command, "dwave:solver=Old", "--dry-run").err


@pytest.mark.parametrize(
    ("pinned", "adjudicator"),
    [
        (f"{NAME};graph_id=01", "dwave"),
        (f"{NAME};graph_id=01", f"dwave:solver={NAME}"),
        ('{"graph_id": "01"}', "dwave"),
    ],
)
def test_a_pinned_graph_id_holds_in_later_runs(leap, pinned, adjudicator, tmp_path, monkeypatch):
    monkeypatch.setenv("DWAVE_API_SOLVER", pinned)
    adjudicate("p3", "23", adjudicator)
    leap.identity["version"]["graph_id"] = "02"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "later"))
    with pytest.raises(TangledError, match="graph_id"):
        adjudicate("p3", "21", adjudicator)
    assert len(leap.problems) == 1


@pytest.mark.parametrize(("name", "graph_id"), [(f"{NAME}.2", "02"), ("Another_name", "01")])
@pytest.mark.parametrize("choice", ["", ":solver={old}", ":solver={new}"])
def test_a_renamed_solver_keeps_its_answers(leap, name, graph_id, choice, tmp_path, monkeypatch):
    before = adjudicate("k3", "333", "dwave").scores[0]
    leap.identity = {"name": name, "version": {"graph_id": graph_id}}
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "later"))
    adjudicator = "dwave" + choice.format(old=NAME, new=name)
    assert adjudicate("k3", ["333", "222"], adjudicator).scores[0] == before
    monkeypatch.delenv("DWAVE_API_TOKEN")
    assert adjudicate("k3", "333", f"dwave:solver={name}").scores[0] == before
    assert len(leap.problems) == 2


def test_another_machine_never_answers_for_one_that_is_gone(leap, tmp_path, monkeypatch):
    adjudicate("p3", "23", "dwave")
    leap.identity = {"name": "Stranger", "version": {"graph_id": "02"}}
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "later"))
    with pytest.raises(TangledError, match=f"{NAME} is offline, or not open"):
        adjudicate("p3", "21", "dwave")
    adjudicate("p3", "23", "dwave:solver=Stranger")
    assert len(leap.problems) == 2


def test_a_referees_draws_are_priced_and_buy_only_what_games_reach(leap):
    options = {"games": 8, "referee": "dwave"}
    cost = tangled.dry_run(tangled.tournament, "moser", ["Random"] * 2, **options)
    tangled.tournament("moser", ["Random"] * 2, **options)
    ((row,), bought) = cost.adjudicators, len(leap.problems)
    assert row["problems"] == 8 and 4 <= bought <= cost.requests <= 8


def test_rivals_for_one_ledger_buy_an_answer_once(leap):
    with ThreadPoolExecutor(3) as pool:
        scores = list(pool.map(lambda _: adjudicate("barbell", STATE, "dwave").scores[0], range(3)))
    assert len(set(scores)) == len(leap.problems) == 1


def test_training_buys_many_games_at_once_and_stores_no_token(leap, small_presets, tmp_path):
    judge = make_adjudicator("k3", "dwave")
    run = tangled.train("k3", tmp_path / "run", judge, iterations=1, workers=2)
    assert run.to_json()["adjudications"] > 50 and len(leap.problems) <= 3
    assert TOKEN.encode() not in pickle.dumps(judge)
    stored = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in stored if TOKEN.encode() in path.read_bytes()]
    with pytest.raises(TangledError, match="paid"):
        tangled.make_agent("k3", f"AZ[5,{tmp_path / 'run'}]")


def test_playing_and_solving_fill_no_table(leap):
    game = tangled.Game("moser", "dwave")
    with pytest.raises(TangledError, match="paid"):
        tangled.solve("moser", adjudicator="dwave")
    assert leap.problems == {}
    game.adjudicator.winners(random_states(game.board, 1, seed=0))
    assert len(leap.problems) == 1


def test_embeddings_are_kept_until_the_chip_changes(leap, tmp_path, monkeypatch):
    def kept():
        with closing(sqlite3.connect(os.environ["TANGLED_LEDGER"])) as ledger:
            return ledger.execute("SELECT count(*) FROM embeddings").fetchone()[0]

    for state in "222", "333":
        adjudicate("k3", state, "dwave")
    assert kept() == 1
    leap.identity["version"]["graph_id"] = "02"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "later"))
    adjudicate("k3", ["122", "222"], "dwave")
    assert (kept(), len(leap.problems)) == (2, 3)


def test_a_users_own_connection_goes_through_the_ledger(leap):
    with DWaveSampler() as sampler:
        judge = make_adjudicator("p3", sampler)
        assert (judge.name, judge.judge("23").winners[0], statuses()) == ("QA", 1, ["answered"])
        with pytest.raises(TangledError, match="outside the ledger"):
            make_adjudicator("p3", EmbeddingComposite(sampler))


@pytest.mark.parametrize("contents", [b"not a database, but long enough to be read" * 9, None])
def test_a_file_that_is_no_ledger_is_left_alone(leap, tmp_path, contents):
    path = tmp_path / "ledger.sqlite"
    if contents:
        path.write_bytes(contents)
    else:
        with closing(sqlite3.connect(path)) as other:
            other.execute("CREATE TABLE mine (x)")
    before = path.read_bytes()
    with pytest.raises(TangledError, match="cannot use the ledger"):
        adjudicate("p3", "23", "dwave")
    assert (path.read_bytes(), leap.problems) == (before, {})


def test_without_a_token_a_dry_run_assumes_a_chip(cli, tmp_path):
    command = ["experiment", "c60", "--truth", "dwave", "--out", tmp_path / "run", "--dry-run"]
    default, paper = (
        cli(*command, "--preset", each, "--json").json for each in ("default", "paper")
    )
    assert default["adjudicators"][0]["problems"] > 24 * 128 + 400 * 100  # training, and search
    assert default["adjudicators"][0]["solver"] is None and not (tmp_path / "run").exists()
    assert np.isfinite(paper["qpu_seconds"]) and paper["qpu_seconds"] > 0
    assert "typical Advantage2" in cli(*command).out
    assert "no QPU time" in cli("adjudicate", "p3", "23", "--dry-run").out
