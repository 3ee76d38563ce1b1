"""What a chromophore is designed for. A built-in value is a product of conditions, from 0 to 1.

Each condition allows for the error of the levels, so that a larger error never raises a value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from tangled.core.capabilities import declarations
from tangled.core.errors import TangledError, shown, unknown
from tangled.core.records import Record
from tangled.io import spec

EXTRAS = ("t2", "strength")  # the second triplet, and the oscillator strength of S1
ERRORS = ("error", "gap_error")  # of S1 and T1, and of their difference
_EV_NM = 1239.842
_WAVELENGTHS, _USUAL_WAVELENGTH = (200, 1500), 600.0  # nm

Numbers = np.ndarray


@dataclass(frozen=True)
class Objective:
    """`formula` takes arrays of the `inputs`. A user's objective has a `function`."""

    description: str
    identity: Record
    extras: tuple[str, ...]
    formula: Callable[..., np.ndarray] | None = None
    function: Any = None

    @property
    def inputs(self) -> tuple[str, ...]:
        return "s1", "t1", *self.extras, *ERRORS

    def value(self, smiles: str, levels: Record) -> float:
        if self.formula:
            return float(self.formula(*(levels.get(name, 0.0) for name in self.inputs)))
        name, function = spec.user_name(self.function), spec.user_object(self.function)
        answer = np.asarray(spec.call_user_code(name, function, smiles, dict(levels)))
        if answer.shape or answer.dtype.kind not in "biuf":
            raise TangledError(f"{name} must return one real number for a molecule")
        return float(answer)


def _near(miss: Numbers, width: float, error: Numbers) -> Numbers:
    return 1 / (1 + (miss**2 + error**2) / width**2)


def _above(margin: Numbers, width: float, error: Numbers) -> Numbers:
    return 0.5 + np.arctan((margin - abs(error)) / width) / np.pi


def _bright(strength: Numbers, half: float) -> Numbers:
    return 1 - half / (np.maximum(strength, 0) + half)


def _fission(
    s1: Numbers, t1: Numbers, t2: Numbers, strength: Numbers, error: Numbers, _: Numbers
) -> Numbers:
    splits = _near(s1 - 2 * t1 - 0.1, 0.3, error) * _near(t1 - 1.2, 0.3, error)
    return splits * _above(t2 - 2 * t1, 0.1, error) * _bright(strength, 0.05)


def _inverted(s1: Numbers, t1: Numbers, error: Numbers, gap_error: Numbers) -> Numbers:
    # The model closes the gap of antiaromatic molecules too readily, and their S1 is infrared.
    return _above(t1 - s1, 0.1, gap_error) * _above(s1 - 2, 0.05, error)


def _color(
    wanted: float, s1: Numbers, t1: Numbers, strength: Numbers, error: Numbers, _: Numbers
) -> Numbers:
    return _near(s1 - wanted, 0.2, error) * _bright(strength, 0.2)


def make_objective(source: Any, wavelength: float | None) -> Objective:
    name = source.strip().lower() if isinstance(source, str) else None
    if wavelength is not None and name not in ("color", "colour"):
        raise TangledError("only the objective color has a wavelength: leave it out")
    if name in ("fission", "singlet-fission"):
        words = (
            "singlet fission: a bright S1 just above twice T1, T1 near 1.2 eV, T2 above twice T1"
        )
        return Objective(words, {"name": "fission"}, EXTRAS, _fission)
    if name in ("inverted", "inverted-gap"):
        words = "an inverted gap: S1 below T1, and above 2 eV"
        return Objective(words, {"name": "inverted"}, (), _inverted)
    if name in ("color", "colour"):
        return _color_objective(_USUAL_WAVELENGTH if wavelength is None else wavelength)
    if name is not None and not spec.names_user_object(source):
        choices = unknown("objective", name, ["fission", "inverted", "color"])
        raise TangledError(f"{choices}, or module:function")
    if not callable(function := spec.user_object(source)):
        raise TangledError(f"{shown(source)} is no objective: write a function (smiles, levels)")
    declared = declarations(function, spec.user_name(source), ["description"])
    words = declared.get("description", "a user's own objective")
    return Objective(words, {"name": "user", **spec.code_identity(source)}, EXTRAS, None, source)


def _color_objective(wavelength: Any) -> Objective:
    least, most = _WAVELENGTHS
    if not isinstance(wavelength, Real) or not least <= float(wavelength) <= most:
        raise TangledError(f"the wavelength must be {least} to {most} nm, not {shown(wavelength)}")
    identity = {"name": "color", "wavelength": float(wavelength)}
    formula = partial(_color, _EV_NM / float(wavelength))
    return Objective(f"a bright S1 at {wavelength:g} nm", identity, ("strength",), formula)
