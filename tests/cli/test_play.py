"""A person's game: in the terminal, and the service behind it."""

import io
import json

import numpy as np
import pytest

import tangled
from tangled.game.positions import read_position
from tangled.play.service import PlayService


@pytest.fixture
def play(cli, monkeypatch):
    def run(typed, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed.replace(";", "\n") + "\n"))
        return cli("play", *arguments)

    return run


def test_typos_get_another_try_and_the_end_is_explained(play):
    typed = "E0P;E0G;E9G;E1;banana;undo;undo;0 purple;e1g;E2G;hint;E3P;E4G;E5P;E6G"
    status, out, _ = play(typed, "barbell", "--against", "friend")
    assert (status, out.count("Try again")) == (0, 5)
    best = tangled.solve("barbell", "PGG----").best_moves
    assert f"perfect play under SE: {' '.join(best)}" in out
    assert "Red wins." in out
    assert out.count("not hardware") == 1
    assert "+0.500" in out


def test_a_saved_game_goes_on_as_if_it_had_never_stopped(play, tmp_path):
    options = "diamond", "--against", "mcts[10,sa]", "--seat", "blue", "--seed", 5, "--json"
    typed, path = ";".join(f"E{edge}G" for edge in range(5)), tmp_path / "game.json"
    whole = play(typed, *options).json
    stopped = play(f"{whole['moves'][1]};save {path};quit", *options).json
    assert (stopped["winner"], stopped["moves"]) == (None, whole["moves"][:3])
    assert play(f"undo;{typed}", "--save", path, "--json").json == whole
    assert json.loads(path.read_text())["moves"] == whole["moves"]


def test_a_stored_game_loads_no_code_and_is_never_overwritten(play, tmp_path, user_module):
    module = user_module("def first(game, states, keys):\n    return game.legal(states).argmax(1)")
    path = tmp_path / "game.json"
    assert "plays E1Z" in play("E0G", "k3", "--against", f"{module}:first", "--save", path).out
    before = path.read_text()
    assert "name the opponent with --against" in play("", "--save", path).err
    assert "differs in its board" in play("", "prism", "--save", path).err
    assert "name a new file" in play(f"save {path}", "k3").out
    assert path.read_text() == before
    path.write_text(json.dumps(json.loads(before) | {"board": "examples/house.csv"}))
    assert "is damaged (the board is missing)" in play("", "--save", path).err
    saved = json.loads(before)
    del saved["board"]["epsilon"]
    path.write_text(json.dumps(saved))
    assert "is damaged (the board lacks its epsilon)" in play("", "--save", path).err


@pytest.mark.slow
def test_a_board_beyond_a_table_gets_labelled_estimates_and_an_approximate_verdict():
    service = PlayService(tangled.load_board("c60"), "fixed")
    assert service.opponents[:3] == ["AZ[100,learned]", "AZ[100,surrogate]", "AZ[100,SA]"]
    moves = [f"E{edge}G" for edge in range(89)]
    advice = service.advise(read_position(service.game, moves))
    ends = ["2" * 89 + color for color in "123"]
    winners = tangled.adjudicate("c60", ends, "learned").winners
    assert list(advice["values"].values()) == (-winners).tolist()  # blue is to move
    assert (advice["exact"], advice["source"]) == (False, "an estimate by AZ[200,learned]")
    quantum, classical = next(service.explain(read_position(service.game, ends[2])))["verdicts"]
    assert ("an approximation" in quantum["description"], classical["name"]) == (True, "SA")
    assert np.sum(quantum["with_red"]) - np.sum(quantum["with_blue"]) == pytest.approx(
        quantum["score"], abs=1e-5
    )


def test_boards_and_positions_draw_themselves():
    from xml.etree.ElementTree import fromstring

    def labels(svg):
        return [node.text for node in fromstring(svg) if node.tag.endswith(("text", "title"))]

    board = tangled.load_board({"name": "<b>", "edges": [[0, 1], [1, 2]]})
    assert labels(board._repr_svg_()) == ["<b>", "0", "1", "R", "1", "B"]
    assert labels(tangled.draw("p3", "V1 E1P", rules="claim").svg)[1:] == ["0", "P", "0", "R", "2"]
    assert tangled.solve("p3", "Z-")._repr_svg_() == tangled.draw("p3", "E0Z")._repr_svg_()
