"""Stored networks, a user's and those that ship with the package, and what each one fits."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from tangled.core.errors import TangledError
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.storage import LATEST_EDITION, Arrays, differences, load_arrays
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import is_built_in, restore_adjudicator
from tangled.game.board import Board
from tangled.learn.presets import preset_for_network
from tangled.learn.settings import ANY_BOARD, NETWORK, USERS, Settings
from tangled.studies.context import BoardContext

SHIPPED = Path(__file__).parent / "data"


@dataclass(frozen=True)
class StoredNetwork:
    """The contents of a network's file, in the current version of its format."""

    folder: Path
    record: Record = field(repr=False)
    weights: Arrays = field(repr=False)

    @classmethod
    def load(cls, folder: Path) -> "StoredNetwork":
        record, weights = load_arrays(folder / NETWORK, "network")
        if record["version"] == 1:  # those that had targets from values played with opening noise
            record["play_noise_min_legal"] = 2 / 3 if record["settings"].get("sharpness") else 0.0
        return cls(folder, {"play_noise_power": 1.0, "play_endgame": False} | record, weights)

    @property
    def kind(self) -> str:
        return str(self.record["architecture"]["kind"])

    @property
    def preset(self) -> str:
        return "default" if self.kind == USERS else preset_for_network(self.kind)

    def require_shape(self, settings: Settings) -> None:
        shape = self.record["architecture"]
        model = settings.model
        if (self.kind, shape["width"], shape["blocks"]) != (
            model.network,
            model.width,
            model.blocks,
        ):
            raise TangledError(
                f"the network in {self.folder} is not of this preset's kind and size: use the "
                f"preset that it was trained with, such as --preset {self.preset}"
            )

    def require_fit(self, context: BoardContext) -> None:
        task = self.record["task"]
        if self.kind not in ANY_BOARD and (changed := _other_shape(task, context)):
            raise TangledError(
                f"the network in {self.folder} was trained on another board (it differs in "
                f"{changed[0]}): train one for this board, or one for any with --preset invariant"
            )
        if task["rules"] != context.rules:
            raise TangledError(
                f"the network in {self.folder} plays other rules: add --rules {task['rules']}"
            )

    def reward(self, context: BoardContext) -> Adjudicator:
        """The one that it was trained on. On a new board, that method with the board's settings."""
        first = self.record["task"]
        tasks = [t for t in (first, *first.get("others", [])) if not _other_shape(t, context)]
        if tasks:
            exact = [task for task in tasks if not differences(task, context.identity)]
            task = (exact or tasks)[0]
            board = Board(name=context.board.name, **task["board"])
            board = replace(board, red=context.board.red, blue=context.board.blue)
            restored = restore_adjudicator(board, task["reward"])
        else:
            restored = restore_adjudicator(context.board, _on_board(first["reward"], context.board))
        if restored is None:
            raise TangledError(
                f"the network in {self.folder} was trained on a paid or a user's own adjudicator, "
                f"or on a file, which a stored name never loads: name the reward, as in "
                f"AZ[100,{self.folder},ADJ]"
            )
        return restored


def _other_shape(task: Record, context: BoardContext) -> list[str]:
    """Another draw boundary or anneal time is only another reward; the network still fits."""
    shape = ["vertices", "edges", *(["red", "blue"] if context.rules == "fixed" else [])]
    return differences(task["board"], {key: context.board.identity[key] for key in shape})


def _on_board(reward: Record, board: Board) -> Record:
    """A reward's identity with this board's anneal time, also in those that it wraps."""
    changes: Record = {"anneal_ns": board.anneal_ns} if "anneal_ns" in reward else {}
    inner = {key: _on_board(reward[key], board) for key in ("of", "truth") if key in reward}
    return reward | changes | inner


def find_shipped(
    context: BoardContext, reward: str, edition: int | None = None
) -> StoredNetwork | None:
    """The newest one for that reward, up to this `edition` or else the context's."""
    wanted = context.identity | {"reward": context.adjudicator(reward).identity}
    for number in range(min(edition or context.edition, LATEST_EDITION), 0, -1):
        for path in sorted(SHIPPED.glob(f"edition-{number}/*/{NETWORK}")):
            if not differences((found := StoredNetwork.load(path.parent)).record["task"], wanted):
                return found
    return None


def split_edition(name: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.*)@\s*([1-9][0-9]{0,3})\s*", name)
    return (match[1], int(match[2])) if match else (name, None)


def find_network(context: BoardContext, name: str) -> StoredNetwork:
    """The network in the folder `name`, or else the shipped one for that reward.

    A reward may name an edition, as in `SE@1`.
    """
    folder = user_path(name)
    if folder.name == NETWORK and folder.is_file():
        folder = folder.parent
    if (folder / NETWORK).is_file():
        return StoredNetwork.load(folder)
    command, then = f"run `tangled train {context.board.name}", "--out DIR`, then use AZ[100,DIR]"
    reward, edition = split_edition(name)
    if not is_built_in(reward):
        raise TangledError(f"there is no trained network in {folder}: {command} {then}")
    if found := find_shipped(context, reward, edition):
        return found
    raise TangledError(
        f"no trained network for {name} on this board is shipped (those are for SE and SA on "
        f"barbell, prism, moser and petersen, and surrogate and SA on c60, with every default): "
        f"{command} --with {reward} {then}"
    )
