import networkx as nx
import numpy as np
import plain
import pytest
from hypothesis import given, settings
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tangled import adjudicate, load_board, spectrum
from tangled.game.notation import COUPLINGS
from tangled.physics.classical.annealing import SimulatedAnnealing
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.exact.spectrum import entanglement, even_levels
from tangled.physics.schedule import default_schedule
from tangled.views import boards


def test_order_by_disorder_on_the_diamond():
    found = spectrum("diamond", "12223")
    weights = {row["spins"]: (row["neighbors"], row["quantum"]) for row in found.ground_states}
    favored = {"--+-", "++-+"}
    assert weights == {
        spins: (2, pytest.approx(1 / 4, abs=1e-4))
        if spins in favored
        else (1, pytest.approx(1 / 8, abs=1e-4))
        for spins in [*favored, "----", "-++-", "+--+", "++++"]
    }
    assert [row["classical"] for row in found.ground_states] == [1 / 6] * 6
    assert len(found.adjacency) == 4


def test_the_barbells_famous_state(cli, tmp_path):
    data = cli("spectrum", "barbell", "PGGPGPG", "--out", tmp_path / "it.png", "--json").json
    assert data["degeneracy"] == len(data["ground_states"]) == 18
    for role, score, winner in ("quantum", 1 / 2, "red"), ("classical", -4 / 9, "blue"):
        assert data["verdicts"][role]["score"] == pytest.approx(score, abs=2e-4)
        assert data["verdicts"][role]["winner"] == winner
        weighted = sum(row[role] * row["score"] for row in data["ground_states"])
        assert weighted == pytest.approx(score, abs=2e-4)
    for first, second in data["adjacency"]:
        pairs = zip(*(data["ground_states"][at]["spins"] for at in (first, second)), strict=True)
        assert sum(a != b for a, b in pairs) == 1
    assert (tmp_path / "it.png").read_bytes().startswith(b"\x89PNG")


@settings(max_examples=4)
@given(plain.small_boards(5, 6))
def test_states_levels_and_occupations_match_dense_algebra(board):
    state, schedule = plain.random_states(board, 1, seed=len(board.edges))[0], default_schedule()
    times, states = zip(*Schrodinger(3.0).snapshots(board.graph, COUPLINGS[state], 11), strict=True)
    assert (times[0], times[-1]) == (0, 1)
    expected = plain.quantum_states(board, state, schedule.points, times[:6])
    energies = plain.spins_and_energies(board, state)[1]
    for s, found, wanted in zip(times[:6], states, expected, strict=False):
        assert abs(np.vdot(found, wanted)) == pytest.approx(1, abs=1e-5)
        hamiltonian = plain.hamiltonian(board, state, schedule.points)(s)
        levels, occupations = even_levels(schedule, s, energies, found)
        odd = np.eye(len(energies)) - np.eye(len(energies))[::-1]  # lifts the odd levels away
        assert levels == pytest.approx(
            np.linalg.eigvalsh(hamiltonian + 1e3 * odd)[: len(levels)], abs=1e-9
        )
        assert occupations.sum() == pytest.approx(1)
        assert occupations @ levels == pytest.approx(np.vdot(found, hamiltonian @ found).real)


def test_the_last_snapshot_gives_the_adjudicators_correlations():
    board = load_board("moser")
    for state in plain.random_states(board, 4):
        *_, (_, last) = Schrodinger(40.0).snapshots(board.graph, COUPLINGS[state], 3)
        found = plain.correlations(plain.spins_and_energies(board, state)[0], abs(last) ** 2)
        assert found == pytest.approx(adjudicate(board, state).correlations[0], abs=1e-4)


def test_the_annealers_weights_are_its_markov_chains():
    board = load_board("prism")
    for state in plain.random_states(board, 3):
        weights = SimulatedAnnealing().distribution(board.graph, COUPLINGS[state])
        found = plain.correlations(plain.spins_and_energies(board, state)[0], weights)
        assert found == pytest.approx(plain.annealed_correlations(board, state))


def test_entropy_counts_the_pairs_that_a_cut_parts():
    pairs = np.zeros(16)
    pairs[[0b0000, 0b0011, 0b1100, 0b1111]] = 0.5
    cuts = [0, 1], [0], [0, 2], [1, 2, 3]
    assert [entanglement(pairs, cut) for cut in cuts] == pytest.approx([0, 1, 2, 1])
    board = load_board([("a", "b"), ("b", "c")])
    assert spectrum(board, "21", cut="B; c").anneal["entropy"][-1] == pytest.approx(1, abs=1e-3)
    assert max(spectrum(board, "21", cut=["c"]).anneal["entropy"]) < 1e-9


def test_a_larger_board_gets_all_but_its_levels(cli, tmp_path):
    nx.write_edgelist(nx.cycle_graph(13), tmp_path / "ring.txt")
    shown = cli(
        "spectrum", tmp_path / "ring.txt", "1" * 13, "--anneal-ns", 1, "--out", tmp_path / "a.svg"
    )
    assert "8,192 ground states" in shown.out
    assert "too many spins" in shown.out


@pytest.mark.parametrize(
    ("edges", "states"), [([(0, 1)], "013"), ([(0, 1), (1, 2)], ["00", "11", "02"])]
)
def test_the_smallest_boards_are_drawn_and_only_uncolored_edges_are_dashed(edges, states):
    for state in states:
        panel = Figure().subplots()
        boards.draw_board(panel, load_board(edges).to_json(), state)
        lines = [each for each in panel.collections if isinstance(each, LineCollection)]
        dashed = [len(each.get_segments()) for each in lines if each.get_linestyle()[0][1]]
        assert sum(len(each.get_segments()) for each in lines) == len(edges)
        assert sum(dashed) == state.count("0")
