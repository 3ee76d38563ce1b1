import csv
import json
import os
import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import plain
import pytest
from hypothesis import given

import tangled
from tangled import TangledError, adjudicate, compare, load_board, table
from tangled.physics.classical.ground import GroundStates
from tangled.physics.simulator import SIMULATED
from tangled.physics.symmetry import symmetry_classes
from tangled.studies import comparisons


@pytest.mark.parametrize(
    ("name", "gauge_classes", "classes", "wins", "draws"),
    [
        ("p3", 4, 3, 3, 3),
        ("k3", 9, 5, 7, 13),
        ("diamond", 42, 19, 53, 137),
        ("barbell", 162, 56, 678, 831),
        ("prism", 864, 130, 5007, 9669),
        ("moser", 4104, 890, 56540, 64067),
    ],
)
def test_outcome_counts(name, gauge_classes, classes, wins, draws):
    found = table(name, workers=2).to_json()
    assert [found[key] for key in ("classes", "red", "blue", "draw")] == [
        classes,
        wins,
        wins,
        draws,
    ]
    assert len(symmetry_classes(load_board(name).graph).gauge_couplings) == gauge_classes


@pytest.mark.slow
def test_petersen_needs_670_simulations():
    found = table("petersen", workers=2).to_json()
    assert (found["states"], found["classes"]) == (14_348_907, 670)
    for key, count in (("red", 4_348_297), ("blue", 4_348_297), ("draw", 5_652_313)):
        assert found[key] == pytest.approx(count, rel=0.01)  # many lie within 1e-4 of the boundary


@pytest.mark.parametrize(
    ("name", "by_ground", "by_sa"),
    [
        ("p3", 0, 0),
        ("k3", 0, 0),
        ("diamond", 0, 0),
        ("barbell", 36, 136),
        ("prism", 542, 2180),
        ("moser", 11050, 42400),
    ],
)
@pytest.mark.slow
def test_misjudged_counts(name, by_ground, by_sa):
    assert compare(name, "se", "ground", workers=2).misjudged == by_ground
    found = compare(name, "se", "sa:reads=100000", workers=2).misjudged
    assert abs(found - by_sa) <= 4 * by_sa**0.5


@given(plain.small_boards(most_edges=6))
def test_symmetry_classes_give_every_state_its_own_score(board):
    states, found = plain.all_states(board), table(board, "ground")
    matrices = np.array([plain.ground_correlations(board, state) for state in states])
    assert found.scores() == pytest.approx([plain.score(board, matrix) for matrix in matrices])
    assert np.allclose(found.judge(states).correlations, matrices)


@pytest.mark.parametrize("name", ["se", "sa", "ground"])
def test_a_table_entry_equals_the_direct_call(name):
    picks = np.random.default_rng(0).integers(3**9, size=40)
    states, found = plain.all_states(load_board("prism"))[picks], table("prism", name)
    direct = adjudicate("prism", states, name)
    assert found.scores()[picks] == pytest.approx(direct.scores, abs=1e-12)
    assert found.judge(states).errors == pytest.approx(direct.errors)
    assert (found.winners(states) == direct.winners).all()


def test_a_large_batch_costs_no_more_than_a_table(empty_cache, monkeypatch):
    simulate, sizes = GroundStates.simulate, []
    monkeypatch.setattr(GroundStates, "capabilities", lambda *_: replace(SIMULATED, shard_size=10))
    monkeypatch.setattr(
        GroundStates, "simulate", lambda *given: sizes.append(len(given[2])) or simulate(*given)
    )
    monkeypatch.setattr(comparisons, "seconds_per_state", lambda _: None)  # which simulates too
    compare("prism", "ground", "ground", sample=3000)
    assert sum(sizes) == 130


def test_a_board_with_a_huge_symmetry_group_has_a_table():
    assert table(nx.star_graph(12), "ground").to_json()["classes"] == 13


def test_an_exact_tie_is_a_draw_when_the_boundary_is_zero():
    board = load_board("diamond", epsilon=0)
    assert not adjudicate(board, ["23232", "32232", "21222", "11111"]).winners.any()
    counts = table(board).to_json()
    assert counts["red"] == counts["blue"]


def test_a_score_on_the_boundary_is_a_draw():
    assert adjudicate(load_board("p3", epsilon=2), ["23", "32"], "ground").winners.tolist() == [
        0,
        0,
    ]


def test_other_owners_or_another_boundary_cost_no_new_physics(empty_cache, monkeypatch):
    table("barbell", "ground")
    monkeypatch.setattr(GroundStates, "simulate", None)
    board = load_board("barbell", red=2, blue=3, epsilon=1)
    expected = [
        plain.score(board, plain.ground_correlations(board, s)) for s in plain.all_states(board)
    ]
    assert table(board, "ground").scores() == pytest.approx(expected)


def test_a_damaged_or_foreign_cache_entry_is_rebuilt(empty_cache):
    expected = table("diamond", "ground").scores()
    (path,) = empty_cache.glob("tables/*")
    whole = path.read_bytes()
    table("diamond", "sa")
    (foreign,) = set(empty_cache.glob("tables/*")) - {path}
    flipped = whole[:-200] + bytes([whole[-200] ^ 64]) + whole[-199:]
    for damaged in (b"", whole[: len(whole) // 2], flipped, foreign.read_bytes()):
        path.write_bytes(damaged)
        assert (table("diamond", "ground").scores() == expected).all()
        assert len(path.read_bytes()) == len(whole)


def test_each_model_has_its_own_table(empty_cache, tmp_path):
    schedule, scores = tmp_path / "s.csv", []
    for end in (3, 6):
        schedule.write_text(f"0,5,0\n1,0,{end}\n")
        for anneal_ns in (0.3, 0.5):
            scores.append(
                table(load_board("p3", anneal_ns=anneal_ns), f"se:schedule={schedule}").scores()
            )
    assert len(np.unique(scores, axis=0)) == 4


def test_the_cache_keeps_to_its_cap_and_spares_other_files(empty_cache, monkeypatch):
    table("prism", "ground")
    (old,) = empty_cache.glob("tables/*")
    os.utime(old, (0, 0))
    (empty_cache / "tables" / "notes.txt").write_text("mine")
    monkeypatch.setenv("TANGLED_CACHE_MB", str((old.stat().st_size + 10) / 1e6))
    table("k3", "ground")
    assert not old.exists()
    assert tangled.cache_info()["files"] == 1
    assert tangled.cache_info(clear=True)["files"] == 0
    assert (empty_cache / "tables" / "notes.txt").exists()


def test_a_cache_that_cannot_be_written_costs_only_time(empty_cache):
    shutil.copy(__file__, empty_cache)
    assert table("k3", "ground").to_json()["draw"] == 13


def test_an_interrupted_table_goes_on(empty_cache, monkeypatch):
    simulate, calls = GroundStates.simulate, []

    def failing_once(self, graph, couplings):
        calls.append(len(couplings))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return simulate(self, graph, couplings)

    monkeypatch.setattr(GroundStates, "simulate", failing_once)
    monkeypatch.setattr(GroundStates, "capabilities", lambda *_: replace(SIMULATED, shard_size=10))
    with pytest.raises(KeyboardInterrupt):
        table("prism", "ground")
    monkeypatch.setattr(comparisons, "seconds_per_state", lambda _: None)  # which simulates too
    assert compare("prism", "ground", "ground").misjudged == 0
    assert sum(calls) == 130 + 10
    assert not list(empty_cache.glob("unfinished/*"))


def test_exports_hold_every_score_in_lexical_order(tmp_path):
    found = table("diamond")
    found.export(tmp_path / "t.npy")
    found.export(tmp_path / "t.CSV")
    direct = tangled.make_adjudicator("diamond").judge(plain.all_states(found.board))
    assert np.load(tmp_path / "t.npy") == pytest.approx(direct.scores, abs=1e-12)
    with (tmp_path / "t.CSV").open() as file:
        for row, expected in zip(csv.DictReader(file), direct.to_json(), strict=True):
            assert (row["state"], row["winner"]) == (expected["state"], expected["winner"])
            assert float(row["score"]) == pytest.approx(expected["score"], abs=1e-8)
    assert json.loads((tmp_path / "t.npy.json").read_text())["model"]["name"] == "schrodinger"


def test_a_sampled_comparison_brackets_the_full_one():
    sampled = compare("moser", "se", "ground", sample=300, seed=1).to_json()
    assert sampled["states"] == sum(sampled["histograms"]["truth"]) == 300
    assert sampled["share_low"] < 11050 / 3**11 < sampled["share_high"]


def test_the_estimated_loss_counts_a_reversal_twice():
    def reversed_winners(board, states):
        return -adjudicate(board, states, "ground").scores

    assert compare("k3", "ground", reversed_winners).estimated_loss == pytest.approx(14 / 27)
    assert compare("k3", "ground", lambda b, s: np.zeros(len(s))).estimated_loss == pytest.approx(
        7 / 27
    )


def test_a_table_that_is_too_large_is_refused_with_its_memory():
    with pytest.raises(TangledError, match=r"would need .* of memory.*--sample"):
        table("c20", "ground")
