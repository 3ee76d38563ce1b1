"""The routes that read stored runs."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.board import Board
from tangled.play.replays import judge_again, why_no_new_games
from tangled.play.saved_games import stored_board
from tangled.store.games import is_misjudged
from tangled.studies.run_summaries import as_written
from tangled.studies.stored_runs import StoredRun
from tangled.web import run_schemas as schemas
from tangled.web.dependencies import Registry, Store
from tangled.web.run_store import REPORT, Absent
from tangled.web.schemas import Winner

api = APIRouter(prefix="/api")
Count = Annotated[int, Query(ge=0, lt=2**31)]
# A stored file runs no script, and has no access to the app.
_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_FILE_POLICY = {"Content-Security-Policy": _POLICY}
_GAMES_A_PAGE = 50


@dataclass
class _Filter:
    as_red: str | None = None
    as_blue: str | None = None
    winner: Winner | None = None
    misjudged: bool = False

    def takes(self, game: Record) -> bool:
        wanted = ("red", self.as_red), ("blue", self.as_blue), ("winner", self.winner)
        fits = all(value in (None, game[key]) for key, value in wanted)
        return fits and (not self.misjudged or is_misjudged(game))


Filter = Annotated[_Filter, Depends()]


@api.get("/runs", response_model=list[schemas.Run])
def runs(store: Store) -> Any:
    """The runs in the folder that the server was started with."""
    return store.runs()


@api.get("/runs/{run}", response_model=schemas.RunPage)
def run_page(run: str, store: Store) -> Any:
    """One run, with its tables, its files and the runs inside it."""
    return store.page(run)


@api.get("/runs/{run}/figures")
def figures(run: str, store: Store) -> dict[str, str]:
    """A run's figures by name, each as the data address of a PNG."""
    return store.figures(run)


@api.get("/runs/{run}/file", response_class=FileResponse)
def file(run: str, name: str, store: Store) -> Response:
    """One of the files that a run lists."""
    return FileResponse(store.file(run, name), headers=_FILE_POLICY, filename=name)


@api.get("/runs/{run}/report", response_class=HTMLResponse)
def report(run: str, store: Store, request: Request) -> Response:
    """A run's report, as a page. For a browser it has a link back to the app."""
    page = store.file(run, REPORT).read_bytes()
    if "text/html" in request.headers.get("accept", ""):
        back = f'<p><a href="/#page=run&amp;run={run}">Back to this run</a></p>'.encode()
        page = re.sub(rb"(?s)^(.*?<body>)?", lambda start: start[0] + back, page, count=1)
    return HTMLResponse(page, headers=_FILE_POLICY)


@api.get("/runs/{run}/comparison", response_model=schemas.Comparison)
def comparison(run: str, other: str, store: Store) -> Any:
    """The main results of this run and another, in one table and one figure."""
    return store.comparison([run, other])


@api.get("/runs/{run}/pairings", response_model=list[schemas.Pairing])
def pairings(run: str, store: Store) -> Any:
    """Who played whom in a run's tournament."""
    counts = Counter((game["red"], game["blue"]) for game in store.games(run))
    return [{"red": red, "blue": blue, "games": n} for (red, blue), n in counts.items()]


@api.get("/runs/{run}/games", response_model=schemas.GameList)
def games(run: str, store: Store, wanted: Filter, start: Count = 0) -> Any:
    """Fifty of the games that pass a filter, in the order of games.csv."""
    every = store.games(run)
    found = [*filter(wanted.takes, every)]
    has_approx = bool(every) and "approx_winner" in every[0]
    shown = found[start : start + _GAMES_A_PAGE]
    return {"total": len(found), "has_approx": has_approx, "games": shown}


@api.get("/runs/{run}/game", response_model=schemas.RecordedGame)
def recorded_game(
    run: str,
    red: str,
    blue: str,
    store: Store,
    registry: Registry,
    wanted: Filter,
    number: Count = 0,
) -> Any:
    """The game with this number in games.csv, and its neighbors among those that pass a filter."""
    every, stored = store.games(run), store.stored(run)
    place = _place(every, red, blue, number)
    sides = {"previous": reversed(every[:place]), "next": every[place + 1 :]}
    about: Record = {side: next(filter(wanted.takes, rest), None) for side, rest in sides.items()}
    with as_written(stored.folder):
        about |= {"board": _board(stored).to_json(), "rules": str(stored.data["rules"])}
        about["referee"] = "{name} ({description})".format_map(stored.data["referee"])
        service = registry.service(registry.board(about["board"]), about["rules"])
        about |= {"no_new_games": why_no_new_games(service, stored), "cautions": stored.cautions}
    game = every[place]
    return game | about | {"moves": game["moves"].upper().split(), "run": store.entry(run)["name"]}


@api.get("/runs/{run}/verdict", response_model=schemas.RecordedEnding)
def recorded_verdict(
    run: str, red: str, blue: str, store: Store, registry: Registry, number: Count = 0
) -> Any:
    """That game under the run's own referee and approximation."""
    every, stored = store.games(run), store.stored(run)
    with as_written(stored.folder):
        board = registry.board(_board(stored).to_json())
        service = registry.service(board, stored.data["rules"])
        return judge_again(service, stored, every[_place(every, red, blue, number)])


def _board(run: StoredRun) -> Board:
    if not run.data:
        raise TangledError("this run has not finished: run its command again")
    if "game" in run.data:
        raise TangledError(
            "this run is of a user's own game, which the app cannot draw: see games.csv"
        )
    return stored_board(run.data["board"])


def _place(every: list[Record], red: str, blue: str, number: int) -> int:
    for place, game in enumerate(every):
        if (game["game"], game["red"], game["blue"]) == (number, red, blue):
            return place
    raise Absent("this run has no such game")
