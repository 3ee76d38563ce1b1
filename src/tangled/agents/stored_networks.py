"""Stored networks, a user's and those that ship with the package, and what each one fits."""

from dataclasses import dataclass, field
from pathlib import Path

from tangled.agents.context import Context
from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.adjudicators.specs import is_built_in
from tangled.io.paths import user_path
from tangled.learn.presets import preset_for_network
from tangled.learn.settings import NETWORK, USERS, Model, Settings
from tangled.store.files import load_arrays

SHIPPED = Path(__file__).parent / "data"


@dataclass(frozen=True)
class StoredNetwork:
    """The contents of a network's file, in the current version of its format."""

    folder: Path
    record: Record = field(repr=False)
    weights: Arrays = field(repr=False)

    @classmethod
    def load(cls, folder: Path) -> "StoredNetwork":
        return cls(folder, *load_arrays(folder / NETWORK, "network"))

    @property
    def kind(self) -> str:
        return str(self.record["architecture"]["kind"])

    @property
    def preset(self) -> str:
        return "default" if self.kind == USERS else preset_for_network(self.kind)

    @property
    def model(self) -> Model:
        shape = self.record["architecture"]
        pairs = (shape.get(name, 0) for name in ("pair_width", "pair_blocks", "pair_edges"))
        return Model(self.kind, shape["width"], shape["blocks"], *pairs)

    def require_shape(self, settings: Settings) -> None:
        wanted = settings.model
        if self.model != Model(wanted.network, wanted.width, wanted.blocks, *wanted.pair_size):
            raise TangledError(
                f"the network in {self.folder} is not of this preset's kind and size: use the "
                f"preset that it was trained with, such as --preset {self.preset}"
            )


def find_network(context: Context, name: str) -> StoredNetwork:
    """The network in the folder `name`, or else the shipped one for that reward."""
    folder = user_path(name)
    if folder.name == NETWORK and folder.is_file():
        folder = folder.parent
    if (folder / NETWORK).is_file():
        return StoredNetwork.load(folder)
    if found := context.shipped(name):
        return found
    command, then = f"run `tangled train {context.name}", "--out DIR`, then use AZ[100,DIR]"
    if "board" not in context.identity:
        raise TangledError(f"there is no trained network in {folder}: name an experiment's truth/")
    if not is_built_in(name):
        raise TangledError(f"there is no trained network in {folder}: {command} {then}")
    raise TangledError(
        f"no trained network for {name} on this board is shipped (those are for SE and SA on "
        f"barbell, prism, moser, petersen and challenge, and learned, surrogate and SA on c60, "
        f"with every default): {command} --with {name} {then}"
    )
