"""How well the correction to the gap S1 - T1 does on molecules that it was not fitted to.

python benchmarks/gaps.py [--save] prints the table, and may write the shipped correction again.

In gaps.csv, s1 and t1 are in eV. The rows `fit` and `test` are ADC(2)/cc-pVDZ from Jorner, Pollice,
Lavigne and Aspuru-Guzik (kjelljorner/ppp-invest). The rows `other` are our own `adc2`, for random
designs. The last columns keep the results of `fci`, which take eight minutes.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.linalg import lstsq

from tangled.design.tasks.chromophores import gap_correction
from tangled.design.tasks.chromophores.gap_correction import GapCorrection
from tangled.design.tasks.chromophores.model import build_model
from tangled.design.tasks.chromophores.skeletons import read_skeleton

FOLDS = 10
ROWS = [*csv.DictReader(Path(__file__).with_name("gaps.csv").read_text().splitlines())]
USES = np.array([row["use"] for row in ROWS])
TRUE, MODEL = (
    np.array([float(row[f"{kind}s1"]) - float(row[f"{kind}t1"]) for row in ROWS])
    for kind in ("", "fci_")
)
SKELETONS = [read_skeleton(row["smiles"]) for row in ROWS]
SYSTEMS = np.array([*map(gap_correction.ring_system, SKELETONS)])
SEEN = np.array([*map(gap_correction.descriptors, SKELETONS, map(build_model, SKELETONS), MODEL)])


def fitted(known):
    return GapCorrection.fitted(SYSTEMS[known], SEEN[known], (TRUE - MODEL)[known])


def predicted(known, asked):
    """[N, 3]: each gap, its error, and the gap of a linear fit to its ring system, as a control."""
    correction, found = fitted(known), []
    inputs = np.column_stack([SEEN, np.ones(len(SEEN))])
    for row in np.flatnonzero(asked):
        miss, error = correction.predict(SYSTEMS[row], SEEN[row])
        alike = known & (SYSTEMS[row] == SYSTEMS)
        linear = inputs[row] @ lstsq(inputs[alike], TRUE[alike])[0] if alike.any() else MODEL[row]
        found.append([MODEL[row] + miss, error, linear])
    return np.array(found)


def report(name, asked, found):
    (gaps, errors, linear), true = found.T, TRUE[asked]
    means = " | ".join(f"{abs(each - true).mean():.3f}" for each in (MODEL[asked], linear, gaps))
    calls = [f"{(true[each] < 0).sum()} of {each.sum()}" for each in (gaps < 0, gaps < -errors)]
    within = f"{errors.mean():.2f} | {(abs(gaps - true) < 2 * errors).mean():.0%}"
    print(f"| {name} | {len(true)} | {means} | {within} | {' | '.join(calls)} |")


def main():
    fit, azulenes = USES == "fit", np.array([len(each.kinds) == 10 for each in SKELETONS])
    folds, found = (
        np.random.default_rng(0).integers(FOLDS, size=len(ROWS)),
        np.zeros((len(ROWS), 3)),
    )
    for fold in range(FOLDS):
        found[fit & (folds == fold)] = predicted(fit & (folds != fold), fit & (folds == fold))
    print("| | molecules | fci | linear | fitted | error | within 2 errors | inverted | clearly |")
    for name, family in ("azaazulenes", fit & azulenes), ("azaphenalenes", fit & ~azulenes):
        report(f"{name}, a tenth left out", family, found[family])
        report(f"{name}, all left out", family, predicted(fit & ~family, family))
    for use in sorted({*USES} - {"fit"}):
        report(use, use == USES, predicted(fit, use == USES))
    if "--save" in sys.argv:
        fitted(fit).save(gap_correction.SHIPPED)


if __name__ == "__main__":
    main()
