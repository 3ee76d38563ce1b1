"""The command or call that started the work under way, so that a run can record it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

COMMAND: ContextVar[str | None] = ContextVar("command", default=None)


@contextmanager
def invoked_as(command: str) -> Iterator[None]:
    """The outermost counts, since that is what the user wrote."""
    token = COMMAND.set(COMMAND.get() or command)
    try:
        yield
    finally:
        COMMAND.reset(token)
