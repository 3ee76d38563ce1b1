"""The levels of a real molecule: ADC(2) on PySCF's orbitals, at the geometry of GFN2-xTB."""

from collections.abc import Collection
from typing import Any

import numpy as np
from ase import Atoms, units
from ase.optimize import BFGS
from pyscf import df, lib, scf
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.design.tasks.chromophores.adc2_matrix import Adc2, Integrals
from tangled.design.tasks.chromophores.full_ci import SINGLET, TRIPLET
from tangled.design.tasks.chromophores.skeletons import Skeleton
from tangled.design.tasks.molecules.calculators import Xtb, pyscf_molecule

BASIS = "cc-pvdz"
_FORCE, _MOST_STEPS = 0.005, 1000  # eV/Å. Bond alternation is soft, and the gap follows it.
_RIPPLE = 0.03  # Å out of the plane, so that an amine need not stay flat
_KINDS = "n-π*", "π-π*"


def relaxed(skeleton: Skeleton) -> Atoms:
    """From the flat drawing, with its mean plane at z = 0."""
    molecule, flat = Chem.MolFromSmiles(skeleton.smiles), Chem.Conformer(len(skeleton.kinds))
    ripples = np.random.default_rng(0).normal(0, _RIPPLE, len(skeleton.kinds))
    flat.SetPositions(np.column_stack([skeleton.places, ripples]))
    molecule.AddConformer(flat)
    molecule = Chem.AddHs(molecule, addCoords=True)
    rdForceFieldHelpers.MMFFOptimizeMolecule(molecule)
    symbols = [atom.GetSymbol() for atom in molecule.GetAtoms()]
    atoms = Atoms(symbols, molecule.GetConformer().GetPositions(), calculator=Xtb())
    if not BFGS(atoms, logfile=None).run(_FORCE, _MOST_STEPS):
        raise TangledError(f"ADC(2) cannot treat {skeleton.smiles}: its geometry never settles")
    places = atoms.positions - atoms.positions.mean(axis=0)
    turn = np.linalg.svd(places)[2]
    return Atoms(symbols, places @ turn.T)


def adc2_levels(atoms: Atoms, extras: Collection[str], guesses: Record) -> Record:
    """The lowest states of any kind. `guesses` has a rough `s1` and `t1`."""
    field = scf.hf.RHF(pyscf_molecule(atoms, BASIS)).density_fit().run(chkfile=None, conv_tol=1e-7)
    if not field.converged:
        raise TangledError("ADC(2) has no orbitals to start on: the field never settles")
    core, pairs = int((atoms.numbers > 1).sum()), field.mol.nelectron // 2
    filled, empty = field.mo_coeff[:, core:pairs], field.mo_coeff[:, pairs:]
    energies = field.mo_energy[core:pairs], field.mo_energy[pairs:]
    integrals = Integrals(*energies, *_factors(field.mol, filled, empty))
    is_pi = np.repeat(_pi_shares(field.mol, filled) > 0.5, empty.shape[1])
    dipoles = (filled.T @ field.mol.intor("int1e_r") @ empty).reshape(3, -1)
    found: Record = {}
    for name, spin in ("s1", SINGLET), ("t1", TRIPLET):
        matrix, count = Adc2(integrals, spin), 1 + (spin == TRIPLET and "t2" in extras)
        (energy, singles), *above = matrix.lowest(count, is_pi, guesses[name] / units.Hartree)
        kind = _KINDS[int(np.average(is_pi, weights=singles**2) > 0.5)]
        found |= {name: energy * units.Hartree, f"{name}_kind": kind}
        if spin == SINGLET:
            moment = matrix.transition_moment(singles, dipoles)
            found["strength"] = float(2 / 3 * energy * moment @ moment)
        elif above:
            found["t2"] = above[0][0] * units.Hartree
        del matrix  # the next one needs its room
    return found


def _factors(molecule: Any, filled: np.ndarray, empty: np.ndarray) -> list[np.ndarray]:
    """The last three of `Integrals`, for orbitals [AO, O] and [AO, V]."""
    fitted = lib.unpack_tril(df.incore.cholesky_eri(molecule, auxbasis=f"{BASIS}-ri"))
    products = (filled, filled), (filled, empty), (empty, empty)
    return [
        np.ascontiguousarray(np.moveaxis(left.T @ fitted @ right, 0, 2), np.float32)
        for left, right in products
    ]


def _pi_shares(molecule: Any, orbitals: np.ndarray) -> np.ndarray:
    """[O]: each orbital's Mulliken share in functions that are odd under z → -z."""
    odd = [label[3] in ("z", "xz", "yz") for label in molecule.ao_labels(fmt=False)]
    return (orbitals * (molecule.intor("int1e_ovlp") @ orbitals))[odd].sum(axis=0)
