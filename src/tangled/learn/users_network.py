"""A user's own torch module as a network."""

import copy
from typing import Any

import torch
from torch import nn

from tangled.core.errors import TangledError
from tangled.io import spec


class UsersNetwork(nn.Module):
    """Wraps a module, or a class or function that makes one from (features, actions).

    It takes observations [N, features], and gives logits [N, actions] and values [N] or [N, 1].
    """

    def __init__(self, source: Any, features: int, actions: int) -> None:
        super().__init__()
        self._name, self._actions = spec.user_name(source), actions
        if isinstance(source, str) and not spec.names_user_object(source):
            raise TangledError(
                f"{source!r} names no network: write module:object or, for a built-in kind, "
                "--set network=KIND"
            )
        found = spec.user_object(source)
        if not isinstance(found, nn.Module) and callable(found):
            found = spec.call_user_code(self._name, found, features, actions)
        if not isinstance(found, nn.Module) or not list(found.parameters()):
            raise TangledError(
                f"{self._name} is no network: give a torch module with parameters, or a class or "
                "function that makes one from (features, actions)"
            )
        self.module = copy.deepcopy(found)  # training must not change the user's own

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        count, name = len(features), f"{self._name}, given observations {[*features.shape]},"
        answer = spec.call_user_code(name, self.module, features)
        parts = answer if isinstance(answer, tuple | list) else [answer]
        shapes = [[*part.shape] if torch.is_tensor(part) else type(part).__name__ for part in parts]
        if shapes not in ([[count, self._actions], [count]], [[count, self._actions], [count, 1]]):
            raise TangledError(
                f"{name} must return logits [{count}, {self._actions}] and values [{count}], not "
                f"{' and '.join(map(str, shapes))}"
            )
        return parts[0], parts[1].reshape(count, 1)
