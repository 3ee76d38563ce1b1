import pickle

import networkx as nx
import numpy as np
import plain
import pytest
import torch

import tangled
from tangled import TangledError, adjudicate, load_board, make_adjudicator
from tangled.game.adjudicators.specs import restore_adjudicator
from tangled.physics.ising import correlation_error
from tangled.physics.learned.canonical import Canonical, part_of
from tangled.physics.learned.features import features
from tangled.physics.learned.model import Learned, shipped_model
from tangled.physics.learned.network import forward
from tangled.physics.simulator import graph_of

GRAPHS = {
    "petersen": nx.petersen_graph(),
    "ring": nx.cycle_graph(8),
    "star": nx.star_graph(5),
    "complete": nx.complete_graph(6),
    "ladder": nx.ladder_graph(7),
    "c60": load_board("c60").graph.network(),
}


def signed(graph, purple, generator):
    bonds = np.triu(nx.to_numpy_array(graph, dtype=np.int8))
    bonds *= np.where(generator.random(bonds.shape) < purple, 1, -1).astype(np.int8)
    return bonds + bonds.T


def mover(size, generator):
    """A renumbering and a gauge change of matrices."""
    order, flips = generator.permutation(size), generator.choice(np.array([-1, 1], "i1"), size)
    return lambda matrix: matrix[..., order[:, None], order] * np.outer(flips, flips)


def predicted(couplings, anneal_ns):
    part = part_of(couplings)
    found = Learned(anneal_ns).simulate(graph_of(part.problem), part.couplings[None])
    return found.replicates[0, 0]


@pytest.mark.parametrize("purple", [0, 0.05, 0.5, 1])
@pytest.mark.parametrize("name", GRAPHS)
def test_gauge_changes_and_renumbering_change_nothing_though_it_samples(name, purple):
    generator = np.random.default_rng(0)
    couplings = signed(GRAPHS[name], purple, generator)
    moved = mover(len(couplings), generator)
    expected = moved(predicted(couplings, 9))
    assert predicted(moved(couplings), 9) == pytest.approx(expected, abs=1e-12)


def test_the_canonical_form_of_any_small_graph_is_one_and_loses_nothing():
    generator = np.random.default_rng(0)
    for graph in filter(nx.is_connected, nx.graph_atlas_g()[3:]):
        for purple in 0.1, 0.5:
            couplings = signed(graph, purple, generator)
            form, shift = Canonical.of(couplings), 7 * np.eye(len(couplings))
            assert form.key == Canonical.of(mover(len(couplings), generator)(couplings)).key
            found = form.restored(np.linalg.inv(form.couplings + shift))
            assert abs(found - np.linalg.inv(couplings + shift)).max() < 1e-12


def test_the_network_is_equivariant_by_its_form_and_the_same_on_torch():
    generator = np.random.default_rng(1)
    odd, even, own = features(signed(GRAPHS["petersen"], 0.5, generator), 20, seed=0)
    order, flips = generator.permutation(10), generator.choice([-1, 1], 10).astype("f4")
    both, turned = (..., order[:, None], order), np.outer(flips, flips)
    weights, moved = shipped_model().weights, (odd[both] * turned, even[both], own[:, order])
    first = forward(weights, *(x[:, None] for x in (odd, even, own)), np)[0]
    tensors = {name: torch.tensor(each) for name, each in weights.items()}
    second = forward(tensors, *(torch.tensor(x)[:, None] for x in moved), torch)[0]
    assert second.numpy() == pytest.approx(first[both] * turned, abs=1e-4)


@pytest.mark.parametrize("anneal_ns", [5, 11, 40])
def test_it_is_nearer_to_the_anneal_than_the_surrogate_on_a_new_board(anneal_ns):
    board = load_board("examples/cubic14.csv", anneal_ns=anneal_ns)
    states = 2 + np.random.default_rng(0).integers(2, size=(8, len(board.edges)))
    true, ours, older = (
        adjudicate(board, states, each).correlations
        for each in ("se:tolerance=0.05", "learned", "surrogate")
    )
    errors = [correlation_error(each, true).mean() for each in (ours, older)]
    assert errors[0] < min(0.05, errors[1])


def test_it_says_where_it_was_not_fitted_and_stops_at_its_last_time():
    assert (
        "validated" not in make_adjudicator(load_board("c60", anneal_ns=7), "learned").description
    )
    beyond = make_adjudicator("prism", "learned")
    assert "at 100 ns, where it answers as at 40" in beyond.description
    last = adjudicate(load_board("prism", anneal_ns=40), "3" * 9, "learned")
    assert beyond.judge("3" * 9).scores == last.scores
    with pytest.raises(TangledError, match="512"):
        adjudicate(nx.cycle_graph(600), "2" * 600, "learned")


def test_a_stored_identity_restores_only_the_shipped_model():
    judge = make_adjudicator("k3", "learned")
    judge.judge("333")
    assert pickle.loads(pickle.dumps(judge)).identity == judge.identity
    assert restore_adjudicator(judge.board, judge.identity).identity == judge.identity
    assert restore_adjudicator(judge.board, judge.identity | {"model": "runs/mine"}) is None
    with pytest.raises(TangledError, match="tangled fit"):
        make_adjudicator("k3", "learned:model=nowhere")


def test_a_coarse_grid_nears_the_exact_anneal_as_its_steps_grow():
    board = load_board("prism", anneal_ns=5)
    states = plain.random_states(board, 10)
    true = tangled.adjudicate(board, states).scores
    misses = [
        abs(adjudicate(board, states, f"coarse:steps={n}").scores - true).max() for n in (3, 24)
    ]
    assert misses[1] < misses[0] / 10 < 0.02
