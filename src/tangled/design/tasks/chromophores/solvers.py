"""The lowest excited states of a model: exactly, by CIS, or in a small active space."""

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from tangled.design.tasks.chromophores.full_ci import SINGLET, TRIPLET, FullCI, hops, strings
from tangled.design.tasks.chromophores.model import PiModel

Levels = dict[str, Any]
_STRENGTH = 2 / 3 / 27.211386 / 0.52917721**2  # for eV and Å
_ACTIVE_EACH_SIDE = 3


def _levels(s1: float, triplets: np.ndarray, dipole: np.ndarray | None) -> Levels:
    return {
        "s1": float(s1),
        "t1": float(triplets[0]),
        "t2": float(triplets[1]) if len(triplets) > 1 else None,
        "strength": None if dipole is None else float(_STRENGTH * s1 * dipole @ dipole),
    }


def full_ci(model: PiModel, extras: Collection[str]) -> Levels:
    solver, dipole = FullCI(model), None
    (ground, excited), states = solver.lowest(SINGLET, 2)
    if "strength" in extras:
        dipole = solver.transition_dipole(*solver.vectors(SINGLET, states))
    triplets, states = solver.lowest(TRIPLET, 1)
    if "t2" in extras and len(model.places) > 2:  # two electrons have only one triplet
        # One Lanczos run sees a degenerate pair as one state, so a second avoids the first's.
        (first,) = solver.vectors(TRIPLET, states)
        triplets = np.sort([*triplets, *solver.lowest(TRIPLET, 1, avoided=first)[0]])
    return _levels(excited - ground, triplets - ground, dipole)


def singles(model: PiModel, extras: Collection[str]) -> Levels:
    """Configuration interaction among the single excitations of the Hartree-Fock state."""
    filled, empty = np.split(model.orbitals, [model.pairs], axis=1)
    gaps = -np.subtract.outer(model.energies[: model.pairs], model.energies[model.pairs :]).ravel()
    holes, particles = (np.einsum("xi,xj->xij", each, each) for each in (filled, empty))
    attraction = np.einsum("xij,xab->iajb", holes, np.tensordot(model.repulsion, particles, 1))
    triplet = np.diag(gaps) - attraction.reshape(len(gaps), -1)
    charges = np.einsum("xi,xa->xia", filled, empty).reshape(len(filled), -1)
    energies, states = eigh(triplet + 2 * charges.T @ model.repulsion @ charges)
    dipole = np.sqrt(2) * charges @ states[:, 0] @ model.places
    return _levels(energies[0], np.linalg.eigvalsh(triplet), dipole)


def active_space(model: PiModel, extras: Collection[str]) -> Levels:
    """All determinants of the three highest filled and the three lowest empty orbitals."""
    first, repulsion = max(model.pairs - _ACTIVE_EACH_SIDE, 0), model.repulsion
    core, active = np.split(model.orbitals[:, : model.pairs + _ACTIVE_EACH_SIDE], [first], axis=1)
    moves, singlets, triplets = _active_operators(active.shape[1], model.pairs - first)
    density = core @ core.T
    field = model.one_body + 2 * np.diag(repulsion @ density.diagonal()) - repulsion * density
    field -= repulsion * (active @ active.T) / 2  # an electron does not repel itself
    counts = np.tensordot(np.einsum("xp,xq->xpq", active, active), moves, 2)  # [V, S, S]
    felt, same = np.tensordot(repulsion, counts, 1), np.eye(moves.shape[-1])
    alone = np.tensordot(active.T @ field @ active, moves, 2) + (counts @ felt).sum(axis=0) / 2
    both = np.tensordot(counts, felt, (0, 0)).transpose(0, 2, 1, 3).reshape(same.size, -1)
    whole = both + np.kron(alone, same) + np.kron(same, alone)
    energies, states = eigh(singlets.T @ whole @ singlets, subset_by_index=(0, 1))
    ground, excited = (singlets @ states).T.reshape(2, *same.shape)
    dipole = 2 * np.tensordot(counts, ground @ excited.T, 2) @ model.places
    above = np.linalg.eigvalsh(triplets.T @ whole @ triplets) - energies[0]
    return _levels(energies[1] - energies[0], above, dipole)


@cache
def _active_operators(orbitals: int, pairs: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each a_p^† a_q on one spin's strings [P, P, S, S], and bases [S * S, K] of spin 0 and 1."""
    occupied = strings(orbitals, pairs)[1]
    size = len(occupied)
    moves = np.zeros((orbitals, orbitals, size, size))
    for to, source in np.ndindex(orbitals, orbitals):
        link = np.zeros((orbitals, orbitals))
        link[to, source] = link[source, to] = 1
        starts, columns, values = hops(occupied, link)
        either_way = csr_array((values, columns, starts), (size, size)).toarray()
        moves[to, source] = occupied[:, [to]] * (np.eye(size) if to == source else either_way)
    exchange = np.einsum("pqab,qpcd->acbd", moves, moves).reshape(size**2, -1)
    squares, states = np.linalg.eigh(pairs * np.eye(size**2) - exchange)  # of the total spin
    return moves, states[:, np.isclose(squares, 0)], states[:, np.isclose(squares, 2)]
