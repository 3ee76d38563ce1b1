"""A user's file as text."""

from pathlib import Path

import charset_normalizer

from tangled.core.errors import TangledError, memory_size
from tangled.io.paths import user_path

MOST_BYTES = 100 * 10**6
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# If these are always allowed, the library takes some short ASCII files for Chinese.
_WITH_ZERO_BYTES = ["utf_16_le", "utf_16_be"]
_ANY_MESS = 100  # tables and graph6 look like no language
_UNSEEN_AND_CURLY = str.maketrans("\u201c\u201d", '""', "\0\x1a\u200b\ufeff")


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
    allowed = _ENCODINGS + _WITH_ZERO_BYTES * (0 in data)
    ranked = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=_ANY_MESS)
    # Nearly any bytes are Windows-1252, and in a table its letters can look likelier than symbols.
    found = min(ranked, key=lambda match: match.encoding == "cp1252", default=None)
    if found is None:
        raise TangledError(f"{name} is not a text file: save it as CSV or plain text, in UTF-8")
    return str(found).translate(_UNSEEN_AND_CURLY)
