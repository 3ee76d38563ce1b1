"""The commands that design things."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tangled.cli import options as o
from tangled.cli.command import Study, register
from tangled.cli.output import described, print_table
from tangled.core.records import Record

CALCULATORS = "xtb, hf, fci or module:object; a basis as hf:basis=6-31g."
Calls = Annotated[int, Option(metavar="N", help="Reward calls in a run, training included.")]

app = typer.Typer(
    help="""Let an agent design a spin system, a molecule, or something of your own.

    \b
    Example:
      tangled design molecule CH3OH --out runs/methanol
    """,
)


class _Design(o.OnCores, Study):
    """The options of every designer."""

    out: o.Out
    truth: Annotated[
        str | None,
        Option(metavar="NAME", help="A second reward, which judges both: report regret."),
    ] = None
    calls: Calls = 1000
    seeds: Annotated[
        int | None, Option(metavar="N", help="Runs for each reward.  [default: 1; 5 with --truth]")
    ] = None
    baselines: Annotated[
        bool,
        Option("--baselines", help="Give random search, and for spins annealing, as many calls."),
    ] = False
    keep: Annotated[int, Option(metavar="N", help="How many distinct designs to list.")] = 8
    seed: o.Seed = 0
    device: o.Device = "cpu"

    def show(self, data: Record) -> None:
        print(f"Value: {data['objective']}\nReward: {described(data['rewards'][-1])}\n")
        print_table(
            ["design", "value"], [[d["name"], f"{d['value']:.4f}"] for d in data["designs"]]
        )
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


class Spins(o.OnBoard, _Design):
    """Choose a coupling for each edge, to match correlations or to depart from classical ones.

    \b
    Example:
      tangled design spins prism --out runs/departure --calls 200
      tangled design spins prism --out runs/match --target target.csv --with sa --truth SE
    """

    function = "design_spins"
    adjudicator: o.With = "schrodinger"
    target: Annotated[
        Path | None, Option(metavar="FILE", help="Match this matrix of correlations.")
    ] = None
    objective: Annotated[
        str | None, Option(metavar="NAME", help="module:function.  [default: departure]")
    ] = None
    classical: Annotated[
        str | None, Option(metavar="ADJ", help="What to depart from.  [default: ground]")
    ] = None


class Molecule(_Design):
    """Place atoms one at a time, with a reward from quantum chemistry. It writes DIR/best.xyz.

    \b
    Example:
      tangled design molecule C2H6O --out runs/c2h6o
    """

    function = "design_molecule"
    formula: Annotated[str, Argument(metavar="FORMULA", help="The bag of atoms, such as C2H6O.")]
    calculator: Annotated[str, Option("--with", metavar="NAME", help=CALCULATORS)] = "xtb"
    charge: Annotated[int, Option(metavar="N", help="The molecule's charge.")] = 0
    spin: Annotated[
        int | None, Option(metavar="N", help="Unpaired electrons.  [default: the fewest]")
    ] = None
    energy_weight: Annotated[float, Option(metavar="X", help="Of minus the energy, in eV.")] = 1.0
    dipole_weight: Annotated[float, Option(metavar="X", help="Of the dipole, in debye.")] = 0.0
    gap_weight: Annotated[float, Option(metavar="X", help="Of the HOMO-LUMO gap, in eV.")] = 0.0
    lengths: Annotated[
        str, Option(metavar="LIST", help="Distances to try, as multiples of two covalent radii.")
    ] = "0.8,0.9,1,1.15"
    relax: Annotated[bool, Option(help="Also write the designs after relaxation.")] = True
    calls: Calls = 3000


class Task(_Design):
    """Check a task of your own, and train on it.

    \b
    Example:
      tangled design task examples.my_task:Wire --out runs/wire
    """

    function = "design_task"
    task: Annotated[str, Argument(metavar="TASK", help="A tangled.Task, as module:object.")]


register(app, Spins, Molecule, Task)
