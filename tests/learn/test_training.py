import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from toy import Safe

from tangled import Game, TangledError, load_board, make_agent, tournament, train
from tangled.agents.stored_networks import StoredNetwork
from tangled.arena.episodes import play
from tangled.core.arrays import fingerprint
from tangled.core.muon import orthogonalized
from tangled.core.protocols import Episodes
from tangled.core.seeding import numbered_keys
from tangled.learn import presets, selfplay, training
from tangled.learn.budget import Budget
from tangled.learn.inference import NetworkEvaluator
from tangled.learn.learner import Learner
from tangled.learn.networks import Architecture
from tangled.learn.settings import METHODS
from tangled.search.agents import RandomAgent, SearchAgent
from tangled.store.files import load_arrays

pytestmark = pytest.mark.slow

KEYS = numbered_keys(0, np.arange(200))
DEFAULT, GRAPH, PLAIN, PAPER = map(presets.preset, ["default", "graph", "plain", "paper"])


def weights(folder):
    return fingerprint(load_arrays(folder / "network.safetensors", "network")[1])


def new_evaluator(env, settings):
    network = Learner([env], settings, seed=0).network
    return NetworkEvaluator(env, network.shape, network.weights())


@pytest.mark.parametrize("settings", [DEFAULT, GRAPH, PLAIN], ids=lambda each: each.model.network)
def test_training_solves_a_single_player_task(settings, tmp_path):
    env, settings = (
        Safe(),
        settings.changed(
            games=200, rollouts=30, probe_games=4, replay_ratio=6, batch_size=64, replay_window=3
        ),
    )
    history = training.train(
        [env], tmp_path, training.TrainingRun({}, settings, Budget(iterations=14))
    )
    record, stored = load_arrays(tmp_path / "network.safetensors", "network")
    evaluator = NetworkEvaluator(env, Architecture(**record["architecture"]), stored)
    assert play(env, [SearchAgent(env, evaluator, 0)], KEYS[:1]).rewards[0] == Safe.best_reward
    assert history[-1]["vs_random"] == Safe.best_reward


def test_the_papers_preset_also_learns_a_single_player_task(tmp_path):
    settings = PAPER.changed(games=200, rollouts=30, probe_games=4, gating_games=20)
    history = training.train(
        [Safe()], tmp_path, training.TrainingRun({}, settings, Budget(iterations=6))
    )
    assert history[-1]["self_play_reward"] > history[0]["self_play_reward"] + 100


def test_search_and_training_load_nothing_of_the_game():
    code = "import sys, toy, tangled.learn.training; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[1], text=True
    )
    assert "tangled.search.tree" in loaded
    assert "tangled.game" not in loaded
    assert "tangled.physics" not in loaded


def test_a_trained_agent_beats_plain_search(tmp_path):
    run = train("diamond", tmp_path, iterations=4, workers=2).to_json()
    assert run["games"] == 4 * DEFAULT.self_play.games < run["adjudications"]
    (match,) = tournament("diamond", [f"AZ[10,{tmp_path}]", "MCTS[10,SE]"], games=1000).matches
    assert match.wins > 20 * match.losses
    assert match.distinct_games > 100


@pytest.mark.parametrize("preset", ["default", "graph", "paper"])
def test_two_and_two_iterations_equal_four(preset, tmp_path, small_presets):
    train("diamond", tmp_path / "whole", iterations=4, preset=preset)
    for iterations in (2, 4, 3):  # asking for fewer afterwards loses nothing
        run = train("diamond", tmp_path / "split", iterations=iterations, preset=preset, workers=2)
    assert len(run.history) == 4
    assert weights(tmp_path / "split") == weights(tmp_path / "whole")


def test_a_killed_run_goes_on_to_the_same_network_on_any_workers(tmp_path):
    # It has a goal that it cannot reach, so it is always killed at work.
    command = [sys.executable, "-m", "tangled", "train", "k3", "--iterations", "99999"]
    process = subprocess.Popen([*command, "--workers", "2", "--out", tmp_path / "killed"])
    while not any((tmp_path / "killed").glob("unfinished/2-*/*/*.safetensors")):
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()
    saved = load_arrays(tmp_path / "killed" / "checkpoint.safetensors", "checkpoint")[0]["history"]
    resumed = train("k3", tmp_path / "killed", iterations=len(saved) + 2, workers=2)
    assert resumed.history[:-2] == saved
    train("k3", tmp_path / "whole", iterations=len(saved) + 2, workers=1)
    assert weights(tmp_path / "killed") == weights(tmp_path / "whole")
    first, second = (
        tournament("k3", [f"AZ[5,{tmp_path / name}]", "Random"], games=40, workers=workers)
        for name, workers in (("killed", 2), ("whole", 1))
    )
    assert [g["moves"] for g in first.records()] == [g["moves"] for g in second.records()]


def test_minutes_count_the_whole_run(tmp_path, small_presets):
    first = train("k3", tmp_path, minutes=0.01).history
    assert train("k3", tmp_path, minutes=0.01).history == first
    spent = sum(row["seconds"] for row in first) / 60
    assert len(train("k3", tmp_path, minutes=2 * spent + 0.01).history) > len(first)


@pytest.mark.parametrize("settings", [DEFAULT, GRAPH, PAPER])
def test_any_number_of_examples_trains(settings):
    game = Game("k3", "ground")
    played = selfplay.self_play(game, new_evaluator(game, settings), settings, KEYS[:1])
    one = {name: part[:1] for name, part in selfplay.examples(game, played, settings).items()}
    learner = Learner([game], settings, seed=0)
    learner.remember([one], games=1)
    assert np.isfinite(list(learner.learn().values())).all()


@pytest.mark.parametrize("settings", [DEFAULT, GRAPH, PLAIN, PAPER])
def test_a_networks_output_does_not_depend_on_its_batch(settings):
    game = Game("moser", "ground")
    states = play(game, [RandomAgent(game)] * 2, KEYS).states[:, 5]
    together = new_evaluator(game, settings).evaluate(states, KEYS)
    evaluator = new_evaluator(game, settings)
    for piece in (slice(77, 78), slice(3, 90), slice(None)):
        apart = evaluator.evaluate(states[piece], KEYS[piece])
        assert (apart.priors == together.priors[piece]).all()
        assert (apart.values == together.values[piece]).all()


@pytest.mark.parametrize("draw_reward", [0, 0.01])
def test_both_seats_get_the_same_target_for_a_draw(draw_reward):
    game = Game("k3", "ground")
    played = play(game, [RandomAgent(game)] * 2, KEYS)
    played = Episodes(
        played.states, played.actions, played.rewards, {"policy": np.zeros((200, 3, 9))}
    )
    values = selfplay.examples(game, played, PAPER.changed(draw_reward=draw_reward))["values"]
    expected = {0: [draw_reward] * 3, 1: [1, -1, 1], -1: [-1, 1, -1]}
    assert values.reshape(-1, 3) == pytest.approx(np.array([expected[r] for r in played.rewards]))


def test_the_papers_preset_has_its_counts_and_its_temperature_rule():
    assert (PAPER.self_play.rollouts, PAPER.checks.gating_rollouts, PAPER.iterations) == (
        100,
        10,
        50,
    )
    assert (PAPER.self_play.games, PAPER.checks.gating_games, PAPER.checks.gating_elo) == (
        3200,
        2368,
        1,
    )
    game = Game("diamond", "ground")
    played = selfplay.self_play(game, new_evaluator(game, PAPER), PAPER, KEYS)
    policies = played.targets["policy"]
    greedy = np.take_along_axis(policies, played.actions[..., None], 2)[..., 0] == policies.max(2)
    assert greedy.all(axis=0).tolist() == [False, False, False, True, True]


def test_the_papers_preset_has_none_of_our_methods():
    assert [name for name in METHODS if PAPER.by_name()[name]] == []


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("limit", [400, 1000])
def test_a_budget_of_adjudications_is_used_and_never_exceeded(
    limit, preset, tmp_path, small_presets
):
    asked = []

    def judge(board, states):
        judge.asked.append(len(states))
        return states[:, 0] - states[:, 1]

    judge.paid, judge.asked = True, asked
    run = train("diamond", tmp_path, judge, adjudications=limit, preset=preset, workers=2)
    assert limit - 150 < sum(asked) == run.to_json()["adjudications"] <= limit


def test_a_budget_can_be_raised_and_one_that_is_too_small_is_refused(cli, tmp_path, small_presets):
    command = ["train", "k3", "--out", tmp_path / "n", "--workers", 1, "--json", "--adjudications"]
    assert "allow at least 38" in cli(*command, 37).err
    assert not (tmp_path / "n").exists()
    first, again, more = (cli(*command, limit).json for limit in (500, 500, 1000))
    assert first == again
    assert first["adjudications"] <= 500 < more["adjudications"] <= 1000


@pytest.mark.parametrize("factor", [np.nan, 1e6])
def test_training_that_diverges_stops_with_its_checkpoint_intact(
    factor, tmp_path, small_presets, monkeypatch
):
    train("diamond", tmp_path / "whole", iterations=3)
    train("diamond", tmp_path / "n", iterations=2)
    before, step = weights(tmp_path / "n"), Learner._step

    def wild_step(learner, *arguments):
        learner.network.policy.weight.data *= factor
        return step(learner, *arguments)

    with monkeypatch.context() as patch, pytest.raises(TangledError, match="diverged"):
        patch.setattr(Learner, "_step", wild_step)
        train("diamond", tmp_path / "n", iterations=3)
    assert weights(tmp_path / "n") == before
    train("diamond", tmp_path / "n", iterations=3)
    assert weights(tmp_path / "n") == weights(tmp_path / "whole")


def test_the_replay_stops_growing():
    learner = Learner([Game("k3")], DEFAULT.changed(games=10, replay_window=3), seed=0)
    for games in [10] * 5 + [2] * 5:  # short iterations, as at the end of a budget, push less out
        learner.remember([{"games": games}], games)
        learner.history.append({"games": games})
        assert sum(part["games"] for part in learner.replays[0]) <= 30
    assert [part["games"] for part in learner.replays[0]] == [10, 10, 2, 2, 2, 2, 2]


def test_the_stored_command_makes_the_same_network(cli, tmp_path, small_presets):
    train("k3", tmp_path / "first", "sa:sweeps=4,reads=64", minutes=0.003, seed=3, rules="claim")
    words = shlex.split(StoredNetwork.load(tmp_path / "first").record["command"])[1:]
    assert (
        cli(*(tmp_path / "again" if w == "DIR" else w for w in words), "--workers", 1).status == 0
    )
    assert weights(tmp_path / "again") == weights(tmp_path / "first")


def test_any_setting_can_be_changed_by_name(cli, tmp_path, small_presets):
    options = "--set", "Width=8", "--set", "muon=no,replay-ratio=1", "--workers", 1
    assert cli("train", "k3", "--out", tmp_path / "a", *options).status == 0
    train("k3", tmp_path / "b", settings={"width": 8, "muon": False, "replay_ratio": 1})
    network = StoredNetwork.load(tmp_path / "a")
    assert network.weights["value.weight"].shape == (1, 8)
    assert network.record["settings"]["reuse"] == 1
    assert "muon" not in network.record["settings"]
    assert "--set width=8" in network.record["command"]
    assert weights(tmp_path / "a") == weights(tmp_path / "b")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"widht": 8}, "did you mean 'width'"),
        ({"width": 0}, "1 or more"),
        ({"muon": 0.5}, "true or false"),
        ("learning_rate=nan", "finite"),
        ("root_noise=2", "from 0 to 1"),
        ("width", "no value"),
        ({"sampled_actions": True, "max_num_considered_actions": 0}, "both or neither"),
        (7, "map names to values"),
    ],
)
def test_a_bad_setting_is_refused(settings, cause, tmp_path):
    with pytest.raises(TangledError, match=cause):
        train("k3", tmp_path, settings=settings)


def test_muon_makes_steps_nearly_orthogonal():
    matrices = torch.tensor(np.random.default_rng(0).normal(size=(3, 24, 8)))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    middle = left.mT @ orthogonalized(matrices) @ right.mT
    assert middle.numpy() == pytest.approx(np.tile(np.eye(8), (3, 1, 1)), abs=0.35)


@pytest.mark.parametrize(("device", "cause"), [("cuda:99", "not available"), ("gpu", "choose cpu")])
def test_a_missing_device_is_refused_before_anything_is_written(device, cause, cli, tmp_path):
    outcome = cli("train", "k3", "--out", tmp_path / "n", "--device", device)
    assert (outcome.status, cause in outcome.err, (tmp_path / "n").exists()) == (2, True, False)


@pytest.mark.parametrize("settings", [DEFAULT, GRAPH, PAPER])
def test_a_network_keeps_all_its_tensors_on_its_device(settings):
    game = Game(
        "k3", rules="claim"
    )  # torch's meta device refuses to mix with the CPU, as CUDA does
    network, states = Learner([game], settings, seed=0).network.to("meta"), game.initial(2)
    logits, values, _ = network(game.observe(states), game.legal(states))
    assert (logits.is_meta, logits.shape, values.shape) == (True, (2, game.actions), (2,))


def test_a_network_that_fails_its_gate_is_not_kept(tmp_path):
    game, settings = Game("k3", "ground"), PAPER.changed(games=8, gating_games=40, gating_elo=3000)
    history = training.train(
        [game], tmp_path, training.TrainingRun({}, settings, Budget(iterations=1))
    )
    assert history[0]["accepted"] is False
    assert weights(tmp_path) == fingerprint(new_evaluator(game, settings).weights)


def test_an_agent_searches_with_the_reward_that_it_was_trained_on(tmp_path, small_presets):
    schedule = tmp_path / "s.csv"
    schedule.write_text("0,5,0\n1,0,6\n")
    run = train(load_board("k3", anneal_ns=1), tmp_path / "n", f"se:schedule={schedule}")
    schedule.unlink()
    assert (
        make_agent("k3", f"AZ[5,{run.folder}]").env.adjudicator.identity == run.adjudicator.identity
    )
    assert (
        make_agent("k3", f"AZ[5,{run.folder},sa:sweeps=2,reads=9]").env.adjudicator.name
        == "SA:reads=9,sweeps=2"
    )


def test_a_stored_name_never_imports_a_users_module(user_module, small_presets):
    module = user_module("def judge(board, states):\n    return states[:, 0] - 2")
    train("k3", "n", f"{module}:judge")
    del sys.modules[module]
    with pytest.raises(TangledError, match="name the reward"):
        make_agent("k3", "AZ[5,n]")
    assert module not in sys.modules
    assert make_agent("k3", f"AZ[5,n,{module}:judge]").rollouts == 5


def test_a_network_is_refused_on_another_board_or_when_damaged(tmp_path, small_presets):
    train("k3", tmp_path, "ground")
    agent, before = f"AZ[5,{tmp_path}]", weights(tmp_path)
    for board in ("p3", load_board("k3", red=1)):
        with pytest.raises(TangledError, match="another board"):
            make_agent(board, agent)
    with pytest.raises(TangledError, match="--rules fixed"):
        make_agent("k3", agent, rules="claim")
    with pytest.raises(TangledError, match="different run"):
        train("k3", tmp_path, "sa")
    assert weights(tmp_path) == before
    for name in ("network", "checkpoint"):
        path = tmp_path / f"{name}.safetensors"
        path.write_bytes(path.read_bytes()[:-9] + b"123456789")
    with pytest.raises(TangledError, match="damaged"):
        make_agent("k3", agent)
    with pytest.raises(TangledError, match="damaged"):
        train("k3", tmp_path, "ground", iterations=3)
    (tmp_path / "checkpoint.safetensors").unlink()
    with pytest.raises(TangledError, match="no checkpoint"):
        train("k3", tmp_path, "ground")
