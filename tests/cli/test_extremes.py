"""Input at the edge of what numbers, names and chips allow."""

import os
import sys

import pytest

import tangled


@pytest.mark.parametrize("row", ["222,1e308,0", "222,0,1e308"])
def test_a_huge_measured_number_is_refused(row, cli, tmp_path):
    (tmp_path / "lab.csv").write_text(f"state,score,error\n{row}\n233,0,0")
    status, _, err = cli("compare", "k3", f"measured:file={tmp_path / 'lab.csv'}", "sa")
    assert status == 2 and "line 2" in err and "1e+308" in err


def test_a_users_huge_score_is_refused():
    with pytest.raises(tangled.TangledError, match="beyond 1e"):
        tangled.compare("k3", "ground", lambda _, states: 1e308 + 0 * states[:, 0])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_names_that_are_not_utf8_reach_the_report(cli, tmp_path):
    (board := tmp_path / os.fsdecode(b"caf\xe9.csv")).write_text("0,1\n1,2")
    out = board.with_suffix("")
    assert cli("experiment", board, "--agents", "Random,Greedy", "--games", 4, "--out", out)[0] == 0
    assert "caf?" in (out / "report.html").read_text(encoding="utf-8")


def test_a_dry_run_refuses_an_anneal_that_no_chip_allows(cli):
    status, _, err = cli(
        *["adjudicate", "k3", "222", "--with", "dwave", "--anneal-ns", "2", "--dry-run"]
    )
    assert status == 2 and "anneals in 5 to" in err
