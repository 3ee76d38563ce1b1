"""Where a flat molecule's atoms lie."""

from itertools import product

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDepictor
from scipy.spatial.distance import cdist

_BOND = 1.4  # Å
_NEAREST = 2.2  # Å, for atoms that are three bonds apart or more
_SAME_SIDE = Chem.BondStereo.STEREOZ, Chem.BondStereo.STEREOCIS
_OPPOSITE_SIDES = Chem.BondStereo.STEREOE, Chem.BondStereo.STEREOTRANS


def flat_places(molecule: Chem.Mol) -> np.ndarray | None:
    """[V, 2] in Å, or None if it is crowded however its bonds are turned.

    It is drawn without its stereochemistry first, so that stating the usual one changes nothing.
    """
    plain = Chem.MolFromSmiles(Chem.MolToSmiles(molecule, isomericSmiles=False))
    order = np.argsort(molecule.GetSubstructMatch(plain))
    Chem.Kekulize(plain)
    rdDepictor.Compute2DCoords(plain, forceRDKit=True)
    places, hinges = plain.GetConformer().GetPositions()[order, :2], []
    ends = bond_ends(molecule)
    places *= _BOND / np.median(np.linalg.norm(places[ends[:, 0]] - places[ends[:, 1]], axis=1))
    steps = Chem.GetDistanceMatrix(molecule)
    for bond, (first, second) in zip(molecule.GetBonds(), ends, strict=True):
        if bond.GetStereo() in (*_SAME_SIDE, *_OPPOSITE_SIDES):
            sides = _heights(places, first, second)[[*bond.GetStereoAtoms()]]
            if (sides.prod() > 0) != (bond.GetStereo() in _SAME_SIDE):
                places = _turned(places, steps, first, second)
        elif not bond.IsInRing() and (steps[[first, second]] == 1).sum(axis=1).min() > 1:
            hinges.append((first, second))

    def room(each: np.ndarray) -> float:
        return round(cdist(each, each)[steps > 2].min(initial=np.inf), 6)

    if room(places) < _NEAREST:
        turns = product((False, True), repeat=len(hinges))
        places = max((_all_turned(places, steps, hinges, each) for each in turns), key=room)
    return places if room(places) >= _NEAREST else None


def bond_ends(molecule: Chem.Mol) -> np.ndarray:
    """int [B, 2]."""
    return np.array([(b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in molecule.GetBonds()])


def _normal(places: np.ndarray, first: int, second: int) -> np.ndarray:
    along = places[second] - places[first]
    return np.array([-along[1], along[0]]) / np.linalg.norm(along)


def _heights(places: np.ndarray, first: int, second: int) -> np.ndarray:
    """[V]: above the line through a bond."""
    return (places - places[first]) @ _normal(places, first, second)


def _turned(places: np.ndarray, steps: np.ndarray, first: int, second: int) -> np.ndarray:
    """With all on the second atom's side mirrored in the bond, which is in no ring."""
    heights = _heights(places, first, second) * (steps[second] < steps[first])
    return places - 2 * np.outer(heights, _normal(places, first, second))


def _all_turned(
    places: np.ndarray, steps: np.ndarray, hinges: list, turns: tuple[bool, ...]
) -> np.ndarray:
    for hinge, turn in zip(hinges, turns, strict=True):
        places = _turned(places, steps, *hinge) if turn else places
    return places
