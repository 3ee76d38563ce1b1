"""Elo gaps, and the match that measures one. A lead is a share of the points, less a half."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tangled.core.records import Fields

ELO_PER_LOGIT = 400 / math.log(10)
ONE_SEED = (
    "each reward trained one network, so a trained gap has no interval: the luck of training can "
    "be ten times that of the games, and only several seeds show it"
)


def elo_of_lead(lead: float) -> float | None:
    """The gap at which a player takes 50% + `lead` of the points, if that is finite."""
    return ELO_PER_LOGIT * math.log((0.5 + lead) / (0.5 - lead)) if abs(lead) < 0.5 else None


def lead_of_elo(gap: float) -> float:
    """The inverse."""
    return math.tanh(gap / ELO_PER_LOGIT / 2) / 2


@dataclass(frozen=True)
class HeadToHead(Fields):
    """Two agents' own match. An Elo is None where it is infinite, or where there is no interval."""

    elo: float | None
    low: float | None
    high: float | None
    wins: float | None  # expected counts, where the match is worked out and not played
    losses: float | None
    draws: float | None
    lead: float
    lead_low: float | None
    lead_high: float | None
    covers: str | None  # the luck that the interval allows for: games, games and seeds, or openings

    @classmethod
    def of(
        cls,
        counts: tuple[float | None, float | None, float | None],
        lead: float,
        ends: tuple[float, float] | None,
        covers: str,
    ) -> "HeadToHead":
        """From wins, losses and draws, and the lead with the `ends` of its 95% interval, if any."""
        if ends is None:
            return cls(elo_of_lead(lead), None, None, *counts, lead, None, None, None)
        low, high = map(elo_of_lead, ends)
        return cls(elo_of_lead(lead), low, high, *counts, lead, *ends, covers)


def in_words(gap: Mapping[str, Any] | None) -> str:
    """Such as `+45 (+31 to +59)`, for a head-to-head or a tournament gap, or their JSON."""
    if gap is None:
        return ""

    def number(key: str, lead: str) -> str:
        return f"{gap[key]:+z.0f}" if gap[key] is not None else "+∞" if gap[lead] > 0 else "-∞"

    if gap["low"] is None and not gap.get("covers"):
        return f"{number('elo', 'lead')} (no interval)"
    return f"{number('elo', 'lead')} ({number('low', 'lead_low')} to {number('high', 'lead_high')})"
