"""The app: its routes, its pages, and how it words a refusal."""

import html
import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import tangled
from tangled.core.errors import TangledError, file_fault, shown
from tangled.play.service import Busy
from tangled.web import play_routes, run_routes
from tangled.web.api_page import LIMITS, api_page
from tangled.web.board_registry import BoardRegistry
from tangled.web.guards import guard, refusal
from tangled.web.run_store import Absent, RunStore

# On Windows, Python takes these from the registry, which other programs may have changed.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
_SORRY = (
    '<!doctype html><html lang="en"><title>Tangled</title><link rel="stylesheet" href="/style.css">'
    '<h1>Tangled</h1><p>Sorry: {}.</p><p><a href="/#page=runs">Back to the runs</a></p></html>'
)


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return _refuse_invalid(request, error)
    status, cause, headers = {Busy: 503, Absent: 404}.get(type(error), 422), str(error), None
    if isinstance(error, OSError):
        cause = file_fault(error)
    if isinstance(error, HTTPException):
        status, cause, headers = error.status_code, error.detail, error.headers
        if status == 405:
            cause = (
                f"this address takes {(headers or {}).get('Allow', 'GET')}, not {request.method}"
            )
    if "text/html" in request.headers.get("accept", ""):
        page = _SORRY.format(html.escape(cause)).encode(errors="replace")
        return HTMLResponse(page, status, headers)
    response = refusal(status, cause)
    response.headers.update(headers or {})
    return response


def _refuse_invalid(request: Request, error: RequestValidationError) -> Response:
    # A board may be a name or an entry, and the deepest fault is about the one that was meant.
    fault = max(error.errors(), key=lambda each: len(each["loc"]))
    place, cause = fault["loc"], fault["msg"]
    if place == ("body",) and "json" not in request.headers.get("content-type", "").lower():
        return refusal(422, "send the body as JSON, with the header Content-Type: application/json")
    if fault["type"] == "string_pattern_mismatch":
        cause = f"{shown(fault['input'])} is no move: write one as E7G or V2"
    field = "".join(map(str, place[1:2]))
    return refusal(422, f"{'.'.join(map(str, place))}: {cause}", field=field)


def create_app(registry: BoardRegistry, runs: Path) -> FastAPI:
    app = FastAPI(
        title="Tangled",
        version=tangled.__version__,
        description=LIMITS,
        docs_url=None,
        redoc_url=None,
    )
    app.state.registry, app.state.store = registry, RunStore(runs)
    app.middleware("http")(guard)
    for kind in (TangledError, Busy, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.include_router(play_routes.api)
    app.include_router(run_routes.api)

    @app.get("/docs", include_in_schema=False)
    def docs(request: Request) -> Response:
        triangle = registry.service(registry.named["k3"], "fixed")
        return HTMLResponse(api_page(app.openapi(), str(request.base_url).rstrip("/"), triangle))

    for ending, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)
    # Mounted, the pages would also take a route's address when the method is wrong.
    app.router.default = StaticFiles(directory=Path(__file__).parent / "static", html=True)
    return app
