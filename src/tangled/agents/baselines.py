"""The agents that need no training."""

from typing import cast

from tangled.agents.contract import COUNT_AND_REWARD, AgentKind, AgentRequest, AgentSpec
from tangled.agents.greedy import MOST_ENDGAME_EDGES, GreedyAgent, with_endgame
from tangled.core.errors import require_count
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator
from tangled.io import numerals
from tangled.search.agents import PerfectAgent, RandomAgent, RandomRollouts, SearchAgent
from tangled.search.policies import uct_policy
from tangled.search.tree import terminal_leaves


def _random(request: AgentRequest) -> AgentSpec:
    agent = RandomAgent(request.context.unrewarded)
    return AgentSpec("Random", lambda: (agent, {"kind": "Random"}), instant=True)


def _mcts(request: AgentRequest, count: str, reward: str) -> AgentSpec:
    rollouts, judge = request.rollouts(count, least=1), request.judge(reward)

    def build() -> tuple[Agent, Record]:
        game = request.context.game(judge)
        identity = {"kind": "MCTS", "rollouts": rollouts, "reward": judge.identity}
        return SearchAgent(game, RandomRollouts(game), rollouts, uct_policy), identity

    calls = terminal_leaves(request.context.unrewarded, rollouts, guided=False) / 2
    own = request.reward_like(reward, judge)
    return AgentSpec(request.name, build, f"MCTS[{rollouts}]", own, judge, calls, rollouts)


def _greedy(request: AgentRequest, count: str | None, reward: str | None) -> AgentSpec:
    context = request.context.on_board(request.name)
    agent = GreedyAgent(context.unrewarded)
    if count is None or reward is None:
        return AgentSpec("Greedy", lambda: (agent, {"kind": "Greedy"}))
    edges = numerals.parse_count(count, f"the edges of {request.name}")
    require_count(f"the edges of {request.name}", edges, most=MOST_ENDGAME_EDGES)
    judge = cast(Adjudicator, request.judge(reward))

    def build() -> tuple[Agent, Record]:
        identity = {"kind": "Greedy", "edges": edges, "reward": judge.identity}
        return with_endgame(context.game(judge), agent, edges), identity

    # Its first solved move has that many edges left in one seat, and one fewer in the other.
    calls = 2 * 3 ** (min(edges, len(context.board.edges)) - 1)
    kind = f"Greedy[{edges}]"
    return AgentSpec(request.name, build, kind, request.reward_like(reward, judge), judge, calls)


def _perfect(request: AgentRequest, reward: str) -> AgentSpec:
    context = request.context.on_board(request.name)
    judge = cast(Adjudicator, request.judge(reward))
    context.require_solvable(judge)

    def build() -> tuple[Agent, Record]:
        return PerfectAgent(context.solution(judge)), {"kind": "Perfect", "reward": judge.identity}

    own = request.reward_like(reward, judge)
    return AgentSpec(request.name, build, "Perfect", own, judge, instant=True)


RANDOM = AgentKind("Random", "", "Random", _random)
GREEDY = AgentKind("Greedy", r"(?:\[([^,]*),(.*\S.*)\])?", "Greedy, Greedy[4,SA]", _greedy)
MCTS = AgentKind("MCTS", COUNT_AND_REWARD, "MCTS[100,SE]", _mcts)
PERFECT = AgentKind("Perfect", r"\[(.*\S.*)\]", "Perfect[SE]", _perfect)
