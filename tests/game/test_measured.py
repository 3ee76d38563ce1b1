import json

import numpy as np
import pytest

import tangled
from tangled import TangledError, adjudicate, compare, load_board, make_adjudicator

CLEAN = "state,score,error\n223,1.5,0.25\n333,-0.125,0.5\n"


@pytest.fixture
def measured(tmp_path):
    def write(contents, name="scores.csv"):
        (tmp_path / name).write_text(contents, encoding="utf-8")
        return f"measured:file={tmp_path / name}"

    return write


@pytest.mark.parametrize(
    "contents",
    [
        "Run 7\r\n\r\nStd. error;SCORE;State;note\r\n0,5;-0,125;PPP;x\r\n0,25;1,5;223.0;y\r\n",
        "board\tstate\tscore\terror\nK3\tGGP\t1.5\t.25\np3\t23\t2\t0\nk3\t333\t-.125\t.5\nk3\t222",
        "state,score,error,anneal (ns)\n223,1.5,0.25,350\n333,-0.125,0.5,350\n333,9,9,40",
    ],
)
def test_a_file_means_the_same_however_it_was_saved(contents, measured, capsys):
    clean = make_adjudicator("k3", measured(CLEAN, "clean.csv"))
    judge = make_adjudicator("k3", measured(contents))
    found = judge.judge(["333", "223"])
    assert (found.scores.tolist(), found.errors.tolist()) == ([-0.125, 1.5], [0.5, 0.25])
    assert judge.identity == clean.identity
    assert "scores.csv" in capsys.readouterr().err  # what it left out


def test_repeats_are_averaged_and_other_scores_are_another_adjudicator(measured):
    judge = make_adjudicator("k3", measured(CLEAN + "223,0.5,0.25\n"))
    found = judge.judge("223")
    assert (found.scores[0], found.errors[0]) == pytest.approx((1, 0.25 / 2**0.5))
    assert judge.identity != make_adjudicator("k3", measured(CLEAN)).identity


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("223,1,5\n", "needs the headings"),
        ("state,score\n223,1,5\n", "line 2: .*decimal comma"),
        ("state,score\n22,1\n", "line 2: .*wrong length"),
        ("state,score\n223,nan\n", "finite"),
        ("state,score,error\n223,1,-1\n", "0 or more"),
        ("state,score,score\n223,1,2\n", "two columns"),
        ("state,score,anneal (us)\n223,1,0.35\n", "nanoseconds"),
        ("state,score,anneal_ns\n223,1,40\n", "for 40 ns"),
        ("board,state,score\nsnowdrop:2,223,1\n", "no scores on k3, with its owners"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(contents, cause, measured):
    with pytest.raises(TangledError, match=cause):
        make_adjudicator("k3", measured(contents))


def test_compare_uses_its_states_and_elsewhere_a_missing_one_is_an_error(measured):
    spec = measured(CLEAN)
    for pair in (spec, "ground"), ("ground", spec):
        assert compare("k3", *pair).states == 2
    with pytest.raises(TangledError, match=r"no score for the state 222.*fallback"):
        adjudicate("k3", ["223", "222"], spec)
    with pytest.raises(TangledError, match="only 2 of the 27"):
        tangled.table("k3", spec)
    whole, ground = (tangled.table("k3", x).scores() for x in (f"{spec},fallback=(gs)", "gs"))
    assert whole[abs(whole - ground) > 1e-9].tolist() == [1.5, -0.125]
    other_owners = np.array([[2, 0], [0, 1]])
    found = make_adjudicator("k3", f"{spec},fallback=gs").judge(["223"] * 2, other_owners).scores
    assert found.tolist() == [-1.5, adjudicate(load_board("k3", blue=1), "223", "gs").scores[0]]


@pytest.mark.parametrize("name", ["table.csv", "table.npy"])
def test_an_export_serves_as_truth_and_referee(name, tmp_path):
    table = tangled.table("diamond", "sa:reads=64")
    table.export(tmp_path / name)
    spec = f"measured:file={tmp_path / name}"
    assert tangled.table("diamond", spec).scores() == pytest.approx(table.scores())
    agents = ["Perfect[measured]", "Perfect[GS]"]
    run = tangled.experiment(
        "diamond", tmp_path / "run", truth=spec, approx="gs", agents=agents, games=9
    )
    assert run.gaps[0]["losses"] == 0
    assert "has no second draw" in run.report.read_text(encoding="utf-8")
    with pytest.raises(TangledError, match="edges or owners"):
        make_adjudicator(load_board("diamond", red=1), spec)


def test_it_reads_what_adjudicate_prints(measured):
    found = adjudicate("k3", ["223", "333"], "sa")
    again = adjudicate("k3", found.states, measured(json.dumps(found.to_json()), "sa.json"))
    assert (again.scores == found.scores).all() and again.errors == pytest.approx(found.errors)
