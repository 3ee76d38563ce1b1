"""The commands that a person plays with: in the terminal, and in a browser."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import tangled
from tangled.cli import options as o
from tangled.cli.output import deliver
from tangled.core.errors import TangledError
from tangled.core.extras import require_extra
from tangled.core.paths import user_path

if TYPE_CHECKING:
    from tangled.studies.saved_games import SavedGame


def play(
    board: Annotated[
        str | None, Argument(metavar="[BOARD]", help="A name or a file.  [default: barbell]")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="AGENT", help=f"friend, {o.AGENTS}  [default: a strong, quick one]"),
    ] = None,
    seat: Annotated[
        str | None, Option(metavar="COLOR", help="Yours: red, who moves first, or blue.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the game here. Name it again to go on.")
    ] = None,
    referee: Annotated[
        str | None,
        Option(metavar="ADJ", help="[default: schrodinger, or surrogate on a large board]"),
    ] = None,
    rules: Annotated[
        str | None, Option(metavar="NAME", help="fixed (the paper's) or claim (the blog's).")
    ] = None,
    red: o.Red = None,
    blue: o.Blue = None,
    epsilon: o.Epsilon = None,
    anneal_ns: o.AnnealNs = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="The opponent's luck.  [default: new each game]")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Play in the terminal, with hints and undo.

    \b
    Example:
      tangled play prism --against "AZ[100,SE]" --save game.json
    """
    import secrets

    from tangled.cli.dialogue import Dialogue
    from tangled.studies.rooms import Room
    from tangled.studies.saved_games import FRIEND, SavedGame

    save = save and user_path(save)
    stored = SavedGame.load(save) if save and save.exists() else None
    source = board or (stored.board if stored else "barbell")
    loaded = o.board_from(source, red, blue, epsilon, anneal_ns, as_json)
    room = Room(loaded, rules or (stored.rules if stored else "fixed"))
    seat = seat and seat.strip().lower()
    if stored:
        _require_same_game(stored, save, board=loaded, rules=room.game.rules, seat=seat, seed=seed)
    luck = secrets.randbelow(2**32) if seed is None else seed
    saved = stored or SavedGame(loaded, room.game.rules, room.opponents[0], seat or "red", luck)
    listed = {name.lower(): name for name in (FRIEND, *room.opponents)}
    if against is not None:
        saved.opponent = listed.get(re.sub(r"\s", "", against).lower(), against)
    elif saved.opponent not in listed.values() and not saved.has_plain_opponent:
        raise TangledError(
            f"{save} is a game against {saved.opponent}, which a stored name never loads: name "
            "the opponent with --against"
        )
    judge = None if referee is None else tangled.make_adjudicator(loaded, referee)
    if judge:
        judge.check()
    agent = None
    if saved.opponent in room.opponents:
        agent = room.agent(saved.opponent)
    elif saved.opponent != FRIEND:
        agent = tangled.make_agent(loaded, saved.opponent, rules=saved.rules)
    dialogue = Dialogue(room, saved, agent, judge, save)
    if as_json:
        deliver(dialogue.run, print, as_json)
    else:
        dialogue.run()


def _require_same_game(stored: "SavedGame", path: Path | None, **given: object) -> None:
    for name, value in given.items():
        if value not in (None, getattr(stored, name)):
            raise TangledError(
                f"{path} holds a game that differs in its {name}: leave that out to go on, or "
                "save to another file"
            )


def serve(
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    runs: Annotated[
        Path | None,
        Option(metavar="DIR", help="Show the reports and games in this folder.  [default: runs]"),
    ] = None,
    browser: Annotated[bool, Option("--open", help="Open it in the browser.")] = False,
) -> None:
    """Play in a browser, on this machine alone (127.0.0.1).

    \b
    Example:
      tangled serve --open
    """
    require_extra("web", "fastapi", "uvicorn")
    folder = user_path(runs or "runs")
    if runs is not None and not folder.is_dir():
        raise TangledError(f"{runs} is no folder: name one that holds runs")
    from tangled.web.server import run_server

    run_server(port, folder, browser)
