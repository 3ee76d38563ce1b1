"""Designing a molecule."""

import io
import numbers
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tangled.core import numerals, storage
from tangled.core.errors import TangledError
from tangled.core.extras import require_extra
from tangled.core.paths import user_path
from tangled.core.progress import announce
from tangled.core.records import Record
from tangled.design.molecules.building import LENGTHS
from tangled.studies.context import checked_compute
from tangled.studies.design.runs import Designs, DesignStudy, Effort
from tangled.studies.plans import Plan, study

if TYPE_CHECKING:
    from tangled.design.molecules.formulas import Bag
    from tangled.design.molecules.task import MoleculeTask

_UNITS = {"energy": "the energy in eV", "dipole": "the dipole in D", "gap": "the gap in eV"}
_LENGTH_RANGE, _MOST_LENGTHS = (0.5, 10), 12


@study
def design_molecule(
    formula: str,
    out: str | Path,
    calculator: Any = "xtb",
    *,
    charge: int = 0,
    spin: int | None = None,
    energy_weight: float = 1.0,
    dipole_weight: float = 0.0,
    gap_weight: float = 0.0,
    lengths: str | Sequence[float] = LENGTHS,
    relax: bool = True,
    truth: Any = None,
    calls: int = 3000,
    seeds: int | None = None,
    baselines: bool = False,
    keep: int = 8,
    seed: int = 0,
    workers: int = 1,
    device: str = "cpu",
) -> Plan[Designs]:
    """Let an agent place the atoms of a formula, with a reward from quantum chemistry.

    A molecule's value is minus its energy, plus its dipole and its gap, each times its weight.

    Args:
        formula: The atoms, such as `C2H6O`.
        out: The run's folder. The same call again goes on there.
        calculator: `xtb`, `hf` or `fci`, an ASE calculator, or a class or function that makes one.
        charge: The molecule's charge.
        spin: Its unpaired electrons. By default, the fewest.
        energy_weight: Of minus the energy, in eV.
        dipole_weight: Of the dipole, in debye.
        gap_weight: Of the HOMO-LUMO gap, in eV.
        lengths: The distances to try, as multiples of the sum of two covalent radii.
        relax: Whether to write the designs after relaxation too.
        truth: A second calculator, which judges both, so that regret is reported.
        calls: The reward calls in each run, training included.
        seeds: The runs for each reward: by default 1, or 5 with a `truth`.
        baselines: Whether simple designers get as many calls, for comparison.
        keep: How many distinct designs to list.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `designs` (the best first), `best`, `runs`, `regret`, `optimum` and `report`.

    Example:
        >>> found = tangled.design_molecule("H2", "runs/h2", calls=12, relax=False)
        >>> len(found.best["positions"])
        2
    """

    effort = Effort(truth is not None, calls, seeds, seed, baselines, keep)
    if calculator is None:
        raise TangledError("the calculator must be a name such as xtb, or an ASE calculator")
    options = charge, spin, energy_weight, dipole_weight, gap_weight, lengths
    tasks: list = [
        molecule_task(formula, each, *options) for each in (calculator, truth) if each is not None
    ]
    folder, task = user_path(out), tasks[-1]
    runs, bag = DesignStudy(tasks, effort, folder, checked_compute(workers, device)), task.bag

    def finish(data: Record, states: np.ndarray) -> None:
        designs = data["designs"]
        _write_molecules(folder, "", bag, designs)
        _write_steps(folder / "building.traj", bag, designs[0])
        relaxed: list = [None] * len(designs)
        if relax and "forces" in task.method.properties:
            announce(f"Relaxing {len(designs)} designs")
            journal = replace(runs.journal(task), section="relaxed", calculate=task.relax)
            relaxed = [
                found if "failure" in found else task.describe(state, found)
                for state, found in zip(states, journal.results(states), strict=True)
            ]
        for design, found in zip(designs, relaxed, strict=True):
            design["relaxed"] = found
        _write_molecules(folder, "-relaxed", bag, relaxed)

    about: Record = {"subject": bag.formula, "objective": _in_words(task.weights)}
    about |= {"formula": bag.formula, "charge": bag.charge, "spin": bag.spin}
    return runs.plan(about | {"weights": task.weights, "lengths": task.lengths.tolist()}, finish)


def molecule_task(
    formula: str,
    calculator: Any = "xtb",
    charge: int = 0,
    spin: int | None = None,
    energy_weight: float = 1.0,
    dipole_weight: float = 0.0,
    gap_weight: float = 0.0,
    lengths: str | Sequence[float] = LENGTHS,
) -> "MoleculeTask":
    require_extra("chem", "ase", "tblite", "pyscf", "threadpoolctl")
    from tangled.design.molecules.chemistry import make_method
    from tangled.design.molecules.formulas import read_bag
    from tangled.design.molecules.task import MoleculeTask

    bag = read_bag(formula, charge, spin)
    weights = _weights(energy=energy_weight, dipole=dipole_weight, gap=gap_weight)
    return MoleculeTask(bag, make_method(calculator, bag), weights, _lengths(lengths))


def _weights(**weights: float) -> dict[str, float]:
    for name, weight in weights.items():
        if not isinstance(weight, numbers.Real) or not abs(weight) <= 1e6:
            raise TangledError(f"the {name}'s weight must be from -1e6 to 1e6, not {weight!r}")
    if not any(weights.values()):
        raise TangledError("all weights are 0, so any molecule would do: give one a weight")
    return {name: float(weight) for name, weight in weights.items()}


def _in_words(weights: dict[str, float]) -> str:
    signed = weights | {"energy": -weights["energy"]}
    terms = [
        ("minus " if weight < 0 else "plus ")
        + f"{abs(weight):g} times " * (abs(weight) != 1)
        + unit
        for unit, weight in zip(_UNITS.values(), signed.values(), strict=True)
        if weight
    ]
    return ", ".join(terms).removeprefix("plus ")


def _lengths(given: str | Sequence[float]) -> list[float]:
    if isinstance(given, str):
        given = [
            numerals.parse_number(word, "a length") for word in given.replace(",", " ").split()
        ]
    least, most = _LENGTH_RANGE
    found = np.ravel(given).tolist()
    if not 0 < len(found) <= _MOST_LENGTHS or not all(
        isinstance(length, int | float) and least <= length <= most for length in found
    ):
        raise TangledError(
            f"lengths are 1 to {_MOST_LENGTHS} multiples of the sum of two covalent radii, each "
            f"from {least} to {most}, not {found}"
        )
    return sorted(set(map(float, found)))


def _write_molecules(folder: Path, ending: str, bag: "Bag", designs: Sequence[Any]) -> None:
    import ase.io

    from tangled.design.molecules.chemistry import atoms_at

    for name, some in ("best", designs[:1]), ("runners-up", designs[1:]):
        path, frames = folder / f"{name}{ending}.xyz", []
        for design in (each for each in some if each and "failure" not in each):
            frames.append(atoms_at(bag, design["positions"]))
            frames[-1].info = {key: design[key] for key in ("name", "energy", "value")}
        if frames:
            with storage.atomic(path) as temporary:
                ase.io.write(temporary, frames, format="extxyz")
        else:
            path.unlink(missing_ok=True)  # it would be from an earlier, other list


def _write_steps(path: Path, bag: "Bag", design: Record) -> None:
    from ase.io.trajectory import TrajectoryWriter

    from tangled.design.molecules.chemistry import atoms_at

    atoms, order = atoms_at(bag, design["positions"]), design["order"]
    # ASE writes a file's arrays through C's buffers, and can miss that the disk is full.
    with (
        TrajectoryWriter(contents := io.BytesIO(), "w") as frames,
        storage.atomic(path) as temporary,
    ):
        for placed in range(len(order)):
            frames.write(atoms[order[: placed + 1]])
        temporary.write_bytes(contents.getvalue())
