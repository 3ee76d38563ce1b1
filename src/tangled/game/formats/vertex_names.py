"""Vertices by the names that people give them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from tangled.core.errors import TangledError, shown
from tangled.game.board import Board
from tangled.io.numerals import ONE_COMMA_GROUP
from tangled.io.sheets import listing


def whole_number(name: str) -> int | None:
    """Also as a spreadsheet or numpy writes one: 2.0 or 2.0e+00."""
    name = unicodedata.normalize("NFKC", name).replace("\u2212", "-")
    if re.fullmatch(r"[-+]?\d{1,99}", name) or ONE_COMMA_GROUP.fullmatch(name):
        return int(name.replace(",", ""))
    if not re.fullmatch(r"[-+]?\d{1,20}([.,]\d*)?([eE][-+]?\d{1,2})?", name):
        return None
    return int(number) if (number := float(name.replace(",", "."))).is_integer() else None


def written(vertex: object) -> str:
    """Its name as it is shown: as it was given, but 2.0 is 2."""
    try:
        name = " ".join(str(vertex).split())
    except ValueError:
        raise TangledError(f"a vertex is {shown(vertex)}: give it a shorter name") from None
    number = whole_number(name) if "." in name or "," in name else None
    return name if number is None else str(number)


def name_key(vertex: object) -> str:
    """Equal for spellings that usually mean one vertex: `A`, `a` and `a.`, or `01` and `1`."""
    name = unicodedata.normalize("NFKC", written(vertex)).casefold()
    name = name.removesuffix(".") or name
    return name if (number := whole_number(name)) is None else str(number)


def in_natural_order(names: Iterable[str]) -> list[str]:
    """`q2` comes before `q10`, in any letter case."""

    def place(name: str) -> tuple:
        parts = re.split(r"(^-?[0-9]{1,99}|[0-9]{1,99})", key := name_key(name))
        return [int(part) if at % 2 else part for at, part in enumerate(parts)], key, name

    return sorted(names, key=place)


def place_of(name: object, *namings: Sequence[str]) -> int | None:
    """In the first of `namings` that has it. Its exact spelling counts before others."""
    for names in namings:
        for spelling in (written, name_key):
            if (wanted := spelling(name)) in (spelt := [*map(spelling, names)]):
                return spelt.index(wanted)
    return None


def find_vertex(name: object, whose: str, *namings: Sequence[str]) -> int:
    if (place := place_of(name, *namings)) is None:
        raise TangledError(
            f"{whose} vertex {written(name)[:80]} is not on the board: choose among "
            f"{listing(namings[0])}"
        )
    return place


def vertex_order(board: Board, labels: list[str]) -> tuple[list[int], list[str]]:
    """Where each vertex stands among a matrix's `labels`, and a note on any that is assumed."""
    counts = ([str(first + n) for n in range(board.vertices)] for first in (0, 1))
    for names in (board.labels, board.ids, *counts):
        places = [place for name in names if (place := place_of(name, labels)) is not None]
        if len(set(places)) == board.vertices:
            break
    else:
        known = [label for label in labels if place_of(label, board.labels) is not None]
        if known:
            raise TangledError(
                f"the board has no vertex {listing(x for x in labels if x not in known)}: label "
                f"the matrix with {listing(board.labels)}"
            )
        names, places = (), [*range(board.vertices)]
    if names in (board.labels, board.ids) and names:
        return places, []
    pairs = (f"{labels[place]} is {name}" for place, name in zip(places, board.labels, strict=True))
    return places, [f"its labels are not the board's names, so {listing(pairs)}"]
