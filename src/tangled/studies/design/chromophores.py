"""The levels of conjugated molecules, and designing one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tangled.agents.context import checked_compute
from tangled.core.errors import TangledError, duration, require_count
from tangled.core.extras import require_extra
from tangled.core.progress import announce, progress
from tangled.core.records import Record
from tangled.design.tasks.chromophores.graphs import LEAST_ATOMS, MOST_ATOMS
from tangled.design.tasks.chromophores.objectives import EXTRAS, make_objective
from tangled.io.paths import user_path
from tangled.store.files import write_text
from tangled.store.runs import Recorded
from tangled.studies.design.runs import MOST_KEPT, DesignCounts, Designs, DesignStudy, Ranked
from tangled.studies.plans import Plan, study
from tangled.trials.durations import LONG
from tangled.trials.steps import Step

_USUAL_ATOMS, _ROOM, _USUAL_CHECKS = 10, 2, 5


def levels(
    smiles: str | Iterable[str], method: str = "fitted", *, full: bool = False
) -> list[Record]:
    """The lowest excited singlet and triplet of conjugated molecules.

    Args:
        smiles: One molecule or several, of up to 14 conjugated atoms of carbon and nitrogen.
        method: `fci` is exact within the Pariser-Parr-Pople model, and `fitted` also corrects its
            gap. `cis` and `cas` are approximations. `adc2` treats the real molecule, in minutes.
        full: Whether to add the second triplet `t2`, and the oscillator `strength` of S1.

    Returns:
        For each molecule its `smiles`, `s1` and `t1` in eV above the ground state, and `method`.
        The model's methods add `error` and `gap_error`, and `adc2` adds `s1_kind` and `t1_kind`.

    Example:
        >>> round(tangled.levels("c1ccccc1")[0]["s1"], 1)
        5.0
    """
    require_extra("chem", "rdkit")
    from tangled.design.tasks.chromophores.methods import levels_of, method_named
    from tangled.design.tasks.chromophores.skeletons import read_skeleton

    names = (
        list(smiles) if isinstance(smiles, Iterable) and not isinstance(smiles, str) else [smiles]
    )
    chosen, skeletons, found = method_named(method), [*map(read_skeleton, names)], []
    seconds = sum(chosen.seconds(len(skeleton.kinds)) for skeleton in skeletons)
    if seconds > LONG or not chosen.errors:
        announce(f"{chosen.name} takes about {duration(seconds)} for this.")
    with progress("Levels", len(names)) as advance:
        for name, skeleton in zip(names, skeletons, strict=True):
            own = levels_of(skeleton, chosen, EXTRAS if full else ())
            found.append({"smiles": name.strip(), **own, "method": chosen.description})
            advance(1)
    return found


@study
def design_chromophore(
    objective: Any,
    out: str | Path,
    method: str | None = None,
    *,
    wavelength: float | None = None,
    atoms: int | None = None,
    scaffold: str | None = None,
    truth: str | None = None,
    checks: int = 0,
    strategy: str | None = None,
    calls: int = 1000,
    seeds: int | None = None,
    baselines: bool = False,
    keep: int = 8,
    seed: int = 0,
    workers: int = 1,
    device: str = "cpu",
) -> Plan[Designs]:
    """Let an agent design a conjugated molecule of carbon and nitrogen for its excited states.

    Args:
        objective: `fission`, `inverted`, `color`, or your own function (smiles, levels).
        out: The run's folder. The same call again goes on there.
        method: What the agent thinks with: `fitted` by default, or another of `levels`.
        wavelength: For `color`, the light to absorb, in nm. By default, 600.
        atoms: The most conjugated atoms, from 8 to 14. By default 10, or the scaffold's and 2.
        scaffold: The SMILES of a molecule to build on. Its CH groups may become N.
        truth: A second method, which judges both, so that regret is reported. No agent thinks
            with `adc2` as the truth: it only checks the best designs.
        checks: How many of its best designs the first agent may show to the `truth`. For
            `adc2`, 5 by default.
        strategy: `build`, `revise`, or `guide`, which is the default for a built-in objective.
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
        >>> found = tangled.design_chromophore("color", "runs/red", atoms=8, calls=20)
        >>> found.best["s1"] > found.best["t1"]
        True
    """
    require_extra("chem", "rdkit")
    from tangled.design.tasks.chromophores.methods import method_named
    from tangled.design.tasks.chromophores.skeletons import read_skeleton, sdf_of
    from tangled.design.tasks.chromophores.task import ChromophoreTask

    folder = user_path(out)
    kept = Recorded(folder, Designs.kind).settings
    usual = (kept.get("approximation") or kept.get("task") or {}).get("reward", "fitted")
    methods = [method_named(usual if method is None else method)]
    methods += [] if truth is None else [method_named(truth)]
    checker = methods.pop() if methods[1:] and not methods[1].errors else None
    if checker == methods[0]:
        raise TangledError("the truth is the reward that the agent has: name another, or none")
    checked, checks = (checks or _USUAL_CHECKS, 0) if checker else (0, checks)
    require_count("checks", checked, least=0, most=MOST_KEPT)
    effort = DesignCounts(len(methods) > 1, calls, seeds, seed, baselines, keep, checks, strategy)
    effort.keep = max(keep, checked)
    if atoms is None:
        given = 0 if scaffold is None else len(read_skeleton(scaffold).kinds)
        atoms = min(max(_USUAL_ATOMS, given + _ROOM), MOST_ATOMS)
    require_count("atoms", atoms, least=LEAST_ATOMS, most=MOST_ATOMS)
    goal = make_objective(objective, wavelength)
    tasks: list = [ChromophoreTask(each, goal, atoms, scaffold) for each in methods]
    designing = DesignStudy(tasks, effort, folder, checked_compute(workers, device))

    def finish(data: Record, designs: list[Record], ranked: Ranked) -> None:
        if checker:
            journal = designing.journal(ChromophoreTask(checker, goal, atoms, scaffold), "checks")
            announce(f"Checking the best designs with {checker.name}")
            data["check"] = {"name": checker.name, "description": checker.description}
            for design, found in zip(designs, journal.results(ranked(checked)), strict=False):
                design |= {f"checked_{key}": x for key, x in found.items() if key != "smiles"}
        lines = [f"{each['smiles']} design-{n}\n" for n, each in enumerate(designs, 1)]
        write_text(folder / "designs.smi", "".join(lines))
        write_text(folder / "designs.sdf", sdf_of(designs))

    about: Record = {"subject": "a chromophore", "objective": goal.description}
    plan = designing.plan(about | {"atoms": atoms, "scaffold": tasks[0].scaffold}, finish)
    if not checker:
        return plan
    text, seconds = f"Check {checked} designs with {checker.name}", checker.seconds(atoms)
    return Plan([*plan.steps, Step(text, seconds=checked * seconds)], plan.run)
