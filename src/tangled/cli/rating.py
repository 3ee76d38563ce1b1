"""Commands that rate agents."""

import re
import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli import output
from tangled.cli.command import Command, Study
from tangled.cli.output import described, print_table
from tangled.core.elo import in_words
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.io.spec import split_outside_brackets

_ONLY_ON_BOARDS = (
    *("referee", "referee_draws", "sample", "preset", "network"),
    *("minutes", "adjudications", "rules", "draw_reward"),
)


class Experiment(o.OnGame, o.WithReferee, o.TrainingWithLimits, o.OnCluster, Study):
    """Measure how much weaker an approximate reward makes agents.

    Compares two adjudicators, trains networks on each, plays a tournament that the truth
    referees, and writes DIR/report.html.

    \b
    Example:
      tangled experiment prism --out runs/prism
      tangled experiment examples.my_game:Arrows --out runs/arrows
    """

    out: o.Out
    more_agents: Annotated[list[str] | None, Argument(hidden=True, metavar="AGENT")] = None
    truth: Annotated[
        str | None,
        Option(
            metavar="ADJ", help="Taken to be right.  [default: schrodinger, or your game's truth]"
        ),
    ] = None
    approx: Annotated[
        str | None,
        Option(metavar="ADJ", help="The approximation.  [default: sa, or your game's approx]"),
    ] = None
    agents: Annotated[
        list[str] | None,
        Option(
            metavar="AGENT...",
            help="Those who play, in place of the usual ones. AZ[100,SE] is this run's network.",
        ),
    ] = None
    games: Annotated[
        int | None, Option(metavar="N", help=f"{o.GAMES}  [default: 4000, or 400 without tables]")
    ] = None
    sample: o.Sample = None
    preset: o.Preset = "default"
    seeds: o.Seeds = None

    @property
    def function(self) -> str:  # type: ignore[override]
        return "game_experiment" if self.is_own_game else "experiment"

    def arguments(self) -> Record:
        arguments = super().arguments()
        more = arguments.pop("more_agents") or []
        if more and not self.agents:
            raise TangledError(f"unexpected argument {more[0]!r}: put --agents before agents")
        listed = ",".join([*(self.agents or []), *more])
        names = split_outside_brackets(re.sub(r"[\s;]+(?![^\[]*\])(?!\[)", ",", listed))
        arguments["agents"] = [name for name in names if name] if self.agents else None
        usual = ("truth", "approx") if self.is_own_game else ("schrodinger", "sa")
        for role, name in zip(("truth", "approx"), usual, strict=True):
            arguments[role] = name if arguments[role] is None else arguments[role]
        if not self.is_own_game:
            return arguments
        self.refuse_for_own_game(_ONLY_ON_BOARDS)
        arguments["game"] = arguments.pop("board")
        return {name: value for name, value in arguments.items() if name not in _ONLY_ON_BOARDS}

    def finish(self, result: Any) -> Record:
        return result.to_json() | {"report": str(result.report)}

    def show(self, data: Record) -> None:
        if "confusion" in data:
            output.show_comparison(data)
            print()
        print(f"Referee: {described(data['referee'])}\n")
        output.show_ratings(data)
        if data["gaps"]:
            rows = [
                [
                    *(gap["player"], gap["opponent"], in_words(gap["head_to_head"])),
                    "{wins}-{losses}-{draws}".format_map(gap),
                    f"{gap['misjudged_share']:.1%}",
                    in_words(gap["tournament"]),
                ]
                for gap in data["gaps"]
            ]
            print()
            columns = ["Elo, head to head", "won-lost-drawn", "misjudged", "Elo, in the tournament"]
            print_table(["agent", "above", *columns], rows, left=2)
        if data["twins"]:
            widest = max(data["twins"], key=lambda twin: abs(twin["head_to_head"]["lead"]))
            print(
                f"Intervals are 95%, and cover the spread between {len(data['seeds'])} seeds.\n"
                f"Head to head, two seeds of one agent differ by at most "
                f"{in_words(widest['head_to_head'])} Elo, for {widest['agent']}."
            )
        if floor := data["noise_floor"]:
            added = ", ".join(f"{gap['noise_elo']:+.1f} to {gap['kind']}" for gap in data["gaps"])
            print(f"Noise floor: the truth disagrees with itself in {floor['share']:.1%} of games.")
            if added:
                print(f"Under the agents' own draw, that would add, in tournament Elo: {added}.")
        if data.get("estimated_gap") is not None:
            print(
                f"The paper's estimate from the misjudged states: {data['estimated_gap']:.1f} Elo"
            )
        print(f"\n{textwrap.fill(data['finding'], 100)}\n\nReport: {data['report']}")


class Tournament(o.OnGame, o.WithAgents, o.OnCluster, Study):
    """Play a round robin, and rate the agents.

    \b
    Example:
      tangled tournament prism Random "MCTS[100,SE]" "MCTS[100,SA]" --games 2000
    """

    function = "tournament"
    agents: Annotated[list[str], Argument(metavar="AGENT...", help=o.AGENTS)]
    games: Annotated[int, Option(metavar="N", help=o.GAMES)] = 1000
    referee: Annotated[
        str | None,
        Option(
            metavar="ADJ", help="Decides the games.  [default: schrodinger, or your game's truth]"
        ),
    ] = None
    referee_draws: o.RefereeDraws = None
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the results and every game here.")
    ] = None
    anchor: o.Anchor = None

    def show(self, data: Record) -> None:
        print(f"Referee: {described(data['referee'])}\n")
        columns = ["player", "opponent", "wins", "losses", "draws", "distinct_games"]
        print_table(columns, [[match[key] for key in columns] for match in data["matches"]], left=2)
        print()
        output.show_ratings(data)
        if self.out:
            print(f"Every game is in {self.out / 'games.csv'}")


class Elo(Command):
    """Rate players from match results.

    \b
    Example:
      tangled elo runs/prism/matches.csv --anchor Random --gap 10
    """

    file: Annotated[
        Path, Argument(metavar="FILE.csv", help="Columns: player,opponent,wins,losses,draws.")
    ]
    anchor: o.Anchor = None
    method: Annotated[
        str, Option(metavar="NAME", help="mle (Bradley-Terry) or paper (Appendix A).")
    ] = "mle"
    gap: Annotated[
        float | None, Option(metavar="ELO", help="Estimate the games a pair that resolve this gap.")
    ] = None
    seed: o.Seed = 0

    def compute(self) -> Record:
        ratings = tangled.elo(self.file, anchor=self.anchor, method=self.method, seed=self.seed)
        if self.gap is None:
            return ratings.to_json()
        needed = tangled.games_needed(
            self.gap, len(ratings.players), draws=ratings.draw_share, method=self.method
        )
        return ratings.to_json() | {"games_needed": needed}

    def show(self, data: Record) -> None:
        output.show_ratings(data)
        if self.gap is not None:
            print(
                f"For an interval of half of {self.gap:g} Elo each way, this method needs "
                f"{data['games_needed']:,} games a pair."
            )
