"""Methods of quantum chemistry from their names, each checked against a bag of atoms."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from ase import Atoms
from ase.data import chemical_symbols

from tangled.core.errors import TangledError, memory_size, unknown
from tangled.core.records import Record
from tangled.design.tasks.molecules.calculators import (
    FullCI,
    HartreeFock,
    Xtb,
    determinants,
    pyscf_molecule,
)
from tangled.design.tasks.molecules.formulas import Bag
from tangled.io import spec

_BUILT_IN = ("xtb", "hf", "fci")
_LAST_IN_XTB = 86
_FCI_BYTES, _MOST_FCI_BYTES = 8 * 32, 2 * 10**9  # a determinant, in all of Davidson's vectors


@dataclass(frozen=True)
class Method:
    """A way to calculate a molecule, and what it can give."""

    name: str
    description: str  # what really computes the numbers
    identity: Record
    calculator: Callable[[], Any]  # a fresh one, so that no result depends on an earlier molecule
    properties: tuple[str, ...]
    revision: int = 0  # as a task's


def atoms_at(bag: Bag, positions: np.ndarray) -> Atoms:
    """The molecule with `positions` [V, 3]. Its first atom holds the charge and the spin."""
    atoms = Atoms(numbers=bag.numbers, positions=positions)
    first = np.arange(len(atoms)) == 0
    if bag.charge:
        atoms.set_initial_charges(bag.charge * first)
    if bag.spin:
        atoms.set_initial_magnetic_moments(bag.spin * first)
    return atoms


def make_method(source: Any, bag: Bag) -> Method:
    """From `xtb`, `hf:basis=...`, `fci:basis=...`, `module:object` or the object itself."""
    name, _, parameters = source.partition(":") if isinstance(source, str) else ("", "", "")
    name = name.strip().lower()
    if name in ("xtb", "gfn2-xtb"):
        spec.parse_parameters(parameters, "xtb", {})
        return _xtb(bag)
    if name in _BUILT_IN:
        chosen = spec.parse_parameters(parameters, name, {"basis": lambda word, _: word.lower()})
        return _pyscf(name, chosen.get("basis", "sto-3g"), bag)
    if isinstance(source, str) and not spec.names_user_object(source):
        raise TangledError(f"{unknown('calculator', name, _BUILT_IN)}, or module:object")
    calculator = _users_calculator(source)
    name = spec.user_name(source)
    if not hasattr(calculator, "get_property"):
        raise TangledError(f"{name} is no ASE calculator: give one, or a function that makes one")
    return Method(
        name,
        f"a user's own ASE calculator, {type(calculator).__name__}",
        {"name": "user", **spec.code_identity(source)},
        partial(_users_calculator, source),
        tuple(getattr(calculator, "implemented_properties", ["energy"])),
    )


def _users_calculator(source: Any) -> Any:
    found = spec.user_object(source)
    if inspect.isclass(found) or (callable(found) and not hasattr(found, "get_property")):
        return spec.call_user_code(spec.user_name(source), found)
    return found


def _in_a_row(bag: Bag) -> Atoms:
    return atoms_at(bag, np.arange(len(bag.numbers))[:, None] * [2.0, 0, 0])


def _xtb(bag: Bag) -> Method:
    if bag.numbers[0] > _LAST_IN_XTB:
        raise TangledError(
            f"GFN2-xTB has no parameters for {chemical_symbols[bag.numbers[0]]}: use another "
            "calculator"
        )
    from tblite.interface import Calculator

    calculator = Calculator("GFN2-xTB", np.array(bag.numbers), _in_a_row(bag).positions)
    orbitals = len(calculator.get("orbital-map"))
    _require_orbitals(bag, sum(map(_xtb_electrons, bag.numbers)) - bag.charge, orbitals, "GFN2-xTB")
    description = "GFN2-xTB, a semiempirical tight-binding method, from tblite"
    return Method("xTB", description, {"name": "xtb"}, Xtb, tuple(Xtb.implemented_properties))


def _xtb_electrons(number: int) -> int:
    """Those outside the core, which holds full d shells, and all f electrons."""
    if 57 <= number <= 71:
        return 3
    return number - max(core for core in (0, 2, 10, 18, 28, 36, 46, 54, 68, 78) if core < number)


def _pyscf(name: str, basis: str, bag: Bag) -> Method:
    try:
        if not re.fullmatch(r"[a-z0-9][a-z0-9+*(),-]{0,40}", basis):  # PySCF would take it for data
            raise ValueError(basis)
        molecule = pyscf_molecule(_in_a_row(bag), basis)
    except TangledError:
        raise
    except (RuntimeError, LookupError, ValueError, OSError) as error:
        raise TangledError(
            f"PySCF has no basis {basis!r} for all the elements of {bag.formula}: name another, "
            "such as sto-3g, 6-31g or def2-svp"
        ) from error
    _require_cores(molecule, basis)
    _require_orbitals(bag, molecule.nelectron, molecule.nao, basis)
    if name == "fci" and (count := determinants(molecule)) * _FCI_BYTES > _MOST_FCI_BYTES:
        raise TangledError(
            f"FCI on {bag.formula} in {basis} would need {memory_size(count * _FCI_BYTES)} of "
            f"memory for its determinants, and the limit is {memory_size(_MOST_FCI_BYTES)}: use "
            "hf or xtb, fewer atoms, or a smaller basis"
        )
    cored = bool(molecule.has_ecp())
    kind, words = {
        "hf": (HartreeFock, "restricted Hartree-Fock"),
        "fci": (FullCI, "full configuration interaction"),
    }[name]
    return Method(
        name.upper() + (f":basis={basis}" if basis != "sto-3g" else ""),
        f"{words} in the {basis} basis{' with its core potential' * cored}, from PySCF",
        {"name": name, "basis": basis},
        partial(kind, basis),
        tuple(kind.implemented_properties),
        revision=2 if cored else int(name == "fci"),
    )


def _require_cores(molecule: Any, basis: str) -> None:
    """PySCF's list calls a few bases all-electron that are not. A 1s orbital needs an exponent of
    the order of Z²."""
    for atom in range(molecule.natm):
        tightest = max(molecule.bas_exp(shell).max() for shell in molecule.atom_shell_ids(atom))
        charge = molecule.atom_charge(atom)
        if charge > 2 and not molecule.atom_nelec_core(atom) and tightest < charge**2 / 2:
            raise TangledError(
                f"{basis} leaves out the core of {molecule.atom_symbol(atom)}, and PySCF has no "
                "core potential of that name: use another basis, such as def2-svp or lanl2dz"
            )


def _require_orbitals(bag: Bag, electrons: int, orbitals: int, basis: str) -> None:
    if not max(bag.spin, 1) <= electrons <= 2 * orbitals - bag.spin:
        raise TangledError(
            f"{bag.formula} cannot have charge {bag.charge} and {bag.spin} unpaired electrons in "
            f"the {orbitals} orbitals of {basis}: give a charge and a spin nearer to 0"
        )
