"""A user's file as text."""

import logging
from pathlib import Path

from bs4 import UnicodeDammit

from tangled.core.errors import TangledError, memory_size
from tangled.core.progress import note
from tangled.io.paths import user_path

MOST_BYTES = 100 * 10**6
_UNSEEN_AND_CURLY = str.maketrans("\u201c\u201d", '""', "\0\x1a\u200b\ufeff")
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns even of an empty file


def read_text(path: str | Path, most_bytes: int = MOST_BYTES) -> str:
    try:
        with user_path(path).open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise TangledError(f"cannot read {path}: {error.strerror}; check the path") from None
    if len(data) > most_bytes:
        raise TangledError(
            f"{path} is over the limit of {memory_size(most_bytes)} for such a file: give less"
        )
    return as_text(data, str(path))


def as_text(data: bytes, name: str) -> str:
    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    if not (encoding := found.original_encoding or "utf-8").startswith("utf"):
        note(f"{name} is not UTF-8, so it is read as {encoding}: check its names")
    return (found.unicode_markup or "").translate(_UNSEEN_AND_CURLY)
