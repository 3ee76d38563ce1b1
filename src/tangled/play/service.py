"""A board made ready for a person: opponents, advice and a first verdict, within seconds.

Threads may share one. Its opponents come from a fixed list, so no name here loads code.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from tangled.agents.board_context import BoardContext
from tangled.agents.specs import parse_agent
from tangled.core.errors import TangledError, unknown
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.core.seeding import digest, fold, numbered_keys, seed_from
from tangled.game.adjudicators.contract import Adjudicator, Verdicts
from tangled.game.board import Board
from tangled.game.env import Game
from tangled.game.judging import BEYOND_EXACT
from tangled.game.tables.refined import Refined
from tangled.game.tables.selection import uses_table, without_table
from tangled.search.agents import SearchAgent
from tangled.search.endgame import EndgameAgent
from tangled.search.policies import Policy, puct_policy, uct_policy
from tangled.search.solver import Solution

MOST_WORK_FOR_STATE = 2**20 * 40  # amplitudes times nanoseconds
MOST_SECONDS_FOR_STATE, MOST_SECONDS_FOR_TABLE = 30, 20
_MOST_TABLED_EDGES = 15
_QUICK_SECONDS = 2  # a slower verdict is only as precise as its winner needs
_ADVICE_WITH_TABLE, _ADVICE_TIMES_EDGES, _ADVICE_WITH_NETWORK = 5000, 27_000, 200  # rollouts
_PATIENCE = 1.0  # seconds
_ORDER_WITH_TABLE = ["Random", "MCTS[10,SE]", "MCTS[100,SA]", "MCTS[100,SE]", "Greedy"]
_ORDER_WITH_TABLE += ["AZ[100,SA]", "Greedy[4,SE]", "AZ[100,SE]", "Perfect[SE]"]
_ORDER_WITHOUT_TABLE = ["Random", "MCTS[10,surrogate]", "MCTS[100,SA]", "MCTS[100,surrogate]"]
_ORDER_WITHOUT_TABLE += ["Greedy", "Greedy[4,surrogate]", "AZ[100,SA]", "AZ[100,surrogate]"]
_ORDER_WITHOUT_TABLE += ["AZ[100,learned]", "AZ[100,SE]"]


class Busy(Exception):
    """Another thread is still preparing what this call needs."""


class PlayService:
    """Prepares each opponent and reward on first use, and keeps it."""

    def __init__(self, board: Board, rules: str) -> None:
        self._context = BoardContext(board, rules)
        self.board, self.game = board, self._context.unrewarded
        exact = 2**board.vertices * board.anneal_ns <= MOST_WORK_FOR_STATE
        self._quantum = "SE" if exact else "learned"
        self._ready: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @cached_property
    def _tabled(self) -> bool:
        return self._quantum == "SE" and self._has_table(self._context.reward("SE"))

    @cached_property
    def _solvable(self) -> bool:
        return self._tabled and self._can_solve(self._context.reward("SE"))

    def _has_table(self, judge: Adjudicator) -> bool:
        seconds, simulated = MOST_SECONDS_FOR_TABLE, judge.innermost
        few_edges = len(self.board.edges) <= _MOST_TABLED_EDGES
        return few_edges and uses_table(simulated, seconds=seconds)

    def _can_solve(self, judge: Adjudicator) -> bool:
        try:
            self._context.require_solvable(judge)
        except TangledError:
            return False
        return self._has_table(judge)

    def solutions(self, judges: list[Adjudicator]) -> list[Solution]:
        """The game solved under each of these rewards, or none if one would take too long."""
        if not all(map(self._can_solve, judges)):
            return []
        solve = self._context.solution
        return [self._once(digest(each.identity), partial(solve, each)) for each in judges]

    @cached_property
    def opponents(self) -> list[str]:
        """The default comes first: the first that knows of quantum physics, and is quick."""
        rewards = "SE" if self._tabled else "surrogate", "SA"
        trained = dict.fromkeys((self._quantum, *rewards))
        names = [f"AZ[100,{reward}]" for reward in trained if self._context.shipped(reward)]
        greedy = f"Greedy[4,{rewards[0]}]", "Greedy"
        names += [f"MCTS[100,{reward}]" for reward in rewards]
        return [
            *names,
            f"MCTS[10,{rewards[0]}]",
            *["Perfect[SE]"] * self._solvable,
            *greedy,
            "Random",
        ]

    @property
    def by_strength(self) -> list[str]:
        """The opponents, the weakest first, as docs/play.md measures them."""
        order = _ORDER_WITH_TABLE if self._tabled else _ORDER_WITHOUT_TABLE
        return [name for name in order if name in self.opponents]

    def _once(self, name: str, make: Callable[[], Any]) -> Any:
        if name not in self._ready:
            if not self._locks[name].acquire(timeout=_PATIENCE):
                raise Busy(f"{self.board.name} is being prepared: ask again in a moment")
            try:
                if name not in self._ready:
                    self._ready[name] = make()
            finally:
                self._locks[name].release()
        return self._ready[name]

    def _rewarded(self, reward: str) -> Game:
        def make() -> Game:
            judge = self._context.reward(reward)
            return self._context.game(judge if self._tabled else without_table(judge))

        return self._once(reward, make)

    def agent(self, name: str) -> Agent:
        if name not in self.opponents:
            raise unknown("opponent", name, self.opponents)
        if reward := name.rstrip("]").replace("[", ",").split(",")[1:]:
            self._rewarded(reward[-1])
        return self._once(name, lambda: parse_agent(self._context, name).build()[0])

    def move_of(self, agent: Agent, state: np.ndarray, seed: int) -> str:
        self._require_unfinished(state)
        keys = fold(numbered_keys(seed_from("play", seed), np.arange(1)), state[-1])
        return self.game.move_names()[agent.act(state[None], keys)[0]]

    def _require_unfinished(self, state: np.ndarray) -> None:
        if self.game.done(state[None])[0]:
            raise TangledError("the game is over: take a move back, or start another")

    def advise(self, state: np.ndarray, solved: tuple[str, Solution] | None = None) -> Record:
        """The `values` of the legal moves, from -1 to 1 for the mover, and the `best` of them.

        They follow the name and the solution of another reward, if that is `solved`.
        """
        self._require_unfinished(state)
        states, names = state[None], np.array(self.game.move_names())
        legal, sign = self.game.legal(states)[0], 1 - 2 * int(self.game.player(states)[0])
        if not solved and self._solvable:
            perfect: Any = self.agent("Perfect[SE]")
            solved = "SE", perfect.solution
        if solved:
            name, solution = solved
            values = sign * solution.move_values(states)[0].astype(float) + 0
            best, source = legal & (values == values[legal].max()), f"perfect play under {name}"
        else:
            values, best, source = self._estimates(states, legal, sign)
        return {
            "exact": bool(solved),
            "source": source,
            "values": dict(zip(names[legal].tolist(), values[legal].tolist(), strict=True)),
            "best": names[best].tolist(),
        }

    def _estimates(
        self, states: np.ndarray, legal: np.ndarray, sign: int
    ) -> tuple[np.ndarray, np.ndarray, str]:
        name = self.opponents[0]
        agent, guided = self.agent(name), name.startswith("AZ")
        agent = agent.earlier if isinstance(agent, EndgameAgent) else agent
        assert isinstance(agent, SearchAgent)
        rollouts = max(_ADVICE_TIMES_EDGES // len(self.board.edges), self.game.actions)
        rollouts = _ADVICE_WITH_TABLE if self._tabled else min(rollouts, _ADVICE_WITH_TABLE // 5)
        rollouts = _ADVICE_WITH_NETWORK if guided else rollouts
        policy: Policy = puct_policy if guided else uct_policy  # advice gets no noise
        found = policy(agent.env, agent.evaluator, states, self.game.key(states), rollouts)
        values = found.means[0]
        if len(untried := np.flatnonzero(legal & (found.visits[0] == 0))):
            after = self.game.step(states.repeat(len(untried), axis=0), untried)
            if self.game.done(after).all():  # all games have one length
                values[untried] = sign * agent.env.reward(after)
            else:
                guesses = agent.evaluator.evaluate(after, self.game.key(after)).values
                values[untried] = sign * guesses
        best = np.arange(len(values)) == found.actions[0]
        return values, best, "an estimate by " + name.replace("100", str(rollouts))

    def explain(self, state: np.ndarray, referee: Adjudicator | None = None) -> Iterator[Record]:
        """Ever better endings of a game. Their `verdicts` are the referee's and the classical one.

        Beyond exact simulation, a quick estimate comes first, and the truth can take minutes.
        """
        first = self.verdict(referee or self._referee, state)
        classical = self.verdict(self._context.reward("SA"), state)
        yield self.ending([first, classical])
        if referee is None and self.starts_with_estimate:
            judge, owners = (
                Refined(self._context.reward(BEYOND_EXACT)),
                self.game.owners(state[None]),
            )
            colors = self.game.colors(state[None])
            for found in judge.stages(colors[0], owners[0]):
                truth = _described(judge, judge.verdicts(colors, found), owners[0])
                yield self.ending([truth, classical])

    @property
    def starts_with_estimate(self) -> bool:
        return self._quantum != "SE"

    @cached_property
    def _referee(self) -> Adjudicator:
        return for_one_game(self._context.reward(self._quantum))

    def ending(self, verdicts: list[Record]) -> Record:
        """The first of the `verdicts` decides."""
        winner = verdicts[0]["winner"]
        return {"winner": winner, "boundary": self.board.boundary, "verdicts": verdicts}

    def verdict(self, judge: Adjudicator, state: np.ndarray) -> Record:
        states = state[None]
        if not self.game.done(states)[0]:
            raise TangledError("the game is not over: color every edge first")
        owners = self.game.owners(states)
        return _described(judge, judge.judge(self.game.colors(states), owners), owners[0])


def _described(judge: Adjudicator, verdicts: Verdicts, owners: np.ndarray) -> Record:
    (found,) = verdicts.to_json()
    rows = found["correlations"] and [found["correlations"][owner] for owner in owners]
    return (
        judge.about()
        | {key: found[key] for key in ("score", "error", "winner")}
        | dict(zip(("with_red", "with_blue"), rows or (None, None), strict=True))
    )


def for_one_game(judge: Adjudicator) -> Adjudicator:
    return judge if judge.capabilities.seconds_per_state < _QUICK_SECONDS else without_table(judge)
