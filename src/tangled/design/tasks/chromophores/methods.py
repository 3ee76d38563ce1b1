"""The ways to find a molecule's levels, with what each costs and how far it errs."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from tangled.core.errors import TangledError, unknown
from tangled.core.extras import require_extra
from tangled.core.threads import one_thread
from tangled.design.tasks.chromophores import solvers
from tangled.design.tasks.chromophores.gap_correction import (
    descriptors,
    ring_system,
    shipped_correction,
)
from tangled.design.tasks.chromophores.graphs import PYRROLE
from tangled.design.tasks.chromophores.model import PiModel, build_model
from tangled.design.tasks.chromophores.skeletons import Skeleton
from tangled.design.tasks.chromophores.solvers import Levels


class Errors(NamedTuple):
    """Root mean squares in eV, as benchmarks/levels.py prints them."""

    plain: float  # of S1 and T1
    amine: float  # the same, where a nitrogen gives two electrons
    gap: float  # of S1 - T1


class Method(NamedTuple):
    """A way to find a molecule's levels."""

    name: str
    description: str
    solve: Callable[[Skeleton, Collection[str]], Levels]
    seconds: Callable[[int], float]  # about, on one core, for so many atoms
    errors: Errors | None  # the method that checks the others has nothing above it


def _in_the_model(
    solver: Callable[[PiModel, Collection[str]], Levels],
    skeleton: Skeleton,
    extras: Collection[str],
) -> Levels:
    return solver(build_model(skeleton), extras)


def _fitted(skeleton: Skeleton, extras: Collection[str]) -> Levels:
    model = build_model(skeleton)
    found = solvers.full_ci(model, extras)
    seen = descriptors(skeleton, model, found["s1"] - found["t1"])
    miss, error = shipped_correction().predict(ring_system(skeleton), seen)
    return found | {"s1": found["s1"] + miss, "gap_error": error}


def _adc2(skeleton: Skeleton, extras: Collection[str]) -> Levels:
    from tangled.design.tasks.chromophores.adc2 import adc2_levels, relaxed

    guesses = levels_of(skeleton, _METHODS["fci"], ())
    return {"t2": None} | adc2_levels(relaxed(skeleton), extras, guesses)


def _full_ci_seconds(atoms: int) -> float:
    return 0.01 + 0.02 * 4.0 ** (atoms - 10)


_MODEL = "in the Pariser-Parr-Pople model"
_FULL_CI = Errors(0.16, 0.79, 0.28)
_METHODS = {
    "fitted": Method(
        "FCI+fit",
        f"full configuration interaction {_MODEL}, with S1 moved by a fit of the gap to ADC(2)",
        _fitted,
        _full_ci_seconds,
        _FULL_CI,
    ),
    "fci": Method(
        "FCI",
        f"full configuration interaction {_MODEL}",
        partial(_in_the_model, solvers.full_ci),
        _full_ci_seconds,
        _FULL_CI,
    ),
    "cis": Method(
        "CIS",
        f"single excitations {_MODEL}, an approximation",
        partial(_in_the_model, solvers.singles),
        lambda _: 0.005,
        Errors(0.49, 0.82, 0.73),
    ),
    "cas": Method(
        "CAS",
        f"CASCI(6,6) {_MODEL}, an approximation",
        partial(_in_the_model, solvers.active_space),
        lambda _: 0.01,
        Errors(0.28, 0.83, 0.34),
    ),
    "adc2": Method(
        "ADC(2)",
        "ADC(2)/cc-pVDZ on PySCF's orbitals and integrals, at the geometry of GFN2-xTB",
        _adc2,
        lambda atoms: 2 + 25 * (atoms / 10) ** 6,
        None,
    ),
}
_OTHER_NAMES = {"casci": "cas", "casci(6,6)": "cas", "adc(2)": "adc2", "fci+fit": "fitted"}


def method_named(name: str) -> Method:
    key = str(name).strip().lower()
    if (key := _OTHER_NAMES.get(key, key)) not in _METHODS:
        raise unknown("method", key, _METHODS)
    if key == "adc2":
        require_extra("chem", "ase", "tblite", "pyscf")
    return _METHODS[key]


def levels_of(skeleton: Skeleton, method: Method, extras: Collection[str]) -> Levels:
    """s1 and t1 in eV, those of t2 and strength among the `extras`, and their errors or kinds."""
    with one_thread(method.name):
        found = method.solve(skeleton, extras)
    if found["t1"] <= 0:
        raise TangledError(
            f"{method.name} cannot give the excitations of {skeleton.smiles}: "
            "the ground state is no singlet"
        )
    if errors := method.errors:
        error = errors.amine if PYRROLE in skeleton.kinds else errors.plain
        found = {"error": error, "gap_error": errors.gap} | found
    remarks = ("error", "gap_error") if errors else ("s1_kind", "t1_kind")
    return {name: found[name] for name in ("s1", "t1", *extras, *remarks)}
