"""One function for each search policy.

Each takes states [N, ...] that are not done, and one key (uint64 [N]) for each.
"""

from collections.abc import Callable

import numpy as np

from tangled.core.protocols import Env, Evaluator
from tangled.search.exploration import Noise, halving_quotas, with_gumbel_noise, with_noise
from tangled.search.kernels import advance_by_halving, advance_by_puct, advance_by_uct
from tangled.search.tree import Rule, SearchResult, search

Policy = Callable[[Env, Evaluator, np.ndarray, np.ndarray, int], SearchResult]


def uct_policy(
    env: Env, evaluator: Evaluator, states: np.ndarray, keys: np.ndarray, rollouts: int
) -> SearchResult:
    """Upper confidence bounds, with no priors (Kocsis and Szepesvári, ECML 2006)."""
    return search(env, evaluator, states, keys, rollouts, Rule(advance_by_uct))


def puct_policy(
    env: Env,
    evaluator: Evaluator,
    states: np.ndarray,
    keys: np.ndarray,
    rollouts: int,
    noise: Noise | None = None,
) -> SearchResult:
    """AlphaZero's search (Silver and others, arXiv:1712.01815). The roots get any `noise`."""

    def at_root(priors: np.ndarray, legal: np.ndarray, keys: np.ndarray) -> np.ndarray:
        return priors if noise is None else with_noise(priors, legal, keys, noise)

    return search(env, evaluator, states, keys, rollouts, Rule(advance_by_puct, at_root))


def gumbel_policy(
    env: Env,
    evaluator: Evaluator,
    states: np.ndarray,
    keys: np.ndarray,
    rollouts: int,
    max_num_considered_actions: int,
) -> SearchResult:
    """A root draws so many moves from its priors, and halves them in rounds. Below it is PUCT.

    See Danihelka and others, "Policy improvement by planning with Gumbel", ICLR 2022.
    """

    def at_root(priors: np.ndarray, legal: np.ndarray, keys: np.ndarray) -> np.ndarray:
        return with_gumbel_noise(priors, keys)

    quotas = halving_quotas(max_num_considered_actions, rollouts)
    return search(env, evaluator, states, keys, rollouts, Rule(advance_by_halving, at_root, quotas))
