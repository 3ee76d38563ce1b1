"""The command that trains a network."""

from typing import Annotated

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.output import deliver, described, print_table
from tangled.core.records import Record


def train(
    boards: Annotated[
        list[str], Argument(metavar="BOARD...", help="A name or a file. Several share one network.")
    ],
    out: o.Out,
    adjudicator: o.With = "schrodinger",
    iterations: o.Iterations = None,
    minutes: o.Minutes = None,
    adjudications: o.Adjudications = None,
    preset: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{o.PRESETS}.  [default: default; graph for several boards]"),
    ] = None,
    start: Annotated[
        str | None, Option(metavar="DIR", help="Begin with the weights of the network in DIR.")
    ] = None,
    games: Annotated[
        int | None, Option(metavar="N", help="Self-play games an iteration; 512 fill one worker.")
    ] = None,
    rules: o.Rules = "fixed",
    draw_reward: o.DrawReward = 0.0,
    red: o.Red = None,
    blue: o.Blue = None,
    epsilon: o.Epsilon = None,
    anneal_ns: o.AnnealNs = None,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    device: o.Device = "cpu",
    as_json: o.Json = False,
) -> None:
    """Train a network by self-play, for the agent AZ[100,DIR].

    \b
    Example:
      tangled train prism --out runs/prism-se --minutes 2
      tangled train diamond barbell prism --out runs/any --minutes 5
    """
    first, *others = (o.board_from(each, red, blue, epsilon, anneal_ns, as_json) for each in boards)

    def compute() -> Record:
        return tangled.train(
            first,
            out,
            adjudicator,
            other_boards=others,
            start=start,
            iterations=iterations,
            minutes=minutes,
            adjudications=adjudications,
            games=games,
            preset=preset,
            rules=rules,
            draw_reward=draw_reward,
            seed=seed,
            workers=o.cores(workers, scheduler),
            device=device,
        ).to_json()

    def show(data: Record) -> None:
        print(f"Reward: {described(data['adjudicator'])}")
        columns = ["iterations", "games", "adjudications"]
        row = [*(data[key] for key in columns), f"{data['minutes']:.1f}"]
        print_table([*columns, "minutes"], [row], left=0)
        print(f"Learning curves are in {out / 'curves.png'}. Play it as AZ[100,{out}].")

    deliver(compute, show, as_json)
