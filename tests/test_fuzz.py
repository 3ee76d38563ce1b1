"""Any input to a parser gives a value or a clear error: never another exception, or a warning.

Inputs are valid examples with pieces cut, repeated or replaced, and JSON with values swapped.
TANGLED_FUZZ sets how many each parser gets.
"""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

import tangled
from tangled.agents.board_context import BoardContext
from tangled.agents.specs import parse_agent
from tangled.core.arrays import fingerprint
from tangled.design.tasks.molecules.chemistry import make_method
from tangled.design.tasks.molecules.formulas import read_bag
from tangled.design.tasks.spins.targets import read_target
from tangled.game.formats.states import read_states, terminal_states
from tangled.game.positions import read_position
from tangled.interop import snowdrop
from tangled.physics.schedule import load_schedule
from tangled.play.saved_games import SavedGame
from tangled.store.files import load_arrays, read_json
from tangled.store.runs import differences
from tangled.studies.experiments.grids import read_axes
from tangled.web.app import create_app
from tangled.web.board_registry import BoardRegistry

pytestmark = pytest.mark.filterwarnings("error")
SAMPLES = Path(__file__).parent / "samples" / "v1"
often = settings(max_examples=int(os.environ.get("TANGLED_FUZZ", 120)))

ODD_WORDS = [*"\n\r\t ,;:=-+.#\"'[](){}<>/\\~_\0²٣\ufeff\u2212ßé", "", "0", "1", "-1", "nan", "inf"]
ODD_WORDS += [
    "1e999",
    "1e-999",
    "1e300",
    "9" * 30,
    "9" * 5000,
    "x" * 300,
    "null",
    "E",
    "V",
    "[" * 2000,
]
ODD_VALUES = [None, True, -1, 0, 1, 2.5, 10**400, 1e308, float("nan"), "", "a", "1", "\ud800"]
ODD_VALUES += [[], {}, [[]], [None], [1, 2], [[0, 1]], [{}], {"a": 1}, {"a": {}}]


@st.composite
def mangled(draw, examples):
    text = draw(st.sampled_from(examples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        stop = start + draw(st.sampled_from([0, 1, 1, 2, 4, 12, len(text)]))
        pieces = st.sampled_from([*ODD_WORDS, text[start:stop] * 2]) | st.text(max_size=2)
        text = text[:start] + draw(pieces) + text[stop:]
    return text


@st.composite
def swapped(draw, value):
    """JSON data with one value, at any depth, replaced or left out."""
    if not value or not isinstance(value, dict | list) or not draw(st.integers(0, 4)):
        return draw(st.sampled_from(ODD_VALUES))
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value = value.copy()
    value[key] = draw(swapped(value[key]))
    if not draw(st.integers(0, 9)):
        del value[key]
    return value


def contents(examples):
    records = [json.loads(text) for text in examples if text[:1] == "{" or text[:2] == "[["]
    texts = st.one_of(mangled(examples), *(swapped(each).map(json.dumps) for each in records))
    encodings = st.sampled_from(["utf-8", "utf-8", "utf-8", "utf-16"])
    return st.builds(str.encode, texts, encodings) | st.binary(max_size=20)


K3, CLAIMS = tangled.load_board("k3"), tangled.Game("k3", rules="claim")
GAME_STATE = json.dumps(snowdrop.write_state(K3, "GPZ"))
ADJUDICATORS = [
    "sa:sweeps=64,reads=100,seed=1",
    "corrupt:of=(sa:sweeps=64),rate=0.1,kind=flip",
    "schrodinger:anneal_ns=5,tolerance=1e-5",
    "tensor:bond=8",
    "ground",
]
TEXTS = {
    "state": (lambda text: terminal_states(text, K3), ["[3,2,1]", "GPZ"]),
    "position": (lambda text: read_position(CLAIMS, text), ["V0 V2 E0G", "G-- V1 e2p"]),
    "board": (tangled.load_board, ["prism", "snowdrop:12"]),
    "setting": (lambda text: tangled.load_board("k3", red=text, epsilon=text), ["1", "0,5"]),
    "adjudicator": (lambda text: tangled.make_adjudicator(K3, text), ADJUDICATORS),
    "agent": (
        lambda text: parse_agent(BoardContext(K3), text),
        ["MCTS[100,sa:sweeps=4,seed=1]", "Perfect[GS]", "AZ[10,SE,(sa:seed=2)]", "Random"],
    ),
    "axis": (read_axes, ["rate=0,0.1", "approx=(sa:sweeps=4),gs"]),
    "formula": (read_bag, ["CH3OH", "(CH3)2O"]),
    "calculator": (lambda text: make_method(text, read_bag("H2")), ["hf:basis=6-31g", "xtb"]),
}
FILES = {
    "board": (
        tangled.load_board,
        [
            "source,target\n0,1\n1,2\n2,0\n",
            "A title\na b {}\nb c {'weight': 1}\n",
            json.dumps(K3.to_json()),
            "[[0, 1], [1, 2]]",
            GAME_STATE,
            "\n".join(nx.generate_graphml(nx.Graph([(0, 1), (1, 2)], epsilon=0.5, red=1))),
            "3\nchain\nC 0.0 0.0 0.0\nC 1.4 0.0 0.0\nC 2.8 0.1 0.0\n",
        ],
    ),
    "states": (lambda path: read_states(path, K3), ["n,state\n1,321\n2,GGP\n", GAME_STATE]),
    "schedule": (load_schedule, ["s,A (GHz),B (GHz)\n0,10,0\n0.5,2,3\n1,0,8\n"]),
    "matches": (tangled.elo, ["player,opponent,wins,losses,draws\na,b,3,1,2\nb,c,2,2,0\n"]),
    "target": (
        lambda path: read_target(path, tangled.load_board("path:2")),
        [",0,1\n0,1,0.5\n1,0.5,1\n", "[[1, 0], [0, 1]]"],
    ),
    "game": (SavedGame.load, [(SAMPLES / "game.json").read_text()]),
    "run": (
        lambda path: differences(read_json(path, "run"), {"board": K3.identity}),
        [(SAMPLES / "tournament" / "run.json").read_text()],
    ),
}


def is_a_board(board):
    spins = range(board.vertices)
    simple = all(u in spins and v in spins and u < v for u, v in board.edges)
    owned = board.red != board.blue and {board.red, board.blue} <= {*spins}
    return simple and owned and 0 <= board.epsilon < np.inf and 0 < board.anneal_ns < np.inf


def are_states(states):
    return states.shape[1:] == (3,) and len(states) and np.isin(states, [1, 2, 3]).all()


def is_a_schedule(schedule):
    s, energies = schedule.points[:, 0], schedule.points[:, 1:]
    return (s[0], s[-1]) == (0, 1) and (np.diff(s) > 0).all() and np.isfinite(energies).all()


# What must hold of whatever a parser accepts.
SOUND = {
    "state": are_states,
    "states": are_states,
    "position": lambda state: np.isin(CLAIMS.colors(state[None]), [0, 1, 2, 3]).all(),
    "board": is_a_board,
    "setting": is_a_board,
    "adjudicator": lambda judge: judge.board == K3 and json.dumps(judge.identity, allow_nan=False),
    "agent": lambda spec: parse_agent(BoardContext(K3), spec.name).kind == spec.kind,
    "axis": lambda axes: axes and all(map(len, axes.values())),
    "formula": lambda bag: min(bag.numbers) > 0 and read_bag(bag.formula).numbers == bag.numbers,
    "calculator": lambda method: json.dumps(method.identity, allow_nan=False),
    "schedule": is_a_schedule,
    "matches": lambda ratings: all(np.isfinite(ratings[name].elo) for name in ratings.players),
    "target": lambda matrix: matrix.shape == (2, 2) and abs(matrix).max() <= 1,
    "game": lambda game: is_a_board(game.board),
    "run": lambda names: all(name.split(".")[0] == "board" for name in names),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.fixture(scope="module")
def client(folder):
    with TestClient(create_app(BoardRegistry(), folder), base_url="http://127.0.0.1") as client:
        yield client


@pytest.mark.parametrize("kind", TEXTS)
@often
@given(st.data())
def test_a_text_gives_a_value_or_a_clear_error(kind, data):
    parse, examples = TEXTS[kind]
    with suppress(tangled.TangledError):
        assert SOUND[kind](parse(data.draw(mangled(examples))))


@pytest.mark.parametrize("kind", [*TEXTS, *FILES])
def test_each_parser_takes_an_example_that_is_not_mangled(kind, folder):
    """Otherwise a parser that refused everything would pass the tests beside this one."""
    parse, examples = TEXTS[kind] if kind in TEXTS else FILES[kind]
    (folder / "input").write_text(examples[0], encoding="utf-8")
    assert SOUND[kind](parse(examples[0] if kind in TEXTS else folder / "input"))


@pytest.mark.parametrize("kind", FILES)
@often
@given(st.data())
def test_a_file_gives_a_value_or_a_clear_error(kind, folder, data):
    parse, examples = FILES[kind]
    (folder / "input").write_bytes(data.draw(contents(examples)))
    with suppress(tangled.TangledError):
        assert SOUND[kind](parse(folder / "input"))


@often
@given(st.sampled_from(["results.json", "games.csv"]), st.data())
def test_a_run_is_replayed_or_reported_as_damaged(folder, client, damaged, data):
    for name in ("results.json", "games.csv"):
        text = (SAMPLES / "tournament" / name).read_text()
        (folder / name).write_bytes(
            data.draw(contents([text])) if name == damaged else text.encode()
        )
    shutil.copy(SAMPLES / "tournament" / "run.json", folder)
    (run,) = client.get("/api/runs").json()
    game = {"red": "Random", "blue": "MCTS[3,GS]"}
    for route in "", "/pairings", "/games", "/game", "/verdict":
        answer = client.get(f"/api/runs/{run['id']}{route}", params=game)
        assert answer.status_code == 200 or answer.json()["detail"]
        assert answer.status_code in (200, 404, 422)


@often
@given(st.data())
def test_stored_arrays_are_whole_or_reported_as_damaged(folder, data):
    path = SAMPLES / "training" / "network.safetensors"
    stored = bytearray(path.read_bytes())
    stored[data.draw(st.integers(0, len(stored) - 1))] = data.draw(st.integers(0, 255))
    (folder / "input").write_bytes(stored[: data.draw(st.sampled_from([None, None, -1, 100]))])
    with suppress(tangled.TangledError):
        record, arrays = load_arrays(folder / "input", "network")
        whole = load_arrays(path, "network")
        assert (record, fingerprint(arrays)) == (whole[0], fingerprint(whole[1]))
