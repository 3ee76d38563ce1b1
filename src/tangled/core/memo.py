"""A fixed-size memory for a batched function of states."""

import threading
from collections.abc import Callable

import numpy as np

_BYTES = 32 * 2**20
_MOST_SLOTS = 2**18


class Memo:
    """Remembers `function(states)`, float32 [N, width], by each state's key.

    A state's row must not depend on its batch, so that what is remembered changes no result.
    Threads may share it.
    """

    def __init__(self, function: Callable[[np.ndarray], np.ndarray], width: int) -> None:
        self._function, self._lock = function, threading.Lock()
        slots = min(_MOST_SLOTS, max(1, _BYTES // (4 * width)))
        self._filled = np.zeros(slots, dtype=bool)
        self._keys = np.zeros(slots, dtype=np.uint64)
        self._rows = np.zeros((slots, width), dtype=np.float32)

    def __reduce__(self) -> tuple:
        # Workers get an empty memory: refilling it is cheaper than sending it.
        return Memo, (self._function, self._rows.shape[1])

    def __call__(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        slots = (keys % np.uint64(len(self._keys))).astype(np.intp)
        with self._lock:
            rows = self._rows.take(slots, axis=0)
            missing = np.flatnonzero((self._keys[slots] != keys) | ~self._filled[slots])
        if len(missing):
            _, first, inverse = np.unique(keys[missing], return_index=True, return_inverse=True)
            new = missing[first]
            rows[missing] = self._function(states[new])[inverse]
            with self._lock:
                self._filled[slots[new]] = True
                self._keys[slots[new]] = keys[new]
                # Of two new states that want one slot, the one whose key stayed stores its row.
                new = new[self._keys[slots[new]] == keys[new]]
                self._rows[slots[new]] = rows[new]
        return rows
