"""Commands that rate agents."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli import output
from tangled.cli.output import deliver, described, print_table
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.spec import split_outside_brackets


def experiment(
    board: o.BoardName,
    out: o.Out,
    more_agents: Annotated[list[str] | None, Argument(hidden=True, metavar="AGENT")] = None,
    truth: o.Truth = "schrodinger",
    approx: o.Approx = "sa",
    agents: Annotated[
        list[str] | None,
        Option(metavar="AGENT...", help="Not the usual nine. AZ[100,SE] is this run's network."),
    ] = None,
    games: Annotated[
        int | None, Option(metavar="N", help=f"{o.GAMES}  [default: 4000, or 1000 without tables]")
    ] = None,
    sample: o.Sample = None,
    preset: o.Preset = "default",
    iterations: o.Iterations = None,
    minutes: o.Minutes = None,
    adjudications: o.Adjudications = None,
    rules: o.Rules = "fixed",
    draw_reward: o.DrawReward = 0.0,
    red: o.Red = None,
    blue: o.Blue = None,
    epsilon: o.Epsilon = None,
    anneal_ns: o.AnnealNs = None,
    seed: o.Seed = 0,
    seeds: Annotated[
        int, Option(metavar="N", help="Networks a reward. Intervals then cover training's luck.")
    ] = 1,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    device: o.Device = "cpu",
    as_json: o.Json = False,
) -> None:
    """Measure how much weaker an approximate reward makes agents.

    Compares two adjudicators, trains a network on each, plays a tournament that the truth
    referees, and writes DIR/report.html.

    \b
    Example:
      tangled experiment prism --out runs/prism
    """
    if more_agents and not agents:
        raise TangledError(f"unexpected argument {more_agents[0]!r}: put --agents before agents")
    loaded = o.board_from(board, red, blue, epsilon, anneal_ns, as_json)
    listed = ",".join([*(agents or []), *(more_agents or [])])
    names = split_outside_brackets(re.sub(r"[\s;]+(?![^\[]*\])(?!\[)", ",", listed))

    def compute() -> Record:
        result = tangled.experiment(
            loaded,
            out,
            truth=truth,
            approx=approx,
            agents=[name for name in names if name] if agents else None,
            games=games,
            sample=sample,
            preset=preset,
            iterations=iterations,
            minutes=minutes,
            adjudications=adjudications,
            rules=rules,
            draw_reward=draw_reward,
            seed=seed,
            seeds=seeds,
            workers=o.cores(workers, scheduler),
            device=device,
        )
        return result.to_json() | {"report": str(result.report)}

    deliver(compute, _show_experiment, as_json)


def _show_experiment(data: Record) -> None:
    output.show_comparison(data)
    print(f"Of the states that games reached, it misjudges {data['reached']['share']:.2%}\n")
    output.show_ratings(data)
    if data["gaps"]:
        rows = [
            [
                g["player"],
                g["opponent"],
                *output.interval_cells(g),
                f"{g['implied_corruption']:.1%}",
            ]
            for g in data["gaps"]
        ]
        print()
        print_table(
            ["agent", "above", "Elo gap", "95% interval", "implied corruption"], rows, left=2
        )
    if data["twins"]:
        widest = max(data["twins"], key=lambda twin: abs(twin["elo"]))
        print(
            f"Intervals cover the spread between {len(data['seeds'])} seeds. Twins trained on one "
            f"reward differ by at most {abs(widest['elo']):.1f} Elo ({widest['agent']})."
        )
    if data["estimated_gap"] is not None:
        print(f"The paper's estimate from the corruption rate: {data['estimated_gap']:.1f} Elo")
    print(f"\nReport: {data['report']}")


def tournament(
    board: o.BoardName,
    agents: Annotated[list[str], Argument(metavar="AGENT...", help=o.AGENTS)],
    games: Annotated[int, Option(metavar="N", help=o.GAMES)] = 1000,
    referee: o.Referee = "schrodinger",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the results and every game here.")
    ] = None,
    anchor: o.Anchor = None,
    rules: o.Rules = "fixed",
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
    """Play a round robin, and rate the agents.

    \b
    Example:
      tangled tournament prism Random "MCTS[100,SE]" "MCTS[100,SA]" --games 2000
    """
    loaded = o.board_from(board, red, blue, epsilon, anneal_ns, as_json)

    def compute() -> Record:
        return tangled.tournament(
            loaded,
            agents,
            games=games,
            referee=referee,
            rules=rules,
            anchor=anchor,
            out=out,
            seed=seed,
            workers=o.cores(workers, scheduler),
            device=device,
        ).to_json()

    def show(data: Record) -> None:
        print(f"Referee: {described(data['referee'])}\n")
        columns = ["player", "opponent", "wins", "losses", "draws", "distinct_games"]
        print_table(columns, [[match[key] for key in columns] for match in data["matches"]], left=2)
        print()
        output.show_ratings(data)
        if out:
            print(f"Every game is in {out / 'games.csv'}")

    deliver(compute, show, as_json)


def elo(
    file: Annotated[
        Path, Argument(metavar="FILE.csv", help="Columns: player,opponent,wins,losses,draws.")
    ],
    anchor: o.Anchor = None,
    method: Annotated[
        str, Option(metavar="NAME", help="mle (Bradley-Terry) or paper (Appendix A).")
    ] = "mle",
    gap: Annotated[
        float | None, Option(metavar="ELO", help="Estimate the games a pair that resolve this gap.")
    ] = None,
    seed: o.Seed = 0,
    as_json: o.Json = False,
) -> None:
    """Rate players from match results.

    \b
    Example:
      tangled elo runs/prism/matches.csv --anchor Random --gap 10
    """

    def compute() -> Record:
        ratings = tangled.elo(file, anchor=anchor, method=method, seed=seed)
        if gap is None:
            return ratings.to_json()
        return ratings.to_json() | {"games_needed": tangled.games_needed(gap, len(ratings.players))}

    def show(data: Record) -> None:
        output.show_ratings(data)
        if gap is not None:
            print(
                f"By Appendix A, a gap of {gap:g} Elo needs {data['games_needed']:,} games a pair."
            )

    deliver(compute, show, as_json)
