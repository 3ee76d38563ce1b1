"""Numbers as people type them."""

import re
import unicodedata

from tangled.core.errors import TangledError, shown
from tangled.core.progress import note

_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([,.' _\u2019])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?")
ONE_COMMA_GROUP = re.compile(r"\s*[-+\u2212]?[1-9]\d{0,2},\d{3}\s*")  # thousands, or decimals


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).strip().replace("\u2212", "-")


def as_number(word: str) -> float | None:
    """The number that `word` spells, if any. One point or comma alone marks decimals."""
    word = _plain(word)
    if (groups := _GROUPED.fullmatch(word)) and not re.fullmatch(r"[-+]?\d+[.,]\d+", word):
        word = groups[1].replace(groups[2], "") + (groups[3] or "")
    try:
        return None if "_" in word else float(word.replace(",", "."))
    except ValueError:
        return None


def require_numeral(word: str, name: str) -> float:
    """`as_number`, or else an error."""
    if (number := as_number(word)) is None:
        raise TangledError(f"{name} must be a number, not {shown(word)}")
    return number


def parse_number(word: str, name: str) -> float:
    """A number that stands alone, so that nothing shows what its comma means."""
    number = require_numeral(word, name)
    if not ONE_COMMA_GROUP.fullmatch(word):
        return number
    if not word.strip().endswith("0"):  # nobody types a 0 after decimals
        raise TangledError(f"{name} {word} is ambiguous: write {1000 * number:.0f} or {number:g}")
    note(f"{name} {word} is read as {1000 * number:.0f}, not as {number:g}")
    return float(round(1000 * number))


def parse_time(word: str, name: str) -> float:
    """Where some commands take several times, 5,15 could be one of them or two."""
    if re.fullmatch(r"[1-9]\d*,[1-9]\d?", _plain(word)):
        raise TangledError(
            f"{name} {word} is ambiguous: write {_plain(word).replace(',', '.')} for one time, or "
            "give each time by itself"
        )
    return parse_number(word, name)


def parse_count(word: str, name: str) -> int:
    """A whole number of 0 or more. Groups of three digits are thousands: 9,984 or 9.984."""
    word = _plain(word)
    if re.fullmatch(r"[0-9]{1,30}|[1-9][0-9]{0,2}([,.' _\u2019])[0-9]{3}(\1[0-9]{3}){0,8}", word):
        count = int(re.sub(r"\D", "", word))
        if re.fullmatch(r"\d+\.000", word):
            note(f"{name} {word} is read as {count}, not as {count // 1000}")
        return count
    number = as_number(word)
    if number is None or number < 0 or not number.is_integer():
        raise TangledError(f"{name} must be a whole number of 0 or more, not {shown(word)}")
    return int(number)


def parse_integer(word: str, name: str) -> int:
    """A count with a sign."""
    signed = re.fullmatch(r"-(\d.*)", _plain(word))
    return -parse_count(signed[1], name) if signed else parse_count(word, name)
