"""The levels of conjugated molecules, and designing one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tangled.agents.context import checked_compute
from tangled.core.errors import require_count
from tangled.core.extras import require_extra
from tangled.core.progress import progress
from tangled.core.records import Record
from tangled.design.tasks.chromophores.graphs import LEAST_ATOMS, MOST_ATOMS
from tangled.design.tasks.chromophores.objectives import EXTRAS, make_objective
from tangled.io.paths import user_path
from tangled.store.files import write_text
from tangled.studies.design.runs import DesignCounts, Designs, DesignStudy, Ranked
from tangled.studies.plans import Plan, study

_USUAL_ATOMS, _ROOM = 10, 2


def levels(smiles: str | Iterable[str], method: str = "fci", *, full: bool = False) -> list[Record]:
    """The lowest π-π* singlet and triplet of conjugated molecules, in the Pariser-Parr-Pople model.

    Args:
        smiles: One molecule or several, of up to 14 conjugated atoms of carbon and nitrogen.
        method: `fci` is exact within the model. `cis` and `cas` are approximations.
        full: Whether to add the second triplet `t2`, and the oscillator `strength` of S1.

    Returns:
        For each molecule its `smiles`, `s1` and `t1` in eV above the ground state, and `method`.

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
    method: str = "fci",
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
        method: What the agent thinks with: `fci`, `cis` or `cas`.
        wavelength: For `color`, the light to absorb, in nm. By default, 600.
        atoms: The most conjugated atoms, from 8 to 14. By default 10, or the scaffold's and 2.
        scaffold: The SMILES of a molecule to build on. Its CH groups may become N.
        truth: A second method, which judges both, so that regret is reported.
        checks: How many of its best designs the first agent may show to the `truth`.
        strategy: Whether the agent should `build` designs or `revise` them. By default, the better.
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

    effort = DesignCounts(truth is not None, calls, seeds, seed, baselines, keep, checks, strategy)
    if atoms is None:
        given = 0 if scaffold is None else len(read_skeleton(scaffold).kinds)
        atoms = min(max(_USUAL_ATOMS, given + _ROOM), MOST_ATOMS)
    require_count("atoms", atoms, least=LEAST_ATOMS, most=MOST_ATOMS)
    goal, folder = make_objective(objective, wavelength), user_path(out)
    methods = [method] if truth is None else [method, truth]
    tasks: list = [ChromophoreTask(method_named(each), goal, atoms, scaffold) for each in methods]

    def finish(data: Record, designs: list[Record], ranked: Ranked) -> None:
        lines = [f"{each['smiles']} design-{n}\n" for n, each in enumerate(designs, 1)]
        write_text(folder / "designs.smi", "".join(lines))
        write_text(folder / "designs.sdf", sdf_of(designs))

    about: Record = {"subject": "a chromophore", "objective": goal.description}
    about |= {"atoms": atoms, "scaffold": tasks[0].scaffold}
    return DesignStudy(tasks, effort, folder, checked_compute(workers, device)).plan(about, finish)
