"""How long a run trains. This module loads no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.protocols import Env
from tangled.core.records import Record
from tangled.learn.settings import Settings

_GROWTH = 8  # a growing iteration adds one game for so many earlier ones


@dataclass(frozen=True)
class Budget:
    """A run's total length, which includes what it did before it was resumed.

    It ends at the first of its limits. `adjudications` is never exceeded.
    """

    iterations: int | None = None
    minutes: float | None = None
    adjudications: int | None = None

    def __post_init__(self) -> None:
        if self.minutes is not None and self.iterations is not None:
            raise TangledError("both minutes and iterations are set: give one")
        if self.minutes is not None:
            require_number("minutes", self.minutes, positive=True)
        elif self.iterations is not None or self.adjudications is None:
            require_count("iterations", self.iterations)
        if self.adjudications is not None:
            require_count("adjudications", self.adjudications)

    def spent(self, history: list[Record]) -> float:
        """The share of the budget that these iterations used."""
        seconds = [record["seconds"] for record in history]
        uses = [
            (len(history), self.iterations),
            # Half of another iteration counts, so a run ends as near to its time as it can.
            ((sum(seconds) + sum(seconds[-1:]) / 2) / 60, self.minutes),
            (sum(record["adjudications"] for record in history), self.adjudications),
        ]
        return max(used / limit for used, limit in uses if limit)

    def next_iteration(
        self, settings: Settings, envs: Sequence[Env], history: list[Record]
    ) -> Settings | None:
        """`settings` with as many games as fit even at their worst, or None if the run is over."""
        if self.spent(history) >= 1:
            return None
        if settings.self_play.first_games:
            grown = max(
                settings.self_play.first_games, sum(row["games"] for row in history) // _GROWTH
            )
            settings = _with_games(settings, min(grown, settings.self_play.games), len(envs))
        if self.adjudications is None:
            return settings
        left = self.adjudications - sum(record["adjudications"] for record in history)
        for games in range(settings.self_play.games, len(envs) - 1, -1):
            fewer = _with_games(settings, games, len(envs))
            if _worst_case(fewer, envs) <= left:
                return fewer
        return None

    def require_room(self, settings: Settings, envs: Sequence[Env]) -> None:
        if not self.next_iteration(settings, envs, []):
            least = _worst_case(_with_games(settings, len(envs), len(envs)), envs)
            raise TangledError(
                f"{self.adjudications:,} adjudications may not be enough for one game of self-play "
                f"and its checks: allow at least {least:,}"
            )


def _with_games(settings: Settings, games: int, least: int) -> Settings:
    def scaled(count: int) -> int:
        return count and max(least, count * games // settings.self_play.games)

    checks = {
        name: scaled(count) for name, count in vars(settings.checks).items() if "games" in name
    }
    return settings.changed(games=games, **checks)


def _worst_case(settings: Settings, envs: Sequence[Env]) -> int:
    """The adjudications of an iteration in which every rollout ends in a new terminal state."""
    moves, alone = max(env.horizon for env in envs), envs[0].players == 1
    contests = (
        settings.checks.gating_games * (moves * settings.checks.gating_rollouts + 1)
        + settings.checks.probe_games
        + settings.checks.baseline_games
    )
    searched = (
        0 if settings.self_play.learned_terminal_values else moves * settings.self_play.rollouts
    )
    return settings.self_play.games * (searched + 1) + contests * (2 if alone else 1)
