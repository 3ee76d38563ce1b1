"""Bonds between carbon atoms, from an XYZ file or from another that ASE reads."""

import re
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from tangled.core.errors import TangledError
from tangled.core.extras import require_extra
from tangled.game.board import MOST_VERTICES
from tangled.game.formats.drafts import Draft, require_few_edges
from tangled.io.numerals import as_number
from tangled.io.rows import Row, split_rows
from tangled.io.sheets import lines_note

ASE_EXTENSIONS = (".cif", ".mol", ".sdf", ".pdb", ".traj", ".vasp", ".gro")
# A bond may be this much longer than a typical one. The next neighbors in a pentagon are at 1.6.
_LONGEST, _SHORTEST = 1.3, 0.6
_CARBON = r"(?i)(c|carbon)[_-]?\d*|0*6"
_ELEMENT = r"[A-Za-z]{1,9}[_-]?\d*|\d{1,3}"


def _atom(row: Row) -> tuple[str, list[float]] | None:
    cells = row.cells if len(row.cells) > 3 else " ".join(row.cells).split()
    # Fortran writes 1.5D+00.
    place = [as_number(re.sub(r"(?<=\d)[dD](?=[-+\d])", "e", cell)) for cell in cells[1:4]]
    numbers = [number for number in place if number is not None]
    return (cells[0], numbers) if len(numbers) == 3 and re.fullmatch(_ELEMENT, cells[0]) else None


def _rows(contents: str) -> list[Row]:
    """Spaces are tried first, since a decimal comma may stand beside them."""
    ways = split_rows(contents.replace("\t", " "), " "), split_rows(contents)
    places = _columns(contents)
    found = [[_usual_columns(row, places) for row in rows if not row.marked] for rows in ways]
    return max(found, key=lambda rows: sum(map(bool, map(_atom, rows))))


def _columns(contents: str) -> list[int]:
    """Those of the element and the coordinates, where extended XYZ's `Properties` state them."""
    stated = re.search(r"(?i)\bProperties\s*=\s*\"?([\w:]+)", contents)
    starts, first = {}, 0
    for name, count in re.findall(r"(\w+):[A-Za-z]:(\d{1,2})", stated[1] if stated else ""):
        starts[name.lower()], first = first, first + int(count)
    element, place = starts.get("species", starts.get("z", 0)), starts.get("pos", 1)
    return [element, place, place + 1, place + 2]


def _usual_columns(row: Row, places: list[int]) -> Row:
    fits = len(row.cells) > max(places)
    return row._replace(cells=[row.cells[place] for place in places]) if fits else row


def _count(row: Row) -> int | None:
    alone = len(row.cells) == 1 and re.fullmatch(r"[0-9]{1,9}", row.cells[0])
    return int(row.cells[0]) if alone else None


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
    carbons = sum(bool(re.fullmatch(_CARBON, name)) for name, _ in atoms)  # a matrix has hardly any
    molecule = fractions and (counted or carbons > 1)
    named = counted and words and (carbons > 1 or len(atoms) in map(_count, rows[:2]))
    return len(atoms) > 1 and (molecule or all_carbon or named)


def read_xyz(contents: str) -> Draft:
    """Atoms count from 0, in the file's order."""
    rows, notes = _rows(contents), []
    head = next((at for at, row in enumerate(rows[:2]) if _count(row) is not None), None)
    count = None if head is None else _count(rows[head])
    if head is not None:  # the line after the count is a comment, whatever it looks like
        comment, rows = rows[head].line + 1, rows[head + 1 :]
        below = [row for row in rows if row.line != comment]
        rows = rows if sum(map(bool, map(_atom, rows))) == count else below
    first = next(at for at, row in enumerate([*rows, None]) if row is None or _atom(row))
    rows, notes = rows[first:], lines_note("read as a title or header", rows[:first])
    if count is not None and rows[count:] and _count(rows[count]) is not None:
        rows, notes = rows[:count], [*notes, "the file has several frames: this is the first"]
    places = np.array([_carbon_place(row) for row in rows])
    if count not in (None, len(places)):
        raise TangledError(f"it declares {count} atoms and lists {len(places)}: correct one")
    draft = _bonded(places, _periods(contents), [f"line {row.line}" for row in rows])
    draft.notes[:0] = notes
    return draft


def read_with_ase(path: Path) -> Draft:
    require_extra("chem", "ase")
    import ase.io

    try:
        kind = ase.io.formats.filetype(path.name.lower(), read=False)  # never by its contents
        frames = ase.io.read(path, ":2", kind, do_not_split_by_at_sign=True)
        atoms = frames[0]
    except Exception as error:  # its readers raise many kinds
        raise TangledError(f"ASE cannot read it ({error!r}): save it as XYZ") from None
    if others := {*atoms.get_chemical_symbols()} - {"C"}:
        raise TangledError(f"it has {min(others)}, but a board is carbon only: remove it")
    names = [f"atom {number}" for number in range(len(atoms))]
    periods = [row for row in atoms.cell.array[atoms.pbc] if row @ row > 1]  # PDB's dummy cell is 1
    draft = _bonded(atoms.positions, np.reshape(periods, (-1, 3)), names)
    draft.notes[:0] = ["the file has several frames: this is the first"] * (len(frames) > 1)
    return draft


def _periods(contents: str) -> np.ndarray:
    """[0 to 3, 3]: the lattice vectors along which extended XYZ repeats."""

    def words(key: str) -> list[str]:
        stated = re.search(rf"(?i)\b{key}\s*=\s*\"([^\"]*)\"", contents)
        return stated[1].split() if stated else []

    numbers = np.array([*map(as_number, words("Lattice"))], dtype=float)
    if len(numbers) != 9 or not (abs(numbers) < 1e100).all():
        return np.zeros((0, 3))
    repeats = [word[0].lower() in "t1" for word in words("pbc")]
    vectors = numbers.reshape(3, 3)[repeats if len(repeats) == 3 else [True] * 3]
    return vectors[vectors.any(axis=1)]


def _bonded(places: np.ndarray, periods: np.ndarray, names: list[str]) -> Draft:
    """For atoms at `places` [N, 3], which repeat along `periods` [P, 3]."""
    if not 2 <= (count := len(places)) <= MOST_VERTICES:
        raise TangledError(f"a board has 2 to {MOST_VERTICES:,} atoms, and this has {count:,}")
    if len(periods):
        places = places - np.floor(places @ np.linalg.pinv(periods)) @ periods
    steps = np.array([*product((0, 1, -1), repeat=len(periods))])
    tree = KDTree((places + (steps @ periods)[:, None]).reshape(-1, 3))
    reaches, nearest = tree.query(places, k=2)  # the nearest of all is the atom itself
    distances = reaches[:, 1]
    usual = float(np.median(distances))  # so any unit will do
    if distances.min() <= _SHORTEST * usual:
        atom = distances.argmin()
        first, second = (names[each % count] for each in sorted(nearest[atom]))
        raise TangledError(f"{first} and {second} nearly coincide: remove one")
    near = tree.query_ball_point(places, _LONGEST * usual)
    bonds = [(a, b % count) for a, own in enumerate(near) for b in own if a != b and a <= b % count]
    require_few_edges(len(bonds))
    across = sum(b >= count for own in near for b in own) // 2
    if len({*bonds}) < len(bonds):
        raise TangledError("its cell is so small that two bonds join the same atoms: repeat it")
    periodic = f", {across} of them across the cell" * bool(across)
    note = (
        f"{count} carbon atoms, numbered from 0 in the file's order, with {len(bonds)} bonds up to "
        f"a length of {_LONGEST * usual:.3g}{periodic}; `tangled boards` lists the edges"
    )
    return Draft(sorted(bonds), list(range(count)), notes=[note])


def _carbon_place(row: Row) -> list[float]:
    atom = _atom(row)
    if atom is None or not (np.abs(atom[1]) < 1e100).all():
        raise TangledError(f"line {row.line} is not an atom: give an element and three coordinates")
    if not re.fullmatch(_CARBON, atom[0]):
        raise TangledError(
            f"line {row.line} has {atom[0]!r}, but a board is carbon only: remove it"
        )
    return atom[1]
