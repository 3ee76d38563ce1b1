"""Holds a simulator to what it declares."""

from itertools import islice

import numpy as np

from tangled.core.errors import TangledError
from tangled.physics.ising import Ising
from tangled.physics.simulator import Correlations, Graph, Signs, Simulator, coupled_parts
from tangled.physics.symmetry import automorphisms

_STATES, _STANDARD_ERRORS, _ROUNDING, _READS = 4, 6, 1e-4, 400


def conform(simulator: Simulator, graph: Graph) -> list[str]:
    """What it was found to keep, in words. The first fault is raised."""
    simulator.check(graph)
    declared, generator = simulator.capabilities(graph), np.random.default_rng(0)
    couplings = generator.choice(
        np.array([0, -1, 1], np.int8), (_STATES, len(graph.edges)), p=[0.1, 0.45, 0.45]
    )
    found, kept = simulator.simulate(graph, couplings), []

    def require(promise: str, holds: object, fix: str) -> None:
        if not holds:
            raise TangledError(f"{simulator.name} must give {promise}, and does not: {fix}")
        kept.append(promise)

    def same(one: np.ndarray, other: np.ndarray) -> bool:
        return np.allclose(one, other, rtol=0, atol=1e-9)

    shape = _STATES, simulator.replicates, graph.vertices, graph.vertices
    whole = isinstance(found, Correlations) and np.shape(found.replicates) == shape
    require("Correlations of the shape [N, replicates, V, V]", whole, "correct its _simulate")
    mean, reach = _mean_and_reach(found)
    sound = (
        abs(mean - mean.mT).max() < _ROUNDING and abs(mean.diagonal(0, 1, 2) - 1).max() < _ROUNDING
    )
    sound = sound and (abs(mean) <= 1 + reach).all()
    require(
        "symmetric matrices from -1 to 1, with 1 on the diagonal", sound, "correct its _simulate"
    )
    if declared.deterministic:
        alone = [simulator.simulate(graph, row[None]).replicates[0] for row in couplings[::-1]]
        holds = same(np.array(alone[::-1]), found.replicates)
        require("one answer for one state, in any batch", holds, "declare deterministic=False")
    if declared.symmetric:
        holds = _is_symmetric(simulator, graph, couplings, mean, reach, generator)
        require(
            "answers that follow spin flips and automorphisms", holds, "declare symmetric=False"
        )
    if declared.sampled:
        holds = not same(
            simulator.redrawn(2**20).simulate(graph, couplings).replicates, found.replicates
        )
        require("other samples for another seed", holds, "use its seed, or declare sampled=False")
    if declared.refinable:
        part = next(coupled_parts(graph, couplings[0]))
        own = mean[0][part.members[:, None], part.members]
        answers = [*simulator.refinements(part, lambda _, work: work())]
        holds = all(
            ((abs(x - own) - 2 * abs(changes)).sum(axis=1) <= 2 * errors + reach[0]).all()
            for x, errors, changes in answers
        )
        require("refinements within their errors", answers and holds, "declare refinable=False")
    if declared.any_problem:
        moments, tolerance, _ = simulator.anneal(graph.problem(couplings[0]))
        other, more = _mean_and_reach(Correlations(moments[None, :, :-1, :-1], tolerance))
        holds = (abs(other[0] - mean[0]) <= reach[0] + more[0]).all() and _follows_fields(simulator)
        require("anneals and samples of any Ising problem", holds, "declare any_problem=False")
    return kept


def _mean_and_reach(found: Correlations) -> tuple[np.ndarray, np.ndarray]:
    """Correlations [N, V, V], and how far each may be off [N, 1, 1]."""
    replicates = np.asarray(found.replicates, dtype=float)
    count = replicates.shape[1]
    spread = replicates.std(axis=1, ddof=count > 1).max(axis=(1, 2)) / count**0.5
    reach = np.nan_to_num(found.tolerance) + _STANDARD_ERRORS * spread + _ROUNDING
    return replicates.mean(axis=1), reach[:, None, None]


def _is_symmetric(
    simulator: Simulator,
    graph: Graph,
    couplings: Signs,
    mean: np.ndarray,
    reach: np.ndarray,
    generator: np.random.Generator,
) -> bool:
    *_, images = islice(automorphisms(graph), 100)
    flips = generator.choice(np.array([-1, 1], np.int8), (len(couplings), graph.vertices))
    moved = np.empty_like(couplings)
    moved[:, graph.edge_images(images)] = couplings * flips[:, graph.endpoints()].prod(axis=2)
    other, more = _mean_and_reach(simulator.simulate(graph, moved))
    back = other[:, images[:, None], images] * flips[:, :, None] * flips[:, None]
    return bool((abs(back - mean) <= reach + more).all())


def _follows_fields(simulator: Simulator) -> bool:
    """A spin turns against its field, takes its neighbor along, and is sampled so."""
    problem = Ising(np.array([[0, 1]]), np.array([0.8]), np.array([0.7, 0.0]))
    moments, _, samples = simulator.anneal(problem, _READS)
    alone = moments.mean(axis=0)[-1, :-1]
    if samples.shape != (_READS, 2) or (abs(samples) != 1).any():
        return False
    return bool(alone[0] < 0 < alone[1] and abs(samples.mean(axis=0) - alone).max() < 0.25)
