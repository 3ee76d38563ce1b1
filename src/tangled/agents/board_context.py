"""Tangled on one board, under as many rewards as a study needs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tangled.agents.context import Context
from tangled.agents.greedy import GreedyAgent, endgame_edges, with_endgame
from tangled.agents.stored_networks import SHIPPED, StoredNetwork
from tangled.core.errors import TangledError
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.workers import ONE_CORE, Compute, Workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.simulated import has_classes
from tangled.game.adjudicators.specs import (
    AdjudicatorLike,
    is_built_in,
    make_adjudicator,
    restore_adjudicator,
)
from tangled.game.board import Board, boards
from tangled.game.env import Game
from tangled.game.formats.board_files import BoardLike
from tangled.game.judging import judge_resumably
from tangled.game.notation import format_states
from tangled.game.tables.selection import for_batch, uses_table
from tangled.io.spec import without_source
from tangled.learn.settings import ANY_BOARD
from tangled.physics.symmetry import MOST_TABLED_EDGES
from tangled.search.induction import require_memory
from tangled.search.solver import Solution, memory_to_solve
from tangled.store.runs import differences

_TABLE_WORTH = 5  # a free table may take so many times the work, since later points and runs get it


class BoardContext(Context):
    """Those who share a reward share its table, and its solutions."""

    unrewarded: Game

    def __init__(
        self,
        board: BoardLike,
        rules: str = "fixed",
        compute: Compute = ONE_CORE,
        *,
        module: Any = None,
    ) -> None:
        super().__init__(compute, module)
        self.unrewarded = Game(board, None, rules)
        self.board, self.rules = self.unrewarded.board, self.unrewarded.rules
        self.name, self.large = self.board.name, len(self.board.edges) > MOST_TABLED_EDGES
        self.baseline = GreedyAgent(self.unrewarded)
        self._rewards: dict[str, Adjudicator] = {}
        self._games: dict[str, Game] = {}
        self._solutions: dict[tuple[Game, bytes], Solution] = {}

    @property
    def identity(self) -> Record:
        return {"board": self.board.identity, "rules": self.rules}

    def about(self) -> Record:
        return {"board": self.board.to_json(), "rules": self.rules}

    @property
    def workers(self) -> Workers:
        """A paid adjudicator is called from the coordinating process alone."""
        paid = any(game.adjudicator and game.adjudicator.paid for game in self._games.values())
        return 1 if paid else self.free_workers

    @property
    def command_words(self) -> tuple[str, str] | None:
        return next(((each.name, self.rules) for each in boards() if each == self.board), None)

    def on_board(self, agent: str) -> "BoardContext":
        return self

    def stream(self, name: str, agent: Record) -> Record:
        return without_source(agent)

    def reward(self, source: AdjudicatorLike) -> Adjudicator:
        judge = make_adjudicator(self.board, source).on(self.device)
        judge.check()
        if judge is source:
            return judge
        return self._rewards.setdefault(digest(judge.name, judge.identity), judge)

    def game(self, reward: Adjudicator) -> Game:
        key = digest(reward.board.identity, reward.identity)
        if key not in self._games:
            self._games[key] = Game(reward.board, reward, self.rules, workers=self.free_workers)
        return self._games[key]

    def winners(
        self, reward: Adjudicator, finals: np.ndarray, home: Path | None = None
    ) -> np.ndarray:
        rules, states, places = self.unrewarded, finals, np.arange(len(finals))
        if reward.deterministic:
            states, places = np.unique(finals, axis=0, return_inverse=True)
        colors, owners = rules.colors(states), rules.owners(states) if rules.claims else None
        played = self._games.get(digest(reward.board.identity, reward.identity))
        judge = (played and played.adjudicator) or reward
        judge = for_batch(judge, _TABLE_WORTH * len(states), self.free_workers)
        if judge.capabilities.tabled:
            return judge.winners(colors, owners)[places]
        found = judge_resumably(judge, colors, owners, workers=self.free_workers, home=home)
        return found.winners[places]

    def game_rows(self, actions: np.ndarray, finals: np.ndarray) -> Iterator[Record]:
        rules, names = self.unrewarded, self.unrewarded.move_names()
        rows = actions.tolist(), format_states(rules.colors(finals)), rules.owners(finals).tolist()
        for moves, state, (red, blue) in zip(*rows, strict=True):
            written = " ".join(names[action] for action in moves)
            yield {"moves": written, "state": state, "red_vertex": red, "blue_vertex": blue}

    def with_endgame(self, reward: Adjudicator, agent: Agent, calls: int) -> Agent | None:
        if has_classes(reward.innermost) and uses_table(reward.innermost):
            return None  # the tree search then reaches the ends at no cost
        return with_endgame(self.game(reward), agent, endgame_edges(calls), calls)

    def shipped(self, reward: str) -> StoredNetwork | None:
        if not is_built_in(reward):
            return None
        wanted = self.identity | {"reward": self.reward(reward).identity}
        networks = map(StoredNetwork.load, sorted(SHIPPED.iterdir()))
        return next((n for n in networks if not differences(n.record["task"], wanted)), None)

    def require_fit(self, network: StoredNetwork) -> None:
        task = network.record["task"]
        if "board" not in task:
            raise TangledError(f"the network in {network.folder} plays another game than Tangled")
        if network.kind not in ANY_BOARD and (changed := self._other_shape(task)):
            raise TangledError(
                f"the network in {network.folder} was trained on another board (it differs in "
                f"{changed[0]}): train one for this board, or one for any with --preset invariant"
            )
        if task["rules"] != self.rules:
            raise TangledError(
                f"the network in {network.folder} plays other rules: add --rules {task['rules']}"
            )

    def stored_reward(self, network: StoredNetwork) -> Adjudicator:
        """On a new board it is that method with the board's settings."""
        first = network.record["task"]
        if tasks := [t for t in (first, *first.get("others", [])) if not self._other_shape(t)]:
            exact = [task for task in tasks if not differences(task, self.identity)]
            task = (exact or tasks)[0]
            board = Board(name=self.name, **task["board"])
            board = replace(board, red=self.board.red, blue=self.board.blue)
            restored = restore_adjudicator(board, task["reward"])
        else:
            restored = restore_adjudicator(self.board, _on_board(first["reward"], self.board))
        if restored is None:
            raise TangledError(
                f"the network in {network.folder} was trained on a paid or a user's own "
                "adjudicator, or on a file, which a stored name never loads: name the reward, as "
                f"in AZ[100,{network.folder},ADJ]"
            )
        return restored

    def _other_shape(self, task: Record) -> list[str]:
        """Another draw boundary or anneal time is only another reward; the network still fits."""
        shape = ["vertices", "edges", *(["red", "blue"] if self.rules == "fixed" else [])]
        return differences(task["board"], {key: self.board.identity[key] for key in shape})

    def require_solvable(self, judge: Adjudicator, root: np.ndarray | None = None) -> None:
        """Refuse at once what `solution` cannot do."""
        index = self.unrewarded.index(self.unrewarded.initial(1)[0] if root is None else root)
        require_memory(
            memory_to_solve(index),
            f"solving {self.board.name} under {self.rules} rules",
            "solve a position with fewer free edges, or rate agents in a tournament",
        )
        if judge.paid and not judge.capabilities.tabled:
            raise TangledError(
                f"{judge.name} is paid, and solving would ask it about every terminal state: to "
                "pay for that, make its table with tangled.table, and solve with the table"
            )
        if not judge.deterministic:
            raise TangledError(
                f"{judge.name} has fresh noise at each call, so a finished game has no one result "
                "and a position no exact value: solve with a deterministic adjudicator"
            )

    def solution(self, judge: Adjudicator, root: np.ndarray | None = None) -> Solution:
        """The game under this reward, solved from the state `root` or else from the start."""
        root = self.unrewarded.initial(1)[0] if root is None else root
        self.require_solvable(judge, root)
        game = self.game(judge)
        if (key := (game, root.tobytes())) not in self._solutions:
            self._solutions[key] = Solution(game, root, self.workers, f"Solving with {judge.name}")
        return self._solutions[key]


def _on_board(reward: Record, board: Board) -> Record:
    """A reward's identity with this board's anneal time, also in those that it wraps."""
    changes: Record = {"anneal_ns": board.anneal_ns} if "anneal_ns" in reward else {}
    inner = {key: _on_board(reward[key], board) for key in ("of", "truth") if key in reward}
    return reward | changes | inner
