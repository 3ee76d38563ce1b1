"""Training one network in its folder."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tangled.agents.context import Context
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.core.workers import Compute
from tangled.game.adjudicators.specs import is_built_in
from tangled.store.files import save_figure, write_csv
from tangled.store.results import Figures, Headline, Result
from tangled.trials.training_plans import TrainingPlan


@dataclass(frozen=True)
class Training(Result):
    """What `train` returns."""

    kind = "training"
    measure = "mean result against Random, without search"

    folder: Path
    adjudicator: Reward
    history: list[Record] = field(repr=False)  # one record an iteration
    _games_played: Sequence[Record] = field(repr=False)  # what results say of each

    def to_json(self) -> Record:
        totals = {key: sum(row[key] for row in self.history) for key in ("games", "adjudications")}
        first, *others = self._games_played
        return {
            "iterations": len(self.history),
            **totals,
            "minutes": sum(row["seconds"] for row in self.history) / 60,
            **first,
            "other_boards": [other["board"] for other in others],
            "adjudicator": self.adjudicator.about(),
            "history": self.history,
        }

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        return [
            Headline(f"iteration {r['iteration']}", r.get("vs_random")) for r in data["history"]
        ]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.figures import learning_curves

        histories = {data["adjudicator"]["name"]: [data["history"]]}
        return {"curves": learning_curves(histories, None)} if data["history"] else {}


def train_in(
    folder: Path,
    contexts: Sequence[Context],
    rewards: Sequence[Reward],
    chosen: TrainingPlan,
    seed: int,
    referee: Reward | None = None,
) -> Training:
    """Each context has its own reward. A `referee` on the first adds a learning curve."""
    from tangled.learn import training
    from tangled.views import figures

    context, reward, pairs = contexts[0], rewards[0], list(zip(contexts, rewards, strict=True))
    games = [each.game(own) for each, own in pairs]
    task, *others = (each.identity | {"reward": own.identity} for each, own in pairs)
    task |= {"others": others} if others else {}
    baselines = [each.baseline for each in contexts if each.baseline]
    history = training.train(
        games,
        folder,
        training.TrainingRun(task, chosen.settings, chosen.budget, seed, chosen.start),
        compute=Compute(context.workers, context.device),
        referee=context.game(referee) if referee else None,
        baseline=("greedy", baselines) if baselines else None,
        label=f"Training on {reward.name}",
        command=_command(contexts, reward, chosen, seed),
    )
    columns = list(dict.fromkeys(key for row in history for key in row))
    write_csv(folder / "curves.csv", history, columns)
    figure = figures.learning_curves({reward.name: [history]}, referee.name if referee else None)
    save_figure(figure, folder / "curves.png")
    return Training(folder, reward, history, [each.about() for each in contexts])


def _command(
    contexts: Sequence[Context], reward: Reward, chosen: TrainingPlan, seed: int
) -> Callable[[int], str] | None:
    """The command for a number of iterations, if names alone can say all that the run rests on."""
    named = [each.command_words for each in contexts if each.command_words]
    if (
        len(named) < len(contexts)
        or not is_built_in(reward.identity["name"])
        or any(f"{path}=" in reward.name for path in ("schedule", "file"))
        or chosen.start
        or chosen.settings.model.module is not None
        or not chosen.is_usual
        or chosen.budget.adjudications
    ):
        return None
    options = {
        "with": reward.name,
        "preset": chosen.preset,
        "games": chosen.settings.self_play.games,
    }
    options |= {
        "rules": named[0][1],
        "draw-reward": chosen.settings.targets.draw_reward,
        "seed": seed,
    }
    words = ["tangled", "train", *(name for name, _ in named), "--out", "DIR"]
    words += [word for key, value in options.items() for word in (f"--{key}", str(value))]
    words += [word for pair in chosen.changes.items() for word in ("--set", "{}={}".format(*pair))]
    return lambda iterations: shlex.join([*words, "--iterations", str(iterations)])
