"""Importing this registers the OpenSpiel game `tangled(board=prism,adjudicator=SE,rules=fixed)`."""

from functools import lru_cache
from typing import Any

import numpy as np

from tangled.core.extras import require_extra

require_extra("envs", "pyspiel")

import pyspiel

from tangled.core.errors import TangledError, unknown
from tangled.game.adjudicators.specs import FREE_SIMULATORS
from tangled.game.board import Board
from tangled.game.env import Game
from tangled.game.formats.board_files import load_board
from tangled.game.positions import position_text

_DEFAULTS = {"board": "prism", "adjudicator": "schrodinger", "rules": "fixed"}
_TYPE = pyspiel.GameType(
    short_name="tangled",
    long_name="Tangled",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.DETERMINISTIC,
    information=pyspiel.GameType.Information.PERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=2,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_DEFAULTS,
)


@lru_cache(maxsize=8)
def _rules(board: Board, adjudicator: str, rules: str) -> Game:
    # OpenSpiel stores this name with a state, and a stored name never loads code or spends money.
    if adjudicator.lower() not in FREE_SIMULATORS:
        raise unknown("adjudicator for OpenSpiel", adjudicator, FREE_SIMULATORS)
    return Game(board, adjudicator, rules)


class _Game(pyspiel.Game):
    """The rules and the reward, by the names in OpenSpiel's parameters."""

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        chosen = _DEFAULTS | (params or {})
        self.rules = _rules(load_board(chosen["board"]), chosen["adjudicator"], chosen["rules"])
        info = pyspiel.GameInfo(
            num_distinct_actions=self.rules.actions,
            max_chance_outcomes=0,
            num_players=2,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=self.rules.horizon,
        )
        super().__init__(_TYPE, info, chosen)

    def __reduce__(self) -> tuple:
        return _Game, (self.get_parameters(),)

    def new_initial_state(self) -> "_State":
        return _State(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if params:
            raise TangledError(f"observations take no parameters: leave out {params}")
        return _Observer(self.rules, bool(iig_obs_type and iig_obs_type.perfect_recall))


class _State(pyspiel.State):
    """OpenSpiel copies a state's attributes at each clone, so it holds only its own numbers."""

    def __init__(self, game: _Game) -> None:
        super().__init__(game)
        self.numbers, self._result = game.rules.initial(1), None

    @property
    def _rules(self) -> Game:
        return self.get_game().rules

    def is_terminal(self) -> bool:
        return self._result is not None

    def current_player(self) -> int:
        if self.is_terminal():
            return pyspiel.PlayerId.TERMINAL
        return int(self._rules.player(self.numbers)[0])

    def _legal_actions(self, player: int) -> list[int]:
        return np.flatnonzero(self._rules.legal(self.numbers)[0]).tolist()

    def _apply_action(self, action: int) -> None:
        rules = self._rules
        if action not in self._legal_actions(0):
            raise TangledError(f"action {action} is not legal: choose one of legal_actions()")
        self.numbers = rules.step(self.numbers, np.array([action]))
        if rules.done(self.numbers)[0]:
            self._result = rules.reward(self.numbers).tolist()[0]

    def _action_to_string(self, player: int, action: int) -> str:
        return self._rules.move_names()[action]

    def returns(self) -> list[float]:
        return [float(self._result or 0), float(-(self._result or 0))]

    def __str__(self) -> str:
        return position_text(self._rules, self.numbers[0])


class _Observer:
    """Shows a state as numbers and as text."""

    def __init__(self, rules: Game, recalls: bool) -> None:
        self._rules, self._recalls = rules, recalls
        self.tensor = rules.observe(rules.initial(1)).flat()[0]
        self.dict = {"observation": self.tensor}

    def set_from(self, state: _State, player: int) -> None:
        self.tensor[:] = self._rules.observe(state.numbers).flat()[0]

    def string_from(self, state: _State, player: int) -> str:
        return state.history_str() if self._recalls else str(state)


pyspiel.register_game(_TYPE, _Game)
