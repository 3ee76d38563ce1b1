import numpy as np
import pytest

from tangled import adjudicate
from tangled.physics.classical import slices
from tangled.physics.ising import Ising, configurations


@pytest.mark.parametrize("neighbors", [2, 4])  # more than three take another path
def test_sweeps_end_in_the_boltzmann_weights_of_all_slices(neighbors):
    generator, size, count = np.random.default_rng(0), neighbors + 1, 3
    bonds = np.array([(0, other) for other in range(1, size)])
    fields = generator.normal(size=size) * (neighbors == 4)
    problem, bond, ring = Ising(bonds, generator.normal(size=neighbors), fields), 0.5, 0.3
    paths = configurations(count * size).reshape(-1, count, size)
    energies = bond * problem.energies(paths.reshape(-1, size)).reshape(-1, count).sum(axis=1)
    weights = np.exp(ring * (paths * np.roll(paths, 1, axis=1)).sum(axis=(1, 2)) - energies)
    flat = np.pad(paths.reshape(len(paths), -1), [(0, 0), (0, 1)], constant_values=1)
    expected = flat.T * (weights / weights.sum()) @ flat
    found = 0
    for _ in range(40):
        spins, table = (
            slices.started(count, size, 512, generator),
            slices.neighbor_table(problem.matrix),
        )
        slices.sweep(spins, table, np.full(100, bond), np.full(100, ring), generator)
        reads = np.vstack([spins[:, :-1].reshape(-1, 512), np.ones(512)])
        found += reads @ reads.T / 512 / 40
    assert found == pytest.approx(expected, abs=0.03)


def test_one_bond_is_read_out_as_the_anneal_leaves_it():
    assert adjudicate("p3", "21", "pimc").correlations[0, 0, 1] == 1
