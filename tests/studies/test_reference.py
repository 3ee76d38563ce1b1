import numpy as np
import pytest

import tangled
from tangled import TangledError
from tangled.game.reference import SHIPPED
from tangled.studies import reference as study

SET = tangled.load_reference()


def test_the_shipped_set_has_every_board_and_time_in_five_megabytes():
    found = {(part.board.name, part.board.anneal_ns): len(part.states) for part in SET.parts}
    assert found == {(name, ns): n for name, n in study._STATES.items() for ns in (5, 15, 40)}
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6
    for part in SET.parts:
        colored = part.openings != 0
        assert ((~colored).sum(axis=1) == 4).all() and (part.openings == part.states)[colored].all()
        assert abs(part.correlations).max() <= 1 and all(len(own) > 1 for own in part.runs) == (
            part.board.vertices > 20
        )


@pytest.mark.parametrize("anneal_ns", [5, 40])
def test_critical_positions_have_the_scores_of_their_own_simulations(anneal_ns):
    part = SET.part("challenge", anneal_ns)
    found = part.critical(3)
    some = slice(0, None, len(found.states) // 6)
    true = tangled.make_adjudicator(part.board).judge(found.states[some], found.owners[some])
    assert found.scores[some] == pytest.approx(true.scores, abs=3e-4)
    assert (
        np.bincount(found.sources).max() == 3 and (found.states != part.states[found.sources]).any()
    )


@pytest.mark.slow
def test_the_command_makes_the_shipped_states_again(cli, tmp_path):
    cli("reference", "--board", "Challenge", "--states", 2, "--out", tmp_path, "--workers", 1)
    for part in tangled.load_reference(tmp_path).parts:
        shipped = SET.part("challenge", part.board.anneal_ns)
        assert part.correlations == pytest.approx(shipped.correlations[:2], abs=2e-4)
    assert "other games" in cli("reference", "--board", "challenge", "--out", tmp_path).err
    assert "c60" in cli("reference").out


@pytest.mark.slow
def test_a_set_is_deepened_without_repeating_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr(study, "_TIMES", (5.0,))
    (first,) = tangled.reference(tmp_path, boards=["c36"], states=1, bond=16).parts
    (second,) = tangled.reference(tmp_path, boards=["c36"], states=1, bond=32).parts
    assert second.runs[0][:2] == first.runs[0] and second.methods == ["tensor:bond=32"]
    assert second.changes == pytest.approx(second.correlations - first.correlations)
    found, true = second.scores(), SET.part("c36", 5).scores()
    assert abs(found.scores[0] - true.scores[0]) <= found.errors[0]


def test_what_is_not_there_is_named(tmp_path):
    with pytest.raises(TangledError, match="c60 at 40 ns"):
        SET.part("c60", 41)
    with pytest.raises(TangledError, match="no finished part"):
        tangled.load_reference(tmp_path)
