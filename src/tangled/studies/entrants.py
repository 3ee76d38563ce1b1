"""Agents from their names: `Random`, `MCTS[M,H]`, `Perfect[H]`, `AZ[M,DIR]` and `module:object`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tangled.arena.ratings import name_key
from tangled.core import spec, text
from tangled.core.errors import TangledError, require_count, unknown
from tangled.core.paths import user_path
from tangled.core.protocols import Agent
from tangled.core.records import Record
from tangled.core.storage import fingerprint
from tangled.core.workers import Workers
from tangled.game.adjudicator import Adjudicator
from tangled.game.adjudicator_specs import is_built_in
from tangled.game.board_files import BoardLike
from tangled.search.agents import PerfectAgent, RandomAgent, RandomRollouts, SearchAgent
from tangled.search.exploration import Noise
from tangled.search.tree import games_at_once
from tangled.studies.trained import Trained, find_network
from tangled.studies.user_agents import UserAgent
from tangled.studies.venue import Venue

_FORMS = "Random, MCTS[100,SE], Perfect[SE], AZ[100,DIR], AZ[100,DIR,ADJ] or module:object"


@dataclass(frozen=True)
class Reward:
    """An adjudicator that an experiment knows by a short name, and where its network goes."""

    adjudicator: Adjudicator
    folder: Path


@dataclass(frozen=True)
class Entrant:
    """An agent that has been checked but not built, since building may need tables or training."""

    name: str
    build: Callable[[], tuple[Agent, Record]] = field(repr=False)  # and all that its play rests on
    kind: str = ""  # such as MCTS[10]: all but the reward
    reward: Reward | None = None  # the experiment's own, if it thinks with one
    judge: Adjudicator | None = None  # that its search asks
    rollouts: int = 0

    @property
    def trained_here(self) -> bool:
        """Whether its network is one that the experiment must train."""
        return self.reward is not None and self.kind.startswith("AZ")

    def named(self, name: str) -> "Entrant":
        return replace(self, name=name)


def make_agent(
    board: BoardLike, agent: Any, *, rules: str = "fixed", workers: Workers = 1, device: str = "cpu"
) -> Agent:
    """An object whose `act(states, keys)` plays in `Game(board, rules=rules)`."""
    return entrant_for(Venue(board, rules, workers, device), agent).build()[0]


def enter(
    venue: Venue, agents: Iterable[Any] | Mapping[str, Any], rewards: Mapping[str, Reward]
) -> list[Entrant]:
    """Entrants with names of their own. `agents` may map names to agents."""
    known = {name_key(name): reward for name, reward in rewards.items()}
    if isinstance(agents, Mapping):
        found = [entrant_for(venue, a, known).named(str(n)) for n, a in agents.items()]
    else:
        found = [
            entrant_for(venue, a, known) for a in ([agents] if isinstance(agents, str) else agents)
        ]
    if len(found) < 2:
        raise TangledError(f"a tournament needs at least two agents: add one, such as {_FORMS}")
    seen: Counter[str] = Counter()
    for place, entrant in enumerate(found):
        while seen[name_key(found[place].name)]:
            seen[name_key(entrant.name)] += 1
            found[place] = entrant.named(f"{entrant.name}#{seen[name_key(entrant.name)]}")
        seen[name_key(found[place].name)] += 1
    return found


def entrant_for(venue: Venue, source: Any, known: Mapping[str, Reward] | None = None) -> Entrant:
    """`known` holds an experiment's own rewards, by the keys of their names."""
    name, known = spec.user_name(source).strip(), known or {}
    if not isinstance(source, str) or spec.names_user_object(name):
        agent = UserAgent(venue.unrewarded, name if isinstance(source, str) else source)
        identity = spec.code_identity(agent.source)
        return Entrant(name, lambda: (agent, identity))
    if name.lower() == "random":
        return Entrant("Random", lambda: (RandomAgent(venue.unrewarded), {"kind": "Random"}))
    if match := re.fullmatch(r"Perfect\s*\[(.*\S.*)\]", name, re.I):
        own = known.get(name_key(match[1]))
        judge = own.adjudicator if own else venue.adjudicator(match[1])
        venue.require_solvable(judge)
        return Entrant(name, lambda: _perfect(venue, judge), "Perfect", own)
    match = re.fullmatch(r"(MCTS|AZ)\s*\[([^,]*),(.*\S.*)\]", name, re.I)
    if not match:
        if re.match(r"(MCTS|AZ|Perfect)\b", name, re.I):
            raise TangledError(f"the agent {name!r} is not complete: write {_FORMS}")
        raise TangledError(f"{unknown('agent', name, ['Random'])}, {_FORMS.partition(', ')[2]}")
    family, rest = match[1].upper(), match[3].strip()
    rollouts = text.parse_count(match[2], f"the rollouts of {name}")
    require_count(f"the rollouts of {name}", rollouts, least=int(family == "MCTS"))
    games_at_once(venue.unrewarded, rollouts)
    kind, own = f"{family}[{rollouts}]", known.get(name_key(rest))
    if family == "MCTS":
        judge = own.adjudicator if own else venue.adjudicator(rest)
        return Entrant(name, lambda: _mcts(venue, rollouts, judge), kind, own, judge, rollouts)
    if own:
        judge = own.adjudicator
        return Entrant(
            name,
            lambda: _az(venue, rollouts, Trained.load(own.folder), judge),
            *(kind, own, judge, rollouts),
        )
    parts = [rest] if user_path(rest).is_dir() else spec.split_outside_brackets(rest, most=1)
    if is_built_in(parts[0]) and ":" in parts[0] and re.match(r"[\w-]+\s*=", parts[-1]):
        parts = [rest]  # the comma is between an adjudicator's parameters
    network = find_network(venue, parts[0])
    network.require_fit(venue)
    judge = venue.adjudicator(parts[1]) if parts[1:] else network.reward(venue)
    return Entrant(name, lambda: _az(venue, rollouts, network, judge), kind, None, judge, rollouts)


def _perfect(venue: Venue, judge: Adjudicator) -> tuple[Agent, Record]:
    return PerfectAgent(venue.solution(judge)), {"kind": "Perfect", "reward": judge.identity}


def _mcts(venue: Venue, rollouts: int, judge: Adjudicator) -> tuple[Agent, Record]:
    game = venue.game(judge)
    identity = {"kind": "MCTS", "rollouts": rollouts, "reward": judge.identity}
    return SearchAgent(game, RandomRollouts(game), rollouts), identity


def _az(venue: Venue, rollouts: int, network: Trained, judge: Adjudicator) -> tuple[Agent, Record]:
    from tangled.learn.inference import NetworkEvaluator
    from tangled.learn.networks import Architecture

    game = venue.game(judge)
    key = game, fingerprint(network.weights)
    if key not in venue.evaluators:
        shape = Architecture(**network.record["architecture"])
        venue.evaluators[key] = NetworkEvaluator(game, shape, network.weights, venue.device)
    identity = {"kind": "AZ", "rollouts": rollouts, "reward": judge.identity}
    identity |= {"epsilon": judge.board.epsilon, "weights": key[1]}
    # Noise in the opening is enough to vary the games. Later it costs our strong networks draws.
    noise = Noise(least_legal=2 / 3 if network.record["settings"].get("sharpness") else 0)
    return SearchAgent(game, venue.evaluators[key], rollouts, noise), identity
