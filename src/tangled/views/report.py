"""Reports: each is one HTML file that needs no other."""

import base64
import io
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from tangled.core.records import Record
from tangled.views import experiments, figures


def experiment_report(data: Record) -> str:
    """From the data in an experiment's results.json."""
    truth, approx = data["short_names"]
    roles = {"Truth": data["truth"], "Approximation": data["other"], "Referee": data["referee"]}
    named = [each["parameters"] for each in roles.values()]
    roles |= {
        f"Reward of {agent}": own
        for agent, own in data["rewards"].items()
        if own["parameters"] not in named
    }
    return _template("experiment.html").render(
        data=data,
        truth=truth,
        approx=approx,
        referee=experiments.referee_label(data),
        ratings=experiments.ranked(data),
        adjudicators=roles.items(),
        cells=_cross_table(data["matches"]),
        images=data_addresses(experiments.experiment_figures(data)),
    )


def game_report(data: Record) -> str:
    """For the experiment on a user's own game."""
    images, ratings = data_addresses(experiments.game_figures(data)), experiments.ranked(data)
    roles = [("Truth", data["referee"]), ("Approximation", data["other"])]
    page = _template("game.html")
    return page.render(data=data, images=images, ratings=ratings, adjudicators=roles)


def reproduction_report(data: Record, drawn: dict[int, tuple[str, str, str]]) -> str:
    """From a reproduction's results.json, and each figure's board, caption and image."""
    roles = {each["name"]: each for each in data["approximations"]}
    roles |= {f"Referee of Table {each['table']}": each["referee"] for each in data["tournaments"]}
    return _template("reproduction.html").render(
        data=data,
        adjudicators=roles.items(),
        cells={each["table"]: _cross_table(each["matches"]) for each in data["tournaments"]},
        figures=[
            {"number": number, "board": board, "caption": caption, "image": image}
            for number, (board, caption, image) in drawn.items()
        ],
        gaps=_data_address(figures.paper_gap_chart(data["tournaments"][:3], data["referee"])),
    )


def design_report(data: Record, images: dict[str, str]) -> str:
    """From the data in a design's results.json, and its images by name."""
    rewards = [(each["name"], each) for each in data["rewards"]]
    return _template("design.html").render(data=data, images=images, adjudicators=rewards)


def rivals_report(data: Record, images: dict[str, str]) -> str:
    """From the data in the results.json of a study of rivals, and its images by name."""
    roles = [("Referee", data["referee"]), *((each["name"], each) for each in data["rivals"])]
    return _template("rivals.html").render(data=data, images=images, adjudicators=roles)


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tangled.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "percent": "{:z.1%}".format}
    return environment.get_template(name)


def _cross_table(matches: list[Record]) -> dict[tuple[str, str], Record]:
    """Each match from both sides, with a `lead` from -1 to 1."""
    cells = {}
    for match in matches:
        mirrored = dict(match)
        for won in (key for key in match if key.endswith("wins")):
            lost = won.replace("wins", "losses")
            mirrored[won], mirrored[lost] = match[lost], match[won]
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


def data_addresses(drawn: dict[str, Figure]) -> dict[str, str]:
    """Each figure as text that an <img> can show."""
    return {name: _data_address(figure) for name, figure in drawn.items()}


def saved_images(drawn: dict[str, Figure], folder: Path) -> dict[str, str]:
    """As `data_addresses`, and each figure is also saved under its name."""
    return {name: saved_image(figure, folder / f"{name}.png") for name, figure in drawn.items()}


def saved_image(figure: Figure, path: Path) -> str:
    """Save a PNG file, and give it as such text, since drawing it again takes a second."""
    figures.save(figure, path)
    return _png_address(path.read_bytes())


def _data_address(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", metadata={"Software": None})
    return _png_address(image.getvalue())


def _png_address(image: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(image).decode()
