"""The command's first lines. They import almost nothing, so that Ctrl-C is safe from the start."""

import os
import signal
import sys
from types import FrameType

STOPPED = "tangled: stopped; run the same command again to go on"
# An exception inside an import or a compilation comes out as another, or is printed and lost.
_FRAGILE = ("importlib._bootstrap", "_frozen_importlib", "llvmlite", "numba")


def _interrupt(number: int, frame: FrameType | None) -> None:
    while frame:
        if frame.f_globals.get("__name__", "").startswith(_FRAGILE):
            show_cursor = "\x1b[?25h" * sys.stderr.isatty()  # a progress bar hides it
            os.write(2, f"{show_cursor}{STOPPED}\n".encode())
            os._exit(130)
        frame = frame.f_back
    raise KeyboardInterrupt


def start() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    from tangled.cli.main import main

    main()
