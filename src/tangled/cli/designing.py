"""The commands that design things."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.output import deliver, described, print_table
from tangled.cli.spending import with_budget
from tangled.core.records import Record

CALCULATORS = "xtb, hf, fci or module:object; a basis as hf:basis=6-31g."
Calls = Annotated[int, Option(metavar="N", help="Reward calls in a run, training included.")]
Seeds = Annotated[
    int | None, Option(metavar="N", help="Runs for each reward.  [default: 1; 5 with --truth]")
]
Baselines = Annotated[
    bool, Option("--baselines", help="Give random search, and for spins annealing, as many calls.")
]
Keep = Annotated[int, Option(metavar="N", help="How many distinct designs to list.")]
Truth = Annotated[
    str | None, Option(metavar="NAME", help="A second reward, which judges both: report regret.")
]

app = typer.Typer(
    help="""Let an agent design a spin system, a molecule, or something of your own.

    \b
    Example:
      tangled design molecule CH3OH --out runs/methanol
    """,
)


def _show(data: Record) -> None:
    print(f"Value: {data['objective']}\nReward: {described(data['rewards'][-1])}\n")
    print_table(["design", "value"], [[d["name"], f"{d['value']:.4f}"] for d in data["designs"]])
    if data["optimum"] is not None:
        print(f"The best of all designs has {data['optimum']:.4f}.")
    if data["runs"][1:]:
        rows = [
            [run["designer"], run["reward"], run["seed"], f"{value:.4f}", call]
            for run in data["runs"]
            for call, value in run["progress"][-1:]
        ]
        print()
        print_table(["designer", "reward", "seed", "best value", "at call"], rows, left=2)
    if data["regret"]:
        rows = [
            [row["reward"], f"{row['regret']:.4f}", f"{row['low']:.4f} to {row['high']:.4f}"]
            for row in data["regret"]
        ]
        print()
        print_table(["thinks with", "true regret", "95% interval"], rows)
    for cause, count in data["failures"].items():
        print(f"{count:,} failed: {cause}")
    print(f"\nThe report is {data['report']}, and the designs are beside it.")


@app.command()
@with_budget
def spins(
    board: o.BoardName,
    out: o.Out,
    adjudicator: o.With = "schrodinger",
    target: Annotated[
        Path | None, Option(metavar="FILE", help="Match this matrix of correlations.")
    ] = None,
    objective: Annotated[
        str | None, Option(metavar="NAME", help="module:function.  [default: departure]")
    ] = None,
    classical: Annotated[
        str | None, Option(metavar="ADJ", help="What to depart from.  [default: ground]")
    ] = None,
    truth: Truth = None,
    calls: Calls = 1000,
    seeds: Seeds = None,
    baselines: Baselines = False,
    keep: Keep = 8,
    red: o.Red = None,
    blue: o.Blue = None,
    epsilon: o.Epsilon = None,
    anneal_ns: o.AnnealNs = None,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    as_json: o.Json = False,
) -> None:
    """Choose a coupling for each edge, to match correlations or to depart from classical ones.

    \b
    Example:
      tangled design spins prism --out runs/departure --calls 200
      tangled design spins prism --out runs/match --target target.csv --with sa --truth SE
    """
    loaded = o.board_from(board, red, blue, epsilon, anneal_ns, as_json)
    design = partial(
        tangled.design_spins,
        *(loaded, out, adjudicator),
        target=target,
        objective=objective,
        classical=classical,
    )
    _deliver(design, truth, calls, seeds, baselines, keep, seed, workers, device, as_json)


@app.command()
def molecule(
    formula: Annotated[str, Argument(metavar="FORMULA", help="The bag of atoms, such as C2H6O.")],
    out: o.Out,
    calculator: Annotated[str, Option("--with", metavar="NAME", help=CALCULATORS)] = "xtb",
    charge: Annotated[int, Option(metavar="N", help="The molecule's charge.")] = 0,
    spin: Annotated[
        int | None, Option(metavar="N", help="Unpaired electrons.  [default: the fewest]")
    ] = None,
    energy_weight: Annotated[float, Option(metavar="X", help="Of minus the energy, in eV.")] = 1.0,
    dipole_weight: Annotated[float, Option(metavar="X", help="Of the dipole, in debye.")] = 0.0,
    gap_weight: Annotated[float, Option(metavar="X", help="Of the HOMO-LUMO gap, in eV.")] = 0.0,
    lengths: Annotated[
        str, Option(metavar="LIST", help="Distances to try, as multiples of two covalent radii.")
    ] = "0.8,0.9,1,1.15",
    relax: Annotated[bool, Option(help="Also write the designs after relaxation.")] = True,
    truth: Truth = None,
    calls: Calls = 3000,
    seeds: Seeds = None,
    baselines: Baselines = False,
    keep: Keep = 8,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    as_json: o.Json = False,
) -> None:
    """Place atoms one at a time, with a reward from quantum chemistry. It writes DIR/best.xyz.

    \b
    Example:
      tangled design molecule C2H6O --out runs/c2h6o
    """
    design = partial(
        tangled.design_molecule,
        *(formula, out, calculator),
        charge=charge,
        spin=spin,
        energy_weight=energy_weight,
        dipole_weight=dipole_weight,
        gap_weight=gap_weight,
        lengths=lengths,
        relax=relax,
    )
    _deliver(design, truth, calls, seeds, baselines, keep, seed, workers, device, as_json)


@app.command()
def task(
    name: Annotated[str, Argument(metavar="TASK", help="A tangled.Task, as module:object.")],
    out: o.Out,
    truth: Truth = None,
    calls: Calls = 1000,
    seeds: Seeds = None,
    baselines: Baselines = False,
    keep: Keep = 8,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    as_json: o.Json = False,
) -> None:
    """Check a task of your own, and train on it.

    \b
    Example:
      tangled design task examples.my_task:Wire --out runs/wire
    """
    design = partial(tangled.design_task, name, out)
    _deliver(design, truth, calls, seeds, baselines, keep, seed, workers, device, as_json)


def _deliver(
    design: partial,
    truth: str | None,
    calls: int,
    seeds: int | None,
    baselines: bool,
    keep: int,
    seed: int,
    workers: int | None,
    device: str,
    as_json: bool,
) -> None:
    design = partial(design, truth=truth, calls=calls, seeds=seeds, baselines=baselines, keep=keep)
    design = partial(design, seed=seed, workers=o.cores(workers), device=device)
    deliver(lambda: design().to_json(), _show, as_json)
