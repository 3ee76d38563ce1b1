"""An experiment's report: one HTML file that needs no other."""

import base64
import io

import jinja2
from matplotlib.figure import Figure

from tangled.core.storage import Record
from tangled.views import figures


def experiment_report(data: Record) -> str:
    """From the data in an experiment's results.json."""
    truth, approx = data["short_names"]
    referee = f"{truth}, {data['referee']['description']}"
    ratings = sorted(data["ratings"], key=lambda row: -row["elo"])
    colors = {truth: figures.TRUTH, approx: figures.APPROXIMATION}
    for gap in data["gaps"]:
        colors |= {gap["player"]: figures.TRUTH, gap["opponent"]: figures.APPROXIMATION}
    histories = {name: run["history"] for name, run in data["training"].items()}
    drawn = {
        "board": figures.board_drawing(data["board"]),
        "scores": figures.score_histograms(
            data["histograms"], [truth, approx], data["board"]["epsilon"]
        ),
        "ratings": figures.rating_chart(ratings, colors, referee),
    }
    if data["gaps"]:
        drawn["gaps"] = figures.gap_chart(data["gaps"], data["estimated_gap"], referee)
    if histories:
        drawn["curves"] = figures.learning_curves(histories, truth, colors)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tangled.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "percent": "{:.1%}".format}
    return environment.get_template("experiment.html").render(
        data=data,
        truth=truth,
        approx=approx,
        referee=referee,
        ratings=ratings,
        cells=_cross_table(data["matches"]),
        images={name: _data_address(figure) for name, figure in drawn.items()},
    )


def _cross_table(matches: list[Record]) -> dict[tuple[str, str], Record]:
    """Each match from both sides, with a `lead` from -1 to 1."""
    cells = {}
    for match in matches:
        mirrored = match | {"wins": match["losses"], "losses": match["wins"]}
        cells[match["player"], match["opponent"]] = match
        cells[match["opponent"], match["player"]] = mirrored
    return {
        pair: cell
        | {
            "lead": (cell["wins"] - cell["losses"])
            / (cell["wins"] + cell["losses"] + cell["draws"])
        }
        for pair, cell in cells.items()
    }


def _data_address(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
