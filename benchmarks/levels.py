"""The levels of conjugated molecules: full CI against PySCF's, and, run alone, the model's errors.

The references are the lowest valence π-π* states in QUESTDB (P.-F. Loos and others; best estimates
in aug-cc-pVTZ), in eV, and our own `adc2` for the random designs of gaps.csv.
"""

import numpy as np
from pyscf import fci
from timing import Row, command, race, ratio_row

import tangled
from tangled.design.tasks.chromophores.graphs import PYRROLE
from tangled.design.tasks.chromophores.model import build_model
from tangled.design.tasks.chromophores.skeletons import read_skeleton

SEEN = {  # when the rules for bond lengths were chosen
    "benzene": ("c1ccccc1", 5.045, 4.159),
    "naphthalene": ("c1ccc2ccccc2c1", 4.276, 3.150),
    "pentalene": ("C1=CC2=CC=CC2=C1", 2.001, 1.265),
    "butadiene": ("C=CC=C", 6.222, 3.362),
    "octatetraene": ("C=C/C=C/C=C/C=C", 4.680, 2.356),
    "cyclobutadiene": ("C1=CC=C1", 3.138, 1.433),
    "pyridine": ("c1ccncc1", 5.133, 4.303),
    "pyrazine": ("c1cnccn1", 4.988, 4.355),
    "triazine": ("c1ncncn1", 5.736, 4.841),
    "heptazine": ("C1=NC2=NC=NC3=NC=NC(=N1)N23", 2.717, 2.936),
}
HELD_OUT = {
    "pyridazine": ("c1ccnnc1", 5.245, 4.341),
    "tetrazine": ("c1nncnn1", 5.175, 4.480),
    "pyrimidine": ("c1cncnc1", 5.365, 4.516),
    "imidazole": ("c1c[nH]cn1", 6.844, 4.736),
    "aniline": ("Nc1ccccc1", 4.486, 3.951),
    "hexatriene": ("C=C/C=C/C=C", 5.341, 2.734),
    "azulene": ("c1ccc2cccc2cc1", 2.162, 2.176),
    "cyclazine": ("C1=CC2=CC=CC3=CC=CC(=C1)N23", 0.979, 1.110),
    "phenazine": ("c1ccc2nc3ccccc3nc2c1", 3.717, 2.408),
}
TIMED, LARGEST = "c1ccc2ncccc2c1", HELD_OUT["phenazine"][0]


def by_pyscf(model):
    """S1 and T1. It gets the Hartree-Fock orbitals, in which its solver converges soonest."""
    orbitals, pairs = model.orbitals, model.pairs
    charges = np.einsum("xp,xq->xpq", orbitals, orbitals)
    two_body = np.einsum("xpq,xy,yrs->pqrs", charges, model.repulsion, charges, optimize=True)
    integrals = orbitals.T @ model.one_body @ orbitals, two_body, len(orbitals)
    (ground, singlet), _ = fci.direct_spin0.FCI().kernel(*integrals, (pairs, pairs), nroots=2)
    triplet, _ = fci.direct_spin1.FCI().kernel(*integrals, (pairs + 1, pairs - 1))
    return singlet - ground, triplet - ground


def rows():
    model, (ours,) = build_model(read_skeleton(TIMED)), tangled.levels(TIMED)
    apart = np.abs(np.subtract(by_pyscf(model), [ours["s1"], ours["t1"]])).max()
    rates = race(lambda: len(tangled.levels([TIMED] * 20)), lambda: bool(by_pyscf(model)))
    yield ratio_row(f"S1 and T1 of 10 atoms, equal to {apart:.0e} eV", "a second", *rates, "PySCF")
    seconds, memory = command("levels", LARGEST)
    yield Row("S1 and T1 of 14 atoms", f"{seconds:.0f} s, {memory:.2f} GB", "", "")


def main():
    from gaps import ROWS

    ours = [row for row in ROWS if row["use"] == "other"]
    other = {row["smiles"]: (row["smiles"], float(row["s1"]), float(row["t1"])) for row in ours}
    for method in "cis", "cas", "fci", "fitted":
        misses, amines = [], []
        for molecules in SEEN, HELD_OUT, other:
            smiles, *wanted = zip(*molecules.values(), strict=True)
            found = np.array([[x["s1"], x["t1"]] for x in tangled.levels(smiles, method)])
            misses.append(found - np.transpose(wanted))
            amines += [PYRROLE in read_skeleton(each).kinds for each in smiles]
        means, misses = [abs(each).mean(axis=0).round(2) for each in misses], np.concatenate(misses)
        parts = misses[~np.array(amines)], misses[amines], np.diff(misses)
        print(method, "means", *means, "rms", *(f"{np.mean(x**2) ** 0.5:.2f}" for x in parts))


if __name__ == "__main__":
    main()
