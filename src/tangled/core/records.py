"""Plain JSON data. This module loads nothing, so that the command line can start at once."""

from typing import Any

Record = dict[str, Any]
