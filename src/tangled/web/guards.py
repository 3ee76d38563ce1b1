"""What every request must pass before it is read."""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

MOST_BYTES = 128_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def refusal(status: int, cause: str, **more: str) -> JSONResponse:
    texts = {"detail": cause, **more}
    return JSONResponse({k: x.encode(errors="replace").decode() for k, x in texts.items()}, status)


async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    response = _refusal_of(request) or await answer(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _refusal_of(request: Request) -> Response | None:
    headers = request.headers
    # Another site can point its own name at 127.0.0.1, but the browser then sends that name.
    if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host := headers.get("host", ""), re.I):
        return refusal(403, "this server answers only as 127.0.0.1 or localhost")
    # A link to the app may stand on any site, but only the app itself may use the API.
    foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if headers.get("origin", f"http://{host}") != f"http://{host}" or (
        foreign and request.url.path.startswith("/api/")
    ):
        return refusal(403, "requests from other origins are refused")
    if "transfer-encoding" in headers:
        return refusal(411, "a request must state its Content-Length")
    length = headers.get("content-length", "0")
    if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > MOST_BYTES:
        return refusal(413, f"a request may hold at most {MOST_BYTES:,} bytes")
    return None
