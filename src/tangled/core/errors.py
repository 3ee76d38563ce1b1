"""The one exception that users are meant to see, and helpers to word it."""

import difflib
import errno
import math
import numbers
import sys
from collections.abc import Iterable


class TangledError(ValueError):
    """Bad input, or work beyond a limit. The message is one line: the cause and the fix.

    It is a `ValueError`.

    Example:
        >>> try:
        ...     tangled.load_board("prisn")
        ... except tangled.TangledError as error:
        ...     print(str(error)[:44])
        unknown board 'prisn': did you mean 'prism'?
    """


def shown(value: object) -> str:
    """`repr`, cut to fit a message."""
    try:
        whole = repr(value)
    except ValueError:  # Python writes no integer of thousands of digits
        return "a number of thousands of digits"
    return whole if len(whole) <= 80 else f"{whole[:77]}..."


def unknown(kind: str, name: str, choices: Iterable[str]) -> TangledError:
    """An error for a misspelt name, with the closest match."""
    choices = list(choices)
    if not choices:
        return TangledError(f"unknown {kind} {shown(name)}: there are none to set")
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    guess = f"did you mean {close[0]!r}? " if close else ""
    return TangledError(
        f"unknown {kind} {shown(name)}: {guess}The choices are {', '.join(choices)}"
    )


def file_fault(error: OSError) -> str:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    fix = "make room, and run the same command again" if full else "check the path and the disk"
    return f"{error.filename or 'a file'}: {error.strerror or error}; {fix}"


def require_number(name: str, value: object, *, positive: bool = False) -> None:
    """Refuse what is not a finite number of at least 0, or above 0 if `positive`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not 0 <= value <= sys.float_info.max  # type: ignore[operator]
        or (positive and value == 0)
    ):
        bound = "above 0" if positive else "of 0 or more"
        raise TangledError(f"{name} must be a finite number {bound}, not {shown(value)}")


def require_count(name: str, value: object, least: int = 1, most: int = 2**63 - 1) -> None:
    """Refuse what is not a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise TangledError(f"{name} must be a whole number of {least} or more, not {shown(value)}")
    if int(value) > most:
        raise TangledError(f"{name} can be at most {most:,}, not {shown(int(value))}")


def memory_size(size: int) -> str:
    """A byte count in words. It may be far beyond the range of a float."""
    for power, unit in enumerate(["bytes", "kB", "MB", "GB", "TB", "PB"]):
        if size < 1000 ** (power + 1):
            return f"{size / 1000**power:.3g} {unit}"
    return f"10^{math.log10(size):.0f} bytes"


def duration(seconds: float) -> str:
    """A rough time in words."""
    units = ("days", 86400), ("hours", 3600), ("minutes", 60)
    unit, size = next((each for each in units if seconds > 2 * each[1]), ("s", 1))
    return f"{float(f'{seconds / size:.2g}'):,g} {unit}"
