"""Search that a trained network guides: `AZ[M,DIR]` and `AZ[M,DIR,ADJ]`."""

import re
from pathlib import Path
from typing import Any

from tangled.agents.context import Context
from tangled.agents.contract import COUNT_AND_REWARD, AgentKind, AgentRequest, AgentSpec
from tangled.agents.stored_networks import StoredNetwork, find_network
from tangled.core.arrays import fingerprint
from tangled.core.errors import TangledError
from tangled.core.protocols import Agent, Env, Evaluator
from tangled.core.records import Record
from tangled.core.rewards import Reward
from tangled.game.adjudicators.specs import is_built_in
from tangled.io import spec
from tangled.io.paths import user_path
from tangled.learn.settings import USERS
from tangled.search.agents import SearchAgent, varied_puct
from tangled.search.exploration import Noise
from tangled.search.tree import terminal_leaves


def _parse(request: AgentRequest, count: str, rest: str) -> AgentSpec:
    context, rollouts = request.context, request.rollouts(count, least=0)
    module = context.module
    if named := re.fullmatch(r"(.*),\s*network\s*=(.*)", rest, re.I):
        rest, module = named[1], named[2].strip()
    if own := request.own_reward(rest):
        folder, judge = own.folder, own.judge
    else:
        folder, judge = _folder_and_reward(context, rest.strip(), module)

    def searching_with(reward: Reward) -> AgentSpec:
        return AgentSpec(
            request.name,
            lambda: _build(context, rollouts, StoredNetwork.load(folder), reward, module),
            kind=f"AZ[{rollouts}]",
            reward=own,
            judge=reward,
            reward_calls=terminal_leaves(context.unrewarded, rollouts, guided=True) / 2,
            rollouts=rollouts,
            has_network=True,
            trained_here=own is not None,
            searching_with=searching_with if rollouts else None,
        )

    return searching_with(judge)


def _folder_and_reward(context: Context, rest: str, module: Any) -> tuple[Path, Reward]:
    parts = [rest] if user_path(rest).is_dir() else spec.split_outside_brackets(rest, most=1)
    if is_built_in(parts[0]) and ":" in parts[0] and re.match(r"[\w-]+\s*=", parts[-1]):
        parts = [rest]  # the comma is between an adjudicator's parameters
    network = find_network(context, parts[0])
    context.require_fit(network)
    if network.kind == USERS and module is None:
        raise TangledError(
            f"the network in {network.folder} is a user's own, whose code a stored file never "
            f"imports: name it, as in AZ[100,{network.folder},network=module:object]"
        )
    return network.folder, context.reward(parts[1]) if parts[1:] else context.stored_reward(network)


def _build(
    context: Context, rollouts: int, network: StoredNetwork, judge: Reward, module: Any
) -> tuple[Agent, Record]:
    game = context.game(judge)
    key = game, fingerprint(network.weights)
    if key not in context.evaluators:
        context.evaluators[key] = _evaluator(game, network, context.device, module)
    identity = {"kind": "AZ", "rollouts": rollouts, "reward": judge.identity}
    identity |= {"epsilon": judge.epsilon, "weights": key[1]}
    agent = SearchAgent(game, context.evaluators[key], rollouts, varied_puct(_play_noise(network)))
    searches_endgame = rollouts and network.record["play_endgame"]
    if searches_endgame and (better := context.with_endgame(judge, agent, rollouts)):
        return better, identity | {"endgame": True}
    return agent, identity


def _evaluator(env: Env, network: StoredNetwork, device: str, module: Any = None) -> Evaluator:
    from tangled.learn.inference import NetworkEvaluator
    from tangled.learn.networks import Architecture

    shape = Architecture(**network.record["architecture"], module=module)
    return NetworkEvaluator(env, shape, network.weights, device)


def _play_noise(network: StoredNetwork) -> Noise:
    return Noise(0.0, network.record["play_noise_min_legal"], network.record["play_noise_power"])


ALPHAZERO = AgentKind("AZ", COUNT_AND_REWARD, "AZ[100,DIR], AZ[100,DIR,ADJ]", _parse)
