"""Libraries that only some users install."""

from importlib.util import find_spec

from tangled.core.errors import TangledError


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        try:
            found = find_spec(module)
        except (ImportError, ValueError):
            found = None
        if found is None:
            raise TangledError(
                f"this needs {module}, which is not installed: pip install 'tangled-lab[{extra}]'"
            )
