"""A chemical formula as a bag of atoms, with its charge and spin."""

import numbers
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
from ase.data import atomic_numbers, chemical_symbols
from ase.formula import Formula

from tangled.core.errors import TangledError, require_count

MOST_ATOMS = 30
_LAST_WITH_RADIUS = 96


@dataclass(frozen=True)
class Bag:
    """The atoms of a molecule, with its charge and spin."""

    numbers: tuple[int, ...]  # atomic numbers, heaviest first
    charge: int
    spin: int  # unpaired electrons

    @property
    def formula(self) -> str:
        return Formula.from_list([chemical_symbols[z] for z in self.numbers]).format("hill")

    @property
    def electrons(self) -> int:
        return sum(self.numbers) - self.charge


def read_bag(formula: str, charge: int = 0, spin: int | None = None) -> Bag:
    """Without a `spin`, it is the lowest that the electrons allow."""
    atoms = _atomic_numbers(formula)
    if isinstance(charge, bool) or not isinstance(charge, numbers.Integral):
        raise TangledError(f"the charge must be a whole number, not {charge!r}")
    electrons = sum(atoms) - int(charge)
    if electrons < 1:
        raise TangledError(
            f"a charge of {charge:+} leaves {formula} no electrons: give at most {sum(atoms) - 1:+}"
        )
    spin = electrons % 2 if spin is None else spin
    require_count("the spin, which counts unpaired electrons,", spin, least=0, most=electrons)
    if (electrons - spin) % 2:
        raise TangledError(
            f"{formula} with charge {charge} has {electrons} electrons, so it cannot have {spin} "
            f"unpaired: give an {'odd' if electrons % 2 else 'even'} spin, or another charge"
        )
    return Bag(tuple(sorted(atoms, reverse=True)), int(charge), int(spin))


def _atomic_numbers(formula: str) -> list[int]:
    text = re.sub(r"\s", "", unicodedata.normalize("NFKC", str(formula)))  # H₂O is H2O
    if re.search(r"[-+\u2212]\d*$", text):
        raise TangledError(f"{formula!r} has a charge in it: leave it out, and give --charge")
    for symbol in re.findall(r"[A-Z][a-z]*|[a-z]+", text):
        if symbol.islower():  # CO is not Co, so there is no guessing
            raise TangledError(f"{formula!r} is no formula: start each element with a capital")
        if not 0 < atomic_numbers.get(symbol, 0) <= _LAST_WITH_RADIUS:
            raise TangledError(
                f"unknown element {symbol!r} in {formula!r}: use the symbols from H to "
                f"{chemical_symbols[_LAST_WITH_RADIUS]}"
            )
    try:
        if len(text) > 200 or re.search(r"[^A-Za-z0-9()]|(?<!\d)0", text):
            raise ValueError
        counts = Formula(text).count()
    except (ValueError, IndexError):
        raise TangledError(
            f"{formula!r} is no formula: write elements and counts, as in CH3OH or (CH3)2O"
        ) from None
    if not 2 <= sum(counts.values()) <= MOST_ATOMS:
        raise TangledError(
            f"{formula!r} has {sum(counts.values()):,} atoms: a design takes 2 to {MOST_ATOMS}"
        )
    return np.repeat([atomic_numbers[symbol] for symbol in counts], list(counts.values())).tolist()
