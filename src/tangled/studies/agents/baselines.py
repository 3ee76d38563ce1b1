"""The agents that need no training."""

from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.search.agents import PerfectAgent, RandomAgent, RandomRollouts, SearchAgent
from tangled.search.tree import terminal_leaves
from tangled.studies.agents.contract import COUNT_AND_REWARD, AgentKind, AgentRequest, AgentSpec


def _random(request: AgentRequest) -> AgentSpec:
    agent = RandomAgent(request.context.unrewarded)
    return AgentSpec("Random", lambda: (agent, {"kind": "Random"}), instant=True)


def _mcts(request: AgentRequest, count: str, reward: str) -> AgentSpec:
    rollouts, judge = request.rollouts(count, least=1), request.judge(reward)

    def build() -> tuple[Agent, Record]:
        game = request.context.game(judge)
        identity = {"kind": "MCTS", "rollouts": rollouts, "reward": judge.identity}
        return SearchAgent(game, RandomRollouts(game), rollouts), identity

    calls = terminal_leaves(request.context.unrewarded, rollouts, guided=False) / 2
    kind = f"MCTS[{rollouts}]"
    return AgentSpec(request.name, build, kind, request.reward_like(judge), judge, calls)


def _perfect(request: AgentRequest, reward: str) -> AgentSpec:
    judge = request.judge(reward)
    request.context.require_solvable(judge)

    def build() -> tuple[Agent, Record]:
        solution = request.context.solution(judge)
        return PerfectAgent(solution), {"kind": "Perfect", "reward": judge.identity}

    own = request.reward_like(judge)
    return AgentSpec(request.name, build, "Perfect", own, judge, instant=True)


RANDOM = AgentKind("Random", "", "Random", _random)
MCTS = AgentKind("MCTS", COUNT_AND_REWARD, "MCTS[100,SE]", _mcts)
PERFECT = AgentKind("Perfect", r"\[(.*\S.*)\]", "Perfect[SE]", _perfect)
