"""What the results of studies share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tangled.core.errors import unknown
from tangled.core.extras import require_extra
from tangled.core.paths import user_path
from tangled.core.records import Record
from tangled.core.storage import PICTURES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result:
    """Its tables and figures all come from its JSON, so a stored run has the same ones."""

    kind = ""  # as in run.json

    def to_json(self) -> Record:
        raise NotImplementedError

    def _games(self) -> Iterable[Record]:
        return ()

    def frames(self) -> dict[str, Any]:
        """Each of its tables as a pandas frame, by name."""
        require_extra("tables", "pandas")
        import pandas as pd

        data = self.to_json() | {"games": [*self._games()]}
        found = {
            name: pd.json_normalize(rows)
            for name, rows in data.items()
            if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)
        }
        if "confusion" in data:
            found["confusion"] = pd.DataFrame(data["confusion"]).T.rename_axis("truth")
        return found

    def figures(self) -> dict[str, "Figure"]:
        """New matplotlib figures, by name. They follow the style that is in force."""
        from tangled.views.catalog import FIGURES

        return FIGURES[self.kind](self.to_json()) if self.kind in FIGURES else {}

    def save_figures(self, folder: str | Path, format: str = "svg") -> list[Path]:
        """Write each figure into `folder` as svg, pdf or png, and return the paths."""
        from tangled.views.figures import save

        if (suffix := "." + str(format).lower().lstrip(".")) not in PICTURES:
            raise unknown("format", str(format), [each[1:] for each in PICTURES])
        drawn = {user_path(folder) / f"{name}{suffix}": x for name, x in self.figures().items()}
        for path, figure in drawn.items():
            save(figure, path)
        return [*drawn]


@dataclass(frozen=True)
class PlainResult(Result):
    """A result whose fields are plain data. Its JSON adds what made it."""

    _about: Record = field(repr=False, kw_only=True)

    def to_json(self) -> Record:
        return {name: value for name, value in vars(self).items() if name != "_about"} | self._about
