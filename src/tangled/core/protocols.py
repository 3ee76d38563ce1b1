"""The contracts between a task and whatever searches, plays or learns it.

Shapes use N for a batch, A for actions, T for moves, V for nodes and E for edges. Values and
rewards are always from the first player's side; the second player's are their negatives.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.seeding import choose, fold


class Pairs(NamedTuple):
    """What the layers on pairs of nodes start from."""

    model: np.ndarray  # float32 [N, 2, V, V]: a model's correlations, of a short and a long range
    couplings: np.ndarray  # float32 [N, E]
    sides: np.ndarray  # int64 [N, 2]: the mover's and the opponent's node, or -1


class Observation(NamedTuple):
    """States as graphs. The nodes' actions are numbered first, node by node, then the edges'."""

    nodes: np.ndarray  # float32 [N, V, node features]
    edges: np.ndarray  # float32 [N, E, edge features]
    endpoints: np.ndarray  # int [E, 2]
    actions_per_node: int
    actions_per_edge: int
    pairs: Pairs | None = None

    def some(self, rows: slice | np.ndarray) -> "Observation":
        pairs = self.pairs and Pairs(*(each[rows] for each in self.pairs))
        return self._replace(nodes=self.nodes[rows], edges=self.edges[rows], pairs=pairs)

    def flat(self) -> np.ndarray:
        """All features in one row a state, nodes first: float32 [N, features]."""
        parts = [part.reshape(len(part), part.shape[1] * part.shape[2]) for part in self[:2]]
        return np.concatenate(parts, axis=1, dtype=np.float32)


class Judged(NamedTuple):
    """All that one reward call says of final states."""

    rewards: np.ndarray  # [N]
    scores: np.ndarray  # [N]: the numbers that decide those
    correlations: np.ndarray | None = None  # [N, V, V]


class Symmetry(Protocol):
    """A relabelling that changes no reward."""

    def __call__(self, states: np.ndarray, policies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The images of states [N, ...] and of their move probabilities [N, A]."""


class Env(ABC):
    """A stateless, batched task for one or two players. A batch of states is one array.

    With two players, rewards lie in [-1, 1]; with one, they are unbounded. A subclass inherits
    `playout` and `niche`. To be solved, an Env also offers `index(state)`: the `DenseIndex` of all
    that can follow that state.
    """

    players: int
    actions: int
    horizon: int  # no episode has more moves

    @abstractmethod
    def initial(self, count: int) -> np.ndarray:
        """`count` starting states."""

    @abstractmethod
    def legal(self, states: np.ndarray) -> np.ndarray:
        """bool [N, A]. A state that is not done has a legal action."""

    @abstractmethod
    def player(self, states: np.ndarray) -> np.ndarray:
        """int [N]: 0 or 1, whoever is to move."""

    @abstractmethod
    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """New states after legal actions [N]. The given states stay as they are."""

    @abstractmethod
    def done(self, states: np.ndarray) -> np.ndarray:
        """bool [N]."""

    @abstractmethod
    def key(self, states: np.ndarray) -> np.ndarray:
        """uint64 [N]: equal for equal states, and almost never otherwise."""

    @abstractmethod
    def observe(self, states: np.ndarray) -> Observation:
        """What a network sees."""

    @abstractmethod
    def symmetries(self) -> list[Symmetry]:
        """Relabellings to train on, other than the identity."""

    @abstractmethod
    def reward(self, states: np.ndarray) -> np.ndarray:
        """float [N], for states that are done. The only call that may be costly."""

    def judged(self, states: np.ndarray, correlations: bool = False) -> Judged:
        """In place of `reward`, at the same cost. An Env may have no `correlations` to give."""
        rewards = self.reward(states)
        return Judged(rewards, rewards)

    def observe_invariants(self, states: np.ndarray) -> Observation:
        """What the `invariant` network sees, if this Env has a model to give it."""
        raise TangledError("this task has no model for the invariant network: choose another kind")

    def playout(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """The final states of uniformly random play, with one key (uint64 [N]) a state."""
        states = states.copy()
        for move in range(self.horizon):
            going = np.flatnonzero(~self.done(states))
            if not len(going):
                break
            actions = choose(self.legal(states[going]), fold(keys[going], move))
            states[going] = self.step(states[going], actions)
        return states

    def niche(self, states: np.ndarray) -> np.ndarray:
        """int [N], equal for final states of one kind. A single player refines several kinds."""
        return np.zeros(len(states), dtype=np.int64)


class RewardWrapper(Env):
    """The moves of the Env `inner`. A subclass gives them another `reward`."""

    def __init__(self, inner: Env) -> None:
        self.inner = inner
        self.players, self.actions, self.horizon = inner.players, inner.actions, inner.horizon

    def initial(self, count: int) -> np.ndarray:
        return self.inner.initial(count)

    def legal(self, states: np.ndarray) -> np.ndarray:
        return self.inner.legal(states)

    def player(self, states: np.ndarray) -> np.ndarray:
        return self.inner.player(states)

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return self.inner.step(states, actions)

    def done(self, states: np.ndarray) -> np.ndarray:
        return self.inner.done(states)

    def key(self, states: np.ndarray) -> np.ndarray:
        return self.inner.key(states)

    def observe(self, states: np.ndarray) -> Observation:
        return self.inner.observe(states)

    def observe_invariants(self, states: np.ndarray) -> Observation:
        return self.inner.observe_invariants(states)

    def symmetries(self) -> list[Symmetry]:
        return self.inner.symmetries()

    def niche(self, states: np.ndarray) -> np.ndarray:
        return self.inner.niche(states)


class Unjudged(RewardWrapper):
    """For games that are judged later, or not at all."""

    def reward(self, states: np.ndarray) -> np.ndarray:
        return np.zeros(len(states))


class Layer(NamedTuple):
    """The positions after some number of moves, numbered in B blocks that share their legal moves.

    A move writes one more digit into the number of a position within its block. So the i-th
    position leads to the place `first + i + i // stride * stride * (base - 1)` of the next layer.
    """

    player: int
    starts: np.ndarray  # int64 [B + 1]: each block's first place
    firsts: np.ndarray  # int32 [B, A]; -1 where the move is not legal
    strides: np.ndarray  # int32 [B, A]: the worth of the new digit
    bases: np.ndarray  # int32 [A]: how many values that digit has


class DenseIndex(Protocol):
    """Gives each position a depth and a place in that layer. Only the last layer's are done."""

    @property
    def sizes(self) -> list[int]:
        """At least each layer's number of positions, known without building anything."""

    @property
    def layers(self) -> list[Layer]: ...

    def locate(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Depths [N] and places [N]."""

    def states(self, depth: int, block: int, members: range) -> np.ndarray:
        """The positions with these numbers within one block."""


class Scores(Protocol):
    """The numbers that decide a two-player Env's final states, from the first player's side.

    States of one class share a costly calculation: each score is that state's `coefficients` times
    the `terms` of any member.
    """

    boundary: float  # a score that is no further from 0 is a draw

    def classes(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each state's class (uint64 [N]) and its coefficients [N, D]. This costs little."""

    def terms(self, states: np.ndarray) -> np.ndarray:
        """[N, D], at the cost of one reward call a state."""


class Evaluation(NamedTuple):
    """What an evaluator says of a batch of states."""

    priors: np.ndarray | None  # float32 [N, A], or None for no opinion on the moves
    values: np.ndarray  # float [N]


class Evaluator(Protocol):
    """Guides a search: random rollouts make it MCTS, and a network makes it AlphaZero."""

    def evaluate(self, states: np.ndarray, keys: np.ndarray) -> Evaluation:
        """Judge states that are not done. `keys` (uint64 [N]) is the only source of chance."""


class Agent(Protocol):
    """It may also offer `probabilities(states)`: [N, A], or None where it does not know them."""

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """One legal action a state: int [N]. `keys` (uint64 [N]) is the only source of chance."""


@dataclass(frozen=True)
class Episodes:
    """Finished episodes, padded to T = `Env.horizon` moves."""

    states: np.ndarray  # [N, T + 1, ...]; the final state repeats after the end
    actions: np.ndarray  # int32 [N, T]; -1 after the end
    rewards: np.ndarray  # float32 [N]
    targets: dict[str, np.ndarray] = field(default_factory=dict)  # each [N, T, ...] or [N, ...]
