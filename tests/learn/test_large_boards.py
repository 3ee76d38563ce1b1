"""Training and experiments where there is no table."""

import networkx as nx
import numpy as np
import pytest

import tangled
from tangled.core.elo import elo_of_lead, lead_of_elo
from tangled.core.protocols import Episodes
from tangled.core.seeding import numbered_keys
from tangled.game.positions import read_position
from tangled.learn import presets
from tangled.learn.inference import NetworkEvaluator
from tangled.learn.learner import Learner
from tangled.learn.selfplay import Counted, examples, self_play

pytestmark = pytest.mark.slow

GATED = presets.preset("default").changed(
    **presets._ONE_REWARD_A_GAME, width=64, blocks=2, replay_window=4, learning_rate_decay=0.98
)


def test_a_game_with_learned_terminal_values_costs_one_adjudication_and_teaches_its_result():
    env, settings = (
        Counted(tangled.Game("c20", "ground")),
        GATED,
    )
    network = Learner([env], settings, seed=0).player
    evaluator = NetworkEvaluator(env, network.shape, network.weights())
    episodes = self_play(env, evaluator, settings, numbered_keys(0, np.arange(20)))
    assert env.adjudications == 20
    taught = examples(env, episodes, settings)
    finished, tried = env.done(taught["states"]), np.count_nonzero(taught["policies"], axis=1)
    assert (taught["values"][finished] == episodes.rewards).all()  # red is to move after 30
    assert (tried[finished] == 0).all() and set(tried[~finished]) <= {1, 2, 3, 4}


def test_training_on_a_large_board_asks_one_reward_a_game_and_plays_greedy(tmp_path):
    run = tangled.train("c20", tmp_path, "ground", iterations=2, games=16)
    assert run.to_json()["adjudications"] == 2 * (16 + 8 + 4)
    assert all(row["vs_random"] >= 0.5 and "vs_greedy" in row for row in run.history)


def test_the_invariant_network_learns_what_the_model_misses(tmp_path):
    small = {"width": 32, "blocks": 1, "batch_size": 128}
    tangled.train("barbell", tmp_path, preset="invariant", iterations=8, games=256, settings=small)
    learned, model = (
        tangled.audit("barbell", agent, games=100).accuracy
        for agent in (f"AZ[0,{tmp_path}]", "Greedy")
    )
    assert 1 - learned < 0.75 * (1 - model)


def test_a_gated_network_learns_from_one_reward_a_game(tmp_path):
    board = tangled.load_board(nx.path_graph(19), red=3, blue=15)
    settings = GATED.by_name()
    settings |= {"probe_games": 256, "width": 32, "games": 1024}
    run = tangled.train(board, tmp_path / "a", "ground", iterations=8, settings=settings)
    assert run.history[-1]["vs_random"] > 0.7
    briefly = {"iterations": 1, "games": 8, "settings": {"probe_games": 256}}
    more = tangled.train(board, tmp_path / "b", "ground", start=run.folder, **briefly)
    assert more.history[0]["vs_random"] > 0.6


def test_a_value_target_mixes_later_searches_and_the_result():
    game, settings = tangled.Game("k3", "ground"), presets.preset("default").changed(td_lambda=0.5)
    states = np.stack([read_position(game, moves) for moves in ("", "E0G", "GP-", "GPZ")])[None]
    targets = {"policy": np.zeros((1, 3, 9)), "search_value": np.array([[0.2, 0.4, 0.6]])}
    played = Episodes(states, np.array([[1, 5, 6]]), np.array([1.0]), targets)
    assert examples(game, played, settings)["values"] == pytest.approx([0.4, -0.6, 0.8])


def test_only_a_reward_that_declares_a_second_cuts_the_training(cli, tmp_path):
    usual_size = presets.preset("default", large_board=True)

    def planned(*options):
        return cli("experiment", *options, "--out", tmp_path / "run", "--dry-run", "--json").json

    usual, slower = (
        planned("c60", "--truth", "gs", "--approx", a) for a in ("sa", "sa:sweeps=256")
    )
    assert (
        usual["plan"]
        == slower["plan"]
        == {"iterations": usual_size.iterations, "games": usual_size.self_play.games, "seeds": 3}
    )
    assert usual["notes"] == slower["notes"] == []
    assert "AZ[100,SA], AZ[100,GS], Greedy[4,SA]" in usual["steps"][3]
    sixteen = tangled.dry_run(tangled.train, nx.circular_ladder_graph(8), tmp_path)
    assert sixteen.plan.items() < usual["plan"].items()  # a coarse answer is quick
    cut = planned("c20")
    assert ": AZ[10,SA], AZ[10,SE], Greedy[2,SA]" in cut["steps"][3]
    assert cut["plan"]["iterations"] == 40 < usual_size.iterations
    assert "--iterations N and --set games=N" in cut["notes"][0]
    undone = planned(
        "c20",
        "--iterations",
        usual_size.iterations,
        "--set",
        f"games={usual_size.self_play.games}",
    )
    assert (undone["plan"], undone["notes"]) == (usual["plan"], [])

    def judge(board, states):
        return states[:, 0]

    for judge.seconds_per_state, expected in (0.9, usual), (1, cut):
        plan = tangled.dry_run(tangled.train, "c20", tmp_path, judge).plan
        assert plan.items() < expected["plan"].items()


def test_the_papers_preset_has_the_papers_counts():
    settings = presets.preset("paper", large_board=True)
    counts = settings.iterations, settings.self_play.games, settings.checks.gating_games
    assert (*counts, settings.self_play.rollouts, settings.checks.gating_rollouts) == (
        10,
        320,
        320,
        100,
        10,
    )


def test_the_papers_gap_implies_the_papers_corruption():
    assert lead_of_elo(670) == pytest.approx(0.48, abs=0.001)
    assert elo_of_lead(lead_of_elo(-123)) == pytest.approx(-123)
