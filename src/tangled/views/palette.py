"""The colors of the game and of the rewards, in every picture."""

from collections.abc import Iterable
from itertools import cycle

RED, BLUE, NEUTRAL, INK = "#c62828", "#1565c0", "#5f6b7a", "#1d2430"
EDGE_COLORS = INK, "#b4bac3", "#2eaf4a", "#6a1b9a"  # uncolored, gray, green, purple

# A reward has one color everywhere. The commonest are told apart with any kind of color vision.
_REWARD_COLORS = {
    "se schrodinger": "#00796b",
    "sa": "#d98200",
    "gs ground": "#6a1b9a",
    "surrogate": "#56b4e9",
    "learned": "#e0559b",
    "pimc": "#795548",
    "svmc": "#9e9d24",
    "tensor": "#283593",
    "coarse": "#66c2a5",
    "noisy": "#607d8b",
    "qa dwave": "#880e4f",
    "corrupt": "#e64a19",
}
_BY_METHOD = {name: color for names, color in _REWARD_COLORS.items() for name in names.split()}
SERIES = [INK, "#0072ce", "#d62839", "#2eaf4a", "#c9a400", "#9aa3af", "#b388ff", "#00bcd4"]


def reward_colors(names: Iterable[str]) -> dict[str, str]:
    """A user's own reward, and a second one of one method, take the colors of plain `SERIES`."""
    found, spare = dict[str, str](), cycle(SERIES)
    for name in dict.fromkeys(names):
        own = _BY_METHOD.get(_method(name))
        found[name] = next(spare) if own is None or own in found.values() else own
    return found


def reward_look(name: str, others: Iterable[str]) -> dict[str, str]:
    """A color and a marker, among `others`. A tuned method is hollow, in its plain one's color."""
    plain = [each.removeprefix("tuned ") for each in (*others, name)]
    color = reward_colors(plain)[plain[-1]]
    marker = "osD^v<>PX"[[*_BY_METHOD.values(), *SERIES].index(color) % 9]
    return {"color": color, "marker": marker} | ({"mfc": "white"} if name != plain[-1] else {})


def _method(name: str) -> str:
    return name.partition(":")[0].lower()
