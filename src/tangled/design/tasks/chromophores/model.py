"""The Pariser-Parr-Pople Hamiltonian of a skeleton, at self-consistent bond lengths.

H = sum h_ij a_i^† a_j + sum_i V_ii n_i↑ n_i↓ + sum_{i<j} V_ij n_i n_j, in eV. No parameter is
fitted here. Site energies and on-site repulsions are from Bedogni et al., JCTC 20, 902 (2024), the
hopping from Zhang et al., JCP 134, 024114 (2011), and lengths follow bond orders as in Nishimoto
and Forster, Theor. Chim. Acta 4, 155 (1966), with known lengths for small rings and for amines.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from tangled.core.errors import TangledError
from tangled.core.kernels import kernel
from tangled.design.tasks.chromophores.graphs import CARBON, PYRROLE
from tangled.design.tasks.chromophores.skeletons import Skeleton, kekule_structures

# By kind of atom, from 1: carbon, nitrogen as in pyridine, and nitrogen as in pyrrole.
_SITE_ENERGIES = np.array([np.nan, 0, -5, -13])
_REPULSIONS = np.array([np.nan, 11.26, 15.5, 15])
_COULOMB = 14.397  # eV Å
_HOPPING, _DECAY = -28.07749, 1.65878  # eV, and per Å
_SINGLE_BONDS = np.array([1.517, 1.451, 1.417])  # Å, by the bond's number of nitrogens
_SHORTENING = 0.18  # Å, from a single to a double bond
_STRAIN = {4: 0.055, 5: 0.025}  # Å: single bonds are longer in cyclobutadiene and in fulvene
_AMINE_BOND = 1.40  # Å: from 1.37 in pyrrole to 1.42 in triphenylamine, whatever its order
_MOST_CYCLES, _SETTLED = 5000, 1e-7


@dataclass(frozen=True)
class PiModel:
    """A π system, and its restricted Hartree-Fock solution."""

    one_body: np.ndarray  # [V, V]: h, with the attraction of the other atoms' cores
    repulsion: np.ndarray  # [V, V]
    pairs: int  # of electrons
    places: np.ndarray  # [V, 2], in Å
    orbitals: np.ndarray  # [V, V]: columns, by rising energy
    energies: np.ndarray  # [V]


def build_model(skeleton: Skeleton) -> PiModel:
    """Each Kekulé structure relaxes, and the lowest is kept. So pentalene's bonds alternate."""
    kinds, bonds = skeleton.kinds, skeleton.bonds
    cores = 1.0 + (kinds == PYRROLE)
    apart = cdist(skeleton.places, skeleton.places)
    apart[*bonds.T] = apart[*bonds.T[::-1]] = 1.4
    on_site = _REPULSIONS[kinds]
    repulsion = _COULOMB / np.hypot(apart, 2 * _COULOMB / np.add.outer(on_site, on_site))  # Ohno
    diagonal = _SITE_ENERGIES[kinds] - (repulsion - np.diag(on_site)) @ cores
    lengths, solutions = _lengths(skeleton), []
    for doubles in kekule_structures(kinds, bonds):
        density = np.diag(cores)
        for first, second in doubles:
            density[first, second] = density[second, first] = 1
        solutions.append(_relax(diagonal, repulsion, bonds, lengths, density))
    energy, one_body, energies, orbitals = min(solutions, key=lambda s: round(s[0], 6))
    if not np.isfinite(energy):
        raise TangledError(
            f"the π model cannot describe {skeleton.smiles}: its field never settles"
        )
    pairs = int(cores.sum()) // 2
    return PiModel(one_body, repulsion, pairs, skeleton.places, orbitals, energies)


def _lengths(skeleton: Skeleton) -> np.ndarray:
    """[B, 2] in Å: of each bond at the π orders 0 and 1."""
    ends = skeleton.kinds[skeleton.bonds]
    single = _SINGLE_BONDS[(ends != CARBON).sum(axis=1)]
    strain = [_STRAIN.get(size, 0) for size in skeleton.rings]
    lengths = np.column_stack([single + strain, single - _SHORTENING])
    lengths[(ends == PYRROLE).any(axis=1)] = _AMINE_BOND
    return lengths


@kernel()
def _relax(
    diagonal: np.ndarray,
    repulsion: np.ndarray,
    bonds: np.ndarray,
    lengths: np.ndarray,
    density: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """From a `density` [V, V]: the energy, h, and the orbitals' energies and shapes.

    The energy includes that of the sigma bonds, whose force makes each length follow its order.
    """
    pairs, one_body = round(np.trace(density) / 2), np.diag(diagonal)
    for _ in range(_MOST_CYCLES):
        sigma = 0.0
        for bond, (first, second) in enumerate(bonds):
            order, shortening = density[first, second], lengths[bond, 0] - lengths[bond, 1]
            hopping = _HOPPING * np.exp(-_DECAY * (lengths[bond, 0] - shortening * order))
            one_body[first, second] = one_body[second, first] = hopping
            if shortening:
                sigma += 2 * hopping * (1 / (_DECAY * shortening) - order)
        fock = one_body - repulsion * density / 2 + np.diag(repulsion @ np.diag(density))
        energies, orbitals = np.linalg.eigh(fock)
        filled = orbitals[:, :pairs].copy()
        change = 2 * filled @ filled.T - density
        if np.abs(change).max() < _SETTLED:
            energy = (density * (one_body + fock)).sum() / 2 + sigma
            return energy, one_body, energies, orbitals
        density = density + 0.7 * change  # undamped, charge can swing between two atoms for ever
    return np.inf, one_body, energies, orbitals
