import networkx as nx
import numpy as np
import pytest
from plain import chains, rows

from tangled import adjudicate, load_board, make_adjudicator
from tangled.game.notation import COUPLINGS, random_states
from tangled.physics.exact.chains import chain_correlations
from tangled.physics.ising import configurations
from tangled.physics.schedule import default_schedule
from tangled.physics.simulator import Graph, Part, classical_energies
from tangled.physics.surrogate import cluster_expansion, fitting
from tangled.physics.surrogate import model as surrogate


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def whole(graph, seed):
    coupling = np.random.default_rng(seed).choice([-1, 1], len(graph.edges)).astype(np.int8)
    return Part(np.arange(graph.vertices), graph.endpoints(), coupling)


@pytest.mark.slow
def test_it_is_three_times_nearer_than_ground_on_a_board_that_it_never_saw():
    board = load_board(nx.frucht_graph())
    states = np.random.default_rng(1).choice([1, 2, 3], (60, 18), p=[1 / 7, 3 / 7, 3 / 7])
    exact, ours, ground = (adjudicate(board, states, a).scores for a in ("se", "surrogate", "gs"))
    assert rms(ours - exact) < rms(ground - exact) / 3


def test_it_knows_order_by_disorder_and_defects():
    for board, state, exact in [("barbell", "3223232", 0.5), *chains()]:
        ours, ground = (adjudicate(board, state, a).scores[0] for a in ("surrogate", "ground"))
        assert abs(ours - exact) < abs(ground - exact) / 3


@pytest.mark.parametrize("seed", range(4))
def test_patterns_are_alike_exactly_where_plain_descriptions_are(seed):
    network = nx.gnm_random_graph(8, 14, seed)
    graph = Graph(8, tuple(network.edges))
    part, spins = whole(graph, seed), configurations(8)
    couplings = dict(zip(map(frozenset, graph.edges), part.couplings.tolist(), strict=True))

    def described(s):
        def kept(u, v):
            return -couplings.get(frozenset((u, v)), 0) * s[u] * s[v]

        field = [min(max(sum(kept(u, v) for v in network[u]), -1), 3) for u in network]
        pairs = [(*sorted((field[u], field[v])), kept(u, v)) for u, v in graph.edges]
        triples = [
            (min(network.degree[m], 4), field[m], kept(u, v), *sorted(arms))
            for m in network
            for u in network[m]
            for v in network[m]
            if u < v and (arms := [(field[end], kept(m, end)) for end in (u, v)])
        ]
        return [*field, *pairs, *triples]

    plain = [described(each) for each in spins.tolist()]
    columns = [[own.count(name) for own in plain] for name in {n for own in plain for n in own}]
    counts = cluster_expansion.pattern_counts(cluster_expansion.Clusters.of(part), spins)
    assert sorted(columns) == sorted(c for c in counts[:, :-1].T.tolist() if any(c))
    assert 2 * counts[:, -1] - 14 == pytest.approx(classical_energies(graph, part.couplings))


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_what_a_sum_over_all_configurations_does(seed):
    part, spins = whole(load_board(nx.heawood_graph()).graph, seed), configurations(14)
    logs = (
        cluster_expansion.pattern_counts(cluster_expansion.Clusters.of(part), spins)
        @ surrogate._model()["terms"]
    )
    chances = np.exp(logs - logs.max())
    plain = (spins.T * chances) @ spins / chances.sum()
    found = cluster_expansion.weighted_correlations(*surrogate.Surrogate(40).configurations(part))
    assert found == pytest.approx(plain, abs=0.01)


def test_a_buckyball_state_is_repeatable_whatever_its_batch_gauge_or_seed():
    board = load_board("c60")
    couplings, model = COUPLINGS[random_states(board, 6, 0)], surrogate.Surrogate(40)
    found = model.simulate(board.graph, couplings).replicates
    assert (model.simulate(board.graph, couplings[4:]).replicates == found[4:]).all()
    signs = np.random.default_rng(0).choice([-1, 1], 60).astype(np.int8)
    turned = couplings * signs[board.graph.endpoints()].prod(axis=1, dtype=np.int8)
    other = model.simulate(board.graph, turned).replicates * np.outer(signs, signs)
    assert other.mean(axis=1) == pytest.approx(found.mean(axis=1), abs=0.02)


def test_weights_do_not_depend_on_the_order_of_a_sum():
    terms = np.random.default_rng(0).choice(surrogate._model()["terms"], (100, 5000))
    assert (terms.sum(axis=1) == terms[:, ::-1].cumsum(axis=1)[:, -1]).all()


@pytest.mark.slow
def test_a_search_that_is_cut_short_states_a_larger_error():
    # Gauges of the all-purple ball, which has 16,000 ground states.
    board, signs = load_board("c60"), np.random.default_rng(0).choice([-1, 1], (30, 60))
    states = np.where(signs[:, board.graph.endpoints()].prod(axis=2) > 0, 3, 2)
    short, full = (adjudicate(board, states, f"surrogate:explore={n}") for n in (100, 10**5))
    assert rms(short.errors) > rms(short.scores - full.scores) / 3
    assert rms(short.errors) > 10 * rms(full.errors)


@pytest.mark.parametrize(
    ("board", "caveat"),
    [("c20", ""), ("c60", "above 20 spins"), ("moser", "above 3 edges"), ("prism", "at 100 ns")],
)
def test_it_says_where_it_is_not_validated(cli, board, caveat):
    state = "2" * len(load_board(board).edges)
    (row,) = cli("adjudicate", board, state, "--with", "surrogate", "--json").json
    assert row["description"] == make_adjudicator(board, "surrogate").description
    assert (f"not validated {caveat}" in row["description"]) == bool(caveat)


def test_free_fermions_give_the_reference_score():
    (board, state, exact), row = chains()[0], rows("chains.csv")[0]
    signs = np.cumprod([1, *-COUPLINGS[[int(color) for color in state]]])
    found = chain_correlations(board.vertices, board.anneal_ns, default_schedule())
    for correlations, wanted in (found, exact), (abs(found), float(row["without_signs"])):
        influences = (correlations * np.outer(signs, signs)).sum(axis=1)
        assert influences[board.red] - influences[board.blue] == pytest.approx(wanted, abs=1e-4)


@pytest.mark.slow
def test_distant_spins_of_a_green_chain_end_slightly_opposed():
    board = load_board(nx.path_graph(16), anneal_ns=2)
    exact = adjudicate(board, "2" * 15, "se:tolerance=1e-6").correlations[0]
    found = chain_correlations(16, 2, default_schedule())
    assert found == pytest.approx(exact, abs=2e-5)
    assert found.min() == pytest.approx(exact.min(), rel=0.02) and exact.min() < -3e-5


def test_the_fit_suits_its_anneals_and_its_chains():
    taught = fitting.exact_anneals([(8, 3, 1 / 7, 20)], None)

    def miss(terms):
        problems = [problem for lesson in taught for problem in fitting._problems(lesson)]
        found = [
            cluster_expansion.weighted_correlations(s, counts @ terms) - c
            for counts, s, c in problems
        ]
        return rms(np.concatenate(found, axis=None))

    untaught = np.append(np.zeros(cluster_expansion.PATTERNS), -7)
    assert miss(fitting.fit_terms(taught)) < miss(untaught) / 5
    # A shorter anneal of shorter chains needs about the shipped number: the scaling is real.
    assert fitting.fit_diffusion([10, 14], 10) == pytest.approx(
        surrogate._model()["diffusion"][0], rel=0.25
    )
