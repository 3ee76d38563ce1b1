"""Training a network to play Tangled."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from tangled.core.errors import TangledError, require_count, require_number
from tangled.core.storage import Record, write_csv
from tangled.game.adjudicator import Adjudicator
from tangled.game.adjudicator_specs import AdjudicatorLike
from tangled.game.board_files import BoardLike
from tangled.learn import presets
from tangled.learn.presets import Budget, Settings
from tangled.physics.symmetry import MOST_EDGES
from tangled.studies.venue import Venue


@dataclass(frozen=True)
class Training:
    folder: Path
    adjudicator: Adjudicator
    history: list[Record] = field(repr=False)  # one record an iteration

    def to_json(self) -> Record:
        totals = {key: sum(row[key] for row in self.history) for key in ("games", "adjudications")}
        return {
            "iterations": len(self.history),
            **totals,
            "minutes": sum(row["seconds"] for row in self.history) / 60,
            "board": self.adjudicator.board.to_json(),
            "adjudicator": self.adjudicator.about(),
            "history": self.history,
        }


def train(
    board: BoardLike,
    out: str | Path,
    adjudicator: AdjudicatorLike = "schrodinger",
    *,
    iterations: int | None = None,
    minutes: float | None = None,
    preset: str = "default",
    rules: str = "fixed",
    draw_reward: float = 0.0,
    seed: int = 0,
    workers: int = 1,
) -> Training:
    """Train in the folder `out`, or go on there, until the run has `iterations` or `minutes`."""
    venue = Venue(board, rules, workers)
    require_count("seed", seed, least=0)
    settings, budget = plan(venue, preset, draw_reward, iterations, minutes)
    return train_in(
        Path(out).expanduser(), venue, venue.adjudicator(adjudicator), settings, budget, seed
    )


def plan(
    venue: Venue, preset: str, draw_reward: float, iterations: int | None, minutes: float | None
) -> tuple[Settings, Budget]:
    settings = presets.preset(preset, costly_rewards=len(venue.board.edges) > MOST_EDGES)
    require_number("draw_reward", draw_reward)
    if draw_reward >= 1:
        raise TangledError(f"draw_reward must be below a win's 1, not {draw_reward}")
    if iterations is None and minutes is None:
        iterations = settings.iterations
    return replace(settings, draw_reward=float(draw_reward)), Budget(iterations, minutes)


def train_in(
    folder: Path,
    venue: Venue,
    reward: Adjudicator,
    settings: Settings,
    budget: Budget,
    seed: int,
    referee: Adjudicator | None = None,
) -> Training:
    from tangled.learn import training
    from tangled.views import figures

    game, refereed = venue.game(reward), venue.game(referee) if referee else None
    history = training.train(
        game,
        folder,
        venue.identity | {"reward": reward.identity},
        settings,
        budget,
        seed=seed,
        workers=venue.workers,
        referee=refereed,
        label=f"Training on {reward.name}",
    )
    write_csv(folder / "curves.csv", history, list(history[0]))
    figure = figures.learning_curves({reward.name: history}, referee.name if referee else None)
    figures.save(figure, folder / "curves.png")
    return Training(folder, reward, history)
