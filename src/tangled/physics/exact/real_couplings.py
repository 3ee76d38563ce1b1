"""Exact anneals with any real couplings and fields, eight at a time."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, tee

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.kernels import aligned_zeros
from tangled.core.workers import slices
from tangled.physics.exact import coarse
from tangled.physics.exact.split_steps import LANES, evolve_side_by_side
from tangled.physics.schedule import Schedule
from tangled.physics.simulator import Graph, configurations

# Small errors split the ground states, and the field moves weight between them until it has about
# 0.01 radians left. On the usual schedule, its ratio to the bonds is then this over the time.
_WEAK_FIELD_NS = 4e-3
_MOST_LEVELS = 12
_WORK_PER_CALL = 2**26  # amplitudes times steps: about a second, so that Ctrl-C is heard
_angles = lru_cache(maxsize=256)(coarse.step_angles)
_spins = lru_cache(maxsize=8)(configurations)


def final_chances(
    graph: Graph, biases: np.ndarray, schedule: Schedule, anneal_ns: float, tolerance: float
) -> tuple[np.ndarray, float]:
    """How likely each of the `configurations` is at the end [K, 2^V], and a bound.

    Each row of `biases` [K, E + V] is one problem's couplings and then its fields. K is at most 8.
    The bound is on the error of any score's mean over those problems.
    """
    couplings, fields = np.split(abs(biases), [len(graph.edges)], axis=1)
    incidence = np.eye(graph.vertices)[graph.endpoints()].sum(axis=1)
    # In halves, so that problems with small errors share their steps.
    degree = max(1.0, math.ceil(2 * (couplings @ incidence + fields).max() - 0.25) / 2)
    if not coarse.can_start(schedule, degree):
        raise TangledError(
            "the anneal must start with a field that outweighs each spin's bonds: use smaller "
            "errors, or a schedule that starts with a larger A"
        )
    levels, again = tee(_levels(_energies(graph, biases), schedule, anneal_ns, degree))
    pooled = (correlations(each[: len(biases)].mean(axis=0, keepdims=True))[0] for each in again)
    answers = coarse.extrapolated(pooled, np.float32)
    for (rough, fine), answer in zip(pairwise(levels), answers, strict=True):
        if answer.score_error <= tolerance:
            chances = coarse.richardson(rough, fine)[: len(biases)].clip(0)
            return chances / chances.sum(axis=1, keepdims=True), answer.score_error
    raise TangledError(f"the anneal did not converge to {tolerance:g}: loosen the tolerance")


def correlations(weights: np.ndarray) -> np.ndarray:
    """The sums of Z_i Z_j [K, V, V], under `weights` [K, 2^V] on the `configurations`."""
    spins = _spins(weights.shape[1].bit_length() - 1)
    return np.array([(spins.T * row) @ spins for row in weights.astype(np.float64)])


def _energies(graph: Graph, biases: np.ndarray) -> np.ndarray:
    """float32 [2^V, 8]. Lanes without a problem stay 0."""
    spins, energies = _spins(graph.vertices).T, np.zeros((len(biases), 2**graph.vertices))
    terms = [*graph.edges, *((vertex,) for vertex in range(graph.vertices))]
    for members, strengths in zip(terms, biases.T, strict=True):
        energies += strengths[:, None] * spins[[*members]].prod(axis=0)
    lanes = aligned_zeros((2**graph.vertices, LANES), np.float32)
    lanes[:, : len(biases)] = energies.T
    return lanes


def _levels(
    energies: np.ndarray, schedule: Schedule, anneal_ns: float, degree: float
) -> Iterator[np.ndarray]:
    """The final chances [8, 2^V] on ever finer grids."""
    weak_field = _WEAK_FIELD_NS / anneal_ns
    for level in range(_MOST_LEVELS):
        field_angles, bond_angles = _angles(schedule, anneal_ns, degree, level, weak_field)
        psi = aligned_zeros((len(energies), 2, LANES), np.float32)
        psi[:, 0] = len(psi) ** -0.5
        for piece in slices(len(field_angles), max(1, _WORK_PER_CALL // len(psi))):
            evolve_side_by_side(psi, energies, field_angles[piece], bond_angles[piece])
        chances = np.einsum("cpl,cpl->lc", psi, psi, dtype=np.float64)
        yield chances / chances.sum(axis=1, keepdims=True)
