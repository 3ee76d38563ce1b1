import json

import numpy as np
import pytest

import tangled
from tangled import TangledError, calibrate, load_board
from tangled.studies.calibration import study
from tangled.studies.calibration.fitting import fit
from tangled.studies.calibration.predictions import Grid, Predictions


@pytest.mark.parametrize("spread", ["coupling_sd", "field_sd"])
@pytest.mark.slow
def test_known_flaws_are_recovered_from_simulated_scores(spread, cli, tmp_path):
    flaws = {spread: 0.04, "energy_scale": 0.8}
    spec = "noisy:draws=1000," + ",".join(f"{name}={value}" for name, value in flaws.items())
    lines = ["board,anneal_ns,state,score,error"]
    for time in 1, 1.5, *range(6, 17):
        board = load_board("diamond", anneal_ns=time)
        found = tangled.adjudicate(board, ["12223", "22232", "33333"], f"{spec},seed={len(lines)}")
        lines += [f"diamond,{time},{x['state']},{x['score']},{x['error']}" for x in found.to_json()]
    (tmp_path / "lab.csv").write_text("\n".join(lines))
    command = [
        "calibrate",
        tmp_path / "lab.csv",
        "--flaws",
        ",".join(flaws),
        "--out",
        tmp_path / "run",
    ]
    data = cli(*command, "--workers", 1, "--json").json
    for name, value in flaws.items():
        own = data["parameters"][name]
        assert value / 3 < own["low"] <= value <= own["high"] < 3 * value
    assert data["rms"]["fitted"] <= data["rms"]["held_out"] < data["rms"]["ideal"] / 2
    assert (
        data["confounded"] == []
        and tangled.make_adjudicator(board, data["spec"]).capabilities.sampled
    )
    assert (tmp_path / "run" / "calibration.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((tmp_path / "run" / "results.json").read_bytes())["spec"] == data["spec"]
    assert data["spec"] in cli(*command).out


def model_of(effects):
    """Predictions that are linear in each flaw's place on its axis. `effects` is [N, 3]."""
    grid = Grid(40)
    places = np.array(np.meshgrid(*(np.linspace(0, 1, n) for n in grid.nodes), indexing="ij"))
    means = np.tensordot(effects, places, 1)
    return Predictions(grid, means, np.zeros_like(means))


def test_flaws_with_one_effect_are_called_confounded_and_nothing_is_predicted_from_itself():
    generator = np.random.default_rng(0)
    effects = generator.normal(size=(30, 2))[:, [0, 0, 1]]
    scores = effects @ [0.5, 0.5, 0.5] + generator.normal(0, 0.05, 30)
    arguments = np.full(30, np.nan), np.arange(30), 0
    found = fit(model_of(effects), scores, *arguments)
    assert found.confounded == [("coupling_sd", "field_sd")]
    assert "cannot tell coupling_sd from field_sd" in found.warnings[0]
    assert found.parameters["energy_scale"]["value"] == pytest.approx(2**-0.25)  # the middle
    scores[0] += 50
    spoilt = fit(model_of(effects), scores, *arguments)
    assert spoilt.held_out[0] == found.held_out[0]
    assert abs(spoilt.fitted[0] - found.fitted[0]) > 0.1


def test_no_flaw_wins_by_the_luck_of_a_few_draws():
    generator = np.random.default_rng(0)
    for _ in range(5):
        plain = model_of(np.zeros((8, 3)))
        errors = model_of(np.tile([0.3, 0.3, 0], (8, 1))).means
        model = Predictions(plain.grid, errors * generator.normal(size=(8, 1, 1, 1)), errors)
        found = fit(model, generator.normal(0, 0.05, 8), np.full(8, np.nan), np.arange(8), 0)
        assert [found.parameters[name]["low"] for name in ("coupling_sd", "field_sd")] == [0, 0]
        assert not found.fitted.any()


def test_a_large_export_is_thinned_with_a_note(tmp_path, monkeypatch):
    monkeypatch.setattr(study, "_MOST_CLASSES", 10)
    tangled.table("prism", "gs").export(tmp_path / "all.npy")
    cost = tangled.dry_run(calibrate, tmp_path / "all.npy")
    assert "10 problems" in cost.steps[0] and "of the 19,683 scores" in cost.notes[0]


@pytest.mark.parametrize(
    ("board", "contents", "cause"),
    [
        (None, "state,score\n222,0\n333,0", "no column named board"),
        (None, "board,state,score\n../mine.csv,222,0", "not a named board"),
        ("k3", "state,score\n222,0\n233,0", "all one problem"),
        ("c60", "state,score\n" + "2" * 90 + ",0", "limit is 20"),
    ],
)
def test_what_cannot_be_fitted_is_refused(board, contents, cause, tmp_path):
    (tmp_path / "scores.csv").write_text(contents)
    with pytest.raises(TangledError, match=cause):
        calibrate(board, tmp_path / "scores.csv")
