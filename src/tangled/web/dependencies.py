"""What the routes share."""

from typing import Annotated

from fastapi import Depends, Request

from tangled.web.board_registry import BoardRegistry
from tangled.web.run_store import RunStore


def _registry(request: Request) -> BoardRegistry:
    return request.app.state.registry


def _store(request: Request) -> RunStore:
    return request.app.state.store


Registry = Annotated[BoardRegistry, Depends(_registry)]
Store = Annotated[RunStore, Depends(_store)]
