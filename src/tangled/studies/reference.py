"""Making the reference set. Its own files hold all that is needed to go on, or to go deeper."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.devices import checked_device
from tangled.core.errors import TangledError, require_count, unknown
from tangled.core.progress import progress
from tangled.core.workers import Workers, in_parallel, require_workers
from tangled.game.board import Board
from tangled.game.formats.board_files import load_board
from tangled.game.notation import COUPLINGS
from tangled.game.reference import Reference, ReferencePart, load_reference
from tangled.game.timing import job_seconds, timed
from tangled.io.paths import user_path
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.ising import Ising, Observed
from tangled.physics.tensor.mps import TensorNetwork, next_fineness
from tangled.store.runs import locked
from tangled.studies.plans import Plan, study
from tangled.trials.endgames import greedy_games, true_ending_scores
from tangled.trials.steps import Step

_TIMES = 40.0, 5.0, 15.0  # the paper's comes first
_STATES = {"challenge": 100, "cubic:n=14,seed=14": 100, "c20": 48, "c36": 36, "c60": 12}
_MOST_EXACT_SPINS, _FIRST_BOND = 20, 32
_MOST_ENDINGS_SPINS, _ENDED_OPENINGS = 16, 64
_SETTLED = 0.03  # once a run changes a state by less than this share, it is the last


class _Task(NamedTuple):
    """One run of one state. A `bond` of 0 is exact simulation."""

    problem: Ising
    anneal_ns: float
    bond: int
    fineness: float
    device: str

    @property
    def tolerance(self) -> float:
        return 0.0 if self.bond else 1e-4 if self.problem.spins <= 16 else 0.01

    @property
    def method(self) -> str:
        return f"tensor:bond={self.bond}" if self.bond else f"SE:tolerance={self.tolerance:g}"

    @property
    def simulator(self) -> Schrodinger | TensorNetwork:
        if self.bond:
            return TensorNetwork(self.anneal_ns, bond=self.bond, device=self.device)
        return Schrodinger(self.anneal_ns, tolerance=self.tolerance, device=self.device)


@study
def reference(
    out: str | Path | None = None,
    *,
    boards: Sequence[str] | None = None,
    states: int | None = None,
    bond: int = 128,
    seed: int = 2027,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Reference]:
    """Make the reference set again, or take a copy of it to a larger bond.

    Args:
        out: Its folder, whose finished runs are kept. Without one, this gives the shipped set.
        boards: Only some of `challenge`, `cubic:n=14,seed=14`, `c20`, `c36` and `c60`.
        states: For each board and time. By default from 12 to 100, by the board.
        bond: The tensor network's bond doubles up to this, until a state has settled.
        seed: Of the games.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where anneals run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        The set, as `load_reference` gives it.

    Example:
        >>> len(tangled.reference("mine", boards=["challenge"], states=1).parts)
        3
    """
    if out is None:
        return Plan([], load_reference)
    require_count("bond", bond, least=8, most=4096)
    require_count("seed", seed, least=0)
    require_count("states", 1 if states is None else states, most=10_000)
    require_workers(workers)
    folder, device, games = user_path(out), checked_device(device), []
    for given in [boards] if isinstance(boards, str) else boards or _STATES:
        if (name := str(given).strip().lower()) not in _STATES:
            raise unknown("board of the reference set", name, _STATES)
        games.append((_board(name), states or _STATES[name], seed))

    def stored() -> dict[Path, ReferencePart]:
        return {path: x for each in games for path, x in _parts(folder, *each).items()}

    def run() -> Reference:
        lock = locked(folder)
        try:
            parts = stored()  # again, since another process may have worked here meanwhile
            while _deepen(parts, bond, workers, device):
                pass
            _add_endings(parts, workers)
        finally:
            lock.release()
        return load_reference(folder)

    return Plan([_step(part, bond) for part in stored().values()], run)


def _board(name: str) -> Board:
    if name != "c36":
        return load_board(name)
    # The fullerene with the symmetry D6h: two rings of 12 atoms, each under a hexagon.
    edges = [(ring + n, ring + (n + 1) % 12) for ring in (6, 18) for n in range(12)]
    edges += [(cap + n, cap + (n + 1) % 6) for cap in (0, 30) for n in range(6)]
    for n in range(6):
        edges += [(n, 6 + 2 * n), (7 + 2 * n, 18 + 2 * n), (19 + 2 * n, 30 + n)]
    board = load_board(sorted(map(sorted, edges)), red=0, blue=33, epsilon=0.05, anneal_ns=40)
    return replace(board, name=name)


def _parts(folder: Path, board: Board, count: int, seed: int) -> dict[Path, ReferencePart]:
    """The same games at each time."""
    found, (openings, states) = {}, greedy_games(board, count, seed)
    for anneal_ns in _TIMES:
        path = folder / f"{board.name.partition(':')[0]}-{anneal_ns:g}ns.safetensors"
        new = ReferencePart.unsimulated(replace(board, anneal_ns=anneal_ns), openings, states)
        found[path] = ReferencePart.load(path) if path.exists() else new
        if found[path].board != new.board or not np.array_equal(found[path].states, states):
            raise TangledError(
                f"{path} holds other games: choose another folder, or repeat its seed and states"
            )
    return found


def _next_task(part: ReferencePart, number: int, most_bond: int, device: str) -> _Task | None:
    problem, runs = part.board.graph.problem(COUPLINGS[part.states[number]]), part.runs[number]
    first = 0 if problem.spins <= _MOST_EXACT_SPINS else min(_FIRST_BOND, most_bond // 2)
    task = _Task(problem, part.board.anneal_ns, first, 1.0, device)
    if not runs:
        return task
    if (last := runs[-1])["change"] < _SETTLED or 2 * last["bond"] > most_bond:
        return None
    fineness = next_fineness(last["fineness"], last["crowding"])
    return task._replace(bond=2 * last["bond"], fineness=fineness)


def _step(part: ReferencePart, most_bond: int) -> Step:
    """As if no state settled early."""
    seconds, board = 0.0, part.board
    for number in range(len(part.states)):
        if task := _next_task(part, number, most_bond, "cpu"):
            seconds += task._replace(bond=task.bond and most_bond).simulator.seconds(task.problem)
    text = f"Simulate {len(part.states)} states of {board.name} at {board.anneal_ns:g} ns"
    return Step(text, seconds=seconds)


def _deepen(
    parts: dict[Path, ReferencePart], most_bond: int, workers: Workers, device: str
) -> bool:
    """One more run for the states with the smallest bond. Whether there were any."""
    tasks = [
        (path, number, task)
        for path, part in parts.items()
        for number in range(len(part.states))
        if (task := _next_task(part, number, most_bond, device))
    ]
    tasks.sort(key=lambda each: each[1])  # so that a stopped job has gone as far at every time
    least = min((task.bond for _, _, task in tasks), default=0)
    todo = {place: task for place, (_, _, task) in enumerate(tasks) if task.bond == least}
    with progress(f"Simulating at bond {least}" if least else "Simulating", len(todo)) as advance:
        for place, found in in_parallel(_simulated, todo, workers, threads=False):
            path, number, task = tasks[place]
            run = {
                name: getattr(task, name) for name in ("method", "tolerance", "bond", "fineness")
            }
            run |= {name: float(found[name]) for name in ("crowding", "seconds", "cost")}
            parts[path].add(number, found["matrix"], run)
            parts[path].save(path)
            advance(1)
    return bool(todo)


def _add_endings(parts: dict[Path, ReferencePart], workers: Workers) -> None:
    small = [x for x in parts.items() if x[1].board.vertices <= _MOST_ENDINGS_SPINS]
    todo = {n: part for n, (_, part) in enumerate(small) if not len(part.ending_scores)}
    with progress("Judging other endings", len(todo)) as advance:
        for number, found in in_parallel(_ended, todo, workers, threads=False):
            replace(todo[number], ending_scores=found["scores"]).save(small[number][0])
            advance(1)


def _ended(part: ReferencePart) -> Arrays:
    return {"scores": true_ending_scores(part.board, part.openings[:_ENDED_OPENINGS])}


def _simulated(task: _Task) -> Arrays:
    (moments, crowding), seconds = timed(lambda: _observed(task))
    numbers = {"crowding": crowding, "seconds": round(seconds, 3), "cost": seconds / job_seconds()}
    return {"matrix": moments[0, :-1, :-1]} | {name: np.array(x) for name, x in numbers.items()}


def _observed(task: _Task) -> tuple[np.ndarray, float]:
    """Its moments, as in `Observed`, and how crowded its bonds were."""
    if isinstance(simulator := task.simulator, Schrodinger):
        return simulator.anneal(task.problem).moments, 0.0
    members, parts = zip(*task.problem.parts(), strict=True)
    runs = [simulator.run(part, task.bond, task.fineness) for part in parts]
    found = [Observed(each.moments[None], 0.0, each.samples) for each in runs]
    return Observed.of_parts(members, found).moments, max(each.crowding for each in runs)
