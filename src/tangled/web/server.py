"""Running the web app on this machine."""

import os
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from tangled.core.errors import TangledError
from tangled.web.app import create_app
from tangled.web.board_registry import BoardRegistry

HOST = "127.0.0.1"


def run_server(port: int, runs: Path, browser: bool) -> None:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise TangledError(
            f"cannot listen on port {port} ({os.strerror(error.errno or 0)}): choose another --port"
        ) from None
    # Otherwise each answer's body waits 40 ms for the receipt of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    os.environ["TANGLED_QUIET"] = "1"  # progress is for whoever waits, and they are in the browser
    address, registry = f"http://{HOST}:{listener.getsockname()[1]}/", BoardRegistry()
    server = uvicorn.Server(uvicorn.Config(create_app(registry, runs), log_level="warning"))
    threading.Thread(target=registry.prepare, daemon=True).start()
    print(f"Tangled is at {address} (Ctrl+C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run([listener])
