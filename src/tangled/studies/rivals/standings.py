"""The rows of one setting: each entry, the best that counts, and the truth's own error."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.studies.rivals.entries import MOST_COST, Entry, Said
from tangled.studies.rivals.scoring import Scored, scored
from tangled.studies.rivals.settings import Setting, benchmark

RECORD_SPINS = 60


def counts(entry: Entry) -> bool:
    """Whether it can hold a record: it judged the benchmark's 60 spins at each time, cheaply."""
    largest = (name for name, x in benchmark().items() if x.board.vertices == RECORD_SPINS)
    return all(name in entry.said and entry.said[name].cost <= MOST_COST for name in largest)


def standings(setting: Setting, entries: Sequence[Entry], unit: float) -> list[Record]:
    """A row for each entry that answered here. A cost of 1 takes `unit` seconds."""
    here = [(entry, said) for entry in entries if (said := entry.said.get(setting.name))]
    found = [_scored(setting, entry, said) for entry, said in here]
    holders = [
        (own.record["loss"], own.record["share"], place)
        for place, ((entry, _), own) in enumerate(zip(here, found, strict=True))
        if entry.stored and counts(entry) and own.record["openings"]
    ]
    best, exact, rows = min(holders)[-1] if holders else None, _truth_cost(setting), []
    for place, ((entry, said), own) in enumerate(zip(here, found, strict=True)):
        row = _about(setting) | {"rival": entry.name, "method": said.method}
        row |= {"stored": entry.stored, "counts": counts(entry), "cost": said.cost}
        row |= {"seconds_per_state": said.cost * unit, "exact_seconds": exact * unit}
        row |= {"cheaper": said.cost < exact} | own.record | {"against": None}
        if best not in (None, place):
            assert best is not None
            row["against"] = {"rival": here[best][0].name} | own.against(found[best])
        rows.append(row)
    return rows


def truth_row(setting: Setting, unit: float) -> Record:
    """Its own error: on the tensor network, the run before the last is scored as if a rival."""
    truth, cost = setting.truth, _truth_cost(setting)
    before = (truth.correlations - truth.changes)[(slice(None), *setting.board.graph.pairs())]
    own = scored(setting, {"correlations": before, "endings": truth.ending_scores})
    facts = {"method": ", ".join(sorted({*truth.methods})), "exact": not truth.changes.any()}
    return _about(setting) | facts | {"cost": cost, "seconds_per_state": cost * unit} | own.record


def _truth_cost(setting: Setting) -> float:
    return fmean(runs[-1]["cost"] for runs in setting.truth.runs)


def _about(setting: Setting) -> Record:
    board = setting.board
    row = {"board": board.name, "spins": board.vertices, "edges": len(board.edges)}
    return row | {"epsilon": board.epsilon, "anneal_ns": board.anneal_ns}


def _scored(setting: Setting, entry: Entry, said: Said) -> Scored:
    if said.questions != setting.questions("correlations" in said.arrays):
        raise TangledError(
            f"the entry {entry.name} answers other questions than those of {setting.name} here: "
            "give the boards, seed and openings that made it, or enter its rival again"
        )
    if not all(np.isfinite(each).all() for each in said.arrays.values()):
        raise TangledError(f"{entry.name} gives numbers beyond any score's range: correct it")
    return scored(setting, said.arrays)
