"""Exact simulation as a reward on a board without a table."""

import networkx as nx
import numpy as np
import pytest

from tangled import Game, TangledError, adjudicate, compare, load_board, tournament
from tangled.game.notation import COUPLINGS, format_states
from tangled.game.tables import refined
from tangled.physics.exact.engine import Engine
from tangled.physics.symmetry import automorphisms
from tangled.play.service import PlayService
from tangled.store import cache
from tangled.store.answers import Answers

BOARD = load_board(nx.circular_ladder_graph(6), anneal_ns=10)  # 12 spins and 18 edges
STATES = np.random.default_rng(0).choice([1, 2, 3], (12, 18), p=[0.2, 0.4, 0.4]).astype(np.int8)


@pytest.fixture
def runs(monkeypatch, empty_cache):
    """The level of each run."""
    levels, run = [], Engine._run
    monkeypatch.setattr(Engine, "_run", lambda *given: levels.append(given[3].parts) or run(*given))
    return levels


@pytest.mark.parametrize("epsilon", [0, 0.05])
def test_its_winners_are_the_defaults_and_each_error_covers_its_score(epsilon):
    board = load_board(BOARD, epsilon=epsilon)
    exact, found = adjudicate(board, STATES), Game(board, "se").adjudicator.judge(STATES)
    assert found.winners.tolist() == exact.winners.tolist()
    assert (abs(found.scores - exact.scores) <= found.errors + 1e-4).all()
    assert abs(found.correlations - exact.correlations).max() < 0.05


def test_it_refines_only_near_the_boundary(runs):
    scores = adjudicate(BOARD, STATES).scores
    state, score = STATES[abs(scores).argmax()], abs(scores).max()
    runs.clear()
    (far,) = Game(load_board(BOARD, epsilon=score / 2), "se").adjudicator.judge(state).errors
    assert (set(runs), far > 1e-3) == ({3, 4}, True)
    near = Game(load_board(BOARD, epsilon=score - 1.5e-4), "se").adjudicator.judge(state)
    assert near.errors[0] <= 1e-4 and abs(near.winners[0]) == 1


def test_a_class_is_simulated_once_for_all_runs(runs, monkeypatch):
    monkeypatch.setattr(refined, "_LEAST_STORED_SPINS", 2)
    monkeypatch.setattr(refined, "_MARGIN", 0)  # so that every member needs the same levels
    graph, generator = BOARD.graph, np.random.default_rng(1)
    members = []
    for images in automorphisms(graph):
        couplings = np.empty(18, dtype=int)
        couplings[graph.edge_images(images)] = COUPLINGS[STATES[0]]
        couplings *= generator.choice([-1, 1], 12)[graph.endpoints()].prod(axis=1)
        members.append(np.array([1, 3, 2])[couplings])
    Game(BOARD, "se").adjudicator.judge(STATES[0])
    first = len(runs)
    found = Game(BOARD, "se").adjudicator.judge(np.array(members))
    assert len(runs) == first > 0
    assert found.scores[:4] == pytest.approx(adjudicate(BOARD, members[:4]).scores, abs=0.02)


def test_the_answers_stay_within_the_caches_cap(empty_cache, monkeypatch):
    monkeypatch.setattr(refined, "_LEAST_STORED_SPINS", 2)
    monkeypatch.setenv("TANGLED_CACHE_MB", "0.03")
    Game(BOARD, "se").adjudicator.judge(STATES)
    assert 0 < sum(path.stat().st_size for path in empty_cache.glob("answers/*")) <= 30_000


def test_a_person_gets_the_exact_verdict_on_20_spins():
    service = PlayService(load_board("c20"), "fixed")
    state = service.game.initial(1)
    service.game.colors(state)[:], state[:, -1] = [2] * 3 + [1] * 27, 30  # red's own edges
    verdict = next(service.explain(state[0]))["verdicts"][0]
    assert (verdict["name"], verdict["winner"]) == ("SE", "red")
    assert verdict["score"] == pytest.approx(3, abs=verdict["error"])


@pytest.mark.slow
def test_compare_takes_its_states_from_an_agent_a_run_or_a_file(cli, tmp_path):
    played = tournament("c20", ["Greedy"] * 2, games=30, referee="gs", out=tmp_path / "run")
    states = [game["state"] for game in played.records()]
    true, said = (adjudicate("c20", states, each) for each in ("surrogate", "sa"))
    (tmp_path / "states.txt").write_text("\n".join(format_states(true.states)))
    for source in (
        ["--states", tmp_path / "run"],
        ["--states", tmp_path / "states.txt"],
        ["--games-of", "Greedy", "--sample", 30],
    ):
        data = cli("compare", "c20", "surrogate", "sa", *source, "--workers", 1, "--json").json
        assert (data["states"], data["misjudged"]) == (30, (true.winners != said.winners).sum())
        assert data["score_rms"] == pytest.approx(np.mean((true.scores - said.scores) ** 2) ** 0.5)
    with pytest.raises(TangledError, match="other owners"):
        compare(load_board("c20", blue=3), "gs", "sa", states=tmp_path / "run")
    with pytest.raises(TangledError, match="holds no games"):
        compare("c20", "gs", "sa", states=tmp_path)


def test_small_entries_seldom_list_a_large_cache(empty_cache, monkeypatch):
    trims = []
    monkeypatch.setattr(cache, "trim_cache", trims.append)
    for number in range(300):
        Answers({"name": "any"}).each(np.array([[number]]), lambda _: np.eye(14)[None])
    assert len(trims) <= 1
