"""Designing a molecule: the building moves, with a reward from quantum chemistry."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

import networkx as nx
import numpy as np
from ase import Atoms, units
from ase.calculators.calculator import CalculatorSetupError, PropertyNotImplementedError
from ase.data import chemical_symbols, covalent_radii
from ase.optimize import BFGS
from threadpoolctl import ThreadpoolController

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.design.molecules.building import BONDED, Building
from tangled.design.molecules.chemistry import Method, atoms_at
from tangled.design.molecules.formulas import Bag
from tangled.design.task import MeasuredTask

COLLISION = "atoms collided"
_NUDGE = 0.02  # Å. A symmetric design may stand on a saddle, where no force would move it.
_FORCE, _MOST_STEPS = 0.005, 300  # eV/Å


class MoleculeTask(Building, MeasuredTask):
    """The reward is -energy in eV, plus `weights` times the dipole in D and the gap in eV."""

    def __init__(
        self, bag: Bag, method: Method, weights: dict[str, float], lengths: Sequence[float]
    ) -> None:
        numbers = np.array(bag.numbers)
        super().__init__(numbers, covalent_radii[numbers], lengths)
        self.bag, self.method, self.weights = bag, method, weights
        self.reward_name, self.reward_description = method.name, method.description
        for name, weight in weights.items():
            if weight and name not in method.properties:
                raise TangledError(
                    f"{method.name} does not list {name!r} among its implemented_properties: add "
                    f"it, or give the {name} no weight"
                )

    @property
    def identity(self) -> Record:
        moves = {"bag": asdict(self.bag), "lengths": self.lengths.tolist()}
        return moves | {"reward": self.method.identity, "weights": self.weights}

    def measure(self, states: np.ndarray) -> list[Record]:
        return [
            {"failure": COLLISION} if collided else self._attempt(positions, relax=False)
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
            with _thread_pools(self.method.name).limit(limits=1):
                return (_relaxed(atoms) if relax else {}) | self._observables(atoms)
        except Exception as error:  # a user's calculator may fail in any way
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:120]}"
            if isinstance(error, CalculatorSetupError | PropertyNotImplementedError) and not relax:
                raise TangledError(
                    f"{self.method.name} cannot run ({cause}): correct it"
                ) from error
            return {"failure": cause}

    def _observables(self, atoms: Atoms) -> Record:
        found = {"energy": float(atoms.get_potential_energy())}
        for name in ("dipole", "gap"):  # one that has no weight is kept only if it is free
            if self.weights[name] or name in atoms.calc.results:
                found[name] = atoms.calc.get_property(name, atoms)
        if "dipole" in found:  # an ion's depends on the origin, so take the nuclei's center
            center = np.average(atoms.positions, axis=0, weights=atoms.numbers)
            found["dipole"] = (
                np.linalg.norm(found["dipole"] - self.bag.charge * center) / units.Debye
            )
        found = {name: float(number) for name, number in found.items()}
        if not all(map(math.isfinite, found.values())):
            return {"failure": "a result is not a finite number"}
        signed = found | {"energy": -found["energy"]}
        return found | {"value": sum(w * signed[name] for name, w in self.weights.items() if w)}

    def bond_graph(self, positions: np.ndarray) -> nx.Graph:
        """Atoms are bonded where they are near. `positions` is [V, 3]."""
        graph = nx.from_numpy_array(self.separations(positions) < BONDED)
        nx.set_node_attributes(graph, dict(enumerate(self.symbols)), "element")
        return graph

    @property
    def symbols(self) -> list[str]:
        return [chemical_symbols[number] for number in self.bag.numbers]

    def family(self, state: np.ndarray, measured: Record) -> Hashable:
        return int(self.niche(state[None])[0])

    def describe(self, state: np.ndarray, measured: Record) -> Record:
        positions = np.array(measured.get("positions", self.positions(state[None])[0]))
        graph = self.bond_graph(positions)
        return measured | {
            "name": structure_name(graph),
            "symbols": self.symbols,
            "positions": positions.tolist(),
            "bonds": [list(bond) for bond in graph.edges],
            "order": np.argsort(self.turns(state[None])[0]).tolist(),
        }


@cache
def _thread_pools(method: str) -> Any:
    """Those that a method has loaded. On small molecules their threads only get in the way."""
    return ThreadpoolController()


def _relaxed(atoms: Atoms) -> Record:
    atoms.positions += np.random.default_rng(0).normal(0, _NUDGE, atoms.positions.shape)
    converged = BFGS(atoms, logfile=None).run(_FORCE, _MOST_STEPS)
    return {"positions": atoms.positions.tolist(), "converged": bool(converged)}


def structure_name(graph: nx.Graph) -> str:
    """Such as `CH3-CH2-OH` or `CH2-CH2 + OH2`. Bonds have no order, and %1 marks a ring's ends."""
    elements = dict(graph.nodes(data="element"))
    hydrogens = {
        atom: next(iter(graph[atom]))
        for atom in graph
        if elements[atom] == "H" and [elements[other] != "H" for other in graph[atom]] == [True]
    }
    held, skeleton = Counter(hydrogens.values()), graph.subgraph(graph.nodes - hydrogens.keys())
    groups = {a: elements[a] + "H" * (held[a] > 0) + str(held[a]) * (held[a] > 1) for a in skeleton}
    names = []
    for atoms in nx.connected_components(skeleton):
        part = skeleton.subgraph(atoms)
        start = min(part, key=lambda atom: (part.degree[atom], groups[atom]))
        tree = nx.dfs_tree(part, start)
        rings = [bond for bond in part.edges if not tree.to_undirected().has_edge(*bond)]
        for number, bond in enumerate(rings, 1):
            groups |= {atom: f"{groups[atom]}%{number}" for atom in bond}
        names.append(_branch_name(tree, start, groups))
    return " + ".join(sorted(names, key=lambda name: (-len(name), name)))


def _branch_name(tree: nx.DiGraph, atom: int, groups: dict[int, str]) -> str:
    branches = sorted(
        (_branch_name(tree, b, groups) for b in tree[atom]), key=lambda n: (len(n), n)
    )
    sides = "".join(f"({name})" for name in branches[:-1])
    return "-".join([groups[atom] + sides, *branches[-1:]])
