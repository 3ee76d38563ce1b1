"""Commands that ask why, and when, an approximation hurts."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tangled.cli import options as o
from tangled.cli.command import Study
from tangled.cli.output import (
    described,
    duration_of_state,
    print_table,
    show_warnings,
    signed,
)
from tangled.core.elo import in_words
from tangled.core.errors import TangledError
from tangled.core.records import Record

_LISTED_GROUND_STATES = 32
_PREDICTIONS = {
    "ideal": "the ideal anneal",
    "held_out": "noisy, on states left out of the fit",
    "fitted": "noisy, on the states that it was fitted to",
}


class Sweep(o.OnBoard, o.WithReferee, o.Training, o.OnCluster, Study):
    """Plot the misjudged share and the loss of strength over a grid.

    \b
    Example:
      tangled sweep prism --vary rate=0,0.25,0.5 --vary where=uniform,boundary --out runs/rates
      tangled sweep prism --vary sweeps=4,16,64,256 --out runs/sweeps
    """

    function = "sweep"
    vary: Annotated[
        list[str],
        Option(
            metavar="NAME=A,B,...",
            help="An axis: board, epsilon, anneal_ns, rollouts, truth, approx, a parameter of the "
            "approximation such as sweeps, or one of the truth such as truth.reads. Repeat it for "
            "a grid; the first is plotted.",
        ),
    ]
    out: o.Out
    truth: o.Truth = "schrodinger"
    approx: Annotated[
        str | None,
        Option(metavar="ADJ", help="[default: sa; or the truth, corrupted, if rate varies]"),
    ] = None
    agent: Annotated[
        str,
        Option(
            metavar="KIND", help="MCTS[100], AZ[100], Greedy[4] or Perfect: it gets each reward."
        ),
    ] = "MCTS[100]"
    games: Annotated[int, Option(metavar="N", help=o.GAMES)] = 4000
    sample: o.Sample = None
    preset: o.Preset = "default"
    seeds: o.Seeds = None

    def arguments(self) -> Record:
        """Changes to BOARD hold for every board of an axis."""
        axes = {each.partition("=")[0].strip().lower().replace("-", "_") for each in self.vary}
        axes |= {"format", "header"}  # they describe BOARD's own file
        changes = {key: x for key, x in self.overrides.items() if x is not None and key not in axes}
        more = [f"{key}=({value})" for key, value in changes.items() if "board" in axes]
        return super().arguments() | {"vary": [*self.vary, *more]}

    def show(self, data: Record) -> None:
        def spanned(row: Record, key: str, form: str) -> str:
            if row[f"{key}_low"] is None:
                return f"{row[key]:{form}} (no interval)"
            return f"{row[key]:{form}} ({row[f'{key}_low']:{form}} to {row[f'{key}_high']:{form}})"

        referee, points = data["referee"], data["points"]
        if len({row["referee"] for row in points}) > 1:
            referee = referee | {"name": "each point's truth"}
        print(f"Referee: {described(referee)}\n")
        rows = [
            [
                *(str(row[axis]) for axis in data["axes"]),
                spanned(row, "share", ".1%") if row["sampled"] else f"{row['share']:.1%}",
                f"{row['estimated_loss']:.1%}",
                spanned(row, "loss", "z.1%") + " repeats" * row["repeats"],
                in_words(row["head_to_head"]),
                spanned(row, "vs_random", "+.3f"),
                duration_of_state(row["seconds_per_state"]),
            ]
            for row in data["points"]
        ]
        columns = [
            "misjudged",
            "paper's estimate",
            "win rate lost",
            "Elo, head to head",
            "result against Random",
            "a state",
        ]
        if noisy := any(row["noise_share"] is not None for row in points):
            columns += ["self-disagreement", "noise floor"]
            for cells, row in zip(rows, points, strict=True):
                cells += [f"{row[key] or 0:z.1%}" for key in ("noise_share", "noise_loss")]
        print_table([*data["axes"], *columns], rows, left=len(data["axes"]))
        if noisy:
            print(
                "\nTwo draws of the truth disagree on that share of the games. The noise floor is\n"
                "the loss that this alone would add, if the true agent's own draw refereed."
            )
        show_warnings(data)
        print(f"\nIntervals are 95%. The plot is in {self.out / 'sweep.png'}")


class Spectrum(o.OnBoard, Study):
    """Show why a state is misjudged: levels, ground states, weights and entanglement.

    \b
    Example:
      tangled spectrum barbell 3223232 --out barbell.png
    """

    function = "spectrum"
    state: Annotated[str, Argument(metavar="STATE", help=o.STATE)]
    out: Annotated[
        Path | None, Option(metavar="F", help="Draw it all, as F.png, .svg or .pdf.")
    ] = None
    cut: Annotated[
        str | None,
        Option(metavar="V,V,...", help="One side, for the entropy.  [default: red's half]"),
    ] = None
    levels: Annotated[int, Option(metavar="N", help="How many energy levels to give.")] = 12
    truth: Annotated[str, Option(metavar="ADJ", help="schrodinger, with any parameters.")] = (
        "schrodinger"
    )
    approx: Annotated[str, Option(metavar="ADJ", help="sa, with any parameters.")] = "sa"

    def arguments(self) -> Record:
        from tangled.store.files import picture_path

        arguments = super().arguments()
        if path := arguments.pop("out"):
            self.out = picture_path(path)
        return arguments

    def finish(self, result: Any) -> Record:
        if self.out:
            result.draw(self.out)
        return result.to_json()

    def show(self, data: Record) -> None:
        _show_spectrum(data)
        print(f"The picture is in {self.out}" if self.out else "Add --out F.png for the picture.")


def _show_spectrum(data: Record) -> None:
    verdicts, anneal = data["verdicts"], data["anneal"]
    rows = [
        [described(row), signed(row["score"], 4), row["winner"], f"{row['ground_weight']:.4f}"]
        for row in verdicts.values()
    ]
    print_table(["method", "score", "winner", "in ground states"], rows)
    print(
        f"\n{data['state']} is {'' if data['frustrated'] else 'not '}frustrated, and has "
        f"{data['degeneracy']:,} ground states. Their weights:"
    )
    listed = sorted(data["ground_states"], key=lambda row: -round(row["quantum"], 4))
    rows = [
        [row["spins"], signed(row["score"], 0), row["neighbors"]]
        + [f"{row[role]:.4f}" for role in verdicts]
        for row in listed[:_LISTED_GROUND_STATES]
    ]
    if labels := data["board"].get("labels"):
        print(f"The spins are in this order: {', '.join(labels)}")
    print_table(["spins", "score", "one flip away", *(v["name"] for v in verdicts.values())], rows)
    if len(rows) < data["degeneracy"]:
        print(f"and {data['degeneracy'] - len(rows):,} more")
    print(
        f"\nEntanglement between {{{', '.join(map(str, data['cut']))}}} and the rest: "
        f"{anneal['entropy'][-1]:.3f} bits at the end, and {max(anneal['entropy']):.3f} at most."
    )
    if anneal["energies"] is None:
        print("This board has too many spins for its energy levels to be computed.")


class Calibrate(o.BoardOverrides, o.OnCluster, Study):
    """Fit the flaws of `noisy` to measured scores.

    \b
    Example:
      tangled calibrate examples/hardware-scores.csv --out runs/calibration
      tangled calibrate barbell my-scores.csv --flaws coupling_sd
    """

    function = "calibrate"
    board: Annotated[
        str, Argument(metavar="[BOARD]", help="Leave it out if the file has a column named board.")
    ]
    file: Annotated[
        Path | None, Argument(metavar="FILE", help="Columns: state,score and perhaps error.")
    ] = None
    flaws: Annotated[
        str, Option(metavar="NAME,...", help="Those to fit. The others are absent.")
    ] = "coupling_sd,field_sd,energy_scale"
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the plot and the results here.")
    ] = None
    draws: Annotated[
        int | None,
        Option(metavar="N", help="Of the errors, for each state.  [default: 64 to 512, by cost]"),
    ] = None
    seed: o.Seed = 0

    def arguments(self) -> Record:
        if self.file is None and any(each is not None for each in self.overrides.values()):
            raise TangledError("these options change one board: name it before the file")
        return super().arguments() | ({"board": self.load(self.board)} if self.file else {})

    def show(self, data: Record) -> None:
        print(
            f"Fitted to {len(data['points']):,} scores of {data['classes']:,} distinct problems.\n"
        )
        rows = [
            [name, f"{row['value']:.3g}", f"{row['low']:.3g} to {row['high']:.3g}"]
            for name, row in data["parameters"].items()
        ]
        print_table(["flaw", "best fit", "95% interval"], rows)
        print()
        rows = [[name, f"{data['rms'][key]:.3f}"] for key, name in _PREDICTIONS.items()]
        print_table(["prediction", "rms error in score"], rows)
        show_warnings(data)
        print(f"\nThe adjudicator to use is {data['spec']}")
        plot = self.out and self.out / "calibration.png"
        print(f"The plot is in {plot}" if plot else "Add --out DIR for the plot.")


class Reproduce(o.OnCluster, Study):
    """Redo the paper's Tables 1 to 6 and Figures 3 to 12, beside its numbers.

    The referee is an exact simulation, where the paper's is D-Wave hardware. It takes a few
    hours on two cores, and writes DIR/report.html.

    \b
    Example:
      tangled reproduce --quick
    """

    function = "reproduce"
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Name it again to go on.  [default: runs/paper[-quick]]"),
    ] = None
    quick: Annotated[bool, Option("--quick", help="Minutes, with less play and training.")] = False
    games: Annotated[
        int | None, Option(metavar="N", help=f"{o.GAMES}  [default: 9984, or 500 if quick]")
    ] = None
    iterations: Annotated[
        int | None, Option(metavar="N", help="For each network.  [default: 50, or 5 if quick]")
    ] = None
    preset: o.Preset = "plain"
    c60: Annotated[
        str | None,
        Option(metavar="ADJ", help="Add Table 7, with this truth: learned or dwave."),
    ] = None
    seed: o.Seed = 0
    seeds: o.Seeds = None
    device: o.Device = "cpu"

    def arguments(self) -> Record:
        usual = Path("runs", "paper-quick" if self.quick else "paper")
        return super().arguments() | {"out": self.out or usual}

    def show(self, data: Record) -> None:
        print(f"Our referee: {described(data['referee'])}. The paper's: D-Wave hardware.")
        for row in data["tournaments"][3:]:
            print(f"Our referee on {row['board']}: {described(row['referee'])}.")
        print()
        rows = [
            [f"Table {row['table']}", row["board"]]
            + [row[key]["misjudged"] for key in ("paper", "sa", "ground")]
            for row in data["corruption"]
        ]
        print_table(["misjudged", "board", "paper", "sa", "ground"], rows, left=2)
        rows = [
            [
                row["board"],
                gap["player"],
                gap["opponent"],
                str(gap["paper_elo"]),
                in_words(gap["tournament"]),
                in_words(gap["head_to_head"]),
            ]
            for row in data["tournaments"]
            for gap in row["gaps"]
        ]
        print()
        columns = ["paper's tournament Elo", "ours", "ours, head to head"]
        print_table(["board", "agent", "above", *columns], rows, left=3)
        show_warnings(data)
        print(f"\nTables 4 to 6: {data['games']:,} games a pair, {data['iterations']} iterations.")
        print(f"Every table and figure, and where we differ: {data['report']}")
