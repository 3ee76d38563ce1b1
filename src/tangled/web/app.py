"""The routes. The server keeps no games: each request brings its board and its moves."""

import mimetypes
from pathlib import Path
from typing import Annotated, Any

import jinja2
import numpy as np
from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

import tangled
from tangled.core.errors import TangledError
from tangled.core.layouts import cage_layout, layout
from tangled.game.positions import describe_position, read_position
from tangled.studies.play.service import MOST_WORK_FOR_STATE, MOST_WORK_FOR_TABLE, Busy, PlayService
from tangled.web import schemas
from tangled.web.board_registry import MOST_ANNEAL_NS, MOST_EDGES, MOST_VERTICES, BoardRegistry
from tangled.web.guards import MOST_BYTES, guard, refusal
from tangled.web.run_store import REPORT, Absent, RunStore

_LIMITS = f"""\
A request holds at most {MOST_BYTES:,} bytes, and a board at most {MOST_VERTICES} vertices, \
{MOST_EDGES} edges and {MOST_ANNEAL_NS} ns. An opponent has at most 100 rollouts, and an analysis \
5,000. A game is simulated exactly while 2^vertices times the nanoseconds is at most \
{MOST_WORK_FOR_STATE:,}, and by the surrogate beyond. A board gets a table while that, times its \
symmetry classes, is at most {MOST_WORK_FOR_TABLE:,}.

No request can import code, read a path or spend QPU time. Other origins and host names get 403. \
Bad input gets 422, with its cause in `detail`. While another request prepares the same board, the \
answer is 503: ask again."""
# A report is a stored file, so it runs no script and has no access to the app.
_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# On Windows, Python takes these from the registry, which other programs may have changed.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
_FILE = {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}

api = APIRouter(prefix="/api")


def _registry(request: Request) -> BoardRegistry:
    return request.app.state.registry


def _store(request: Request) -> RunStore:
    return request.app.state.store


Registry = Annotated[BoardRegistry, Depends(_registry)]
Store = Annotated[RunStore, Depends(_store)]
Setting = Annotated[str | None, Query(max_length=100)]


def _board(registry: BoardRegistry, game: schemas.Game) -> tangled.Board:
    return registry.board(game.board if isinstance(game.board, str) else game.board.model_dump())


def _position(registry: BoardRegistry, game: schemas.Game) -> tuple[PlayService, np.ndarray]:
    service = registry.service(_board(registry, game), game.rules)
    return service, read_position(service.game, game.moves)


@api.get("/boards", response_model=list[schemas.Board])
def boards(registry: Registry) -> Any:
    """The named boards."""
    return [board.to_json() for board in registry.named.values()]


@api.post("/read-board", response_model=schemas.Board, openapi_extra={"requestBody": _FILE})
async def read_board(
    request: Request,
    registry: Registry,
    red: Setting = None,
    blue: Setting = None,
    epsilon: Setting = None,
    anneal_ns: Setting = None,
    file_name: Annotated[str, Query(max_length=300)] = "",
    format: Setting = None,
    header: bool | None = None,
) -> Any:
    """A board from the contents of a graph's file. `format` and `header` settle any doubt."""
    given = {"red": red, "blue": blue, "epsilon": epsilon, "anneal_ns": anneal_ns}
    settings = {name: value for name, value in given.items() if value}
    arguments = await request.body(), settings, file_name, format or None, header
    return (await run_in_threadpool(registry.read_board, *arguments)).to_json()


@api.post("/setup", response_model=schemas.Setup)
def setup(game: schemas.Game, registry: Registry) -> Any:
    """How to draw a board, and who can play on it."""
    board = _board(registry, game)
    if (places := cage_layout(board.edges)) is None:
        places = layout(board.identity).view(np.float64).reshape(-1, 2)
    opponents = registry.service(board, game.rules).opponents
    return {"board": board.to_json(), "places": places.round(4).tolist(), "opponents": opponents}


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
def analysis(game: schemas.Game, registry: Registry) -> Any:
    """Each legal move's value: exact where the game is solved, and else an agent's estimate."""
    service, state = _position(registry, game)
    return service.advise(state)


@api.post("/verdict", response_model=schemas.Ending)
def verdict(game: schemas.Game, registry: Registry) -> Any:
    """Who won a finished game, and why."""
    service, state = _position(registry, game)
    return service.explain(state)


@api.get("/runs", response_model=list[schemas.Run])
def runs(store: Store) -> Any:
    """The runs in the folder that the server was started with."""
    return store.runs()


@api.get("/runs/{run}/report", response_class=HTMLResponse)
def report(run: str, store: Store) -> Response:
    """A run's report, as a page."""
    return FileResponse(
        store.file(run, REPORT), headers={"Content-Security-Policy": _REPORT_POLICY}
    )


@api.get("/runs/{run}/pairings", response_model=list[schemas.Pairing])
def pairings(run: str, store: Store) -> Any:
    """Who played whom in a run's tournament."""
    return store.pairings(run)


@api.get("/runs/{run}/game", response_model=schemas.RecordedGame)
def recorded_game(
    run: str, red: str, blue: str, store: Store, number: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Any:
    """One game of a pairing, counted from 0."""
    return store.game(run, red, blue, number)


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # A board may be a name or an entry, and the deepest fault is about the one that was meant.
        fault = max(error.errors(), key=lambda each: len(each["loc"]))
        return refusal(422, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}")
    return refusal({Busy: 503, Absent: 404}.get(type(error), 422), str(error))


def create_app(registry: BoardRegistry, runs: Path) -> FastAPI:
    # FastAPI's own page for the API loads its scripts from the internet, so we draw one.
    app = FastAPI(
        title="Tangled",
        version=tangled.__version__,
        description=_LIMITS,
        docs_url=None,
        redoc_url=None,
    )
    app.state.registry, app.state.store = registry, RunStore(runs)
    app.middleware("http")(guard)
    for kind in (TangledError, Busy, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.include_router(api)

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        pages = jinja2.Environment(loader=jinja2.PackageLoader("tangled.web", "."), autoescape=True)
        return HTMLResponse(pages.get_template("api.html").render(app.openapi()))

    for ending, kind in _MEDIA_TYPES.items():
        mimetypes.add_type(kind, ending)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
