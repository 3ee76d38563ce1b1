"""The steps of a plan, and what each asks of its rewards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tangled.core.records import Record
from tangled.core.rewards import Reward


class Demand(NamedTuple):
    """About how much a step asks of one reward."""

    judge: Reward
    states: float  # infinite where a time limit decides
    calls: float  # each call's last request is only partly full
    listed: np.ndarray | None = None  # the states [N, E], where they are known beforehand
    precise: bool = False  # it wants scores, and not only winners


@dataclass(frozen=True)
class Step:
    """One part of a study."""

    text: str
    demands: Sequence[Demand] = ()
    training: Record | None = None  # its `iterations` and `games`, if it trains a network
    note: str = ""  # says why a count is not the usual one, and how to override that
    seconds: float = 0.0  # about what one core takes for it, beside what its rewards take
