from dataclasses import replace

import networkx as nx
import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tangled
from tangled import TangledError, adjudicate, load_board, make_adjudicator
from tangled.physics.exact import schrodinger
from tangled.physics.schedule import Schedule, default_schedule, load_schedule


@pytest.mark.parametrize("row", plain.rows("scores.csv"), ids=lambda r: r["board"] + r["state"])
def test_scores_match_the_reference(row):
    board = load_board(row["board"], anneal_ns=row["anneal_ns"])
    for name, tolerance in (("schrodinger", 1e-4), ("ground", 1e-6)):
        score = adjudicate(board, row["state"], name).scores[0]
        assert score == pytest.approx(float(row[name]), abs=tolerance)


@settings(max_examples=12)
@given(plain.small_boards(), st.sampled_from([0.02, 0.7, 3, 12]), st.integers(0, 99))
def test_exact_simulation_matches_a_dense_integrator(board, anneal_ns, seed):
    board = replace(board, anneal_ns=anneal_ns)
    state = np.random.default_rng(seed).choice([1, 2, 3], len(board.edges), p=[0.1, 0.3, 0.6])
    expected = plain.quantum_correlations(board, state, default_schedule().points)
    found = adjudicate(board, state)
    assert found.correlations[0] == pytest.approx(expected, abs=1e-4)
    assert abs(found.scores[0] - plain.score(board, expected)) <= found.errors[0] <= 1e-4


@pytest.mark.parametrize(
    "points",
    [
        [[0, 4, 0], [1, 0, 4]],
        [[0, 6, 1], [0.3, 1, 2], [0.7, 1, 2], [0.72, 0, 9], [1, 0, 9]],  # a pause, then a quench
        [[0, 3, 2], [1, 2, 3]],  # the field never ends
    ],
)
def test_a_schedule_from_a_file_matches_a_dense_integrator(points, tmp_path):
    np.savetxt(tmp_path / "schedule.csv", points, delimiter=",")
    board, state = load_board(nx.complete_graph(5), anneal_ns=6), "3323313233"
    found = adjudicate(board, state, f"se:schedule={tmp_path / 'schedule.csv'}").correlations[0]
    assert found == pytest.approx(
        plain.quantum_correlations(board, state, np.array(points)), abs=1e-4
    )


@pytest.mark.parametrize("name", ["barbell", "moser", "petersen"])
def test_finer_steps_move_a_score_by_less_than_its_error(name):
    states = plain.random_states(load_board(name), 8)
    usual, finer = (adjudicate(name, states, how) for how in ("se", "se:tolerance=2e-6"))
    assert (abs(usual.scores - finer.scores) < usual.errors).all()


def test_exact_simulation_takes_22_spins_and_refuses_too_many_with_the_memory_needed():
    tangled.make_adjudicator(nx.path_graph(22)).check()
    with pytest.raises(
        TangledError, match=r"60 coupled spins would need .* of memory.*sa or ground"
    ):
        adjudicate("c60", "3" * 90, "schrodinger")
    assert schrodinger.MOST_SPINS >= 22


def test_a_large_board_is_simulated_when_its_coupled_parts_are_small():
    assert adjudicate("c60", "2" + "1" * 89).scores[0] == pytest.approx(1, abs=1e-4)


@given(plain.small_boards(most_vertices=11, most_edges=24), st.integers(0, 99))
def test_ground_state_counting_matches_enumeration(board, seed):
    states = plain.random_states(board, 4, seed)
    found = tangled.make_adjudicator(board, "ground").simulator.simulate(
        board.graph, np.vectorize(plain.COUPLING.get)(states).astype(np.int8)
    )
    for state, matrix in zip(states, found.replicates[:, 0], strict=True):
        assert matrix == pytest.approx(plain.ground_correlations(board, state), abs=1e-12)


def test_the_all_purple_buckyball_has_ground_energy_minus_66():
    matrix = adjudicate("c60", "3" * 90, "ground").correlations[0]
    assert sum(matrix[edge] for edge in load_board("c60").edges) == pytest.approx(-66)


@pytest.mark.parametrize(
    ("state", "red", "blue", "score"),
    [
        ("222222222322233222222232232332222222222", 3, 20, -20),
        ("22222222223222323222222222222222222233222222223222223323222", 0, 31, -32),
    ],
)
def test_ground_scores_of_long_chains(state, red, blue, score):
    board = load_board(nx.path_graph(len(state) + 1), red=red, blue=blue)
    assert adjudicate(board, state, "ground").scores[0] == pytest.approx(score)


@pytest.mark.parametrize("name", ["ground", "sa:reads=640"])
def test_classical_adjudicators_go_beyond_60_spins(name):
    board = load_board(nx.ladder_graph(75))
    assert np.isfinite(adjudicate(board, plain.random_states(board, 2), name).scores).all()


def test_ground_refuses_a_board_that_is_too_wide():
    with pytest.raises(TangledError, match=r"would need .* of memory: use sa"):
        adjudicate(nx.complete_graph(40), "2" * 780, "ground")


@pytest.mark.parametrize(
    ("graph", "state"),
    [
        (nx.complete_graph(6), "332313232233321"),
        (load_board("barbell"), "3223232"),
        (load_board("moser"), "33221223322"),
        (load_board("prism"), "121313122"),
    ],
)
def test_annealing_matches_its_markov_chain(graph, state):
    board = load_board(graph)
    expected, found = (
        plain.annealed_correlations(board, state),
        adjudicate(board, state, "sa:reads=300000"),
    )
    assert abs(found.scores[0] - plain.score(board, expected)) < 4 * found.errors[0]
    assert found.correlations[0] == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize("reads", [100, 4000])
def test_annealing_intervals_cover_the_truth_95_percent_of_the_time(reads):
    board, state = load_board("prism"), "232333222"
    truth = plain.score(board, plain.annealed_correlations(board, state, sweeps=4))
    runs = [adjudicate(board, state, f"sa:reads={reads},sweeps=4,seed={n}") for n in range(400)]
    covered = np.mean([abs(run.scores[0] - truth) < 1.96 * run.errors[0] for run in runs])
    assert 0.91 < covered < 0.98


def test_annealing_does_not_depend_on_vertex_numbering():
    board, order = load_board("c20"), np.random.default_rng(1).permutation(20)
    state = plain.random_states(board, 1)[0]
    colors = {
        tuple(sorted(order[list(edge)])): c for edge, c in zip(board.edges, state, strict=True)
    }
    renumbered = replace(board, edges=tuple(colors), red=order[board.red], blue=order[board.blue])
    first = adjudicate(board, state, "sa:reads=100000")
    second = adjudicate(renumbered, [colors[e] for e in renumbered.edges], "sa:reads=100000")
    assert abs(first.scores - second.scores) < 4 * np.hypot(first.errors, second.errors)


def test_annealing_depends_on_its_seed_and_not_on_its_batch():
    states = plain.random_states(load_board("c20"), 5)
    together = adjudicate("c20", states, "sa:reads=70").scores
    assert adjudicate("c20", states[3], "sa:reads=70").scores[0] == together[3]
    assert (adjudicate("c20", states, "sa:reads=70,seed=1").scores != together).any()


@pytest.mark.parametrize(
    "contents",
    [
        "s,A(s) (GHz),B(s) (GHz)\n0,5.5,0.5\n1,0,8\n",
        "My schedule\r\nB;A;S;C\r\n0,5;5,5;0;9\r\n\r\n8;0;1;9\r\n",
        "# no header\n1 0 8\n0 5.5 .5\n",
    ],
)
def test_schedules_load_however_they_were_saved(contents, tmp_path):
    (tmp_path / "s.csv").write_bytes(contents.encode("utf-16"))
    assert load_schedule(tmp_path / "s.csv") == Schedule(np.array([[0, 5.5, 0.5], [1, 0, 8]]))


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("0,5,0\n0.5,0,8\n", "from 0 to 1"),
        ("0,5,0\n1,nan,8\n", "finite"),
        ("0,5,0\n1,-1,8\n", "negative"),
        ("0,0,5\n1,8,0\n", "column order"),
        ("s,A,B\n0,5000,0\n1,0,8000\n", "GHz"),
        ("0,5,0\n1,x,8\n", "line 2"),
    ],
)
def test_bad_schedules_are_refused(contents, cause, tmp_path):
    (tmp_path / "s.csv").write_text(contents)
    with pytest.raises(TangledError, match=cause):
        load_schedule(tmp_path / "s.csv").forward()


@pytest.mark.parametrize("name", ["se", "sa", "gs", "surrogate", "tensor", "standin"])
@pytest.mark.parametrize("strength", [0.5, -2, np.nan])
def test_a_simulator_refuses_couplings_that_are_not_signs(name, strength):
    judge = make_adjudicator("k3", name)
    with pytest.raises(TangledError, match="-1, 0 or 1"):
        judge.simulator.simulate(judge.board.graph, np.array([[1, 0, strength]]))
