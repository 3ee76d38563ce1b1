"""A user's own game, under as many rewards as a study needs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tangled.agents.board_context import BoardContext
from tangled.agents.context import Context
from tangled.agents.stored_networks import StoredNetwork
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.workers import Compute
from tangled.game.conformance import built, check_game
from tangled.game.own_game import OwnReward, Rewarded, TwoPlayerGame, beside, is_own_game
from tangled.io import spec


def context_for(source: Any, rules: str, compute: Compute, module: Any = None) -> Context:
    """For a board, or for a user's own game."""
    if not is_own_game(source):
        return BoardContext(source, rules, compute, module=module)
    if rules != "fixed":
        raise TangledError(f"{spec.user_name(source)} has its own rules: leave out {rules!r}")
    return OwnGameContext(source, compute, module)


class OwnGameContext(Context):
    """A reward is a function, `module:function`, or the name of one in the game's own module."""

    unrewarded: TwoPlayerGame

    def __init__(self, source: Any, compute: Compute, module: Any = None) -> None:
        super().__init__(compute, module)
        self.unrewarded, self.name = built(source), spec.user_name(source)
        if not isinstance(self.unrewarded, TwoPlayerGame):
            raise TangledError(f"{self.name} is no game for two: subclass tangled.TwoPlayerGame")
        check_game(self.unrewarded, self.name)
        self._code = spec.code_identity(source)
        self._games: dict[str, Rewarded] = {}

    @property
    def identity(self) -> Record:
        return {"game": self._code}

    def about(self) -> Record:
        return {"game": self.name}

    def stream(self, name: str, agent: Record) -> str:
        return name

    def reward(self, source: Any) -> OwnReward:
        if isinstance(source, str) and not spec.names_user_object(source):
            if (found := beside(self.unrewarded, source)) is None:
                raise TangledError(
                    f"{self.name} has no reward {source!r}: name a function of its module, or "
                    "write module:function"
                )
            source = found
        if not isinstance(source, OwnReward):
            source = OwnReward(self.unrewarded, self._code, source)
        return self.game(source).judge

    def stored_reward(self, network: StoredNetwork) -> OwnReward:
        name = _last_name(network.record["task"]["reward"])
        if beside(self.unrewarded, name) is None:
            raise TangledError(
                f"the network in {network.folder} was trained on a reward of another module, which "
                f"a stored name never imports: name it, as in AZ[10,{network.folder},module:{name}]"
            )
        return self.reward(name)

    def require_fit(self, network: StoredNetwork) -> None:
        from tangled.learn.networks import Architecture

        task, shape = network.record["task"], network.record["architecture"]
        if "game" not in task or _last_name(task["game"]) != _last_name(self._code):
            raise TangledError(
                f"the network in {network.folder} plays another game than {self.name}"
            )
        if Architecture.fitting(self.unrewarded, network.model).to_json() != shape:
            raise TangledError(
                f"{self.name} has other actions or features than when the network in "
                f"{network.folder} was trained: train a new one"
            )

    def game(self, reward: OwnReward) -> Rewarded:
        return self._games.setdefault(digest(reward.identity), Rewarded(self.unrewarded, reward))

    def winners(
        self, reward: OwnReward, finals: np.ndarray, home: Path | None = None
    ) -> np.ndarray:
        return reward.winners(finals)

    def game_rows(self, actions: np.ndarray, finals: np.ndarray) -> Iterator[Record]:
        for moves, state in zip(actions, finals.reshape(len(finals), -1), strict=True):
            yield {"moves": _numbers(moves[moves >= 0]), "state": f"[{_numbers(state)}]"}


def _last_name(code: Record) -> str:
    """The same whether the code was given as an object or as `module:object`."""
    return str(code["code"]).rpartition(":")[2]


def _numbers(row: np.ndarray) -> str:
    return " ".join(map(str, row.tolist()))
