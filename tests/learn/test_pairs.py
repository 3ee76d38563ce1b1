"""The network with layers on pairs, and what it learns from one reward call."""

import numpy as np
import pytest
import torch

import tangled
from tangled.agents.stored_networks import StoredNetwork
from tangled.arena.episodes import random_openings
from tangled.core.seeding import numbered_keys
from tangled.learn import presets
from tangled.learn.inference import NetworkEvaluator
from tangled.learn.networks import Architecture, Network
from tangled.learn.selfplay import Counted, examples, self_play

KEYS = numbered_keys(0, np.arange(12))
SETTINGS = presets.preset("invariant", large_board=True)
BRIEF = {"games": 32, "batch_size": 32, "learned_terminal_values": True, "rollouts": 4}


def random_network(game):
    network = Network(Architecture.fitting(game, SETTINGS.model))
    generator = torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.05 * torch.randn(weight.shape, generator=generator)
    return network.requires_grad_(False)


def outputs(network, game, states):
    return network(network.observe(game, states), game.legal(states))


def test_a_gauge_change_flips_the_predicted_correlations_and_nothing_else():
    game = tangled.Game("petersen")
    network, states = random_network(game), random_openings(game, KEYS, np.arange(3, 15))
    flips = np.random.default_rng(0).choice([-1, 1], (len(states), 10))
    turned, ends = states.copy(), game.board.graph.endpoints()
    colors = game.colors(turned)
    swapped = (flips[:, ends].prod(axis=2) < 0) & (colors > 1)
    colors[swapped] = 5 - colors[swapped]
    first, second = (outputs(network, game, x).pairs.correlations.numpy() for x in (states, turned))
    assert second == pytest.approx(first * flips[:, None] * flips[..., None], abs=1e-4)
    assert abs(first - second).max() > 0.5


@pytest.mark.parametrize("rules", ["fixed", "claim"])
def test_renumbering_moves_the_policy_and_keeps_the_value(rules):
    game = tangled.Game("petersen", None, rules)
    network, states = random_network(game), random_openings(game, KEYS, np.arange(12))
    logits, values, _ = outputs(network, game, states)
    images, policies = game.symmetries()[-1](states, logits.softmax(dim=1).numpy())
    found = outputs(network, game, images)
    assert found.logits.softmax(dim=1).numpy() == pytest.approx(policies, abs=2e-3)
    assert found.values.numpy() == pytest.approx(values.numpy(), abs=1e-3)


def test_one_call_a_game_gives_a_graded_result_and_the_final_correlations():
    game = tangled.Game("c20", "ground")
    env, network = Counted(game), random_network(game)
    evaluator = NetworkEvaluator(env, network.shape, network.weights())
    episodes = self_play(env, evaluator, SETTINGS, KEYS[:3])
    taught = examples(env, episodes, SETTINGS)
    true = tangled.adjudicate("c20", game.colors(episodes.states[:, -1]), "ground")
    assert (env.adjudications, taught["examples"].tolist()) == (3, [31] * 3)
    assert taught["correlations"] == pytest.approx(true.correlations, abs=1e-3)
    graded = (true.winners + true.scores / (2 + abs(true.scores))) / 2
    assert taught["values"][game.done(taught["states"])] == pytest.approx(graded, abs=1e-6)


@pytest.mark.parametrize("board", ["petersen", "c20", "cubic:n=26,seed=1"])
def test_a_position_gets_the_same_bits_alone_and_in_any_batch(board):
    game = tangled.Game(board)
    network, keys = random_network(game), numbered_keys(2, np.arange(45))
    states = random_openings(game, keys, np.arange(45) % game.horizon)
    infer = NetworkEvaluator(game, network.shape, network.weights()).infer
    alone = np.concatenate([infer(state[None]) for state in states])
    assert (infer(states) == alone).all()
    assert (infer(states[:7:-2]) == alone[:7:-2]).all()


def test_the_pairs_read_only_the_last_edges():
    game = tangled.Game("c20")
    states = random_openings(game, KEYS[:3], np.array([5, 6, 29]))
    found = outputs(random_network(game), game, states).pairs
    assert found.read.tolist() == [False, True, True]
    assert (found.position != 0).any(dim=1).tolist() == [False, True, True]
    assert found.correlations.shape == (2, 20, 20)


def weak_bonds(board, states):
    found, (first, second) = np.zeros((len(states), 6, 6)), board.graph.endpoints().T
    found[:, first, second] = found[:, second, first] = np.array([0, 0, 0.3, -0.3])[states]
    return found


def only_their_score(board, states):
    return (weak_bonds(board, states)[:, [board.red, board.blue]].sum(axis=2) * [1, -1]).sum(axis=1)


@pytest.mark.slow
@pytest.mark.parametrize("reward", [weak_bonds, only_their_score])
def test_the_pairs_learn_the_scores_of_their_own_reward(reward, tmp_path):
    settings = BRIEF | {"replay_ratio": 8, "probe_games": 0}
    tangled.train("barbell", tmp_path, reward, preset="invariant", iterations=6, settings=settings)
    game, stored = tangled.Game("barbell", reward), StoredNetwork.load(tmp_path)
    finals = game.playout(game.initial(100), numbered_keys(1, np.arange(100)))
    new = Network(Architecture(**stored.record["architecture"])).requires_grad_(False)
    misses = [outputs(new, game, finals).pairs.scores.numpy() + game.judged(finals).scores]
    misses += [outputs(new.load(stored.weights), game, finals).pairs.scores.numpy()]
    before, after = misses[0], misses[1] + game.judged(finals).scores  # blue is to move
    assert after.std() < 0.4 * before.std()


@pytest.mark.slow
def test_a_resumed_run_is_the_same_and_its_network_starts_another_board(tmp_path):
    options = {"preset": "invariant", "settings": BRIEF | {"pair_width": 4}}
    for folder, stages in ("whole", [3]), ("parts", [2, 3]):
        for iterations in stages:
            tangled.train("k3", tmp_path / folder, "ground", iterations=iterations, **options)
    whole, parts = (StoredNetwork.load(tmp_path / each).weights for each in ("whole", "parts"))
    assert all((whole[name] == parts[name]).all() for name in whole)
    more = {"start": tmp_path / "whole", "iterations": 1, "games": 4}
    assert "correlation_loss" in tangled.train("diamond", tmp_path / "b", "gs", **more).history[0]
