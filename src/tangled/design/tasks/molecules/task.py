"""Designing a molecule: the building moves, with a reward from quantum chemistry."""

import math
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass

import networkx as nx
import numpy as np
from ase import Atoms, units
from ase.calculators.calculator import CalculatorSetupError, PropertyNotImplementedError
from ase.data import chemical_symbols, covalent_radii
from ase.optimize import BFGS

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.threads import one_thread
from tangled.design.tasks.molecules.building import BONDED, Building
from tangled.design.tasks.molecules.chemistry import Method, atoms_at
from tangled.design.tasks.molecules.formulas import Bag
from tangled.design.tasks.molecules.names import smiles_of, structure_name
from tangled.design.tasks.task import MeasuredTask

COLLISION = "atoms collided"
_NUDGE = 0.02  # Å. A symmetric design may stand on a saddle, where no force would move it.
_FORCE, _MOST_STEPS = 0.005, 300  # eV/Å


@dataclass(frozen=True)
class Goal:
    """Minus the energy in eV, plus the dipole in D and the gap in eV, each times its weight."""

    weights: dict[str, float]
    targets: dict[str, float]  # for these properties, minus the distance from the target counts
    after_relaxation: bool

    def value(self, found: dict[str, float]) -> float:
        terms = found | {"energy": -found["energy"]}
        terms |= {name: -abs(found[name] - wanted) for name, wanted in self.targets.items()}
        return sum(weight * terms[name] for name, weight in self.weights.items() if weight)


class MoleculeTask(Building, MeasuredTask):
    """Place the atoms of a bag, so that the molecule suits a `Goal`."""

    def __init__(
        self,
        bag: Bag,
        method: Method,
        goal: Goal,
        lengths: Sequence[float],
        scaffold: np.ndarray | None,
    ) -> None:
        numbers = np.array(bag.numbers)
        super().__init__(numbers, covalent_radii[numbers], lengths, scaffold)
        self.bag, self.method, self.goal, self.revision = bag, method, goal, method.revision
        self.reward_name, self.reward_description = method.name, method.description
        if goal.after_relaxation and "forces" not in method.properties:
            raise TangledError(f"{method.name} has no forces to relax with: use --score built")
        for name, weight in goal.weights.items():
            if weight and name not in method.properties:
                raise TangledError(
                    f"{method.name} does not list {name!r} among its implemented_properties: add "
                    f"it, or give the {name} no weight"
                )

    @property
    def identity(self) -> Record:
        moves = {"bag": asdict(self.bag), "lengths": self.lengths.tolist()}
        placed = None if self.scaffold is None else np.nan_to_num(self.scaffold, nan=-1).round(4)
        options = {
            "scaffold": None if placed is None else placed.tolist(),
            "targets": self.goal.targets,
            "after_relaxation": self.goal.after_relaxation,
        }
        chosen = {name: option for name, option in options.items() if option}
        return moves | {"reward": self.method.identity, "weights": self.goal.weights} | chosen

    def measure(self, states: np.ndarray) -> list[Record]:
        return [
            {"failure": COLLISION}
            if collided
            else self._attempt(positions, self.goal.after_relaxation)
            for positions, collided in zip(
                self.positions(states), self.collided(states), strict=True
            )
        ]

    def relax(self, states: np.ndarray) -> list[Record]:
        """As `measure`, at the nearest minimum of the energy, with its `positions`."""
        return [self._attempt(positions, relax=True) for positions in self.positions(states)]

    def _attempt(self, positions: np.ndarray, relax: bool) -> Record:
        atoms = atoms_at(self.bag, positions)
        atoms.calc = self.method.calculator()
        try:
            # A solver that warns either recovers, or fails below with its cause.
            with one_thread(self.method.name), warnings.catch_warnings(action="ignore"):
                return (_relaxed(atoms) if relax else {}) | self._observables(atoms)
        except Exception as error:  # a user's calculator may fail in any way
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:120]}"
            if (
                isinstance(error, CalculatorSetupError | PropertyNotImplementedError)
                and relax == self.goal.after_relaxation
            ):
                raise TangledError(
                    f"{self.method.name} cannot run ({cause}): correct it"
                ) from error
            return {"failure": cause}

    def _observables(self, atoms: Atoms) -> Record:
        found = {"energy": float(atoms.get_potential_energy())}
        for name in ("dipole", "gap"):  # one that has no weight is kept only if it is free
            if self.goal.weights[name] or name in atoms.calc.results:
                found[name] = atoms.calc.get_property(name, atoms)
        if "dipole" in found:  # an ion's depends on the origin, so take the nuclei's center
            center = np.average(atoms.positions, axis=0, weights=atoms.numbers)
            found["dipole"] = (
                np.linalg.norm(found["dipole"] - self.bag.charge * center) / units.Debye
            )
        found = {name: float(number) for name, number in found.items()}
        if not all(map(math.isfinite, found.values())):
            return {"failure": "a result is not a finite number"}
        return found | {"value": self.goal.value(found)}

    def bond_graph(self, positions: np.ndarray) -> nx.Graph:
        """Atoms are bonded where they are near. `positions` is [V, 3]."""
        graph = nx.from_numpy_array(self.separations(positions) < BONDED)
        nx.set_node_attributes(graph, dict(enumerate(self.symbols)), "element")
        return graph

    @property
    def symbols(self) -> list[str]:
        return [chemical_symbols[number] for number in self.bag.numbers]

    def family(self, state: np.ndarray, measured: Record) -> Hashable:
        """Its bonds, after relaxation if it was relaxed."""
        moved = state.copy()
        moved[:, :3] = measured.get("positions", state[:, :3])
        return int(self.niche(moved[None])[0])

    def describe(self, state: np.ndarray, measured: Record) -> Record:
        positions = np.array(measured.get("positions", self.positions(state[None])[0]))
        graph = self.bond_graph(positions)
        return measured | {
            "name": structure_name(graph),
            "smiles": smiles_of(graph, self.bag.charge),
            "symbols": self.symbols,
            "positions": positions.tolist(),
            "bonds": [list(bond) for bond in graph.edges],
            "order": np.argsort(self.turns(state[None])[0]).tolist(),
        }


def _relaxed(atoms: Atoms) -> Record:
    atoms.positions += np.random.default_rng(0).normal(0, _NUDGE, atoms.positions.shape)
    converged = BFGS(atoms, logfile=None).run(_FORCE, _MOST_STEPS)
    return {"positions": atoms.positions.tolist(), "converged": bool(converged)}
