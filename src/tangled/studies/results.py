"""What the results of studies share."""

from dataclasses import dataclass, field

from tangled.core.records import Record


@dataclass(frozen=True)
class PlainResult:
    """A result whose fields are plain data. Its JSON adds what made it."""

    _about: Record = field(repr=False, kw_only=True)

    def to_json(self) -> Record:
        return {name: value for name, value in vars(self).items() if name != "_about"} | self._about
