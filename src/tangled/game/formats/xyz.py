"""Bonds between the carbon atoms of an XYZ file."""

import re

import numpy as np
from scipy.spatial import KDTree

from tangled.core import text
from tangled.core.errors import TangledError

# A bond may be this much longer than a typical one. The next neighbors in a pentagon are at 1.6.
_LONGEST, _SHORTEST = 1.3, 0.6
_CARBON = r"(?i)(c|carbon)[_-]?\d*|0*6"
_ELEMENT = r"[A-Za-z]{1,9}[_-]?\d*|\d{1,3}"


def _atom(row: text.Row) -> tuple[str, list[float]] | None:
    fields = row.fields if len(row.fields) > 3 else " ".join(row.fields).split()
    # Fortran writes 1.5D+00.
    place = [text.as_number(re.sub(r"(?<=\d)[dD](?=[-+\d])", "e", field)) for field in fields[1:4]]
    numbers = [number for number in place if number is not None]
    return (fields[0], numbers) if len(numbers) == 3 and re.fullmatch(_ELEMENT, fields[0]) else None


def _rows(contents: str) -> list[text.Row]:
    """Spaces are tried first, since a decimal comma may stand beside them."""
    spaced = [text.Row(line, words.split()) for line, words in text.content_lines(contents)]
    return max(spaced, text.split_rows(contents), key=lambda rows: sum(map(bool, map(_atom, rows))))


def _count(row: text.Row) -> int | None:
    alone = len(row.fields) == 1 and re.fullmatch(r"[0-9]{1,9}", row.fields[0])
    return int(row.fields[0]) if alone else None


def looks_like_xyz(contents: str) -> bool:
    """An edge list's second column never holds fractions, and its lines never one number alone."""
    rows = _rows(contents)
    atoms = [atom for atom in map(_atom, rows) if atom]
    counted = any(_count(row) is not None for row in rows[:2])
    fractions = any(not place[0].is_integer() for _, place in atoms)
    all_carbon = all(name.lower() == "c" for name, _ in atoms) and not all(
        place[0].is_integer() and place[0] >= 0 for _, place in atoms
    )
    words = not any(name.isdigit() for name, _ in atoms)
    return len(atoms) > 1 and (fractions or all_carbon or (counted and words))


def read_cage(contents: str) -> tuple[int, list[tuple[int, int]], list[str]]:
    """The number of atoms, their bonds, and notes. Atoms count from 0, in the file's order."""
    rows, notes = _rows(contents), []
    head = next((at for at, row in enumerate(rows[:2]) if _count(row) is not None), None)
    count = None if head is None else _count(rows[head])
    if head is not None:  # the line after the count is a comment, whatever it looks like
        comment, rows = rows[head].line + 1, rows[head + 1 :]
        below = [row for row in rows if row.line != comment]
        rows = rows if sum(map(bool, map(_atom, rows))) == count else below
    rows = rows[next(at for at, row in enumerate([*rows, None]) if row is None or _atom(row)) :]
    if count is not None and rows[count:] and _count(rows[count]) is not None:
        rows, notes = rows[:count], ["the file has several frames: this is the first"]
    places = np.array([_carbon_place(row) for row in rows])
    if count not in (None, len(places)):
        raise TangledError(f"it declares {count} atoms and lists {len(places)}: correct one")
    tree = KDTree(places)
    distances = tree.query(places, k=2)[0][:, 1]
    usual = float(np.median(distances))  # so any unit will do
    if clashes := tree.query_pairs(_SHORTEST * usual):
        first, second = (rows[atom].line for atom in min(clashes))
        raise TangledError(f"the atoms on lines {first} and {second} nearly coincide: remove one")
    bonds = sorted(tree.query_pairs(_LONGEST * usual))
    notes.append(
        f"{len(places)} carbon atoms, numbered from 0 in the file's order, with {len(bonds)} bonds "
        f"up to a length of {_LONGEST * usual:.3g}; `tangled boards` lists the edges"
    )
    return len(places), bonds, notes


def _carbon_place(row: text.Row) -> list[float]:
    atom = _atom(row)
    if atom is None or not np.isfinite(atom[1]).all():
        raise TangledError(f"line {row.line} is not an atom: give an element and three coordinates")
    if not re.fullmatch(_CARBON, atom[0]):
        raise TangledError(
            f"line {row.line} has {atom[0]!r}, but a board is carbon only: remove it"
        )
    return atom[1]
