"""The way from a state to a chip and back, on samplers that are not hardware."""

import sys

import dimod
import networkx as nx
import numpy as np
import pytest
from dwave.cloud.exceptions import SolverFailureError
from dwave.samplers import SimulatedAnnealingSampler

import tangled
from tangled import TangledError, adjudicate, load_board, make_adjudicator
from tangled.game.notation import COUPLINGS, random_states
from tangled.physics.hardware.embeddings import find_copies
from tangled.physics.hardware.requests import Layout, Reads
from tangled.physics.hardware.stand_in import StandInSampler

FAST = {"fast_anneal": True, "annealing_time": 0.005, "auto_scale": False}


@pytest.fixture(scope="module")
def chip():
    return StandInSampler(3)


def test_the_whole_path_gives_the_barbell_its_half(cli):
    (row,) = cli("adjudicate", "barbell", "3223232", "--with", "standin:reads=20000", "--json").json
    assert row["score"] == pytest.approx(0.5, abs=0.03) and 0 < row["error"] < 0.02
    assert "QA" not in row["adjudicator"] and "not hardware" in row["description"]


def test_error_bars_cover_the_exact_scores(empty_cache):
    board = load_board("prism", anneal_ns=5)
    states = random_states(board, 400, seed=0)
    found, exact = adjudicate(board, states, "standin"), adjudicate(board, states)
    noisy = found.errors > 0.02
    covered = abs(found.scores - exact.scores)[noisy] < 2.36 * found.errors[noisy]  # Student's 95%
    assert noisy.sum() > 100 and 0.88 < covered.mean() < 1
    assert abs(found.correlations - exact.correlations).max() < 0.15


@pytest.mark.parametrize("name", ["moser", "petersen", "c20"])
def test_copies_are_many_disjoint_and_chain_free(chip, name):
    graph, network = load_board(name).graph, nx.Graph(chip.edgelist)
    copies = find_copies(graph, network)
    assert len(np.unique(copies)) == copies.size > len(network) / 2
    assert all(network.has_edge(*pair) for copy in copies for pair in copy[graph.endpoints()])


def test_a_board_that_needs_chains_is_refused():
    with pytest.raises(TangledError, match="chains"):
        adjudicate(nx.complete_graph(7), "2" * 21, "standin:size=1")


def test_gauges_and_automorphisms_are_applied_and_undone():
    board, generator = load_board("petersen"), np.random.default_rng(0)
    couplings, first, second = COUPLINGS[random_states(board, 30, 0)], *board.graph.endpoints().T
    copies = generator.permutation(300).reshape(30, 10)
    layout = Layout.at_random(board.graph, couplings, np.zeros(30, int), copies, seed=0)
    qubits, rows = generator.permutation(300).tolist(), generator.choice([-1, 1], (3, 300))
    spins = layout.spins(Reads(rows, qubits, np.array([1, 4, 2])))
    energies = (spins[:, :, first] * spins[:, :, second] * couplings[:, None]).sum(axis=(0, 2))
    assert (
        energies.tolist() == np.repeat(layout.model().energies((rows, qubits)), [1, 4, 2]).tolist()
    )
    assert len({tuple(np.argsort(own)) for own in layout.qubits}) > 20 and layout.signs.min() == -1


def test_gauges_cancel_a_bias_of_the_chip(empty_cache):
    class Biased(StandInSampler):
        def sample(self, bqm, **parameters):
            found = super().sample(bqm, **parameters)
            found.record.sample[::2] = 1
            return found

    judge = make_adjudicator("p3", Biased(3))
    assert judge.judge("33").correlations[0, 0, 1] == pytest.approx(-0.5, abs=0.15)  # not 0
    assert (judge.name, judge.paid) == ("Biased", True)


@pytest.mark.parametrize(
    ("field", "bond", "changes", "words"),
    [
        (0.1, 1, {}, "nonzero h"),
        (0, 1.5, {}, "extended_j_range"),
        (0, 1, {"num_reads": 10_001}, "num_reads_range"),
        (0, 1, {"num_reads": 9000}, "problem_run_duration_range"),
        (0, 1, {"annealing_time": 0.004}, "fast_anneal_time_range"),
        (0, 1, {"annealing_time": 0.04, "fast_anneal": False}, "annealing_time_range"),
    ],
)
def test_it_refuses_what_the_server_would_when_the_answer_is_read(
    chip, field, bond, changes, words
):
    pair = chip.edgelist[0]
    answer = chip.sample_ising({pair[0]: field}, {pair: bond}, **(FAST | changes))
    with pytest.raises(SolverFailureError, match=words):
        answer.resolve()


def test_it_has_dead_qubits_and_scales_as_a_chip_does(chip):
    dead = min(set(range(chip.properties["num_qubits"])) - set(chip.nodelist))
    with pytest.raises(dimod.exceptions.BinaryQuadraticModelStructureError):
        chip.sample_ising({dead: 0}, {}, **FAST)
    path = nx.shortest_path(nx.Graph(chip.edgelist), chip.nodelist[0], chip.nodelist[-1])
    bonds = dict.fromkeys(nx.utils.pairwise(path), -0.05)
    energies = [
        chip.sample_ising({}, bonds, num_reads=500, **(FAST | {"auto_scale": scaled})).record
        for scaled in (False, True)
    ]
    weak, strong = (np.average(each.energy, weights=each.num_occurrences) for each in energies)
    assert strong < weak - 0.01


@pytest.mark.slow
def test_it_rehearses_a_board_beyond_exact_simulation():
    judge = make_adjudicator("c20", "standin:size=3")
    states = random_states(judge.board, 3, seed=1)
    assert "not validated" in judge.description
    assert judge.judge(states).scores == pytest.approx(
        adjudicate("c20", states, "surrogate").scores, abs=0.6
    )


@pytest.mark.slow
def test_an_experiment_runs_on_it_and_never_says_qa(tmp_path, small_presets):
    options = {"truth": "standin", "games": 4, "sample": 20, "iterations": 1, "workers": 2}
    cost = tangled.dry_run(tangled.experiment, "diamond", tmp_path, **options)
    result = tangled.experiment("diamond", tmp_path, **options)
    twins = [f"{kind},{name}]" for kind in ("AZ[100", "Greedy[4") for name in ("SA", "standin")]
    assert result.tournament.ratings.players == ["Random", *twins, "Greedy"]
    assert 0 < cost.requests <= 19 * 2 and "QA" not in (tmp_path / "results.json").read_text()
    assert tangled.ledger_info()["requests"] == []


@pytest.mark.parametrize(
    "source", ["dwave.samplers:SimulatedAnnealingSampler", SimulatedAnnealingSampler()]
)
def test_any_dimod_sampler_adjudicates(source):
    found = adjudicate("diamond", ["12223", "11111", "12223"], source)
    assert found.scores == pytest.approx([4 / 3, 0, 4 / 3], abs=0.25)
    assert found.scores[0] == found.scores[2] and found.errors[0] > 0


def test_a_sampler_without_a_seed_has_fresh_noise_and_no_table():
    class Binary(dimod.Sampler):
        parameters, properties = {}, {}

        def sample(self, bqm):
            return dimod.ExactSolver().sample(bqm.binary).lowest()

    assert adjudicate("barbell", "3223232", Binary()).scores[0] == pytest.approx(-4 / 9, abs=1e-6)
    with pytest.raises(TangledError, match="fresh noise"):
        tangled.table("p3", Binary())


def test_a_missing_extra_gives_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "minorminer", None)
    with pytest.raises(TangledError, match=r"pip install 'tangled-lab\[dwave\]'"):
        adjudicate("p3", "23", "dwave")
