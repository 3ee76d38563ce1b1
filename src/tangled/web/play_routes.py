"""The routes for play. The server keeps no games: each request brings its board and its moves."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Query, Request

import tangled
from tangled.game.positions import describe_position, read_position
from tangled.play.replays import advise_as_run, judge_new_game
from tangled.play.service import PlayService
from tangled.studies.run_summaries import as_written
from tangled.views.layouts import cage_layout, layout
from tangled.web import schemas
from tangled.web.board_registry import BoardRegistry
from tangled.web.dependencies import Registry, Store
from tangled.web.uploads import Upload

api = APIRouter(prefix="/api")
Setting = Annotated[str | None, Query(max_length=200)]
_FILE = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}}


async def _upload(
    request: Request,
    red: Setting = None,
    blue: Setting = None,
    epsilon: Setting = None,
    anneal_ns: Setting = None,
    file_name: Annotated[str, Query(max_length=300)] = "",
    format: Setting = None,
    header: bool | None = None,
) -> Upload:
    given = {"red": red, "blue": blue, "epsilon": epsilon, "anneal_ns": anneal_ns}
    settings = {name: value for name, value in given.items() if value and value.strip()}
    return Upload(await request.body(), settings, file_name, format or None, header)


def _board(registry: BoardRegistry, game: schemas.Game) -> tangled.Board:
    return registry.board(game.board if isinstance(game.board, str) else game.board.model_dump())


def _position(registry: BoardRegistry, game: schemas.Game) -> tuple[PlayService, np.ndarray]:
    service = registry.service(_board(registry, game), game.rules)
    return service, read_position(service.game, game.moves)


@api.get("/boards", response_model=list[schemas.Board])
def boards(registry: Registry) -> Any:
    """The named boards."""
    return [board.to_json() for board in registry.named.values()]


@api.post("/read-board", response_model=schemas.Board, openapi_extra=_FILE)
def read_board(upload: Annotated[Upload, Depends(_upload)]) -> Any:
    """A board from the contents of a graph's file. Its format and header settle any doubt."""
    return upload.board().to_json()


@api.post("/read-graph", response_model=schemas.Reading, openapi_extra=_FILE)
def read_graph(upload: Annotated[Upload, Depends(_upload)]) -> Any:
    """What the same contents say, even of a graph that is not yet a board."""
    return upload.reading()


@api.post("/setup", response_model=schemas.Setup)
def setup(game: schemas.Game, registry: Registry) -> Any:
    """How to draw a board, and who can play on it."""
    board = _board(registry, game)
    if (places := cage_layout(board.edges)) is None:
        places = layout(board.identity).view(np.float64).reshape(-1, 2)
    service = registry.service(board, game.rules)
    who = {"opponents": service.opponents, "by_strength": service.by_strength}
    return {"board": board.to_json(), "places": places.round(4).tolist()} | who


@api.post("/position", response_model=schemas.Position)
def position(game: schemas.Game, registry: Registry) -> Any:
    """The colors, the owners and the legal moves, after these moves."""
    service, state = _position(registry, game)
    legal = np.compress(service.game.legal(state[None])[0], service.game.move_names())
    return describe_position(service.game, state) | {"legal": legal.tolist()}


@api.post("/move", response_model=schemas.Reply)
def move(turn: schemas.Turn, registry: Registry) -> Any:
    """An agent's next move. One seed gives one move."""
    service, state = _position(registry, turn)
    return {
        "move": service.move_of(
            service.agent(turn.opponent or service.opponents[0]), state, turn.seed
        )
    }


@api.post("/analysis", response_model=schemas.Advice)
def analysis(game: schemas.Game, registry: Registry, store: Store) -> Any:
    """Each legal move's value: exact where the game is solved, and else an agent's estimate."""
    service, state = _position(registry, game)
    if game.run is None:
        return service.advise(state)
    with as_written((run := store.stored(game.run)).folder):
        return advise_as_run(service, run, state)


@api.post("/verdict", response_model=schemas.Ending)
def verdict(game: schemas.Game, registry: Registry, store: Store) -> Any:
    """Who won a finished game, and why. On a large board, ask again while it is refining."""
    service, state = _position(registry, game)
    if game.run is None:
        return registry.refereeing.ending(service, state)
    with as_written((run := store.stored(game.run)).folder):
        return judge_new_game(service, run, state)
