"""The figures of tournaments and experiments."""

from matplotlib.figure import Figure

from tangled.core.records import Record
from tangled.views import boards, figures
from tangled.views.palette import reward_colors

_LEAST_BOUNDARY = 1e-4  # as in the rules


def ranked(data: Record) -> list[Record]:
    return sorted(data["ratings"], key=lambda row: -row["elo"])


def _referee_name(data: Record) -> str:
    judge = data["referee"]
    is_truth = "truth" in data and judge["name"] == data["truth"]["name"]
    return figures.draws_of(judge) + (data["short_names"][0] if is_truth else judge["name"])


def referee_label(data: Record) -> str:
    return f"{_referee_name(data)}, {data['referee']['description']}"


def tournament_figures(data: Record) -> dict[str, Figure]:
    return {"ratings": figures.rating_chart(ranked(data), _colors(data), referee_label(data))}


def _colors(data: Record) -> dict[str, str]:
    """Of each reward, and of each agent that thinks with one."""
    colors = reward_colors(names := data.get("short_names", []))
    twins = [(gap["player"], gap["opponent"]) for gap in data.get("gaps", [])]
    if not names:
        thinkers = {agent: x["name"] for agent, x in data.get("rewards", {}).items() if x}
        colors = reward_colors(thinkers.values())
        return {agent: colors[name] for agent, name in thinkers.items()}
    return colors | {x: colors[name] for pair in twins for x, name in zip(pair, names, strict=True)}


def _trial_figures(data: Record) -> dict[str, Figure]:
    """Those of an experiment that need no board."""
    drawn, referee, name = tournament_figures(data), referee_label(data), _referee_name(data)
    if data["gaps"]:
        drawn["gaps"] = figures.gap_chart(data["gaps"], data.get("estimated_gap"), referee)
    if data["controls"][1:]:
        drawn["controls"] = figures.control_chart(data["controls"], referee)
    if data.get("gap_by_training"):
        drawn["settling"] = figures.gap_curve(data["gap_by_training"], referee)
    runs = data.get("training_by_seed") or {key: [run] for key, run in data["training"].items()}
    if histories := {key: [run["history"] for run in own] for key, own in runs.items()}:
        judge = name if name == data["short_names"][0] else "the referee"
        drawn["curves"] = figures.learning_curves(histories, judge)
    return drawn


def comparison_figures(data: Record) -> dict[str, Figure]:
    names = data.get("short_names") or [data[role]["name"] for role in ("truth", "other")]
    boundary = max(data["board"]["epsilon"], _LEAST_BOUNDARY)
    return {"scores": figures.score_histograms(data["histograms"], names, boundary)}


def experiment_figures(data: Record) -> dict[str, Figure]:
    if "board" not in data:
        return _trial_figures(data)
    board = {"board": boards.board_figure(data["board"])}
    return board | comparison_figures(data) | _trial_figures(data)
