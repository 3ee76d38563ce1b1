"""A user's own task, with its rewards checked."""

from typing import Any

import numpy as np

from tangled.core.capabilities import Capabilities, declarations
from tangled.core.protocols import Observation, Symmetry
from tangled.core.records import Record
from tangled.design.tasks.task import MeasuredTask
from tangled.game.conformance import built, check_task, require_rewards
from tangled.io import spec

_LARGEST = 1e18  # its square still fits the network's numbers


class UsersTask(MeasuredTask):
    """Wraps a `Task`, or any object with the same members."""

    def __init__(self, source: Any) -> None:
        self.source, self.reward_name = source, spec.user_name(source)
        self._task = task = built(source)
        self._identity = spec.code_identity(source)
        check_task(source, rewards=False)
        self.actions, self.horizon = task.actions, task.horizon
        declared = declarations(task, self.reward_name, ("description", "paid", "shard_size"))
        self.reward_description = declared.get("description", "a user's own reward")
        self.capabilities = Capabilities(
            paid=declared.get("paid", False), shard_size=max(1, int(declared.get("shard_size", 1)))
        )

    def __reduce__(self) -> tuple:
        return UsersTask, (self.source,)

    @property
    def identity(self) -> Record:
        return self._identity

    def _call(self, method: str, *arguments: np.ndarray) -> Any:
        name = f"{self.reward_name}.{method}"
        return spec.call_user_code(name, getattr(self._task, method), *arguments)

    def initial(self, count: int) -> np.ndarray:
        return self._task.initial(count)

    def legal(self, states: np.ndarray) -> np.ndarray:
        return self._call("legal", states)

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return self._call("step", states, actions)

    def done(self, states: np.ndarray) -> np.ndarray:
        return self._call("done", states)

    def key(self, states: np.ndarray) -> np.ndarray:
        return self._call("key", states)

    def observe(self, states: np.ndarray) -> Observation:
        return self._call("observe", states)

    def niche(self, states: np.ndarray) -> np.ndarray:
        return (
            self._call("niche", states) if hasattr(self._task, "niche") else super().niche(states)
        )

    def symmetries(self) -> list[Symmetry]:
        return self._call("symmetries")

    def measure(self, states: np.ndarray) -> list[Record]:
        values = require_rewards(self.reward_name, self._call("reward", states.copy()), len(states))
        return [
            {"value": value} if abs(value) < _LARGEST else {"failure": f"the reward is {value:.0g}"}
            for value in values.tolist()
        ]

    def describe(self, state: np.ndarray, measured: Record) -> Record:
        name = " ".join(f"{number:g}" for number in state.ravel().tolist())
        if callable(getattr(self._task, "name", None)):
            name = str(self._call("name", state.copy()))
        plain = np.ma.masked_array(state, ~np.isfinite(state))  # as null, since JSON has no NaN
        return {"name": name, "state": plain.tolist(), "value": measured["value"]}
