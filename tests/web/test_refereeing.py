import time

import pytest

import tangled
from tangled.game.positions import read_position
from tangled.play import refereeing
from tangled.play.service import PlayService

pytestmark = pytest.mark.slow

BOARD = tangled.load_board("path:28", anneal_ns=1, red=0, blue=14)
MOVES = [f"E{edge}G" for edge in range(27)]


def final_ending(referee, service):
    state, endings = read_position(service.game, MOVES), []
    while not endings or endings[-1]["refining"]:
        endings.append(referee.ending(service, state))
        time.sleep(0.02)
    return endings


def test_an_estimate_comes_first_and_then_the_verdict_of_adjudicate():
    first, *_, last = final_ending(refereeing.Refereeing(), PlayService(BOARD, "fixed"))
    assert [each["verdicts"][0]["name"] for each in (first, last)] == [
        "learned",
        "tensor:tolerance=0.01",
    ]
    true = tangled.adjudicate(BOARD, "2" * 27, "tensor:tolerance=0.01").scores[0]
    assert abs(last["verdicts"][0]["score"] - true) <= last["verdicts"][0]["error"]
    assert last["winner"] == "blue"


def test_work_that_nobody_waits_for_stops_and_can_be_taken_up_again(monkeypatch):
    referee, service = refereeing.Refereeing(), PlayService(BOARD, "fixed")
    with monkeypatch.context() as patch:
        patch.setattr(refereeing, "_ABANDONED_SECONDS", -1)
        patch.setattr("tangled.game.tables.refined._LEAST_STORED_SPINS", 99)
        referee.ending(service, read_position(service.game, MOVES))
        (job,) = referee._jobs.values()
        while job.refining and not job.fault:
            time.sleep(0.02)
    assert isinstance(job.fault, refereeing._Abandoned)
    assert final_ending(referee, service)[-1]["winner"] == "blue"


def test_the_terminal_shows_each_stage(cli, monkeypatch):
    typed = iter(MOVES)
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    setting = "--anneal-ns", 1, "--red", 0, "--blue", 27, "--epsilon", 0
    shown = cli("play", "path:28", "--against", "friend", *setting).out
    stages = [
        shown.index(x) for x in ("A quick estimate", "network gives", "It is too close to call.")
    ]
    assert stages == sorted(stages)
