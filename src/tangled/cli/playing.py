"""The commands that a person plays with: in the terminal, and in a browser."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.command import Options, Spending
from tangled.core.errors import TangledError
from tangled.core.extras import require_extra
from tangled.io.paths import user_path

if TYPE_CHECKING:
    from tangled.play.saved_games import SavedGame


class Play(o.BoardOverrides, Spending):
    """Play in the terminal, with hints and undo.

    \b
    Example:
      tangled play prism --against "AZ[100,SE]" --save game.json
    """

    board: Annotated[
        str | None, Argument(metavar="[BOARD]", help="A name or a file.  [default: barbell]")
    ] = None
    against: Annotated[
        str | None,
        Option(metavar="AGENT", help=f"friend, {o.AGENTS}  [default: a strong, quick one]"),
    ] = None
    seat: Annotated[
        str | None, Option(metavar="COLOR", help="Yours: red, who moves first, or blue.")
    ] = None
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the game here. Name it again to go on.")
    ] = None
    referee: Annotated[
        str | None,
        Option(metavar="ADJ", help="[default: schrodinger, or tensor above 20 spins]"),
    ] = None
    rules: Annotated[str | None, Option(metavar="NAME", help=o.RULES)] = None
    seed: Annotated[
        int | None, Option(metavar="N", help="The opponent's luck.  [default: new each game]")
    ] = None

    def run(self) -> None:
        with self.within_budget():
            self._play()

    def _play(self) -> None:
        import secrets

        from tangled.cli.dialogue import Dialogue
        from tangled.play.saved_games import FRIEND, SavedGame
        from tangled.play.service import PlayService

        save = self.save and user_path(self.save)
        stored = SavedGame.load(save) if save and save.exists() else None
        source = self.board or (stored.board if stored else "barbell")
        loaded = self.load(source)
        service = PlayService(loaded, self.rules or (stored.rules if stored else "fixed"))
        seat = self.seat and self.seat.strip().lower()
        if stored:
            _require_same_game(
                stored, save, board=loaded, rules=service.game.rules, seat=seat, seed=self.seed
            )
        luck = secrets.randbelow(2**32) if self.seed is None else self.seed
        saved = stored or SavedGame(
            loaded, service.game.rules, service.opponents[0], seat or "red", luck
        )
        listed = {name.lower(): name for name in (FRIEND, *service.opponents)}
        if self.against is not None:
            saved.opponent = listed.get(re.sub(r"\s", "", self.against).lower(), self.against)
        elif saved.opponent not in listed.values() and not saved.has_plain_opponent:
            raise TangledError(
                f"{save} is a game against {saved.opponent}, which a stored name never loads: name "
                "the opponent with --against"
            )
        judge = None if self.referee is None else tangled.make_adjudicator(loaded, self.referee)
        if judge:
            judge.check()
        agent = None
        if saved.opponent in service.opponents:
            agent = service.agent(saved.opponent)
        elif saved.opponent != FRIEND:
            agent = tangled.make_agent(loaded, saved.opponent, rules=saved.rules)
        dialogue = Dialogue(service, saved, agent, judge, save)
        if self.as_json:
            self.deliver(dialogue.run, print)
        else:
            dialogue.run()


def _require_same_game(stored: "SavedGame", path: Path | None, **given: object) -> None:
    for name, value in given.items():
        if value not in (None, getattr(stored, name)):
            raise TangledError(
                f"{path} holds a game that differs in its {name}: leave that out to go on, or "
                "save to another file"
            )


class Serve(Options):
    """Play in a browser, on this machine alone (127.0.0.1).

    \b
    Example:
      tangled serve --open
    """

    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000
    runs: Annotated[
        Path | None,
        Option(metavar="DIR", help="Show the reports and games in this folder.  [default: runs]"),
    ] = None
    browser: Annotated[bool, Option("--open", help="Open it in the browser.")] = False

    def run(self) -> None:
        require_extra("web", "fastapi", "uvicorn")
        folder = user_path(self.runs or "runs")
        if self.runs is not None and not folder.is_dir():
            raise TangledError(f"{self.runs} is no folder: name one that holds runs")
        from tangled.web.server import run_server

        run_server(self.port, folder, self.browser)
