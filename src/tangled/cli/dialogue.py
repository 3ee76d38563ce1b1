"""A game in the terminal: what is shown, and what can be typed."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tangled.cli.output import described, print_table, signed
from tangled.core.errors import TangledError, file_fault
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.game.adjudicators.contract import TOO_CLOSE, Adjudicator
from tangled.game.notation import LETTERS, SEATS
from tangled.game.positions import describe_position, read_position
from tangled.io.paths import user_path
from tangled.play.saved_games import SavedGame
from tangled.play.service import PlayService

_HELP = (
    "Type a move such as E0G: edge 0 becomes Z (gray), G (green) or P (purple).{claims}\n"
    "Or type hint, undo, save FILE, help or quit."
)
_WORDS = {"GRAY": "Z", "GREY": "Z", "GREEN": "G", "PURPLE": "P"}
_RESULTS = {1: "wins", 0: "draws", -1: "loses"}
_EDGES_A_LINE, _MOST_ESTIMATES = 6, 8


@dataclass
class Dialogue:
    """One game, kept up to date in the file `path` if there is one."""

    service: PlayService
    saved: SavedGame
    agent: Agent | None  # None for a friend
    referee: Adjudicator | None
    path: Path | None

    @property
    def _state(self) -> np.ndarray:
        return read_position(self.service.game, self.saved.moves)

    def run(self) -> Record:
        saved, board = self.saved, self.service.board
        sides = f"You are {saved.seat}, against {saved.opponent}." if self.agent else "Two play."
        print(f"{board.name}, {saved.rules} rules. {sides}")
        self._help()
        while mover := (position := describe_position(self.service.game, self._state))["to_move"]:
            self._store()
            if self.agent and mover != saved.seat:
                saved.moves.append(self.service.move_of(self.agent, self._state, saved.seed))
                print(f"{saved.opponent} plays {saved.moves[-1]}.")
                continue
            self._show(position)
            if not self._ask(mover):
                print(f"Saved in {self.path}." if self.path else "The game was not saved.")
                return saved.to_json() | position | {"winner": None}
        self._store()
        self._show(position)
        for verdict in self.service.explain(self._state, self.referee):
            if self.referee is None and self.service.starts_with_estimate:
                print(_so_far(verdict["verdicts"][0]), flush=True)
        _show_verdict(verdict)
        return saved.to_json() | position | verdict

    def _help(self) -> None:
        print(_HELP.format(claims=" V2 claims vertex 2." * (self.saved.rules == "claim")))

    def _store(self) -> None:
        if self.path:
            self.saved.save(self.path)

    def _show(self, position: Record) -> None:
        names = self.service.board.labels
        cells = [
            f"E{edge} ({names[u]}-{names[v]}) {LETTERS[int(digit)]}".ljust(14)
            for edge, ((u, v), digit) in enumerate(
                zip(self.service.board.edges, position["state"], strict=True)
            )
        ]
        owners = {seat: position[f"{seat}_vertex"] for seat in SEATS}
        red, blue = ("no vertex" if at is None else names[at] for at in owners.values())
        print(f"\nRed owns {red}, blue owns {blue}.")
        for start in range(0, len(cells), _EDGES_A_LINE):
            print("  " + " ".join(cells[start : start + _EDGES_A_LINE]).rstrip())

    def _ask(self, mover: str) -> bool:
        """Until the position changes. False means that the person stops."""
        before = list(self.saved.moves)
        while self.saved.moves == before:
            try:
                word, _, rest = (line := input(f"{mover}> ").strip()).partition(" ")
            except EOFError:
                print()
                return False
            except UnicodeError:
                word = rest = line = "help"
            try:
                if word.lower() in ("quit", "q", "exit"):
                    return False
                self._obey(word.lower(), rest.strip(), line)
            except TangledError as error:
                print(f"Try again: {error}")
            except OSError as error:
                print(f"Try again: {file_fault(error)}")
        return True

    def _obey(self, word: str, rest: str, line: str) -> None:
        if word in ("", "help", "?"):
            self._help()
        elif word in ("hint", "h"):
            _show_advice(self.service.advise(self._state))
        elif word in ("undo", "u"):
            if len(self.saved.moves) < (back := 2 if self.agent else 1):
                raise TangledError("you have no move to take back")
            del self.saved.moves[-back:]
        elif word == "save":
            self._save_as(rest)
        else:
            move = re.sub("|".join(_WORDS), lambda match: _WORDS[match[0]], line.upper())
            move = re.sub(r"^(?=\d)", "E", re.sub(r"[\s,]", "", move))
            if not re.fullmatch(r"E\d+[A-Z]?|V\d+", move):
                raise TangledError(f"{line!r} is no move, such as E0G, and no command: type help")
            read_position(self.service.game, [*self.saved.moves, move])
            self.saved.moves.append(move)

    def _save_as(self, name: str) -> None:
        path = user_path(name.strip("\"'")) if name else self.path
        if path is None or (path.exists() and path != self.path):
            raise TangledError("name a new file, as in `save game.json`")
        self.saved.save(path)
        self.path = path
        print(f"Saved, and kept up to date. To go on later: tangled play --save {path}")


def _show_advice(advice: Record) -> None:
    print(f"Hint, from {advice['source']}: {' '.join(advice['best'])}")
    values = advice["values"]
    if advice["exact"]:
        for value, result in _RESULTS.items():
            if moves := [move for move in values if values[move] == value]:
                print(f"  {result}: {' '.join(moves)}")
    else:
        best = sorted(values, key=lambda move: -values[move])[:_MOST_ESTIMATES]
        print("  " + "  ".join(f"{move} {signed(values[move], 2)}" for move in best))


def _so_far(verdict: Record) -> str:
    score = signed(verdict["score"])
    if verdict["name"] == "learned":
        return f"\nA quick estimate of the score is {score}. The true verdict can take minutes."
    return f"The tensor network gives {score} ± {verdict['error']:.4f}."


def _show_verdict(found: Record) -> None:
    winner = found["winner"]
    undecided = {"draw": "It is a draw.", TOO_CLOSE: "It is too close to call."}
    print("\n" + undecided.get(winner, f"{winner.capitalize()} wins."))
    print(f"A score above {found['boundary']:g} is red's, and one below minus that is blue's.")
    rows = [[described(v), signed(v["score"]), v["winner"]] for v in found["verdicts"]]
    print_table(["judged by", "score", "winner"], rows)
