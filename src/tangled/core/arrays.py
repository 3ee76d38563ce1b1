"""Named arrays, as workers return them and files hold them."""

import hashlib
from collections.abc import Sequence

import numpy as np

Arrays = dict[str, np.ndarray]


def joined(parts: Sequence[Arrays]) -> Arrays:
    """Each name's arrays from all `parts`, end to end."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def fingerprint(arrays: Arrays, header: str = "") -> str:
    """A checksum of the arrays' names, types, shapes and contents."""
    checksum = hashlib.sha256(header.encode())
    for name, array in sorted(arrays.items()):
        checksum.update(f"{name} {array.dtype} {array.shape}".encode())
        checksum.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return checksum.hexdigest()
