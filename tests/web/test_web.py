"""The web app's API, called inside this process."""

import html
import json
import re
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlparse

import ase.io
import networkx as nx
import numpy as np
import pytest

import tangled
from tangled.agents.board_context import BoardContext
from tangled.play import service as play_service
from tangled.web.api_page import SAMPLE_RUN

ROOT = Path(__file__).parents[2]


def post(client, route, **body):
    response = client.post(f"/api/{route}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


@pytest.mark.parametrize("rules", ["fixed", "claim"])
def test_every_opponent_plays_a_whole_game(client, rules):
    game = {"board": "barbell", "rules": rules}
    opponents = post(client, "setup", **game)["opponents"]
    assert ("AZ[100,SE]" in opponents, "Perfect[SE]" in opponents) == (rules == "fixed", True)
    for opponent in opponents:
        moves = []
        while (position := post(client, "position", **game, moves=moves))["to_move"]:
            moves.append(post(client, "move", **game, moves=moves, opponent=opponent)["move"])
            assert moves[-1] in position["legal"]
        ending = post(client, "verdict", **game, moves=moves)
        board = tangled.load_board(
            "barbell", red=position["red_vertex"], blue=position["blue_vertex"]
        )
        for verdict, name in zip(ending["verdicts"], ("SE", "SA"), strict=True):
            (found,) = tangled.adjudicate(board, position["state"], name).to_json()
            assert (verdict["name"], verdict["winner"]) == (name, found["winner"])
            assert verdict["with_blue"] == pytest.approx(found["correlations"][board.blue])


def test_analysis_is_the_solvers_for_the_mover(client):
    advice, solved = post(client, "analysis", board="prism", moves=["E0G"]), tangled.solve("prism")
    assert advice["exact"]
    assert advice["values"] == {move: -value for move, value in solved.at("E0G").moves.items()}
    assert advice["best"] == solved.at("E0G").best_moves


def test_the_buckyball_is_round(client):
    setup = post(client, "setup", board="c60")
    places = np.array(setup["places"])
    bonds = np.linalg.norm(np.diff(places[setup["board"]["edges"]], axis=1), axis=2)
    assert np.linalg.norm(places, axis=1) == pytest.approx(1, abs=0.01)
    assert bonds.max() < 0.5


def test_an_upload_is_read_as_a_file_is(client):
    for name in ("house.csv", "c70.xyz"):
        path = ROOT / "examples" / name
        contents = path.read_text(encoding="utf-8-sig").encode("utf-16")
        board = client.post("/api/read-board?epsilon=0,2", content=contents).json()
        assert tangled.load_board(board) == tangled.load_board(path, epsilon=0.2)
        assert post(client, "setup", board=board)["opponents"]


def test_an_upload_may_be_a_name_or_a_structure_but_never_a_path(client, tmp_path):
    ase.io.write(path := tmp_path / "cage.traj", ase.io.read(ROOT / "examples" / "c70.xyz"))
    board = client.post("/api/read-board?file_name=Cage.TRAJ", content=path.read_bytes()).json()
    assert tangled.load_board(board) == tangled.load_board(path)
    ring = client.post("/api/read-board", content="ring:8\n").json()
    assert tangled.load_board(ring) == tangled.load_board("ring:8")
    house = ROOT / "examples" / "house.csv"
    assert client.post("/api/read-board", content=str(house)).status_code == 422


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("setup", {"board": str(ROOT / "examples" / "house.csv")}, "unknown board"),
        ("move", {"board": "k3", "opponent": "my_agent:agent"}, "unknown opponent"),
        ("move", {"board": "k3", "opponent": "MCTS[10,dwave]"}, "unknown opponent"),
        ("move", {"board": "k3", "opponent": "AZ[100,tests/samples/v1/training]"}, "unknown opp"),
        ("move", {"board": "k3", "opponent": "MCTS[999999,SE]"}, "unknown opponent"),
        ("move", {"board": "p3", "moves": ["E0G", "E1G"]}, "the game is over"),
        ("verdict", {"board": "k3", "referee": "dwave"}, "referee"),
        ("verdict", {"board": "k3"}, "not over"),
        ("position", {"board": "k3", "moves": ["E0G", "E0P"]}, "not legal"),
        ("position", {"board": "k3", "moves": ["E0X"]}, "moves.0"),
        ("position", {"board": "\ud800"}, "board"),
        ("setup", {"board": {"edges": [[0, 0]]}}, "self-loop"),
        ("setup", {"board": {"edges": [[0, 1]], "anneal_ns": 1e9}}, "anneal_ns"),
        ("setup", {"board": {"edges": [[0, 1]], "epsilon": float("nan")}}, "finite"),
        ("setup", {"board": {"edges": list(nx.complete_graph(30).edges)}}, "at most 200"),
    ],
)
def test_bad_requests_are_refused_with_their_cause(client, route, body, cause):
    headers = {"content-type": "application/json"}
    response = client.post(f"/api/{route}", content=json.dumps(body), headers=headers)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_size_origin_and_host_are_guarded(client):
    def status(path="/api/boards", **headers):
        return client.get(path, headers=headers).status_code

    assert status() == status(origin="http://127.0.0.1:8000") == status(host="localhost:1") == 200
    assert status(host="example.test") == status("/", host="127.0.0.1.example.test") == 403
    assert status(origin="http://127.0.0.1:8001") == status(origin="null") == 403
    linked = {"sec-fetch-site": "cross-site"}
    assert (status(**linked), status("/", **linked)) == (403, 200)
    assert client.post("/api/read-board", content=b"0 1\n" * 40_000).status_code == 413
    assert client.post("/api/read-board", content=iter([b"0 1"])).status_code == 411
    path = "".join(f"{n} {n + 1}\n" for n in range(150))
    assert "130 vertices" in client.post("/api/read-board", content=path).json()["detail"]


def test_a_long_computation_blocks_no_other_player(client, monkeypatch):
    started, released, solve = threading.Event(), threading.Event(), BoardContext.solution

    def slowly(*arguments):
        started.set()
        assert released.wait(60)
        return solve(*arguments)

    monkeypatch.setattr(BoardContext, "solution", slowly)
    monkeypatch.setattr(play_service, "_PATIENCE", 0.01)
    with ThreadPoolExecutor(1) as aside:
        waiting = aside.submit(post, client, "analysis", board="diamond")
        assert started.wait(60)
        try:
            assert post(client, "move", board="diamond", opponent="MCTS[10,SE]")["move"]
            assert client.post("/api/analysis", json={"board": "diamond"}).status_code == 503
        finally:
            released.set()
        assert waiting.result()["exact"]


@pytest.mark.slow
def test_the_api_page_has_examples_that_work_and_nothing_needs_the_internet(client, cli, tmp_path):
    for seed in 0, 1:
        cli(*shlex.split(SAMPLE_RUN)[1:-1], tmp_path / f"k{seed}", "--seed", seed, "--games", 8)
    run, other = (each["id"] for each in client.get("/api/runs").json())
    page, routes = client.get("/docs").text, set()
    for call in re.findall(r"<pre>(.*?)</pre>", page):
        _, address, *rest = shlex.split(html.unescape(call))
        options = dict(zip(rest[::2], rest[1::2], strict=True))
        body = options.get("-d", options.get("--data-binary"))
        headers = dict([options["-H"].split(": ")] if "-H" in options else [])
        real = address.replace("$RUN", run).replace("$OTHER", other)
        answer = client.request("POST" if body else "GET", real, content=body, headers=headers)
        assert answer.status_code == 200, answer.text
        if '"Perfect[SE]"' in (body or ""):
            assert f"It plays {answer.json()['move']}." in page
        routes.add(urlparse(address).path.replace("$RUN", "{run}"))
    assert routes == set(client.get("/openapi.json").json()["paths"])
    assert "128,000 bytes" in page
    texts = [page, *(path.read_text() for path in (ROOT / "src/tangled/web/static").iterdir())]
    assert [t for t in texts if re.search(r"://(?!127.0.0.1|www.w3.org/2000/svg)", t)] == []


def test_a_wrong_method_and_a_missing_content_type_are_named(client):
    for answer, allowed in (client.get("/api/move"), "POST"), (client.post("/api/runs"), "GET"):
        assert (answer.status_code, answer.headers["allow"].split(",")[0]) == (405, allowed)
        assert allowed in answer.json()["detail"]
    for headers in {}, {"content-type": "application/x-www-form-urlencoded"}:
        answer = client.post("/api/setup", content='{"board": "k3"}', headers=headers)
        assert "Content-Type: application/json" in answer.json()["detail"]
    assert client.get("/api/nothing").status_code == 404


@pytest.mark.parametrize("board", ["barbell", "c60"])
def test_every_opponent_has_its_place_by_strength(client, board):
    setup = post(client, "setup", board=board)
    assert sorted(setup["by_strength"]) == sorted(setup["opponents"])
    assert setup["by_strength"][0] == "Random"
