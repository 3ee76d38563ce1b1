"""A board's file, or its name, as a request brings it."""

import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.board import Board
from tangled.game.formats import xyz
from tangled.game.formats.board_files import graph_of, named_board
from tangled.game.formats.drafts import SETTINGS, Draft
from tangled.game.formats.graph_formats import read_draft
from tangled.game.formats.graph_objects import from_object
from tangled.io.text import as_text
from tangled.views.layouts import layout
from tangled.web.board_registry import require_few_edges, within_limits


@dataclass(frozen=True)
class Upload:
    """`settings` replace those that the contents state."""

    contents: bytes
    settings: dict[str, str]
    file_name: str
    format: str | None
    header: bool | None

    @cached_property
    def _draft(self) -> Draft:
        suffix = PurePath(self.file_name).suffix.lower()
        if self.format is None and suffix in xyz.ASE_EXTENSIONS:
            with tempfile.TemporaryDirectory() as folder:  # ASE reads some formats only by path
                (path := Path(folder) / f"upload{suffix}").write_bytes(self.contents)
                return xyz.read_with_ase(path)
        text = as_text(self.contents, "the upload")
        if len(text.strip().splitlines()) == 1 and (named := named_board(text.strip())):
            return from_object(named.to_json())
        return read_draft(text, self.file_name, self.format, self.header)

    def board(self) -> Board:
        return within_limits(self._draft, self.settings)

    def reading(self) -> Record:
        draft = self._draft
        require_few_edges(draft)
        names, edges, stated = graph_of(draft) if draft.edges else ((), (), {})
        stated |= {seat: names[stated[seat]] for seat in SETTINGS[:2] if seat in stated}
        found = {
            "vertices": names,
            "edges": edges,
            "stated": {k: str(x) for k, x in stated.items()},
        }
        try:
            board = self.board()
        except TangledError as error:
            return found | {"fault": str(error)}
        places = layout(board.identity).view(np.float64).reshape(-1, 2)
        return found | {"board": board.to_json(), "places": places.round(4).tolist()}
