"""No result is taken for another's, and each keeps its cautions."""

import json

import pytest

import tangled
from tangled import TangledError, adjudicate, load_board, load_run

FLAWED = "noisy:anneal_ns=2,energy_scale=0.7"


@pytest.mark.parametrize("suffix", ["csv", "npy"])
def test_an_export_records_its_adjudicators_time(suffix, cli, tmp_path):
    path = tmp_path / f"scores.{suffix}"
    assert cli("table", "diamond", "--with", FLAWED, "--export", path, "--workers", 1).status == 0
    found = adjudicate(load_board("diamond", anneal_ns=2), "12223", f"measured:file={path}")
    assert found.scores == pytest.approx(adjudicate("diamond", "12223", FLAWED).scores, abs=1e-5)
    with pytest.raises(TangledError, match="anneal"):
        adjudicate("diamond", "12223", f"measured:file={path}")


@pytest.mark.slow
def test_calibration_finds_the_scale_of_an_export(cli, tmp_path):
    cli("table", "diamond", "--with", FLAWED, "--export", tmp_path / "it.csv", "--workers", 1)
    command = ["calibrate", "diamond", tmp_path / "it.csv", "--anneal-ns", 2, "--workers", 1]
    found = cli(*command, "--flaws", "energy_scale", "--json").json["parameters"]["energy_scale"]
    assert found["value"] == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize(
    ("made_with", "cause"),
    [(["--blue", 1], "owner"), (["--anneal-ns", 3], "anneal"), (["--with", FLAWED], "anneal")],
)
def test_verdicts_for_other_owners_or_another_time_are_refused(made_with, cause, cli, tmp_path):
    path = tmp_path / "verdicts.json"
    path.write_text(json.dumps(cli("adjudicate", "diamond", "12223", *made_with, "--json").json))
    with pytest.raises(TangledError, match=cause):
        adjudicate("diamond", "12223", f"measured:file={path}")


def test_rivals_whose_schedule_files_have_one_name_stay_apart(tmp_path):
    names = []
    for folder, field in ("weak", 0.2), ("strong", 9):
        (path := tmp_path / folder / "schedule.csv").parent.mkdir()
        path.write_text(f"s,A (GHz),B (GHz)\n0,{field},0\n1,0,{field}\n")
        names.append(f"se:schedule={path}")
    found = tangled.rivals(
        tmp_path / "run", boards=["prism"], anneal_ns=[1], adjudicators=names, openings=4
    )
    first, second = found.rows
    assert first["rival"] != second["rival"] and first["misjudged"] != second["misjudged"]


def test_a_new_version_of_an_objective_is_another_run(tmp_path):
    def objective(board, correlations):
        return correlations[..., 0, 1]

    objective.version = 1
    tangled.design_spins("k3", tmp_path, "ground", objective=objective, calls=12)
    objective.version = 2
    with pytest.raises(TangledError, match="different run"):
        tangled.design_spins("k3", tmp_path, "ground", objective=objective, calls=12)


@pytest.mark.slow
def test_a_design_runs_headline_is_its_true_value(tmp_path):
    found = tangled.design_spins("barbell", tmp_path, "sa", truth="SE", calls=40, seeds=2)
    shown = [headline.value for headline in load_run(tmp_path).headlines()]
    assert shown == [run["true_value"] for run in found.runs]
    assert max(shown) < 0.188 < max(run["best"]["value"] for run in found.runs)  # the optimum


def test_any_result_is_saved_where_it_opens_again_and_replaces_no_other(tmp_path):
    found = tangled.compare("k3", "se", "sa")
    found.save(tmp_path / "kept")
    run = load_run(tmp_path / "kept")
    assert (run.kind, run.data["misjudged"]) == (found.kind, found.misjudged)
    with pytest.raises(TangledError, match="different run"):
        tangled.compare("k3", "se", "gs").save(tmp_path / "kept")
