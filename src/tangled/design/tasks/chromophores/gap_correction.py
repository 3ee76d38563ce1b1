"""A Gaussian process for what the π model misses of the gap S1 - T1, fitted to ADC(2).

The miss has opposite signs in the two ring systems that it was fitted to, so nothing carries over
from one to another: a molecule with other rings gets no correction, and the largest error.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from rdkit import Chem
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from tangled.design.tasks.chromophores.graphs import PYRIDINE, PYRROLE
from tangled.design.tasks.chromophores.model import PiModel
from tangled.design.tasks.chromophores.skeletons import Skeleton
from tangled.store.files import load_arrays, save_arrays

SHIPPED = Path(__file__).parent / "data" / "gap_correction.safetensors"
_NOISE = 0.04  # eV: about what another geometry changes
_USUAL_LENGTH = 4.5  # of a descriptor, in its own spreads


def ring_system(skeleton: Skeleton) -> str:
    """The SMILES of the rings alone, with carbon for every atom but an amine's nitrogen."""
    rings, places = Chem.RWMol(), dict[int, int]()
    for bond in skeleton.bonds[np.array(skeleton.rings) > 0].tolist():
        for atom in set(bond) - set(places):
            places[atom] = rings.AddAtom(Chem.Atom("N" if skeleton.kinds[atom] == PYRROLE else "C"))
        rings.AddBond(places[bond[0]], places[bond[1]], Chem.BondType.SINGLE)
    return Chem.MolToSmiles(rings)


def descriptors(skeleton: Skeleton, model: PiModel, gap: float) -> np.ndarray:
    """[F], from the model's own `gap`, its bond alternation, and signs of a low n-π* state."""
    ends, azine = skeleton.bonds.T, (skeleton.kinds == PYRIDINE).astype(float)
    filled, amine = model.orbitals[:, : model.pairs], skeleton.kinds == PYRROLE
    orders = 2 * filled @ filled.T
    joined = np.zeros_like(orders)  # lone pairs that are neighbors push each other up
    joined[*ends] = joined[*ends[::-1]] = azine[ends].prod(axis=0)
    outside = len(azine) - len(np.unique(ends[:, np.array(skeleton.rings) > 0]))
    found = [gap, orders[*ends][~amine[ends].any(axis=0)].std(), outside, amine.sum()]
    found += [np.linalg.eigvalsh(joined)[-1], (orders * joined).max()]
    for level in model.pairs - 1, model.pairs:
        orbital = model.orbitals[:, level]
        found += [model.energies[level], azine @ orbital**2, joined.sum(axis=1) @ orbital**2]
        found += [orbital @ joined @ orbital]
    return np.array(found)


@dataclass(frozen=True)
class GapCorrection:
    """N molecules whose miss is known, and the kernel that spreads it to others."""

    systems: np.ndarray  # str [N]
    known: np.ndarray  # [N, F]: their descriptors
    misses: np.ndarray  # [N]: ADC(2)'s gap less the model's, in eV
    lengths: np.ndarray  # [F]
    spread: float  # of the misses, before any is known

    @classmethod
    def fitted(cls, systems: np.ndarray, known: np.ndarray, misses: np.ndarray) -> "GapCorrection":
        """With the lengths and the spread of the greatest likelihood."""
        usual = np.append(_USUAL_LENGTH * known.std(axis=0).clip(min=0.01), misses.std())

        def made(logs: np.ndarray) -> GapCorrection:
            *lengths, spread = usual * np.exp(logs)
            return cls(systems, known, misses, np.array(lengths), float(spread))

        def surprise(logs: np.ndarray) -> float:
            factor = made(logs)._factor(np.ones(len(misses), dtype=bool))
            fit = misses @ cho_solve(factor, misses) / 2 + np.log(factor[0].diagonal()).sum()
            return fit + logs @ logs / 2

        return made(minimize(surprise, np.zeros(len(usual)), method="L-BFGS-B", tol=1e-5).x)

    def predict(self, system: str, seen: np.ndarray) -> tuple[float, float]:
        """The miss for the descriptors `seen` [F], and its standard deviation."""
        alike = self.systems == system
        shared = self._kernel(self.known[alike], seen[None])[:, 0]
        weights = cho_solve(self._factor(alike), shared) if alike.any() else shared
        variance = self.spread**2 + _NOISE**2 - weights @ shared
        return float(weights @ self.misses[alike]), float(np.sqrt(variance))

    def _kernel(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """[N, M]: Matérn's, of order 3/2."""
        apart = np.sqrt(3) * cdist(first / self.lengths, second / self.lengths)
        return self.spread**2 * (1 + apart) * np.exp(-apart)

    def _factor(self, chosen: np.ndarray) -> tuple[np.ndarray, bool]:
        known, systems = self.known[chosen], self.systems[chosen]
        shared = self._kernel(known, known) * (systems[:, None] == systems)
        return cho_factor(shared + _NOISE**2 * np.eye(len(known)))

    def save(self, path: Path) -> None:
        about = {"systems": self.systems.tolist(), "spread": self.spread}
        arrays = {"known": self.known, "misses": self.misses, "lengths": self.lengths}
        save_arrays(path, "gaps", about, arrays)


@cache
def shipped_correction() -> GapCorrection:
    about, arrays = load_arrays(SHIPPED, "gaps")
    return GapCorrection(np.array(about["systems"]), **arrays, spread=about["spread"])
