"""Training and experiments where there is no table."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import tangled
from tangled.arena.ratings import elo_of_lead, lead_of_elo
from tangled.core.seeding import numbered_keys
from tangled.learn import presets
from tangled.learn.inference import NetworkEvaluator
from tangled.learn.learner import Learner
from tangled.learn.selfplay import Counted, examples, self_play
from tangled.studies.training import plan
from tangled.studies.venue import Venue


def test_a_frugal_game_costs_one_adjudication_and_teaches_its_result():
    env, settings = Counted(tangled.Game("c20", "ground")), presets.preset("default", True)
    network = Learner([env], settings, seed=0).player
    evaluator = NetworkEvaluator(env, network.shape, network.weights())
    episodes = self_play(env, evaluator, settings, numbered_keys(0, np.arange(20)))
    assert env.adjudications == 20
    taught = examples(env, episodes, settings)
    finished, tried = env.done(taught["states"]), np.count_nonzero(taught["policies"], axis=1)
    assert (taught["values"][finished] == episodes.rewards).all()  # red is to move after 30
    assert (tried[finished] == 0).all() and set(tried[~finished]) <= {1, 2, 3, 4}


def test_frugal_training_learns(tmp_path, monkeypatch):
    board = tangled.load_board(nx.path_graph(19), red=3, blue=15)
    small = presets._WITH_COSTLY_REWARDS["default"] | {"probe_games": 256, "width": 32}
    monkeypatch.setitem(presets._WITH_COSTLY_REWARDS, "default", small)
    run = tangled.train(board, tmp_path, "ground", iterations=8, games=1024)
    assert run.history[-1]["vs_random"] > 0.7
    assert run.to_json()["adjudications"] == 8 * (1024 + 256)


def test_a_reward_that_takes_seconds_gets_few_games():
    venue = Venue("c20", "fixed", 1)
    fast, slow = (plan([venue], [venue.adjudicator(a)], "default") for a in ("surrogate", "se"))
    assert replace(fast.settings, **presets._WITH_SLOW_REWARDS) == slow.settings != fast.settings


def test_the_papers_preset_has_the_papers_counts():
    settings = presets.preset("paper", costly_rewards=True)
    counts = settings.iterations, settings.games, settings.gating_games
    assert (*counts, settings.rollouts, settings.gating_rollouts) == (10, 320, 320, 100, 10)


def test_the_papers_gap_implies_the_papers_corruption():
    assert lead_of_elo(670) == pytest.approx(0.48, abs=0.001)
    assert elo_of_lead(lead_of_elo(-123)) == pytest.approx(-123)
