"""Tangled as a PettingZoo environment, in which agents take turns."""

from typing import Any, ClassVar

import numpy as np

from tangled.core.extras import require_extra

require_extra("envs", "pettingzoo", "gymnasium")

from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from tangled.core.errors import unknown
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.env import Game
from tangled.game.formats.board_files import BoardLike
from tangled.game.notation import SEATS
from tangled.game.positions import position_text

__all__ = ["env"]


def env(
    board: BoardLike = "prism",
    adjudicator: AdjudicatorLike = "schrodinger",
    rules: str = "fixed",
    render_mode: str | None = None,
) -> AECEnv:
    """Make a PettingZoo environment, whose agents are `red` and `blue`. An illegal move loses.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        adjudicator: A spec such as `sa:sweeps=64`, your own function, or an adjudicator.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        render_mode: `ansi` for the position as text.

    Returns:
        An AEC environment.

    Example:
        >>> from tangled.interop import pettingzoo
        >>> pettingzoo.env("k3").possible_agents
        ['red', 'blue']
    """
    return wrappers.OrderEnforcingWrapper(_Turns(Game(board, adjudicator, rules), render_mode))


class _Turns(AECEnv):
    """One game, as an AEC environment."""

    metadata: ClassVar = {
        "name": "tangled_v0",
        "render_modes": ["ansi"],
        "is_parallelizable": False,
    }

    def __init__(self, game: Game, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, "ansi"):
            raise unknown("render mode", str(render_mode), ["ansi"])
        self.game, self.render_mode, self.possible_agents = game, render_mode, list(SEATS)
        self._state = game.initial(1)
        shape = game.observe(self._state).flat()[0].shape
        self.action_spaces = {seat: spaces.Discrete(game.actions) for seat in SEATS}
        self.observation_spaces = {
            seat: spaces.Dict(
                observation=spaces.Box(-1, 1, shape, np.float32),
                action_mask=spaces.Box(0, 1, (game.actions,), np.int8),
            )
            for seat in SEATS
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> None:
        self._state, self.agents, self.agent_selection = self.game.initial(1), list(SEATS), SEATS[0]
        self.rewards, self._cumulative_rewards = (dict.fromkeys(SEATS, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(SEATS, False) for _ in range(2))
        self.infos: dict[str, dict] = {seat: {} for seat in SEATS}

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        mask = self.game.legal(self._state)[0] & (agent == SEATS[self.game.player(self._state)[0]])
        seen = self.game.observe(self._state).flat()[0]
        return {"observation": seen, "action_mask": mask.astype(np.int8)}

    def step(self, action: Any) -> None:
        agent, game = self.agent_selection, self.game
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        result = None
        if action in np.flatnonzero(game.legal(self._state)[0]).tolist():
            self._state = game.step(self._state, np.array([int(action)]))
            if game.done(self._state)[0]:
                result = int(game.reward(self._state)[0])
        else:
            result, self.infos[agent] = -1 if agent == SEATS[0] else 1, {"illegal": True}
        if result is not None:
            self.rewards = dict(zip(SEATS, (float(result), float(-result)), strict=True))
            self.terminations = dict.fromkeys(SEATS, True)
            self._accumulate_rewards()
        self.agent_selection = SEATS[1 - SEATS.index(agent)]

    def render(self) -> str | None:
        return position_text(self.game, self._state[0]) if self.render_mode else None

    def close(self) -> None:
        """There is nothing to release."""
