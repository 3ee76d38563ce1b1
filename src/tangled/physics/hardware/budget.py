"""How many QPU seconds may be spent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tangled.core.errors import require_number
from tangled.io.numerals import parse_number

_DEFAULT_SECONDS = 60
_chosen: ContextVar[float | None] = ContextVar("qpu_budget", default=None)


@contextmanager
def qpu_budget(seconds: float) -> Iterator[None]:
    """Limit the QPU time that may be spent.

    Args:
        seconds: Nothing is sent that could take the ledger's total above this.

    Returns:
        A context manager, for a `with` block.

    Example:
        >>> with tangled.qpu_budget(10):
        ...     tangled.dry_run(tangled.table, "k3").budget
        10
    """
    require_number("the budget", seconds)
    token = _chosen.set(seconds)
    try:
        yield
    finally:
        _chosen.reset(token)


def current_budget() -> float:
    if (seconds := _chosen.get()) is None:
        name = "TANGLED_QPU_BUDGET"
        seconds = parse_number(os.environ.get(name) or str(_DEFAULT_SECONDS), name)
        require_number(name, seconds)
    return seconds
