"""A check that a task keeps the contract which search and training rely on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tangled.core.arguments import names_wrong_types
from tangled.core.capabilities import declarations
from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.protocols import Observation
from tangled.core.seeding import choose, fold, numbered_keys
from tangled.game.adjudicators.simulated import named_simulator
from tangled.game.adjudicators.specs import is_built_in, make_adjudicator
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.io import spec
from tangled.physics.conformance import conform
from tangled.physics.simulator import Simulator

_METHODS = "initial legal player step done key observe symmetries reward"
_EPISODES, _REWARDS = 16, 3


def check_task(task: Any, *, rewards: bool = True) -> None:
    """Play random episodes of a task, to check that it keeps the contract of `Task`.

    Args:
        task: A subclass of `Task`, an instance of one, or `module:object`.
        rewards: Whether to ask for three rewards too.

    Returns:
        Nothing. It raises a `TangledError` for the first rule that the task breaks.

    Example:
        >>> tangled.check_task("examples.my_task:Wire")
    """
    _Check(built(task), spec.user_name(task)).run(rewards)


def check_game(game: Any, name: str) -> None:
    """The same for the rules of a game for two."""
    _Check(game, name, players=2).run(rewards=False)
    require_number(f"{name}.epsilon", game.epsilon)


def built(source: Any) -> Any:
    """The task itself, from a class, a function or a `module:object` text."""
    if isinstance(source, str) and not spec.names_user_object(source):
        raise TangledError(f"{source!r} names no task: write module:object")
    found = spec.user_object(source)
    is_maker = isinstance(found, type) or (callable(found) and not hasattr(found, "step"))
    return spec.call_user_code(spec.user_name(source), found) if is_maker else found


class _Check:
    """Plays random episodes of one task, and tests each of its answers."""

    def __init__(self, task: Any, name: str, players: int = 1) -> None:
        self.task, self.name, self.players = task, name, players

    def require(self, kept: object, rule: str) -> None:
        if not kept:
            raise TangledError(f"{self.name} breaks a rule of tasks: {rule}")

    def run(self, rewards: bool) -> None:
        task = self.task
        for member in ("players", "actions", "horizon", *_METHODS.split()):
            self.require(hasattr(task, member), f"it needs `{member}`; see tangled.Task")
        declarations(task, self.name, ("paid", "shard_size"))
        self.require(task.players == self.players, f"`players` must be {self.players}")
        require_count(f"{self.name}.actions", task.actions, most=10**5)
        require_count(f"{self.name}.horizon", task.horizon, most=10**4)
        states = spec.call_user_code(f"{self.name}.initial", task.initial, _EPISODES)
        self.require(
            isinstance(states, np.ndarray)
            and states.dtype.kind in "biuf"
            and states.shape[:1] == (_EPISODES,),
            "initial(count) must return an array of numbers with `count` rows",
        )
        self.require(not self.flags("done", states).any(), "an initial state must not be done")
        keys, seen = numbered_keys(0, np.arange(_EPISODES)), [states]
        for move in range(task.horizon):
            if len(going := np.flatnonzero(~self.flags("done", states))):
                states = states.copy()
                states[going] = self.moved(states[going], fold(keys[going], move))
                seen.append(states)
        done = self.flags("done", states).all()
        self.require(done, f"every episode must end within `horizon`, {task.horizon} moves")
        self.check_views(np.concatenate(seen))
        if hasattr(task, "niche"):
            niches = self.call("niche", states)
            self.require(
                niches.dtype.kind in "iu" and niches.ndim == 1, "niche must give N integers"
            )
        if rewards:
            values = self.call("reward", states[:_REWARDS], again=False)
            require_rewards(self.name, values, _REWARDS)

    def call(self, method: str, *arrays: np.ndarray, again: bool = True) -> Any:
        """`again` checks that a row's answer is the same alone as in its batch."""
        name, function = f"{self.name}.{method}", getattr(self.task, method)
        given = [array.copy() for array in arrays]
        found = spec.call_user_code(name, function, *given)
        self.require(
            all(map(_same, given, arrays)), f"{method} must leave its arguments as they are; copy"
        )
        if again:
            self.require(
                isinstance(found, np.ndarray) and found.shape[:1] == (len(arrays[0]),),
                f"{method} must return an array with one row for each state",
            )
            alone = spec.call_user_code(name, function, *(array[-1:].copy() for array in arrays))
            self.require(
                _same(alone, found[-1:]), f"{method} must depend on its own row of arguments alone"
            )
        return found

    def flags(self, method: str, states: np.ndarray) -> np.ndarray:
        legal = self.call("legal", states)
        self.require(
            legal.dtype == bool and legal.shape[1:] == (self.task.actions,),
            f"legal must return booleans of shape [N, {self.task.actions}]",
        )
        done = self.call("done", states)
        self.require(done.dtype == bool and done.ndim == 1, "done must return N booleans")
        self.require((done | legal.any(axis=1)).all(), "a state that is not done needs a move")
        return {"legal": legal, "done": done}[method]

    def moved(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        after = self.call("step", states, choose(self.flags("legal", states), keys))
        self.require(
            (after.shape, after.dtype) == (states.shape, states.dtype),
            "step must return states of the shape and the type that it is given",
        )
        return after

    def check_views(self, states: np.ndarray) -> None:
        movers, allowed = self.call("player", states), "zeros" if self.players == 1 else "0 or 1"
        whole = movers.dtype.kind in "iu" or not movers.any()
        self.require(
            whole and np.isin(movers, range(self.players)).all(), f"player must return {allowed}"
        )
        keys = self.call("key", states)
        self.require(keys.dtype == np.uint64 and keys.ndim == 1, "key must return N of uint64")
        pairs = {(key, state.tobytes()) for key, state in zip(keys.tolist(), states, strict=True)}
        self.require(
            len(pairs) == len(set(keys.tolist())) == len({state for _, state in pairs}),
            "key must be equal for equal states, and differ for others",
        )
        seen = self.call("observe", states, again=False)
        self.require(
            isinstance(seen, Observation)
            and np.shape(seen.nodes)[:1] == np.shape(seen.edges)[:1] == (len(states),)
            and np.ndim(seen.nodes) == np.ndim(seen.edges) == 3
            and np.shape(seen.endpoints) == (seen.edges.shape[1], 2)
            and self.task.actions
            == seen.nodes.shape[1] * seen.actions_per_node
            + seen.edges.shape[1] * seen.actions_per_edge,
            "observe must return an Observation whose nodes and edges hold all the actions",
        )
        self.require(np.isfinite(seen.flat()).all(), "every feature must be a finite number")
        symmetries: list[Callable] = self.call("symmetries", again=False)
        legal = self.flags("legal", states).astype(np.float32)
        for symmetry in symmetries:
            images, moves = spec.call_user_code(
                f"a symmetry of {self.name}", symmetry, states, legal
            )
            kept = _same(moves > 0, self.flags("legal", images))
            self.require(kept, "a symmetry must take legal moves to legal moves")


def require_rewards(name: str, answer: Any, count: int) -> np.ndarray:
    values = np.asarray(answer)
    if values.shape != (count,) or values.dtype.kind not in "biuf":
        raise TangledError(f"{name}.reward must return one real number for each state")
    return values.astype(np.float64)


def _same(first: Any, second: np.ndarray) -> bool:
    return np.array_equal(first, second, equal_nan=True)


@names_wrong_types
def check_simulator(simulator: Any, board: BoardLike = "diamond") -> list[str]:
    """Hold a simulator to what it declares, on a few states of a board. Tables rely on that.

    Args:
        simulator: A `Simulator`, its class, `module:object`, a dimod sampler, or a built-in spec.
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.

    Returns:
        What it was found to keep, in words. A fault raises `TangledError`, and names the cause.

    Example:
        >>> tangled.check_simulator("ground")[-2]
        'answers that follow spin flips and automorphisms'
    """
    board = load_board(board)
    named = isinstance(simulator, str) and not is_built_in(simulator)
    own = spec.user_object(spec.split_user_spec(simulator)[0]) if named else simulator
    if isinstance(own, type) and issubclass(own, Simulator):
        own = named_simulator(
            own, spec.split_user_spec(simulator)[1] if named else "", board.anneal_ns
        )[0]
    if not isinstance(own, Simulator) and not (own := make_adjudicator(board, simulator).simulator):
        raise TangledError(f"{spec.user_name(simulator)} gives only scores, so it is no simulator")
    return conform(own, board.graph)
