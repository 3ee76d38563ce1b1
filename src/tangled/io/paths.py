"""Paths as users write them."""

import os
from pathlib import Path

from tangled.core.errors import TangledError

_LONGEST_NAME, _LONGEST_PATH = 255, 4000  # bytes


def printable(text: str) -> str:
    """A name that is not UTF-8 has characters that no page or picture can hold."""
    return text.encode(errors="replace").decode()


def user_path(text: str | os.PathLike) -> Path:
    """With `~` for the home folder. Text that no file system takes is refused."""
    path = Path(text)
    raw = str(path).encode(errors="replace")
    longest = max((len(part.encode(errors="replace")) for part in path.parts), default=0)
    if b"\0" in raw or longest > _LONGEST_NAME or len(raw) > _LONGEST_PATH:
        raise TangledError(f"{str(path)[:60]!r} cannot be a path: use a shorter, plainer name")
    try:
        return path.expanduser()
    except RuntimeError:  # ~name is no user, so it is a file's own name
        return path
