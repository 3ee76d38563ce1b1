"""Getting what the ledger lacks from a chip: within the budget, and never twice."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.progress import progress
from tangled.core.seeding import digest, seed_from
from tangled.core.workers import slices
from tangled.physics.hardware.budget import current_budget
from tangled.physics.hardware.chips import Chip, Forgotten, Refused
from tangled.physics.hardware.embeddings import find_copies
from tangled.physics.hardware.ledger import LOST, OPEN, REFUSED, Entry, Ledger
from tangled.physics.hardware.requests import Layout
from tangled.physics.simulator import Graph

_IN_FLIGHT = 16  # requests, so that their waits in the queue overlap
_MARGIN = 1.2  # a request may take longer than its estimate


@dataclass(frozen=True)
class Order:
    """What one problem's answer consists of: `slots` placements, each of `reads` reads."""

    graph: Graph
    anneal_ns: float
    slots: int
    reads: int
    seed: int

    @property
    def settings(self) -> dict:
        return vars(self) | {"graph": vars(self.graph), "anneal_ns": float(self.anneal_ns)}

    @property
    def task(self) -> str:
        return digest(self.settings)

    def missing(self, ledger: Ledger, solver: str | None, problems: np.ndarray) -> np.ndarray:
        """int [K, 2]: the row of `problems` [N, E] and the slot of each placement still to run."""
        task, every = self.task, set(range(self.slots))
        pairs = [
            (row, slot)
            for row, coupling in enumerate(problems)
            for slot in sorted(every - ledger.answered_slots(task, solver, coupling))
        ]
        return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def copies_on(chip: Chip, graph: Graph, ledger: Ledger) -> np.ndarray:
    """int [copies, V], found once for each state of the chip."""
    place = digest(chip.name, chip.graph_id, vars(graph))
    if (copies := ledger.copies(place)) is None:
        ledger.keep_copies(place, copies := find_copies(graph, chip.network))
    return copies


def buy(order: Order, problems: np.ndarray, chip: Chip, ledger: Ledger, timeout: float) -> None:
    """Complete the answers to distinct `problems` [N, E]. The caller holds the ledger's lock."""
    lost = [entry for entry in ledger.entries(chip.name, LOST) if entry.label not in chip.looked_up]
    for entry in ledger.entries(chip.name, OPEN) + lost:
        _recover(entry, chip, ledger, timeout)
    if not len(missing := order.missing(ledger, chip.name, problems)):
        return
    chip.check(order.anneal_ns)
    ledger.keep_task(order.task, order.settings)
    copies = copies_on(chip, order.graph, ledger)
    seconds = chip.seconds(copies.size, order.reads, order.anneal_ns)
    pieces = [missing[piece] for piece in slices(len(missing), len(copies))]
    with progress(f"Asking {chip.name}" if len(pieces) > 1 else "", len(pieces)) as advance:
        while pieces:
            count, tickets = min(_affordable(ledger, seconds), _IN_FLIGHT), []
            for piece in pieces[:count]:
                layout = _layout(order, problems, piece, copies)
                entry = ledger.announce(order.task, chip.name, chip.graph_id, layout, seconds)
                ticket = chip.send(layout.model(), order.reads, order.anneal_ns, entry.label)
                tickets.append((entry, ticket))
            _collect(tickets, chip, ledger, timeout)
            pieces = pieces[count:]
            advance(len(tickets))


def _affordable(ledger: Ledger, seconds: float) -> int:
    budget, spent = current_budget(), ledger.spent()
    if (count := int((budget - spent) / (_MARGIN * seconds))) < 1:
        raise TangledError(
            f"the QPU budget of {budget:g} s allows no more: {ledger.path} has {spent:.3f} s "
            f"spent, and a request takes about {seconds:.3f} s; nothing is lost, and the same "
            "command with a larger --budget goes on from here"
        )
    return count


def _layout(order: Order, problems: np.ndarray, piece: np.ndarray, copies: np.ndarray) -> Layout:
    # Idle copies cost the same, so they repeat the placements under other gauges.
    rows, slots = np.tile(piece, (len(copies) // len(piece), 1)).T
    seed = seed_from("layout", order.task, problems[piece[:, 0]].tolist(), piece[:, 1].tolist())
    return Layout.at_random(order.graph, problems[rows], slots, copies, seed)


def _collect(tickets: list[tuple], chip: Chip, ledger: Ledger, timeout: float) -> None:
    """Store each answer, also those behind a request that was refused."""
    refusals = []
    for entry, ticket in tickets:
        try:
            ledger.keep_answer(entry, chip.wait(ticket, timeout, partial(ledger.keep_id, entry)))
        except Refused as refusal:
            ledger.close_unanswered(entry, REFUSED)
            refusals.append(refusal)
    if refusals:
        raise refusals[0]


def _recover(entry: Entry, chip: Chip, ledger: Ledger, timeout: float) -> None:
    try:
        ledger.keep_answer(entry, chip.recover(entry, timeout))
    except Refused:
        ledger.close_unanswered(entry, REFUSED)
    except Forgotten:  # it may have run all the same, so the next connection asks again
        ledger.close_unanswered(entry, LOST)
        chip.looked_up.add(entry.label)
