import unittest

import dimod
import dimod.testing
import numpy as np
import pytest
from dwave.preprocessing import (
    FixVariablesComposite,
    ScaleComposite,
    SpinReversalTransformComposite,
)
from dwave.system import EmbeddingComposite

import tangled
from tangled.interop.dimod import CoherentAnnealingSampler

H, J = {"a": 0.4}, {("a", "b"): 1, ("b", ("c", 1)): -0.6, ("a", ("c", 1)): 0.5}


@dimod.testing.load_sampler_bqm_tests(lambda: CoherentAnnealingSampler("se:tolerance=0.05"))
class TestDimodsOwnChecks(unittest.TestCase):
    def test_its_interface(self):
        dimod.testing.assert_sampler_api(CoherentAnnealingSampler())
        dimod.testing.assert_structured_api(CoherentAnnealingSampler())


def means(samples, variables):
    columns = samples.record.sample[:, [*map(samples.variables.index, variables)]]
    return np.average(columns, axis=0, weights=samples.record.num_occurrences)


@pytest.mark.parametrize(
    ("composite", "options"),
    [
        (
            lambda sampler: sampler,
            {"answer_mode": "histogram", "label": "mine", "fast_anneal": True},
        ),
        (EmbeddingComposite, {"chain_strength": 2}),
        (SpinReversalTransformComposite, {"num_spin_reversal_transforms": 2}),
        (ScaleComposite, {"scalar": 1}),
        (FixVariablesComposite, {"fixed_variables": {}}),
    ],
)
def test_inside_oceans_composites_it_samples_the_anneal(composite, options):
    (exact,), sampler = tangled.anneal(H, J, 1), composite(CoherentAnnealingSampler())
    found = sampler.sample_ising(H, J, num_reads=4000, annealing_time=0.001, seed=1, **options)
    assert means(found, exact.variables) == pytest.approx(exact.magnetizations, abs=0.06)
    dimod.testing.assert_sampleset_energies(found, dimod.BQM.from_ising(H, J))


def test_a_seed_repeats_the_reads_and_none_does_not():
    sampler, options = CoherentAnnealingSampler(), {"num_reads": 200, "annealing_time": 1e-4}
    first, again, *free = (
        sampler.sample_ising(H, J, seed=n, **options) for n in (0, 0, None, None)
    )
    assert first == again and free[0] != free[1]
    assert "not hardware" in first.info["description"]


def test_a_shallow_reverse_anneal_keeps_its_start_and_a_deep_one_leaves_it():
    start, qubo = {0: 1, 1: 1}, {(0, 0): -1, (1, 1): -1, (0, 1): 4}
    for turn, kept in (0.9, True), (0.2, False):
        points = [[0, 1], [0.002, turn], [0.004, 1]]
        found = CoherentAnnealingSampler().sample_qubo(
            qubo, num_reads=50, anneal_schedule=points, initial_state=start, seed=0
        )
        assert (found.record.sample == 1).all() == kept
