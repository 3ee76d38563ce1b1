"""Reports: each is one HTML file that needs no other."""

import base64
import io

import jinja2
from matplotlib.figure import Figure

from tangled.core.elo import in_words
from tangled.core.records import Record
from tangled.views import experiments, paper_figures

Images = dict[str, bytes]  # PNG files, by name


def experiment_report(data: Record, images: Images) -> str:
    """From an experiment's results, on a board or on a user's own game."""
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
        images=_addresses(images),
    )


def reproduction_report(data: Record, images: Images) -> str:
    roles = {each["name"]: each for each in data["approximations"]}
    roles |= {f"Referee of Table {each['table']}": each["referee"] for each in data["tournaments"]}
    return _template("reproduction.html").render(
        data=data,
        adjudicators=roles.items(),
        cells={each["table"]: _cross_table(each["matches"]) for each in data["tournaments"]},
        figures=paper_figures.captions(),
        images=_addresses(images),
    )


def design_report(data: Record, images: Images) -> str:
    rewards = [(each["name"], each) for each in data["rewards"]]
    page = _template("design.html")
    return page.render(data=data, images=_addresses(images), adjudicators=rewards)


def rivals_report(data: Record, images: Images) -> str:
    roles = [(each["name"], each) for each in data["rivals"]]
    return _template("rivals.html").render(data=data, images=_addresses(images), adjudicators=roles)


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tangled.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "percent": "{:z.1%}".format, "elo": in_words}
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
    return _addresses({name: _png(figure) for name, figure in drawn.items()})


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", metadata={"Software": None})
    return image.getvalue()


def _addresses(images: Images) -> dict[str, str]:
    start = "data:image/png;base64,"
    return {name: start + base64.b64encode(image).decode() for name, image in images.items()}
