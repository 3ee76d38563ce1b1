"""The versions of the software that a result rests on."""

import platform
from contextlib import suppress
from importlib import metadata

from tangled import __version__

_LIBRARIES = (
    *("numpy", "scipy", "numba", "llvmlite", "networkx", "torch"),
    *("dimod", "dwave-system", "dwave-cloud-client", "dwave-samplers", "minorminer"),
    *("ase", "tblite", "pyscf"),
)


def versions() -> dict[str, str]:
    """Ours, Python's, and those of the numerical libraries that are installed."""
    found = {"tangled-lab": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found
