"""Gymnasium environments: the game against a fixed opponent, and the design tasks.

Importing this registers tangled/Game-v0, Spins-v0, Molecule-v0 and Task-v0. Each has
`action_masks()`, as sb3-contrib wants, and gives the mask in `info` too.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tangled.core.extras import require_extra

require_extra("envs", "gymnasium")

import gymnasium
from gymnasium import spaces

from tangled.agents.specs import make_agent
from tangled.core.errors import unknown
from tangled.core.protocols import Agent, Env
from tangled.core.seeding import fresh_noise
from tangled.design.tasks.spins.objectives import require_correlations
from tangled.design.tasks.spins.task import SpinTask
from tangled.design.tasks.users_task import UsersTask
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.env import Game
from tangled.game.formats.board_files import BoardLike
from tangled.game.notation import SEATS
from tangled.game.positions import describe_position
from tangled.game.tables.selection import for_play
from tangled.studies.design.molecules import molecule_task
from tangled.studies.design.spins import objective_for

__all__ = ["env", "molecule_env", "spins_env", "task_env"]

_PENALTY = -100.0
_LARGEST = float(np.finfo(np.float32).max)


def env(
    board: BoardLike = "prism",
    opponent: Any = "Random",
    seat: str = "random",
    adjudicator: AdjudicatorLike = "schrodinger",
    rules: str = "fixed",
) -> gymnasium.Env:
    """Make a Gymnasium environment of the game against a fixed opponent. An illegal move loses.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        opponent: A spec such as `MCTS[10,SE]`, or your own agent.
        seat: Yours: `red`, `blue`, or `random` for each game.
        adjudicator: A spec such as `sa:sweeps=64`, your own function, or an adjudicator.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.

    Returns:
        An environment whose last reward is 1, 0 or -1 for your seat.

    Example:
        >>> from tangled.interop import gymnasium
        >>> gymnasium.env("k3").action_space
        Discrete(9)
    """
    if seat not in (*SEATS, "random"):
        raise unknown("seat", seat, (*SEATS, "random"))
    game, seats = Game(board, adjudicator, rules), [SEATS.index(seat)] if seat in SEATS else [0, 1]
    return _Episodes(game, -1.0, 1.0, make_agent(game.board, opponent, rules=rules), seats)


def spins_env(
    board: BoardLike = "prism",
    adjudicator: AdjudicatorLike = "schrodinger",
    *,
    target: Any = None,
    objective: Any = None,
    classical: AdjudicatorLike | None = None,
    penalty: float = _PENALTY,
) -> gymnasium.Env:
    """Make a Gymnasium environment of the task of `design_spins`.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        adjudicator: The simulator that gives the correlations.
        target: A matrix of correlations to match, or its file.
        objective: Your own function (couplings, correlations), which values one design.
        classical: The adjudicator to depart from, which is `ground` by default.
        penalty: The reward of an illegal move or a failure, which ends the episode.

    Returns:
        An environment whose last reward is the design's value.

    Example:
        >>> from tangled.interop import gymnasium
        >>> gymnasium.spins_env("k3").action_space
        Discrete(9)
    """
    judge = make_adjudicator(board, adjudicator)
    goal = objective_for(judge.board, target, objective, classical)
    require_correlations(judge)
    return _Episodes(SpinTask(for_play(judge), goal), penalty)


def molecule_env(
    formula: str = "H2O", calculator: Any = "xtb", *, penalty: float = _PENALTY, **options: Any
) -> gymnasium.Env:
    """Make a Gymnasium environment of the task of `design_molecule`.

    Args:
        formula: The atoms, such as `H2O`.
        calculator: As for `design_molecule`.
        penalty: The reward of an illegal move or a failure, which ends the episode.
        options: Its `charge`, `spin`, weights and `lengths`.

    Returns:
        An environment whose last reward is the molecule's value.

    Example:
        >>> from tangled.interop import gymnasium
        >>> gymnasium.molecule_env("H2", lengths=[1, 1.2]).action_masks().sum().item()
        2
    """
    return _Episodes(molecule_task(formula, calculator, **options), penalty)


def task_env(task: Any, *, penalty: float = _PENALTY) -> gymnasium.Env:
    """Make a Gymnasium environment of a task of your own.

    Args:
        task: A subclass of `Task`, an instance of one, or `module:object`.
        penalty: The reward of an illegal move or a failure, which ends the episode.

    Returns:
        An environment whose last reward is the task's.

    Example:
        >>> from tangled.interop import gymnasium
        >>> gymnasium.task_env("examples.my_task:Wire").action_space
        Discrete(9)
    """
    return _Episodes(UsersTask(task), penalty)


class _Episodes(gymnasium.Env):
    """One episode of an Env at a time. In a game, the opponent answers within `step`."""

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        task: Env,
        penalty: float,
        bound: float = _LARGEST,
        opponent: Agent | None = None,
        seats: list[int] | None = None,
    ) -> None:
        self.task, self._penalty, self._opponent = task, float(penalty), opponent
        self._state, self._seats, self._seat = task.initial(1), seats or [0], 0
        self.action_space = spaces.Discrete(task.actions)
        self.observation_space = spaces.Box(-bound, bound, self._seen().shape, np.float32)

    def action_masks(self) -> np.ndarray:
        return self.task.legal(self._state)[0] & ~self.task.done(self._state)[0]

    def reset(
        self, *, seed: int | None = None, options: dict | None = None
    ) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._state, self._seat = self.task.initial(1), int(self.np_random.choice(self._seats))
        self._answer()
        return self._seen(), self._info()

    def render(self) -> Any:
        """One line of text: a game's position, or else the numbers of a design's state."""
        if self.render_mode is None:
            return None
        line = " ".join(map(str, self._state[0].ravel().tolist()))
        if isinstance(self.task, Game):
            position = describe_position(self.task, self._state[0])
            line = ", ".join(f"{key}: {value}" for key, value in position.items())
        return print(line) if self.render_mode == "human" else line

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        if action not in np.flatnonzero(self.action_masks()).tolist():
            return self._seen(), self._penalty, True, False, self._info() | {"illegal": True}
        self._state = self.task.step(self._state, np.array([int(action)]))
        self._answer()
        done, reward = bool(self.task.done(self._state)[0]), 0.0
        if done:
            with fresh_noise(self._key()):
                reward = (1 - 2 * self._seat) * float(self.task.reward(self._state)[0]) + 0
        reward = reward if np.isfinite(reward) else self._penalty
        return self._seen(), reward, done, False, self._info()

    def _answer(self) -> None:
        task, state = self.task, self._state
        if self._opponent and not task.done(state)[0] and task.player(state)[0] != self._seat:
            self._state = task.step(state, self._opponent.act(state, self._key()))
        if self.render_mode == "human":
            self.render()

    def _key(self) -> np.ndarray:
        return self.np_random.integers(2**64, size=1, dtype=np.uint64)

    def _seen(self) -> np.ndarray:
        return self.task.observe(self._state).flat()[0]

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks().astype(np.int8), "state": self._state[0].copy()}


class _Maker:
    """An entry point for `gymnasium.make`, which reads its `metadata` and passes a render mode."""

    metadata = _Episodes.metadata

    def __init__(self, make: Callable[..., gymnasium.Env]) -> None:
        self._make = make

    def __call__(self, render_mode: str | None = None, **options: Any) -> gymnasium.Env:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render mode", str(render_mode), self.metadata["render_modes"])
        made = self._make(**options)
        made.render_mode = render_mode
        return made


_Game, _Spins = _Maker(env), _Maker(spins_env)
_Molecule, _Task = _Maker(molecule_env), _Maker(task_env)
for _name in ("Game", "Spins", "Molecule", "Task"):
    gymnasium.register(f"tangled/{_name}-v0", f"{__name__}:_{_name}")
