"""Libraries that only some users install."""

import sys
from importlib.util import find_spec

from tangled.core.errors import TangledError

NO_TORCH = (
    "networks need torch, which is not installed: pip install torch; on an Intel Mac, take "
    "pytorch from conda-forge"
)
_NOT_ON_WINDOWS = ("tblite", "pyscf")


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        try:
            found = find_spec(module)
        except (ImportError, ValueError):
            found = None
        if found is None and sys.platform == "win32" and module in _NOT_ON_WINDOWS:
            raise TangledError(f"this needs {module}, which has no build for Windows: use WSL")
        if found is None:
            raise TangledError(
                f"this needs {module}, which is not installed: pip install 'tangled-lab[{extra}]'"
            )
