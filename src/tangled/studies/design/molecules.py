"""Designing a molecule."""

import io
import numbers
from collections.abc import Hashable, Sequence
from dataclasses import asdict, replace
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tangled.agents.context import checked_compute
from tangled.core.errors import TangledError, unknown
from tangled.core.extras import require_extra
from tangled.core.progress import announce
from tangled.core.records import Record
from tangled.design.tasks.molecules.building import LENGTHS
from tangled.design.tasks.task import values_of
from tangled.io import numerals
from tangled.io.paths import user_path
from tangled.store.files import atomic
from tangled.store.runs import stored_run
from tangled.studies.design.runs import DesignCounts, Designs, DesignStudy, Ranked
from tangled.studies.plans import Plan, study

if TYPE_CHECKING:
    from tangled.design.tasks.molecules.formulas import Bag
    from tangled.design.tasks.molecules.task import Goal, MoleculeTask

_UNITS = {"energy": "the energy in eV", "dipole": "the dipole in D", "gap": "the gap in eV"}
_IN_FILES = ("name", "smiles", "energy", "relative_energy", "value")
_LENGTH_RANGE, _MOST_LENGTHS = (0.5, 10), 12
_LEAST_RELAXED = 32  # sets of bonds: one that is poor as built can be the best once relaxed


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
    dipole_target: float | None = None,
    gap_target: float | None = None,
    score: str | None = None,
    scaffold: Any = None,
    lengths: str | Sequence[float] = LENGTHS,
    relax: bool = True,
    truth: Any = None,
    checks: int = 0,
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
        dipole_target: A dipole to come near to. Its weight is then 1 unless given.
        gap_target: The same for the gap.
        score: Whether a design is valued as `built` or `relaxed`. By default it is relaxed if the
            dipole or the gap counts, unless `relax` is false.
        scaffold: Atoms of the formula to build on: a file, ASE atoms, or a SMILES such as `*C=O`.
        lengths: The distances to try, as multiples of the sum of two covalent radii.
        relax: Whether to write the designs after relaxation too.
        truth: A second calculator, which judges both, so that regret is reported.
        checks: How many of its best designs the first agent may show to the `truth`.
        calls: The reward calls in each run, training included.
        seeds: The runs for each reward: by default 1, or 5 with a `truth`.
        baselines: Whether simple designers get as many calls, for comparison.
        keep: How many distinct designs to list.
        seed: One seed gives one result, on any number of workers.
        workers: How many local processes share the work.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `designs` (the best first), `best`, `runs`, `regret`, `optimum` and `report`. Its JSON also
        has `molecules`: the distinct ones after relaxation, the best first.

    Example:
        >>> found = tangled.design_molecule("H2", "runs/h2", calls=12, relax=False)
        >>> len(found.best["positions"])
        2
    """

    effort = DesignCounts(truth is not None, calls, seeds, seed, baselines, keep, checks)
    if calculator is None:
        raise TangledError("the calculator must be a name such as xtb, or an ASE calculator")
    folder, wanted = user_path(out), {"dipole": dipole_target, "gap": gap_target}
    targets = _numbers("target", {name: x for name, x in wanted.items() if x is not None})
    weights = _weights(energy_weight, dipole_weight, gap_weight, targets)
    require_extra("chem", "ase", "tblite", "pyscf", "rdkit")
    from tangled.design.tasks.molecules.chemistry import make_method
    from tangled.design.tasks.molecules.formulas import read_bag
    from tangled.design.tasks.molecules.scaffolds import read_scaffold
    from tangled.design.tasks.molecules.task import Goal, MoleculeTask

    bag = read_bag(formula, charge, spin)
    methods = [make_method(each, bag) for each in (calculator, truth) if each is not None]
    can_relax = relax and all("forces" in method.properties for method in methods)
    usual = can_relax and bool(weights["dipole"] or weights["gap"])
    goal = Goal(weights, targets, _scores_relaxed(score, usual, folder))
    placed = None if scaffold is None else read_scaffold(scaffold, bag)
    tasks: list = [MoleculeTask(bag, each, goal, _lengths(lengths), placed) for each in methods]
    runs, task = DesignStudy(tasks, effort, folder, checked_compute(workers, device)), tasks[-1]

    def finish(data: Record, designs: list[Record], ranked: Ranked) -> None:
        states = ranked(max(_LEAST_RELAXED, 2 * keep))
        _write_molecules(folder, "", bag, designs)
        _write_steps(folder / "building.traj", bag, designs[0])
        results = _relaxed(runs, states) if relax and "forces" in task.method.properties else []
        for design, state, found in zip(designs, states, results or repeat(None), strict=False):
            design["relaxed"] = found and (
                found if "failure" in found else task.describe(state, found)
            )
        data["molecules"] = _distinct(task, states, results)[:keep]
        _write_molecules(folder, "-relaxed", bag, data["molecules"])

    about: Record = {"subject": bag.formula, "objective": _in_words(goal)}
    about |= {"formula": bag.formula, "charge": bag.charge, "spin": bag.spin}
    return runs.plan(about | asdict(goal) | {"lengths": task.lengths.tolist()}, finish)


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
    """For others' agents. It scores a design as it is built."""
    require_extra("chem", "ase", "tblite", "pyscf", "rdkit")
    from tangled.design.tasks.molecules.chemistry import make_method
    from tangled.design.tasks.molecules.formulas import read_bag
    from tangled.design.tasks.molecules.task import Goal, MoleculeTask

    bag = read_bag(formula, charge, spin)
    goal = Goal(_weights(energy_weight, dipole_weight, gap_weight, {}), {}, after_relaxation=False)
    return MoleculeTask(bag, make_method(calculator, bag), goal, _lengths(lengths), None)


def _weights(energy: float, dipole: float, gap: float, targets: Record) -> dict[str, float]:
    given = _numbers("weight", {"energy": energy, "dipole": dipole, "gap": gap})
    weights = {name: weight or float(name in targets) for name, weight in given.items()}
    if not any(weights.values()):
        raise TangledError("all weights are 0, so any molecule would do: give one a weight")
    return weights


def _scores_relaxed(score: str | None, usual: bool, folder: Path) -> bool:
    if score is None:  # a run that has begun goes on as it was
        begun = stored_run(folder).get("task")
        return bool(begun.get("after_relaxation")) if isinstance(begun, dict) else usual
    if (word := str(score).strip().lower()) not in ("built", "relaxed"):
        raise unknown("score", word, ["built", "relaxed"])
    return word == "relaxed"


def _relaxed(runs: DesignStudy, states: np.ndarray) -> list[Record]:
    task: Any = runs.tasks[-1]
    if task.goal.after_relaxation:
        return runs.journal(task).results(states)
    announce(f"Relaxing {len(states)} designs")
    return replace(runs.journal(task, "relaxed"), calculate=task.relax).results(states)


def _distinct(task: "MoleculeTask", states: np.ndarray, results: list[Record]) -> list[Record]:
    """Each molecule that the designs relax to, in its best form, and the best first."""
    best: dict[Hashable, Record] = {}
    for place in np.argsort(-values_of(results), stable=True):
        state, found = states[place], results[place]
        if "failure" not in found:
            best.setdefault(task.family(state, found), task.describe(state, found))
    lowest = min((each["energy"] for each in best.values()), default=0)
    return [each | {"relative_energy": each["energy"] - lowest} for each in best.values()]


def _numbers(kind: str, given: dict[str, Any]) -> dict[str, float]:
    for name, number in given.items():
        if not isinstance(number, numbers.Real) or not abs(number) <= 1e6:  # type: ignore[operator]
            raise TangledError(f"the {name}'s {kind} must be from -1e6 to 1e6, not {number!r}")
    return {name: float(number) for name, number in given.items()}


def _in_words(goal: "Goal") -> str:
    terms = []
    for name, weight in goal.weights.items():
        sign = "minus" if (weight < 0) != (name in (*goal.targets, "energy")) else "plus"
        factor = f"{abs(weight):g} times " * (abs(weight) != 1)
        term = _UNITS[name]
        if name in goal.targets:
            term = f"the distance of {term} from {goal.targets[name]:g}"
        terms += [f"{sign} {factor}{term}"] * bool(weight)
    return ", ".join(terms).removeprefix("plus ") + ", after relaxation" * goal.after_relaxation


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

    from tangled.design.tasks.molecules.chemistry import atoms_at

    for name, some in ("best", designs[:1]), ("runners-up", designs[1:]):
        path, frames = folder / f"{name}{ending}.xyz", []
        for design in some:
            frames.append(atoms_at(bag, design["positions"]))
            frames[-1].info = {key: design[key] for key in _IN_FILES if design.get(key) is not None}
        if frames:
            with atomic(path) as temporary:
                ase.io.write(temporary, frames, format="extxyz")
        else:
            path.unlink(missing_ok=True)  # it would be from an earlier, other list


def _write_steps(path: Path, bag: "Bag", design: Record) -> None:
    from ase.io.trajectory import TrajectoryWriter

    from tangled.design.tasks.molecules.chemistry import atoms_at

    atoms, order = atoms_at(bag, design["positions"]), design["order"]
    # ASE writes a file's arrays through C's buffers, and can miss that the disk is full.
    with (
        TrajectoryWriter(contents := io.BytesIO(), "w") as frames,
        atomic(path) as temporary,
    ):
        for placed in range(len(order)):
            frames.write(atoms[order[: placed + 1]])
        temporary.write_bytes(contents.getvalue())
