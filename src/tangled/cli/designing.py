"""The commands that design things."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.command import Command, Study, register
from tangled.cli.help import GroupedCommands
from tangled.cli.output import described, print_table
from tangled.core.records import Record

CALCULATORS = "xtb, hf, fci or module:object; a basis as hf:basis=6-31g."
METHODS = "fitted, fci, the cheaper cas and cis, or the dearer adc2."
Strategy = Annotated[
    str | None,
    Option(metavar="NAME", help="build, revise or, for a chromophore, guide.  [default: the best]"),
]
_NUMBERS = {"s1": "S1, eV", "t1": "T1, eV", "t2": "T2, eV", "strength": "strength"}
_NUMBERS |= {
    "error": "error, eV",
    "gap_error": "of S1 - T1",
    "s1_kind": "S1 is",
    "t1_kind": "T1 is",
}
Calls = Annotated[int, Option(metavar="N", help="Reward calls in a run, training included.")]

app = typer.Typer(
    cls=GroupedCommands,
    help="""Let an agent design a spin system, a molecule, a chromophore, or something of your own.

    \b
    Example:
      tangled design molecule CH3OH --out runs/methanol
    """,
)


def _print_numbers(designs: list[Record], name: str, columns: dict[str, str]) -> None:
    heading = "design" if name == "name" else "molecule"
    keys = [key for key in columns if any(key in each for each in designs)]
    rows = [[each[name] or each["name"], *(_cell(each.get(k)) for k in keys)] for each in designs]
    print_table([heading, *(columns[key] for key in keys)], rows)


def _cell(value: float | str | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{value:.4f}"


class Levels(Command):
    """Give the lowest excited singlet and triplet of conjugated molecules.

    \b
    Example:
      tangled levels c1ccccc1 "C1=CC2=CC=CC2=C1"
    """

    smiles: Annotated[list[str], Argument(metavar="SMILES...", help="Up to 14 atoms of C and N.")]
    method: Annotated[str, Option("--with", metavar="NAME", help=METHODS)] = "fitted"
    full: Annotated[
        bool, Option("--full", help="Add the second triplet, and the oscillator strength of S1.")
    ] = False

    def compute(self) -> list[Record]:
        return tangled.levels(**self.arguments())

    def show(self, data: list[Record]) -> None:
        _print_numbers(data, "smiles", _NUMBERS)
        kind = "π-π* states" if "error" in data[0] else "the lowest states of any kind"
        print(f"\nThese are {kind}, by {data[0]['method']}.")


class _Design(o.OnCores, Study):
    """The options of every designer."""

    out: o.Out
    truth: Annotated[
        str | None,
        Option(metavar="NAME", help="A second reward, which judges both: report regret."),
    ] = None
    checks: Annotated[
        int, Option(metavar="N", help="Also let the first agent show its N best to the truth.")
    ] = 0
    calls: Calls = 1000
    seeds: Annotated[
        int | None, Option(metavar="N", help="Runs for each reward.  [default: 1; 5 with --truth]")
    ] = None
    baselines: Annotated[
        bool,
        Option("--baselines", help="Give random search and other simple designers as many calls."),
    ] = False
    keep: Annotated[int, Option(metavar="N", help="How many distinct designs to list.")] = 8
    seed: o.Seed = 0
    device: o.Device = "cpu"

    def show(self, data: Record) -> None:
        print(f"Value: {data['objective']}\nReward: {described(data['rewards'][-1])}\n")
        _print_numbers(data["designs"], "name", {"value": "value"} | _NUMBERS)
        if "check" in data:
            print(f"\nChecked by {data['check']['description']}:")
            columns = {"value": "value", **_NUMBERS, "failure": "failure"}
            own = [x for x in data["designs"] if {"checked_value", "checked_failure"} & {*x}]
            _print_numbers(own, "name", {f"checked_{key}": x for key, x in columns.items()})
        elif "t1" in data["designs"][0] and "error" in data["designs"][0]:
            print("No better method has checked these: add --truth adc2.")
        if data.get("molecules"):
            print("\nAfter relaxation:")
            columns = {"value": "value", "relative_energy": "relative energy, eV"}
            _print_numbers(data["molecules"], "smiles", columns)
        if data["optimum"] is not None:
            print(f"The best of all designs has {data['optimum']:.4f}.")
        if data["runs"][1:]:
            compared = bool(data["regret"])
            values = ["true value", "its own belief"] if compared else ["best value"]
            rows = [
                [
                    run["method"],
                    run["reward"],
                    run["seed"],
                    "" if run["true_value"] is None else f"{run['true_value']:.4f}",
                    *[f"{value:.4f}"] * compared,
                    call,
                    f"{run['top_ten_auc']:.4f}",
                ]
                for run in data["runs"]
                for call, value in run["progress"][-1:]
            ]
            print()
            print_table(
                ["designer", "reward", "seed", *values, "at call", "top ten, AUC"],
                rows,
                left=2,
            )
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
    strategy: Strategy = None


class Chromophore(_Design):
    """Design a conjugated molecule of C and N for its excited states. It writes DIR/designs.sdf.

    \b
    Example:
      tangled design chromophore --objective fission --out runs/fission
      tangled design chromophore --objective color --wavelength 520 --out runs/red
    """

    function = "design_chromophore"
    objective: Annotated[
        str, Option(metavar="NAME", help="fission, inverted, color or module:function.")
    ]
    method: Annotated[
        str | None, Option("--with", metavar="NAME", help=f"{METHODS}  [default: fitted]")
    ] = None
    wavelength: Annotated[
        float | None, Option(metavar="NM", help="For color: the light to absorb.  [default: 600]")
    ] = None
    atoms: Annotated[
        int | None, Option(metavar="N", help="The most conjugated atoms, 8 to 14.  [default: 10]")
    ] = None
    scaffold: Annotated[str | None, Option(metavar="SMILES", help="A molecule to build on.")] = None
    strategy: Strategy = None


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
    dipole_target: Annotated[
        float | None, Option(metavar="X", help="Come near to this dipole, in debye.")
    ] = None
    gap_target: Annotated[
        float | None, Option(metavar="X", help="Come near to this gap, in eV.")
    ] = None
    score: Annotated[
        str | None,
        Option(metavar="WHEN", help="built or relaxed.  [default: relaxed, for a dipole or a gap]"),
    ] = None
    scaffold: Annotated[
        str | None, Option(metavar="FILE", help="Atoms to build on: a file, or SMILES as in *C=O.")
    ] = None
    lengths: Annotated[
        str, Option(metavar="LIST", help="Distances to try, as multiples of two covalent radii.")
    ] = "0.8,0.9,1,1.15"
    relax: Annotated[bool, Option(help="Also write the designs after relaxation.")] = True
    calls: Calls = 3000


class Task(_Design):
    """Check a task of your own, and design for it.

    \b
    Example:
      tangled design task examples.my_task:Wire --out runs/wire
    """

    function = "design_task"
    task: Annotated[str, Argument(metavar="TASK", help="A tangled.Task, as module:object.")]
    strategy: Strategy = None


register(app, Spins, Molecule, Chromophore, Task)
