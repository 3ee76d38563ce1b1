"""The numbers that Geordie Rose's paper prints."""

import csv
import json
from pathlib import Path

from tangled.arena.match_files import read_matches
from tangled.core.records import Record

DATA = Path(__file__).parent / "data"


def published() -> Record:
    """Tables 1 to 3 as printed, by board, and what the text says beside the figures."""
    return json.loads((DATA / "paper.json").read_bytes())


def published_tournament(table: int) -> Record:
    """One of Tables 4 to 7."""
    rows = csv.DictReader((DATA / f"table{table}_elo.csv").read_text("utf-8").splitlines())
    return {
        "matches": [match.to_json() for match in read_matches(DATA / f"table{table}.csv")],
        "elo": {row["player"]: float(row["elo"]) for row in rows},
    }
