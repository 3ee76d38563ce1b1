"""Search that a trained network guides: `AZ[M,DIR]` and `AZ[M,DIR,ADJ]`."""

import re
from pathlib import Path
from typing import Any

from tangled.core import spec
from tangled.core.errors import TangledError
from tangled.core.paths import user_path
from tangled.core.protocols import Agent, Env, Evaluator
from tangled.core.records import Record
from tangled.core.storage import fingerprint
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import is_built_in
from tangled.game.tables.selection import uses_table
from tangled.learn.settings import USERS
from tangled.search.agents import SearchAgent
from tangled.search.exploration import Noise
from tangled.search.tree import terminal_leaves
from tangled.studies.agents.contract import COUNT_AND_REWARD, AgentKind, AgentRequest, AgentSpec
from tangled.studies.agents.greedy import MOST_ENDGAME_EDGES, with_endgame
from tangled.studies.agents.stored_networks import StoredNetwork, find_network
from tangled.studies.context import BoardContext


def _parse(request: AgentRequest, count: str, rest: str) -> AgentSpec:
    context, rollouts = request.context, request.rollouts(count, least=0)
    module = context.module
    if named := re.fullmatch(r"(.*),\s*network\s*=(.*)", rest, re.I):
        rest, module = named[1], named[2].strip()
    if own := request.own_reward(rest):
        folder, judge = own.folder, own.adjudicator
    else:
        folder, judge = _folder_and_reward(context, rest.strip(), module)
    return AgentSpec(
        request.name,
        lambda: _build(context, rollouts, StoredNetwork.load(folder), judge, module),
        kind=f"AZ[{rollouts}]",
        reward=own,
        judge=judge,
        reward_calls=terminal_leaves(context.unrewarded, rollouts, guided=True) / 2,
        trained_here=own is not None,
    )


def _folder_and_reward(context: BoardContext, rest: str, module: Any) -> tuple[Path, Adjudicator]:
    parts = [rest] if user_path(rest).is_dir() else spec.split_outside_brackets(rest, most=1)
    if is_built_in(parts[0]) and ":" in parts[0] and re.match(r"[\w-]+\s*=", parts[-1]):
        parts = [rest]  # the comma is between an adjudicator's parameters
    network = find_network(context, parts[0])
    network.require_fit(context)
    if network.kind == USERS and module is None:
        raise TangledError(
            f"the network in {network.folder} is a user's own, whose code a stored file never "
            f"imports: name it, as in AZ[100,{network.folder},network=module:object]"
        )
    return network.folder, context.adjudicator(parts[1]) if parts[1:] else network.reward(context)


def _build(
    context: BoardContext, rollouts: int, network: StoredNetwork, judge: Adjudicator, module: Any
) -> tuple[Agent, Record]:
    game = context.game(judge)
    key = game, fingerprint(network.weights)
    if key not in context.evaluators:
        context.evaluators[key] = _evaluator(game, network, context.device, module)
    identity = {"kind": "AZ", "rollouts": rollouts, "reward": judge.identity}
    identity |= {"epsilon": judge.board.epsilon, "weights": key[1]}
    agent = SearchAgent(game, context.evaluators[key], rollouts, _play_noise(network))
    # With a table, the tree search reaches the ends at no cost.
    if not rollouts or not network.record["play_endgame"] or uses_table(judge.innermost):
        return agent, identity
    return with_endgame(game, agent, endgame_edges(rollouts), rollouts), identity | {
        "endgame": True
    }


def network_agent(env: Env, network: StoredNetwork, rollouts: int, device: str) -> Agent:
    """On any Env that the network was trained on."""
    return SearchAgent(env, _evaluator(env, network, device), rollouts, _play_noise(network))


def _evaluator(env: Env, network: StoredNetwork, device: str, module: Any = None) -> Evaluator:
    from tangled.learn.inference import NetworkEvaluator
    from tangled.learn.networks import Architecture

    shape = Architecture(**network.record["architecture"], module=module)
    return NetworkEvaluator(env, shape, network.weights, device)


def _play_noise(network: StoredNetwork) -> Noise:
    return Noise(0.0, network.record["play_noise_min_legal"], network.record["play_noise_power"])


def endgame_edges(calls: int) -> int:
    """The most free edges for which these calls reach a ninth of the final states."""
    return max(edges for edges in range(MOST_ENDGAME_EDGES) if 3**edges <= 9 * calls)


ALPHAZERO = AgentKind("AZ", COUNT_AND_REWARD, "AZ[100,DIR], AZ[100,DIR,ADJ]", _parse)
