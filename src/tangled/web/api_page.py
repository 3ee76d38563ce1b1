"""The page that explains the API. FastAPI's own would load its scripts from the internet."""

import json
import shlex
from typing import Any

import jinja2

from tangled.core.records import Record
from tangled.game.positions import read_position
from tangled.play.service import MOST_SECONDS_FOR_TABLE, MOST_WORK_FOR_STATE, PlayService
from tangled.web.board_registry import MOST_ANNEAL_NS, MOST_SERVED_EDGES, MOST_VERTICES
from tangled.web.guards import MOST_BYTES

LIMITS = f"""\
A request holds at most {MOST_BYTES:,} bytes, and a board at most {MOST_VERTICES} vertices, \
{MOST_SERVED_EDGES} edges and {MOST_ANNEAL_NS} ns. An opponent has at most 100 rollouts, and an \
analysis 5,000. A game is simulated exactly while 2^vertices times the nanoseconds is at most \
{MOST_WORK_FOR_STATE:,}, and on a tensor network beyond, after a quick estimate. A board gets a \
table while that takes about {MOST_SECONDS_FOR_TABLE} seconds or less.

No request can import code, read a path or spend QPU time. Other origins and host names get 403. \
Bad input gets 422, with its cause in the key detail. While another request prepares the same \
board, the answer is 503: ask again."""
SAMPLE_RUN = 'tangled experiment k3 --agents "Random,Greedy,Perfect[SE],Perfect[SA]" --out runs/k3'
_GAME = "red=Random&blue=Greedy&number=0"
# For each route: what follows its path, and its body.
_EXAMPLES: dict[str, tuple[str, Any]] = {
    "/api/read-board": ("?red=b", "a-b b-c c-a"),
    "/api/read-graph": ("", "a-b c-d"),
    "/api/setup": ("", {"board": {"edges": [[0, 1], [1, 2]], "red": 0, "blue": 2}}),
    "/api/position": ("", {"board": "prism", "rules": "claim", "moves": ["V2", "E7G"]}),
    "/api/move": ("", {"board": "prism", "moves": ["E0G"], "opponent": "Greedy", "seed": 1}),
    "/api/analysis": ("", {"board": "k3", "moves": ["E0G"]}),
    "/api/verdict": ("", {"board": "p3", "moves": ["E0G", "E1P"]}),
    "/api/runs/{run}/file": ("?name=ratings.csv", None),
    "/api/runs/{run}/comparison": ("?other=$OTHER", None),
    "/api/runs/{run}/games": ("?as_red=Random&winner=blue", None),
    "/api/runs/{run}/game": (f"?{_GAME}", None),
    "/api/runs/{run}/verdict": (f"?{_GAME}", None),
}


def api_page(schema: Record, server: str, triangle: PlayService) -> str:
    """From the OpenAPI `schema`, with calls to the address `server`."""
    examples = {
        path: _curl(server + path.replace("{run}", "$RUN"), *_EXAMPLES.get(path, ("", None)))
        for path in schema["paths"]
    }
    game = [
        (words, _curl(f"{server}/api/{route}", "", {"board": "k3"} | body))
        for words, route, body in _worked_game(triangle)
    ]
    pages = jinja2.Environment(loader=jinja2.PackageLoader("tangled.web", "."), autoescape=True)
    return pages.get_template("api.html").render(
        schema, examples=examples, game=game, run=SAMPLE_RUN
    )


def _worked_game(triangle: PlayService) -> list[tuple[str, str, Record]]:
    """Each step's words, route and body. It is played here, so that the reply is the real one."""
    opponent, moves = "Perfect[SE]", ["E0G"]
    reply = triangle.move_of(triangle.agent(opponent), read_position(triangle.game, moves), seed=0)
    last = "E2Z" if reply.startswith("E1") else "E1Z"
    return [
        ("See the triangle, and who can play on it.", "setup", {}),
        ("As red, color edge 0 green, and see what is left.", "position", {"moves": moves}),
        ("Ask an agent for blue's move.", "move", {"moves": moves, "opponent": opponent}),
        (
            f"It plays {reply}. Ask what your moves are worth.",
            "analysis",
            {"moves": [*moves, reply]},
        ),
        ("Color the last edge, and see who won.", "verdict", {"moves": [*moves, reply, last]}),
    ]


def _curl(address: str, query: str, body: Any) -> str:
    call = f'curl "{address}{query}"'
    if isinstance(body, dict):
        return f"{call} -H 'Content-Type: application/json' -d {shlex.quote(json.dumps(body))}"
    return call if body is None else f"{call} --data-binary {shlex.quote(body)}"
