"""The reference values of tests/data."""

import csv
from pathlib import Path

from tangled import load_board


def rows(name):
    with (Path(__file__).parent / "data" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def chains():
    """Each one's board, state and exact score."""
    return [
        (
            load_board(
                [(spin, spin + 1) for spin in range(len(row["state"]))],
                **{key: row[key] for key in ("red", "blue", "anneal_ns")},
            ),
            row["state"],
            float(row["schrodinger"]),
        )
        for row in rows("chains.csv")
    ]
