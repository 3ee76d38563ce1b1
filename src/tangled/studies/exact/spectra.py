"""Why a state is misjudged: the anneal's levels, and how each method weights the ground states."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from tangled.core.errors import TangledError, memory_size, require_count
from tangled.core.progress import progress
from tangled.core.records import Record
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.game.formats.states import terminal_states
from tangled.game.formats.vertex_names import find_vertex
from tangled.game.notation import COUPLINGS, format_states
from tangled.physics.classical.annealing import SimulatedAnnealing
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.exact.spectrum import MOST_SPINS_FOR_LEVELS, entanglement, even_levels
from tangled.physics.ising import configurations
from tangled.physics.simulator import classical_energies, frustrated
from tangled.store.files import picture_path, save_figure
from tangled.store.results import Figures, PlainResult
from tangled.studies.plans import Plan, study
from tangled.trials.steps import Step

_SNAPSHOT_COST = 3  # times that of a score
_MOST_SPINS, _BYTES_PER_CONFIGURATION = 20, 800
_TIMES, _TIMES_ON_LARGE_BOARDS, _SMALL_BOARD = 201, 51, 9
_MOST_LISTED, _MOST_FOLLOWED = 4096, 64
_SIMULATORS = Schrodinger.name, SimulatedAnnealing.name


@dataclass(frozen=True)
class Spectrum(PlainResult):
    """What `spectrum` returns."""

    kind = "spectrum"

    state: str
    verdicts: dict[str, Record]  # by `quantum`, `classical` and `annealed`
    ground_states: list[Record] = field(repr=False)
    adjacency: list[list[int]] = field(repr=False)  # pairs of places in `ground_states`
    anneal: Record = field(repr=False)

    def draw(self, path: str | Path) -> None:
        save_figure(self.figures()["spectrum"], picture_path(path))

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.spectra import spectrum_figure

        return {"spectrum": spectrum_figure(data)}


@study
def spectrum(
    board: BoardLike,
    state: Any,
    *,
    truth: AdjudicatorLike = "schrodinger",
    approx: AdjudicatorLike = "sa",
    cut: Iterable[Any] | None = None,
    levels: int = 12,
) -> Plan[Spectrum]:
    """Follow one finished state through the anneal, to show why it is misjudged.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        state: Its colors.
        truth: `schrodinger`, with any parameters.
        approx: `sa`, with any parameters.
        cut: The vertices on one side, for the entanglement entropy. By default, red's half.
        levels: How many energy levels to give.

    Returns:
        `verdicts`, `ground_states`, `adjacency`, `anneal`, and `draw(path)`.

    Example:
        >>> len(tangled.spectrum("k3", "PPP").ground_states)
        6
    """
    board = load_board(board)
    colors = terminal_states(state, board)
    if len(colors) != 1:
        raise TangledError(f"a spectrum is of one state, not {len(colors)}: give one")
    if board.vertices > _MOST_SPINS:
        raise TangledError(
            f"a spectrum of {board.vertices} spins would need "
            f"{memory_size(_BYTES_PER_CONFIGURATION << board.vertices)} of memory, and the limit "
            f"is {_MOST_SPINS} spins: use adjudicate to compare scores"
        )
    require_count("levels", levels)
    sources = {"quantum": truth, "classical": "ground", "annealed": approx}
    judges: dict[str, Any] = {role: make_adjudicator(board, s) for role, s in sources.items()}
    quantum, annealer = (judges[role].simulator for role in ("quantum", "annealed"))
    if not quantum or not annealer or (quantum.name, annealer.name) != _SIMULATORS:
        raise TangledError(
            "a spectrum compares schrodinger with ground and sa: the truth and the approximation "
            "can only change their parameters, as in se:schedule=F and sa:sweeps=64"
        )
    text = f"Follow {format_states(colors)[0]} on {board.name} through the anneal"
    seconds = (
        _SNAPSHOT_COST * Schrodinger(board.anneal_ns).capabilities(board.graph).seconds_per_state
    )
    step = Step(text, seconds=seconds)
    return Plan([step], partial(_spectrum, board, colors, judges, _side(board, cut), levels))


def _spectrum(
    board: Board, colors: np.ndarray, judges: dict[str, Any], side: list[int], levels: int
) -> Spectrum:
    quantum, annealer = (judges[role].simulator for role in ("quantum", "annealed"))
    coupling = COUPLINGS[colors[0]]
    energies = classical_energies(board.graph, coupling)
    ground = np.flatnonzero(energies == energies.min())
    anneal, final = _follow(board, quantum, coupling, energies, ground, side, levels)
    weights = {
        "quantum": final,
        "classical": (energies == energies.min()) / len(ground),
        "annealed": annealer.distribution(board.graph, coupling),
    }
    verdicts = {
        role: {key: judge_row[key] for key in ("score", "error", "winner")}
        | judge.about()
        | {"ground_weight": float(weights[role][ground].sum())}
        for role, judge in judges.items()
        for judge_row in judge.judge(colors, correlations=False).to_json()
    }
    listed, adjacency = _ground_states(board, ground[:_MOST_LISTED], weights)
    about = {
        "degeneracy": len(ground),
        "ground_energy": int(energies.min()),
        "frustrated": bool(frustrated(board.vertices, board.graph.endpoints(), coupling[None])[0]),
        "cut": side,
        "board": board.to_json(),
    }
    return Spectrum(format_states(colors)[0], verdicts, listed, adjacency, anneal, _about=about)


def _side(board: Board, cut: Iterable[Any] | None) -> list[int]:
    """By default, the half of the board that leans most toward red."""
    if cut is None:
        red, blue = (
            nx.shortest_path_length(board.graph.network(), end) for end in (board.red, board.blue)
        )
        return sorted(sorted(red, key=lambda v: (red[v] - blue[v], v))[: board.vertices // 2])
    names = cut.replace(",", " ").replace(";", " ").split() if isinstance(cut, str) else cut
    side = {find_vertex(name, "the cut's", board.labels, board.ids) for name in names}
    if not 0 < len(side) < board.vertices:
        raise TangledError("a cut needs vertices on both sides: name some of them, but not all")
    return sorted(side)


def _follow(
    board: Board,
    simulator: Schrodinger,
    coupling: np.ndarray,
    energies: np.ndarray,
    ground: np.ndarray,
    side: list[int],
    levels: int,
) -> tuple[Record, np.ndarray]:
    """Curves through the anneal, each with one entry a time, and the final weights [2^V]."""
    count = _TIMES if board.vertices <= _SMALL_BOARD else _TIMES_ON_LARGE_BOARDS
    rows = []
    with progress("Following the anneal", count) as advance:
        for s, state in simulator.snapshots(board.graph, coupling, count):
            weights = abs(state) ** 2
            row = {"s": s, "entropy": entanglement(state, side)}
            row["ground_weights"] = weights[ground[:_MOST_FOLLOWED]].tolist()
            if board.vertices <= MOST_SPINS_FOR_LEVELS:
                found = even_levels(simulator.schedule, s, energies, state)
                row["energies"], row["occupations"] = (part[:levels].tolist() for part in found)
            rows.append(row)
            advance(1)
    curves = {name: [row[name] for row in rows] for name in rows[0]}
    return {"energies": None, "occupations": None} | curves, weights


def _ground_states(
    board: Board, ground: np.ndarray, weights: dict[str, np.ndarray]
) -> tuple[list[Record], list[list[int]]]:
    """`ground` [G] numbers the configurations, and each of `weights` is [2^V]."""
    spins = configurations(board.vertices)[ground].astype(int)
    scores = (spins[:, board.red] - spins[:, board.blue]) * spins.sum(axis=1)
    flipped = ground[:, None] ^ 1 << np.arange(board.vertices)
    sources, flips = np.nonzero(np.isin(flipped, ground))
    targets = np.searchsorted(ground, flipped[sources, flips])
    listed = [
        {
            "spins": "".join("+" if spin > 0 else "-" for spin in spins[place]),
            "score": int(scores[place]),
            "neighbors": int(np.count_nonzero(sources == place)),
            **{role: float(each[number]) for role, each in weights.items()},
        }
        for place, number in enumerate(ground)
    ]
    return listed, np.column_stack([sources, targets])[sources < targets].tolist()
