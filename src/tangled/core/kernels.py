"""Compiled functions, kept on disk where that is possible, and arrays that suit them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from tangled.core.progress import note


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit` with its cache, which it refuses where no folder can be written."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            note(
                "no folder can hold compiled code, so each start compiles it again: set "
                "NUMBA_CACHE_DIR to one that can be written"
            )
            return njit(**options)(function)

    return compiled


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """They start on a cache line."""
    memory: np.ndarray = np.zeros(int(np.prod(shape)) + 64, dtype=dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + len(memory) - 64].reshape(shape)
