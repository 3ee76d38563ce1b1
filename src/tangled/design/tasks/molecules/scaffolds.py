"""The part of a molecule that a user gives, and the agent builds on."""

import io
from pathlib import Path
from typing import Any

import ase.io
import numpy as np
from ase import Atoms
from ase.data import chemical_symbols
from ase.io.formats import extension2format

from tangled.core.errors import TangledError, shown
from tangled.design.tasks.molecules.formulas import Bag
from tangled.io.paths import user_path
from tangled.io.text import read_text

_MOST_ATOMS = 100


def read_scaffold(source: Any, bag: Bag) -> np.ndarray:
    """[V, 3] in Å: the positions of the bag's atoms that the scaffold has, and NaN for the rest."""
    atoms, numbers = _atoms(source), np.array(bag.numbers)
    positions = np.full((len(numbers), 3), np.nan)
    if not len(atoms) or not np.isfinite(atoms.positions).all():
        raise TangledError("the scaffold needs atoms, each with three finite coordinates")
    for number in np.unique(atoms.numbers):
        given, places = atoms.positions[atoms.numbers == number], np.flatnonzero(numbers == number)
        if len(given) > len(places):
            raise TangledError(
                f"the scaffold has {len(given)} {chemical_symbols[number]}, and {bag.formula} has "
                f"{len(places)}: give the formula of the whole molecule"
            )
        positions[places[: len(given)]] = given
    if len(atoms) == len(numbers):
        raise TangledError(
            f"the scaffold is all of {bag.formula}: take atoms away, as * does in a SMILES"
        )
    return positions


def _atoms(source: Any) -> Atoms:
    if isinstance(source, Atoms):
        return source
    if not isinstance(source, str | Path):
        raise TangledError(f"a scaffold is a file, a SMILES or ASE atoms, not {shown(source)}")
    path = user_path(source)
    if isinstance(source, str) and path.suffix[1:].lower() not in {*extension2format, "xyz"}:
        return _embedded(source)
    contents = read_text(path)
    try:
        kind = ase.io.formats.filetype(path.name.lower(), read=False)
        return ase.io.read(io.StringIO(contents.rstrip(), newline=None), 0, kind)
    except Exception as error:  # each of ASE's readers fails in its own way
        raise TangledError(
            f"ASE cannot read {path} ({shown(str(error))}): save it as XYZ"
        ) from error


def _embedded(smiles: str) -> Atoms:
    """Each * is a hydrogen while RDKit finds the shape, and is then taken away."""
    from rdkit import Chem, rdBase
    from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

    from tangled.design.tasks.chromophores.skeletons import read_smiles

    molecule = Chem.AddHs(read_smiles(smiles))
    numbers = np.array([atom.GetAtomicNum() for atom in molecule.GetAtoms()])
    for place in np.flatnonzero(numbers == 0).tolist():
        molecule.GetAtomWithIdx(place).SetAtomicNum(1)
    with rdBase.BlockLogs():
        Chem.SanitizeMol(molecule)
        if len(numbers) > _MOST_ATOMS or rdDistGeom.EmbedMolecule(molecule, randomSeed=1) < 0:
            raise TangledError(f"RDKit finds no shape for {shown(smiles)}: give an XYZ file")
        rdForceFieldHelpers.MMFFOptimizeMolecule(molecule)
    return Atoms(numbers[numbers > 0], molecule.GetConformer().GetPositions()[numbers > 0])
