"""ASE calculators: GFN2-xTB from tblite, Hartree-Fock and FCI from PySCF, and a user's own."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from ase import Atoms, units
from ase.calculators.calculator import CalculationFailed, Calculator, all_changes
from tblite.ase import TBLite

from tangled.design.tasks.molecules.bases import core_potential

_MOST_CYCLES = 100
_LOW_DETERMINANTS = 0.2  # Hartree: the range of those that the search for a ground state starts on


def electrons_of(atoms: Atoms) -> tuple[int, int]:
    """The charge and the unpaired electrons, which ASE keeps as sums over the atoms."""
    return (
        round(atoms.get_initial_charges().sum()),
        round(atoms.get_initial_magnetic_moments().sum()),
    )


def orbital_gap(energies: np.ndarray, occupations: np.ndarray) -> float:
    """In eV, from Hartrees. A singly occupied orbital counts as the highest occupied one."""
    energies, occupied = np.ravel(energies), np.ravel(occupations) > 0.5
    if occupied.all() or not occupied.any():
        return 0.0
    return float(energies[~occupied].min() - energies[occupied].max()) * units.Hartree


class Xtb(TBLite):
    """GFN2-xTB, from tblite."""

    implemented_properties: ClassVar = [*TBLite.implemented_properties, "gap"]

    def __init__(self) -> None:
        super().__init__(method="GFN2-xTB", verbosity=0, max_iterations=_MOST_CYCLES)

    def calculate(self, *arguments: Any, **options: Any) -> None:
        super().calculate(*arguments, **options)
        # Its occupations are smeared, so the electrons are counted, not read off.
        energies = self._res["orbital-energies"]
        electrons = round(self._res["orbital-occupations"].sum())
        filled = np.arange(len(energies)) < (electrons + electrons_of(self.atoms)[1]) // 2
        self.results["gap"] = orbital_gap(energies, filled)


def pyscf_molecule(atoms: Atoms, basis: str) -> Any:
    from pyscf import gto

    charge, spin = electrons_of(atoms)
    listed = list(zip(atoms.get_chemical_symbols(), atoms.positions, strict=True))
    with warnings.catch_warnings(action="ignore"):  # it suggests a package for a missing basis
        shells = {symbol: gto.basis.load(basis, symbol) for symbol in sorted(set(atoms.symbols))}
        cores = {symbol: core_potential(basis, symbol) for symbol in shells}
        molecule = gto.Mole(atom=listed, basis=shells, charge=charge, spin=spin, verbose=0)
        molecule.ecp = {symbol: core for symbol, core in cores.items() if core}
        return molecule.build(dump_input=False, parse_arg=False)


class HartreeFock(Calculator):
    """Restricted, also for open shells."""

    implemented_properties: ClassVar = ["energy", "forces", "dipole", "gap"]

    def __init__(self, basis: str) -> None:
        super().__init__()
        self.basis, self._field = basis, None

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = all_changes,
    ) -> None:
        from pyscf import scf

        super().calculate(atoms, properties, system_changes)
        if system_changes or self._field is None:
            molecule = pyscf_molecule(self.atoms, self.basis)
            field = (scf.rohf.ROHF if molecule.spin else scf.hf.RHF)(molecule)
            # The default guess takes longer than the rest of a small calculation.
            guess = "1e" if set(self.atoms.numbers) == {1} else "minao"
            self._field = field.run(chkfile=None, max_cycle=_MOST_CYCLES, init_guess=guess)
            self.results = self._solve(self._field)
        if "forces" in properties:
            self.results["forces"] = -self._gradient(self._field) * units.Hartree / units.Bohr

    def _solve(self, field: Any) -> dict[str, Any]:
        _require_converged(field, "the self-consistent field")
        return {
            "energy": field.e_tot * units.Hartree,
            "dipole": field.dip_moment(unit="AU", verbose=0) * units.Bohr,
            "gap": orbital_gap(field.mo_energy, field.mo_occ),
        }

    def _gradient(self, field: Any) -> np.ndarray:
        return field.nuc_grad_method().kernel()


class FullCI(HartreeFock):
    """Exact within its basis, so it needs orbitals but no converged field.

    It has no orbital energies. Its gap is what theirs approximates: the energy to remove an
    electron, less that gained by adding one.
    """

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = all_changes,
    ) -> None:
        super().calculate(atoms, properties, system_changes)
        if "gap" in properties:
            ions = sum(self._energy_of(ion) for ion in ions_of(self._state.mol))
            self.results["gap"] = (ions - 2 * self._state.e_tot) * units.Hartree

    def _solve(self, field: Any) -> dict[str, Any]:
        from pyscf import mcscf

        molecule = field.mol
        self._state = state = mcscf.CASCI(field, molecule.nao, molecule.nelec, ncore=0)
        state.fix_spin_(shift=0.5, ss=molecule.spin / 2 * (molecule.spin / 2 + 1))
        state.canonicalization, state.fcisolver.max_cycle = False, 4 * _MOST_CYCLES
        state.kernel(ci0=self._start(molecule.nelec))
        _require_converged(state, "the configuration interaction")
        dipole = field.dip_moment(dm=state.make_rdm1(), unit="AU", verbose=0)
        return {"energy": state.e_tot * units.Hartree, "dipole": dipole * units.Bohr}

    def _start(self, electrons: tuple[int, int]) -> np.ndarray:
        """A random mix of the low determinants. The solver keeps any symmetry that it starts with,
        so from a single one it can end in an excited state."""
        state = self._state
        integrals = state.get_h1eff()[0], state.get_h2eff()
        diagonal = state.fcisolver.make_hdiag(*integrals, state.ncas, electrons)
        weights = np.exp((diagonal.min() - diagonal) / _LOW_DETERMINANTS)
        start = weights * np.random.default_rng(0).uniform(0.5, 1.5, len(weights))
        return start / np.linalg.norm(start)

    def _energy_of(self, electrons: tuple[int, int]) -> float:
        """With these up and down electrons in the same orbitals."""
        from pyscf import fci

        state, solver = self._state, fci.direct_spin1.FCI(self._state.mol)
        if max(electrons) > state.ncas:
            raise CalculationFailed("the basis has no room for the electron that a gap adds")
        one_body, nuclear = state.get_h1eff()
        start, solver.max_cycle = self._start(electrons), state.fcisolver.max_cycle
        energy, _ = solver.kernel(
            one_body, state.get_h2eff(), state.ncas, electrons, start, ecore=nuclear
        )
        _require_converged(solver, "the configuration interaction of an ion")
        return energy

    def _gradient(self, field: Any) -> np.ndarray:
        """With all orbitals active, turning them changes nothing: the CASSCF formula holds."""
        from pyscf.grad import casscf

        self._state.frozen = None
        return casscf.Gradients(self._state).kernel()


def _require_converged(solver: Any, name: str) -> None:
    if not solver.converged:
        raise CalculationFailed(f"{name} did not converge")


def ions_of(molecule: Any) -> list[tuple[int, int]]:
    """The up and down electrons with one less and with one more, each in its lower spin."""
    up, down = molecule.nelec
    return [(up - 1, down), (up, down + 1)] if up > down else [(up, down - 1), (up + 1, down)]


def determinants(molecule: Any) -> int:
    """The most that FCI meets, for this molecule or its ions."""
    counts = [molecule.nelec, *ions_of(molecule)]
    return max(math.comb(molecule.nao, up) * math.comb(molecule.nao, down) for up, down in counts)
