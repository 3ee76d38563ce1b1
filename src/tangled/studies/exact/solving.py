"""The exact value of a position, and the whole tree of a tiny game."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tangled.agents.board_context import BoardContext
from tangled.agents.context import checked_compute
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike
from tangled.game.formats.board_files import BoardLike
from tangled.game.positions import describe_position, picture_of, read_position
from tangled.search.solver import ILLEGAL, Solution
from tangled.studies.exact.game_trees import game_tree, tree_path, write_tree
from tangled.studies.plans import Plan, study
from tangled.trials.steps import Demand, Step

_SECONDS_A_POSITION = 1e-8


@dataclass(frozen=True, repr=False)
class Position:
    """A solved position. Values are 1, 0 or -1, from red's side."""

    adjudicator: Adjudicator
    _solution: Solution
    _state: np.ndarray = field(compare=False)

    @property
    def value(self) -> int:
        return int(self._solution.values(self._state[None])[0])

    @property
    def moves(self) -> dict[str, int]:
        """The value after each legal move."""
        values = self._solution.move_values(self._state[None])[0].tolist()
        named = zip(self._solution.env.move_names(), values, strict=True)
        return {name: value for name, value in named if value != ILLEGAL}

    @property
    def best_moves(self) -> list[str]:
        kept = self.value
        return [name for name, value in self.moves.items() if value == kept]

    def at(self, state: Any) -> "Position":
        """Any position that can follow the one that was solved, at no new cost."""
        found = read_position(self._solution.env, state)
        self._solution.index.locate(found[None])
        return Position(self.adjudicator, self._solution, found)

    def tree(self, merge: bool = True) -> Record:
        """Every position from here on, and every move. `merge` joins symmetric positions."""
        return self.to_json() | game_tree(self._solution, self._state, merge)

    def export_tree(self, path: str | Path, merge: bool = True) -> None:
        """Draw the tree as .png, .svg or .pdf, or write it as .json, .graphml or .dot."""
        write_tree(tree_path(path), self.tree(merge))

    def to_json(self) -> Record:
        game = self._solution.env
        return {
            "value": self.value,
            "best_moves": self.best_moves,
            "moves": self.moves,
            **describe_position(game, self._state),
            "solved_positions": self._solution.positions,
            "board": game.board.to_json(),
            "rules": game.rules,
            "adjudicator": self.adjudicator.about(),
        }

    def _repr_svg_(self) -> str:
        return picture_of(self._solution.env, self._state).svg

    def __repr__(self) -> str:
        return f"<value {self.value:+} under {self.adjudicator.name}: {' '.join(self.best_moves)}>"


@study
def solve(
    board: BoardLike,
    state: Any = None,
    adjudicator: AdjudicatorLike = "schrodinger",
    *,
    rules: str = "fixed",
    workers: Workers = 1,
) -> Plan[Position]:
    """Find a position's value when both players are perfect.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
        state: Colors such as `G--`, or moves such as `E0G`. By default, the empty board.
        adjudicator: A spec such as `sa:sweeps=64`, your own function, or an adjudicator.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        workers: How many local processes share the work, or a `Cluster`.

    Returns:
        `value` (1, 0 or -1 for red), `best_moves`, and `moves` with the value after each.
        `at(state)` gives any later position at no new cost, and `tree()` and `export_tree(path)`
        give the whole game. It draws itself in a notebook.

    Example:
        >>> solved = tangled.solve("k3")
        >>> solved.value, len(solved.best_moves)
        (0, 7)
    """
    context = BoardContext(board, rules, checked_compute(workers))
    root, judge = read_position(context.unrewarded, state), context.reward(adjudicator)
    context.require_solvable(judge, root)
    step = solving_step(context, judge, root)
    return Plan([step], lambda: Position(judge, context.solution(judge, root), root))


def solving_step(context: BoardContext, judge: Adjudicator, root: np.ndarray | None = None) -> Step:
    game = context.unrewarded
    positions = sum(game.index(game.initial(1)[0] if root is None else root).sizes)
    text = f"Solve up to {positions:,} positions of {game.board.name} with {judge.name}"
    finals = 3 ** int((game.colors(game.initial(1) if root is None else root[None]) == 0).sum())
    demands = [] if judge.paid else [Demand(judge, finals, 1)]
    return Step(text, demands, seconds=positions * _SECONDS_A_POSITION)
