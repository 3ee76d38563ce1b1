"""Designing a chromophore: moves that grow a molecular graph, with its levels as the reward.

A state is int8 [V + 1, V]: a graph, and a row that is 1 once the designer has stopped. Every move
leaves a molecule that obeys the rules.
"""

import math
from collections.abc import Hashable
from pathlib import Path

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.protocols import Observation
from tangled.core.records import Record
from tangled.core.seeding import fold, hash_rows
from tangled.design.tasks.chromophores import graphs
from tangled.design.tasks.chromophores.methods import Method, levels_of
from tangled.design.tasks.chromophores.objectives import Objective
from tangled.design.tasks.chromophores.skeletons import read_skeleton, smiles_of
from tangled.design.tasks.task import RevisedTask

_ATOM_MOVES = graphs.STOP + 1
_RING_SIZES = np.array([5, 6, 7])
GUIDE = Path(__file__).parent / "data" / "guide.safetensors"
_FINGERPRINT_SIZE, _FINGERPRINT_RADIUS = 1024, 3


class ChromophoreTask(RevisedTask):
    """Molecules of up to `atoms` conjugated atoms, which hold the `scaffold` if there is one."""

    has_crossover, revision = True, 2

    def __init__(
        self, method: Method, objective: Objective, atoms: int, scaffold: str | None
    ) -> None:
        self.method, self.objective, self.atoms = method, objective, atoms
        self.reward_name, self.reward_description = method.name, method.description
        self.seconds = method.seconds(atoms)
        self.guide = GUIDE if objective.formula else None
        skeleton = read_skeleton("C=C" if scaffold is None else scaffold)
        if (size := len(skeleton.kinds)) > atoms:
            raise TangledError(f"the scaffold has {size} atoms, but designs {atoms}: raise --atoms")
        self.scaffold = None if scaffold is None else skeleton.smiles
        self._start = np.zeros((atoms, atoms), dtype=np.int8)
        self._start[range(size), range(size)] = skeleton.kinds
        self._start[*skeleton.bonds.T] = self._start[*skeleton.bonds.T[::-1]] = 1
        fixed = 0 if scaffold is None else size
        self._fixed, self._allowed = self._start[:fixed, :fixed].copy(), graphs.excess(self._start)
        self._pairs = np.column_stack(np.triu_indices(atoms, 1))
        self.actions, self.horizon = atoms * _ATOM_MOVES + len(self._pairs), 2 * atoms

    @property
    def identity(self) -> Record:
        moves = {"atoms": self.atoms, "scaffold": self.scaffold}
        return moves | {"reward": self.method.name, "objective": self.objective.identity}

    def initial(self, count: int) -> np.ndarray:
        return _states(np.tile(self._start, (count, 1, 1)), stopped=False)

    def legal(self, states: np.ndarray) -> np.ndarray:
        legal, going = np.zeros((len(states), self.actions), dtype=bool), ~self.done(states)
        legal[going] = graphs.legal_moves(_graphs(states[going]), self._pairs, self._allowed)
        legal[:, graphs.STOP] |= going & ~legal.any(axis=1)
        return legal

    def done(self, states: np.ndarray) -> np.ndarray:
        return states[:, -1, 0] == 1

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        after = states.copy()
        for state, action in zip(after, actions.tolist(), strict=True):
            graphs.play_move(state[:-1], action, self._pairs)
        after[actions == graphs.STOP, -1] = 1
        return after

    def key(self, states: np.ndarray) -> np.ndarray:
        """Equal for finished designs that are one molecule."""
        molecules = _environments(_graphs(states), self.atoms)[-1].sum(axis=1)
        numbered = hash_rows(states.reshape(len(states), self.atoms * (self.atoms + 1)))
        return np.where(self.done(states), molecules, numbered)

    def niche(self, states: np.ndarray) -> np.ndarray:
        """The skeleton, whatever its atoms."""
        return _environments(_graphs(states).clip(max=1), self.atoms)[-1].sum(axis=1)

    def observe(self, states: np.ndarray) -> Observation:
        molecules = _graphs(states)
        kinds, bonds = molecules.diagonal(axis1=1, axis2=2), _bonds(molecules)
        rings = graphs.ring_sizes(molecules)[..., None] == _RING_SIZES
        in_rings = rings & bonds[..., None]
        whole = np.stack([(kinds == kind).mean(axis=1) for kind in range(4)], axis=1)
        nodes = [
            kinds[..., None] == np.arange(4),
            bonds.sum(axis=2)[..., None] == np.arange(1, 4),
            in_rings.any(axis=2),
            whole[:, None].repeat(self.atoms, axis=1),
            np.broadcast_to(np.eye(self.atoms, 1), (*kinds.shape, 1)),  # it has the move to stop
        ]
        edges = np.concatenate([bonds[..., None], in_rings, rings & ~in_rings], axis=3)
        return Observation(
            np.concatenate(nodes, axis=2, dtype=np.float32),
            edges[:, *self._pairs.T].astype(np.float32),
            self._pairs,
            _ATOM_MOVES,
            1,
        )

    def offspring(
        self,
        parents: np.ndarray,
        measured: list[Record],
        mates: np.ndarray | None,
        generator: np.random.Generator,
    ) -> np.ndarray:
        both = _graphs(parents), _graphs(parents if mates is None else mates)
        children = graphs.offspring(*both, mates is not None, self._fixed, self._allowed, generator)
        return _states(children, stopped=True)

    def fingerprints(self, states: np.ndarray) -> np.ndarray:
        """How often each environment of an atom occurs, in the molecule and in its skeleton."""
        molecules, counts = _graphs(states), np.zeros((len(states), _FINGERPRINT_SIZE), np.float32)
        rows = np.arange(len(states))[:, None]
        for each in molecules, molecules.clip(max=1):
            for labels in _environments(each, _FINGERPRINT_RADIUS):
                np.add.at(counts, (rows, labels % np.uint64(_FINGERPRINT_SIZE)), labels > 0)
        return np.sqrt(counts)

    def outputs(self, measured: Record) -> list[float]:
        if self.objective.formula is None:
            return super().outputs(measured)
        return [measured.get(name, 0.0) for name in self.objective.inputs]

    def values_from(self, outputs: np.ndarray) -> np.ndarray:
        if self.objective.formula is None:
            return super().values_from(outputs)
        return self.objective.formula(*np.moveaxis(outputs, -1, 0))

    def as_graphs(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        molecules = _graphs(states)
        kinds, bonds = molecules.diagonal(axis1=1, axis2=2), _bonds(molecules)
        rings = (graphs.ring_sizes(molecules) * bonds)[..., None] == _RING_SIZES
        nodes = [kinds[..., None] == np.arange(1, 4), rings.sum(axis=2) / 2]
        nodes += [bonds.sum(axis=2)[..., None] == np.arange(1, 4)]
        return np.concatenate(nodes, axis=2, dtype=np.float32), bonds.astype(np.float32)

    def guessed(self, states: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        gap, t1, t2, root = predicted.T
        plain, amine, gap_error = self.method.errors or (0, 0, 0)
        amines = (_graphs(states) == graphs.PYRROLE).any(axis=(1, 2))
        levels = {"s1": t1 + gap, "t1": t1, "t2": t2, "strength": root**2}
        levels |= {"error": np.where(amines, amine, plain), "gap_error": 0 * gap + gap_error}
        return np.column_stack([levels[name] for name in self.objective.inputs])

    def measure(self, states: np.ndarray) -> list[Record]:
        return [self._measure(smiles_of(graph)) for graph in _graphs(states)]

    def _measure(self, smiles: str) -> Record:
        try:
            levels = levels_of(read_skeleton(smiles), self.method, self.objective.extras)
        except TangledError as error:
            return {"failure": str(error).rpartition(": ")[2]}
        if not math.isfinite(value := self.objective.value(smiles, levels)):
            return {"failure": "the objective is not a finite number"}
        return {"value": value, "smiles": smiles} | levels

    def describe(self, state: np.ndarray, measured: Record) -> Record:
        return {"name": measured["smiles"]} | measured

    def family(self, state: np.ndarray, measured: Record) -> Hashable:
        return measured["smiles"]


def lesson(levels: Record) -> list[float]:
    """What the guide learns to predict of a molecule."""
    return [levels["s1"] - levels["t1"], levels["t1"], levels["t2"], math.sqrt(levels["strength"])]


def _graphs(states: np.ndarray) -> np.ndarray:
    return states[:, :-1].copy()


def _states(molecules: np.ndarray, stopped: bool) -> np.ndarray:
    return np.pad(molecules, [(0, 0), (0, 1), (0, 0)], constant_values=stopped)


def _bonds(molecules: np.ndarray) -> np.ndarray:
    return (molecules > 0) & ~np.eye(molecules.shape[1], dtype=bool)


def _environments(molecules: np.ndarray, radius: int) -> list[np.ndarray]:
    """Weisfeiler-Lehman labels [N, V] at each radius, or 0. Bonds know the size of their ring."""
    kinds = molecules.diagonal(axis1=1, axis2=2).astype(np.uint64)
    bonds = (_bonds(molecules) * (2 * graphs.ring_sizes(molecules) + 1)).astype(np.uint64)
    labels = [fold(kinds + np.uint64(4) * bonds.sum(axis=2), 0) * (kinds > 0)]
    for _ in range(radius):
        around = (bonds @ fold(labels[-1], 1)[..., None])[..., 0]
        labels.append(fold(labels[-1] + around, 2) * (kinds > 0))
    return labels
