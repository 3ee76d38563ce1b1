"""A design task: an Env for one player, whose finished states are designs."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from tangled.core.array_env import ArrayEnv
from tangled.core.capabilities import Capabilities
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator

FAILED = -np.inf  # the reward of a design that could not be judged


class Task(ArrayEnv):
    """A design task of your own: a game for one player, whose finished states are designs.

    Set `actions` (their number) and `horizon` (the most moves in an episode), and write `initial`,
    `legal`, `step` and `reward`. A batch of N states is one array of numbers, and no method may
    change the arrays that it is given. A task may also declare `description`, `paid` and
    `shard_size`, and write `name(state)`, which gives one design a name for the reports.

    Example:
        >>> import numpy as np
        >>> class Digit(tangled.Task):
        ...     actions, horizon = 9, 1
        ...
        ...     def initial(self, count):
        ...         return np.zeros((count, 1))
        ...
        ...     def legal(self, states):
        ...         return (states == 0).repeat(9, axis=1)
        ...
        ...     def step(self, states, actions):
        ...         return states + 1 + actions[:, None]
        ...
        ...     def reward(self, states):
        ...         return -abs(states[:, 0] - 7)
        >>> tangled.check_task(Digit)
    """

    players = 1
    actions: int
    horizon: int  # no episode has more moves
    shard_size = 1  # designs that `reward` gets at once; a kill loses at most so many

    @abstractmethod
    def initial(self, count: int) -> np.ndarray:
        """`count` starting states."""

    @abstractmethod
    def legal(self, states: np.ndarray) -> np.ndarray:
        """bool [N, actions]. A design is finished when no action is legal."""

    @abstractmethod
    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """New states after legal actions [N]."""

    @abstractmethod
    def reward(self, states: np.ndarray) -> np.ndarray:
        """float [N], for finished designs. Higher is better, and NaN or -inf is a failure."""

    def player(self, states: np.ndarray) -> np.ndarray:
        return np.zeros(len(states), dtype=np.int64)


class MeasuredTask(Task):
    """A task that says more of a design than its reward, as every design study needs."""

    reward_name: str  # the label in tables and figures
    reward_description: str  # what really computes the numbers
    capabilities = Capabilities()
    judges: Sequence[Adjudicator] = ()  # the adjudicators that `measure` asks
    few_niches = False  # so few that training can afford to explore them all
    has_neighbors = False  # so that annealing over designs can be a baseline
    seconds = 0.0  # about what one design takes, beside its `judges`
    revision = 0  # rises when a fix shows that stored rewards may be wrong

    @property
    @abstractmethod
    def identity(self) -> Record:
        """All that its designs and rewards depend on."""

    @abstractmethod
    def measure(self, states: np.ndarray) -> list[Record]:
        """For each finished design: its `value` and observables, or the cause of its `failure`."""

    @abstractmethod
    def describe(self, state: np.ndarray, measured: Record) -> Record:
        """One design as plain data, with a `name` that people can read."""

    def family(self, state: np.ndarray, measured: Record) -> Hashable:
        """Equal for designs that are too alike to be listed apart."""
        return state.tobytes()

    def neighbors(self, state: np.ndarray) -> np.ndarray:
        """[K, ...]: the designs that differ a little from a finished one, if it `has_neighbors`."""
        raise NotImplementedError

    def optimum(self) -> float | None:
        """The best reward of all, where that is known."""
        return None

    def reward(self, states: np.ndarray) -> np.ndarray:
        return values_of(self.measure(states))


class RevisedTask(MeasuredTask):
    """A task whose finished designs can be changed into others."""

    has_crossover = False  # so that a genetic algorithm can be a baseline
    best_revised = True  # whether revising finds better designs than building
    guide: Path | None = None  # a network that has learned what a cheap method says of designs

    @abstractmethod
    def offspring(
        self,
        parents: np.ndarray,
        measured: list[Record],
        mates: np.ndarray | None,
        generator: np.random.Generator,
    ) -> np.ndarray:
        """A random change to each of `parents` [N, ...], or its cross with one of `mates`."""

    @abstractmethod
    def fingerprints(self, states: np.ndarray) -> np.ndarray:
        """[N, F], not negative: alike for designs with like rewards."""

    def outputs(self, measured: Record) -> list[float]:
        """Numbers that give a design's value, and are easier to predict than it."""
        return [measured["value"]]

    def values_from(self, outputs: np.ndarray) -> np.ndarray:
        """[...], for `outputs` [..., K]."""
        return outputs[..., 0]

    def as_graphs(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a `guide` sees: nodes [N, V, F] and bonds [N, V, V]."""
        raise NotImplementedError

    def guessed(self, states: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The `outputs` [N, K] that follow from what a `guide` has `predicted`."""
        raise NotImplementedError


def values_of(measured: list[Record]) -> np.ndarray:
    return np.array([each.get("value", FAILED) for each in measured], dtype=np.float64)
