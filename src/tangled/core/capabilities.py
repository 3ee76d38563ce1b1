"""What a reward declares about itself. Callers ask this, and never test a reward's type."""

import difflib
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tangled.core.errors import TangledError, require_number

_FLAGS = ("paid", "deterministic")
_LEAST_LIKENESS = 0.65  # `payed` has 0.67 of `paid`


@dataclass(frozen=True)
class Capabilities:
    """Those of a simulator on one graph, of an adjudicator, or of a design task."""

    deterministic: bool | None = True  # None where a user's function does not say
    symmetric: bool = False  # gauge changes and automorphisms act on its answers as on an anneal's
    sampled: bool = False  # its answers are means of random reads
    like_a_chip: bool = False  # it stands for a machine, whose referee never repeats its samples
    recorded: bool = False  # its answers were measured once, so there can be no second draw
    paid: bool = False  # so only the main process calls it, and only where it must
    correlations: bool = False  # it gives them, beside the scores
    any_problem: bool = False  # a simulator anneals real couplings and fields, and gives samples
    refinable: bool = False  # it can answer coarsely first, and then better
    converging: bool = False  # it nears one truth, so a score within its error is too close to call
    tabled: bool = False  # it holds every terminal state's answer already
    memoized: bool = False  # it remembers recent winners
    releases_interpreter: bool = False  # so threads can share its work
    seconds_per_state: float = 0.0  # an estimate for one core, good to a factor of a few
    coarse_seconds: float = 0.0  # the same for a coarse answer, or 0 if it has none
    shard_size: int = 1  # states that make one piece of work; stored shards rest on it


def declarations(code: Any, owner: str, names: Iterable[str]) -> dict[str, Any]:
    """Those of the attributes `names` that a user's object has, with their values checked."""
    found = {}
    for name in names:
        if hasattr(code, name):
            found[name] = _checked(f"{owner}.{name}", name, getattr(code, name))
        elif slip := _misspelling(code, name):
            raise TangledError(
                f"{owner} sets {slip}, which looks like a misspelt {name}: rename it or, if it "
                f"means something else, set {name} too"
            )
    return found


def _checked(label: str, name: str, value: Any) -> Any:
    if name == "description":
        return str(value)
    if name not in _FLAGS:
        require_number(label, value)
        return value
    if not isinstance(value, numbers.Integral | np.bool_ | None):
        raise TangledError(f"{label} must be True or False, not {value!r}")
    return bool(value)


def _misspelling(code: Any, name: str) -> str | None:
    """An attribute that is spelt nearly as `name` and holds such a value."""
    if name == "description":
        return None
    for attribute in dir(code):
        word = attribute.lower().removeprefix("is").lstrip("_")
        alike = word[:1] == name[0] and abs(len(word) - len(name)) <= max(1, len(name) // 6)
        if alike and difflib.SequenceMatcher(None, word, name).ratio() >= _LEAST_LIKENESS:
            value = getattr(code, attribute, None)
            if isinstance(value, bool if name in _FLAGS else numbers.Real):
                return attribute
    return None
