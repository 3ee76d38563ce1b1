"""Agents from their names, such as `MCTS[100,SE]` or `module:object`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from tangled.agents import alphazero, baselines
from tangled.agents.context import Context, checked_compute
from tangled.agents.contract import AgentRequest, AgentSpec, NamedReward
from tangled.agents.own_context import context_for
from tangled.agents.users import UserAgent
from tangled.arena.ratings import name_key
from tangled.core.arguments import names_wrong_types
from tangled.core.errors import TangledError, unknown
from tangled.core.protocols import Agent
from tangled.core.workers import Workers
from tangled.io.spec import code_identity, names_user_object, user_name

KINDS = [
    baselines.RANDOM,
    baselines.GREEDY,
    baselines.MCTS,
    baselines.PERFECT,
    alphazero.ALPHAZERO,
]
_FORMS = f"{', '.join(kind.examples for kind in KINDS)} or module:object"


@names_wrong_types
def make_agent(
    board: Any,
    agent: Any,
    *,
    rules: str = "fixed",
    network: Any = None,
    workers: Workers = 1,
    device: str = "cpu",
) -> Agent:
    """Make an agent that plays in `Game(board, rules=rules)`.

    Args:
        board: A name, a path, a `Board`, a networkx graph, a JSON-like entry or a list of edges.
            Or a `TwoPlayerGame` of your own, as `game_experiment` takes it.
        agent: A spec such as `MCTS[100,SE]`, or your own function or class.
        rules: `fixed`, as in the paper, or `claim`, where each player spends a move on a vertex.
        network: Your own torch module, for an `AZ` agent that was trained with it.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        An object whose `act(states, keys)` gives one legal action for each state. `keys` holds one
        unsigned 64-bit number for each state, and is its only source of chance.

    Example:
        >>> import numpy as np
        >>> game, agent = tangled.Game("p3"), tangled.make_agent("p3", "Perfect[GS]")
        >>> (action,) = agent.act(game.step(game.initial(1), [5]), np.zeros(1, np.uint64))
        >>> game.move_names()[action]  # blue's one way to draw after E1P
        'E0P'
    """
    context = context_for(board, rules, checked_compute(workers, device), network)
    return parse_agent(context, agent).build()[0]


def parse_agents(
    context: Context,
    agents: Iterable[Any] | Mapping[str, Any],
    rewards: Mapping[str, NamedReward] = {},
) -> list[AgentSpec]:
    """At least two agents, with names of their own. `agents` may map names to agents."""
    if isinstance(agents, Mapping):
        found = [parse_agent(context, a, rewards).named(str(n)) for n, a in agents.items()]
    else:
        sources = [agents] if isinstance(agents, str) else agents
        found = [parse_agent(context, source, rewards) for source in sources]
    if len(found) < 2:
        raise TangledError(f"a tournament needs at least two agents: add one, such as {_FORMS}")
    seen: Counter[str] = Counter()
    for place, spec in enumerate(found):
        while seen[name_key(found[place].name)]:
            seen[name_key(spec.name)] += 1
            found[place] = spec.named(f"{spec.name}#{seen[name_key(spec.name)]}")
        seen[name_key(found[place].name)] += 1
    return found


def parse_agent(
    context: Context, source: Any, rewards: Mapping[str, NamedReward] = {}
) -> AgentSpec:
    """`rewards` are an experiment's own, by their short names."""
    name = user_name(source).strip()
    if not isinstance(source, str) or names_user_object(name):
        agent = UserAgent(context.unrewarded, name if isinstance(source, str) else source)
        identity = code_identity(agent.source)
        return AgentSpec(name, lambda: (agent, identity))
    request = AgentRequest(name, context, {name_key(key): own for key, own in rewards.items()})
    for kind in KINDS:
        if match := re.fullmatch(rf"{kind.word}\s*{kind.pattern}", name, re.I):
            return kind.parse(request, *match.groups())
    if any(kind.pattern and re.match(rf"{kind.word}\b", name, re.I) for kind in KINDS):
        raise TangledError(f"the agent {name!r} is not complete: write {_FORMS}")
    raise TangledError(
        f"{unknown('agent', name, ['Random', 'Greedy'])}, {_FORMS.split(', ', 2)[2]}"
    )
