"""Plain data. This module loads no library, so that the command line can start at once."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

Record = dict[str, Any]


class Fields(Mapping[str, Any]):
    """For a dataclass that is a row of a result: `row.elo` and `row["elo"]` are the same."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def to_json(self) -> Record:
        return as_json(self)


def as_json(value: Any) -> Any:
    """With dictionaries and lists in place of rows and tuples, and text in place of paths."""
    if isinstance(value, Mapping):
        return {name: as_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(as_json, value)]
    return str(value) if isinstance(value, PurePath) else value
