"""On small matrices, the threads of numerical libraries only get in each other's way."""

from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_thread(method: str) -> Any:
    """A context that limits the libraries which were loaded when `method` first ran."""
    return _libraries(method).limit(limits=1)


@cache
def _libraries(method: str) -> ThreadpoolController:
    return ThreadpoolController()
