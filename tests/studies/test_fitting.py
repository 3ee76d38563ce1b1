import numpy as np
import plain
import pytest

import tangled
from tangled import TangledError, adjudicate, load_board
from tangled.game.notation import COUPLINGS
from tangled.physics.ising import correlation_error
from tangled.physics.learned import descent
from tangled.physics.learned.lessons import unpacked
from tangled.physics.learned.model import load_model, shipped_model
from tangled.physics.schedule import default_schedule
from tangled.studies.fitting import curriculum

BOARD = load_board("prism", anneal_ns=2)  # too short a time for the shipped model


def error_of(spec, states, true):
    return correlation_error(adjudicate(BOARD, states, spec).correlations, true).mean()


def test_measured_correlations_teach_it_what_it_did_not_know(tmp_path, cli):
    states = plain.random_states(BOARD, 90)
    true = adjudicate(BOARD, states, "coarse:steps=6").correlations
    np.savez(tmp_path / "lab.npz", states=states[20:], correlations=true[20:])
    command = "fit", "--board", "prism", "--anneal-ns", 2, "--steps", 60, "--workers", 1, "--json"
    found = cli(*command, "--measured", tmp_path / "lab.npz", "--out", tmp_path / "my fit").json
    before, after = (error_of(x, states[:20], true[:20]) for x in ("learned", found["adjudicator"]))
    assert after < before / 2
    assert tangled.load_run(tmp_path / "my fit").data["errors"] == found["errors"]


def test_a_fit_that_is_stopped_ends_as_one_that_is_not(tmp_path, monkeypatch):
    options = {"board": "diamond", "truth": "ground", "states": 12, "steps": 6}
    monkeypatch.setattr(descent, "_STEPS_A_CHECKPOINT", 3)
    tangled.fit(tmp_path / "whole", **options)
    step, taken = descent._step, []

    def stopping(*arguments):
        taken.append(1)
        if len(taken) == 5:
            raise KeyboardInterrupt
        step(*arguments)

    monkeypatch.setattr(descent, "_step", stopping)
    with pytest.raises(KeyboardInterrupt):
        tangled.fit(tmp_path / "stopped", **options)
    tangled.fit(tmp_path / "stopped", **options)
    assert len(taken) == 8
    assert load_model(tmp_path / "stopped") == load_model(tmp_path / "whole") != shipped_model()


@pytest.mark.slow
def test_the_curriculum_follows_a_schedule_and_leaves_out_the_reference_set(tmp_path, monkeypatch):
    part = tangled.load_reference().part("challenge", 5)
    turned = COUPLINGS[part.critical(1).states[0]]
    held = curriculum._largest_part(part.board.graph, turned)[::-1, ::-1]
    assert curriculum._key(held) in curriculum._held_out()
    # Among strips of 14 spins, many are the board `challenge`, which alone has 19 edges.
    strips = curriculum.Shard(
        curriculum.Topic(("strip",), (14,), 0, 12, 1), 0, default_schedule(), 0
    )
    for lesson in unpacked(curriculum.taught(strips)):
        assert curriculum._key(-abs(lesson.couplings)) not in curriculum._held_out()
    topics = [curriculum.Topic((*curriculum.FAMILIES,), (8,), bond, 6, 1) for bond in (0, 4)]
    monkeypatch.setattr(curriculum, "TOPICS", topics)
    (tmp_path / "weak.csv").write_text("s,A,B\n0,0.1,0\n1,0,0.1\n")
    usual, weak = (
        tangled.fit(tmp_path / name, steps=2, schedule=schedule)
        for name, schedule in {"usual": None, "weak": tmp_path / "weak.csv"}.items()
    )
    assert usual.anneals == 12 and usual.seconds["anneals"] > 0
    assert usual.errors[0]["sampler_error"] < weak.errors[0]["sampler_error"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"truth": "se"}, "name it too"),
        ({"board": "k3", "schedule": "mine.csv"}, "se:schedule"),
        ({"board": "k3", "measured": "a.npz", "states": 5}, "leave out"),
        ({"board": "k3", "truth": "corrupt:rate=0.1"}, "no correlations"),
        ({"board": "c60", "states": 10**6}, "5,555"),
    ],
)
def test_options_that_do_not_fit_are_named(options, cause, tmp_path):
    with pytest.raises(TangledError, match=cause):
        tangled.fit(tmp_path, **options)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"states": [[2, 2, 2]] * 2}, "numpy.savez"),
        ({"states": [[2, 2, 2]] * 2, "correlations": np.ones((2, 3))}, "shape"),
        ({"states": ["GGG", "GGP"], "correlations": np.triu(np.ones((2, 3, 3)))}, "symmetric"),
        ({"states": ["GGG", "GGP"], "correlations": np.full((2, 3, 3), np.nan)}, "from -1 to 1"),
    ],
)
def test_a_faulty_file_of_correlations_is_named(arrays, cause, tmp_path):
    np.savez(tmp_path / "lab.npz", **arrays)
    with pytest.raises(TangledError, match=cause):
        tangled.fit(tmp_path / "run", board="k3", measured=tmp_path / "lab.npz")
