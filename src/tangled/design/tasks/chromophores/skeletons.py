"""A conjugated molecule from its SMILES, checked against what the π model can describe."""

import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDepictor

from tangled.core.errors import TangledError, shown
from tangled.core.records import Record
from tangled.design.tasks.chromophores.drawing import bond_ends, flat_places
from tangled.design.tasks.chromophores.graphs import CARBON, MOST_ATOMS, PYRIDINE, PYRROLE

_LARGEST_FLAT_RING = 7
_MOST_CHARACTERS = 1000


@dataclass(frozen=True)
class Skeleton:
    """The atoms that carry a π orbital, in the order of the canonical SMILES."""

    smiles: str
    kinds: np.ndarray  # int [V]: CARBON, PYRIDINE or PYRROLE
    bonds: np.ndarray  # int [B, 2]
    rings: list[int]  # [B]: the size of each bond's smallest ring, or 0
    places: np.ndarray  # [V, 2], in Å


def read_smiles(smiles: str) -> Chem.Mol:
    """In canonical order, so that no result depends on how the molecule was written."""
    if not isinstance(smiles, str):
        raise TangledError(f"a molecule is given as its SMILES text, not as {shown(smiles)}")
    words = unicodedata.normalize("NFKC", smiles).split()
    if len(words) != 1 or len(smiles) > _MOST_CHARACTERS:  # RDKit would read only the first word
        raise TangledError(f"{shown(smiles)} is not one SMILES: give each alone, as in c1ccccc1")
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(words[0], sanitize=False) if words[0].isascii() else None
        problems = Chem.DetectChemistryProblems(molecule) if molecule else []
        if molecule is None or problems:
            cause = re.sub(r"\s+", " ", problems[0].Message()).strip() if problems else "its syntax"
            raise TangledError(f"{shown(smiles)} is no valid SMILES ({cause}): correct it")
        return Chem.MolFromSmiles(Chem.MolToSmiles(Chem.MolFromSmiles(words[0])))


def read_skeleton(smiles: str) -> Skeleton:
    """One for each molecule, whatever its Kekulé structure, its labels or its written hydrogens."""
    molecule = _unlabelled(read_smiles(smiles))
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    if fault := _fault(molecule):
        raise TangledError(f"the π model cannot describe {shown(smiles)}: {fault}")
    molecule = Chem.MolFromSmiles(name := _least_name(molecule))
    places = None if _is_bridged(molecule) else flat_places(molecule)
    if places is None:
        raise TangledError(f"the π model cannot describe {shown(smiles)}: it cannot lie flat")
    Chem.Kekulize(molecule)
    rings = [*map(molecule.GetRingInfo().MinBondRingSize, range(molecule.GetNumBonds()))]
    return Skeleton(name, *_kinds_and_bonds(molecule), rings, places)


def _unlabelled(molecule: Chem.Mol) -> Chem.Mol:
    for atom in molecule.GetAtoms():
        atom.SetIsotope(0)
        atom.SetAtomMapNum(0)
    options = Chem.RemoveHsParameters()
    options.removeDefiningBondStereo = True  # type: ignore[assignment]
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(Chem.MolToSmiles(Chem.RemoveHs(molecule, options)))


def _kinds_and_bonds(molecule: Chem.Mol) -> tuple[np.ndarray, np.ndarray]:
    return np.array([*map(_kind, molecule.GetAtoms())]), bond_ends(molecule)


def _least_name(molecule: Chem.Mol, kinds: np.ndarray | None = None) -> str:
    """RDKit names each Kekulé structure of a pentalene apart, so this takes the first of them."""
    (own_kinds, bonds), names = _kinds_and_bonds(molecule), []
    for doubles in kekule_structures(own_kinds if kinds is None else kinds, bonds):
        other = Chem.RWMol(molecule)
        for bond, ends in zip(other.GetBonds(), bonds.tolist(), strict=True):
            bond.SetBondType(Chem.BondType.DOUBLE if ends in doubles else Chem.BondType.SINGLE)
        Chem.SanitizeMol(other)
        names.append((Chem.MolToSmiles(other, isomericSmiles=False), Chem.MolToSmiles(other)))
    return min(names)[1]


def kekule_structures(kinds: np.ndarray, bonds: np.ndarray) -> Iterator[list[list[int]]]:
    """Each choice among `bonds` [B, 2] that gives all atoms but donors one double bond."""

    def among(atoms: set[int]) -> Iterator[list[list[int]]]:
        if not atoms:
            yield []
        for bond in bonds.tolist():
            if atoms >= {*bond} and min(atoms) in bond:
                yield from ([bond, *rest] for rest in among(atoms - {*bond}))

    return among({*np.flatnonzero(kinds != PYRROLE).tolist()})


def smiles_of(graph: np.ndarray) -> str:
    """The same for any order of atoms."""
    kinds, molecule = np.trim_zeros(graph.diagonal()), Chem.RWMol()
    for kind in kinds:
        molecule.AddAtom(Chem.Atom("C" if kind == CARBON else "N"))
    for first, second in np.argwhere(np.triu(graph, 1)).tolist():
        molecule.AddBond(first, second, Chem.BondType.SINGLE)
    return _least_name(molecule, kinds)


def sdf_of(designs: list[Record]) -> str:
    """Flat drawings, each with its design's numbers."""
    with Chem.SDWriter(text := io.StringIO()) as writer:
        for rank, design in enumerate(designs, 1):
            molecule = Chem.MolFromSmiles(design["smiles"])
            rdDepictor.Compute2DCoords(molecule)
            molecule.SetProp("_Name", f"design-{rank}")
            for key in sorted(design.keys() - {"name"}):
                molecule.SetProp(key, str(design[key]))
            writer.write(molecule)
    return text.getvalue()


def _double_bonds(atom: Chem.Atom) -> int:
    return sum(bond.GetBondType() == Chem.BondType.DOUBLE for bond in atom.GetBonds())


def _kind(atom: Chem.Atom) -> int:
    return CARBON if atom.GetSymbol() == "C" else PYRIDINE if _double_bonds(atom) else PYRROLE


def _fault(molecule: Chem.Mol) -> str | None:
    atoms = [*molecule.GetAtoms()]
    others = sorted({atom.GetSymbol() for atom in atoms} - {"C", "N", "H"})
    ring = max(map(len, molecule.GetRingInfo().AtomRings()), default=0)
    orders = {bond.GetBondTypeAsDouble() for bond in molecule.GetBonds()}
    faults = {
        f"it has {', '.join(others)}, and only C, N and H have parameters": bool(others),
        "it has a charge; give a neutral molecule": any(a.GetFormalCharge() for a in atoms),
        "it is a radical; give a closed shell": any(a.GetNumRadicalElectrons() for a in atoms),
        "it is several molecules; give each alone": len(Chem.GetMolFrags(molecule)) > 1,
        "a triple bond or an allene has two π systems": 3 in orders
        or any(_double_bonds(atom) > 1 for atom in atoms),
        "it has a saturated carbon; give the conjugated part alone": any(
            atom.GetSymbol() == "C" and not _double_bonds(atom) for atom in atoms
        ),
        "it has no double bond": 2 not in orders,
        f"it has {len(atoms)} conjugated atoms, and the limit is {MOST_ATOMS}": len(atoms)
        > MOST_ATOMS,
        f"a ring of {ring} atoms does not lie flat": ring > _LARGEST_FLAT_RING,
    }
    return next((fault for fault, found in faults.items() if found), None)


def _is_bridged(molecule: Chem.Mol) -> bool:
    rings = map(set, molecule.GetRingInfo().BondRings())
    return any(len(first & second) > 1 for first, second in combinations(rings, 2))
